local core = require "opencl.core"
local data = require "spec.support.data"
local support = require "spec.support"

describe("formatting", function()
  it("gives floats the fewest digits that read back exactly", function()
    assert.equal("[2 0.25 1e-08 0.1 -0 nan -inf 0.0001 1e-05 1e+16 123456790 16777216]", core.array("float",
      { 2, 0.25, 1e-8, 0.1, -0.0, 0 / 0, -math.huge, 1e-4, 1e-5, 1e16, 123456789, 1 << 24 }):format())
    assert.equal("[0.30000000000000004 5e-324]", core.array("double", { 0.1 + 0.2, 5e-324 }):format())
  end)

  it("finds the digits that numpy does, for every half and for random floats", function()
    local folder <close> = support.folder()
    for _, array in ipairs { core.array("ushort", 65536):generate("arange"):as("half"),
      core.array("uint", 20000):generate("rand", { limit = 1 << 32 }):as("float"),
      core.array("uint", 20000):generate("rand", { limit = 1 << 32 }):as("double") } do
      array:save(folder.path .. "/a.npy")
      folder:write("a.txt", array:format():sub(2, -2))
      assert.equal("[]\n", data.python(folder, [[
from decimal import Decimal
pairs = zip(map(np.format_float_scientific, np.load("a.npy")), open("a.txt").read().split(" "), strict=True)
print([(a, b) for a, b in pairs if a != b and Decimal(a) != Decimal(b)][:5])]]))
    end
  end)

  it("streams a large array in small pieces, and tostring shows its ends", function()
    local array, pieces = core.array("int2", 100000):generate("arange"), {}
    array:format(function(piece)
      assert.is_true(#piece < 200000)
      pieces[#pieces + 1] = piece
    end)
    assert.equal("[" .. table.concat(array:as("int"):totable(), " ") .. "]", table.concat(pieces))
    assert.equal("[0 1 2 ... 199997 199998 199999]", tostring(array:as("int")))
    support.raises("value", function() array:format(function() array:release() end) end, "released")
  end)

  it("reads numbers exactly, and nothing else", function()
    assert.equal("[-9223372036854775808 255 1000]",
      core.parse_array("long", { "-9223372036854775808", "0xFf", "+1e3" }):format())
    for _, text in ipairs { "", "-", "--1", "1 1", "0x", "1e999", "1g",
      "-9223372036854775809", "9223372036854775808" } do
      support.raises("value", function() core.parse_array("long", { text }) end)
    end
  end)
end)

describe("JSON", function()
  it("keeps numbers exact, and spells those that are not finite", function()
    local text = '[9223372036854775807,0.30000000000000004,2.0,1e-08,"nan","-inf"]'
    assert.equal(text, core.json_encode { math.maxinteger, 0.1 + 0.2, 2.0, 1e-8, 0 / 0, -math.huge })
    assert.equal(text, core.json_encode(core.json_decode(text)))
    assert.equal(-1, core.json_decode("18446744073709551615"))
  end)

  it("puts chosen keys first and sorts the rest", function()
    local inner = setmetatable({ a = 1, y = 2 }, { __jsonorder = { "y" } })
    assert.equal('{"z":true,"a":{"y":2,"a":1},"b":"/"}',
      core.json_encode({ b = "/", a = inner, z = true }, { order = { "missing", "z" } }))
  end)

  it("tells an empty list from an empty object", function()
    assert.equal('[[],{},null]', core.json_encode(core.json_decode('[[],{},null]')))
  end)

  it("writes arrays as their values, from which they come back", function()
    local particles = core.array(data.particle, 2):generate("rand")
    particles[1].n.i, particles[1].at.x = -1, -0.0
    for _, array in ipairs { particles, core.array("ulong", { -1 }), core.array("half3", { 0.1, math.huge, -0.0 }) } do
      local back = core.json_decode(core.json_encode { text = "\1", values = array })
      assert.equal(array:bytes(), core.parse_array(array.type, back.values):bytes())
    end
    assert.equal('[[18446744073709551615],{"i":0,"f":0},"int"]',
      core.json_encode { core.array("ulong", { -1 }), core.value(data.number, { i = 0 }), core.type("int") })
  end)

  it("stays valid whatever the bytes, and gives them back", function()
    local folder <close> = support.folder()
    local value = { ["caf\xe9"] = { "\0\u{e9}\u{1F600}", "\xed\xa0\x80 \xc0\x80 \xf4\x90\x80\x80 \xe2\x82", "\u{EFE9}",
      core.array("uchar", 5000):generate("rand"):bytes() } }
    folder:write("a.json", core.json_encode(value))
    assert.same(value, core.json_decode(core.json_encode(value)))
    assert.equal("True\n", data.python(folder, [[
import json
print(json.loads(open("a.json", "rb").read().decode("utf-8"))["caf\uefe9"][0] == "\0\xe9\U0001F600")]]))
  end)

  it("refuses what it cannot write or read", function()
    local loop = {}
    loop[1] = loop
    support.raises("value", function() core.json_encode(loop) end, "holds itself")
    support.raises("type", function() core.json_encode { print } end, "a function")
    support.raises("type", function() core.json_encode { [2] = 1 } end, "key")
    for _, text in ipairs { "", "{", "[1,]", "1 2", "{}\0", ("["):rep(10000) } do
      support.raises("value", function() core.json_decode(text) end, "not valid JSON")
    end
  end)
end)
