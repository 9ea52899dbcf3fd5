-- A kernel that is built with counts tells exactly what a launch did.
local cl = require "opencl"
local checks = require "spec.lib.checks.support"

local function count(lines, ...)
  local kernel = checks.build(lines, { counts = true }).k
  local fault = checks.fault_of(kernel, ...)
  return kernel:counts(), fault
end

local function field_of(list, key)
  local values = {}
  for position, entry in ipairs(list) do values[position] = entry[key] == nil and "none" or entry[key] end
  return values
end

local function floats(length) return checks.context:create_buffer(cl.array("float", length)) end

describe("Kernel:counts", function()
  it("gives the closed forms of a tiled matrix product", function()
    local n, tile = 8, 4
    local counts = count({
      "float product(float a, float b) { return a * b; }",
      "float unused(global float *p) { return p[0] + 1; }",
      "kernel void k(global const float *a, global const float *b, global float *c, int n) {",
      "  local float ta[4][4], tb[4][4];",
      "  int x = get_global_id(0), y = get_global_id(1), lx = get_local_id(0), ly = get_local_id(1);",
      "  for (int t = 0; t < n; t += 4) {",
      "    ta[ly][lx] = a[y * n + t + lx];",
      "    tb[ly][lx] = b[x * n + t + ly];",
      "    barrier(CLK_LOCAL_MEM_FENCE);",
      "    for (int i = 0; i < 4; i++)",
      "      c[y * n + x] += product(ta[ly][i], tb[i][lx]) / sizeof(c[0] + 1.0f * n);",
      "    barrier(CLK_LOCAL_MEM_FENCE);",
      "  }",
      "}" }, { n, n }, floats(n * n), floats(n * n), floats(n * n), n, { local_work_size = { tile, tile } })

    local items, tiles, steps = n * n, n * n * n // tile, n * n * n
    assert.same({ 8 * tiles + 4 * steps, 4 * steps, 8 * steps, 8 * tiles, 3 * steps, 2 * tiles },
      { counts.global_read_bytes, counts.global_written_bytes, counts.local_read_bytes, counts.local_written_bytes,
        counts.flops, counts.barriers })
    assert.same({ 1, 5, 6, 7, 8, 9, 10, 11, 12 }, field_of(counts.lines, "line"))
    assert.same({ steps, items, items, tiles, tiles, tiles, tiles, steps, tiles }, field_of(counts.lines, "runs"))
    assert.same({ "none", 4, "none", 4 * n, 4, "none", "none" }, field_of(counts.accesses, "stride"))
    assert.same({ argument = 3, read = { 0, 4 * items }, written = { 0, 4 * items } }, counts.ranges[3])
  end)

  it("counts each outcome of each condition, and what follows a jump", function()
    local counts = count({
      "kernel void k(global int *a) { int g = get_global_id(0);",
      "  if (g >= 8) return;",
      "  switch (g) { case 0: case 1: a[g]++; case 2: break; case 9: a[g]--; }",
      "  a[g] = g > 5 && a[g] ? a[8] : 0;",
      "  do { if (g < -1.5f)",
      "    a[g] = 7; } while (0); }" }, 10, checks.ints(10))

    assert.same({ "if", "switch", "?:", "&&", "if" }, field_of(counts.conditions, "kind"))
    assert.same({ { 2, 8 }, { 1, 1, 1, 0, 5 }, { 2, 6 }, { 2, 6 }, { 0, 8 } }, field_of(counts.conditions, "taken"))
    assert.same({ 13, 11, 4 * (2 + 2 + 2) }, { counts.branches, counts.branches_taken, counts.global_read_bytes })
    assert.same({ 10, 10, 8, 8, 8, 0 }, field_of(counts.lines, "runs"))
    assert.same({ { 0, 9 }, { 0, 7 }, { 0, 7 } }, field_of(counts.comparisons, "left"))
    assert.same({ { 8, 8 }, { 5, 5 }, { -1.5, -1.5 } }, field_of(counts.comparisons, "right"))
  end)

  it("counts vectors, atomics, copies and masked work-items", function()
    local counts = count({
      "kernel void k(global float *f, global int *a) { local int t[4], total; int l = get_local_id(0);",
      "  event_t e = async_work_group_copy(t, a, 4, 0); wait_group_events(1, &e);",
      "  float4 v = vload4(l, f); f[16 + get_global_id(0)] = dot(fma(v, v, v), v);",
      "  for (int i = 0; i < 2; i++) { barrier(CLK_LOCAL_MEM_FENCE); if (i && l) break;",
      "    atomic_xchg(&total, 1); } }" }, 8, floats(24), checks.ints(4), { local_work_size = 4 })

    assert.same({ 2 * 16 + 8 * 16, 8 * (8 + 7), 16, 10, 2 * 16 + 10 * 4 },
      { counts.global_read_bytes, counts.flops, counts.barriers, counts.atomics, counts.local_written_bytes })
  end)

  it("counts the lanes of a vector that are set, and all of one that is read", function()
    local counts = count({
      "kernel void k(global float4 *v) {",
      "  v[0].x = 1;",
      "  v[1].xyz = 2;",
      "  v[2].lo.y += 3;",
      "  v[3][1] = v[0].w; }" }, 1, checks.context:create_buffer(cl.array("float4", 4)))

    assert.same({ 0, 0, 16, 16 }, field_of(counts.lines, "global_read_bytes"))
    assert.same({ 4, 12, 4, 4 }, field_of(counts.lines, "global_written_bytes"))
  end)

  it("gives the range that a launch tried to use, and leaves its fault for the next wait", function()
    local kernel = checks.build({ "kernel void k(global int *a) { for (int i = -2; i < 6; i++) a[i] = 1; }" },
      { counts = true }).k
    assert.error_matches(function() kernel:counts() end, "no counts until it is launched")

    local margin = checks.queue.device.mem_base_addr_align // 8
    kernel(checks.queue, 1, checks.ints(margin):create_sub_buffer(margin, 16))
    assert.same({ -8, 24 }, kernel:counts().ranges[1].written)
    assert.error_matches(function() checks.queue:finish() end, "wrote a%[%-2%]")
  end)

  it("says how to get counts", function()
    local kernel = checks.build({ "kernel void k(global int *a) { }" }, { check_bounds = true }).k
    assert.error_matches(function() kernel:counts() end, "build it with counts")
  end)
end)
