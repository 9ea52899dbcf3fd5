-- What a recorded function handles: expressions, arrays and variables. Each is an empty table, so
-- that every operator and subscript on it reaches a metamethod; its state is kept beside it.
local check = require "opencl.check"
local core = require "opencl.core"
local dependencies = require "opencl.ir.dependencies"
local expressions = require "opencl.ir.expressions"
local node = require "opencl.ir.node"
local nodes = require "opencl.ir.nodes"
local operators = require "opencl.ir.operators"
local recorder = require "opencl.ir.recorder"
local symbols = require "opencl.ir.symbols"
local types = require "opencl.ir.types"
local widening = require "opencl.ir.widening"

local values = {}

local states = setmetatable({}, { __mode = "k" })
values.states = states

local function new_class(name)
  local class = { __name = name, __metatable = name }
  for event, operator in pairs(operators) do
    class["__" .. event] = function(a, b) return values.compute(event, operator, a, b) end
  end
  for event, message in pairs {
    __lt = "< and > cannot be recorded, as Lua makes their result a boolean; use ir.lt or ir.gt",
    __le = "<= and >= cannot be recorded, as Lua makes their result a boolean; use ir.le or ir.ge",
    __eq = "== and ~= cannot be recorded, as Lua makes their result a boolean; use ir.eq or ir.ne",
  } do
    class[event] = function() check.fail("type", "%s", message) end
  end
  class.__pairs = function() check.fail("type", "pairs cannot go through a recorded value; use ir.loop") end
  class.__tostring = function(self) return ("#<%s: %s>"):format(name, states[self].type) end
  return class
end

local Expression, Array, Variable = new_class("ir.Expression"), new_class("ir.Array"), new_class("ir.Variable")
local MemberArray = new_class("ir.MemberArray")

local function new(class, state)
  local value = setmetatable({}, class)
  state.class, state.recorder = class, recorder.current()
  state.block, state.time = state.recorder.block, state.recorder.time
  states[value] = state
  return value
end

local function state_of(value)
  local state = states[value]
  if state.recorder ~= recorder.current() then check.fail("value", "this value belongs to another kernel") end
  if not state.block.open then
    check.fail("value", "this value was made in a branch or a loop that has ended; carry it out in an ir.var")
  end
  state.was_used = true
  return state
end

-- Names a place whatever its subscripts: "particles.at".
local function path_of(reference)
  local path, member = reference.symbol.name, reference.member
  while member do path, member = path .. "." .. member.name, member.member end
  return path
end

-- Raises unless a value, and those that it is a member of, still stand for the places they were read from.
local function check_attached(state)
  if not state then return end
  if state.block.loop ~= state.recorder.block.loop then
    check.fail("value", "this value was read before the loop that assigns through it; read it inside the loop")
  end
  local path = path_of(state.place)
  if (state.type.fields or state.type.lanes > 1) and (state.recorder.assigned[path] or -1) >= state.time then
    check.fail("value", "this value stands for a part of '%s', which has been assigned since; to change a copy, "
      .. "put it in an ir.var", path)
  end
  return check_attached(state.parent)
end

-- A value keeps what was read. Once a member is assigned through it, it stands for its place, as a table would.
local function node_of(state)
  if not state.overwritten then return state.node end
  if not state.type.fields and state.type.lanes == 1 then
    check.fail("value", "this value was read before an atomic changed it; read it again, or use the atomic's result")
  end
  check_attached(state)
  return state.recorder:note(node.map(state.place, function(child) return child end))
end

function values.is(value)
  return states[value] ~= nil
end

---Whether it is something that a kernel computes with.
function values.is_computed(value)
  return type(value) == "number" or type(value) == "boolean" or values.is(value)
end

---Whether it was made in a kernel, a branch or a loop that has ended.
function values.has_ended(value)
  return values.is(value) and not states[value].block.open
end

---The expression for a node. `place` is the reference through which its members are assigned.
function values.wrap(expression, place, parent)
  local recording = recorder.current()
  local state = { node = recording:note(expression), type = expression.type, place = place, parent = parent }
  if state.type.class == "boolean" then
    values.require_use(state, "this condition is never used: Lua's if, while, and, or and not take it for true; "
      .. "use ir.if_, ir.while_, ir.and_, ir.or_, ir.not_ or ir.select")
  end
  return new(Expression, state)
end

