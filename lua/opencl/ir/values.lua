-- The values that a recorded function computes with: expressions, arrays and variables.
--
-- Each value is an empty table, so that every operator and subscript on it reaches a metamethod. The
-- operators are defined here, and the subscripts in opencl.ir.access. What is known about a value is
-- in a second table, its state:
--
--   type        its type; for an array, that of the elements
--   block, time where and when it was made
--   node, wide  an expression's node, and its wide form if it has one (see opencl.ir.widening)
--   place       the reference that an expression was read from, if it can be assigned through
--   parent      the state of the expression that it is a member of
--   written     true once the place has been assigned through this value
local check = require "opencl.check"
local core = require "opencl.core"
local expressions = require "opencl.ir.expressions"
local node = require "opencl.ir.node"
local operators = require "opencl.ir.operators"
local recorder = require "opencl.ir.recorder"
local types = require "opencl.ir.types"
local widening = require "opencl.ir.widening"

local values = {}

local states = setmetatable({}, { __mode = "k" })
values.states = states

local COMPARISON_ERRORS = {
  __lt = "< and > cannot be recorded, as Lua makes their result a boolean; use ir.lt or ir.gt",
  __le = "<= and >= cannot be recorded, as Lua makes their result a boolean; use ir.le or ir.ge",
  __eq = "== and ~= cannot be recorded, as Lua makes their result a boolean; use ir.eq or ir.ne",
}

local function new_class(name)
  local class = { __name = name, __metatable = name }
  for event, operator in pairs(operators) do
    class["__" .. event] = function(a, b) return values.compute(event, operator, a, b) end
  end
  for event, message in pairs(COMPARISON_ERRORS) do
    class[event] = function() check.fail("type", "%s", message) end
  end
  class.__pairs = function() check.fail("type", "pairs cannot go through a recorded value; use ir.loop") end
  class.__tostring = function(self) return ("#<%s: %s>"):format(name, states[self].type) end
  return class
end

values.Expression = new_class("ir.Expression")
values.Array = new_class("ir.Array")
values.MemberArray = new_class("ir.MemberArray") -- A member of a struct that is itself an array
values.Variable = new_class("ir.Variable")

---Makes a value of one of the classes above, in the present block.
function values.new(class, state)
  local value = setmetatable({}, class)
  state.class, state.recorder = class, recorder.current()
  state.block, state.time = state.recorder.block, state.recorder.time
  states[value] = state
  return value
end

---A value's state. This raises if the value cannot be used here, and otherwise counts as a use of it.
function values.state_of(value)
  local state = states[value]
  if state.recorder ~= recorder.current() then check.fail("value", "this value belongs to another kernel") end
  if not state.block.open then
    check.fail("value", "this value was made in a branch or a loop that has ended; carry it out in an ir.var")
  end
  state.was_used = true
  return state
end

---The name of a place without its subscripts: "particles.at" for `particles[i].at`.
function values.path_of(reference)
  local path, member = reference.symbol.name, reference.member
  while member do path, member = path .. "." .. member.name, member.member end
  return path
end

local function has_members(type)
  return type.fields ~= nil or type.lanes > 1
end

-- After `local p = a[i]`, assigning to `p.x` changes `a[i]`. This raises if that would be a surprise, because the
-- place has been given another value since `p` was read, or may have been by an earlier iteration of a loop.
local function check_place(state)
  if state.block.loop ~= state.recorder.block.loop then
    check.fail("value", "this value was read before the loop that assigns through it; read it inside the loop")
  end

  local path = values.path_of(state.place)
  local assigned_at = state.recorder.assigned_at[path]
  if has_members(state.type) and assigned_at and assigned_at >= state.time then
    check.fail("value", "this value stands for a part of '%s', which has been assigned since; to change a copy, "
      .. "put it in an ir.var", path)
  end

  if state.parent then check_place(state.parent) end
end

---An expression's node. That is what was read when the expression was made, unless a member has been assigned
---through it since. Then its place is read again, so that it shows the change as a Lua table would.
function values.node_of(state)
  if not state.written then return state.node end
  if not has_members(state.type) then
    check.fail("value", "this value was read before an atomic changed it; read it again, or use the atomic's result")
  end

  check_place(state)
  local new_read = node.map(state.place, function(child) return child end)
  return state.recorder:note(new_read)
end

---Whether it is a recorded value: an expression, an array or a variable.
function values.is(value)
  return states[value] ~= nil
end

---Whether a kernel can compute with it: a recorded value, or a Lua number or boolean.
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
  return values.new(values.Expression, state)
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

  local state = values.state_of(value)
  if state.class == values.Variable then
    check.fail("type", "the variable '%s' is read and assigned through .value", state.symbol.name)
  elseif state.class ~= values.Expression then
    check.fail("type", "the array '%s' needs a subscript", state.name)
  end
  return values.node_of(state)
end

---A list of the nodes of the arguments.
function values.unwrap_all(...)
  local list = {}
  for i = 1, select("#", ...) do list[i] = values.unwrap((select(i, ...))) end
  return list
end

---The node of a value's wide form, or nil.
function values.wide_form(value)
  return states[value] and states[value].wide
end

---The node of a value's wide form if it has one, and otherwise as `unwrap`.
function values.unwrap_wide(value)
  local own = values.unwrap(value)
  return values.wide_form(value) or own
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
  if wide then return expressions.cast(type, wide) end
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

---Notes a write through an expression, and returns the reference that the write goes to.
function values.mark_written(state)
  if not state.place then check.fail("type", "only an array's element or a variable can be assigned to") end
  check_place(state)

  local each = state
  while each do
    each.written = true
    each = each.parent
  end
  return state.place
end

return values
