local cldrive = require "cldrive"
local command = require "spec.support.command"
local core = require "opencl.core"
local files = require "cldrive.internal.batch.files"
local kinds = require "cldrive.internal.options.kinds"
local spelling = require "cldrive.internal.options.spelling"
local support = require "spec.support"

local SIZES = "kernel void A(global int *a) { a[0] = get_global_size(0); a[1] = get_global_size(1); }"

describe("a number", function()
  it("may be written as in C or Python", function()
    for text, number in pairs {
      ["1.0f"] = 1.0, ["2.F"] = 2.0, [".5h"] = 0.5, ["1e3f"] = 1000.0, ["-3f"] = -3.0, ["10u"] = 10, ["10UL"] = 10,
      ["-10ll"] = -10, ["0xff"] = 255, ["0XFFu"] = 255, ["0x1f"] = 31, ["0x1.8p1f"] = 3.0, ["0b101"] = 5,
      ["1_000"] = 1000, [" 7\r\n"] = 7, ["inf"] = math.huge, ["-INFINITY"] = -math.huge,
    } do
      local parsed = core.parse_number(text)
      assert.same({ number, math.type(number) }, { parsed, math.type(parsed) }, text)
    end
    assert.equal("[18446744073709551615]", core.parse_array("ulong", { "18446744073709551615ul" }):format())
  end)

  it("is refused where it is none", function()
    for _, text in ipairs { "", " ", "f", "u", "1.5u", "1ff", "_1", "1_", "1 0", "- 1", "0x", "0x1.8", "0b2", "1k",
      "nanf", "-9223372036854775809", "-0x8000000000000001" } do
      assert.is_nil(core.parse_number(text), text)
    end
  end)

  it("may stand in a vector literal", function()
    assert.equal("u: [1 2.5]\nv: [3 3]\n", (command.output("kernel void A(float2 u, float2 v) {}",
      { "--arg", "u=(float2)(1.0f, 2.5f)", "--arg", "v=(float2)(3)" })))
  end)

  it("is taken by every flag", function()
    assert.equal("a: [1 2.5]\nf: [1]\nn: [10]\n", (command.output("kernel void A(global float *a, float f, uint n) {}",
      { "-s", "0x2", "-g", "1e0", "--seed", "3u", "-t", "60.0f", "--scalar-val", " 10u", "--arg", "f = 1.0f",
        "--arg", "a=1.f, 2.5f" })))
  end)
end)

describe("a size", function()
  it("may be written in the usual ways", function()
    for text, sizes in pairs {
      ["8x8"] = { 8, 8 }, ["8 X 4x2"] = { 8, 4, 2 }, ["8\u{d7}8"] = { 8, 8 }, ["1e3"] = { 1000 }, ["0x10"] = { 16 },
      ["0x10x0x20"] = { 16, 32 }, ["10x10"] = { 10, 10 }, [" 8, 4 "] = { 8, 4 }, ["8 4"] = { 8, 4 },
      ["(8,)"] = { 8 }, ["[8, 4, 1]"] = { 8, 4, 1 }, ["64u,2"] = { 64, 2 },
    } do
      assert.same(sizes, kinds.sizes.check(text, "-g"), text)
      assert.same(sizes, kinds.sizes.check(kinds.formula.check(text, "-g"), "-g"), text)
    end
    assert.equal("8 +2", kinds.formula.check("8 +2", "-g"))
    assert.equal("8,8", kinds.formula.check("8x8", "-g"))
    assert.equal(cldrive.NDRange(8, 4, 1), cldrive.NDRange.from_str("8x4x1"))
    assert.equal("a: [8 4]\n", (command.output(SIZES, "-s 2 -g 8x4 -l 2x2")))
  end)

  it("is refused where it is none", function()
    for _, text in ipairs { "", "8x", "x8", "8,,8", "8xx8", "1.5", "0x0", "1e30", "nan", "8;8", "1x2x3x4" } do
      support.raises("value", function() kinds.sizes.check(text, "-g") end, "-g")
    end
    support.raises("value", function() kinds.sizes.check("1,000,000", "-g") end, "for 1000000, leave out")
  end)

  it("gets a note where it looks like one number with a thousands separator", function()
    local record, result = command.record(SIZES, "-s 2 -g 1,024")
    assert.same({ "1,024 in --gsize means 1 x 24; for 1024, leave out the separator" }, record.notes)
    assert.matches(record.notes[1], result.stderr, 1, true)
    assert.same({ 1, 24, 1 }, record.gsize)

    local folder <close> = support.folder()
    local _, messages = command.output(nil, { "batch", folder:write("a.cl", SIZES), "-g", "1,024" })
    assert.matches(record.notes[1], messages, 1, true)

    for _, text in ipairs { "16,384", "65,536", "1,048,576", "2,500", "1 024", "1.000" } do
      assert.equal(text:gsub("%D", ""), spelling.as_thousands(text))
    end
    for _, text in ipairs { "128,128", "256,256", "640,480", "100,100", "1,256", "8,8", "1024,1024" } do
      assert.is_nil(spelling.as_thousands(text), text)
    end
  end)
end)

describe("a list for --from", function()
  it("may have spaces, quotes and any line ending around its paths", function()
    local folder <close> = support.folder()
    local spaced = folder:write("ends in a space ", "")
    local list = folder:write("list", "a.cl \r\n\t b c.cl\t\r\n \n\"d.cl\" \r" .. spaced .. "\n")
    assert.same({ "a.cl", "b c.cl", "d.cl", spaced }, files.of_list(list))
  end)
end)
