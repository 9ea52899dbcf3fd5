local cldrive = require "cldrive"
local core = require "opencl.core"
local data = require "spec.support.data"
local plan_input = require "cldrive.internal.plan.input"
local recipe_text = require "cldrive.internal.plan.text"
local recipes = require "cldrive.internal.plan.recipe"
local support = require "spec.support"

local SETTINGS = { size = 2, generator = "arange" }
local parameters = {}
for _, parameter in ipairs(cldrive.extract_args [[
typedef struct { char c; float2 v; } pair;
kernel void A(int n, float4 v, ulong big, pair one, global pair *pairs, global int *a, global float3 *t,
              global void *raw, local float *scratch, image2d_t image, image3d_t volume, sampler_t s) {}]]) do
  parameters[parameter.name] = parameter
end

local function content(recipe, name)
  local array = recipes.array(recipe, parameters[name], 0, 1)
  return array and array:format() or recipe_text.format(recipe)
end

-- What an input gives. It must give the same by way of its flag, and of a record.
local function given(name, input)
  local parameter = parameters[name]
  local recipe = plan_input.parse(parameter, input, SETTINGS)
  local text = content(recipe, name)
  for _, twin in ipairs { recipe, core.json_decode(core.json_encode(recipe)) } do
    assert.equal(text, content(twin, name))
    assert.equal(text, content(plan_input.parse(parameter, recipe_text.format(twin, parameter), SETTINGS), name))
  end
  return text, recipe
end

local function refused(kind, name, input, ...)
  support.raises(kind, function() plan_input.parse(parameters[name], input, SETTINGS) end, "argument " .. name, ...)
end

