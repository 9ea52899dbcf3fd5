local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local helper = require "spec.support.worker"
local support = require "spec.support"

local array, ask, good = core.array, helper.ask, helper.good

local SOURCE = [=[
typedef struct { char tag; float weight; } item;
kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }
kernel void kinds(global float *out, constant float *table, local float *scratch, item one, float3 v,
                  global int *none) {
  scratch[get_local_id(0)] = table[1];
  out[get_global_id(0)] = scratch[get_local_id(0)] + one.weight + v.z + (none == 0);
}
kernel void flip(read_only image2d_t in, sampler_t sampler, write_only image2d_t out) {
  int x = get_global_id(0);
  write_imagef(out, (int2)(x, 0), read_imagef(in, sampler, (int2)(2 - x, 0)));
}
kernel void talk(global int *a) { for (int i = 0; i < a[0]; i++) printf("%d%900d\n", i, 7); }
kernel void spin(global volatile int *a) { while (a[0] == 0) {} }
kernel void crash(global ulong *a) { *(global int *)a[0] = 1; }
kernel void roomy(global int *a) {
  volatile int table[4 << 20];
  for (int i = 0; i < 4 << 20; i += 512) table[i] = i;
  a[0] = table[a[0]];
}
]=]

describe("a worker", function()
  local run, worker
  setup(function() run, worker = helper.runner(SOURCE) end)
  teardown(function() worker:release() end)

  it("lists the devices, and chooses one by its id", function()
    local listed = good(ask(worker, { action = "devices" })).devices[1]
    assert.equal("cpu", listed.type)
    assert.same(listed, good(ask(worker, { action = "choose", device = { device = listed.id } })).device)
    local err = ask(worker, { action = "choose", device = { device = "abacus" } }).error
    assert.equal("lookup", err.kind)
    assert.matches(listed.name, err.message, 1, true)
  end)

  it("tells a program's signatures, limits and includes", function()
    local folder <close> = support.folder()
    local header = folder:write("real.h", "typedef short real;\n")
    local reply = good(ask(worker, { action = "build", name = folder.path .. "/k.cl", device = helper.quick.device,
      source = '#include "real.h"\nkernel void k(global real *a) { local int t[8]; t[*a] = 1; *a = t[2]; }' }))
    assert.equal("short", tostring(reply.source.kernels[1].args[1].type))
    -- POCL 6 leaves a kernel's own local arrays out of its count.
    local is_pocl6 = reply.device.driver_version:find("^6%.") and drivers.quick == "pocl"
    assert.equal(is_pocl6 and 0 or 32, reply.kernels.k.local_mem_size)
    assert.same({ { path = header, digest = core.digest("typedef short real;\n") } }, reply.includes)
  end)

  it("reports a syntax error at the user's line", function()
    local reply = ask(worker, { action = "build", name = "bad.cl", source = "\nkernel void k() { oops; }" })
    assert.equal("syntax", reply.error.kind)
    assert.matches("bad.cl:2", reply.error.log, 1, true)
    assert.equal("building", reply.stage)
    assert.equal("cpu", reply.device.type)
  end)

  it("returns new arrays, and leaves the inputs alone", function()
    local input = array("int", { 1, 2, 3, 4 })
    local reply = good(run("twice", 4, { input }))
    assert.same({ 2, 4, 6, 8 }, reply.outputs[1]:totable())
    assert.same({ 1, 2, 3, 4 }, input:totable())
    assert.equal(32, reply.transferred_bytes)
  end)

  for _, size in ipairs { 5, 9 * 1024 * 1024 + 1 } do
    it(("starts each timed run from the same %d inputs"):format(size), function()
      local input = array("int", size)
      input[1], input[4], input[size] = 3, 5, 7
      local reply = good(run("twice", 4, { input }, { runs = 3 }))
      local output = reply.outputs[1]
      assert.equal(3, #reply.kernel_ns)
      assert.same({ 6, 10, 7, 2 }, { output[1], output[4], output[size], input:changed(output) })
    end)
  end

  it("passes constant, local and null pointers, structs and vectors", function()
    local built = good(ask(worker, { action = "build", name = "k.cl", source = SOURCE }))
    local item = built.source.kernels[2].args[4].type
    local reply = good(run("kinds", 4, { array("float", 4), array("float", { 0, 1000 }), { bytes = 16 },
      array(item, { { tag = 1, weight = 100 } }), array("float3", { 0, 0, 10 }), {} }))
    assert.same({ 1111, 1111, 1111, 1111 }, reply.outputs[1]:totable())
    assert.is_nil(reply.outputs[4])
  end)

  it("passes images and samplers", function()
    local function image(pixels) return { array = array("float4", pixels), width = 4, height = 1 } end
    local reply = good(run("flip", 4, { image { 1, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0, 4, 0, 0, 0 },
      { addressing_mode = "clamp" }, image(4) }))
    assert.equal(array("float4", { 3, 0, 0, 0, 2, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0 }):bytes(), reply.outputs[3]:bytes())
  end)

  it("makes the object model's checks", function()
    local function refusal(...) return run(...).error.message end
    assert.matches("double", refusal("twice", 4, { array("double", 4) }))
    assert.matches("takes 1 argument, not 0", refusal("twice", 4, {}))
    assert.matches("not a multiple", refusal("twice", 6, { array("int", 6) }))
    assert.matches("at least 1", refusal("twice", 4, { array("int", 4) }, { lsize = { 0 } }))
    assert.matches("no kernel called 'thrice'", refusal("thrice", 4, {}))
  end)

  it("refuses a malformed request before it is sent", function()
    local function send(request) return function() worker:send(request) end end
    support.raises("value", send { action = "dance" }, "devices, choose, build or run")
    support.raises("value", send { action = "devices", colour = 1 }, "colour")
    support.raises("value", send { action = "build" }, "'source' is missing")
    support.raises("type", send(helper.request("", "k", 1, {}, { gsize = { 1.5 } })), "gsize")
    support.raises("type", send { action = "choose", device = { name = print } }, "name")
    support.raises("value", function() worker:receive() end, "no request")
    assert.is_false(worker.busy)
  end)

  it("keeps what a kernel prints once, and up to a limit", function()
    assert.matches("^0 +7\n1 +7\n$", good(run("talk", 1, { array("int", { 2 }) }, { runs = 2 })).output)
    local long = good(run("talk", 64, { array("int", { 300 }) }, { lsize = { 1 } }))
    assert.equal(16 << 20, #long.output)
    assert.is_true(long.truncated)
  end)

  it("has the stack for 16 MiB of private memory", function()
    assert.equal(1024, good(run("roomy", 1, { array("int", { 1024 }) })).outputs[1][1])
  end)

  it("ends a kernel that runs out of time, and goes on", function()
    good(run("spin", 1, { array("int", { 1 }) }))
    local err = run("spin", 1, { array("int", 1) }, nil, 1.25).error
    assert.equal("timeout", err.kind)
    assert.equal("kernel spin timed out after 1.25 s", err.message)
    assert.equal(2, good(run("twice", 1, { array("int", { 1 }) })).outputs[1][1])
  end)

  it("does not count starting and building against a run's time", function()
    local folder <close> = support.folder()
    local program = folder:write("late", ('#!/bin/sh\nsleep 3\nexec %s/lib/clobj/worker "$@"\n'):format(support.build))
    os.execute("chmod +x " .. program)
    local late <close> = core.create_worker { program = program }
    good(ask(late, helper.request("kernel void k() {}", "k", 1, {}, helper.quick), 2.5))
  end)

  it("names the signal of a crash, once a fresh process has had it too", function()
    good(run("twice", 1, { array("int", 1) }))
    local starts = worker.starts
    local err = run("crash", 1, { array("ulong", { 16 }) }).error
    assert.same({ "crash", -11 }, { err.kind, err.status })
    assert.matches("kernel crash crashed with SIGSEGV", err.message, 1, true)
    assert.equal(starts + 1, worker.starts)
  end)

  it("is waited for among others", function()
    local slow <close> = core.create_worker()
    local quick <close> = core.create_worker()
    assert.is_nil(core.wait_workers { slow, quick })
    slow:send(helper.request(SOURCE, "spin", 1, { array("int", 1) }))
    quick:send { action = "devices" }
    support.raises("value", function() quick:send { action = "devices" } end, "not been received")
    assert.equal(quick, core.wait_workers { slow, quick })
    good(quick:receive())
    assert.is_nil(core.wait_workers({ slow, quick }, 0.05))
    slow:stop()
    assert.is_false(slow.busy)
  end)
end)
