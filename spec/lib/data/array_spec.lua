local core = require "opencl.core"
local data = require "spec.support.data"
local raises = require("spec.support").raises

describe("a type", function()
  it("has OpenCL's sizes, and C's spellings", function()
    assert.same({ "vector", 16, 16, 3, "float", "float32" }, (function(t)
      return { t.kind, t.size, t.alignment, t.count, t.scalar, t.dtype }
    end)(core.type("float3")))
    assert.equal(128, core.type("ulong16").size)
    assert.equal("uint", tostring(core.type("unsigned int")))
    for _, name in ipairs { "float5", "bool2", "", "size_t" } do
      raises("value", function() core.type(name) end, "unknown type")
    end
  end)

  it("is laid out as a compiler would", function()
    local offsets = {}
    for position, field in ipairs(data.particle.fields) do offsets[position] = field.offset end
    assert.same({ 0, 16, 32, 36 }, offsets)
    assert.equal(48, data.particle.size)
    assert.equal(9, core.type({ { "c", "char" }, { "l", "long" } }, { packed = true }).size)
  end)

  it("equals another with the same members, whatever it is called", function()
    assert.is_true(core.type({ { "x", "int" } }, { name = "a" }) == core.type { { "x", "int" } })
    assert.is_false(core.type { { "x", "int" } } == core.type { { "y", "int" } })
    assert.is_true(core.type("float"):serves("float4"))
    assert.is_false(core.type("float"):serves("int"))
  end)

  it("has limits on its depth, fields and size", function()
    local function nest(times, fields)
      local type = "char"
      for _ = 1, times do type = core.type(fields(type), { union = true }) end
    end
    nest(64, function(type) return { { "a", type } } end)
    raises("unsupported", function() nest(65, function(type) return { { "a", type } } end) end, "64 deep")
    raises("unsupported", function() nest(40, function(type) return { { "a", type }, { "b", type } } end) end, "fields")
    raises("unsupported", function() core.type { { "a", "long", 1 << 61 } } end, "bytes")
  end)
end)

