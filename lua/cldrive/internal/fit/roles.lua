-- What each argument is for, judged by where its value flows: a scalar that is compared with a
-- work-item's id is an extent, one that multiplies it is a pitch, and so on. This makes the first guess.
local types = require "cldrive.internal.fit.model.types"

---@class cldrive.fit.Role
---@field kind "extent"|"margin"|"pitch"|"group"|"factor"|"loop"|"small"|"offset"|"span"
---A span has some part in the condition of a loop.
---@field axes? table<integer, boolean> Of the ids that it meets.
---@field among? integer How many scalars, multiplied, play this role.

---Arguments go by a path: a position, then elements, fields and lanes, as in "2" or "3.#0.size.1".
---@class cldrive.fit.Roles
---@field axes table<integer, boolean> Those whose ids the kernel asks for.
---@field of table<string, table<string, cldrive.fit.Role>> By path, then by kind.
---@field steers table<string, boolean> The paths that reach an index, a condition or a divisor.
---@field steering table<string, boolean> The arguments that have such a path.
---@field reads table<string, number> How many elements of a pointer are used: infinite unless each index is constant.
---@field cases table<string, number[]> The constants that each path is compared with.
---@field group integer[] A group size that the source seems to be written for, or some axes of one.

-- A flow tells where a value comes from. Its `from` holds paths; `ids` and `locals`, the axes of
-- global and of local ids. `leads` lists the paths that it is roughly equal to, or the product of.
-- `pointer` is the argument that it points into, at the start if it is `bare`; `whole`, the path that
-- it is exactly; and a `counter` changes in a loop. A `group` is a group's id, perhaps shifted.
local NOTHING = { from = {}, ids = {}, locals = {}, leads = {} }
local MOST_NODES = 200000

local function union(a, b)
  if not next(b) then return a end
  local both = {}
  for key in pairs(a) do both[key] = true end
  for key in pairs(b) do both[key] = true end
  return both
end

local function merge(a, b)
  return { from = union(a.from, b.from), ids = union(a.ids, b.ids), locals = union(a.locals, b.locals),
    leads = a.leads[1] and a.leads or b.leads, counter = a.counter or b.counter, pointer = a.pointer or b.pointer }
end

local function with(flow, changes)
  local copy = merge(flow, NOTHING)
  for key, value in pairs(changes) do copy[key] = value end
  return copy
end

local function varies(flow) return next(flow.ids) or next(flow.locals) or flow.counter end

local Walk = {}
Walk.__index = Walk

