local cl = require "opencl"
local fixture = require "spec.support.opencl"
local helpers = require "spec.support.writer"
local ir = require "opencl.ir"
local raises = require("spec.support").raises

local context, queue, read = fixture.context, fixture.queue, fixture.read

local function range(type, count)
  return context:create_buffer(cl.array(type, count):generate("arange"))
end

local function add(a, b) return a + b end

describe("cl.elementwise", function()
  it("takes buffers of any length, and is recorded once for each list of types", function()
    local recordings = {}
    local saxpy = cl.elementwise(function(y, x, a)
      recordings[#recordings + 1] = ir.type_of(a)
      return y + a * x
    end)
    for _, count in ipairs { 1, 67 } do
      local y = range("float", count)
      saxpy(queue, y, y, range("float", count), 0.5):wait()
      for i, value in ipairs(read(y)) do assert.equal((i - 1) * 1.5, value) end
    end
    local wide = range("long", 3)
    saxpy(queue, wide, wide, range("uchar", 3), cl.value("short", -3))
    assert.same({ 0, -2, -4 }, read(wide))
    assert.same({ "float", "short" }, recordings)
  end)

  it("follows the Lua variables that it uses", function()
    local factor, settings, x = 2, { offset = 0 }, context:create_buffer("int", { 1 })
    local step = cl.elementwise(function(u) return u * factor + settings.offset end)
    step(queue, x, x)
    factor = 10
    step(queue, x, x)
    settings.offset = 3
    step(queue, x, x)
    assert.same({ 203 }, read(x))
  end)

  it("refuses operands that do not match", function()
    local sum, x = cl.elementwise(add), range("int", 4)
    raises("value", function() sum(queue, x, x, range("int", 5)) end, "operand 2 has 5 elements, not 4")
    raises("type", function() sum(queue, x, x, context:create_buffer(16)) end, "buffer:as")
    raises("type", function() sum(queue, x, x, 0.5) end, "ir.cast")
    raises("type", function() sum(queue, x, x, "1") end, "operand 2")
    raises("value", function() sum(queue, x, x) end, "takes 2 operands, but was given 1")
    raises("value", function() sum(queue, x, x, x, x) end, "takes 2 operands, but was given 3")
    raises("value", function() cl.elementwise(function(u) return u, u end)(queue, x, x) end, "one value")
  end)

  it("lets a number beside uints be negated, unless the output wraps too", function()
    local negate, x = cl.elementwise(function(a, u) return -a * u end), context:create_buffer("uint", { 3 })
    for type, expected in pairs { float = -6, uint = (1 << 32) - 6 } do
      local output = context:create_buffer(type, 1)
      negate(queue, output, 2, x)
      assert.equal(expected, queue:read(output)[1])
    end
  end)
end)

describe("cl.reduce", function()
  it("combines every element once, at any length", function()
    local sum = cl.reduce(add)
    for _, count in ipairs { 1, 2, 63, 64, 65, 4097 } do
      assert.equal(count * (count - 1) // 2, sum(queue, range("int", count)))
    end
    assert.equal(0xfffffffe, sum(queue, context:create_buffer("int", { 0x7fffffff, 0x7fffffff })))
  end)

  it("needs no neutral element, and takes vectors", function()
    assert.same({ -1, -2 }, cl.reduce(ir.max)(queue, context:create_buffer("float2", { -3, -2, -1, -4 })))
  end)

  it("maps several operands first, in the type asked for", function()
    if not helpers.has_doubles then return pending(helpers.NO_DOUBLES) end
    local dot = cl.reduce(add, { type = "double", map = function(x, y, k) return x * y * k end })
    assert.equal(2 * 328350, dot(queue, range("float", 100), range("int", 100), 2))
  end)

  it("refuses several operands without a map, and none", function()
    raises("value", function() cl.reduce(add)(queue, range("int", 2), range("int", 2)) end, "map")
    raises("value", function() cl.reduce(add)(queue, 1) end, "must be a buffer")
  end)
end)
