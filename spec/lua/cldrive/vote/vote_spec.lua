local batch = require "spec.support.batch"
local cldrive = require "cldrive"
local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"
local vote = require "spec.support.vote"

local kernel = vote.kernel
local TWO = { drivers.planted, drivers.sound("a") }
local WITH_POCL = { drivers.sound("a"), drivers.sound("b"), support.build .. "/icd/pocl,label=pocl" }

describe("a vote with a driver that has bugs", function()
  local folder, text, records

  setup(function()
    folder = batch.folder {
      ["right.cl"] = kernel("right", "x >> 1"),
      ["wrong.cl"] = kernel("wrong", "x / 2")
        .. "kernel void scaled(global float *a, global char *k) { a[get_global_id(0)] *= k[get_global_id(0)] / 2; }",
      ["assertion1.cl"] = kernel("assertion1", "rotate(x, 1)"),
      ["assertion2.cl"] = kernel("assertion2", "rotate(x, 2)"),
      ["segfault.cl"] = kernel("segfault", "clz(x)"),
      ["refused.cl"] = kernel("refused", "mul_hi(x, 3)"),
      ["crash.cl"] = kernel("crash", "rhadd(x, 1)"),
    }
    text = folder:output(vote.command(". -j 1 --trials 2 -o votes.jsonl"))
    records = vote.by_name(batch.decode(folder:read("votes.jsonl")))
  end)
  teardown(function() local _ <close> = folder end)

  it("names that driver, and how it fails", function()
    local verdicts = { wrong = "WRONG_RESULT", scaled = "WRONG_RESULT", assertion1 = "COMPILER_CRASH",
      segfault = "COMPILER_CRASH", refused = "BUILD_FAILURE", crash = "RUNTIME_CRASH" }
    for name, verdict in pairs(verdicts) do
      assert.same({ name, verdict, "planted" }, { name, records[name].verdict, table.unpack(records[name].accused) })
    end
    assert.same({ "AGREE", 2 }, { records.right.verdict, records.right.trials })
  end)

  it("prints flags that give the inputs of the first trial that differs", function()
    local flags = text:match("wrong: WRONG_RESULT: planted: [^\n]*\n    with ([^\n]*)")
    assert.matches("a=normal:", flags)
    local again = folder:output(vote.command("wrong.cl -k wrong --no-fit --trials 1 " .. flags))
    assert.matches(records.wrong.explanation, again, 1, true)
  end)

  it("groups crashes by their stage, and by their assertion or top frame", function()
    assert.matches("\nCOMPILER_CRASH on planted in 2 kernels, [^\n]*: lowering.cpp:42: Assertion `is_legal", text)
    assert.matches("\nCOMPILER_CRASH on planted in 1 kernel, [^\n]*: SIGSEGV in lib%S+%+0x", text)
    assert.matches("\nRUNTIME_CRASH on planted in 1 kernel, [^\n]*: SIGILL", text)
    assert.not_matches("assertion2", text)
  end)

  it("ends with a table by configuration", function()
    assert.matches("\nplanted +1 +2 +1 +3 +1 +0 +0  [^\n]*\na +8 +0 +0 +0 +0 +0 +0  [^\n]*\nb +8 [^\n]*\n$", text)
  end)

  it("writes records that replay on the accused driver", function()
    for _, name in ipairs { "wrong", "assertion1", "refused", "crash" } do
      local recorded = records[name]
      local replayed = core.json_decode(folder:run("replay votes.jsonl --format json -k " .. name).stdout)
      assert.same({ recorded.outcome, recorded.stage }, { replayed.outcome, replayed.stage })
      assert.equal((recorded.args[1] or {}).digest, (replayed.args[1] or {}).digest)
    end
  end)

  it("resumes with only what has changed, and counts the earlier verdicts", function()
    local copy = "resumed.jsonl"
    folder:write(copy, folder:read("votes.jsonl"))
    folder:write("right.cl", kernel("right", "x >> 2"))
    local result = folder:run(vote.command(". -j 1 --trials 2 --strict --resume -o " .. copy))
    assert.equal(1, result.status)
    assert.matches("8 kernels, 7 of them from before: 3 COMPILER_CRASH, 2 WRONG_RESULT", result.stdout, 1, true)
  end)

  it("writes CSV, and resumes it", function()
    local words = vote.command("assertion1.cl --trials 1 --resume -o votes.csv")
    folder:output(words)
    assert.matches("\n0,assertion1.cl,assertion1,COMPILER_CRASH,planted,", folder:read("votes.csv"), 1, true)
    assert.matches("^COMPILER_CRASH on planted in 1 kernel.*1 of them from before", (folder:output(words)))
  end)

  it("says that there is no majority between two", function()
    assert.matches("wrong: NO_MAJORITY: planted against a: ", folder:output(vote.command("wrong.cl -k wrong", TWO)),
      1, true)
  end)

  it("finds the bug in the data of a kernel that also has a buffer of indexes, whichever driver fits it", function()
    folder:write("gather.txt", [=[kernel void gather(global int *at, global int *in, global int *out) {
      out[get_global_id(0)] = in[at[get_global_id(0)]] / 2; }]=])
    local sound_first = { drivers.sound("a"), drivers.sound("b"), drivers.planted }
    assert.matches("WRONG_RESULT: planted: [^\n]*\n[^\n]*at=arange[^\n]*in=normal",
      (folder:output(vote.command("gather.txt --trials 2", sound_first))))
  end)

  it("takes a record's launch, under the flags, and searches a folder that only has a file of records", function()
    core.make_folder(folder.path .. "/some")
    folder:write("some/wrong.cl", kernel("wrong", "x / 2"))
    folder:write("some/records.jsonl", (folder:output("some/wrong.cl -g 2 --arg a=-3,-5 --format json")))
    local function flags(words) return folder:records(vote.command(words .. " --trials 1 --format json"))[1].flags end
    assert.equal("-g 2 -l 2 --arg a=-3,-5", flags "some/records.jsonl")
    assert.equal("-g 2 -l 2 --arg a=arange:8 --seed 5", flags "some/records.jsonl -s 8 --seed 5")
    assert.matches("a=arange:64", flags "some --no-fit")
  end)

  it("spreads the records of one file over the shards", function()
    folder:write("eight.jsonl", folder:output("right.cl --format json"):rep(8))
    local function count(shard)
      return #folder:records(vote.command("eight.jsonl -j 1 --trials 1 --format json --shard " .. shard, TWO))
    end
    local first, second = count "1/2", count "2/2"
    assert.same({ true, true, 8 }, { first > 0, second > 0, first + second })
  end)

  it("does not accuse a driver that refuses an option, or whose own warning fails the build under -Werror", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    folder:write("warns.txt", "#ifdef POCL_DEVICE_ADDRESS_BITS\n#warning here\n#endif\n" .. kernel("warns", "x"))
    for _, options in ipairs { "-Werror", "-Wall" } do
      local said = folder:output(vote.command("warns.txt --no-fit --trials 1 --build-options=" .. options, WITH_POCL))
      assert.matches("1 kernel: 1 AGREE.*\npocl +0 ", said)
    end
  end)

  it("lets one driver vote with and without optimization", function()
    local result = cldrive.vote { paths = { folder.path .. "/assertion1.cl" }, driver = drivers.planted,
      opts = "both", trials = 1 }
    assert.same({ planted = { compiler_crash = 1 }, ["planted-O0"] = { agrees = 1 } }, result.votes)
  end)

  it("names a driver that hangs", function()
    folder:write("hang.txt", kernel("hang", "popcount(x)"))
    local seconds = drivers.has_oclgrind and 4 or 20
    assert.matches("hang: TIMEOUT: planted: kernel hang timed out",
      folder:output(vote.command("hang.txt --no-fit -t " .. seconds)), 1, true)
  end)

  it("runs as the shards of a Slurm job array", function()
    local lines = {}
    for shard = 1, 2 do
      local words = vote.command("results assertion1.cl segfault.cl refused.cl --trials 1", TWO)
      words[1] = core.real_path("examples/batch.sbatch")
      local result = support.run({ "sh", table.unpack(words) }, { cwd = folder.path, env = {
        CLDRIVE = command.path, CLDRIVE_COMMAND = "vote", SLURM_ARRAY_TASK_ID = shard, SLURM_ARRAY_TASK_COUNT = 2 } })
      assert.equal(0, result.status, result.stderr)
      lines[shard] = folder:read(("results/%d-of-2.jsonl"):format(shard))
    end
    assert.same({ "assertion1 COMPILER_CRASH", "refused BUILD_FAILURE", "segfault COMPILER_CRASH" },
      batch.lines(batch.decode(table.concat(lines)), "kernel verdict"))
  end)
end)

