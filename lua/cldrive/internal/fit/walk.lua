-- Follows a kernel's arguments through its syntax tree and those of its helpers, and tells roles.lua what happens to
-- them. It computes no values, and a mistake here can only make the search slower.
local Roles = require "cldrive.internal.fit.roles"
local flows = require "cldrive.internal.fit.flow"

local NOTHING, merge, moves, union, with = flows.NOTHING, flows.merge, flows.moves, flows.union, flows.with

-- A helper is walked at each call, so a deep chain of them could take for ever.
local MOST_NODES = 100000
-- Loops down to this depth are walked twice, to see what one iteration passes to the next.
local REPEATED_DEPTH = 2
local LANES = { x = 1, y = 2, z = 3, w = 4 }

---@class cldrive.fit.Walk
---@field roles cldrive.fit.Roles
---@field functions table<string, cldrive.fit.Node>
---@field entered table<cldrive.fit.Node, true> The functions that are being walked.
---@field variables table<string, cldrive.fit.Flow>
---@field depths table<string, integer> How many conditions and loops enclose each variable's declaration.
---@field stored table<string, table<string, true>> By pointer argument, the paths of what the kernel stores there.
---@field nodes integer How many have been visited.
---@field depth integer How many conditions and loops enclose the present node.
---@field loops integer How many of those are loops.
---@field guard cldrive.fit.Flow The conditions that enclose it.
---@field leaving? boolean Whether it is in a condition that leads to a return or a jump.
---@field joined? boolean Whether it is a term of an &&.
---@field result? cldrive.fit.Flow What the present function returns.
local Walk = {}
Walk.__index = Walk

-- By a node's kind. Each returns the flow of the node's value, if it has one.
---@type table<string, fun(self: cldrive.fit.Walk, node: cldrive.fit.Node): cldrive.fit.Flow?>
local VISITS = {}

---@param node cldrive.fit.Node?
---@return cldrive.fit.Flow
function Walk:visit(node)
  self.nodes = self.nodes + 1
  if not node or self.nodes > MOST_NODES then return NOTHING end
  if VISITS[node.kind] then return VISITS[node.kind](self, node) or NOTHING end

  local flow = self:visit(node[1])
  for position = 2, #node do flow = merge(flow, self:visit(node[position])) end
  return flow
end

-- ---- Variables and memory ----

---The variable that a place such as `a[i].x` belongs to, if there is one.
local function variable_of(place)
  while place and place.kind ~= "variable" do place = place[1] end
  return place and place.detail
end

---@param place cldrive.fit.Node
---@param flow cldrive.fit.Flow
---@param replaces? boolean Whether the variable's old value is gone even inside a condition.
function Walk:store(place, flow, replaces)
  local variable = variable_of(place)
  if not variable then return end
  local old, is_whole = self.variables[variable], place.kind == "variable"

  if old and old.pointer and not is_whole then
    self.stored[old.pointer] = union(self.stored[old.pointer] or {}, flow.from)
  elseif not old or (is_whole and (replaces or self.depths[variable] == self.depth)) then
    self.variables[variable] = flow
  elseif flow.constant then
    -- A flag that is set under a condition stands for that condition.
    self.variables[variable] = merge(old, with(NOTHING, { from = self.guard.from, tests = self.guard.tests,
      is_data = self.guard.is_data }))
  else
    self.variables[variable] = merge(old, flow)
  end
end

function VISITS.integer(_, node) return with(NOTHING, { constant = math.tointeger(tonumber(node.detail)) }) end
function VISITS.variable(walker, node) return walker.variables[node.detail] end

