local batch = require "spec.support.batch"
local command = require "spec.support.command"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local PRELUDE = "#define I get_global_id(0)\n#line 1\n"

-- The records of a source's kernels, by name.
local function sanitize(source, flags)
  local folder <close> = batch.folder { ["k.cl"] = PRELUDE .. source }
  local records = {}
  for _, record in ipairs(folder:records("batch k.cl --sanitize -j 1 " .. (flags or "-s 4 -g 4"))) do
    records[record.kernel] = record
  end
  return records
end

local function verdicts(records)
  local lines = {}
  for name, record in pairs(records) do lines[name] = (record.outcome .. " " .. record.message):match("^(.-) ?$") end
  return lines
end

local function assert_all_pass(count, records)
  for name, verdict in pairs(verdicts(records)) do
    assert.equal("PASS", verdict, name)
    count = count - 1
  end
  assert.equal(0, count)
end

describe("--sanitize", function()
  it("says what to do where Oclgrind is not found", function()
    local result = command.run(command.DOUBLE, "--sanitize", { env = { CLOBJ_OCLGRIND = "/no/such/folder" } })
    command.fails(3, result, "Oclgrind was not found at '/no/such/folder'", "liboclgrind-rt-icd.so")
    if drivers.has_oclgrind then return end
    command.fails(3, command.run(command.DOUBLE, "--sanitize"), "Debian 13", "set CLOBJ_OCLGRIND")
  end)

  if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end

  it("takes Oclgrind from CLOBJ_OCLGRIND, and says why a copy does not start", function()
    local folder <close> = batch.folder { ["lib/liboclgrind-rt-icd.so"] = "not a library" }
    command.fails(3, command.run(command.DOUBLE, "--sanitize", { env = { CLOBJ_OCLGRIND = folder.path } }),
      folder.path .. "/lib/liboclgrind-rt-icd.so does not start", "too short")
    local library = support.read(support.build .. "/icd/oclgrind/oclgrind.icd"):match("[^\n]*")
    assert.equal("a: [0 2]\n",
      (command.output(command.DOUBLE, "--sanitize -s 2 -g 2", { env = { CLOBJ_OCLGRIND = library } })))
  end)

  it("runs what Oclgrind's optimizer turns into calls that it lacks", function()
    local source = PRELUDE .. [[kernel void k(global uint *a, global uint *b) {
      a[I] = (a[I] << 5) | (a[I] >> 27);
      b[I] = b[I] > 2 ? b[I] - 2 : 0; }]]
    for _, flags in ipairs { "--sanitize", "--sanitize --build-options -O2", "-d oclgrind" } do
      assert.equal("a: [0 32 64 96]\nb: [0 0 0 1]\n", (command.output(source, "-s 4 -g 4 " .. flags)))
    end
  end)

  it("leaves the user's macros and options as they are", function()
    local source = "kernel void k(global int *a) { a[0] = x + max; }"
    for _, standard in ipairs { "CL1.1", "CL2.0", "CL3.0" } do
      assert.equal("a: [5]\n", (command.output(source,
        "--sanitize -s 1 -g 1 -Dx=2 -Dmax=3 --build-options -Werror --build-options -cl-std=" .. standard)))
    end
  end)

  it("is not held to Oclgrind's own limits", function()
    assert_all_pass(2, sanitize([[
      kernel void tile(global float *a) { local float t[12288]; t[I + 9000] = 1; a[I] = t[I + 9000]; }
      kernel void table(global float *a, constant float *c) { a[I] = c[I + 17000]; }]], "-s 20000 -g 2048 -l 2048"))
    local worker <close> = require("opencl.core").create_worker()
    local device = require("spec.support.worker").ask(worker, { action = "choose", sanitize = true }).device
    assert.is_true(device.max_mem_alloc_size > 1 << 31)
  end)

  it("finds values that were never set, with their line", function()
    local records = sanitize [[
      kernel void sum(global float *in, global float *out) { float s; for (int k = 0; k < 4; k++) s += in[k];
        out[I] = s; }
      kernel void tile(global int *a) { local int t[4]; if (I == 0) t[0] = 1; barrier(CLK_LOCAL_MEM_FENCE);
        a[I] = t[I]; }
      kernel void flag(global int *a) { bool found; if (a[I] > 2) found = true;
        if (found) a[I] = 0; }
      kernel void place(global int *a) { int k;
        a[I] = a[I + k]; }
      kernel void largest(global float *a) { float most;
        a[I] = fmax(most, a[I]); }
      kernel void beside(global float3 *p, global float *a) { float whole, s; p[I] = fract(a[I], &whole);
        a[I] = s; }
      kernel void color(write_only image2d_t w) { float4 c; c.x = 1;
        write_imagef(w, (int2)(I, 0), c); }
      constant int table[] = {1, 2};]]
    assert.same({
      sum = "UNINITIALIZED k.cl:2: an uninitialized value is written to global memory",
      tile = "UNINITIALIZED k.cl:4: an uninitialized value is written to global memory",
      flag = "UNINITIALIZED k.cl:6: a condition depends on an uninitialized value",
      place = "UNINITIALIZED k.cl:8: an index or an address depends on an uninitialized value",
      largest = "UNINITIALIZED k.cl:10: an uninitialized value is passed to a built-in function",
      beside = "UNINITIALIZED k.cl:12: an uninitialized value is written to global memory",
      color = "UNINITIALIZED k.cl:14: an uninitialized value is passed to a built-in function",
    }, verdicts(records))
    assert.same({ "uninitialized", 2 }, { records.sum.findings[1].kind, records.sum.findings[1].line })
    assert.same({ "memory that was never set decides whether out[0] is 6 or nan" }, records.sum.notes)
  end)

  it("finds an unset value that matters only when it is negative", function()
    local records = sanitize [[
      kernel void least(global float *a, global float *out) { float m; for (int k = 0; k < 4; k++) m = fmin(m, a[k]);
        out[I] = m; }
      kernel void below(global int *a) { double x; a[I] = x < 0 ? 1 : 2; }]]
    assert.same({ "UNINITIALIZED", "UNINITIALIZED" }, { records.least.outcome, records.below.outcome })
  end)

  it("finds no race between different lanes of a vector", function()
    assert_all_pass(5, sanitize [[
      #define NEXT (I + 1) % 4
      kernel void neighbour(global float4 *a) { a[I].w = a[NEXT].x + a[NEXT].y; }
      kernel void shared(global float4 *a) { if (I == 0) a[0].x += 9; if (I == 1) a[0].y += 8; }
      kernel void halves(global uchar8 *a) { a[I].hi += a[NEXT].lo.wzyx; }
      kernel void three(global float3 *a) { a[I].z = a[NEXT].y; }
      kernel void copied(global float4 *a) { float4 v = a[NEXT]; a[I].w = length(v.xyz); }]])
  end)

  it("finds a race on any lane that is used", function()
    local records = sanitize [[
      #define NEXT (I + 1) % 4
      kernel void lane(global float4 *a) { a[I].y = a[NEXT].y + 1; }
      kernel void swizzle(global float4 *a) { a[I].zw = a[NEXT].xz; }
      kernel void three(global float3 *a) { a[I].z = a[NEXT].z + 1; }
      kernel void copied(global float4 *a) { float4 v = a[NEXT]; a[I].w = v.x + v.w; }
      kernel void pointed(global float4 *a) { float4 v = a[NEXT], *p = &v; a[I].w = (*p).w + 1; }
      kernel void whole(global float4 *a) { a[I].w = length(a[NEXT]); }]]
    for _, name in ipairs { "lane", "swizzle", "three", "copied", "pointed", "whole" } do
      assert.equal("DATA_RACE", records[name].outcome, name)
    end
  end)

  it("says what Oclgrind lacks to run a kernel", function()
    local UNSUPPORTED = "UNSUPPORTED_ARGUMENTS Oclgrind cannot run kernel "
    assert.same({
      zeros = UNSUPPORTED .. "zeros: it lacks the compiler's built-in function llvm.ctlz.i32",
      halves = UNSUPPORTED .. "halves: it lacks half arithmetic",
      calls = "PROGRAM_COMPILATION_FAILURE Oclgrind cannot run kernel calls: "
        .. "neither the source nor Oclgrind defines the function missing",
    }, verdicts(sanitize [[
      #pragma OPENCL EXTENSION cl_khr_fp16 : enable
      int missing(void);
      kernel void zeros(global int *a) { a[I] = __builtin_clz(a[I] + 1); }
      kernel void halves(global half *a) { a[I] = a[I] * 2; }
      kernel void calls(global int *a) { a[I] = missing(); }]]))
  end)

  it("finds nothing in kernels that leave unset only what they do not use", function()
    assert_all_pass(10, sanitize([[
      typedef struct { char c; int n; } Padded;
      typedef struct { int tag; union { char c; long l; } u; } Tagged;
      kernel void padding(global Padded *p) { Padded v; v.c = 1; v.n = 2; p[I] = v; }
      kernel void bytes(global char *p) { Padded v; v.c = 1; v.n = 2; if (I == 0) *(global Padded *)p = v; }
      kernel void tagged(global Tagged *p) { Tagged v; v.tag = 1; v.u.c = 1; p[I] = v; }
      kernel void three(global float3 *p) { float3 v; v.x = 1; v.y = 2; v.z = I; p[I] = normalize(v); }
      kernel void lanes(global float *a) { float4 v; v.xy = a[I]; v = sqrt(v * v + 1); a[I] = v.x + v.y; }
      kernel void mask(global int *a) { int x; x &= ~255; x |= 7; a[I] = x & 255; }
      kernel void reverse(global int *a) {
        local int t[99]; t[get_local_id(0)] = a[I]; barrier(CLK_LOCAL_MEM_FENCE); a[I] = t[3 - get_local_id(0)]; }
      kernel void ticket(global float *a, global int *n) { float4 v; v.x = atomic_inc(n); a[I] = fabs(v).x; }
      kernel void address(global ulong *a) { float4 v; v.x = 1; a[I] = (ulong)a + (int)fabs(v).x; }
      kernel void equal_writes(global int *a) { a[0] = 1; }]], "-s 256 -g 256 -l 4"))
  end)

  it("finds coordinates outside an image, but for a read with a sampler", function()
    assert.same({
      right = "OUT_OF_BOUNDS k.cl:1: an image is written at x = 4, but its width is 4",
      above = "OUT_OF_BOUNDS k.cl:2: an image is written at y = -1, but its height is 4",
      layer = "OUT_OF_BOUNDS k.cl:3: an image is written at layer = 4, but its number of layers is 4",
      load = "OUT_OF_BOUNDS k.cl:4: an image is read at x = 4, but its width is 4",
      inside = "PASS",
    }, verdicts(sanitize [[
      kernel void right(write_only image2d_t w) { write_imagef(w, (int2)(I + 1, 0), 1.0f); }
      kernel void above(write_only image3d_t w) { write_imageui(w, (int4)(I, -1, 1, 0), 1); }
      kernel void layer(write_only image1d_array_t w) { write_imagei(w, (int2)(I, 4), 1); }
      kernel void load(read_only image2d_t r, global float4 *a) { a[I] = read_imagef(r, (int2)(I + 1, 0)); }
      constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE;
      kernel void inside(read_only image2d_t r, write_only image2d_t w) {
        write_imagef(w, (int2){I, 3}, read_imagef(r, edge, (int2)(I + 9, -1))); }]]))
  end)
end)
