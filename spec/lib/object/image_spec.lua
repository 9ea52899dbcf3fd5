local cl = require "opencl"
local support = require "spec.support"

local context = cl.create_some_context()
local queue = context:create_command_queue()
local INT = { "r", "signed_int32" }

local function counting(count)
  local list = {}
  for i = 1, count do list[i] = i end
  return list
end

local function pixels(image, options) return queue:read(image, options):totable() end

-- For each type: a shape of 12 pixels, a region, and the pixels that it holds when they count from 1.
local cases = {
  { "image1d", { width = 12 }, { origin = 2, region = 3 }, { 3, 4, 5 } },
  { "image1d_buffer", { width = 12 }, { origin = 2, region = 3 }, { 3, 4, 5 } },
  { "image1d_array", { width = 4, array_size = 3 }, { origin = { 1, 1 }, region = { 2, 2 } }, { 6, 7, 10, 11 } },
  { "image2d", { width = 4, height = 3 }, { origin = { 1, 1 }, region = { 2, 2 } }, { 6, 7, 10, 11 } },
  { "image2d_array", { width = 3, height = 2, array_size = 2 }, { origin = { 1, 1 }, region = { 2, 1, 2 } },
    { 5, 6, 11, 12 } },
  { "image3d", { width = 3, height = 2, depth = 2 }, { origin = { 1, 1 }, region = { 2, 1, 2 } }, { 5, 6, 11, 12 } },
}

