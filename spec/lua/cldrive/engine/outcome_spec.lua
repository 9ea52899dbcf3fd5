local cldrive = require "cldrive"
local command = require "spec.support.command"
local drivers = require "spec.support.drivers"

local run, fails = command.run, command.fails
local REAL = { driver = drivers.real }

local FAULTS = [[
kernel void blur(global int* out) { out[get_global_id(0) + 1] = 1; }
kernel void peek(global int* out, global const int* in) { out[0] = in[-1]; }
kernel void divide(global int* a) { a[1] = 7 / a[0]; }
kernel void spin(volatile global int* a) { while (a[0] == 0) {} }
kernel void wild(global ulong* a) { *(volatile global int*)(a[1] * 16) = 1; }
]]

describe("a kernel that goes wrong", function()
  it("is told which element it overran, with a fix that works", function()
    fails(1, run(FAULTS, "-k blur", REAL), "OUT_OF_BOUNDS",
      "kernel blur wrote out[64], but out has 64 elements; try --fit or --arg out=zeros:128")
    command.output(FAULTS, "-k blur --arg out=zeros:128", REAL)
  end)

  it("is not told that a longer buffer would mend a negative index", function()
    local result = run(FAULTS, "-k peek -g 1", REAL)
    fails(1, result, "OUT_OF_BOUNDS", "in[-1]")
    assert.not_matches("%-%-arg", result.stderr)
  end)

  it("goes unwatched with --no-guard", function()
    fails(1, run(FAULTS, "-k blur"), "OUT_OF_BOUNDS")
    command.output(FAULTS, "-k blur --no-guard")
  end)

  it("is reported for dividing by zero, where POCL lets that be seen", function()
    fails(1, run(FAULTS, "-k divide -g 1", { driver = "pocl" }), "CRASH", "divided an integer by zero")
  end)

  it("is stopped at a fractional timeout", function()
    if not drivers.can_hang then return pending(drivers.NO_HANG) end
    fails(1, run(FAULTS, "-k spin -t 0.5"), "TIMEOUT", "timed out after 0.5 s")
  end)

  it("is reported with the signal that ended it", function()
    local record, result = command.record(FAULTS, "-k wild -g 1", REAL)
    assert.same({ 1, "CRASH", -11 }, { result.status, record.outcome, record.status })
    assert.matches("SIGSEGV", result.stderr)
  end)
end)

describe("--sanitize", function()
  local SOURCE = [=[
kernel void stray(global int* a) { local int l[4];
  l[a[4]] = 1; a[0] = l[a[0]]; }
kernel void race(global int* a) {
  a[0] = get_global_id(0); }
kernel void diverge(global int* a) {
  if (get_local_id(0) == 0) barrier(CLK_LOCAL_MEM_FENCE); }
kernel void fine(global int* a) { a[get_global_id(0)]++; }]=]

  it("names the fault and its line, whatever the default device is", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    fails(1, run(SOURCE, "--sanitize -k stray -g 1", REAL), "OUT_OF_BOUNDS", "<stdin>:2")
    fails(1, run(SOURCE, "--sanitize -k race", REAL), "DATA_RACE", "<stdin>:4", "a[0] = get_global_id(0);")
    fails(1, run(SOURCE, "--sanitize -k diverge", REAL), "BARRIER_DIVERGENCE", "<stdin>:6")
    assert.equal("a: [1 2]\n", (command.output(SOURCE, "--sanitize -k fine -s 2 -g 2", REAL)))
  end)
end)

describe("--check", function()
  local function judge(parameters, body)
    local options = { platform = drivers.quick_platform, check = true }
    options.source = ("kernel void A(%s) { size_t i = get_global_id(0); %s }"):format(parameters, body)
    options.source = "typedef struct { int x, y; } pair;" .. options.source
    return cldrive.run(options).outcome
  end

  for _, case in ipairs {
    { "NO_ARGUMENTS", "", "" },
    { "NO_MUTABLE_ARGUMENTS", "global const int* a, constant int* b, local int* c, int n, read_only image2d_t p", "" },
    { "NO_OUTPUT", "global int* a", "a[i] = a[i];" },
    { "INPUT_INSENSITIVE", "global int* a", "a[i] = i;" },
    { "INPUT_INSENSITIVE", "global int* a, global int* unused", "if (i < 8) a[i] = 7;" },
    { "INPUT_INSENSITIVE", "global int* a, int n", "if (i < n) a[i] = 7;" },
    { "INPUT_INSENSITIVE", "global pair* a", "a[i].x = 7;" },
    { "PASS", "global int* a", "a[i] *= 2;" },
    { "PASS", "global int* a, global const int* b", "a[i] = b[i];" },
    { "PASS", "global int* a, global const int* b", "if (b[i] > 5) a[i] = 1000;" },
    { "PASS", "global float* a, float x", "a[i] = x + 0.5f;" },
    { "PASS", "global int* a, int x, int y", "*a = x - y;" },
    { "PASS", "global int* a, int x, int y", "*a = x == y;" },
    { "PASS", "global int* a, int x, int y", "*a = x < y;" },
    { "PASS", "global short* a, short x", "*a = x * x;" },
    { "PASS", "global float* a, global const float* b, float limit", "a[i] = b[i] < limit;" },
    { "PASS", "global float* a", "a[i] = i % 2 ? NAN : a[i] + 1;" },
    { "PASS", "global float* a, global const float* b", "a[i] = b[i] < 0;" },
    { "PASS", "global int* a, global const int* b", "a[i] = b[i] > 1000;" },
    { "INPUT_INSENSITIVE", "global uchar* a, global const half* b", "a[i] = 253;" },
    { "OUT_OF_BOUNDS", "global int* a", "a[i + 1] = 0;" },
  } do
    it(("finds %s in (%s) { %s }"):format(table.unpack(case)), function()
      assert.equal(case[1], judge(case[2], case[3]))
    end)
  end

  it("finds NONDETERMINISTIC in a kernel that reads the processor's clock", function()
    local source = "kernel void A(global ulong* a) { a[get_global_id(0)] += __builtin_readcyclecounter(); }"
    local plain = command.record(source, "", REAL)
    if plain.outcome ~= "PASS" then return pending("this driver's compiler has no clock: " .. plain.message) end
    assert.equal("NONDETERMINISTIC", command.record(source, "--check", REAL).outcome)
  end)

  it("gives the command status 1", function()
    fails(1, run("kernel void A(global int* a) {}", "--check"), "NO_OUTPUT")
  end)
end)

describe("--fit, where every trial times out", function()
  it("says so, and does not go on to run the kernel", function()
    if not drivers.can_hang then return pending(drivers.NO_HANG) end
    -- The timeout holds for the build too, which only Oclgrind is sure to finish in two seconds.
    local seconds = drivers.quick == "oclgrind" and 2 or 6
    local record = command.record("kernel void A(global volatile int *a) { for (;;) a[0]++; }", "--fit -t " .. seconds)
    assert.equal("TIMEOUT", record.outcome)
    assert.matches("found no inputs that fit", record.message)
  end)
end)
