-- Variants whose inputs, types or partial results differ with the parameters.
local arguments = require "cldrive.internal.tune.arguments"
local batch = require "spec.support.batch"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local spaces = require "cldrive.internal.tune.space"
local support = require "spec.support"
local tune = require "spec.support.tune"

-- Each work-item adds up a part. With three parts, two elements are left out.
local REDUCE = [[kernel void k(global const int *a, global int *sums, int n) {
  int i = get_global_id(0);
  for (int j = 0; j < n; j++) sums[i] += a[i * n + j];
}
kernel void plain(global const int *a, global int *total, int n) { for (int j = 0; j < 8; j++) *total += a[j]; }]]

local function reduce(options)
  options.kernel, options.gsize = "k", "PARTS"
  options.params = options.params or { "PARTS=1..4" }
  options.args = { sums = "zeros:PARTS", n = "8 / PARTS" }
  return tune.run(REDUCE, options)
end

describe("an input's text", function()
  local space = spaces.create { params = { "W=4", "H=2", "A=0.5f", "FILL=ones" }, defines = { "N=64", "MODE=010" } }
  local function evaluate(text) return arguments.compile({ x = text }, space)(space:point(0).params).x end

  it("has its expressions replaced by their values", function()
    for text, expected in pairs {
      W = "4", ["zeros:N/W"] = "zeros:16", ["rand:round_up(5, W):max(W,H)"] = "rand:8:4", ["1.5,W,-H"] = "1.5,4,-2",
      ["1.0/W"] = "0.25", ["A*3"] = "1.5", A = "0.5f", ["FILL:4*4"] = "ones:16", ["zeros:WxH"] = "zeros:4x2",
      ["int4:8xW:@W.raw"] = "int4:8x4:@W.raw", ["-W..W:8"] = "-4..4:8", ["1e-3*W"] = "0.004",
    } do
      assert.equal(expected, evaluate(text), text)
    end
  end)

  it("is left alone if it has none", function()
    for _, text in ipairs { "1 -2", "[1,2]", "(float2)(1, 2)", "1e+5", "010", "@W/H.npy", "normalized,linear", "null",
      "r/unorm_int8:rand:4x4", "same:a", "-5..5:8" } do
      assert.is_nil(evaluate(text), text)
    end
  end)

  it("is refused with the argument's name if an expression is wrong", function()
    support.raises("value", function() evaluate("zeros:W*B") end, "argument x: in 'W*B': there is no parameter 'B'")
    support.raises("value", function() evaluate("W/(H-2)") end, "divides by zero")
    support.raises("value", function() evaluate("A%W") end, "whole numbers")
    support.raises("value", function() evaluate("W*MODE") end, "no parameter 'MODE'")
  end)
end)