-- The planted driver gives another result for most of these, by its x / 2, so only their own faults keep it from
-- being accused.
describe("a vote on kernels that cannot be judged", function()
  local SOURCE = [[
#define I get_global_id(0)
#define HALF (a[I] / 2)
kernel void overrun(global int *a) { int t[2] = {1, 2}; a[I] = t[I] + HALF; }
kernel void race(global int *a, global int *last) { *last = HALF; }
kernel void unset(global int *a) { int sum; sum += HALF; a[I] = sum; }
kernel void ticket(global int *a, global int *next) { a[I] = atomic_inc(next) + HALF; }
kernel void overflow(global int *a) { a[I] = HALF * INT_MAX; }
kernel void conversion(global int *a) { a[I] = HALF + (int)(a[I] * 1e30f) % 2; }
typedef union { int all; char first; } either;
kernel void in_union(global int *a, global either *out) { either e; e.first = HALF; out[I] = e; }
kernel void increment(global int *a) { int x = INT_MAX - (a[I] > 0); x++; a[I] = HALF + (x & 0); }
kernel void lane_division(global int *a) { a[I] = HALF + ((int2)(1, 1) / (int2)(1, a[I] > 0)).x; }
kernel void fourth_lane(global int *a) { int3 v = HALF; a[I] = v.hi.x; }
kernel void two_atomics(global int *a, global int *r) { atomic_add(r, HALF); atomic_xor(r, 5); }
kernel void by_version(global int *a) { a[I] = HALF + __clang_major__; }
kernel void by_device(global int *a) {
#ifdef cl_khr_fp16
  a[I] += 2;
#endif
  a[I] = HALF;
}
]]

  it("sets each aside with its reason", function()
    local folder <close> = batch.folder { ["k.cl"] = SOURCE, ["invalid.cl"] = "kernel void A( {" }
    local records = folder:records(vote.command("k.cl invalid.cl missing.cl -j 1 --no-fit -g 4 -l 4 "
      .. "--arg a=-3,-5,-7,-9 --strict --format json"))
    assert.same({
      "by_device SET_ASIDE device_dependent", "by_version SET_ASIDE device_dependent",
      "conversion SET_ASIDE invalid_conversion", "fourth_lane SET_ASIDE undefined", "in_union SET_ASIDE undefined",
      "increment SET_ASIDE signed_overflow", "lane_division SET_ASIDE division_by_zero",
      "overflow SET_ASIDE signed_overflow", "overrun SET_ASIDE out_of_bounds", "race SET_ASIDE data_race",
      "ticket SET_ASIDE nondeterministic", "two_atomics SET_ASIDE nondeterministic", "unset SET_ASIDE uninitialized",
    }, batch.lines({ table.unpack(records, 1, 13) }, "kernel verdict reason"))
    assert.same({ "invalid.cl does_not_build", "missing.cl unreadable" },
      batch.lines({ table.unpack(records, 14) }, "file reason"))
  end)

  it("sets aside one that calls a function for which OpenCL defines no result, and no other", function()
    local folder <close> = batch.folder { ["k.cl"] = [[
#define I get_global_id(0)
#define ODD (-3 / 2 + 1)
#define LARGER max
constant sampler_t plain = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, unused = CLK_FILTER_NEAREST;
constant sampler_t linear = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
constant sampler_t repeating = CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
kernel void filtered(global float *a, read_only image2d_t in) { a[I] = read_imagef(in, linear, (int2)0).x + ODD; }
kernel void repeated(global float *a, read_only image2d_t in) { a[I] = read_imagef(in, repeating, (float2)0).x + ODD; }
kernel void sound(global float *a, read_only image2d_t in) {
  a[I] = read_imagef(in, plain, (int2)0).x + read_imagef(in, linear, (float2)0.5f).x + dot(a[I], 2.0f) + ODD;
}
kernel void by_alias(global float *a) { a[I] = isnan(LARGER(a[I], NAN)) + ODD; }
kernel void huge(global float *a) { a[I] = isnan(dot((float2)1e30f, (float2)(1e30f, 1e30f))) + ODD; }
kernel void quotient(global int *b) { int q; remquo(1000.0f, 1.0f, &q); b[I] = q + ODD; }
kernel void zero(global int *b) { b[I] = signbit(fmin(-0.0f, -0.0f)) + ODD; }
]] }
    assert.same({ "by_alias SET_ASIDE", "filtered SET_ASIDE", "huge SET_ASIDE", "quotient SET_ASIDE",
      "repeated SET_ASIDE", "sound WRONG_RESULT", "zero SET_ASIDE" },
      batch.lines(folder:records(vote.command("k.cl --no-fit -s 2 -g 2 --trials 1 --format json")), "kernel verdict"))
  end)

  it("sets aside a recorded launch whose results depend on the local size that a driver chooses", function()
    local record = command.record(kernel("k", "x / 2 + get_local_id(0)"), "-g 2 --arg a=-3,-5")
    record.plan.auto_lsize = true
    local folder <close> = batch.folder { ["k.json"] = core.json_encode(record) }
    assert.matches("SET_ASIDE (device_dependent)", folder:output(vote.command("k.json")), 1, true)
  end)
end)

