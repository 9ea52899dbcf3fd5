-- Files as other programs write them.
local cl = require "opencl"
local cldrive = require "cldrive"
local command = require "spec.support.command"
local data = require "spec.support.data"
local plan_input = require "cldrive.internal.plan.input"
local recipes = require "cldrive.internal.plan.recipe"
local support = require "spec.support"

local folder
local function path(name) return folder.path .. "/" .. name end
local function load(name, type) return cl.load_array(path(name .. ".npy"), type):format() end

-- What a parameter gets from `--arg NAME=PREFIX@FILE`: its content, its recipe and the notes.
local function given(declaration, name, prefix)
  local parameter = cldrive.extract_args(("kernel void A(%s) {}"):format(declaration))[1]
  local recipe, notes = plan_input.parse(parameter, (prefix or "") .. "@" .. path(name), { size = 2 })
  return recipes.array(recipe, parameter, 0, 1):format(), recipe, notes
end

lazy_setup(function()
  folder = support.folder()
  data.python(folder, [[
import struct, zlib
def save(name, rows, dtype): np.save(name + ".npy", np.array(rows, dtype))
def fields(names, code="f4"): return [(name, code) for name in names.split()]
float3 = np.dtype([(("x", "s0"), "f4"), (("y", "s1"), "f4"), (("z", "s2"), "f4"), ("padding0", "f4")])
rows = [(1, 2, 3, 0), (4, 5, 6, 0), (7, 8, 9, 0)]
save("pyopencl", [row[:3] + (99,) for row in rows], float3)
save("named", rows, fields("x y z padding0", ">f8"))
save("void", [row[:3] + (b"abcd",) for row in rows], fields("x y z") + [("_pad", "V4")])
save("offsets", [row[:3] for row in rows], {"names": list("xyz"), "formats": ["f4"] * 3, "itemsize": 16})
save("packed", [row[:3] for row in rows], fields("u v t"))
save("backwards", [row[2::-1] for row in rows], fields("z y x"))
save("capitals", [row[2::-1] for row in rows], fields("Z Y X"))
for names in "id x y z", "x y z id", "x y a b", "x y w h", "a b c d", "n b g r":
    save(names, [(1, 2, 3, 4)], fields(names))
save("padded", [(1, 2, 3, 0, 4, 0, 0, 0)] * 2, "f4")
save("padded64", [(1, 2, 3, 0, 4, 0, 0, 0)] * 2, "f8")
save("wide", rows, "f4")
save("subarray", [(row,) for row in rows], [("v", "f4", (4,))])
save("full", np.arange(12).reshape(3, 4), "f4")
save("narrow", np.arange(12).reshape(4, 3), "f4")
save("sixteen", [tuple(range(16))], [(f"s{15 - i}", "i4") for i in range(16)])
save("nested", [(5, rows[0], rows[1:])], [("id", "i4"), ("at", float3), ("more", float3, (2,))])
save("complex", [ [1 + 2j, 3 + 4j], [5 + 6j, 7 + 8j] ], "c8")
save("complex3", [1 + 2j, 3 + 4j, 5 + 6j], "c16")
save("colours", [rows[:2] ], float3)
np.savetxt("x.dat", [1.0, 2.0, 3.0, 4.0])
np.savetxt("odd.dat", [1.0])
np.savetxt("x.gz", [1.0])
np.float32([1, 2]).tofile("plain.dat")
def png(name, depth, colour, row, *more):
    chunks = [(b"IHDR", struct.pack(">IIBBBBB", 2, 1, depth, colour, 0, 0, 0)), *more,
              (b"IDAT", zlib.compress(b"\0" + row)), (b"IEND", b"")]
    open(name, "wb").write(b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        for kind, body in chunks))
png("1.png", 1, 0, b"\x40")
png("2.png", 2, 0, b"\x60", (b"tRNS", b"\0\1"))
png("4.png", 4, 0, b"\x13")
png("palette", 4, 3, b"\x10", (b"PLTE", bytes([17, 34, 51, 1, 2, 3])))]])
end)
lazy_teardown(function() local _ <close> = folder end)

