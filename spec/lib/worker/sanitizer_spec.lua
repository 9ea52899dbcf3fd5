local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local helper = require "spec.support.worker"

local array, good = core.array, helper.good

local SOURCE = [[
kernel void clean(global int *a) { a[get_global_id(0)] = 1; }
kernel void stray(global int *a) {
  a[get_global_id(0) + 1] = 1;
}
kernel void race(global int *a) {
  if (get_global_id(0) == 0) a[0] = 1;
  if (get_global_id(0) == 1) a[1] = a[0];
}
kernel void diverge(global int *a) {
  if (get_local_id(0) == 1) barrier(CLK_LOCAL_MEM_FENCE);
}
kernel void spill(global int *a, local int *t) { t[get_local_id(0)] = 1; }
]]

describe("sanitizing", function()
  if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end

  local run, worker
  setup(function() run, worker = helper.runner(SOURCE, { sanitize = true }) end)
  teardown(function() worker:release() end)

  it("finds Oclgrind, though it is no registered platform", function()
    local reply = good(run("clean", 4, { array("int", 4) }))
    assert.is_true(reply.device.simulator)
    assert.is_nil(reply.findings)
    assert.same({ 1, 1, 1, 1 }, reply.outputs[1]:totable())
  end)

  it("gives an invalid access its line, once", function()
    assert.same({ { kind = "invalid_access", file = "k.cl", line = 3, code = "a[get_global_id(0) + 1] = 1;",
      message = "k.cl:3: invalid write of size 4 in global memory" } },
      good(run("stray", 8, { array("int", 4) })).findings)
  end)

  it("sees local memory, which guard pages do not", function()
    assert.matches("k.cl:12: invalid write of size 4 in local memory",
      good(run("spill", 4, { array("int", 4), { bytes = 8 } })).findings[1].message)
  end)

  it("gives a race both its lines", function()
    assert.equal("k.cl:6: read-write data race in global memory, with k.cl:7",
      good(run("race", 4, { array("int", 4) })).findings[1].message)
  end)

  it("finds barrier divergence", function()
    local finding = good(run("diverge", 4, { array("int", 4) })).findings[1]
    assert.same({ "barrier_divergence", 10 }, { finding.kind, finding.line })
  end)

  it("goes on finding after Oclgrind's limit on reports", function()
    for _ = 1, 2 do assert.equal(3, good(run("stray", 24000, { array("int", 4) })).findings[1].line) end
  end)

  it("fails for a kernel that Oclgrind cannot run, and for no other", function()
    local extra = { source = [[void absent(void);
      kernel void unlinked() { absent(); }
      kernel void trap() { __builtin_trap(); }
      kernel void fine() {}]] }
    good(helper.ask(worker, { action = "build", sanitize = true, source = extra.source }))
    assert.matches("never defined", run("unlinked", 1, {}, extra).error.message)
    assert.matches("Oclgrind cannot run this kernel: .*trap", run("trap", 1, {}, extra).error.message)
    good(run("fine", 1, {}, extra))
  end)

  it("shares a worker with other devices, and gives an id that finds it again", function()
    local id = good(run("clean", 4, { array("int", 4) })).device.id
    assert.is_false(good(helper.ask(worker, { action = "choose" })).device.simulator)
    local reply = good(run("race", 4, { array("int", 4) }, { sanitize = false, device = { device = id } }))
    assert.is_true(reply.device.simulator)
    assert.is_nil(reply.findings)
  end)
end)
