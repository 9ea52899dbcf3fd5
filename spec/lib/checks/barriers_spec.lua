-- A barrier that only some work-items of a group reach is a fault, and never a hang. Work-items that differ
-- only where no barrier is reached are not blamed, and compute what they would without checks.
local checks = require "spec.lib.checks.support"
local fixture = require "spec.support.opencl"

local HELPERS = [[
  #define WAIT barrier(CLK_LOCAL_MEM_FENCE)
  int sum(local int *t, int v) { int l = get_local_id(0); t[l] = v; WAIT; v = t[0] + t[7]; WAIT; return v; }
  const int early(int l, int n) { if (l > 7 - n) return -1; WAIT; for (int i = 0; ; i++) { WAIT; if (i) return l; } }]]
local BODY_LINE = 5

-- Each body is correct for n = 0, where it leaves `r` as the function says. For n = 1, which a GPU is spared,
-- `item` misses a barrier.
local CASES = {
  { "if (l < 8 - n) WAIT; r = l;", item = 7, function(l) return l end },
  { "if (l == 3 * n - 1) return; WAIT; r = 1;", item = 2, function() return 1 end },
  { "if (l & n) { WAIT; } else { r = 2; WAIT; }", item = 0, function() return 2 end },
  { "for (int i = 0; i < 2 + l * n; i++) { r += i; WAIT; }", item = 0, function() return 1 end },
  { "int i = 0; while (i < 3) { if (n && l == 5) break; WAIT; r += ++i; }", item = 5, function() return 6 end },
  { "int i = 0; do { if (n && l == 4) continue; WAIT; r++; } while (++i < 3);", item = 4, function() return 3 end },
  { "if (l >= n) r = sum(t, l);", item = 0, function() return 7 end },
  { "r = early(l, n);", item = 7, line = 3, function(l) return l end },
  { "r = 1; l < 8 - n ?: (r = 0); if (r) WAIT;", item = 7, function() return 1 end },
  -- For n = 1 the others wait for a work-item that has left.
  { "t[l] = 0; do { WAIT; if (l == 0) t[0]++; WAIT; r = t[0]; } while (r < 2 + n * l);", item = 0,
    function() return 2 end },
  -- In these the work-items part ways for n = 0 too.
  { "if (l < 4) { r = 5; if (n) WAIT; }", item = 4, function(l) return l < 4 and 5 or 0 end },
  { "for (int i = 0; i < 2 + n; i++) { WAIT; if (i * 8 + l >= 11) break; r++; }", item = 3,
    function(l) return l < 3 and 2 or 1 end },
  { "for (int i = 0; i < 2; i++) { WAIT; if (l & 1) continue; r += l; if (n) WAIT; }", item = 1,
    function(l) return l & 1 == 0 and 2 * l or 0 end },
}

local function build(body)
  return checks.build({ HELPERS,
    "kernel void k(global int *out, int n) { local int t[8]; int l = get_local_id(0), r = 0;",
    body, "out[get_global_id(0)] = r; }" }, { check_bounds = true }).k
end

describe("a checked kernel's barriers", function()
  for _, case in ipairs(CASES) do
    it(case[1], function()
      local kernel, out = build(case[1]), checks.ints(16)
      if not checks.on_gpu then
        local fault = checks.fault_of(kernel, 16, out, 1, { local_work_size = 8 })
        assert.same({ "barrier_divergence", case.line or BODY_LINE, { case.item } },
          { fault.fault, fault.line, fault.work_item })
      end

      assert.is_nil(checks.fault_of(kernel, 16, out, 0, { local_work_size = 8 }))
      for position, value in ipairs(checks.read(out)) do assert.equal(case[2]((position - 1) % 8), value) end
    end)
  end

  it("leave the global ids as they are, with an offset too", function()
    local source = { HELPERS, "kernel void k(global int *out) { local int t[8]; int l = get_local_id(0);",
      "if (l >= 0) sum(t, l); out[get_global_linear_id()] = 100 * get_global_id(1) + get_global_id(0); }" }
    if not fixture.has_version(3) then return pending "the device has no OpenCL 3.0" end

    local kernel, out = checks.build(source, { options = "-cl-std=CL3.0", check_bounds = true }).k, checks.ints(32)
    local launch = { local_work_size = { 8, 1 }, global_work_offset = { 3, 5 } }
    assert.is_nil(checks.fault_of(kernel, { 16, 2 }, out, launch))
    for position, value in ipairs(checks.read(out)) do
      assert.equal(100 * (5 + (position - 1) // 16) + 3 + (position - 1) % 16, value)
    end
  end)

  it("end a loop that only one work-item would never leave", function()
    if checks.on_gpu then return pending(checks.NOT_ON_GPU) end
    local kernel = checks.build({ "kernel void k(global int *a) {",
      "for (int i = 0; i < 50000 * (get_local_id(0) == 0) + 1; i++) barrier(CLK_LOCAL_MEM_FENCE); }" },
      { check_bounds = true, max_iterations = 10000 }).k
    local fault = checks.fault_of(kernel, 2, checks.ints(1), { local_work_size = 2 })
    assert.same({ "barrier_divergence", 2 }, { fault.fault, fault.line })
  end)

  it("are refused with the reason where their paths cannot be followed", function()
    assert.error_matches(function() build "switch (l) { case 0: WAIT; }" end, "k.cl:5: a barrier in a switch")
    assert.error_matches(function() build "if (l) goto end; WAIT; end:;" end, "k.cl:5: a goto across a barrier")
    assert.error_matches(function() build "r = l && sum(t, l);" end, "k.cl:5: a barrier inside")
    assert.is_true(build("switch (n) { case 0: WAIT; }").checked)
  end)
end)
