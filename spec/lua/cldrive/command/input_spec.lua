local cl = require "opencl"
local cldrive = require "cldrive"
local command = require "spec.support.command"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local DOUBLE, run, output, fails = command.DOUBLE, command.run, command.output, command.fails

describe("the user's numbers", function()
  it("are exact to 64 bits in --scalar-val, and in its replay", function()
    local json = output("kernel void A(ulong u) {}", "--scalar-val 9223372036854775809 --format json")
    assert.same({ "u: [9223372036854775809]\n", "" }, { output(json, "replay -") })
  end)

  it("may be pasted from the command's output", function()
    for _, list in ipairs { "[1 2 3]", "1  2 3", "[ 1 2 3 ]", "1, 2, 3" } do
      assert.equal("a: [2 2 3]\n", (output(DOUBLE, { "-g1", "--arg", "a=" .. list })))
    end
  end)

  it("are refused without talk of elements where there is one", function()
    fails(2, run("kernel void A(int n) {}", "--arg n=2.5"), "argument n: the number 2.5")
  end)

  it("may be random for a scalar too", function()
    local args = command.record("kernel void A(int n, float x) {}", "-s 100000 --arg n=rand --arg x=rand").args
    assert.is_true(args[1].values[1] > 0 and args[1].values[1] < 100000)
    assert.is_true(args[2].values[1] > 0 and args[2].values[1] < 1)
  end)
end)

describe("an argument", function()
  it("may be given by position, but not twice", function()
    assert.equal("a: [6]\n", (output(DOUBLE, "-g 1 --arg 1=3")))
    fails(2, run(DOUBLE, "-g 1 --arg 1=3 --arg a=4"), "argument a is given twice")
  end)

  it("given by position is in the record of a run that failed", function()
    local record = cldrive.run { source = "kernel void A(int m, int n) {}", platform = drivers.quick_platform,
      args = { [2] = 2.5 } }
    assert.matches("argument n", record.message)
    assert.equal(record.message, cldrive.replay(cldrive.to_json(record)).message)
  end)

  it("stays in the record as it was when the kernel ran", function()
    local array = cl.array("int", { 1, 2 })
    local record = cldrive.run { source = DOUBLE, platform = drivers.quick_platform, args = { a = array }, gsize = 2 }
    array[1] = 9
    assert.same({ 2, 4 }, cldrive.replay(record).args[1].values:totable())
  end)

  it("without a name gets one that no other has", function()
    assert.equal("_2: [1]\n__2: [1]\n", (output("kernel void A(int _2, int) {}", "-s 1")))
  end)
end)

describe("an input beyond a limit", function()
  it("is refused where it is passed by value", function()
    fails(1, run("typedef struct { int v[300000]; } T; kernel void A(T t) {}"), "UNSUPPORTED_ARGUMENTS", "1 MiB")
  end)

  it("is refused unread where it is a file", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/huge.bin"
    assert.equal(0, support.run({ "truncate", "-s", "100G", path }).status)
    fails(2, run(DOUBLE, { "--arg", "a=@" .. path }), "has 107374182400 bytes", "largest buffer")
  end)

  it("fails the source alike with and without a device, where it is a type's nesting", function()
    local source = "typedef struct { " .. ("struct { "):rep(70) .. "int v;" .. (" } s;"):rep(70)
      .. " } T; kernel void A(global T* a) {}"
    for _, flags in ipairs { "", "--signature" } do fails(1, run(source, flags), "more than 64 deep") end
  end)
end)

describe("a newcomer's slip", function()
  it("of -s without -g is answered with the -g that works", function()
    for _, driver in ipairs { drivers.quick, drivers.real } do
      fails(1, run(DOUBLE, "-s 4", { driver = driver }), " or -g 4\n")
    end
    assert.not_matches("%-g", run(DOUBLE, "-s 4 -g 64").stderr:match("[^\n]*"))
  end)

  it("of several files is answered with batch", function() fails(2, run("", "a.cl b.cl"), "cldrive batch") end)
end)
