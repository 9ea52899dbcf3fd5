local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local helper = require "spec.support.worker"

local SOURCE = "kernel void spin(global volatile int *a) { while (a[0] == 0) {} }"

-- With guards, an untimed launch may come first, and an endless kernel would never be timed.
local function request(value, runs)
  return helper.request(SOURCE, "spin", 1, { core.array("int", { value }) },
    { runs = runs, guard = false, device = helper.quick.device })
end

describe("timed runs", function()
  it("wait for another process's on the device, without that counting against them, until it ends", function()
    local endless <close> = core.create_worker()
    local waiter <close> = core.create_worker()
    local untimed <close> = core.create_worker()
    for _, worker in ipairs { endless, waiter } do helper.good(helper.ask(worker, request(1, 1))) end
    endless:send(request(0, 1))
    -- Until the endless run has the device, the other's come through.
    local TIMEOUT, deadline = 2, core.clock() + 120
    repeat
      assert.is_true(core.clock() < deadline, "a timed run never had to wait")
      waiter:send(request(1, 3), TIMEOUT)
    until not (core.wait_workers({ waiter }, 1.5 * TIMEOUT) and waiter:receive())
    helper.good(helper.ask(untimed, request(1)))
    endless:stop()
    assert.equal(3, #helper.good(waiter:receive()).kernel_ns)
  end)

  it("do not have another process's warm-up beside them on a GPU", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    local output = drivers.output(drivers.fake, ("local SOURCE = %q"):format(SOURCE) .. [[
      local core, helper = require "opencl.core", require "spec.support.worker"
      local function request(value, extra)
        extra.guard, extra.device = false, { type = "gpu" }
        return helper.request(SOURCE, "spin", 1, { core.array("int", { value }) }, extra)
      end

      local endless <close> = core.create_worker()
      local waiter <close> = core.create_worker()
      helper.good(helper.ask(waiter, request(1, {})))
      endless:send(request(0, { runs = 1 }))
      local deadline = core.clock() + 30
      repeat
        assert(core.clock() < deadline, "a warm-up never had to wait")
        waiter:send(request(1, { warm_up = true }))
      until not (core.wait_workers({ waiter }, 1) and waiter:receive())
      endless:stop()
      print(#helper.good(waiter:receive()).kernel_ns)]])
    assert.equal("1\n", output)
  end)
end)
