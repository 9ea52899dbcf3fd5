-- Lua code that runs in the middle of one of our calls. A sanitizer sees what these would break.
local drivers = require "spec.support.drivers"
local support = require "spec.support"

-- `during(call, intruder)` runs the intruder as a finalizer wherever the call lets the collector work.
local PRELUDE = [[
  local cl = require "opencl"
  local context = cl.create_some_context()
  local queue, buffer = context:create_command_queue(), context:create_buffer("int", { 1, 2 })
  local function during(call, intruder)
    local over, refusal
    local function arm()
      setmetatable({}, { __gc = function()
        if over then return end
        local ok, err = true, nil
        if debug.getinfo(2, "S").what == "C" then ok, err = pcall(intruder) end
        refusal = refusal or not ok and err.message
        arm()
      end })
    end
    arm()
    collectgarbage("incremental", 1, 400, 40)
    collectgarbage()
    local result = call()
    over = true
    return result, refusal
  end
]]

local function prints(expected, source)
  local result = support.script(PRELUDE .. source)
  assert.matches(expected, result.stdout, result.stderr)
  assert.equal(0, result.status, result.stderr)
end

describe("a finalizer", function()
  it("cannot rebuild a program under a call that is reading it", function()
    prints("^true\t.*finalizer cannot build", [[
      local name = ("k"):rep(100)
      local source = {}
      for i = 1, 20 do source[i] = ("kernel void %s%d() {}"):format(name, i) end
      local program = context:create_program_with_source(source):build()
      local label = tostring(program)
      print(during(function() return tostring(program) == label end, function() program:build() end))]])
  end)

  it("cannot unmap a view under a call that is reading it", function()
    prints("^%[1 2%]\t.*finalizer cannot unmap", [[
      local _, view = queue:enqueue_map_buffer(buffer)
      print(during(function() return tostring(view) end,
        function() queue:enqueue_unmap_mem_object(buffer, view) end))]])
  end)

  it("that brings back a collected object does not free it under a call", function()
    prints("^262144\t.*released", [[
      local revived
      collectgarbage("incremental", 100, 4, 1)
      collectgarbage()
      collectgarbage("stop")
      do
        local dying, others = context:create_buffer("int", 1 << 18), {}
        for i = 1, 100 do others[i] = setmetatable({}, { __gc = function() end }) end
        setmetatable({}, { __gc = function() revived = dying end })
      end
      repeat collectgarbage("step", 0) until revived
      collectgarbage("restart")
      print(#queue:read(revived), revived)]])
  end)

  it("may use the queue while a launch collects to find device memory", function()
    if support.driver ~= "oclgrind" then return pending("the fake driver stands on Oclgrind") end
    local out_of_memory = drivers.with(drivers.watched, { FAKE_ICD_CODE = -4 })
    assert.equal("clEnqueueNDRangeKernel\ttrue\t[2 2]\n", drivers.output(out_of_memory, PRELUDE .. [[
      local driver, finalized = require "fake_icd", false
      local kernel = context:create_program_with_source "kernel void k(global int *a) { a[0]++; }":build().k
      kernel(queue, 1, buffer)
      queue:write(buffer, { 1, 2 })
      collectgarbage("stop")
      setmetatable({}, { __gc = function() finalized = queue:enqueue_marker() ~= nil end })
      driver.fail(1)
      kernel(queue, 1, buffer):wait()
      print(driver.failed(), finalized, queue:read(buffer))]]))
  end)
end)

describe("a callback", function()
  it("may empty the wait list of the call that it interrupts", function()
    prints("^%[1 2%]", [[
      local array, gate = cl.array("int", 2), context:create_user_event()
      local list = { queue:enqueue_marker() }
      queue:enqueue_marker():set_callback(function()
        list[1] = nil
        collectgarbage()
        gate:set_status()
      end)
      context:create_command_queue():read(buffer, array, { blocking = false, event_wait_list = gate })
      print(queue:read(buffer, array, { event_wait_list = list }))]])
  end)
end)
