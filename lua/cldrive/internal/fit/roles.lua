-- What each argument is for, judged by what the kernel does with it: a scalar that is compared with a work-item's id
-- is an extent, one that multiplies an id is a pitch, and so on. This makes the first guess. It also tells the search
-- which arguments matter to each line. walk.lua calls the methods here as it goes through the kernel.
local flows = require "cldrive.internal.fit.flow"

local moves, union, with = flows.moves, flows.union, flows.with

---@alias cldrive.fit.RoleKind
---| "extent" # An id must stay below it.
---| "margin" # An id must stay above it.
---| "pitch" # It multiplies an id.
---| "stride" # It multiplies a loop's counter.
---| "group" # It multiplies a group's id, or a local id must stay below it.
---| "factor" # It divides an id.
---| "loop" # It bounds a loop's counter.
---| "span" # It has some part in a loop's condition.
---| "small" # It is another divisor, or a shift.
---| "offset" # It is added to an index.
---| "ceiling" # Another scalar must stay below it.
---| "positive" # It must be above 0.
---| "pattern" # An id picks some of its bits.
---| "flags" # A constant picks some of its bits.

---@class cldrive.fit.Role
---@field axes table<integer, true> Of the ids that it meets.
---@field among integer How many scalars, multiplied, play this role.
---@field ratio number How many times the usual value it should be.
---@field step? number Of the loop that it bounds.
---@field counts_groups? boolean For an extent: the id is that of a group.
---@field is_local? boolean For a pitch or an offset: the only ids that it meets are local ones.
---@field is_quotient? boolean For a pitch: the id was divided first.

---@class cldrive.fit.Condition
---@field from table<string, true>
---@field tests table<integer, true> The lines of the comparisons that decide it.
---@field varies boolean False if it is the same for every work-item and iteration.
---@field tests_special? boolean Whether the line asks for a NaN or an infinity.

---Lines of different files share their numbers here, which only makes the search try more.
---@class cldrive.fit.Roles
---@field is_known boolean False where there was no tree.
---@field uses table<integer, table<"global"|"local"|"group", true>> By axis, the ids that the kernel asks for.
---@field cooperates? boolean Whether it has barriers or atomics.
---@field of table<string, table<cldrive.fit.RoleKind, cldrive.fit.Role>> By path.
---@field steers table<string, true> The paths that reach an index, a condition or a divisor.
---@field indexes table<string, true> Those that reach an index.
---@field reads table<string, number> How many elements of a pointer are used: infinite unless each index is constant.
---@field cases table<string, integer[]> The constants that each path is compared with for equality.
---@field known_cases table<string, true> The same, as in "3=7".
---@field group table<integer, integer> By axis, the group size that the source seems to be written for.
---@field steps table<integer, integer> By axis, the least constant step of a loop that starts at the local id.
---@field room table<integer, integer> By axis, how many local ids the arrays have room for.
---@field longest table<integer, integer> By axis, how many global ids the rows of arrays have room for.
---@field accesses table<integer, table<string, true>> By line, the paths in its indexes, divisors and loop conditions.
---@field conditions table<integer, cldrive.fit.Condition> By line.
---@field sides table<string, table<string, true>[]> By line and operator, as in "12<", the paths on the two sides.
local Roles = {}
Roles.__index = Roles

-- What get_local_size is taken to return, where a ratio is needed before the group is chosen.
local USUAL_GROUP_SIDE = 32
local MOST_LEADS = 4
-- A smaller constant that multiplies an index is rather a number of fields than the length of a row.
local SHORTEST_ROW = 8
-- A smaller step of a loop is not the side of a group.
local SHORTEST_STEP = 4

---@param is_known boolean
---@return cldrive.fit.Roles
function Roles.create(is_known)
  return setmetatable({ is_known = is_known, uses = {}, of = {}, steers = {}, indexes = {}, reads = {}, cases = {},
    known_cases = {}, group = {}, steps = {}, room = {}, longest = {}, accesses = {}, conditions = {}, sides = {} },
    Roles)
