local batch = require "spec.support.batch"
local cldrive = require "cldrive"
local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local SOURCE = [[
#define I get_global_id(0)
#ifndef BY
#define BY 2
#endif
typedef struct { char tag; float2 pos; } item;
kernel void twice(global float *a) { a[I] *= BY; }
kernel void sum(global float *b) { b[I] += b[I]; }
kernel void wrong(global float *a) { a[I] = 2 * a[I] + (I == 5 ? 1 : I == 9 ? 4 : 0); }
kernel void close(global float *a) { a[I] = as_float(as_int(2 * a[I]) + (I ? 2 : 0)); }
kernel void wide(global float4 *a) { a[I] *= 2; }
kernel void staged(local float *stage, global float *a) { stage[I] = a[I]; a[I] = 2 * stage[I]; }
kernel void overrun(global float *a) { a[I + 1] = 0; }
kernel void integers(global int *a) { a[I] *= 2; }
kernel void idle(global float *a) {}
kernel void nan1(global float *a) { a[I] = NAN; }
kernel void nan2(global float *a) { a[I] = as_float(0xffc00001); }
kernel void items(global item *a) { a[I].tag = 1; }
kernel void padded(global item *a) { a[I].tag = 1; ((global char *)(a + I))[2] = 9; }
kernel void moved(global item *a) { a[I].tag = 1; a[I].pos.y += I == 3; }
__attribute__((reqd_work_group_size(4, 1, 1))) kernel void fours(global float *a) { a[I] *= 2; }
]]

local function run(flags, options) return command.run(SOURCE, "compare " .. flags, options) end
local function agree(flags, options)
  assert.matches("^PASS: the results agree\n", (command.output(SOURCE, "compare " .. flags, options)))
end

describe("a comparison", function()
  it("passes kernels that agree, whatever their names, local memory, vectors and group sizes", function()
    agree("-k twice -k sum -i rand --arg a=rand:100")
    agree("-k twice -k staged -i rand --arg stage=64")
    agree("-k twice -k wide -i rand -g 64 -g 16")
    agree("-k twice -k wide -g 64 -g 16")
    agree("-k twice -k fours")
    agree("-k fours -k twice --fit --runs 2")
  end)

  it("names the argument, the first index, both values, the count and the largest error", function()
    local result = run("-k twice -k wrong")
    assert.same({ 1, "MISMATCH: a[5] is 10 in the first and 11 in the second; 2 of 64 elements differ, "
      .. "and the largest error is 4 (relative 0.182, 2.1e+06 ULP)\n" }, { result.status, result.stdout })
    local json = core.json_decode(run("-k twice -k wrong --format json").stdout)
    local found = json.mismatches[1]
    assert.same({ 1, "MISMATCH", "PASS", "wrong" },
      { json.format, json.outcome, json.records[2].outcome, json.records[2].kernel })
    assert.same({ "a", 5, { 10, 11 }, 2, 4 }, { found.name, found.index, found.values, found.count, found.absolute })
    assert.matches("a[3].pos.s1 is", run("-k items -k moved").stdout, 1, true)
  end)

  it("is exact unless given a tolerance", function()
    for _, flags in ipairs { "", "--ulp 1", "--rtol 1e-8", "--atol 1e-7" } do
      assert.matches("^MISMATCH", run("-k twice -k close " .. flags).stdout)
    end
    for _, flags in ipairs { "--ulp 2", "--rtol 1e-6", "--atol 1e-4" } do agree("-k twice -k close " .. flags) end
    command.fails(2, run("-k twice -k close --rtol -1"), "--rtol must be")
  end)

  it("takes NaN for equal to NaN, and ignores padding", function()
    agree("-k nan1 -k nan2")
    agree("-k items -k padded")
    assert.matches("^MISMATCH", run("-k nan1 -k twice --atol 1e30").stdout)
  end)

  it("keeps faults apart from mismatches", function()
    command.fails(1, run("-k twice -k overrun"), "OUT_OF_BOUNDS: the second failed: kernel overrun wrote a[64]")
    local json = core.json_decode(run("-k overrun -k twice --format json").stdout)
    assert.same({ "OUT_OF_BOUNDS", 1, {} }, { json.outcome, json.failed, json.mismatches })
    command.fails(1, run("-k twice --build-options -DBY=2 --build-options -DBY=("),
      "PROGRAM_COMPILATION_FAILURE: the second failed")
    command.fails(2, run("-k twice -k integers"), "'global int * a' cannot take the input of 'global float * a'")
  end)

  it("takes two sets of build options, two files, or a file of two kernels", function()
    assert.matches("^MISMATCH: a%[1%] is 2 in the first and 3",
      run("-k twice --build-options -w --build-options -DBY=3").stdout)
    local folder <close> = batch.folder { ["a.cl"] = batch.kernel("a", "a[i] *= 2;"),
      ["b.cl"] = batch.kernel("b", "a[i] <<= 1;") }
    folder:output("compare a.cl b.cl --save out")
    assert.equal(2, core.load_array(folder.path .. "/out/2/a.npy")[2])
    folder:output("compare", { stdin = folder:read("a.cl") .. folder:read("b.cl") })
    command.fails(2, folder:run("compare a.cl"), "nothing to compare")
    command.fails(2, folder:run("compare a.cl b.cl a.cl"), "two sides")
    command.fails(2, folder:run("compare a.cl c.cl"), "cannot read c.cl")
    command.fails(2, folder:run("compare a.cl b.cl --arg z=1"), "no argument 'z'")
  end)

  it("takes two platforms", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    local folder <close> = batch.folder { ["a.cl"] = batch.kernel("a", "a[i] *= 2;") }
    local json = folder:records("compare a.cl -p portable -p oclgrind --format json", { driver = "pocl" })[1]
    assert.same({ "PASS", "Oclgrind" }, { json.outcome, json.records[2].platform })
    assert.not_equal("Oclgrind", json.records[1].platform)
  end)

  it("says when neither kernel did anything", function()
    assert.matches("neither changed any argument", run("-k idle -k idle").stderr)
  end)

  it("is a function too", function()
    local result = cldrive.compare { source = SOURCE, kernel = { "twice", "wrong" },
      platform = drivers.quick_platform, atol = 2 }
    assert.same({ "MISMATCH", 9, 22 },
      { result.outcome, result.mismatches[1].index, result.records[2].args[1].values[10] })
    support.raises("lookup", function()
      cldrive.compare { source = SOURCE, kernel = { "twice", "thrice" }, platform = drivers.quick_platform }
    end, "thrice")
  end)
end)