describe("an array", function()
  it("is made from a count, a list or bytes", function()
    assert.same({ 0, 0 }, core.array("int", 2):totable())
    local array = core.array("short", { 1, -2, 3.0 })
    assert.same({ 3, 6, "short", -2 }, { #array, array.nbytes, array.type.name, array[2] })
    assert.same({ 1, -2, 3 }, core.array("short", array:bytes()):totable())
    assert.equal("[]", tostring(core.array("float4", {})))
    raises("value", function() core.array("int", "abc") end, "3 bytes")
    raises("type", function() core.array("int", { 1, "2" }) end, "element 2", "a string")
    raises("type", function() core.array(data.number, { i = 1 }) end, "from a list")
  end)

  it("checks its bounds, and yet works with ipairs and pairs", function()
    local array = core.array("int", { 5, 6 })
    raises("value", function() return array[0] end, "start at 1")
    raises("value", function() return array[3] end, "outside 1 to 2")
    raises("value", function() array[3] = 1 end, "outside 1 to 2")
    raises("value", function() return array[1.5] end, "integer")
    for _, iterate in ipairs { ipairs, pairs } do
      local seen = {}
      for position, value in iterate(array) do seen[position] = value end
      assert.same({ 5, 6 }, seen)
    end
  end)

  it("holds each integer type's whole range, and refuses the rest", function()
    for name, range in pairs { char = { -128, 127 }, uchar = { 0, 255 }, short = { -32768, 32767 }, bool = { 0, 1 },
      ushort = { 0, 65535 }, int = { -1 << 31, (1 << 31) - 1 }, uint = { 0, (1 << 32) - 1 } } do
      assert.same(range, core.array(name, range):totable())
      for _, wrong in ipairs { range[1] - 1, range[2] + 1, 0.5, 0 / 0, math.huge } do
        raises("value", function() core.array(name, { wrong }) end, "does not fit " .. name)
      end
    end
    raises("value", function() core.array("long", { 2.0 ^ 63 }) end, "does not fit long")
  end)

  it("wraps a ulong as string.unpack does, and prints it unsigned", function()
    local array = core.array("ulong", { -1, 2.0 ^ 63 })
    assert.same({ -1, math.mininteger }, array:totable())
    assert.equal("[18446744073709551615 9223372036854775808]", tostring(array))
  end)

  it("rounds floats, but refuses one that would become infinite", function()
    assert.same({ 2048, 2052, 65504, 2 ^ -24, 0, math.huge },
      core.array("half", { 2049, 2051, 65519, 0.6 * 2 ^ -24, 2 ^ -25, math.huge }):totable())
    raises("value", function() core.array("half", { 65520 }) end, "too large for half")
    raises("value", function() core.array("float", { 1e39 }) end, "too large for float")
  end)

  it("takes vectors nested or flat, and writes through to their lanes", function()
    local array = core.array("int3", { 1, 2, 3, 4, 5, 6 })
    assert.equal(core.array("int3", { { 1, 2, 3 }, { 4, 5, 6 } }):bytes(), array:bytes())
    array[1].x, array[1][2], array[2].s2 = 7, 8, 9
    assert.same({ { 7, 8, 3 }, { 4, 5, 9 } }, array:totable())
    assert.equal(15, core.array("char16", 1):generate("arange")[1].sF)
    raises("lookup", function() return array[1].w end, "int3 has no member 'w'")
    raises("value", function() core.array("int3", { 1, 2, 3, 4 }) end, "4 numbers")
    raises("value", function() array[1] = { 1, 2 } end, "list of 3")
  end)

  it("swaps and sorts vectors as a list of tables does", function()
    local array = core.array("int2", { 3, 30, 1, 10, 2, 20, 7, 70, 5, 50 })
    array[1], array[2] = array[2], array[1]
    assert.equal("[1 10 3 30 2 20 7 70 5 50]", tostring(array))
    table.sort(array, function(a, b) return a.x > b.x end)
    assert.equal("[7 70 5 50 3 30 2 20 1 10]", tostring(array))
    local first = array[1]
    array[1] = first
    first.y = 71
    assert.equal(71, array[1].y)
    array[1] = { 0, 0 }
    first.x = 8
    assert.same({ { 8, 71 }, { 0, 0 } }, { first:totable(), array[1]:totable() })
  end)

  it("takes structs by field name, and writes through to their members", function()
    local array = core.array(data.particle, { { tag = 1, at = { 2, 3, 4 }, n = { f = 1 }, m = { 5, 6 } } })
    array[1].at.y, array[1].m[2] = 0.5, -1
    assert.same({ tag = 1, at = { 2, 0.5, 4 }, n = { f = 1, i = 0x3f800000 }, m = { 5, -1 } }, array[1]:totable())
    assert.equal("[{tag: 1, at: [2 0.5 4], n: {i: 1065353216, f: 1}, m: [5 -1]}]", tostring(array))
    raises("value", function() array[1] = { tag = 1 } end, "field 'at' is missing")
    raises("value", function() array[1] = { tog = 1 } end, "no field 'tog'")
  end)

  it("leaves an element as it was when a new value is refused", function()
    local array = core.array("char2", { 1, 2 })
    raises("value", function() array[1] = { 3, 400 } end, "item 2", "400")
    assert.equal("[1 2]", tostring(array))
  end)

  it("takes several members of a union only where they agree", function()
    local array = core.array(data.number, { { i = 0x7f800001 }, { f = 2 } })
    assert.equal(array:bytes(), core.array(data.number, array:totable()):bytes())
    raises("value", function() array[1] = { i = 1, f = 1 } end, "give only one")
    raises("value", function() array[1] = {} end, "one of its members")
  end)

  it("reaches the fields of anonymous members directly", function()
    local array = core.array(core.type { { "type", "char" }, { "", data.number } }, { { type = 3, i = 0 } })
    array[1].f = 2
    assert.same({ type = 3, i = 0x40000000, f = 2 }, array[1]:totable())
    assert.equal(3, array[1].type)
  end)

  it("shares its memory with slices, views and elements, which keep it alive", function()
    local array = core.array("uchar", 8):generate("arange")
    local copy, slice, pair = array:copy(), array:slice(3, 4), array:as("uchar2")[2]
    slice:fill(9)
    array:release()
    collectgarbage()
    assert.same({ "[9 9]", "[9 9]", "[0 1 2 3 4 5 6 7]" }, { tostring(slice), tostring(pair), tostring(copy) })
    assert.equal(0, #copy:slice(9))
    raises("value", function() return #array end, "released")
    raises("value", function() copy:slice(2, 9) end, "outside")
    raises("value", function() copy:as("int4") end, "8 bytes")
  end)

  it("fills to its very end", function()
    local array = core.array("short3", 300001):fill { 1, 2, 3 }
    assert.equal(string.pack("hhhh", 1, 2, 3, 0):rep(#array), array:bytes())
  end)

  it("converts from another only where no value changes", function()
    assert.same({ 1, 2 }, core.array("char", core.array("double", { 1, 2 })):totable())
    raises("type", function() core.array("float", core.array("double", { 0.1 })) end, "double to float", "0.1")
    raises("type", function() core.array("double", core.array("long", { (1 << 53) + 1 })) end, "would change")
    raises("type", function() core.array("ulong", core.array("int", { -1 })) end, "would change")
  end)

  it("refuses a size beyond the limit", function()
    raises("value", function() core.array("char", 1000000000000) end, "256 GiB")
    raises("value", function() core.array("long16", math.maxinteger) end, "256 GiB")
  end)

  it("is charged to the collector", function()
    local alive = setmetatable({}, { __mode = "k" })
    for _ = 1, 300 do alive[core.array("char", 16 << 20)] = true end
    local count = 0
    for _ in pairs(alive) do count = count + 1 end
    assert.is_true(count < 50)
  end)
end)

describe("a typed value", function()
  it("keeps its type, and goes only where that type does", function()
    local value = core.value("float2", { 1, 2.5 })
    assert.same({ "float2", "[1 2.5]", 2, 2.5 }, { value.type.name, tostring(value), #value, value.y })
    assert.equal(2.5, core.value("half", 2.5).value)
    assert.is_true(core.array("float2", { value })[1] == value)
    raises("type", function() core.array("int2", { value }) end, "float2", "int2")
  end)
end)

describe("numbers that were meant as a shape or as lanes", function()
  it("are not dropped in silence", function()
    assert.has_error(function() core.array("float", 2, 3) end)
    assert.has_error(function() core.value("float2", 1, 2) end)
  end)
end)
