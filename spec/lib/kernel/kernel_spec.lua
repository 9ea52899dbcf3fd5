local cl = require "opencl"
local drivers = require "spec.support.drivers"
local fixture = require "spec.support.opencl"
local support = require "spec.support"
local context, queue, read, raises = fixture.context, fixture.queue, fixture.read, support.raises

describe("a kernel", function()
  local program = fixture.build(fixture.SAXPY .. [[
    kernel void ids(global int *out) {
      size_t i = get_global_id(0) - get_global_offset(0), j = get_global_id(1) - get_global_offset(1);
      out[i + j * get_global_size(0)] = get_global_id(0) + 10 * get_global_id(1) + 100 * get_local_size(0);
    }
    __attribute__((reqd_work_group_size(2, 1, 1)))
    kernel void pairs(global int *out) { out[get_global_id(0)] = get_local_size(0); }
    kernel void build(global int *out) { out[0] = 7; }
    kernel void qualified(constant uint *restrict table, local volatile int *scratch, read_only image2d_t image) {}
    kernel void scratch(local int *a, local int *b) { a[0] = b[0] = 1; }
  ]])
  local x, y
  before_each(function()
    x, y = context:create_buffer(cl.array("float", { 1, 2, 3, 4 })), context:create_buffer("float", 4)
  end)

  it("launches with its arguments, or is called", function()
    local kernel = program:create_kernel("saxpy")
    local event = kernel:enqueue_with_args(queue, { 4 }, y, x, 2.5, { local_work_size = { 2 } })
    program.saxpy(queue, 4, y, x, 2.5)
    assert.same({ 5, 10, 15, 20 }, read(y))
    assert.equal("complete", event.status)
    assert.equal("[5 10 15 20]", tostring(queue:read(y)))
  end)

  it("describes itself", function()
    local kernel = program.saxpy
    assert.equal("#<OpenCL::Kernel: saxpy>", tostring(kernel))
    assert.same({ "saxpy", "saxpy", 3 }, { kernel.name, kernel.function_name, kernel.num_args })
    assert.equal("saxpy(global float * y, global const float * x, float a)", kernel.signature)
    assert.is_true(rawequal(program, kernel.program) and rawequal(context, kernel.context))
    assert.equal(fixture.device.platform, kernel.platform)
    assert.is_true(kernel:work_group_size() >= 1 and kernel.reference_count >= 1)
    assert.same({ 2, 1, 1 }, program.pairs:compile_work_group_size())
  end)

  it("describes its parameters", function()
    local table, scratch, image = table.unpack(program.qualified.args)
    assert.same({ "table", "uint*", "constant", "none", 1 },
      { table.name, table.type_name, table.address_qualifier, table.access_qualifier, table.index })
    assert.equal(cl.type("uint"), table.type)
    assert.equal("const | restrict", tostring(table.type_qualifier))
    assert.same({ "local", true }, { scratch.address_qualifier, scratch.type_qualifier.volatile })
    assert.same({ "image2d_t", "read_only" }, { image.type_name, image.access_qualifier })
    assert.equal(program.qualified, image.kernel)
  end)

  it("takes arguments one at a time: by position, by name, or through an Arg", function()
    local kernel = program:create_kernel("saxpy")
    kernel:set_arg(1, y):set_arg("a", 2)
    local err = raises("value", function() queue:enqueue_ndrange_kernel(kernel, 4) end, "saxpy", "float * x")
    assert.equal("INVALID_KERNEL_ARGS", err.name)
    kernel.args[2]:set(x)
    raises("value", function() queue:enqueue_ndrange_kernel(kernel, 4, nil, { 2 }) end, "too many arguments")
    queue:enqueue_ndrange_kernel(kernel, 4, { local_work_size = 2 })
    assert.same({ 2, 4, 6, 8 }, read(y))
    raises("value", function() kernel:set_arg(0, y) end, "start at 1")
    raises("value", function() return kernel.args[0] end, "start at 1")
    raises("value", function() kernel:set_arg(4, y) end, "1 to 3")
    raises("lookup", function() kernel:set_arg("b", 1) end, "y, x, a")
  end)

  it("takes n arguments, or n and the options", function()
    for _, arguments in ipairs { { y, x }, { y, x, 1, 2 }, { y, x, 1, {}, {} } } do
      local err = raises("value", function() program.saxpy(queue, 4, table.unpack(arguments)) end, "takes 3")
      assert.same({ "INVALID_KERNEL_ARGS", cl.INVALID_KERNEL_ARGS }, { err.name, err.code })
    end
    raises("value", function() program.saxpy:set_args(y) end, "takes 3")
    raises("value", function() program.saxpy(queue, 4, y, x, 1, { local_size = 2 }) end, "local_work_size")
  end)

  it("runs over several dimensions, from an offset", function()
    local out = context:create_buffer("int", 4)
    local options = { global_work_offset = { 1, 5 }, local_work_size = { 2, 1 }, event = false }
    assert.is_nil(program.ids(queue, { 2, 2 }, out, options))
    assert.same({ 251, 252, 261, 262 }, read(out))
  end)

  it("makes an event only for a caller that takes it", function()
    local output = drivers.output(drivers.watched, [[
      local fake, context = require "fake_icd", cl.create_some_context()
      local queue, out = context:create_command_queue(), context:create_buffer("int", { 0 })
      local add = context:create_program_with_source("kernel void add(global int *a) { a[0]++; }"):build().add
      local function passing_on() return add(queue, 1, out) end
      add(queue, 1, out)
      collectgarbage("stop")

      local before = fake.references()
      add(queue, 1, out)
      add:enqueue_with_args(queue, 1, out, { local_work_size = 1 })
      queue:enqueue_task(add)
      print(fake.references() - before)

      local events = { add(queue, 1, out), passing_on(), select(2, pcall(add, queue, 1, out)), add(queue, 1, out) }
      cl.wait_for_events(events)
      print(#events, fake.references() - before, queue:read(out)[1])
    ]])
    assert.equal("0\n4\t4\t8\n", output)
  end)

  it("uses its required group size where none is given", function()
    local out = context:create_buffer("int", 4)
    program.pairs(queue, 4, out)
    assert.same({ 2, 2, 2, 2 }, read(out))
    raises("value", function() program.pairs(queue, 4, out, { local_work_size = 4 }) end, "requires the local size 2")
  end)

  it("refuses sizes that cannot work, with the fix", function()
    local function launch(global, options) return function() program.saxpy(queue, global, y, x, 1, options) end end
    raises("value", launch(100, { local_work_size = 8 }), "global size 100 is not a multiple of local size 8; use 104")
    raises("value", launch({ 4, 3 }, { local_work_size = { 2, 2 } }), "local size 2 in the second dimension; use 4")
    raises("value", launch(0), "cannot be 0")
    raises("value", launch(-1), "negative")
    raises("value", launch { 1, 1, 1, 1 }, "one to three")
    raises("value", launch { 1 << 62, 1 << 62 }, "beyond the limit")
    raises("value", launch(4, { local_work_size = 0 }), "cannot be 0")
    raises("value", launch({ 4, 4 }, { local_work_size = { 2, 0 } }), "local size 0")
    raises("value", launch({ 4, 4 }, { local_work_size = 2 }), "as many numbers")
    raises("value", launch(1 << 20, { local_work_size = 1 << 20 }), "outside the device's")
    raises("value", launch({ 512, 512 }, { local_work_size = { 512, 512 } }), "work-items in a group")
  end)

  it("runs a small kernel in the device's largest group, though NVIDIA's driver says it cannot", function()
    local size = math.min(fixture.device.max_work_group_size, fixture.device.max_work_item_sizes[1])
    -- Only a GPU's driver is asked for more than it says that a kernel allows.
    if fixture.device.type ~= "gpu" then size = math.min(size, program.ids:work_group_size()) end
    local out = context:create_buffer("int", size)
    program.ids(queue, size, out, { local_work_size = size })
    assert.equal(101 * size - 1, queue:read(out)[size])
  end)

  it("keeps its fields, and can be collected, once its methods have been called", function()
    local kernels = setmetatable({}, { __mode = "v" })
    for i, name in ipairs { "saxpy", "ids" } do
      local kernel = program:create_kernel(name)
      assert.equal(kernel, kernel:set_arg(1, cl.null):set_arg(1, cl.null))
      assert.equal(name, kernel.name)
      assert.equal("Kernel", getmetatable(kernel))
      raises("lookup", function() return kernel.nonsense end, "nonsense")
      kernels[i] = kernel
    end
    collectgarbage()
    assert.is_nil(next(kernels))
  end)

  it("sends a number again after another value has taken its place", function()
    local kernel = program:create_kernel("saxpy")
    for _, a in ipairs { 2, 2, cl.value("float", 10), 2, 2.0, 0.5 } do kernel(queue, 4, y, x, a) end
    assert.equal(18.5, queue:read(y)[1])
  end)

  it("refuses more local memory than the device has, on which POCL would abort", function()
    local most = fixture.device.local_mem_size
    raises("value", function() program.scratch:set_arg(1, cl.local_memory(most + 1)) end, "local memory")
    raises("value", function() program.scratch(queue, 1, cl.local_memory(most), cl.local_memory(most)) end,
      "bytes of local memory")
  end)

  it("is in program.kernels where a member has its name", function()
    local out = context:create_buffer("int", 1)
    queue:enqueue_task(program.kernels.build:set_args(out))
    assert.same({ 7 }, read(out))
    assert.equal(6, #program.kernels)
    raises("lookup", function() return program.saxpi end, "saxpi", "saxpy")
  end)

  it("is cloned with its arguments, from OpenCL 2.1 on", function()
    local kernel = program:create_kernel("saxpy"):set_args(y, x, 3)
    if not fixture.has_version(2.1) then
      return raises("unsupported", function() kernel:clone() end, "2.1")
    end
    local copy = kernel:clone()
    kernel:set_arg("a", 100):release()
    queue:enqueue_ndrange_kernel(copy, 4, { local_work_size = 2 })
    assert.same({ 3, 6, 9, 12 }, read(y))
  end)

  it("answers the sub-group queries where the device has sub-groups", function()
    local kernel = program.saxpy
    local has_extension = fixture.device:has_extension("cl_khr_subgroups")
    if not has_extension then
      raises("unsupported", function() kernel:sub_groups_count_for_ndrange_khr(8) end, "cl_khr_subgroups")
      if not fixture.has_version(2.1) or fixture.device.max_num_sub_groups == 0 then
        return raises("unsupported", function() kernel:max_num_sub_groups() end, "cl_khr_subgroups")
      end
    end
    local size, count = kernel:max_sub_group_size_for_ndrange { 8, 2 }, kernel:sub_groups_count_for_ndrange { 8, 2 }
    -- Intel's runtime gives each row of a group its own sub-groups, which may be wider than the row.
    assert.is_true(count == (16 + size - 1) // size or count == 2 * ((8 + size - 1) // size))
    if has_extension then
      assert.equal(size, kernel:max_sub_group_size_for_ndrange_khr({ 8, 2 }, fixture.device))
      assert.equal(count, kernel:sub_groups_count_for_ndrange_khr { 8, 2 })
    end
    assert.equal(2, kernel:sub_groups_count_for_ndrange(kernel:local_size_for_sub_group_count(2)))
    -- POCL 6.0 answers 0.
    if not fixture.device.platform.version:find("PoCL 6%.0") then
      assert.is_true(kernel:max_num_sub_groups() >= count)
    end
    assert.equal(0, kernel:compile_num_sub_groups())
  end)

  it("says that its own binary needs Intel's driver", function()
    raises("unsupported", function() return program.saxpy.binaries_intel end, "Intel")
    raises("unsupported", function() program.saxpy:binary_program_intel() end, "Intel")
  end)

  it("has its own binary on Intel's driver", function()
    if support.driver ~= "oclgrind" then return pending("the fake driver is a disguise for Oclgrind") end
    local printed = drivers.output(drivers.fake, [[
      local kernel = cl.create_context(cl.device "iris"):create_program_with_source("kernel void k() {}"):build().k
      local binaries, sizes = kernel.binaries_intel, kernel.binary_sizes_intel
      print(#binaries, #binaries[1] == sizes[1], binaries[1], kernel:binary_program_intel())]])
    assert.equal("1\ttrue\tkernel\0binary\tprogram\0binary\n", printed)
  end)
end)