describe("--arg", function()
  it("takes a number, which fills every lane and field", function()
    assert.equal("[-5]", (given("n", "-5")))
    assert.equal("[255]", (given("n", "0xff")))
    assert.equal("[nan nan nan nan]", (given("v", "nan")))
    assert.equal("[18446744073709551615]", (given("big", "18446744073709551615")))
    assert.equal("[{c: 3, v: [3 3]}]", (given("one", "3")))
  end)

  it("takes a list, which is flat", function()
    assert.equal("[1 0.5 -inf 1e-08]", (given("v", "1, .5,-inf,1e-8")))
    assert.equal("[7]", (given("a", "7")))
    assert.equal("[1 2 3]", (given("a", "[1,2,3]")))
    assert.equal("[{c: 1, v: [2 3.5]} {c: 4, v: [5 6]}]", (given("pairs", "1,2,3.5,4,5,6")))
    assert.equal("[1 255]", (given("raw", "1,255")))
  end)

  it("takes a generator or a number, with a count and a limit", function()
    assert.equal("[1 1]", (given("a", "ones")))
    assert.equal("[0 1 2 3 4 5]", (given("t", "arange:2")))
    assert.equal("[0 1 0 1 0]", (given("a", "arange:5:2")))
    assert.equal("[7 7 7]", (given("a", "7:3")))
  end)

  it("takes an image's size and its type of pixel", function()
    assert.same({ 3, 2 }, select(2, given("image", "zeros:3x2")).shape)
    assert.equal("[0 1 2 3 4 5 6 7]", (given("image", "2x1")))
    assert.equal("uint4", select(2, given("volume", "uint4:5:1x2x3")).type)
    assert.equal("[1 2 3 4 5 6 7 8]", (given("image", "1,2,3,4,5,6,7,8:1x2")))
  end)

  it("takes a count for local memory, and words for a sampler", function()
    assert.equal("128", (given("scratch", "128")))
    assert.equal("normalized,repeat,linear", (given("s", "linear,repeat,normalized")))
  end)

  it("refuses what does not fit, and says what would", function()
    refused("value", "n", "2.5", "2.5", "int")
    refused("value", "n", "1099511627776", "2147483647")
    refused("value", "big", "-1", "ulong")
    refused("value", "n", "1,2", "2 elements")
    refused("value", "n", "ones:2", "by value")
    refused("value", "t", "1,2", "float3")
    refused("value", "a", "random:4", "arange, zeros, ones, rand, normal")
    refused("value", "a", "", "not understood")
    refused("value", "a", "1,,2", "not a number")
    refused("value", "a", "zeros:0", "from 1 on")
    refused("value", "a", "zeros:1000000000000", "256 GiB")
    refused("value", "a", "@", "name")
    refused("value", "image", "zeros:64", "WxH")
    refused("value", "image", "zeros:4294967296x4294967296", "no image")
    refused("type", "image", "char4:zeros:1x1", "float4, int4 or uint4")
    refused("value", "scratch", "ones:4", "no content")
    refused("value", "s", "repeat", "use normalized,repeat")
    refused("value", "s", "cubic", "nearest")
  end)

  it("takes files", function()
    local folder <close> = support.folder()
    local function saved(name, array, shape)
      array:save(folder.path .. "/" .. name, shape)
      return "@" .. folder.path .. "/" .. name
    end
    assert.equal("[1 2 3]", (given("a", saved("a b:c@.npy", core.array("double", { 1, 2, 3 })))))
    assert.equal("[1 0 0 0]", (given("raw", saved("r.npy", core.array("int", { 1 })))))
    assert.equal("[1 1 1 1 2 2 2 1]", (given("image", saved("grey.npy", core.array("int", { 1, 2 }), { 2, 1 }))))
    local numbers = core.array("float", 24):generate("arange")
    assert.same({ 3, 2 }, select(2, given("image", saved("i.npy", numbers, { 2, 3, 4 }))).shape)
    refused("value", "image", saved("i.npy", numbers, { 1, 2, 12 }), "(H, W, 4)")
    local raw = "@" .. folder:write("raw", numbers:bytes())
    assert.equal(numbers:format(), (given("image", "2x3:" .. raw)))
    refused("value", "image", raw, "need a shape")
    refused("value", "n", raw, "24 elements")
    refused("value", "a", "@" .. folder:write("empty", ""), "at least one")
    refused("io", "a", "@" .. folder.path .. "/missing", "No such file")
  end)

  it("raises only its own errors, whatever the text", function()
    local pieces = { "0", "1", "3", "-", ".", "e", "x", "x", ":", ":", ",", ",", " ", "[", "]", "%", "\0", "\xff",
      "nan", "inf", "rand", "zeros", "int4", "linear", "1e400", "9223372036854775807", "18446744073709551616", "@" }
    local names, accepted = require("opencl.check").keys(parameters), 0
    local draws, drawn = core.array("uint", 400000):generate("rand"), 0
    local function pick(list)
      drawn = drawn + 1
      return list[draws[drawn] % #list + 1]
    end
    for _ = 1, 30000 do
      local name, text = pick(names), ""
      for _ = 1, pick { 1, 2, 3, 3, 4, 5, 7 } do text = text .. pick(pieces) end
      local ok, result = pcall(plan_input.parse, parameters[name], text, SETTINGS)
      assert(ok or core.is_error(result), ("%s=%q: %s"):format(name, text, result))
      if ok and not result.file and (result.count or 1) < 1000 then
        accepted = accepted + 1
        given(name, text)
      end
    end
    assert.is_true(accepted > 300)
  end)
end)

describe("an input from Lua", function()
  it("is a number, a table, a Value or an Array", function()
    assert.equal("[5]", (given("n", 5)))
    assert.equal("[5]", (given("n", { 5 })))
    assert.equal("[18446744073709551615]", (given("big", -1)))
    assert.equal("[1 2 3 4]", (given("v", { 1, 2, 3, 4 })))
    assert.equal("[1 2 3 4]", (given("v", core.value("float4", { 1, 2, 3, 4 }))))
    assert.equal("[{c: 1, v: [2 3]}]", (given("one", { c = 1, v = { 2, 3 } })))
    assert.equal("[1 2 3]", (given("t", core.array("float", { 1, 2, 3 }))))
    assert.equal("[1 0]", (given("raw", core.array("short", { 1 }))))
    assert.same({ 2, 2 }, select(2, given("image", core.array("float4", 4))).shape)
    assert.same({ 1, 2 }, select(2, given("image", { pixels = core.array("int4", 2), shape = { 1, 2 } })).shape)
  end)

  it("is refused where its type is wrong", function()
    refused("type", "a", 5, "global int * a", "number")
    refused("type", "a", core.array("float", 1), "global int * a", "float")
    refused("value", "a", {}, "at least one")
  end)
end)

describe("the command", function()
  it("reads a PNG into an image, and saves outputs as .npy and PNG", function()
    local folder <close> = support.folder()
    core.array("uchar4", 6):generate("arange"):save_png(folder.path .. "/in.png", 3)
    data.output([[kernel void A(image2d_t in, write_only image2d_t out, global short2 *at) {
      int2 p = (int2)(get_global_id(0), get_global_id(1));
      write_imagef(out, p, 1 - read_imagef(in, p));
    }]], "-s 2 -g 3,2 --arg in=@in.png --arg out=zeros:3x2 --save a/b", { cwd = folder.path })
    assert.same({ 235, 234, 233, 232 }, core.load_png(folder.path .. "/a/b/out.png", "uchar4")[6]:totable())
    assert.equal("(2, 3, 4) [0 1 2 3]\n",
      data.python(folder, 'print(np.load("a/b/out.npy").shape, np.load("a/b/at.npy"))'))
  end)

  it("writes a pickle with -b", function()
    local folder <close> = support.folder()
    folder:write("p", data.output("kernel void A(global int* a, local int* l, float b) { a[get_global_id(0)] *= 2; }",
      "-s 3 -g 3 -b"))
    assert.equal("[0 2 4] int32 [3.] float32\n",
      data.python(folder, "import pickle\na, b = pickle.load(open('p', 'rb'))\nprint(a, a.dtype, b, b.dtype)"))
  end)
end)