for _, case in ipairs(cases) do
  local kind, shape, part, inside = table.unpack(case)

  local function make(data)
    if kind ~= "image1d_buffer" then return context:create_image(INT, shape, { data = data }) end
    return context:create_image(INT, { width = 12, buffer = context:create_buffer(cl.array("int", data or 12)) })
  end

  -- Twelve zeros, but for `value(position)` inside the region.
  local function only_inside(value)
    local list = cl.array("int", 12):totable()
    for _, position in ipairs(inside) do list[position] = value(position) end
    return list
  end
  local function itself(position) return position end

  describe("an " .. kind, function()
    it("starts as zeros or as its data, and is read whole or in part", function()
      assert.equal(kind, make().object_type)
      assert.same(only_inside(function() return 0 end), pixels(make()))
      assert.same(counting(12), pixels(make(counting(12))))
      assert.same(inside, pixels(make(counting(12)), part))
    end)

    it("is written in part", function()
      local image = make()
      queue:write(image, inside, part)
      assert.same(only_inside(itself), pixels(image))
    end)

    it("is filled in part", function()
      local image = make()
      queue:enqueue_fill_image(image, -7, part)
      assert.same(only_inside(function() return -7 end), pixels(image))
    end)

    it("is copied to another", function()
      local image = make()
      queue:enqueue_copy_image(make(counting(12)), image,
        { src_origin = part.origin, dst_origin = part.origin, region = part.region })
      assert.same(only_inside(itself), pixels(image))
    end)

    it("is copied to a buffer and back", function()
      local buffer, image = context:create_buffer("int", #inside + 1), make()
      queue:enqueue_copy_image_to_buffer(make(counting(12)), buffer,
        { src_origin = part.origin, region = part.region, dst_offset = 4 })
      assert.same({ 0, table.unpack(inside) }, queue:read(buffer):totable())
      queue:enqueue_copy_buffer_to_image(buffer, image,
        { src_offset = 4, dst_origin = part.origin, region = part.region })
      assert.same(only_inside(itself), pixels(image))
    end)

    it("is mapped, and the view raises once unmapped", function()
      local image = make(counting(12))
      local _, view = queue:enqueue_map_image(image, { "read", "write" }, part)
      assert.same({ inside[1], inside[#inside] }, { view[1], view[#view] })
      view[#view] = 99
      queue:enqueue_unmap_mem_object(image, view)
      assert.equal(99, pixels(image)[inside[#inside]])
      support.raises("value", function() return view[1] end, "unmapped")
    end)

    it("is read into rows with gaps", function()
      local rows = type(part.region) == "table" and 2 or 1
      local spaced = pixels(make(counting(12)), { origin = part.origin, region = part.region, row_pitch = 16 })
      assert.same(rows == 1 and inside or { inside[1], inside[2], 0, 0, inside[3], inside[4] }, spaced)
    end)
  end)
end

describe("an image in a sub-buffer", function()
  it("is read, filled and copied at its own place", function()
    if support.driver:find("^pocl") then return pending("POCL makes no image from a sub-buffer") end
    local step = queue.device.mem_base_addr_align // 8
    local part = context:create_buffer("int", step):create_sub_buffer(step, 16)
    local image, copy = context:create_image(INT, { width = 4, buffer = part }), context:create_image_1d(INT, 4)
    queue:enqueue_copy_image(context:create_image_1d(INT, 4, { data = counting(4) }), image)
    queue:enqueue_fill_image(image, 9, { origin = 1, region = 1 })
    queue:enqueue_copy_image(image, copy)
    assert.same({ { 1, 9, 3, 4 }, { 1, 9, 3, 4 } }, { pixels(part), pixels(copy) })
    assert.same({ 3, 4 }, pixels(image, { origin = 2 }))
  end)
end)

describe("an image", function()
  local image = context:create_image_2d({ channel_order = "rgba", channel_data_type = "unorm_int8" }, 4, 2)

  it("describes itself", function()
    assert.equal("#<OpenCL::Image: image2d 4x2 rgba unorm_int8>", tostring(image))
    assert.same({ 4, 2, 4, 32, "uchar4" },
      { image.width, image.height, image.element_size, image.nbytes, image.type.name })
    assert.same({ channel_order = "rgba", channel_data_type = "unorm_int8" }, image.format)
    assert.equal(context, image.context)
  end)

  it("is filled with a color as a kernel would write it", function()
    queue:enqueue_fill_image(image, { 1, 0, 0.2, 1 })
    assert.equal(("\255\0\51\255"):rep(8), queue:read(image):bytes())
    support.raises("value", function() queue:enqueue_fill_image(image, { 1, 0 }) end, "four")
    support.raises("value", function() queue:enqueue_fill_image(context:create_image_1d(INT, 1), 0.5) end)
  end)

  it("can be made in each format that the context lists", function()
    local formats = context:supported_image_formats("image2d")
    assert.is_true(#formats >= 10)
    for _, format in ipairs(formats) do
      local made = context:create_image_2d(format, 2, 2)
      assert.equal(4 * made.element_size, queue:read(made).nbytes, tostring(made))
    end
    support.raises("unsupported", function() context:create_image_2d({ "depth", "signed_int8" }, 2, 2) end,
      "depth, signed_int8")
  end)

  it("refuses a shape that its type or the device does not have", function()
    support.raises("value", function() context:create_image_2d(INT, 0, 1) end, "width")
    support.raises("value", function() context:create_image_2d(INT, 1, math.maxinteger) end, "height", "from 1 to")
    support.raises("value", function() context:create_image(INT, { type = "image1d", width = 2, height = 2 }) end,
      "no height")
    support.raises("value", function() context:create_image(INT, { type = "image1d_buffer", width = 2 }) end,
      "needs a buffer")
    support.raises("value", function() context:create_image(INT, { type = "pipe", width = 2 }) end,
      "not a type of image")
    support.raises("value", function() context:create_image(INT, { width = 2, num_mip_levels = 2 }) end,
      "unknown option")
    support.raises("value", function() context:create_image(INT, { width = 3, buffer = context:create_buffer(8) }) end,
      "do not fit")
  end)

  it("refuses data of another size or type", function()
    support.raises("value", function() context:create_image_1d(INT, 3, { data = { 1, 2 } }) end, "12 bytes")
    support.raises("type", function() queue:write(image, cl.array("float", 8)) end, "float", "uchar4")
    support.raises("value", function() queue:write(image, cl.array("uchar4", 9)) end, "32 bytes")
    support.raises("value", function() queue:enqueue_read_image(image, cl.array("uchar4", 7)) end, "32 bytes")
    support.raises("value", function() queue:enqueue_copy_image_to_buffer(image, context:create_buffer(31)) end,
      "do not fit")
    support.raises("type", function() queue:enqueue_copy_image(image, context:create_image_2d(INT, 4, 2)) end,
      "same format")
  end)

  it("refuses a region or a pitch that reaches outside", function()
    for _, options in ipairs {
      { origin = 4 }, { origin = { 0, 0, 1 } }, { region = { 4, 3 } }, { region = { 0, 1 } },
      { origin = math.maxinteger, region = math.maxinteger }, { row_pitch = 12 }, { row_pitch = 18 },
    } do
      support.raises("value", function() queue:read(image, options) end)
    end
    support.raises("value",
      function() queue:enqueue_read_image(image, cl.array("uchar4", 8), { row_pitch = 1 << 62 }) end)
    support.raises("value", function() queue:enqueue_copy_image(image, image, { region = 2, dst_origin = 1 }) end,
      "overlap")
  end)

  it("lies in an array under use_host_ptr", function()
    local array = cl.array("int", { 1, 2 })
    local over = context:create_image_1d(INT, 2, { data = array, flags = "use_host_ptr" })
    array:release()
    assert.same({ 1, 2 }, pixels(over))
  end)

  it("keeps to its flags and its context", function()
    local hidden = context:create_image_1d(INT, 1, { flags = "host_no_access" })
    support.raises("value", function() queue:read(hidden) end, "do not let the host read")
    support.raises("value", function() cl.create_some_context():create_command_queue():read(image) end,
      "another context")
  end)
end)

local program = context:create_program_with_source([[
  kernel void shift(read_only image2d_t in, sampler_t how, write_only image2d_t out) {
    int x = get_global_id(0);
    write_imagef(out, (int2)(x, 0), read_imagef(in, how, (float2)(x + 1.0f, 0.5f)));
  }
  kernel void paint(write_only image1d_buffer_t out) { write_imagei(out, (int)get_global_id(0), (int4)(3)); }
]]):build()

describe("an image in a buffer", function()
  it("shares its pixels with that, or is refused where the driver would crash", function()
    local buffer = context:create_buffer("int", 3)
    local image = context:create_image(INT, { width = 2, buffer = buffer })
    assert.equal(buffer, image.buffer)
    if support.driver == "pocl" and context.devices[1].driver_version:find("^[3-6]%.") then
      support.raises("unsupported", function() program.paint(queue, 2, image) end, "give kernel paint a buffer too")
    else
      program.paint(queue, 2, image)
      assert.same({ 3, 3, 0 }, queue:read(buffer):totable())
    end
  end)
end)

describe("a sampler", function()
  it("has OpenCL's defaults", function()
    local sampler = context:create_sampler()
    assert.same({ true, "clamp", "nearest" },
      { sampler.normalized_coords, sampler.addressing_mode, sampler.filter_mode })
    support.raises("value",
      function() context:create_sampler { normalized_coords = false, addressing_mode = "repeat" } end,
      "needs normalized_coords")
  end)

  it("decides what a kernel reads between pixels, even when released first", function()
    local source = context:create_image_2d({ "r", "float" }, 3, 1, { data = { 0, 2, 8 } })
    local target = context:create_image_2d({ "r", "float" }, 3, 1)
    local sampler = context:create_sampler { normalized_coords = false, addressing_mode = "clamp_to_edge",
      filter_mode = "linear" }
    local kernel = program:create_kernel("shift")
    kernel(queue, 3, source, sampler, target)
    support.raises("type", function() kernel:set_arg("in", context:create_image_1d({ "r", "float" }, 3)) end,
      "image2d_t")
    sampler:release()
    kernel:release()
    assert.same({ 1, 5, 8 }, pixels(target))
  end)
end)

describe("a pipe", function()
  it("is refused by a device that has none", function()
    local device = context.devices[1]
    if device.version_number >= 2 and device.max_pipe_args > 0 then return pending("the device has pipes") end
    support.raises("unsupported", function() context:create_pipe("int", 4) end, "a pipe needs")
  end)
end)
