local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local helper = require "spec.support.worker"

local array, good = core.array, helper.good
local ON_POCL = drivers.real_platform == "portable"

local SOURCE = [[
kernel void copy(global int *out, global const int *in, int to, int from) {
  int i = get_global_id(0);
  out[i + to] = in[i + from];
}
kernel void scatter(global int *out, int stride) { out[get_global_id(0) * stride] = 1; }
kernel void wide(global float *a, int at) { ((global float4 *)a)[at] *= 2; }
kernel void stuck(global volatile int *a) { while (a[1] == 0) {} }
kernel void divide(global int *a) { a[0] = 7 / a[1]; }
]]

local function summary(reply)
  local found = {}
  for i, it in ipairs(good(reply).overruns or {}) do found[i] = it.message:match("^kernel %S+ (%S+ %S+),") end
  return table.concat(found, ", ")
end

local function copier(run)
  return function(items, out, input, to, from, extra)
    return run("copy", items, { array("int", out), array("int", input), to or 0, from or 0 }, extra)
  end
end

describe("guard pages", function()
  local run, worker, copy
  setup(function()
    run, worker = helper.runner(SOURCE)
    copy = copier(run)
  end)
  teardown(function() worker:release() end)

  it("name the kernel, the argument and the element", function()
    local reply = good(copy(128, 64, 128))
    assert.same({ { argument = 1, name = "out", count = 64, write = true, element = 64, lowest = 0, highest = 127,
      message = "kernel copy wrote out[64], but out has 64 elements" } }, reply.overruns)
    assert.is_nil(reply.outputs)
  end)

  for _, count in ipairs { 4, 1020, 1024, 1028 } do
    it(("catch one element past either end of %d, and nothing inside"):format(count), function()
      assert.equal("", summary(copy(count, count, count)))
      assert.equal(("wrote out[%d]"):format(count), summary(copy(count, count, count, 1, 0)))
      assert.equal(("read in[%d]"):format(count), summary(copy(count, count, count, 0, 1)))
      assert.equal("wrote out[-1]", summary(copy(count, count, count, -1, 0)))
      assert.equal("read in[-1]", summary(copy(count, count, count, 0, -1)))
    end)
  end

  it("reach as far as an int does", function()
    assert.equal("wrote out[2147483647]", summary(copy(1, 1, 1, 0x7fffffff, 0)))
    assert.equal("read in[-2147483648]", summary(copy(1, 1, 1, 0, -0x80000000)))
  end)

  it("show every overrun of a run, the same each time, in one process", function()
    local starts = worker.starts
    for _ = 1, 30 do
      local reply = copy(4096, 100, 4096, 0, -3)
      -- Only POCL lets us run the work-groups one after another, so elsewhere any may be the first to stray.
      assert.matches(ON_POCL and "^wrote out%[100%], read in%[%-3%]$" or "^wrote out%[%d+%], read in%[%-%d%]$",
        summary(reply))
      assert.equal(4095, reply.overruns[1].highest)
      assert.is_true(reply.overruns[2].lowest <= -3)
    end
    assert.equal(starts, worker.starts)
  end)

  it("raise no false alarm for a cast that needs alignment, and still see its writes", function()
    local reply = good(run("wide", 1, { array("float", { 1, 2, 3, 4, 5 }), 0 }))
    assert.same({ 2, 4, 6, 8, 5 }, reply.outputs[1]:totable())
    local starts = worker.starts
    assert.equal("wrote a[5]", summary(run("wide", 1, { array("float", 5), 1 })))
    assert.equal(starts, worker.starts)
  end)

  it("give up a kernel that strays over too many pages", function()
    local reply = run("scatter", 20000, { array("int", 1), 1024 })
    assert.matches("^wrote out", summary(reply))
    assert.is_true(reply.damaged)
    assert.equal("", summary(copy(4, 4, 4)))
  end)

  it("report the overrun of a kernel that then never ends", function()
    local reply = run("stuck", 1, { array("int", 1) })
    assert.equal("read a[1]", summary(reply))
    if reply.device.platform == "rusticl" then return pending("rusticl's CPU device ends a long loop itself") end
    assert.is_true(reply.damaged)
  end)

  it("do not launch twice a kernel that would remember it", function()
    if drivers.real == "rusticl" then return pending("rusticl aborts on a variable at program scope") end
    local extra = { options = "-cl-std=CL2.0", source = "global int n = 0; kernel void k(global int *a) { *a = ++n; }" }
    for _ = 1, 2 do
      local reply = run("k", 1, { array("int", 1) }, extra)
      if reply.error and reply.error.kind == "build" then return pending("the device has no OpenCL C 2.0") end
      assert.equal(1, good(reply).outputs[1][1])
    end
  end)

  it("keep the worker after a kernel that has only constants", function()
    local extra = { source = "constant int n[] = { 5, 7 }; kernel void k(global int *a) { *a = n[*a]; }" }
    local reply = good(run("k", 1, { array("int", { 1 }) }, extra))
    assert.same({ 7 }, { reply.outputs[1][1], reply.damaged })
  end)

  it("see integer division by zero", function()
    if not ON_POCL then return pending("this driver keeps a division from trapping") end
    assert.is_true(good(run("divide", 1, { array("int", { 0, 0 }) })).division_by_zero)
    assert.is_nil(good(run("divide", 1, { array("int", { 0, 1 }) })).division_by_zero)
  end)

  it("can be turned off", function()
    assert.equal(4, #good(copy(8, 4, 4, -1, 0, { guard = false })).outputs[1])
    assert.is_nil(good(run("divide", 1, { array("int", 2) }, { guard = false })).division_by_zero)
    assert.equal("crash", copy(1, 1, 1, 0x7fffffff, 0, { guard = false }).error.kind)
  end)
end)

describe("margins", function()
  it("show stray writes, even of what another margin held", function()
    local run, worker <close> = helper.runner(SOURCE, { margins = true })
    local copy = copier(run)
    local reply = good(run("copy", 2, { array("int", 2), array("int", { 5, 6 }), 0, 0 }, { runs = 2 }))
    assert.same({ 5, 6 }, reply.outputs[1]:totable())
    reply = copy(8, 5, 5)
    assert.equal("wrote out[5]", summary(reply))
    assert.same({ 7, true }, { reply.overruns[1].highest, reply.damaged })
    assert.equal("wrote out[-1]", summary(copy(4, 4, 4, -1, 0)))
    assert.equal(2, worker.starts)
  end)
end)

describe("Oclgrind", function()
  it("names overruns as the guard pages do", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    local run, _ <close> = helper.runner(SOURCE, helper.oclgrind)
    local copy = copier(run)
    assert.equal("", summary(copy(4, 4, 4)))
    local reply = copy(128, 64, 128, 0, -3)
    assert.equal("wrote out[64], read in[-1]", summary(reply))
    assert.same({ 127, -3 }, { reply.overruns[1].highest, reply.overruns[2].lowest })
    assert.is_nil(good(copy(128, 64, 128, 0, 0, { guard = false })).findings)
  end)
end)
