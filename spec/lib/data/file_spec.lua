local core = require "opencl.core"
local data = require "spec.support.data"
local save = require "cldrive.save"
local support = require "spec.support"

local function npy(header, body) return "\x93NUMPY\1\0" .. string.pack("<s2", header) .. (body or "") end
local function header(descr, shape)
  return ("{'descr': %s, 'fortran_order': False, 'shape': %s}"):format(descr, shape)
end

describe("reading .npy", function()
  local folder
  local function load(name, type) return core.load_array(("%s/%s.npy"):format(folder.path, name), type) end
  setup(function()
    folder = support.folder()
    data.python(folder, [[
for dtype in "int8 uint8 int16 uint16 int32 uint32 int64 uint64 float16 float32 float64".split():
    for version, byte_order, order in (1, "<", "C"), (2, ">", "C"), (3, ">", "F"):
        array = np.arange(24).reshape(2, 3, 4).astype(np.dtype(dtype).newbyteorder(byte_order), order=order)
        np.lib.format.write_array(open(f"{dtype}-{version}.npy", "wb"), array, (version, 0))
np.save("tenth.npy", np.array([1, 0.1]))
np.save("alone.npy", np.float32(2.5))
np.save("empty.npy", np.zeros((0, 3), np.int32))
np.save("complex.npy", np.array([1 + 2j], ">c8"))
np.save("flags.npy", np.array([True, False]))
np.save("words.npy", np.array(["a"]))
np.save("objects.npy", np.array([None]))
np.save("records.npy", np.array([([5, 6], 1, (2.0,), [7, 8, 9])], np.dtype(
    [("m", ">i4", (2,)), (("Title", "tag"), "u1"), ("n", [("f", ">f4")]), ("at", "<f8", (3,))], align=True)))
np.save("short.npy", np.zeros(1, [("tag", "i1")]))]])
  end)
  teardown(function() local _ <close> = folder end)

  it("takes every dtype, version, byte order and memory order", function()
    for _, name in ipairs(data.SCALARS) do
      for version = 1, 3 do
        local array, shape = load(core.type(name).dtype .. "-" .. version)
        assert.equal(core.array(name, 24):generate("arange"):bytes(), array:bytes())
        assert.same({ name, { 2, 3, 4 } }, { array.type.name, shape })
      end
    end
    assert.same({ "[2.5]", "[]", "[1 2]", "[1 0]" },
      { load("alone"):format(), load("empty"):format(), load("complex"):format(), load("flags", "int"):format() })
  end)

  it("converts where no value changes, and otherwise names both types", function()
    assert.same({ 20, 21, 22, 23 }, load("float64-3", "uchar4")[6]:totable())
    assert.same({ 22, 23 }, load("float32-1", "float2")[12]:totable())
    assert.equal(6, #load("float32-1", "float4"))
    support.raises("type", function() load("tenth", "float") end, "tenth.npy", "float64", "to float", "0.1")
    support.raises("value", function() load("int32-1", "int16") end, "24 numbers")
    support.raises("type", function() load("words") end, "'<U1'")
    support.raises("type", function() load("objects") end, "'|O'")
  end)

  it("matches a struct's fields by name", function()
    assert.equal("[{tag: 1, at: [7 8 9], n: {i: 1073741824, f: 2}, m: [5 6]}]", load("records", data.particle):format())
    support.raises("type", function() load("short", data.particle) end, "fields differ")
    support.raises("type", function() load("records", data.number) end, "no field 'm'")
  end)

  it("takes Python 2's headers", function()
    folder:write("old.npy", npy("{u'shape': (2L,), 'fortran_order': False, \"descr\": '|u1', }\n", "ab"))
    assert.equal("[97 98]", load("old"):format())
  end)

  it("spends nothing on the vast element of an empty file", function()
    folder:write("vast.npy", npy(header("[('a', [('b', '|i1'), ('c', '>i2')], (300000000,))]", "(0,)")))
    assert.equal(0, #load("vast", "int"))
  end)

  it("refuses a damaged file before it takes memory", function()
    for content, reason in pairs {
      [""] = "numpy.save", ["\x93NUMPY"] = "cut short", ["\x93NUMPY\9\0\0\0"] = "version 9",
      ["\x93NUMPY\2\0\xff\xff\xff\xff"] = "16 MiB", [npy("{}")] = "damaged", [npy("{'descr")] = "damaged",
      [npy(header("'<i4'", "(2,)"), "1234")] = "cut short", [npy(header("'<i4'", "(10000000000,)"))] = "cut short",
      [npy(header("'<i4'", "(4294967296, 4294967296)"))] = "too large", [npy(header("'<i4'", "(-1,)"))] = "damaged",
      [npy(header(("[('a', "):rep(1000), "()"))] = "damaged", [npy(header("[]", "(5,)"))] = "no bytes",
    } do
      folder:write("bad.npy", content)
      support.raises("value", function() load("bad") end, "bad.npy", reason)
    end
  end)

  it("takes any other file as raw bytes", function()
    local path = folder:write("raw", string.pack("ii", 1, 2))
    assert.equal("[1 2]", core.load_array(path, "int"):format())
    support.raises("value", function() core.load_array(path, "int4") end, "8 bytes")
    support.raises("io", function() core.load_array(folder.path) end, "a folder")
    support.raises("io", function() load("missing") end, "No such file")
  end)
end)

describe("writing .npy", function()
  it("gives numpy the values, and reads them back", function()
    local folder <close> = support.folder()
    local nested = core.type { { "c", "char" }, { "v", "short3", 2 }, { "", data.number }, { "p", data.particle, 2 } }
    for name, type in pairs { h = "half", v = "uchar3", b = "bool", p = data.particle, n = nested } do
      local array, path = core.array(type, 2):generate("arange"), ("%s/%s.npy"):format(folder.path, name)
      array:save(path, name == "v" and { 2, 3 } or nil)
      assert.equal(array:bytes(), core.load_array(path, type):bytes())
    end
    assert.equal("float16 [[0, 1, 2], [3, 4, 5]] [False, True] 48 [8.0, 9.0, 10.0] [4, 5, 6] 7\n",
      data.python(folder, [[
h, v, b, p, n = (np.load(name + ".npy") for name in "hvbpn")
print(h.dtype, v.tolist(), b.tolist(), p.itemsize, p["at"][1].tolist(), n["v"]["xyz"][0, 1].tolist(), n["i"][0])]]))
  end)

  it("reports a wrong shape and a full disk", function()
    support.raises("value", function() core.array("int", 4):save("/dev/full", { 3 }) end, "multiply to 4")
    support.raises("io", function() core.array("int", 4):save("/dev/full") end, "No space left")
    support.raises("io", function() core.array("int4", 4):save_png("/dev/full", 2) end, "No space left")
  end)
end)

describe("PNG", function()
  it("is read with its samples unchanged, whatever its depth, colours and gamma", function()
    local folder <close> = support.folder()
    data.python(folder, [[
import struct, zlib
def write(name, width, depth, colour, row, *more):
    chunks = [(b"IHDR", struct.pack(">IIBBBBB", width, 1, depth, colour, 0, 0, 0)), *more,
              (b"IDAT", zlib.compress(b"\0" + row)), (b"IEND", b"")]
    open(name, "wb").write(b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in chunks))
write("grey.png", 2, 8, 0, b"\x33\xff", (b"gAMA", struct.pack(">I", 100000)))
write("deep.png", 1, 16, 2, struct.pack(">HHH", 1, 256, 65535))
write("palette.png", 2, 1, 3, b"\x40", (b"PLTE", bytes(range(6))), (b"tRNS", b"\x09"))]])
    local function load(name, type) return core.load_png(folder.path .. "/" .. name, type):format() end
    assert.equal("[0.2 0.2 0.2 1 1 1 1 1]", load("grey.png"))
    assert.equal("[1 256 65535 65535]", load("deep.png", "uint4"))
    assert.equal("[0 1 2 9 3 4 5 255]", load("palette.png", "uchar4"))
    support.raises("type", function() load("deep.png", "uchar4") end, "256")
    support.raises("type", function() load("grey.png", "float") end, "vectors of four")
    folder:write("torn.png", support.read(folder.path .. "/grey.png"):sub(1, 60))
    support.raises("value", function() load("torn.png") end, "torn.png", "no valid PNG")
  end)

  it("is written clamped", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/a.png"
    core.array("float4", { -1, 0.2, 2, 1, 0 / 0, 0, 1, 0 }):save_png(path, 1)
    local pixels, width, height = core.load_png(path, "uchar4")
    assert.same({ "[0 51 255 255 0 0 255 0]", 1, 2 }, { pixels:format(), width, height })
    support.raises("value", function() pixels:save_png(path, 3) end, "width 3")
  end)
end)

describe("a pickle", function()
  local function loaded(arrays, expression)
    local folder <close> = support.folder()
    folder:write("p", save.pickle(arrays))
    return data.python(folder,
      ("import pickle\na = pickle.load(open('p', 'rb'))\nprint(%s, end='')"):format(expression))
  end

  it("is a 2-D array where all agree in type and length", function()
    assert.equal("int32 [[1, 2, 3], [4, 5, 6]] True",
      loaded({ core.array("int", { 1, 2, 3 }), core.array("int3", { 4, 5, 6 }) },
        "a.dtype, a.tolist(), a.flags.writeable"))
  end)

  it("is otherwise an array of arrays, each in its own dtype", function()
    assert.equal("object [('float16', [0.5, 2.0]), ('uint64', [18446744073709551615])]",
      loaded({ core.array("half", { 0.5, 2 }), core.array("ulong", { -1 }) },
        "a.dtype, [(str(x.dtype), x.tolist()) for x in a]"))
    assert.equal("object (0,)", loaded({}, "a.dtype, a.shape"))
  end)

  it("holds structs, and arrays of many pieces", function()
    assert.equal("[8.0, 9.0, 10.0] 11 True", loaded(
      { core.array(data.particle, 2):generate("arange"), core.array("int", 600000):generate("arange") },
      "a[0]['at'][1].tolist(), a[0]['n']['i'][1], (a[1] == np.arange(600000)).all()"))
  end)
end)

describe("a text file of numbers", function()
  it("is not taken for raw numbers, but serves as characters", function()
    local folder <close> = support.folder()
    for _, name in ipairs { "a.csv", "a.TXT", "a.tsv", "a.json" } do
      local path = folder:write(name, "1,2\n")
      support.raises("value", function() core.load_array(path, "int") end, "text", "numpy.save")
      assert.equal(4, #core.load_array(path, "char"))
    end
  end)
end)