function VISITS.declare(walker, node)
  walker.depths[node.detail] = walker.depth
  walker.variables[node.detail] = node[1] and walker:visit(node[#node])
end

---What is read through a pointer comes from the argument that it points into, or was stored there.
function Walk:read(pointer, index, node)
  local path, roles = pointer.pointer, self.roles
  local offset = with(index, {})
  for part in pairs(pointer.from) do
    if part ~= path then offset.from = union(offset.from, { [part] = true }) end
  end
  roles:index(offset, node)

  local element = pointer.is_start and index.constant
  if element and element >= 0 then
    roles.reads[path] = math.max(roles.reads[path] or 0, element + 1)
    return flows.of_path(path .. ".#" .. element)
  end
  roles.reads[path] = math.huge
  return with(NOTHING, { from = union({ [path] = true }, self.stored[path] or {}), is_data = true })
end

function VISITS.index(walker, node)
  local base, index = walker:visit(node[1]), walker:visit(node[2])
  local length = tonumber(node.detail)
  if length and not moves(walker.guard) then walker.roles:subscript(index, length, false) end
  if length and base.is_data then walker.roles:subscript(index, length, true) end
  if base.pointer then return walker:read(base, index, node) end

  walker.roles:index(index, node)
  return base.whole and base or with(base, {})
end

function VISITS.member(walker, node)
  local flow = walker:visit(node[1])
  if flow.pointer then flow = walker:read(flow, with(NOTHING, { constant = 0 }), node) end

  local digit = node.detail:match("^[sS](%x)$")
  local lane = digit and tonumber(digit, 16) + 1 or LANES[node.detail]
  if lane and flow.lanes and flow.lanes[lane] then return flow.lanes[lane] end
  if lane and flow.ids[lane] then return with(flow, { ids = { [lane] = true } }) end
  if not flow.whole or node.detail == "" then return flow end
  return flows.of_path(flow.whole .. "." .. (lane or node.detail))
end

function VISITS.braces(walker, node)
  local flow, lanes = NOTHING, {}
  for position, item in ipairs(node) do
    lanes[position] = walker:visit(item)
    flow = merge(flow, lanes[position])
  end
  return with(flow, { lanes = lanes })
end

function VISITS.cast(walker, node)
  local flow = walker:visit(node[#node])
  return flow.is_start and with(flow, {}) or flow
end

-- ---- Operators ----

---@param replaces? boolean
function Walk:assign(node, replaces)
  local place, operator = node[1], node.detail:sub(1, -2)
  local old, value = self:visit(place), self:visit(node[2])
  local flow = value
  if operator ~= "" then flow = self.roles:combine(operator, old, value, node, self) end

  local first = node[2].kind == "binary" and node[2][1]
  local is_update = operator ~= "" or (first and first.kind == "variable" and first.detail == place.detail)
  if is_update and self.loops > 0 and not value.is_data then
    local step = (operator == "+" or operator == "-") and Roles.magnitude(value) or 1
    flow = with(flow, { step = step })
    if operator == "+" then self.roles:step(old, value.constant) end
    if operator == "+" and not moves(value) then self.roles:note(value.leads, "stride") end
  end
  self:store(place, flow, replaces)
  return flow
end

local function is_assignment(node)
  return node.kind == "binary" and node.detail:find("=$") ~= nil and not node.detail:find("^[<>=!]=$")
end

function VISITS.binary(walker, node)
  if #node ~= 2 then return nil end
  if is_assignment(node) then return walker:assign(node) end

  local operator, was_joined = node.detail, walker.joined
  walker.joined = was_joined or operator == "&&"
  local a, b = walker:visit(node[1]), walker:visit(node[2])
  walker.joined = was_joined
  if operator == "," then return b end

  local flow = walker.roles:combine(operator, a, b, node, walker)
  if operator == "&&" or operator == "||" then walker.roles:condition(flow, node.line, node.last_line) end
  return flow
end

---The address of a place. For `&a[i]` that is a pointer into the argument a.
function Walk:address(place)
  local flow = self:visit(place)
  local whole = self.variables[variable_of(place)]
  if not whole or not whole.pointer or place.kind == "variable" then return flow end

  self.roles.reads[whole.pointer] = math.huge
  if place.kind ~= "index" then return with(whole, {}) end
  return merge(whole, with(self:visit(place[2]), { leads = {} }))
end

function VISITS.unary(walker, node)
  local operator = node.detail
  if operator == "&" then return walker:address(node[1]) end

  local flow = walker:visit(node[1])
  if operator == "*" and flow.pointer then return walker:read(flow, with(NOTHING, { constant = 0 }), node) end
  if operator == "*" then return flow end

  if operator == "++" or operator == "--" then
    if operator == "--" then walker.roles:note(flow.leads, "loop") end
    walker:store(node[1], with(flow, { step = walker.loops > 0 and 1 or nil }))
    return with(flow, {})
  end
  if operator == "-" then walker.roles:note(flow.leads, "offset") end
  return with(flow, { leads = {} })
end

-- ---- Statements ----

function VISITS.block(walker, node)
  for _, statement in ipairs(node) do walker:visit(statement) end
end

---Calls `action` for what runs only under a condition.
function Walk:under(condition, action)
  local outer = self.guard
  self.guard, self.depth = merge(outer, condition), self.depth + 1
  action()
  self.guard, self.depth = outer, self.depth - 1
end

function VISITS.choice(walker, node)
  if not node[2] then return nil end
  local first = node[2].kind == "block" and node[2][1] or node[2]
  walker.leaving = first.kind == "return" or first.kind == "jump"
  local condition = walker:visit(node[1])
  walker.leaving = false
  walker.roles:condition(condition, node.line, node[1].last_line)

  local flow
  walker:under(condition, function() flow = merge(walker:visit(node[2]), walker:visit(node[3])) end)
  return with(flow, { from = union(flow.from, condition.from) })
end
VISITS["if"] = VISITS.choice

local function note_cases(walker, subject, node)
  for _, item in ipairs(node) do
    if item.kind == "case" then walker.roles:case(subject, walker:visit(item[1]).constant) end
    if item.kind == "case" or item.kind == "other" then note_cases(walker, subject, item) end
  end
end

function VISITS.switch(walker, node)
  if not node[2] then return end
  local subject = walker:visit(node[1])
  walker.roles:condition(subject, node.line, node[1].last_line)
  note_cases(walker, subject, node[2])
  walker:under(subject, function() walker:visit(node[2]) end)
end

---Sorts the parts of a loop. libclang leaves out those of a `for` that are empty, so their form has to tell.
---@return { start?: cldrive.fit.Node, test?: cldrive.fit.Node, step?: cldrive.fit.Node, body: cldrive.fit.Node }
local function parts_of(loop)
  if loop.kind == "do" then return { body = loop[1], test = loop[2] } end
  if #loop == 4 then return { start = loop[1], test = loop[2], step = loop[3], body = loop[4] } end
  if #loop == 2 then return { test = loop[1], body = loop[2] } end
  if #loop ~= 3 then return { body = loop[#loop] } end

  local has_start = loop[1].kind == "block" or is_assignment(loop[1])
  if has_start then return { start = loop[1], test = loop[2], body = loop[3] } end
  return { test = loop[1], step = loop[2], body = loop[3] }
end

---A loop's counter depends on what bounds it, and so does each index that is made from the counter.
function Walk:bind_counters(node, test)
  local flow = node.kind == "variable" and self.variables[node.detail]
  if flow and flow.step then self.variables[node.detail] = with(flow, { from = union(flow.from, test.from) }) end
  for _, child in ipairs(node) do self:bind_counters(child, test) end
end

function Walk:loop_test(node, loop)
  if not node then return end
  local test = self:visit(node)
  self.roles:condition(test, node.line, node.last_line)
  self.roles:condition(test, loop.line, loop.line)
  self.roles:endangers(test, { line = loop.line, last_line = loop.line })

  for path in pairs(test.from) do self.roles:note({ path }, "span") end
  self:bind_counters(node, test)
end

function VISITS.loop(walker, node)
  local parts = parts_of(node)
  if parts.start and is_assignment(parts.start) then
    walker:assign(parts.start, true)
  else
    walker:visit(parts.start)
  end

  walker.loops = walker.loops + 1
  walker:under(NOTHING, function()
    walker:visit(parts.step)
    for _ = 1, walker.loops <= REPEATED_DEPTH and 2 or 1 do
      walker:loop_test(parts.test, node)
      walker:visit(parts.body)
    end
  end)
  walker.loops = walker.loops - 1
end
VISITS["do"] = VISITS.loop

VISITS["return"] = function(walker, node)
  local flow = walker:visit(node[1])
  if flow.constant then flow = with(flow, { from = walker.guard.from, tests = walker.guard.tests }) end
  walker.result = walker.result and merge(walker.result, flow) or flow
end

-- ---- Calls ----

---@param definition cldrive.fit.Node
---@param arguments cldrive.fit.Flow[]
---@return cldrive.fit.Flow?
function Walk:enter(definition, arguments)
  if self.entered[definition] then return nil end
  for position, parameter in ipairs(definition) do
    if parameter.kind == "parameter" then
      self.variables[parameter.detail], self.depths[parameter.detail] = arguments[position], self.depth
    end
  end

  local outer_result, was_leaving, was_joined = self.result, self.leaving, self.joined
  self.entered[definition], self.result, self.leaving, self.joined = true, nil, false, false
  self:visit(definition[#definition])
  local result = self.result
  self.entered[definition], self.result, self.leaving, self.joined = nil, outer_result, was_leaving, was_joined
  return result
end

local ID_KINDS = { get_global_id = "global", get_local_id = "local", get_group_id = "group",
  get_global_linear_id = "global", get_local_linear_id = "local", get_sub_group_id = "local",
  get_sub_group_local_id = "local" }
local LAUNCH_SIZES = {
  get_global_size = with(NOTHING, { from = { grid = true } }),
  get_num_groups = with(NOTHING, { from = { grid = true, group = true } }),
  get_local_size = with(NOTHING, { from = { group = true }, is_group_size = true }),
}
LAUNCH_SIZES.get_enqueued_local_size = LAUNCH_SIZES.get_local_size
local IMAGE_SIDES = { get_image_width = ".1", get_image_height = ".2", get_image_depth = ".3", get_image_dim = "" }
local SPECIAL_TESTS = { isnan = true, isinf = true, isfinite = true, isnormal = true }

function Walk:work_item(kind, axis_flow)
  local axis = (axis_flow and axis_flow.constant or 0) + 1
  if axis < 1 or axis > 3 then return NOTHING end
  self.roles.uses[axis] = self.roles.uses[axis] or {}
  self.roles.uses[axis][kind] = true

  local id = { kind = kind, axis = axis, shift = 0 }
  if kind == "local" then return with(NOTHING, { id = id, locals = { [axis] = true }, from = { group = true } }) end
  return with(NOTHING, { id = id, ids = { [axis] = true }, from = { grid = true } })
end

---A built-in function that may access memory through its arguments.
function Walk:access(name, arguments, node)
  local flow, index = NOTHING, NOTHING
  if name:find("^v[ls]") then index = arguments[#arguments - 1] or NOTHING end
  if name:find("^async") then index = merge(arguments[3] or NOTHING, arguments[4] or NOTHING) end
  if name:find("^write_image") then index = arguments[2] or NOTHING end
  if name:find("^read_image") then return with(NOTHING, { from = (arguments[1] or NOTHING).from, is_data = true }) end
  self.roles:index(index, node)

  for _, argument in ipairs(arguments) do
    flow = merge(flow, argument.pointer and self:read(with(argument, {}), NOTHING, node) or argument)
  end
  if name:find("^vload") then return with(flow, { ids = {}, locals = {}, leads = {} }) end
  return flow
end

function Walk:built_in(name, arguments, node)
  local roles, a, b = self.roles, arguments[1] or NOTHING, arguments[2] or NOTHING
  if ID_KINDS[name] then return self:work_item(ID_KINDS[name], arguments[1]) end
  if LAUNCH_SIZES[name] then return LAUNCH_SIZES[name] end
  if IMAGE_SIDES[name] and a.whole then return flows.of_path(a.whole .. ".shape" .. IMAGE_SIDES[name]) end
  if name:find("^convert_") then return a end
  if name == "mul24" then return roles:combine("*", a, b, node, self) end
  if name == "mad24" then
    return roles:combine("+", roles:combine("*", a, b, node, self), arguments[3] or NOTHING, node, self)
  end

  if name == "min" or name == "clamp" then roles:bound(a, arguments[#arguments] or NOTHING, false) end
  if name:find("barrier$") or name:find("^atom") or name:find("_group_") then roles.cooperates = true end
  if SPECIAL_TESTS[name] then
    roles:condition(a, node.line, node.line)
    roles.conditions[node.line].tests_special = true
  end

  local flow = self:access(name, arguments, node)
  -- A counter hands out places as an id does, so what it is compared with needs room for every work-item.
  if name:find("^atom.*_inc") or name:find("^atom.*_add") then flow = with(flow, { ids = { true, true, true } }) end
  return with(flow, { leads = moves(flow) and {} or flow.leads })
end

---A call's first child is the function.
function VISITS.call(walker, node)
  local arguments = {}
  for position = 2, #node do arguments[position - 1] = walker:visit(node[position]) end

  local definition = walker.functions[node.detail]
  if definition then return walker:enter(definition, arguments) end
  return walker:built_in(node.detail, arguments, node)
end

local walk = {}

---@param functions table<string, cldrive.fit.Node>
---@param kernel cldrive.Kernel It must be among the functions.
---@return cldrive.fit.Roles
function walk.find_roles(functions, kernel)
  local self = setmetatable({ roles = Roles.create(true), functions = functions, entered = {}, variables = {},
    depths = {}, stored = {}, nodes = 0, depth = 0, loops = 0, guard = NOTHING }, Walk)

  local arguments = {}
  for position, parameter in ipairs(kernel.args) do
    local path = tostring(position)
    if parameter.kind == "pointer" then
      arguments[position] = with(NOTHING, { from = { [path] = true }, pointer = path, is_start = true })
    else
      arguments[position] = flows.of_path(path)
    end
  end
  self:enter(functions[kernel.name], arguments)
  return self.roles
end

return walk
