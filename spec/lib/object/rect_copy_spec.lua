local fixture = require "spec.support.opencl"
local support = require "spec.support"
local context, device, queue, read = fixture.context, fixture.device, fixture.queue, fixture.read

describe("a region that is copied within one buffer", function()
  local step = device.mem_base_addr_align // 8
  local whole, low, high
  before_each(function()
    whole = context:create_buffer("int", step)
    low, high = whole:create_sub_buffer(step, 32), whole:create_sub_buffer(2 * step, 32)
    queue:write(low, { 1, 2, 3, 4, 5, 6, 7, 8 })
  end)

  it("may change its pitches between sub-buffers", function()
    queue:enqueue_copy_buffer_rect(low, high, { 8, 2 }, { src_origin = 4, src_row_pitch = 16, dst_row_pitch = 12 })
    assert.same({ 2, 3, 0, 6, 7, 0, 0, 0 }, read(high))
    queue:enqueue_copy_buffer_rect(low, high, { 4, 1, 2 }, { src_slice_pitch = 8, dst_slice_pitch = 16 })
    assert.same({ 1, 3, 0, 6, 3, 0, 0, 0 }, read(high))
  end)

  it("waits for its wait list", function()
    local gate = context:create_user_event()
    local copy = queue:enqueue_copy_buffer_rect(low, high, { 4, 2 }, { src_row_pitch = 16, event_wait_list = gate })
    context:create_command_queue():write(low, { 9 })
    gate:set_status()
    assert.equal("copy_buffer_rect", copy:wait().command_type)
    assert.same({ 9, 5, 0, 0, 0, 0, 0, 0 }, read(high))
  end)

  it("may lie between the rows of its source", function()
    queue:enqueue_copy_buffer_rect(low, low, { 4, 2 }, { src_row_pitch = 16, dst_row_pitch = 16, dst_origin = 8 })
    assert.same({ 1, 2, 1, 4, 5, 6, 5, 8 }, read(low))
  end)

  it("must not overlap its source, or change both pitches in the very same buffer", function()
    support.raises("value", function()
      queue:enqueue_copy_buffer_rect(low, whole, { 4, 2 }, { src_row_pitch = 16, dst_origin = step + 12 })
    end, "overlap")
    support.raises("value", function()
      queue:enqueue_copy_buffer_rect(low, low, { 4, 2 }, { src_row_pitch = 8, dst_origin = 16 })
    end, "both pitches")
  end)
end)
