-- Assertions about arrays and device memory, for busted. Requiring this module adds them to luassert.
local check = require "opencl.check"
local core = require "opencl.core"

local has_luassert, luassert = pcall(require, "luassert")
if not has_luassert then
  check.fail("unsupported", "opencl.assertions needs luassert, which comes with busted; on Debian install lua-busted")
end
local say = require "say"

---Adds `assert.array_equal(expected, actual)` and `assert.array_near(expected, actual, tolerances)` to luassert.
---@class opencl.assertions
local assertions = {}

---Floats agree when they are within any one of these, as in `cldrive compare`.
---@class opencl.Tolerances
---@field ulp? integer Steps between neighbouring values of their type.
---@field rtol? number A fraction of the larger magnitude.
---@field atol? number

---@alias opencl.Elements opencl.Array|opencl.Buffer|opencl.Image|opencl.Pointer|opencl.NDArray

local ELEMENTS = "Array|Buffer|Image|Pointer|ndarray"
local TOLERANCES = { ulp = "integer", rtol = "number", atol = "number" }

---What some elements hold once all the commands of their context have ended.
---@param elements opencl.Elements
---@return opencl.Array
local function contents_of(elements)
  local class = check.class_of(elements)
  if class == "Array" then return elements --[[@as opencl.Array]] end
  if class == "ndarray" then return elements:get() end

  for _, queue in ipairs(core.queues()) do
    if queue.context == elements.context then queue:finish() end
  end
  local queue <close> = elements.context:create_command_queue()
  return queue:read(elements --[[@as opencl.Buffer|opencl.Image|opencl.Pointer]])
end

---The expected elements in the type of the actual ones. Floats are rounded to that type.
---@param expected opencl.Elements|table|number
---@param actual opencl.Array
---@return opencl.Array
local function in_type_of(expected, actual)
  if type(expected) == "number" then
    local numbers = {}
    for position = 1, actual.type.numbers do numbers[position] = expected end
    return core.array(actual.type, #actual):fill(core.array(actual.type, numbers)[1])
  end
  if check.class_of(expected) == "table" then return core.array(actual.type, expected) end

  local contents = contents_of(expected)
  if contents.type == actual.type then return contents end
  if contents.type.scalar then contents = contents:as(contents.type.scalar) end
  return core.array(actual.type, contents:totable())
end

local function shape_text(array) return "{ " .. table.concat(array.shape, ", ") .. " }" end

local function element_text(array, index)
  local text = array:slice(index, index):format()
  if array.type.kind == "scalar" then return text:sub(2, -2) end
  return text
end

---Says how the elements differ from the expected ones, or returns nil if they agree. NaN equals NaN, and integers must
---be equal. Device memory is read after all the queues of its context have finished.
---@param expected opencl.Elements|table|number A number stands for every element.
---@param actual opencl.Elements
---@param tolerances? opencl.Tolerances
---@return string? difference
function assertions.difference(expected, actual, tolerances)
  check.type(expected, ELEMENTS .. "|table|number", "the expected value")
  check.type(actual, ELEMENTS, "the actual value, which comes second,")
  local within = check.options(tolerances, TOLERANCES)

  if check.class_of(actual) == "ndarray" then
    if check.class_of(expected) == "table" then
      expected = require("opencl.ndarray").array(expected, { type = actual.type, queue = actual.queue })
    end
    if check.class_of(expected) == "ndarray" and shape_text(expected) ~= shape_text(actual) then
      return ("the shape is %s, but %s was expected"):format(shape_text(actual), shape_text(expected))
    end
  end

  local found = contents_of(actual)
  local wanted = in_type_of(expected, found)
  if #found ~= #wanted then return ("there are %d elements, but %d were expected"):format(#found, #wanted) end

  local difference = found:compare(wanted, { ulp = within.ulp, relative = within.rtol, absolute = within.atol })
  if not difference then return nil end
  return ("element %d is %s, but %s was expected; %d of %d elements differ, by %s at most"):format(difference.index,
    element_text(found, difference.index), element_text(wanted, difference.index), difference.count, #found,
    ("%.3g"):format(difference.absolute):gsub(",", "."))
end

---Gives luassert the verdict. Its message is made from `arguments`, so the difference takes their place.
---@param state table
---@param arguments table
---@param difference string?
---@param message any The user's own.
---@return boolean
local function report(state, arguments, difference, message)
  state.failure_message = message
  arguments[1], arguments.n, arguments.nofmt = difference or "", 1, { true }
  return difference == nil
end

local function array_equal(state, arguments)
  local message = check.type(arguments[3], "string?", "the message (for tolerances, use array_near)")
  return report(state, arguments, assertions.difference(arguments[1], arguments[2]), message)
end

local function array_near(state, arguments)
  local tolerances = check.type(arguments[3], "table", "the tolerances, such as { rtol = 1e-5 },")
  return report(state, arguments, assertions.difference(arguments[1], arguments[2], tolerances), arguments[4])
end

say:set("assertion.opencl.positive", "Expected the arrays to agree: %s")
say:set("assertion.opencl.negative", "Expected the arrays to differ, but they agree%s")
luassert:register("assertion", "array_equal", array_equal, "assertion.opencl.positive", "assertion.opencl.negative")
luassert:register("assertion", "array_near", array_near, "assertion.opencl.positive", "assertion.opencl.negative")

return assertions