end

---What is assumed of a kernel whose tree is not to be had.
---@param text string Its source.
---@return cldrive.fit.Roles
function Roles.unknown(text)
  local self = Roles.create(false)
  self.uses[1] = { global = true }
  for axis in text:gmatch("get_%l+_id%s*%(%s*([012])") do self.uses[tonumber(axis) + 1] = { global = true } end
  return self
end

local function is_narrow(role) return role.counts_groups or role.is_local end

---Gives some paths a role. Of two uses in one role, that which needs the larger value counts.
---@param paths string[]
---@param kind cldrive.fit.RoleKind
---@param details? table
function Roles:note(paths, kind, details)
  local role = details or {}
  role.axes, role.ratio, role.among = role.axes or {}, role.ratio or 1, #paths

  for _, path in ipairs(paths) do
    self.of[path] = self.of[path] or {}
    local known = self.of[path][kind]
    local needs_more = known and role.ratio * (role.step or 1) > known.ratio * (known.step or 1)
    local is_wider = known and is_narrow(known) and not is_narrow(role)
    if not known or needs_more or is_wider then self.of[path][kind] = role end
  end
end

---Notes that a value can make a line fail.
---@param flow cldrive.fit.Flow
---@param node cldrive.fit.Lines
function Roles:endangers(flow, node)
  for path in pairs(flow.from) do self.steers[path] = true end
  for line = node.line, node.last_line do self.accesses[line] = union(self.accesses[line] or {}, flow.from) end
end

---@param flow cldrive.fit.Flow
---@param node cldrive.fit.Node
function Roles:index(flow, node)
  self:endangers(flow, node)
  for path in pairs(flow.from) do self.indexes[path] = true end
end

---@param flow cldrive.fit.Flow
---@param first_line integer
---@param last_line integer
function Roles:condition(flow, first_line, last_line)
  for path in pairs(flow.from) do self.steers[path] = true end

  for line = first_line, last_line do
    local known = self.conditions[line] or { from = {}, tests = {}, varies = false }
    known.from, known.tests = union(known.from, flow.from), union(known.tests, flow.tests)
    known.varies = known.varies or moves(flow) or flow.is_data or false
    self.conditions[line] = known
  end
end

---Notes that an array of this length is subscripted with this value.
---@param index cldrive.fit.Flow
---@param length integer
---@param is_row boolean Whether the array lies in an argument.
function Roles:subscript(index, length, is_row)
  local id = index.id
  if not id or index.ratio < 1 or length <= id.shift then return end

  local count = math.floor((length - 1 - id.shift) / index.ratio) + 1
  if id.kind == "local" then
    self.room[id.axis] = math.min(self.room[id.axis] or count, count)
  elseif id.kind == "global" and is_row then
    self.longest[id.axis] = math.min(self.longest[id.axis] or count, count)
  end
end

---Notes that a value is compared for equality with what may be a constant.
---@param flow cldrive.fit.Flow
---@param constant integer?
function Roles:case(flow, constant)
  if not constant then return end
  for path in pairs(flow.from) do
    self.cases[path] = self.cases[path] or {}
    local key = path .. "=" .. constant
    if not self.known_cases[key] then table.insert(self.cases[path], constant) end
    self.known_cases[key] = true
  end
end

local function is_local(flow) return next(flow.locals) ~= nil and not next(flow.ids) end

---Notes that a loop adds what may be a constant to a value in each iteration. From a local id, as in `id + 4 * i`,
---such a step most often goes over the rest of the group.
---@param start cldrive.fit.Flow
---@param constant integer?
function Roles:step(start, constant)
  local axis = next(start.locals)
  local is_local_id = is_local(start) and not next(start.locals, axis) and start.ratio == 1 and not start.pointer
  if axis and is_local_id and constant and constant >= SHORTEST_STEP then
    self.steps[axis] = math.min(self.steps[axis] or constant, constant)
  end
