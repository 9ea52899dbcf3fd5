local cl = require "opencl"
local fixture = require "spec.support.opencl"
local support = require "spec.support"
local context, raises = fixture.context, support.raises

describe("an event", function()
  local queue, buffer
  before_each(function()
    queue, buffer = context:create_command_queue { profiling = true }, context:create_buffer("int", 2)
  end)

  it("tells its command's status and times", function()
    local event = queue:enqueue_fill_buffer(buffer, 1):wait()
    assert.same({ "complete", "fill_buffer" }, { event.status, event.command_type })
    assert.equal(event.profiling_command_end - event.profiling_command_start, event.duration)
    assert.is_true(rawequal(queue, event.command_queue))
    assert.equal("#<OpenCL::Event: fill_buffer, complete>", tostring(event))
    raises("value", function() return context:create_command_queue():enqueue_marker().duration end, "profiling")
    raises("value", function() event:set_status() end, "user event")
  end)

  it("of the user's holds commands back until it is set", function()
    local gate = context:create_user_event()
    local write = queue:write(buffer, { 1, 2 }, { blocking = false, event_wait_list = { gate } })
    local array = queue:read(buffer, { blocking = false })
    queue:flush()
    assert.is_not.equal("complete", write.status)
    gate:set_status("complete")
    assert.same({ 1, 2 }, array:totable())
    raises("value", function() gate:set_status() end, "ended already")
  end)

  it("refuses a wait that could never end", function()
    local gate = context:create_user_event()
    local held = queue:enqueue_marker_with_wait_list(gate)
    local other = context:create_command_queue()
    local array = other:read(buffer, { blocking = false, event_wait_list = held })
    for _, wait in ipairs {
      function() gate:wait() end,
      function() queue:finish() end,
      function() queue:enqueue_barrier():wait() end,
      function() return array[1] end,
    } do
      raises("value", wait, "for ever")
    end
    gate:set_status()
    assert.equal(0, array[1])
    queue:finish()
  end)

  it("that fails, fails the commands that wait for it", function()
    local gate = context:create_user_event()
    local event, array = queue:enqueue_read_buffer(buffer, nil, { blocking = false, event_wait_list = gate })
    local seen
    event:set_callback(function(_, status) seen = status end)
    gate:set_status(-5)
    raises("opencl", function() event:wait() end, "failed")
    raises("opencl", function() return array[1] end, "failed")
    assert.is_true(seen < 0)
    assert.is_true(event.status < 0)
    assert.equal(-5, gate.status)
    raises("opencl", function() queue:enqueue_marker { event_wait_list = gate } end, "has failed")
  end)

  it("is not needed for a blocking transfer of an array that another queue is still filling", function()
    local other, copy = context:create_command_queue(), context:create_buffer("int", 2)
    local gate = context:create_user_event()
    queue:write(buffer, { 1, 2 })
    local array = queue:read(buffer, { blocking = false, event_wait_list = gate })
    other:enqueue_marker():set_callback(function() gate:set_status() end)
    other:write(copy, array)
    assert.same({ 1, 2 }, other:read(copy):totable())
  end)

  it("orders the commands of an out-of-order queue", function()
    if not fixture.device.queue_properties.out_of_order_exec_mode_enable then
      return raises("unsupported", function() context:create_command_queue { out_of_order = true } end, "out-of-order")
    end
    local loose = context:create_command_queue { out_of_order = true }
    local copy = context:create_buffer("int", 2)
    local fill = loose:enqueue_fill_buffer(buffer, 3)
    loose:enqueue_copy_buffer(buffer, copy, { event_wait_list = fill })
    loose:enqueue_barrier()
    assert.same({ 3, 3 }, loose:read(copy):totable())
    cl.wait_for_events { fill, loose:enqueue_wait_for_events { fill } }
    support.raises("value", function() cl.wait_for_events(fill, fill) end, "too many arguments")
  end)

  describe("has callbacks, which", function()
    it("run once, on this thread, at a wait or a poll", function()
      local gate, calls = context:create_user_event(), {}
      gate:set_callback("complete", function(event, status) calls[#calls + 1] = { event, status } end)
      cl.poll()
      gate:set_status()
      assert.same({}, calls)
      cl.poll()
      cl.poll()
      assert.same({ { gate, "complete" } }, calls)
    end)

    it("fall due for a script that only polls", function()
      local called, deadline = false, os.time() + 60
      queue:enqueue_fill_buffer(buffer, 1):set_callback(function() called = true end)
      repeat cl.poll() until called or os.time() > deadline
      assert.is_true(called)
    end)

    it("hear that a user event has failed when it is released while open", function()
      local seen
      context:create_user_event():set_callback(function(_, status) seen = status end):release()
      cl.poll()
      assert.is_true(seen < 0)
    end)

    it("keep their event alive", function()
      local called = false
      queue:enqueue_fill_buffer(buffer, 1):set_callback(function() called = true end)
      collectgarbage()
      queue:finish()
      assert.is_true(called)
    end)

    it("may end the user event that a wait is held by", function()
      local gate = context:create_user_event()
      queue:enqueue_fill_buffer(buffer, 6):set_callback(function() gate:set_status() end)
      assert.same({ 6, 6 }, queue:read(buffer, { event_wait_list = gate }):totable())
    end)

    it("raise from the wait that ran them, and may release what it uses", function()
      queue:enqueue_marker():set_callback(function()
        queue:release()
        error("oops")
      end)
      raises("value", function() queue:finish() end, "callback", "oops")
      raises("value", function() queue:finish() end, "released")
    end)
  end)
end)
