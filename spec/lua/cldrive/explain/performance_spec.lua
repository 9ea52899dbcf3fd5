-- The sentence on what limits a kernel. The counts are those of real launches; the times and peaks are given, so that
-- nothing here depends on the machine's speed.
local checks = require "spec.lib.checks.support"
local cl = require "opencl"
local performance = require "cldrive.internal.explain.performance"

local ITEMS = 256

-- With these peaks, a kernel moves one byte or does ten flops in a nanosecond.
local PEAKS = { gb_per_second = 1, gflops = 10, launch_ns = 10, group_ns = 20 }

local program = checks.build({
  "#define KERNEL(name) kernel void name(global float *a, global float *b) { int i = get_global_id(0);",
  "KERNEL(copy) b[i] = a[i]; }",
  "KERNEL(chain) float x = 1; for (int k = 0; k < 100; k++) x = x * x + i; b[i] = x; }",
  "KERNEL(column) b[i] = a[i * 32]; }",
  "KERNEL(scattered) b[i] = a[i * i * 37 % 8192]; }",
  "KERNEL(halves) b[i] = a[i / 2]; }",
  "KERNEL(rows) float x = 0; for (int k = 0; k < 32; k++) x += a[i * 32 + k]; b[i] = x; }",
  "KERNEL(reuse) float x = 0; for (int k = 0; k < 32; k++) x += a[k]; b[i] = x; }",
  "KERNEL(tally) atomic_inc((global int *)b); }" }, { counts = true })

local counted = {}
local function counts_of(name)
  if not counted[name] then
    local a = checks.context:create_buffer(cl.array("float", 32 * ITEMS))
    local b = checks.context:create_buffer("float", ITEMS)
    assert.is_nil(checks.fault_of(program[name], ITEMS, a, b, { local_work_size = 16 }))
    counted[name] = program[name]:counts()
  end
  return counted[name]
end

local function judge(name, time_ns, changes)
  changes = changes or {}
  local buffer = { space = "global", type = "float" }
  local device = { type = changes.type or "gpu", compute_units = changes.units or 2, simulator = changes.simulator }
  local observation = { counts = counts_of(name), kernel_ns = { 1, time_ns, 10 * time_ns }, gsize = { ITEMS },
    lsize = { changes.lsize or 64 }, parameters = { buffer, buffer }, device = device }
  return performance.of(observation, function() return not changes.no_peaks and PEAKS or nil end)
end

local function limited_by(limit, fragment, result)
  assert.equal(limit, result.limit, result.sentence)
  assert.matches(fragment, result.sentence, 1, true)
end

describe("What limits a kernel", function()
  it("is a peak that it comes near", function()
    local result = judge("copy", 10 * ITEMS)
    limited_by("memory", "80% of its time", result)
    assert.same({ 10 * ITEMS, 0.8, 0 }, { result.time_ns, result.gb_per_second, result.gflops })
    limited_by("arithmetic", "at 80% of the device's peak", judge("chain", 25 * ITEMS))
  end)

  it("is its launch, where that is short, or has too many work-groups or too few", function()
    limited_by("launch", "use larger sizes", judge("copy", 30))
    limited_by("groups", "Its 256 work-groups limit it", judge("copy", 25 * ITEMS, { lsize = 1 }))
    limited_by("parallelism", "only 4 of the device's 100 compute units", judge("copy", 25 * ITEMS, { units = 100 }))
  end)

  it("is probably an access whose neighbours are far apart", function()
    limited_by("stride", "k.cl:4 neighbouring work-items read 4 bytes each, 128 bytes apart",
      judge("column", 50 * ITEMS))
    limited_by("stride", "at scattered places", judge("scattered", 50 * ITEMS))
    limited_by("stride", "k.cl:7", judge("rows", 1000 * ITEMS))
  end)

  it("is not an access that cannot account for the time", function()
    limited_by("unknown", "do not tell", judge("halves", 50 * ITEMS))
    limited_by("unknown", "do not tell", judge("column", 5000 * ITEMS))
    limited_by("unknown", "do not tell", judge("rows", 1000 * ITEMS, { type = "cpu" }))
  end)

  it("may be atomics or the caches", function()
    limited_by("atomics", "256 atomic operations", judge("tally", 50 * ITEMS))
    limited_by("cache", "each byte of global memory 29.3 times", judge("reuse", 50 * ITEMS))
    limited_by("cache", "fits in a cache", judge("copy", 2 * ITEMS))
  end)

  it("is not known without a true time, or peaks, or the source's own arithmetic", function()
    limited_by("unknown", "simulator", judge("copy", 10 * ITEMS, { simulator = true }))
    limited_by("unknown", "Without the device's peaks", judge("copy", 10 * ITEMS, { no_peaks = true }))
    limited_by("unknown", "the compiler has removed some", judge("chain", 10 * ITEMS))
    limited_by("unknown", "its small work-groups", judge("copy", 50 * ITEMS, { lsize = 16 }))
  end)
end)