end

---Notes that the kernel seems to do its work where one value is below another, and neither of them moves.
function Roles:order(lesser, greater)
  if moves(lesser) or moves(greater) or lesser.is_data or greater.is_data then return end
  if lesser.constant == 0 then self:note(greater.leads, "positive") end
  if lesser.leads[1] then self:note(greater.leads, "ceiling") end
end

---@param is_lower_limit boolean Whether the kernel seems to do its work where `moving` is above `limit`.
function Roles:bound(moving, limit, is_lower_limit)
  if moves(limit) or not moves(moving) then return end

  if next(moving.ids) and is_lower_limit then
    self:note(limit.leads, "margin")
  elseif next(moving.ids) then
    local counts_groups = moving.id ~= nil and moving.id.kind == "group" and moving.ratio == 1
    local ratio = moving.id and moving.id.kind ~= "group" and moving.ratio or 1
    self:note(limit.leads, "extent", { axes = moving.ids, ratio = ratio / limit.ratio, counts_groups = counts_groups })
  elseif moving.step then
    self:note(limit.leads, "loop", { step = moving.step, ratio = 1 / limit.ratio })
  else
    self:note(limit.leads, "group", { axes = moving.locals })
  end
end

function Roles:scale(moving, factor)
  if moves(factor) or not moves(moving) then return end
  local id = moving.ratio == 1 and moving.id or {}

  if id.kind == "group" and factor.ratio == 1 then
    self:note(factor.leads, "group", { axes = moving.ids })
    self.group[id.axis] = self.group[id.axis] or factor.constant
  elseif next(moving.ids) or next(moving.locals) then
    self:note(factor.leads, "pitch",
      { axes = union(moving.ids, moving.locals), is_quotient = moving.is_quotient, is_local = is_local(moving) })
  else
    self:note(factor.leads, "stride")
  end
end

---The number that a value is known or taken to be, if it is positive.
---@param flow cldrive.fit.Flow
---@return integer?
function Roles.magnitude(flow)
  if flow.is_group_size then return USUAL_GROUP_SIDE end
  if flow.constant and flow.constant > 0 then return flow.constant end
  return nil
end

