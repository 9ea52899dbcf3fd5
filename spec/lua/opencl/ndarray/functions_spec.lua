-- What the random programs of property_spec.lua leave out.
local cl = require "opencl"
local helpers = require "spec.support.ndarray"
local ir = require "opencl.ir"
local nd = require "opencl.ndarray"
local support = require "spec.support"

local holds = helpers.holds
local it_builds_many = helpers.unless_slow(it, pending)

local function ints(list) return nd.array(list, { type = "int" }) end

describe("an ndarray", function()
  it("is made from lists, numbers and Arrays", function()
    local x = nd.array { { 1, 2, 3 }, { 4, 5, 6 } }
    assert.same({ { 2, 3 }, 2, 6, 24, "float", 2 }, { x.shape, x.ndim, x.size, x.nbytes, x.type, #x })
    assert.same({ 6, 2 }, { x[{ 2, 3 }], x[-2][2] })
    assert.same({ {}, 3 }, { nd.array(3).shape, nd.array(3):item() })
    assert.equal("bool", nd.array { true }.type)
    assert.equal("complex float", nd.array { 1, nd.complex(0, 1) }.type)
    assert.equal("short", nd.array(cl.array("short", 2)).type)
    assert.same({ 2, 0 }, nd.array { {}, {} }.shape)
  end)

  it("has a shape that prints and compares", function()
    local shape = nd.zeros { 2, 3 }.shape
    assert.equal("{ 2, 3 }", tostring(shape))
    assert.same({ true, false }, { shape == nd.ones(shape).shape, shape == { 3, 2 } })
  end)

  it("takes numpy's names for types", function()
    assert.equal("uchar", nd.zeros(1, { type = "uint8" }).type)
    assert.equal("int", nd.zeros(1, { type = ints { 1 }.dtype }).type)
    holds({ 7, 7 }, nd.full_like(ints { 1, 2 }, 7))
  end)

  it("is iterated along its first axis", function()
    for _, iterate in ipairs { ipairs, pairs } do
      local seen = {}
      for position, value in iterate(nd.array { false, true }) do seen[position] = value end
      assert.same({ false, true }, seen)
    end
  end)

  it("is passed through by asarray", function()
    local x = nd.zeros(2)
    assert.is_true(rawequal(x, nd.asarray(x, { type = "float" })))
    assert.same({ 1, 2 }, nd.asarray { 1, 2 }:tolist())
    assert.equal("int", nd.asarray({ 1 }, { type = "int" }).type)
  end)
end)

describe("opencl.ndarray", function()
  it_builds_many("makes ranges and grids", function()
    holds({ 0, 0.25, 0.5, 0.75 }, nd.arange(0, 1, 0.25))
    holds({ 1, 1.5, 2 }, nd.linspace(1, 2, 3))
    holds({ { 1, 0, 0 }, { 0, 1, 0 } }, nd.eye(2, 3))
    holds({ { 11, 12 }, { 21, 22 } }, nd.fromfunction(function(i, j) return 10 * i + j end, { 2, 2 }))

    local x, y = nd.meshgrid(nd.array { 1, 2, 3 }, nd.array { 10, 20 })
    holds({ { 11, 12, 13 }, { 21, 22, 23 } }, x + y)
    holds({ { 3, 4 }, { 6, 8 } }, nd.outer(nd.array { 1, 2 }, nd.array { 3, 4 }))
  end)

  it("gives a list in where the type of the other value, and not that of the condition", function()
    assert.equal("float", nd.where(nd.array { true }, { 0.5 }, nd.ones(1)).type)
    assert.equal("long", nd.where(nd.ones(1, { type = "uchar" }), { 300 }, 0).type)
  end)

  it_builds_many("converts with astype where cl.array would refuse", function()
    holds({ 16777216 }, ints { 16777217 }:astype("float"))
    holds({ 2, -2, 127, -128, 0 }, nd.array { 2.9, -2.9, 1e9, -1 / 0, 0 / 0 }:astype("char"))
    holds({ 44 }, ints { 300 }:astype("uchar"))
  end)

  it_builds_many("converts the host's doubles on request, also where the device has none", function()
    holds({ { 0.5, 2, 3 } }, nd.array(cl.array("double3", { { 0.5, 2, 3 } }), { type = "float" }))
    assert.equal(nd.complex(0.5, 2), nd.array(cl.array("double2", { { 0.5, 2 } }), { type = "complex float" })[1])
  end)

  it_builds_many("has OpenCL C's built-ins", function()
    local x = nd.array { 1, 8 }
    holds({ 3, 66 }, nd.fma(x, x, 2))
    holds({ 0.5, 32 }, nd.ldexp(x, ints { -1, 2 }))
    assert.is_true(nd.allclose(x:rootn(3):pown(-2), { 1, 0.25 }))
    holds({ 3, 32 }, ints { 7, -1 }:popcount())
    holds({ 120, 140 }, ints { 125, 135 }:round(-1))
  end)

  it_builds_many("gives a function of two integer arrays the narrowest real type that holds both", function()
    assert.equal("half", nd.hypot(nd.zeros(1, { type = "char" }), nd.zeros(1, { type = "uchar" })).type)
    holds({ true }, nd.logical_or(nd.array { false }, nd.complex(0, 1)))
  end)

  it_builds_many("compares whole arrays", function()
    local x = nd.array { 1, 1 / 0, 0 / 0 }
    holds({ true, true, false }, x:isclose { 1 + 1e-6, 1 / 0, 0 / 0 })
    assert.is_true(x:allclose(x, { equal_nan = true }))
    assert.is_true(nd.array_equal(ints { 1, 2 }, { 1, 2 }))
    assert.is_false(nd.array_equal(ints { 1, 1 }, { 1 }))
  end)

  it_builds_many("checks every position of an index array before it reads or writes", function()
    local x = nd.array { 1, 2, 3 }
    support.raises("value", function() x[ints { 1, 4 }] = 0 end, "position 4", "{ 3 }")
    support.raises("value", function() return x[ints { 0 }] end, "positions count from 1")
    assert.same({ 1, 3 }, { x:take(1), x:take(-1) })
  end)

  it_builds_many("keeps the last value for a position that is listed twice", function()
    local positions, expected = {}, {}
    for i = 1, 150 do
      positions[i] = i * i % 47 * 64 + 1
      expected[positions[i]] = i
    end

    local x = nd.zeros(47 * 64, { type = "int" })
    x[ints(positions)] = nd.arange(1, 151)
    for position, value in ipairs(x:totable()) do assert.equal(expected[position] or 0, value) end
  end)

  it_builds_many("records a user's function again when a number that it reads has changed", function()
    local limit = 1
    local function limited(v, position) return ir.min(v, limit) + position end
    local before = nd.array { 5, 5 }:map(limited, { index = true })
    limit = 2
    holds({ 3, 4 }, nd.array { 5, 5 }:map(limited, { index = true }))
    holds({ 2, 3 }, before)
  end)
end)
