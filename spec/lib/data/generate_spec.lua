local cldrive = require "cldrive"
local core = require "opencl.core"
local data = require "spec.support.data"
local support = require "spec.support"

local function generate(type, count, ...) return core.array(type, count):generate(...) end

describe("the generators", function()
  it("fill every scalar type", function()
    for _, name in ipairs(data.SCALARS) do
      assert.equal("[0 1 2]", tostring(generate(name, 3, "arange")))
      assert.equal("[1 1 1]", tostring(generate(name, 3, "ones")))
      assert.equal("[0 0 0]", tostring(generate(name, 3, "ones"):generate("zeros")))
    end
  end)

  it("count through lanes and fields, and zero the padding", function()
    local array = core.array(data.particle, ("\xff"):rep(96)):generate("arange")
    assert.equal(string.pack("!16 b Xi16 fff xxxx i hh Xi16", 7, 8, 9, 10, 11, 12, 13), array[2]:bytes())
  end)

  it("count on across the blocks in which they work", function()
    for _, name in ipairs { "uchar", "short", "int", "ulong", "half", "float", "double" } do
      for position, value in ipairs(generate(name, 200, "arange"):totable()) do assert.equal(position - 1, value) end
    end
  end)

  it("wrap to the type", function()
    assert.same({ 127, -128 }, generate("char", 129, "arange"):slice(128):totable())
    assert.equal("[0 1 0]", tostring(generate("bool", 3, "arange")))
    assert.equal("[65500 0]", tostring(generate("half", 65521, "arange"):slice(65520)))
    assert.equal("[44]", tostring(generate("char", 1, "constant", { value = 300 })))
    assert.equal("[0 1 2 0]", tostring(generate("float2", 2, "arange", { limit = 3 })))
  end)
end)

