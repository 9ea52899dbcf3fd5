local cl = require "opencl"
local complex = require "opencl.runtime.complex"
local helpers = require "spec.support.primitives"
local nd = require "opencl.ndarray"
local raises = require("spec.support").raises

local in_each_shape, thoroughly = helpers.for_each_shape(it, pending), helpers.if_thorough(it, pending)
local array, flat, NAN = helpers.array, helpers.flat, 0 / 0

local function sum(list)
  local total = 0
  for _, value in ipairs(list) do total = total + value end
  return total
end

local function first_greatest(list)
  local best = 1
  for i, value in ipairs(list) do
    if value > list[best] then best = i end
  end
  return best
end

local function of_each_line(values, shape, axis, f)
  local lines = helpers.lines(values, shape, axis)
  return helpers.list(#lines, function(i) return f(lines[i]) end)
end

describe("a reduction", function()
  it("adds floats accurately, and gives the same bits on every run", function()
    local count = helpers.session.is_simulator and 20000 or 3000000
    local tenths = array("float", cl.array("float", count):fill(0.1))
    local total = tenths:sum()
    assert.near(1, total / (count * tenths[1]), 5e-7)
    assert.equal(total, tenths:sum())
  end)

  in_each_shape("takes every element once, at any length", function()
    for _, count in ipairs { 1, 2, 7, 31, 32, 33, 64, 65, 80, 81, 200, 1000 } do
      local values = helpers.integers(count, -1000, 1000)
      assert.equal(sum(values), array("long", values):sum())
    end
  end)

  in_each_shape("goes along any axis", function()
    for _, shape in ipairs { { 3, 5, 9 }, { 2, 90 }, { 12, 1, 2 }, { 3, 270 } } do
      local values = helpers.integers(shape[1] * shape[2] * (shape[3] or 1), -3, 3)
      local x = array("long", values, shape)
      for axis = 1, #shape do
        assert.same(of_each_line(values, shape, axis, sum), flat(x:sum { axis = axis }))
        assert.same(of_each_line(values, shape, axis, first_greatest), flat(x:argmax { axis = axis }))
      end
    end
  end)

  in_each_shape("finds the first NaN, wherever it is", function()
    for _, place in ipairs { 1, 40, 64, 150 } do
      local values = helpers.integers(150, -9, 9)
      values[place], values[150] = NAN, NAN
      local x = array("float", values)
      assert.equal(place, x:argmin())
      helpers.assert_same({ NAN, NAN }, { x:min(), x:max() })
    end
  end)

  thoroughly("takes several axes, and can keep them or stay on the device", function()
    local x = array("long", helpers.list(24, function(i) return i end), { 2, 3, 4 })
    assert.same({ 68, 100, 132 }, x:sum { axis = { 3, 1 } }:totable())
    assert.same({ 78, 222 }, x:sum { axis = { 2, -1 } }:totable())
    assert.same(x:totable(), x:sum { axis = {} }:totable())
    assert.same({ { { 68 }, { 100 }, { 132 } } }, x:sum { axis = { 1, 3 }, keepdims = true }:totable())
    assert.same({ { { 300 } } }, x:sum { keepdims = true }:totable())

    local total = x:sum { on_device = true }
    assert.same({ {}, 300, 300 }, { total.shape, total:item(), total:sum() })
  end)

  thoroughly("widens integers as numpy does, and wraps round at 64 bits", function()
    for _, type in ipairs { "char", "uint", "long", "ulong" } do
      local least, greatest = helpers.limits(type)
      local x = array(type, { greatest, least, greatest, greatest })
      assert.same({ 3 * greatest + least, least, greatest, 1 }, { x:sum(), x:min(), x:max(), x:argmax() })
    end
    assert.equal(-2, array("char", { 127, 127 }):sum { type = "char" })
    assert.equal(math.maxinteger * 3, array("long", { math.maxinteger, 3 }):prod())
    assert.equal(2, array("bool", { true, false, true }):sum())
  end)

  thoroughly("works on halves and complex numbers", function()
    local halves = array("half", helpers.list(300, function() return 9 end)) -- Halves would lose digits from 2048 on.
    assert.same({ 2700, 9, "half" }, { halves:sum(), halves:mean(), halves:sum { on_device = true }.type })

    local z = array("complex float", { complex.new(1, 2), complex.new(1, -1), complex.new(-2, 2) })
    helpers.assert_same({ complex.new(0, 3), complex.new(-8, 4), complex.new(1, 2) }, { z:sum(), z:prod(), z:max() })
    assert.equal(3, z:argmin())
    assert.near(4, z:var(), 1e-6)
  end)

  thoroughly("tells whether any or all elements are true", function()
    local x = array("float", { { 0, NAN }, { 0, 0 }, { 0.5, -1 } })
    assert.same({ true, false }, { x:any(), x:all() })
    assert.same({ true, false, true }, x:any { axis = 2 }:totable())
    assert.same({ false, false, true }, x:all { axis = 2 }:totable())
  end)

  thoroughly("gives numpy's results for no elements", function()
    local none = nd.zeros({ 0, 2 }, { queue = helpers.queue })
    helpers.assert_same({ 0.0, 1.0, false, true, NAN, NAN },
      { none:sum(), none:prod(), none:any(), none:all(), none:mean(), none:var() })
    assert.same({ { 0, 0 }, { 0 } }, { none:sum { axis = 1 }:totable(), none:max { axis = 2 }.shape })
    raises("value", function() none:max { axis = 1 } end, "at least one element", "{ 0, 2 }")
    raises("value", function() none:argmin() end, "argmin needs")
  end)

  thoroughly("keeps the digits of a variance whose mean is large", function()
    local x = array("float", { { 1e6 + 1, 1e6 + 3 }, { 2, 8 } })
    assert.same({ { 1, 9 }, { 2, 18 } }, { flat(x:var { axis = 2 }), flat(x:var { axis = 2, ddof = 1 }) })
    assert.near(3, x:std { axis = 2 }[2], 1e-6)
    assert.near(1.5, array("int", { 1, 2 }):mean(), 1e-6)
  end)

  thoroughly("has numpy's dot, and one along an axis", function()
    local v, m = array("long", { 1, 2, 3 }), array("long", { { 1, 0, 2 }, { 0, 1, 1 } })
    assert.equal(14, v:dot(v))
    local reals = array("float", { 1, 2, 3 })
    assert.same({ 7, 10 }, { reals:dot(reals / 2), reals:slice(3, 1, -1):dot(reals) })
    raises("value", function() reals:dot(reals:slice(1, 1)) end, "{ 3 } and { 1 }")
    assert.same({ 7, 5 }, m:dot(v):totable())
    assert.same({ 7, 5 }, v:dot(m:transpose()):totable())
    assert.same({ { 5, 2 }, { 2, 2 } }, m:dot(m:transpose()):totable())
    assert.same({ 1, 1, 5 }, m:dot(m, { axis = 1 }):totable())
    assert.same({ 2, 4, 6 }, v:dot(2):totable())
    raises("value", function() v:dot(m) end, "{ 3 } and { 2, 3 }")
  end)

  it("refuses bad axes and options", function()
    local x = array("float", { { 1, 2 } })
    raises("value", function() x:sum { axis = 3 } end, "no axis 3", "{ 1, 2 }")
    raises("value", function() x:sum { axis = { 2, -1 } } end, "twice")
    raises("type", function() x:sum(1) end, "{ axis = 1 }")
    raises("type", function() x:argmax { axis = { 1, 2 } } end, "axis")
    raises("value", function() x:min { ddof = 1 } end, "unknown option 'ddof'")
    raises("type", function() nd.max(x, x) end, "maximum")
    raises("type", function() x:mean { type = "int" } end, "real or complex")
    raises("type", function() nd.sum { 1, 2 } end, "nd.array")
  end)
end)

describe("cl.reduce", function()
  in_each_shape("runs on the same kernels, also with the widest vectors", function()
    local add, queue = cl.reduce(function(a, b) return a + b end), helpers.queue
    local values = helpers.integers(16 * 90, -1000, 1000)
    local vectors = queue.context:create_buffer("long", values):as("long16")
    assert.same(of_each_line(values, { 90, 16 }, 1, sum), add(queue, vectors))
  end)
end)
