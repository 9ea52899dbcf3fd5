local core = require "opencl.core"
local raises = require("spec.support").raises

local function floats(...) return core.array("float", { ... }) end

describe("a digest", function()
  it("is XXH3-128", function()
    assert.equal("99aa06d3014798d86001c324468d497f", core.digest(""))
    assert.equal(core.digest("abcd"), core.array("int", "abcd"):digest())
  end)

  it("leaves out padding, as the count of changed elements does", function()
    local clean = core.array("int3", 1000):generate("arange")
    local dirty = clean:copy()
    dirty:as("int4")[999].w = 7
    assert.equal(core.digest(clean:bytes()), dirty:digest())
    assert.equal(0, clean:changed(dirty))
    assert.is_nil(clean:compare(dirty))
    dirty[1000] = { 1, 2, 3 }
    assert.not_equal(clean:digest(), dirty:digest())
    assert.equal(1, clean:changed(dirty))
  end)
end)

describe("changed", function()
  it("counts elements of any size by their bits", function()
    local a, b = core.array("char", 64), core.array("char", 64)
    b[1], b[64] = 1, 1
    for _, type in ipairs { "char", "short", "int", "long", "float4" } do
      assert.equal(2, a:as(type):changed(b:as(type)))
    end
    assert.equal(1, floats(0, 0 / 0):changed(floats(-0.0, 0 / 0)))
  end)
end)

describe("compare", function()
  it("gives the first difference, the count and the largest errors", function()
    assert.same({ count = 2, index = 2, offset = 4, a = 4, b = 5, a_text = "4", b_text = "5", absolute = 8,
      relative = 0.5, ulp = 2 ^ 23 },
      floats(1, 2, 3, 4, 8, 1):as("float2"):compare(floats(1, 2, 3, 5, 16, 1):as("float2")))
  end)

  it("takes NaN for NaN and one zero for the other", function()
    assert.is_nil(floats(0 / 0, 0):compare(floats(-(0 / 0), -0.0)))
  end)

  it("accepts floats within any one tolerance", function()
    local a, b = floats(1, -2 ^ -149), floats(1 + 2 ^ -22, 2 ^ -149)
    assert.equal(2, a:compare(b, { ulp = 1 }).count)
    assert.is_nil(a:compare(b, { ulp = 2 }))
    assert.equal(2, a:compare(b, { relative = 1e-6 }).index)
    assert.is_nil(a:compare(b, { relative = 1e-6, absolute = 1e-30 }))
  end)

  it("lets no tolerance excuse an integer, an infinity or a NaN", function()
    local lax = { ulp = math.maxinteger, relative = math.huge, absolute = math.huge }
    assert.equal(2, floats(3.4e38, 1):compare(floats(math.huge, 0 / 0), lax).count)
    local a, b = core.array("long", { math.maxinteger }), core.array("long", { math.maxinteger - 1 })
    assert.equal(1, a:compare(b, lax).absolute)
  end)

  it("refuses arrays that differ in type or length", function()
    raises("type", function() floats(1):compare(core.array("int", 1)) end, "float", "int")
    raises("value", function() floats(1):changed(floats(1, 2)) end, "1 elements")
    raises("value", function() floats(1):compare(floats(1), { relative = -1 }) end, "0 or more")
  end)
end)