describe("a vote on floats", function()
  -- One driver's square roots are off by about two ULP, as OpenCL allows.
  local SOURCE = [[
#define I get_global_id(0)
float root(float x) { return sqrt(x) * (1 + (-3 / 2 + 1) * 0x1p-22f); }
kernel void near(global float *a) { a[I] = root(a[I]); }
kernel void noise(global float *a) { a[I] = sin(root(a[I]) * 1e6f); }
]]

  it("allows the errors of a correct driver, and says where rounding decides the result", function()
    local folder <close> = batch.folder { ["k.cl"] = SOURCE }
    assert.same({ "near AGREE", "noise TOO_SENSITIVE" },
      batch.lines(folder:records(vote.command("k.cl --trials 1 --format json")), "kernel verdict"))
  end)

  it("allows the rounding of normalized pixels, and the errors of a linear filter", function()
    local folder <close> = batch.folder { ["k.cl"] = [[
#define I get_global_id(0)
constant sampler_t linear = CLK_ADDRESS_CLAMP | CLK_FILTER_LINEAR;
kernel void pixels(global int *b, read_only image2d_t in) { b[I] = as_int(read_imagef(in, (int2)1).x) + (-3 / 2); }
kernel void filtered(global float *a, read_only image2d_t in) {
  a[I] = read_imagef(in, linear, (float2)1.2f).x * (1 + (-3 / 2) * 0x1p-12f);
}
]] }
    local flags = "k.cl --no-fit -g 2 --trials 1 --arg in=r/unorm_int8:arange:2x2 --format json"
    assert.same({ "filtered TOO_SENSITIVE", "pixels TOO_SENSITIVE" },
      batch.lines(folder:records(vote.command(flags)), "kernel verdict"))
  end)

  it("allows what the build options allow", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    local folder <close> = batch.folder { ["k.cl"] = "kernel void k(global float *a) { a[0] = a[0] / a[0]; }" }
    -- Oclgrind does not optimize, so only the other driver takes 0 / 0 to be 1.
    local words = vote.command("k.cl --no-fit -g 1 --trials 1 --build-options=-cl-fast-relaxed-math", WITH_POCL)
    assert.matches("TOO_SENSITIVE", (folder:output(words)))
  end)
end)

describe("a vote's configurations", function()
  it("are by default all that are installed, with Oclgrind", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    local text = command.output(nil, "vote examples/saxpy.cl --trials 1", { driver = drivers.real })
    assert.matches("1 kernel: 1 AGREE\n\nconfiguration[^\n]*\n%S+ +1 [^\n]*\noclgrind +1 ", text)
  end)

  it("must be two at least, and must exist", function()
    command.fails(2, command.run(nil, vote.command("examples/saxpy.cl", { drivers.sound("a") })), "--opts both")
    command.fails(2, command.run(nil, vote.command("examples/saxpy.cl", { "none.icd" })), "no driver 'none.icd'")
  end)
end)