describe("a parameter that changes a type", function()
  it("leaves the numbers that go in the same, whichever type comes first", function()
    local source = "kernel void k(global T *a, T b) { int i = get_global_id(0); a[i] = a[i] * b + (T)BUG / 1000; }"
    for _, types in ipairs { "T=float,double", "T=double,float" } do
      local result = tune.run(source, { params = { types, "BUG=0,1" }, generator = "rand", args = { b = 0.1 },
        reference_params = { BUG = 0 } })
      assert.equal("PASS MISMATCH PASS MISMATCH", tune.outcomes(result))
    end
  end)

  it("rounds files of doubles for a float, and keeps long inputs out of records that still replay", function()
    local source = "kernel void k(global T *a) { a[get_global_id(0)] *= 2; }"
    local folder <close> = batch.folder { ["k.cl"] = source }
    local given = core.array("double", 5000):generate("rand", { seed = 1 })
    given:save(folder.path .. "/in.npy")
    for position = 1, 8 do given[position] = 2 * given[position] end
    given:save(folder.path .. "/out.npy")

    local _, stderr = folder:output("tune k.cl --param T=float,double -g 8 --arg a=@in.npy --expect a=@out.npy "
      .. "--runs 1 --leaders 0 --no-check-winner -j 1 -o t")
    assert.matches(" 2 PASS\n", stderr)
    assert.is_true(#folder:read("t") < 10000)
    assert.equal(2, select(2, folder:output("replay t --format json"):gsub('"outcome":"PASS"', "")))

    given[3] = 5
    local wrong = tune.run(source, { params = { "T=double,float" }, args = { a = "@" .. folder.path .. "/in.npy" },
      expect = { a = given } })
    assert.equal("MISMATCH", wrong.variants[1].outcome)
    assert.is_nil(wrong.best)
  end)

  it("changes that of an alias too", function()
    local source = "kernel void k(global T *a, global T *b) { b[get_global_id(0)] = 2 * a[get_global_id(0)]; }"
    local result = tune.run(source, { params = { "T=float,double" }, args = { b = "same:a" } })
    assert.equal("PASS PASS", tune.outcomes(result))

    result = tune.run(source, { params = { "T=float,double" }, args = { b = "same:a:0:8" } })
    assert.matches("give that byte as an expression", tune.message(result, 2))
  end)

  it("regroups them into structs", function()
    local source = [[typedef struct { float2 v[W]; } pack;
      kernel void k(global pack *a) { for (int j = 0; j < min(W, 2); j++) a[get_global_id(0)].v[j] *= 2; }]]
    local result = tune.run(source, { params = { "W=1..4" }, gsize = "8/W", generator = "rand" })
    assert.equal("PASS PASS INVALID_DYNAMIC_PARAMS MISMATCH", tune.outcomes(result))
    assert.matches("argument a: 16 numbers do not make whole elements", tune.message(result, 3))
    assert.matches("^a%[2%]%.v%[0%]%.s0 is ", tune.message(result, 4))
  end)

  it("gives random integers that do not depend on the width, and refuses a number that does not fit", function()
    local source = "#define int1 int\n#define CAT(a, b) a##b\n#define VECTOR(w) CAT(int, w)\n"
      .. "kernel void k(global VECTOR(W) *a) { a[get_global_id(0)] += 1; }"
    assert.equal("PASS PASS",
      tune.outcomes(tune.run(source, { params = { "W=1,4" }, gsize = "8/W", args = { a = "rand:8/W" } })))

    local result = tune.run("kernel void k(global T *a) { *a += 1; }",
      { params = { "T=int,long,char" }, gsize = 1, args = { a = "300,1" } })
    assert.equal("PASS PASS INVALID_DYNAMIC_PARAMS", tune.outcomes(result))
    assert.matches("300 does not fit char", tune.message(result, 3))
  end)
end)

describe("partial results", function()
  it("disagree, with a hint, unless verify says what to compare", function()
    local plain = reduce { params = { "PARTS=1,2" } }
    assert.same({ "PASS MISMATCH", "no majority" }, { tune.outcomes(plain), plain.verification })
    assert.matches("--verify 'sum(sums)'", tune.message(plain, 2), 1, true)

    local result = reduce { verify = "sum(sums)" }
    assert.same({ "PASS PASS MISMATCH PASS", "majority" }, { tune.outcomes(result), result.verification })
    assert.equal("sum(sums) is 28 in the reference and 15 in this variant", tune.message(result, 3))
  end)

  it("may be judged by a function, by a condition, or by a reference with other names", function()
    local function total(outputs, params)
      assert.same({ params.PARTS, 8 // params.PARTS }, { #outputs.sums, outputs.n })
      local sum = 0
      for _, part in ipairs(outputs.sums) do sum = sum + part end
      return sum
    end
    assert.equal("PASS MISMATCH", tune.outcomes(reduce { params = { "PARTS=2,3" }, verify = total }))

    for _, options in ipairs { { verify = "sum(sums) == sum(a)" }, { verify = "sum(sums)", reference_kernel = "plain",
      reference_gsize = 1 } } do
      options.params = { "PARTS=3,2" }
      assert.equal("MISMATCH PASS", tune.outcomes(reduce(options)))
    end
  end)

  it("are not compared with verify none, and the result says so", function()
    local result = reduce { params = { "PARTS=1,3" }, verify = "none" }
    assert.same({ "PASS PASS", "none" }, { tune.outcomes(result), result.verification })
    assert.matches("not verified", tune.notes(result))
  end)

  it("need a verify that works", function()
    support.raises("value", function() reduce { verify = "sum(sums" } end, "is no Lua expression")
    support.raises("value", function() reduce { verify = "sum(total)" } end, "there is no 'total'; the names are")
    support.raises("value", function() reduce { verify = "os.exit()" } end, "there is no 'os'")
    support.raises("value", function() reduce { verify = function() end } end, "verify() is nil")
  end)

  it("may differ in padding that no variant writes", function()
    local source = "kernel void k(global int *a) { int i = get_global_id(0); if (i < 5 + (B == 3)) a[i] = 1; }"
    local result = tune.run(source, { params = { "B=1..4" }, gsize = "round_up(5,B)",
      args = { a = "zeros:round_up(5,B)" } })
    assert.equal("PASS PASS MISMATCH PASS", tune.outcomes(result))
  end)

  it("may do so in two types, and the padding does not change random integers", function()
    local source = "kernel void k(global T *a) { if (get_global_id(0) < 5) a[get_global_id(0)] += 1; }"
    local result = tune.run(source, { params = { "T=int,long", "N=6,5,8" }, args = { a = "rand:N" } })
    assert.equal("PASS PASS PASS PASS PASS PASS", tune.outcomes(result))
    for _, variant in ipairs(result.variants) do
      assert.equal(variant.params.N == 6 and "rand:6" or "rand:" .. variant.params.N .. ":6", variant.args.a)
    end

    source = "typedef struct { int i; float f; } S; kernel void k(global S *a) { a[get_global_id(0)].f += 1; }"
    result = tune.run(source, { params = { "N=9,8,16" }, args = { a = "rand:N" } })
    assert.equal("PASS PASS PASS", tune.outcomes(result))
  end)

  it("get a note where the first variant's random integers are indices past another's end", function()
    local result = tune.run("kernel void k(global int *at, global int *a) { a[at[get_global_id(0)]] = -1; }",
      { params = { "N=1000,8" }, args = { at = "rand:N", a = "zeros:N" }, check_bounds = true })
    assert.matches("argument at has random integers below 1000 in every variant", tune.notes(result))
  end)

  it("are a mismatch where verify fails on them, even those of the first variant", function()
    local result = tune.run("kernel void k(global int *a, global int *count) { *count = N; }",
      { params = { "N=20,4" }, gsize = 1, verify = "sorted(slice(a, 1, count[1]))" })
    assert.equal("MISMATCH PASS", tune.outcomes(result))
    assert.matches("the last position is 20", tune.message(result, 1))
  end)

  it("are not verified where one NaN makes all the sums agree", function()
    local result = tune.run("kernel void k(global float *a) { a[get_global_id(0)] = get_global_id(0) ? V : NAN; }",
      { params = { "V=1,2" }, verify = "sum(a)" })
    assert.equal("inconclusive", result.verification)
    assert.matches("sum(a) is mostly NaN or infinite in the reference", tune.notes(result), 1, true)
  end)

  it("may be empty", function()
    assert.equal("PASS PASS", tune.outcomes(reduce { params = { "PARTS=1,2" }, verify = "sum(slice(sums, 1, 0))" }))
  end)
end)

describe("a local argument", function()
  it("gets each variant's own size, also where it is given by position", function()
    local source = "kernel void k(global int *a, local int *t) { t[N - 1] = 1; *a = t[N - 1]; }"
    local result = tune.run(source, { params = { "N=1,64" }, gsize = 1, args = { [2] = "N" }, check_bounds = true })
    assert.equal("PASS PASS", tune.outcomes(result))
  end)
end)

describe("a metric", function()
  it("sees each variant's own scalars and structs, and is nan where it fails", function()
    local source = "typedef struct { int rows, columns; } shape;\n"
      .. "kernel void k(global int *a, shape n, int m) { a[get_global_id(0)] = 1; }"
    local result = tune.run(source, { params = { "W=1,2" }, args = { n = "3,W", [3] = "10*W" },
      metrics = { "size=n.rows * n.columns + m", "odd=1 // (2 - W)" } })
    table.sort(result.variants, function(a, b) return a.number < b.number end)

    local first, second = result.variants[1].metrics, result.variants[2].metrics
    assert.same({ 13, 26, 1, false }, { first.size, second.size, first.odd, second.odd == second.odd })
    assert.matches("a metric is nan for some variants: in %-%-metric '1 // ", tune.notes(result))
  end)
end)

describe("the command", function()
  it("draws metrics, and flags that repeat the best with its inputs", function()
    local folder <close> = batch.folder { ["k.cl"] = REDUCE }
    local flags = "tune k.cl -k k -D N=8 --param PARTS=2,4 -s 8 -g PARTS --arg sums=zeros:PARTS --arg n=N/PARTS "
      .. "--verify sum(sums) --runs 1 --leaders 0 --no-check-winner -j 1 -o t.csv "
    local text = folder:output(flags .. "--metric items=n*PARTS --metric rate=-N/ns")
    assert.matches("^PARTS=%d +[%d.]+ .s  8 items +%-[%d.e-]+ rate  best ", text)
    assert.matches("\nsums: %[[16] ", (folder:output("k.cl -k k -s 8 " .. text:match("best: ([^\n]*)"))))
    assert.matches(",tag,items,rate\n2,[^\n]*,8,%-[%d.e-]+\n", folder:read("t.csv"))

    local _, stderr = folder:output(flags .. "--resume --metric items=PARTS --metric more=1")
    assert.matches("no column for the metric more.*2 of them from before", stderr)
    assert.matches("\n2,[^\n]*,2,%-[%d.e-]+\n4,[^\n]*,4,%-[%d.e-]+\n$", folder:read("t.csv"))
    assert.matches("there is no 'M'", folder:run(flags .. "--resume --metric x=M").stderr)
  end)

  it("says once that it timed by the host's clock, and runs again what has a false time", function()
    local folder <close> = batch.folder { ["k.cl"] = batch.kernel("k", "a[i] = 1 + 0 * A;") }
    local flags = "tune k.cl --param A=1,2 --runs 1 --leaders 0 --no-check-winner -j 1 -o t --resume"
    local env = drivers.with(drivers.watched, { FAKE_ICD_DURATION = 1 })
    local function run() return folder:output(flags, { env = env }) end

    local text, stderr = run()
    assert.not_matches(" 1 ns", text)
    assert.equal(1, select(2, stderr:gsub("by the host's clock", "")))

    folder:write("t", (folder:read("t"):gsub('"kernel_ns":%[%d+', '"kernel_ns":[1', 1)))
    assert.matches("1 outdated record.*1 of them from before", select(2, run()))
  end)
end)