---An expression that also has a wide form, which may be nil. See opencl.ir.widening.
function values.wrap_both(expression, wide, place, parent)
  local value = values.wrap(expression, place, parent)
  if wide then states[value].wide = recorder.current():note(wide) end
  return value
end

---Prepares an error at the user's present line. It is raised at the end, unless the value is used before then.
function values.require_use(state, message)
  state.was_used, state.error_if_unused = false, core.make_error { kind = "value", message = message }
  table.insert(recorder.current().must_be_used, state)
end

---Raises the first error of `require_use` whose value is still unused.
function values.check_uses(recording)
  for _, state in ipairs(recording.must_be_used) do
    if not state.was_used then error(state.error_if_unused) end
  end
end

---The node of an expression. Numbers and booleans pass through.
function values.unwrap(value)
  if not values.is(value) then
    if values.is_computed(value) then return value end
    check.fail("type", "an operand must be a number or an expression, not %s%s", check.class_of(value),
      value == nil and " (which a Lua table gives for an expression as its subscript)" or "")
  end
  local state = state_of(value)
  if state.class == Variable then
    check.fail("type", "the variable '%s' is read and assigned through .value", state.symbol.name)
  elseif state.class ~= Expression then
    check.fail("type", "the array '%s' needs a subscript", state.name)
  end
  return node_of(state)
end

function values.unwrap_all(...)
  local list = {}
  for i = 1, select("#", ...) do list[i] = values.unwrap((select(i, ...))) end
  return list
end

---The node of a value's wide form, or nil.
function values.wide_form(value)
  return states[value] and states[value].wide
end

---Records an operator or a built-in function. `build` makes its node from the nodes of the operands.
function values.compute(name, build, ...)
  local operands, goal = values.unwrap_all(...), recorder.current().widening
  if not goal then return values.wrap(build(table.unpack(operands))) end

  local wide_forms = {}
  for i = 1, #operands do wide_forms[i] = values.wide_form((select(i, ...))) end
  return values.wrap_both(widening.apply(goal, name, build, operands, wide_forms))
end

---The node of a value converted to `type` by `convert`, which checks the value's own type.
function values.convert(value, type, convert)
  local own, wide = values.unwrap(value), values.wide_form(value)
  local converted = convert(own, type)
  if wide and not widening.wraps(recorder.current().widening, own.type) then return expressions.cast(type, wide) end
  return converted
end

---The node of a vector that is made of the given values.
function values.vector(type, ...)
  local parts = values.unwrap_all(...)
  for i, part in ipairs(parts) do
    local value = select(i, ...)
    if values.wide_form(value) and types.is_number(types.get(type)) then
      parts[i] = values.convert(value, types.with_lanes(types.get(type), part.type.lanes), expressions.coerce)
    end
  end
  return expressions.vector(type, parts)
end

-- The reference that a write through an expression goes to. What was read there is now out of date.
local function claim(state)
  if not state.place then check.fail("type", "only an array's element or a variable can be assigned to") end
  check_attached(state)
  local each = state
  while each do each.overwritten, each = true, each.parent end
  return state.place
end

function values.claim(value)
  check.type(value, "ir.Expression", "an atomic's target, such as a[i],")
  return claim(state_of(value))
end

local store

