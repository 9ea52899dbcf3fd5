-- Records subscripts, members and assignments: `a[i]`, `p.x = 1`, `sum.value` and so on.
local check = require "opencl.check"
local dependencies = require "opencl.ir.dependencies"
local expressions = require "opencl.ir.expressions"
local nodes = require "opencl.ir.nodes"
local recorder = require "opencl.ir.recorder"
local symbols = require "opencl.ir.symbols"
local types = require "opencl.ir.types"
local values = require "opencl.ir.values"
local widening = require "opencl.ir.widening"

local access = {}

local Expression, Array, MemberArray, Variable = values.Expression, values.Array, values.MemberArray, values.Variable
local states, state_of = values.states, values.state_of

local store

local function store_fields(target, fields)
  local known = {}
  for _, field in ipairs(target.type.fields) do known[field.name] = "any" end
  check.options(fields, known)

  for _, field in ipairs(target.type.fields) do
    local value = fields[field.name] ---@type any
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

-- Records an assignment. A Lua list stands for a vector, and a table with named fields for a struct.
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
  recording.assigned_at[values.path_of(target)] = time
end

-- The member that a key names. The lane `v[10]` is the member `sa`.
local function member_name(state, key)
  if type(key) == "string" then return key end
  if state.type.lanes == 1 then check.fail("type", "%s takes no subscript", state.type) end
  if type(key) ~= "number" then check.fail("type", "a vector's subscript must be a Lua number") end
  return ("s%x"):format(expressions.index(key, state.type.lanes, state.type.name).value)
end

local function read_member(state, name, index)
  local base = values.node_of(state)
  -- A member of a computed value, or of a place that may have changed since it was read, comes from a temporary.
  if not (expressions.is_reference(base) and state.recorder:is_current(base)) then
    base = state.recorder:temporary_for(base)
  end

  local place = state.place and expressions.member(state.place, name, index)
  local wide = state.wide and expressions.member(state.recorder:temporary_for(state.wide), name)
  return values.wrap_both(expressions.member(base, name, index), wide, place, state)
end

function Expression:__index(key)
  local state = state_of(self)
  local name = member_name(state, key)
  local field = types.member(state.type, name)
  if field.count then
    return values.new(MemberArray, { owner = state, name = name, type = field.type, count = field.count })
  end
  return read_member(state, name)
end

function Expression:__newindex(key, value)
  local state = state_of(self)
  store(expressions.member(values.mark_written(state), member_name(state, key)), value)
end

function Expression:__len()
  return states[self].type.lanes
end

function MemberArray:__index(index)
  local state = state_of(self)
  return read_member(state.owner, state.name, values.unwrap_wide(index))
end

function MemberArray:__newindex(index, value)
  local state = state_of(self)
  store(expressions.member(values.mark_written(state.owner), state.name, values.unwrap_wide(index)), value)
end

function MemberArray:__len()
  return states[self].count
end

local function element(array, key)
  local subscripts = check.class_of(key) == "table" and key or { key }
  dependencies.read_all(key)

  local indices = {}
  for i = 1, #subscripts do indices[i] = values.unwrap_wide(subscripts[i]) end
  return expressions.arrayreference(state_of(array).symbol, indices)
end

-- Lists an array's extents. Those that are constants are Lua numbers, and the others expressions.
local function shape_of(array)
  local state, shape = state_of(array), {}
  for i, bounds in ipairs(state.symbol.shape) do
    if math.type(bounds.upper) then
      shape[i] = bounds.upper
    else
      shape[i] = values.wrap(symbols.extent(state.symbol, i, state.recorder.symtab))
    end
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

---The recorded value for an argument, an id, a loop's counter or a local array.
function access.of_symbol(symbol)
  if not symbol.shape then return values.wrap(expressions.reference(symbol)) end
  return values.new(Array, { symbol = symbol, name = symbol.name, type = symbol.type })
end

local function declare_mutable(name, type)
  local recording = recorder.current()
  local symbol = recording:declare(name, type)
  recording.mutable[symbol] = true
  return symbol
end

---A new variable. If the user did not state its type, a second one keeps the wide form of its value.
function access.variable(name, type, is_stated)
  local state = { symbol = declare_mutable(name, type), type = type }

  local goal = recorder.current().widening
  if goal and not is_stated and type.lanes == 1 then
    local wide_type = widening.type_for(goal, type)
    if wide_type ~= type then state.wide_symbol = declare_mutable(name, wide_type) end
  end
  return values.new(Variable, state)
end

---A new variable without a value, which stays usable after the present block has ended.
function access.kernel_variable(name, type)
  local variable = access.variable(name, type, true)
  states[variable].block = recorder.current().outermost_block
  return variable
end

return access