describe("a .npy file of points", function()
  it("gives the same vectors of three with any padding", function()
    for _, name in ipairs { "pyopencl", "named", "void", "offsets", "packed", "backwards", "capitals", "wide",
      "subarray" } do
      assert.equal("[1 2 3 4 5 6 7 8 9]", load(name, "float3"), name)
    end
    local source = "kernel void A(global float3 *p, global float *z) { z[get_global_id(0)] = p[get_global_id(0)].z; }"
    assert.matches("z: [3 6 9]", command.output(source, "-s 3 -g 3 --arg p=@" .. path("pyopencl.npy")), 1, true)
  end)

  it("matches lanes by name, in structs too", function()
    assert.equal("[15 14 13 12 11 10 9 8 7 6 5 4 3 2 1 0]", load("sixteen", "int16"))
    assert.equal("[{at: [1 2 3], id: 5, more: [4 5 6 7 8 9]}]",
      load("nested", cl.type { { "at", "float3" }, { "id", "int" }, { "more", "float3", 2 } }))
    local point = cl.type { { "x", "float" }, { "y", "float" }, { "z", "float" } }
    assert.matches("[{x: 1, y: 2, z: 3} {x: 4,", load("pyopencl", point), 1, true)
  end)

  it("is refused where its rows would be cut up, or lose a number", function()
    local triple = cl.type { { "a", "float" }, { "b", "float" }, { "c", "float" } }
    support.raises("type", function() load("full", "float3") end, "last axis has length 4", "fourth number, 3")
    support.raises("type", function() load("wide", triple) end, "last axis has length 4")
    support.raises("type", function() load("narrow", "float4") end, "last axis has length 3", "flatten")
    support.raises("type", function() load("narrow", "float2") end, "last axis has length 3")
    support.raises("type", function() load("pyopencl", "float4") end, "3 numbers and the other 4")
    support.raises("type", function() load("complex3", "float3") end, "2 numbers and the other 3")
    support.raises("type", function() cl.array("float4", cl.array("float3", 4)) end, "3 numbers and the other 4")
    assert.equal("[0 1 2 3 4 5 6 7 8 9 10 11]", load("full", "float2"))
  end)

  it("keeps its rows when it is loaded first and converted later", function()
    local wide, narrow = cl.load_array(path("wide.npy")), cl.load_array(path("narrow.npy"))
    local loaded = cl.load_array(path("wide.npy"), "float")
    for _, array in ipairs { wide, wide:copy(), cl.array("double", wide), loaded } do
      assert.equal("[1 2 3 4 5 6 7 8 9]", cl.array("float3", array):format())
    end
    support.raises("type", function() cl.array("float4", narrow) end, "last axis has length 3", "flatten")
    assert.equal(3, #cl.array("float4", narrow:slice(1)))

    local source = "kernel void A(global float3 *p, global float *z) { z[get_global_id(0)] = p[get_global_id(0)].z; }"
    local record = cldrive.run { source = source, size = 3, gsize = 3, args = { p = wide } }
    assert.equal("[3 6 9]", record.args[2].values:format())
  end)

  it("is refused where its rows may hold a struct's padding", function()
    local body = cl.type { { "p", "float3" }, { "m", "float" } }
    for _, name in ipairs { "padded", "padded64" } do
      support.raises("type", function() load(name, body) end, "last axis has length 8", "padding")
    end
    assert.matches("[{p: [1 2 3], m: 0} {p: [4 5 6]", load("wide", body), 1, true)
    assert.equal(4, #cl.load_array(path("padded.npy"), cl.type { { "p", "float2" }, { "v", "float2" } }))
  end)

  it("is taken in the order of its fields, unless their names contradict that", function()
    for _, name in ipairs { "x y z id", "x y a b", "x y w h", "a b c d" } do
      assert.equal("[1 2 3 4]", load(name, "float4"), name)
    end
    support.raises("type", function() load("id x y z", "float4") end, "field 'x' would become lane 1")
    support.raises("type", function() load("n b g r", "float4") end, "field 'b' would become lane 1")
  end)
end)

describe("an image", function()
  it("takes complex numbers as two channels, and a structured dtype's fields as channels", function()
    local pixels, recipe = given("image2d_t a", "complex.npy")
    assert.same({ "[1 2 0 1 3 4 0 1 5 6 0 1 7 8 0 1]", { 2, 2 } }, { pixels, recipe.shape })
    assert.equal("[1 2 0 1 3 4 0 1 5 6 0 1]", (given("image1d_t a", "complex3.npy")))
    assert.equal("[1 2 3 4 5 6 7 8]", (given("global float2 *a", "complex.npy")))
    pixels, recipe = given("image2d_t a", "colours.npy")
    assert.same({ "[1 2 3 1 4 5 6 1]", { 2, 1 } }, { pixels, recipe.shape })
  end)

  it("takes a PNG's own samples at every depth, whatever the file's name", function()
    assert.equal("[0 0 0 1 1 1 1 1]", (given("image2d_t a", "1.png", "uint4:")))
    assert.equal("[1 1 1 0 2 2 2 3]", (given("image2d_t a", "2.png", "int4:")))
    assert.equal("[1 1 1 15 3 3 3 15]", cl.load_png(path("4.png"), "uchar4"):format())
    assert.equal("[0.06666667 0.06666667 0.06666667 1 0.2 0.2 0.2 1]", (given("image2d_t a", "4.png")))
    assert.equal("[1 2 3 255 17 34 51 255]", (given("image2d_t a", "palette", "uint4:")))
  end)
end)

describe("an array that holds the bytes of a .npy file", function()
  it("loads again unchanged from a file named .bin", function()
    local bytes = support.read(path("wide.npy"))
    for _, type in ipairs { "uchar", "int" } do
      cl.array(type, bytes):save(path("bytes.bin"))
      assert.equal(bytes, cl.load_array(path("bytes.bin"), type):bytes())
    end
  end)
end)

describe("a file that is read as raw bytes", function()
  it("gets a note where it looks like text, in the record and on stderr", function()
    local record, result = command.record("kernel void A(global float *x) {}", "--arg x=@x.dat", { cwd = folder.path })
    assert.matches("argument x: x.dat looks like text, but was read as 25 raw floats", record.notes[1], 1, true)
    assert.matches(record.notes[1], result.stderr, 1, true)
    result = support.script(("require('opencl').load_array(%q, 'float')"):format(path("x.dat")))
    assert.matches("25 raw floats", result.stderr, 1, true)
    support.raises("value", function() given("global float *x", "odd.dat") end, "looks like text", "numpy.loadtxt")
  end)

  it("gets a note for other encodings and formats, and none where it is what it seems", function()
    folder:write("utf16", "\xff\xfe1\0 \0002\0\n\0")
    folder:write("words", "some words\n")
    local function note(declaration, name) return select(3, given(declaration, name))[1] end
    assert.matches("looks like text", note("global short *x", "utf16"))
    assert.matches("100 raw uchars", note("global uchar *x", "x.dat"))
    assert.matches("a gzip file", note("global uchar *x", "x.gz"))
    assert.matches("a PNG file", note("global uchar *x", "4.png"))
    assert.is_nil(note("global char *x", "words"))
    assert.is_nil(note("global float *x", "plain.dat"))
  end)
end)

describe("saving", function()
  local array = cl.array("float3", { 1, 2, 3, 4, 5, 6 })

  it("writes what the name says, which loads again", function()
    for name, raw in pairs { ["t.bin"] = true, ["t.RAW"] = true, ["t.dat"] = true, ["t.NPY"] = false, t = false } do
      array:save(path(name))
      assert.equal(raw, support.read(path(name)) == array:bytes(), name)
      assert.equal(array:format(), cl.load_array(path(name), "float3"):format())
    end
  end)

  it("refuses the name of another format, and leaves that file alone", function()
    for _, name in ipairs { "t.csv", "t.txt", "t.json", "t.npz", "t.png", "t.jpg", "t.h5" } do
      folder:write(name, "kept")
      support.raises("value", function() array:save(path(name)) end, name)
      assert.equal("kept", support.read(path(name)))
    end
    support.raises("value", function() array:save(path("t.bin"), { 2, 3 }) end, "no shape")
    support.raises("value", function() cl.array("float4", 1):save_png(path("t.jpg"), 1) end, "name it .png")
  end)
end)

describe("a loader's results", function()
  local queue, context
  setup(function()
    context = cl.create_some_context()
    queue = context:create_command_queue()
  end)

  local function npy() return cl.load_array(path("full.npy")) end
  local function png() return cl.load_png(path("1.png")) end

  it("go wherever an array does", function()
    for _, loader in ipairs { npy, png } do
      local array = loader()
      local buffer = context:create_buffer(array.type, #array)
      queue:write(buffer, loader())
      for _, made in ipairs { queue:read(buffer), queue:read(context:create_buffer(loader())),
        queue:read(context:create_buffer(array.type, loader())), cl.array(loader()), cl.array("double", loader()) } do
        assert.equal(array:format(), made:format())
      end
      queue:enqueue_write_buffer(buffer, loader()):wait()
      assert.is_nil(array:compare(loader()))
    end

    local image = context:create_image_2d({ "rgba", "float" }, 2, 1)
    queue:write(image, png())
    assert.equal(png():format(), queue:read(image):format())
    local outputs = cldrive.drive(cldrive.make_env(), "kernel void A(global float *a) { a[0] = 9; }", { npy() }, 1, 1)
    assert.equal(9, outputs[1][1])
  end)

  it("are told from a list that is given for options", function()
    support.raises("value", function() context:create_buffer((npy()), { 3, 4 }) end, "options are given by name")
  end)
end)