function Roles:multiply(a, b)
  self:scale(a, b)
  self:scale(b, a)
  if Roles.magnitude(a) then a, b = b, a end

  local flow, factor = flows.merge(a, b), Roles.magnitude(b)
  flow.leads = table.move(b.leads, 1, MOST_LEADS - #a.leads, #a.leads + 1, { table.unpack(a.leads) })
  flow.ratio = a.ratio * (factor or b.ratio)
  if a.id and b.constant then flow.id = { kind = a.id.kind, axis = a.id.axis, shift = a.id.shift * b.constant } end
  if moves(a) and b.constant and b.constant >= SHORTEST_ROW then flow.row = b.constant end
  if a.step == 1 and not next(a.ids) and not next(a.locals) then flow.stride = b.constant end
  return flow
end

function Roles:divide(operator, a, b, node)
  self:endangers(b, node)
  local is_id = next(a.ids) ~= nil or next(a.locals) ~= nil
  self:note(b.leads, is_id and "factor" or "small")

  local flow = with(flows.merge(a, b), { is_quotient = is_id })
  if operator == "/" then flow.ratio = a.ratio / (Roles.magnitude(b) or 1) end
  return flow
end

function Roles:add(operator, a, b)
  if moves(a) or a.pointer then
    self:note(b.leads, "offset", { is_local = a.id ~= nil and is_local(a) })
  elseif moves(b) then
    self:note(a.leads, "offset", { is_local = b.id ~= nil and is_local(b) })
  end

  local flow = flows.merge(a, b)
  -- In `x < left + width`, the extent is the width.
  if operator == "+" and b.leads[1] and (self.of[a.leads[1]] or {}).margin then flow.leads = b.leads end

  -- `16 - n` is nothing like n.
  if operator == "-" and not a.leads[1] then flow.leads = {} end

  -- In `tile[y * 16 + x]`, the constant is the length of a row.
  if operator == "+" and a.row then self:subscript(b, a.row, false) end
  if operator == "+" and b.row then self:subscript(a, b.row, false) end
  if operator == "+" and a.id then self:step(a, b.stride) end
  if operator == "+" and b.id then self:step(b, a.stride) end

  if operator == "+" and a.constant then a, b = b, a end
  if a.id and b.constant then
    flow.id = { kind = a.id.kind, axis = a.id.axis, shift = a.id.shift + (operator == "+" and 1 or -1) * b.constant }
  end
  return flow
end

---@param context { leaving?: boolean, joined?: boolean } Whether the comparison leads to a return, or is in an &&.
function Roles:compare(operator, a, b, node, context)
  local tests = {}
  for line = node.line, node.last_line do
    local sides = self.sides[line .. operator] or { {}, {} }
    self.sides[line .. operator] = { union(sides[1], a.from), union(sides[2], b.from) }
    tests[line] = true
  end

  if operator == "==" or operator == "!=" then
    self:case(a, b.constant)
    self:case(b, a.constant)
  else
    -- `x < p` makes p a lower limit where it leads to a return, and `x > p` does among the terms of an &&.
    local lesser, greater = a, b
    if operator:find(">") then lesser, greater = b, a end
    self:bound(lesser, greater, context.leaving or false)
    self:bound(greater, lesser, not context.leaving and context.joined or false)

    if context.leaving then lesser, greater = greater, lesser end
    local is_strict = (#operator == 1) ~= (context.leaving or false)
    if is_strict then self:order(lesser, greater) end
  end
  return with(flows.merge(a, b), { tests = tests, leads = {} })
end

local COMPARISONS = { ["<"] = true, ["<="] = true, [">"] = true, [">="] = true, ["=="] = true, ["!="] = true }
local LOGICAL = { ["&&"] = true, ["||"] = true, ["&"] = true, ["|"] = true }
local MOST_SHIFT = 16

---Notes what a binary operator tells, and returns the flow of its result.
---@param operator string
---@param a cldrive.fit.Flow
---@param b cldrive.fit.Flow
---@param node cldrive.fit.Node
---@param context { leaving?: boolean, joined?: boolean }
---@return cldrive.fit.Flow
function Roles:combine(operator, a, b, node, context)
  if COMPARISONS[operator] then return self:compare(operator, a, b, node, context) end

  local is_shift = operator == "<<" or operator == ">>"
  if is_shift and b.constant and b.constant >= 0 and b.constant <= MOST_SHIFT then
    return self:combine(operator == "<<" and "*" or "/", a, with(b, { constant = 1 << b.constant }), node, context)
  end

  local flow
  if operator == "*" then
    flow = self:multiply(a, b)
  elseif operator == "/" or operator == "%" then
    flow = self:divide(operator, a, b, node)
  elseif operator == "+" or operator == "-" then
    flow = self:add(operator, a, b)
  else
    if is_shift then self:note(b.leads, "small") end
    if operator == ">>" and (next(b.ids) or next(b.locals)) then self:note(a.leads, "pattern") end
    if operator == "&" and b.constant then self:note(a.leads, "flags") end
    if operator == "&" and next(a.ids) then self:note(b.leads, "factor") end
    flow = flows.merge(a, b)
    if is_shift then flow.leads = a.leads end
  end

  if moves(flow) then flow.leads = {} end
  if not LOGICAL[operator] then flow.tests = flows.NOTHING.tests end
  return flow
end

---Returns the entry of a table for a path, or else for the nearest whole that the path is a part of.
---@generic T
---@param map table<string, T>
---@param path string?
---@return T?
function Roles.lookup(map, path)
  while path and not map[path] do path = path:match("^(.+)%.") end
  return path and map[path]
end

return Roles
