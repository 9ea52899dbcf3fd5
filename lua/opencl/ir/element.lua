-- Records a user's function inside a kernel that cl.elementwise or cl.reduce has written.
--
-- That kernel's launch is padded, and a work-item may serve many elements. The function sees none
-- of this. To it, each element is a work-item in a work-group of its own, in one dimension.
local assignments = require "opencl.ir.assignments"
local check = require "opencl.check"
local dependencies = require "opencl.ir.dependencies"
local expressions = require "opencl.ir.expressions"
local recorder = require "opencl.ir.recorder"
local traps = require "opencl.ir.traps"
local values = require "opencl.ir.values"

local element = {}

-- For each work-item function: the field of the scope that is its result in dimension 0, and its result otherwise.
local WORK_ITEM = {
  get_global_id = { field = "index", otherwise = 0 },
  get_group_id = { field = "index", otherwise = 0 },
  get_global_size = { field = "count", otherwise = 1 },
  get_num_groups = { field = "count", otherwise = 1 },
  get_global_offset = { otherwise = 0 },
  get_local_id = { otherwise = 0 },
  get_local_size = { otherwise = 1 },
}

---Whether the function of an element is being recorded.
function element.is_active()
  return recorder.current().element ~= nil
end

---What a work-item function gives in the function of an element.
function element.work_item(name, ...)
  local scope, rule = recorder.current().element, WORK_ITEM[name]
  if not scope.index then
    check.fail("value", "the combining function belongs to no one element, so it cannot call ir.%s; "
      .. "call it in the option map", name)
  end

  local dimension = expressions.intrinsiccall(name, values.unwrap_all(...)).arguments[1]
  if not rule.field or dimension.kind == "literal" and dimension.value > 0 then
    return values.wrap(expressions.literal(rule.otherwise))
  end

  local result = expressions.cast(scope.index_type, values.unwrap(scope[rule.field]))
  if dimension.kind ~= "literal" then
    result = expressions.conditional(expressions.binaryoperation("==", dimension, 0), result, rule.otherwise)
  end
  return values.wrap(result)
end

---Whether a loop belongs to the kernel around the user's function, which must not leave it.
function element.is_outer_loop(loop)
  local scope = recorder.current().element
  return scope ~= nil and scope.outer_loop == loop
end

---Raises where ending the work-item would lose other elements.
function element.check_return()
  local scope = recorder.current().element
  if scope and not scope.may_return then
    check.fail("value", "ir.return_ cannot be used in a reduction or on an ndarray; "
      .. "choose the element's value with ir.select")
  end
end

-- The wide form of a result, or of each item of a list that stands for a vector.
local function widest(result)
  local wide = values.wide_form(result)
  if wide then
    values.unwrap(result) -- This raises if the value was made in a block that has ended.
    return values.wrap(wide)
  end
  if check.class_of(result) ~= "table" then return result end

  dependencies.read_all(result)
  local list = {}
  for i, item in ipairs(result) do list[i] = widest(item) end
  return list
end

---Calls `f` with the given arguments, and returns its result.
---@param scope table Its field `what` names `f` in messages. If `f` has an element, `index` is its position among
---`count` elements, `index_type` the type to give both in, and `goal` what `widening.goal_for` says of the result.
function element.call(scope, f, ...)
  local recording = recorder.current()
  scope.outer_loop = recording.block.loop
  dependencies.obtain(f)
  traps.check_call(f, ...)

  recording.element, recording.widening = scope, scope.goal
  local result, extra = assignments.call_for_elements(scope.what, f, ...)
  recording.element, recording.widening = nil, nil

  if result == nil or extra ~= nil then check.fail("value", "%s must return one value, the element's", scope.what) end
  return widest(result)
end

return element