function Walk:note(paths, kind, axes)
  for _, path in ipairs(paths) do
    self.of[path] = self.of[path] or {}
    self.of[path][kind] = self.of[path][kind] or { kind = kind, axes = axes, among = #paths }
  end
end

function Walk:steer(flow)
  for path in pairs(flow.from) do self.steers[path], self.steering[path:match("%d+")] = true, true end
end

---`x < p` makes p a margin where it leads to a return, and `x > p` does among the terms of an &&.
function Walk:bound(moving, limit, below)
  if varies(limit) or not varies(moving) then return end
  local kind = next(moving.ids) and "extent" or moving.counter and "loop" or "group"
  local margin = self.leaving and below or not self.leaving and self.joined and not below
  if kind == "extent" and margin then kind = "margin" end
  self:note(limit.leads, kind, kind == "group" and moving.locals or moving.ids)
end

function Walk:scale(moving, factor)
  if varies(factor) or not varies(moving) then return end
  if moving.group then
    self:note(factor.leads, "group", moving.ids)
    self.group[next(moving.ids)] = self.group[next(moving.ids)] or math.tointeger(factor.constant)
  else
    self:note(factor.leads, "pitch", union(moving.ids, moving.locals))
  end
end

function Walk:case(flow, other)
  local paths = { table.unpack(flow.leads) }
  for path in pairs(flow.from) do paths[#paths + 1] = self.reads[path] and path or nil end
  for _, path in ipairs(other.constant and paths or {}) do
    self.cases[path] = self.cases[path] or {}
    table.insert(self.cases[path], other.constant)
  end
end

function Walk:combine(operator, a, b)
  local flow = merge(a, b)
  if operator:find("^[<>]=?$") then
    self:bound(a, b, operator:find("<"))
    self:bound(b, a, operator:find(">"))
  elseif operator == "==" or operator == "!=" then
    self:case(a, b)
  elseif operator == "*" then
    self:scale(a, b)
    self:scale(b, a)
    flow.leads = table.move(b.leads, 1, math.min(#b.leads, 3), #a.leads + 1, { table.unpack(a.leads) })
  elseif operator == "&" and next(a.ids) then
    self:note(b.leads, "factor", a.ids)
  elseif operator == "/" or operator == "%" then
    self:steer(b)
    self:note(b.leads, next(a.ids) and "factor" or "small", a.ids)
  elseif operator == "<<" or operator == ">>" then
    self:note(b.leads, "small")
  elseif operator == "+" or operator == "-" then
    self:note((varies(a) or a.pointer) and b.leads or varies(b) and a.leads or {}, "offset")
    if operator == "+" and b.leads[1] and (self.of[a.leads[1]] or {}).margin then flow.leads = b.leads end
  end
  return with(flow, { leads = varies(flow) and {} or flow.leads, group = operator == "+" and b.constant and a.group })
end

-- By a node's op. Each gives the flow of the node's value.
local VISITS = {}

function Walk:visit(node)
  self.nodes = self.nodes + 1
  if self.nodes > MOST_NODES then return NOTHING end
  if VISITS[node.op] then return VISITS[node.op](self, node) or NOTHING end
  local flow = #node == 1 and self:visit(node[1]) or NOTHING
  for _, item in ipairs(#node > 1 and node or {}) do flow = merge(flow, self:visit(item)) end
  return flow
end

function Walk:store(target, flow)
  local through = target.op ~= "variable"
  while target.op ~= "variable" and target[1] do target = target[1] end
  local old = self.flows[target.variable]
  if old and old.pointer and through then
    self.stored[old.pointer] = union(self.stored[old.pointer] or {}, flow.from)
  elseif target.variable then
    self.flows[target.variable] = old and merge(old, flow) or flow
  end
end

function VISITS.number(_, node) return with(NOTHING, { constant = node.value }) end
function VISITS:variable(node) return self.flows[node.variable] end

function VISITS:binary(node)
  local outer = self.joined
  self.joined = outer or node.operator == "&&"
  local flow = self:combine(node.operator, self:visit(node[1]), self:visit(node[2]))
  self.joined = outer
  return flow
end

function VISITS:unary(node)
  local flow = self:visit(node[1])
  self:note(node.operator == "-" and flow.leads or {}, "offset")
  return with(flow, { leads = {} })
end

function VISITS:declare(node)
  local variable, lengths = node.variable, {}
  self.flows[variable] = variable.initializer and self:visit(variable.initializer)
  local type = variable.is_local and variable.type
  while type and type.kind == "array" do lengths[#lengths + 1], type = type.count, type.element end
  self.tile = self.tile or lengths[1] and lengths
end

function VISITS:assign(node)
  local target, flow = self:visit(node[1]), self:visit(node[2])
  if node.operator then flow = with(self:combine(node.operator, target, flow), { counter = self.looping }) end
  self:store(node[1], flow)
  return flow
end

function VISITS:step(node)
  local flow = self:visit(node[1])
  self:note(flow.leads, "loop")
  self:store(node[1], with(NOTHING, { counter = self.looping }))
  return flow
end

local function source(path) return with(NOTHING, { from = { [path] = true }, leads = { path }, whole = path }) end

---What is read through a pointer comes from the argument that it points into, or was stored there.
function Walk:read(pointer, index)
  self:steer(index)
  for path in pairs(pointer.from) do
    if path ~= pointer.pointer then self:steer(source(path)) end
  end
  local path, element = pointer.pointer, pointer.bare and math.tointeger(index.constant)
  self.reads[path] = element and element >= 0 and math.max(self.reads[path] or 0, element + 1) or math.huge
  if element then return source(path .. ".#" .. element) end
  return with(NOTHING, { from = union({ [path] = true }, self.stored[path] or {}) })
end

function VISITS:index(node)
  local base, index = self:visit(node[1]), self:visit(node[2] or { op = "number", value = 0 })
  if base.pointer then return self:read(base, index) end
  self:steer(index)
  return base
end

function VISITS:cast(node)
  local flow = self:visit(node[1])
  return flow.bare and with(flow, {}) or flow
end
VISITS.deref = VISITS.index

function VISITS:member(node)
  local flow = self:visit(node[1])
  local lane = node.name:find("^[xyzw]$") or node.name:find("^s%x$")
  lane = lane and types.lanes(node.name, 16)[1]
  if lane and flow.lanes and flow.lanes[lane] then return flow.lanes[lane] end
  if lane and flow.ids[lane] then return with(flow, { ids = { [lane] = true } }) end
  if not flow.whole then return flow end
  return source(flow.whole .. "." .. (lane or node.name))
end

function VISITS:braces(node)
  local flow, lanes = NOTHING, {}
  for i, item in ipairs(node) do
    lanes[i] = self:visit(item)
    flow = merge(flow, lanes[i])
  end
  return with(flow, { lanes = lanes })
end

function VISITS:choice(node)
  local first = node[2].op == "block" and node[2][1] or node[2]
  self.leaving = first.op == "return" or first.op == "jump"
  self:steer(self:visit(node[1]))
  self.leaving = false
  return merge(self:visit(node[2]), node[3] and self:visit(node[3]) or NOTHING)
end
VISITS["if"] = VISITS.choice

function VISITS:switch(node)
  local test = self:visit(node[1])
  self:steer(test)
  for _, item in ipairs(node[2]) do
    if item.op == "case" then self:case(test, self:visit(item)) end
  end
  self:visit(node[2])
end

function VISITS:loop(node)
  local outer = self.looping
  self.looping = true
  self:visit(node[3])
  self:visit(node[2])
  local test = self:visit(node[1])
  self:steer(test)
  for path in pairs(test.from) do self:note({ path }, "span") end
  self.looping = outer
end

VISITS["return"] = function(self, node)
  local flow = self:visit(node[1])
  self.result = self.result and merge(self.result, flow) or flow
end

function Walk:enter(definition, flows)
  local outer = self.result
  self.result = nil
  for i, parameter in ipairs(definition.parameters) do self.flows[parameter] = flows[i] end
  self:visit(definition.body())
  local result = self.result
  self.result = outer
  return result
end

function Walk:work_item(name, axis)
  local set = { [(math.tointeger(axis and axis.constant) or 0) + 1] = true }
  self.axes = union(self.axes, set)
  return with(NOTHING, { [name == "local" and "locals" or "ids"] = set, group = name == "group" })
end

function VISITS:call(node)
  local name, flows, flow = node.name, {}, NOTHING
  for i, item in ipairs(node) do
    flows[i] = self:visit(item)
    flow = merge(flow, flows[i])
  end
  if self.functions[name] then return self:enter(self.functions[name][1], flows) end
  if name:find("^get_%l+_id$") then return self:work_item(name:match("_(%l+)_"), flows[1]) end
  if name == "mul24" then return self:combine("*", flows[1], flows[2]) end
  if name == "mad24" then return self:combine("+", self:combine("*", flows[1], flows[2]), flows[3]) end
  if name == "min" or name == "clamp" then self:combine("<", flows[1], flows[#flows]) end
  if name:find("^write_image") then self:steer(flows[2]) end
  if name:find("^v[ls]") then self:steer(flows[#flows - 1]) end
  if name:find("^async") then self:steer(flows[3]) end
  for _, argument in ipairs(flows) do
    if argument.pointer then flow = self:read(with(argument, {}), NOTHING) end
  end
  -- A counter hands out places as an id does, so what it is compared with needs room for every work-item.
  if name:find("^atom.*_inc$") or name:find("^atom.*_add") then flow = with(flow, { ids = { true, true, true } }) end
  return with(flow, { leads = varies(flow) and {} or flow.leads })
end

local roles = {}

---What is assumed of a kernel whose body cannot be read.
---@param text string Its source.
---@return cldrive.fit.Roles
function roles.unknown(text)
  local axes = { true }
  for axis in text:gmatch("get_%l+_id%s*%(%s*([012])") do axes[tonumber(axis) + 1] = true end
  local all = setmetatable({}, { __index = function() return true end })
  return { axes = axes, of = {}, steers = all, steering = all, reads = {}, cases = {}, group = {} }
end

---@param functions table<string, cldrive.fit.Function[]>
---@param name string The kernel's.
---@return cldrive.fit.Roles
function roles.find(functions, name)
  local walk = setmetatable({ functions = functions, flows = {}, nodes = 0, axes = {}, of = {}, steers = {},
    steering = {}, stored = {}, reads = {}, cases = {}, group = {} }, Walk)
  local kernel, flows = functions[name][1], {}
  for position, parameter in ipairs(kernel.parameters) do
    local path = tostring(position)
    flows[position] = parameter.type.kind ~= "pointer" and source(path)
      or with(NOTHING, { from = { [path] = true }, pointer = path, bare = true })
  end
  walk:enter(kernel, flows)
  -- Groups with one side given are most often square.
  if walk.axes[1] and walk.axes[2] and (walk.group[1] or walk.group[2] or 32) <= 16 then
    walk.group[1], walk.group[2] = walk.group[1] or walk.group[2], walk.group[2] or walk.group[1]
  end
  -- `local float tile[16][17]` suggests groups of 16 by 16.
  local tile = not next(walk.group) and walk.tile or {}
  for axis = 1, (#tile > 1) == (walk.axes[2] == true) and math.min(#tile, 2) or 0 do
    walk.group[axis] = 1 << math.floor(math.log(tile[#tile + 1 - axis], 2))
  end
  return { axes = walk.axes, of = walk.of, steers = walk.steers, steering = walk.steering, reads = walk.reads,
    cases = walk.cases, group = walk.group }
end

return roles
