local cl = require "opencl"
local data = require "spec.support.data"
local drivers = require "spec.support.drivers"
local helpers = require "spec.support.ndarray"
local nd = require "opencl.ndarray"
local support = require "spec.support"

local holds, raises = helpers.holds, support.raises

describe("numpy's files", function()
  local folder
  local function path(name) return folder.path .. "/" .. name end

  local function python(source) data.python(folder, source) end

  lazy_setup(function()
    folder = support.folder()
    python [[
m = np.arange(6).reshape(2, 3)
np.save("fortran.npy", np.asfortranarray(m.astype(">i2")))
np.savez_compressed("kinds.npz", flags=m > 3, z=np.complex128(1 + 2j), none=np.zeros((0, 2), "f2"), é=np.uint64([1]))
np.savez("saxpy.npz", x=np.float32([1, 2]), y=np.float32([10, 20]))
np.savez("objects.npz", text=np.array(["a"]))]]
  end)
  lazy_teardown(function() local _ <close> = folder end)

  it("load with their shapes and types", function()
    local x = nd.load(path "fortran.npy")
    assert.equal("short", x.type)
    holds({ { 0, 1, 2 }, { 3, 4, 5 } }, x)

    local arrays = nd.load(path "kinds.npz")
    holds({ { false, false, false }, { false, true, true } }, arrays.flags)
    assert.same({ "complex double", {}, nd.complex(1, 2) }, { arrays.z.type, arrays.z.shape, arrays.z:item() })
    assert.same({ "half", { 0, 2 } }, { arrays.none.type, arrays.none.shape })
    holds({ 1 }, nd.load(path "kinds.npz:é"))
    assert.same({ 1, 2 }, cl.load_array(path "saxpy.npz:x"):totable())
  end)

  it("are written so that numpy reads them", function()
    nd.array({ { 1, 2 }, { 3, 4 } }, { type = "int" })[2]:save(path "row.npy")
    local arrays = { flags = nd.array { true, false }, z = nd.array(nd.complex(1, 2)), none = nd.zeros { 0, 3 } }
    nd.savez(path "out.npz", arrays, { compress = true })
    nd.savez(path "list.npz", { nd.ones(2, { type = "half" }) })
    python [[
def same(a, b): assert a.dtype == b.dtype and np.array_equal(a, b), a
same(np.load("row.npy"), np.int32([3, 4]))
same(np.load("out.npz")["flags"], np.array([True, False]))
same(np.load("out.npz")["z"], np.complex64(1 + 2j))
same(np.load("out.npz")["none"], np.zeros((0, 3), "f4"))
same(np.load("list.npz")["arr_0"], np.float16([1, 1]))]]
  end)

  it("are refused with the cause", function()
    raises("lookup", function() nd.load(path "saxpy.npz:q") end, "no array called 'q'", "x, y")
    raises("lookup", function() cl.load_array(path "saxpy.npz") end, "several arrays")
    raises("type", function() nd.load(path "objects.npz") end, "objects.npz:text", "load the others by name")

    local whole = support.read(path "saxpy.npz")
    raises("value", function() nd.load(folder:write("cut.npz", whole:sub(1, -30))) end, "cut short")
    local changed = whole:gsub(string.pack("<f", 20), string.pack("<f", 21))
    raises("value", function() nd.load(folder:write("changed.npz", changed)) end, "damaged")
  end)

  it("are not written under a name that would not load", function()
    raises("value", function() nd.zeros(1):save(path "x.csv") end, ".npy or .npz")
    raises("value", function() nd.savez(path "x", { nd.zeros(1) }) end, ".npz")
    raises("value", function() nd.savez(path "x.npz", { nd.zeros(1), arr_0 = nd.ones(1) }) end, "two arrays")
  end)

  it("give --arg the array of the parameter's name, or the named one", function()
    local function run(...)
      local words = { support.build .. "/bin/cldrive", "examples/saxpy.cl", "-g", "2", "--scalar-val", "2", ... }
      return support.run(words, { env = drivers.on(drivers.quick) })
    end
    local archive = "@" .. path "saxpy.npz"
    assert.matches("[12 24]", run("--arg", "x=" .. archive, "--arg", "y=" .. archive).stdout, 1, true)
    assert.matches("[30 60]", run("--arg", "x=" .. archive .. ":y", "--arg", "y=" .. archive).stdout, 1, true)

    local refused = run("--arg", "x=@" .. path "kinds.npz")
    assert.equal(2, refused.status)
    assert.matches("no array called 'x'", refused.stderr, 1, true)
  end)
end)
