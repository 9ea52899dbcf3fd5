local helpers = require "spec.support.primitives"
local ir = require "opencl.ir"
local nd = require "opencl.ndarray"
local raises = require("spec.support").raises

local in_each_shape, thoroughly = helpers.for_each_shape(it, pending), helpers.if_thorough(it, pending)
local array, flat = helpers.array, helpers.flat

local function add(a, b) return a + b end

-- A number stands for the map x -> high * x + low, in 16 bits. Composing maps is associative but not commutative.
local function compose(first, second)
  local high = (first >> 16) * (second >> 16) & 0xffff
  return high << 16 | ((second >> 16) * (first & 0xffff) + second) & 0xffff
end

local function running(values, shape, axis, combine)
  local results = {}
  for _, line in ipairs(helpers.lines(values, shape, axis)) do
    for k, value in ipairs(line) do
      results[line.at[k]] = k == 1 and value or combine(results[line.at[k - 1]], value)
    end
  end
  return results
end

describe("a scan", function()
  it("gives the running sums of a long array", function()
    local values = helpers.integers(helpers.session.is_simulator and 2000 or 70001, -9, 9)
    assert.same(running(values, { #values }, 1, add), array("long", values):cumsum():totable())
  end)

  in_each_shape("takes any length", function()
    for _, count in ipairs { 1, 2, 7, 8, 55, 56, 57, 128, 129, 700 } do
      local values = helpers.integers(count, -1000, 1000)
      helpers.assert_same(running(values, { count }, 1, add), array("long", values):cumsum():totable(), count)
    end
  end)

  in_each_shape("keeps the order of an operator that is not commutative, along any axis", function()
    for _, shape in ipairs { { 3, 5, 9 }, { 2, 270 }, { 30, 20 } } do
      local values = helpers.list(shape[1] * shape[2] * (shape[3] or 1), function(i)
        return helpers.hash(i) & 0xffffffff | 1 << 16
      end)
      for axis = 1, #shape do
        helpers.assert_same(running(values, shape, axis, compose),
          flat(array("uint", values, shape):scan(compose, { axis = axis })), axis)
      end
    end
  end)

  thoroughly("flattens without an axis, widens integers, and can leave each element out", function()
    local x = array("uchar", { { 200, 100 }, { 3, 2 } })
    assert.same({ "ulong", { 200, 300, 303, 305 } }, { x:cumsum().type, x:cumsum():totable() })
    assert.same({ { 0, 0 }, { 200, 100 } }, x:cumsum { axis = 1, exclusive = true }:totable())
    assert.same({ { 1, 200 }, { 1, 3 } }, x:cumprod { axis = 2, exclusive = true }:totable())
    assert.same({ 255, 200, 100, 3 }, x:scan(ir.min, { exclusive = true, neutral = 255 }):totable())
    assert.same({ 1.5, 3.5 }, array("half", { 1.5, 2 }):cumsum():totable())
    assert.same({ 0, 3 }, nd.zeros({ 0, 3 }, { queue = helpers.queue }):cumsum { axis = 2 }.shape)
  end)

  it("refuses bad arguments", function()
    local x = array("float", { 1, 2 })
    raises("value", function() x:cumsum { axis = 2 } end, "no axis 2")
    raises("value", function() x:scan(add, { exclusive = true }) end, "neutral")
    raises("type", function() x:scan("+") end, "the combining function")
    raises("value", function() x:scan(function(a) return a end) end, "takes 1 operand")
  end)
end)
