-- check_races names both accesses of a data race, and passes what barriers and atomics order.
local checks = require "spec.lib.checks.support"
local fixture = require "spec.support.opencl"

local HEAD = [[
  #define WAIT barrier(CLK_LOCAL_MEM_FENCE)
  typedef struct { int x, y; } pair; void put(global int *to, int v) { *to = v; }
  kernel void k(global int *a, global int *b, local int *d, int n) {
  local int t[8], one; int l = get_local_id(0), g = get_global_id(0);]]
local FIRST_LINE = 5

local function build(lines)
  return checks.build({ HEAD, table.concat(lines, "\n"), "}" }, { check_races = true }).k
end

local function race_of(kernel, n, a, b)
  local d = require("opencl").local_memory(32)
  return checks.fault_of(kernel, 32, a or checks.ints(64), b or checks.ints(64), d, n, { local_work_size = 8 })
end

-- Each is free of races for n = 0. For n = 1 it has one on `name`, between its first line and its last.
local CASES = {
  { name = "t", "t[l] = g;", "if (!n) WAIT; a[g] = t[7 - l];" },
  { name = "t", "t[l] = g; WAIT; a[g] = t[7 - l];", "if (!n) WAIT; t[l] = 0;" },
  { name = "d", "d[l] = g;", "if (n) barrier(CLK_GLOBAL_MEM_FENCE); else WAIT; a[g] = d[l ^ 1];" },
  { name = "one", "if (l == 0) one = g;", "if (!n) WAIT; a[g] = one;" },
  { name = "a", "a[g] = l;", "barrier(CLK_GLOBAL_MEM_FENCE); b[g] = a[g ^ (n ? 8 : 1)];" },
  { name = "a", "a[g] = l;", "if (n) WAIT; else barrier(CLK_GLOBAL_MEM_FENCE); b[g] = a[g ^ 1];" },
  { name = "a", "a[0] = 5 + n * (g == 31);" },
  { name = "a", "a[n ? 0 : g] += 0;" },
  { name = "a", "vstore2((int2)(3, n * g), 0, a);" },
  { name = "a", "*(global int2 *)a = (int2)(n * g);" },
  { name = "a", "((global char *)a)[g >> n] = g;" },
  { name = "a", "global pair *p = (global pair *)a; if (g & 1) p[g / 2].x = 1;",
    "else if (n) b[g] = p[g / 2].x; else p[g / 2].y = 2;" },
  -- Equal structs may differ in their padding.
  { name = "a", "struct s { char c; int i; } v; *(int *)&v = g; v.c = 1; v.i = n * g; *(global struct s *)a = v;" },
  { name = "a", "*(global int *global *)a = b + n * g;" },
  { name = "a", "b[g] = 4 * fract(1.5f + n * g, (global float *)a);" },
  { name = "a", "if (g == 0 && n) a[0] = 0;", "atomic_add(a, g);" },
  { name = "t", "t[l] = 0; WAIT; atomic_inc(&t[g % 3]);", "if (!n) WAIT; a[g] = t[l];" },
  { name = "b", "int at = atomic_inc(a); b[at >> n] = g;" },
  { name = "d", "event_t e = async_work_group_copy(d, a, 8, 0);",
    "if (n) b[g] = d[l]; wait_group_events(1, &e); b[g] = d[l];" },
  -- The last group to arrive reads what the others have written.
  { name = "b", "if (l == 0) { b[g] = g; mem_fence(CLK_GLOBAL_MEM_FENCE);",
    "if (n ? g == 0 : atomic_inc(a) == 3) b[40] = b[0] + b[8] + b[16] + b[24]; }" },
}

describe("check_races", function()
  if not table.concat(fixture.device.extensions, " "):find "cl_khr_int64_extended_atomics" then
    it("is refused on a device without 64-bit atomics", function()
      assert.error_matches(function() build { "" } end, "needs cl_khr_int64_extended_atomics")
    end)
    return
  end

  for _, case in ipairs(CASES) do
    it(table.concat(case, " "), function()
      local kernel = build(case)
      assert.is_nil(race_of(kernel, 0))

      local race = race_of(kernel, 1)
      assert.same({ "data_race", case.name }, { race.fault, race.name })
      assert.same({ FIRST_LINE, FIRST_LINE + #case - 1 },
        { math.min(race.line, race.other_line), math.max(race.line, race.other_line) })
      assert.are_not.same(race.work_item, race.other_work_item)
    end)
  end

  it("names both work-items and both lines", function()
    local kernel = checks.build({ "kernel void k(global int *a) { int x = get_global_id(0), y = get_global_id(1);",
      "if (x == 11 && y == 22) a[3] = 1;", "if (x == 14 && y == 21) a[0] = a[3]; }" }, { check_races = true }).k
    local race = checks.fault_of(kernel, { 8, 4 }, checks.ints(4),
      { local_work_size = { 4, 2 }, global_work_offset = { 10, 20 } })
    local write = "k.cl:2: work-item (11, 22) wrote a[3], which work-item (14, 21) of another work-group read at k.cl:3"
    local read = "k.cl:3: work-item (14, 21) read a[3], which work-item (11, 22) of another work-group wrote at k.cl:2"
    assert.equal(race.write and write or read, race.message)
    assert.same({ "global", 3, not race.write }, { race.space, race.index, race.other_write })
  end)

  it("sees that two arguments are one buffer, even if one is only read", function()
    local kernel, both = build { "put(a + g, b[g + 1]);" }, checks.ints(64)
    assert.is_nil(race_of(kernel, 0))
    assert.equal("data_race", race_of(kernel, 0, both, both).fault)
  end)

  it("passes a sum of floats by compare-and-exchange", function()
    local kernel, total = build { "int old; do old = a[0]; while (atomic_cmpxchg(a, old, old + g) != old);" },
      checks.ints(64)
    assert.is_nil(race_of(kernel, 0, total))
    assert.equal(31 * 32 // 2, checks.read(total)[1])
  end)

  it("reports another fault before a race, and names the race too", function()
    local fault = race_of(build { "a[0] = g;", "if (g == 31) a[1] = 1 / n;" }, 0)
    assert.same({ "division_by_zero", FIRST_LINE + 1 }, { fault.fault, fault.line })
    assert.is_nil(fault.other_line)
    assert.matches("by zero; a data race may be the cause: k.cl:5: work%-item %d+ wrote a%[0%]", fault.message)
  end)

  it("starts each launch afresh, and serves more groups than run at once", function()
    local kernel = checks.build({ "kernel void k(global int *a, int by) { local int t[4]; int l = get_local_id(0);",
      "t[l] = l; barrier(CLK_LOCAL_MEM_FENCE); a[(get_global_id(0) + by) % get_global_size(0)] += t[3 - l]; }" },
      { check_races = true }).k
    local a = checks.ints(1024)
    for by = 0, 2 do kernel(checks.queue, 1024, a, by, { local_work_size = 4 }) end
    assert.is_nil(checks.fault_of(kernel, 1024, a, 7, { local_work_size = 4 }))
  end)
end)
