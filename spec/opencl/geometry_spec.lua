-- Uneven work-groups, and regions that are copied between parts of one buffer.
local fixture = require "spec.support.opencl"
local support = require "spec.support"
local context, device, queue, read = fixture.context, fixture.device, fixture.queue, fixture.read

describe("a global size that is no multiple of the local size", function()
  local SOURCE = "kernel void sizes(global int *a) { a[get_global_id(0)] = get_local_size(0); }"
  local has_uneven_groups = device.is_simulator or fixture.has_version(2)
  if fixture.has_version(3) then has_uneven_groups = device.non_uniform_work_group_support end
  local NEWER = fixture.has_version(3) and "-cl-std=CL3.0" or "-cl-std=CL2.0"

  local function launch(program)
    local out = context:create_buffer("int", 10)
    program.sizes(queue, 10, out, { local_work_size = 4 })
    return read(out)
  end

  local function refused(program)
    support.raises("value", function() launch(program) end, "global size 10 is not a multiple of local size 4; use 12")
  end

  it("runs from source and from a binary where the device allows it, and else gets the fix", function()
    local program = fixture.build(SOURCE, { options = NEWER })
    local copy = context:create_program_with_binary(device, program:binary(device)):build()
    for _, each in ipairs { program, copy } do
      if has_uneven_groups then
        assert.same({ 4, 4, 4, 4, 4, 4, 4, 4, 2, 2 }, launch(each))
      else
        refused(each)
      end
    end
  end)

  it("gets the fix where the program does not allow it", function()
    refused(fixture.build(SOURCE, { options = "-cl-std=CL1.2" }))
    if has_uneven_groups then refused(fixture.build(SOURCE, { options = NEWER .. " -cl-uniform-work-group-size" })) end
  end)
end)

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