describe("rand", function()
  it("gives what its definition says, and so the same on every machine", function()
    local function draw(key, index)
      local bits = key + (index + 1) * 0x9e3779b97f4a7c15
      bits = (bits ~ bits >> 30) * 0xbf58476d1ce4e5b9
      bits = (bits ~ bits >> 27) * 0x94d049bb133111eb
      return bits ~ bits >> 31
    end
    local key = draw(draw(5, 0), 2)
    assert.equal((draw(key, 2) >> 11) / 2 ^ 53, generate("double", 3, "rand", { seed = 5, stream = 2 })[3])
    assert.equal("[0.036817014 0.38299984 0.804512]", tostring(generate("float", 3, "rand")))
    assert.equal("[1 8 2 8 5 2 7 1 1]", tostring(generate("int", 9, "rand")))
  end)

  it("gives a number by its position, however the elements are laid out", function()
    assert.equal(generate("float", 300, "rand"):format(), generate("float3", 100, "rand"):format())
  end)

  it("spreads floats evenly over [0, 1), with no tie between neighbours or streams", function()
    for _, name in ipairs { "half", "float", "double" } do
      local a, b = generate(name, 40000, "rand"), generate(name, 40000, "rand", { stream = 1 })
      for _, pair in ipairs { { a, b }, { a, a:slice(2) } } do
        local cells = {}
        for i = 1, #a - 1 do
          local cell = math.floor(pair[1][i] * 8) * 8 + math.floor(pair[2][i] * 8)
          cells[cell + 1] = (cells[cell + 1] or 0) + 1
        end
        assert.equal(64, #cells)
        assert.is_true(math.min(table.unpack(cells)) > 525 and math.max(table.unpack(cells)) < 725)
      end
    end
  end)

  it("draws integers below the count, within the type's range", function()
    local function range(array) return { math.min(table.unpack(array)), math.max(table.unpack(array)) } end
    assert.same({ 0, 127 }, range(generate("char", 5000, "rand")))
    assert.same({ 0, 19 }, range(generate("long16", 20, "rand"):as("long")))
    assert.same({ 0, 4 }, range(generate("float", 500, "rand", { limit = 5 })))
  end)
end)

describe("the harder generators", function()
  local function extremes(array) return { math.min(table.unpack(array)), math.max(table.unpack(array)) } end

  it("give a normal distribution around 0", function()
    for name, deviation in pairs { float = 1, double = 1, int = 32 } do
      local array, sum, squares, near = generate(name, 20000, "normal"), 0, 0, 0
      for _, value in ipairs(array) do
        sum, squares = sum + value / deviation, squares + (value / deviation) ^ 2
        if math.abs(value) < deviation then near = near + 1 end
      end
      assert.near(0, sum / #array, 0.03)
      assert.near(1, squares / #array, 0.05)
      assert.near(0.68, near / #array, 0.02)
    end
  end)

  it("give each edge case within 23 numbers", function()
    local floats = " " .. generate("float", 23, "edge", { seed = 3 }):format():sub(2, -2) .. " "
    for text in ("0 -0 1e-45 3.4028235e+38 -3.4028235e+38 inf -inf nan"):gmatch("%S+") do
      assert.matches(" " .. text .. " ", floats, 1, true)
    end
    assert.same({ math.mininteger, math.maxinteger }, extremes(generate("long", 23, "edge")))
  end)

  it("cover the full range of a type, with finite floats", function()
    assert.same({ -128, 127 }, extremes(generate("char", 5000, "full")))
    local floats = generate("float", 5000, "full")
    for _, value in ipairs(floats) do assert.is_true(math.abs(value) < math.huge) end
    assert.is_true(extremes(floats)[1] < -1e37 and extremes(floats)[2] > 1e37)
  end)

  it("cover a stated range with both its ends, as far as the type has it", function()
    assert.same({ -5, 5 }, extremes(generate("int", 500, "range", { low = -5, high = 5 })))
    assert.same({ 0, 5 }, extremes(generate("uchar", 500, "range", { low = -5, high = 5 })))
    support.raises("value", function() generate("uint", 1, "range", { low = -5, high = -1 }) end)
  end)
end)

describe("make_data", function()
  local SOURCE = "kernel void A(global int* a, const int b) {}"
  local function made(...)
    local texts = {}
    for position, array in ipairs(cldrive.make_data(...)) do texts[position] = array.type .. tostring(array) end
    return table.concat(texts, " ")
  end

  it("gives buffers `size` elements, and scalars that value", function()
    assert.equal("int[0 0 0] int[3]", made(SOURCE, 3, cldrive.Generator.ZEROS))
    assert.equal("int[1 1 1] int[3]", made(SOURCE, 3, cldrive.Generator.ONES))
    assert.equal("int[0 1 2] int[3]", made(SOURCE, 3, cldrive.Generator.ARANGE))
    assert.equal("int[0 1 2] int[100]", made(SOURCE, 3, "arange", { scalar_val = 100 }))
  end)

  it("leaves out local memory and samplers", function()
    assert.equal("int2[0 1] float4[0 1 2 3] short2[1 1]",
      made("kernel void A(global int2* a, local int* b, sampler_t s, image2d_t i, short2 c) {}", 1, "arange"))
  end)

  it("wraps the size, but refuses the user's own value", function()
    assert.equal("char[44]", made("kernel void A(char c) {}", 300, "ones"))
    support.raises("value", function() made(SOURCE, 3, "ones", { scalar_val = 2.5 }) end, "argument b", "2.5")
  end)

  it("gives each argument random numbers of its own, by the seed", function()
    local source = "kernel void A(global float* a, global float* b) {}"
    local arrays = cldrive.make_data(source, 8, "rand")
    assert.equal(8, arrays[1]:changed(arrays[2]))
    assert.equal(made(source, 8, "rand"), made(source, 8, "rand", { seed = 0 }))
    assert.not_equal(made(source, 8, "rand"), made(source, 8, "rand", { seed = 1 }))
  end)

  it("refuses wrong arguments", function()
    support.raises("type", function() made(SOURCE, "3", "ones") end, "the size")
    support.raises("value", function() made(SOURCE, 0, "ones") end, "at least 1")
    support.raises("value", function() made(SOURCE, 3, "twos") end, "arange")
  end)
end)