describe("a comparison with harder inputs", function()
  local HALVES = [=[
#define I get_global_id(0)
kernel void divide(global int *a) { a[I] /= 2; }
kernel void shift(global int *a) { a[I] >>= 1; }
kernel void scalar_divide(global int *a, int x) { a[I] = x / 2; }
kernel void scalar_shift(global int *a, int x) { a[I] = x >> 1; }
kernel void gather(global int *at, global float *in, global float *out) { out[I] = fabs(in[at[I]]); }
kernel void plain(global int *at, global float *in, global float *out) { out[I] = in[at[I]]; }
kernel void table1(global int *a) { int t[2] = {5, 5}, u[64] = {1}; a[I] = t[a[I] % 2] + u[I]; }
kernel void table2(global int *a) { a[I] = 5 + (I == 0); }
kernel void inverse(global int *a) { a[I] = 1000 / a[I]; }]=]
  local function compare(flags) return command.run(HALVES, "compare " .. flags) end

  it("says which inputs an agreement covers", function()
    assert.matches("covers only a=arange:64; --trials", compare("-k divide -k shift").stderr, 1, true)
    assert.matches("covers 3 trials:\n    a=arange:64\n    a=normal:64\n    a=edge:64",
      compare("-k divide -k divide --trials 3").stderr, 1, true)
  end)

  it("prints flags that repeat the first trial that differs", function()
    for _, kernels in ipairs { "-k divide -k shift", "-k scalar_divide -k scalar_shift" } do
      local result = compare(kernels .. " --trials 4")
      local mismatch, flags = result.stdout:match("^(MISMATCH: [^\n]*\n)with ([^\n]*)\n$")
      assert.equal(1, result.status)
      assert.equal(mismatch, compare(kernels .. " " .. flags).stdout)
    end
  end)

  it("leaves integers alone where they are indexes", function()
    assert.matches("--arg at=arange:64 --arg in=normal:64", compare("-k gather -k plain --trials 2").stdout, 1, true)
  end)

  it("passes over inputs with which a kernel faults, also the first and also in a private array", function()
    local result = compare("-k table1 -k table2 --trials 3")
    assert.equal(0, result.status, result.stdout)
    assert.matches("2 more passed over", result.stderr)
    assert.equal(0, command.run(HALVES, "compare -k inverse -k inverse --trials 5", { driver = drivers.real }).status)
  end)

  it("prints both times and their ratio with --runs", function()
    assert.matches("\ntime: [%d.]+ ms for the first, [%d.]+ ms for the second, ratio [%d.e+-]+\n$",
      compare("-k divide -k shift --runs 3").stdout)
  end)

  it("takes a driver for each side", function()
    local result = command.run("kernel void A(global int *a) { *a = *a / 2; }",
      { "compare", "-g", "1", "--arg", "a=-3", "--driver", drivers.sound("a"), "--driver", drivers.planted })
    assert.matches("a[0] is -1 in the first and -2 in the second", result.stdout, 1, true)
  end)
end)

describe("a comparison whose two sides come to the same", function()
  it("says so", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    assert.matches("both sides are the same launch", run("-k twice -d first -d second --sanitize").stderr)
    assert.not_matches("same launch", run("-k twice -l 1 -l 2").stderr)
  end)
end)