local function store_fields(target, fields)
  local known = {}
  for _, field in ipairs(target.type.fields) do known[field.name] = "any" end
  check.options(fields, known)
  for _, field in ipairs(target.type.fields) do
    local value = fields[field.name]
    if rawequal(value, nil) then check.fail("value", "the member '%s' is missing", field.name) end
    if field.count and (check.class_of(value) ~= "table" or #value ~= field.count) then
      check.fail("value", "the member '%s' needs a list of %d values", field.name, field.count)
    end

    if field.count then
      dependencies.read_all(value)
      for i = 1, field.count do store(expressions.member(target, field.name, i - 1), value[i]) end
    else
      store(expressions.member(target, field.name), value)
    end
  end
end

---Records an assignment. A list gives a vector, and a table by name a struct.
function store(target, value)
  local recording = recorder.current()
  local time, type = recording.time, expressions.target(target).type
  dependencies.read_all(value)

  if check.class_of(value) ~= "table" then
    recording:write(target, { values.convert(value, type, expressions.coerce) }, nodes.assignment)
  elseif type.fields then
    store_fields(target, value)
  else
    recording:write(target, { values.vector(type, table.unpack(value)) }, nodes.assignment)
  end
  recording.assigned[path_of(target)] = time
end

local function member_name(state, key)
  if type(key) == "string" then return key end
  if state.type.lanes == 1 then check.fail("type", "%s takes no subscript", state.type) end
  if type(key) ~= "number" then check.fail("type", "a vector's subscript must be a Lua number") end
  return ("s%x"):format(expressions.index(key, state.type.lanes, state.type.name).value)
end

local function read_member(state, name, index)
  local base = node_of(state)
  if not (expressions.is_reference(base) and state.recorder:is_fresh(base)) then base = state.recorder:pin(base) end
  local place = state.place and expressions.member(state.place, name, index)
  local wide = state.wide and expressions.member(state.recorder:pin(state.wide), name)
  return values.wrap_both(expressions.member(base, name, index), wide, place, state)
end

function Expression:__index(key)
  local state = state_of(self)
  local name = member_name(state, key)
  local field = types.member(state.type, name)
  if field.count then
    return new(MemberArray, { owner = state, name = name, type = field.type, count = field.count })
  end
  return read_member(state, name)
end

function Expression:__newindex(key, value)
  local state = state_of(self)
  store(expressions.member(claim(state), member_name(state, key)), value)
end

function Expression:__len()
  return states[self].type.lanes
end

function MemberArray:__index(index)
  local state = state_of(self)
  return read_member(state.owner, state.name, values.unwrap(index))
end

function MemberArray:__newindex(index, value)
  local state = state_of(self)
  store(expressions.member(claim(state.owner), state.name, values.unwrap(index)), value)
end

function MemberArray:__len()
  return states[self].count
end

local function element(array, key)
  local subscripts = check.class_of(key) == "table" and key or { key }
  dependencies.read_all(key)
  return expressions.arrayreference(state_of(array).symbol, values.unwrap_all(table.unpack(subscripts)))
end

-- An extent that is a constant is a Lua number.
local function shape_of(array)
  local state, shape = state_of(array), {}
  for i, bounds in ipairs(state.symbol.shape) do
    shape[i] = math.type(bounds.upper) and bounds.upper
      or values.wrap(symbols.extent(state.symbol, i, state.recorder.symtab))
  end
  return shape
end

function Array:__index(key)
  if key == "shape" then return shape_of(self) end
  if type(key) == "string" then check.fail("lookup", "an array has no member '%s'; subscript it first", key) end
  local reference = element(self, key)
  return values.wrap(reference, reference)
end

function Array:__newindex(key, value)
  store(element(self, key), value)
end

function Array:__len()
  local shape = shape_of(self)
  local count = shape[1]
  for i = 2, #shape do count = count * shape[i] end
  return count
end

local function variable_reference(variable, key)
  local symbol = state_of(variable).symbol
  if key ~= "value" then check.fail("lookup", "the variable '%s' is read and assigned through .value", symbol.name) end
  return expressions.reference(symbol)
end

function Variable:__index(key)
  local reference, wide_symbol = variable_reference(self, key), states[self].wide_symbol
  return values.wrap_both(reference, wide_symbol and expressions.reference(wide_symbol), reference)
end

function Variable:__newindex(key, value)
  store(variable_reference(self, key), value)
  local wide_symbol = states[self].wide_symbol
  if wide_symbol then store(expressions.reference(wide_symbol), value) end
end

---What stands for an argument, an id, a loop's counter or a local array.
function values.of_symbol(symbol)
  if not symbol.shape then return values.wrap(expressions.reference(symbol)) end
  return new(Array, { symbol = symbol, name = symbol.name, type = symbol.type })
end

local function declare_mutable(name, type)
  local recording = recorder.current()
  local symbol = recording:declare(name, type)
  recording.mutable[symbol] = true
  return symbol
end

---A new variable. If the user did not state its type, a second one keeps the wide form of its value.
function values.variable(name, type, is_stated)
  local state = { symbol = declare_mutable(name, type), type = type }

  local goal = recorder.current().widening
  if goal and not is_stated and type.lanes == 1 and not widening.wraps(goal, type) then
    local wide_type = widening.type_for(goal, type)
    if wide_type ~= type then state.wide_symbol = declare_mutable(name, wide_type) end
  end
  return new(Variable, state)
end

---A new variable without a value, which stays usable after the present block has ended.
function values.kernel_variable(name, type)
  local variable = values.variable(name, type, true)
  states[variable].block = recorder.current().outermost_block
  return variable
end

return values
