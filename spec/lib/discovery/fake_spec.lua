-- What no driver at hand offers, on the fake one.
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local function on_fake(source)
  return drivers.output(drivers.fake, [[
    local context = cl.create_context(cl.device "intel")
    local function kind(...) return select(2, pcall(...)).kind end
  ]] .. source)
end

describe("on the fake driver", function()
  it("NVIDIA's and AMD's attributes are answered by their own devices", function()
    assert.equal("9\t32\ttrue\t00010203-0405-0607-0809-0a0b0c0d0eff\n"
      .. "Fake Instinct\t64\tc1:02.1\t2048\t1024\nunsupported\n", on_fake [[
      local nvidia, amd = cl.device "nvidia", cl.device "advanced micro"
      print(nvidia.compute_capability_major_nv, nvidia.warp_size_nv, nvidia.gpu_overlap_nv, nvidia.uuid_khr)
      print(amd.board_name_amd, amd.wavefront_width_amd, amd.topology_amd, table.unpack(amd.global_free_memory_amd))
      print(kind(function() return amd.warp_size_nv end))]])
  end)

  it("the queries of Khronos's and Intel's extensions are answered", function()
    assert.equal("0001:c1:02.3\t193\t0001-0203040506ff\topaque_fd\t7\n"
      .. "input_4x8bit_packed | input_4x8bit\tglobal_add | local_min_max\nfalse\ttrue\ttrue\n"
      .. "2\tdpas\tbcs\t1\t256\tprofiling_enable\nunsupported\n", on_fake [[
      local gpu, cpu = cl.device "nvidia", cl.device "cpu"
      print(gpu.pci_bus_info_khr, gpu.pci_bus_info_khr.pci_bus, gpu.luid_khr,
        table.unpack(gpu.external_memory_import_handle_types_khr))
      print(cpu.integer_dot_product_capabilities_khr, cpu.single_fp_atomic_capabilities_ext)
      local fast = cpu.integer_dot_product_acceleration_properties_8bit_khr
      print(fast.signed_accelerated, fast.unsigned_accelerated,
        fast.accumulating_saturating_mixed_signedness_accelerated)
      local family = cpu.queue_family_properties_intel[2]
      print(cpu.num_slices_intel, cpu.feature_capabilities_intel, family.name, family.count, family.capabilities,
        family.properties)
      -- The first revision of its extension lacks this query.
      print(kind(function() return cpu.integer_dot_product_acceleration_properties_4x8bit_packed_khr end))]])
  end)

  it("a query is unsupported if the platform lists its extension but does not answer it", function()
    assert.equal("unsupported\tplatform 'Fake Platform' lists cl_khr_semaphore, but its driver does not answer "
      .. "the query semaphore_types_khr\n", on_fake [[
      local _, failure = pcall(function() return cl.platforms()[1].semaphore_types_khr end)
      print(failure.kind, failure.message)]])
  end)

  it("the timers are read", function()
    assert.equal("2000\t1000\t2000\n",
      on_fake "print(cl.device():get_host_timer(), cl.device():get_device_and_host_timer())")
  end)

  it("a pipe has a packet's type or size, within the device's limits", function()
    assert.equal("pipe\t16\t8\tfloat4\t3\tnil\nvalue\tvalue\tvalue\n", on_fake [[
      local typed, raw = context:create_pipe("float4", 8), context:create_pipe(3, 8)
      print(typed.object_type, typed.packet_size, typed.max_packets, typed.type.name, raw.packet_size, raw.type)
      local create = context.create_pipe
      print(kind(create, context, 1025, 1), kind(create, context, "int", 0), kind(create, context, "int", 1 << 40))]])
  end)

  it("a pipe is an argument only for a pipe of its type", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    assert.equal("complete\ttype\ttype\n", on_fake [[
      local program = context:create_program_with_source("kernel void k(read_only pipe int p) {}")
      local kernel = program:build { options = "-cl-std=CL2.0" }:create_kernel("k")
      local event = kernel(context:create_command_queue(), 1, context:create_pipe("int", 4))
      event:wait()
      print(event.status, kind(kernel.set_arg, kernel, 1, context:create_pipe("float", 4)),
        kind(kernel.set_arg, kernel, 1, context:create_buffer(16)))]])
  end)

  it("a 1D array's layers are copied to and from a buffer, though the driver refuses that", function()
    assert.equal("[0 5 6 8 9]\n[5 6 0 8 9 0 0 0 0]\n", on_fake [[
      local queue, buffer = context:create_command_queue(), context:create_buffer("int", 5)
      local function image(data)
        return context:create_image({ "r", "signed_int32" }, { width = 3, array_size = 3 }, { data = data })
      end
      local gate, target = context:create_user_event(), image()
      local event = queue:enqueue_copy_image_to_buffer(image { 1, 2, 3, 4, 5, 6, 7, 8, 9 }, buffer,
        { src_origin = { 1, 1 }, dst_offset = 4, event_wait_list = gate })
      queue:enqueue_copy_buffer_to_image(buffer, target, { src_offset = 4, region = { 2, 2 }, event = false })
      gate:set_status()
      event:wait()
      print(queue:read(buffer))
      print(queue:read(target))]])
  end)

  it("a built-in kernel runs", function()
    assert.equal("[-1 2]\n", on_fake [[
      local program = context:create_program_with_built_in_kernels(cl.device(), cl.device().built_in_kernels)
      local queue, buffer = context:create_command_queue(), context:create_buffer("int", { 1, -2 })
      program.fake_negate(queue, 2, buffer)
      print(queue:read(buffer))]])
  end)

  it("a kernel has Intel's binaries", function()
    assert.equal("true\t13\ttrue\n", on_fake [[
      local kernel = context:create_program_with_source("kernel void k() {}"):build():create_kernel("k")
      print(kernel:binary_program_intel() == "program\0binary", kernel.binary_sizes_intel[1],
        kernel.binaries_intel[1] == "kernel\0binary")]])
  end)
end)

describe("a failing driver", function()
  local function breaking(query)
    return drivers.with(drivers.fake, { FAKE_ICD_BROKEN = require("opencl")[query] })
  end

  it("loses only the device that fails a query, and the others keep their numbers", function()
    assert.equal("3\t1\tFake GeForce Ti\n", drivers.output(breaking "DEVICE_LOCAL_MEM_SIZE",
      "print(#cl.platforms()[1].devices, cl.device().number, cl.device().name)"))
  end)

  it("keeps a device that only cannot say whether it has a feature", function()
    assert.equal("Fake Iris\n", drivers.output(breaking "DEVICE_MAX_NUM_SUB_GROUPS", "print(cl.device().name)"))
  end)

  it("loses only the platform that fails one, and names it where there is no other", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    local env = breaking "PLATFORM_VENDOR"
    assert.matches("^nil\t.*platform 0 is unusable: clGetPlatformInfo", drivers.output(env, "print(cl.device())"))
    local folder <close> = support.folder()
    for _, name in ipairs { "fake", "pocl" } do
      folder:write(name .. ".icd", support.read(("%s/icd/%s/%s.icd"):format(support.build, name, name)))
    end
    env.OCL_ICD_VENDORS = folder.path
    assert.equal("1\tPortable Computing Language\n",
      drivers.output(env, "print(#cl.platforms(), cl.device().platform.name)"))
  end)

  it("gives an error and leaks nothing, whichever call about a device or an image fails", function()
    local output = drivers.output(drivers.watched, [[
      local fake = require "fake_icd"
      local queue
      local function work()
        local context = cl.create_some_context()
        queue = context:create_command_queue()
        local image = context:create_image_2d({ "r", "float" }, 2, 1, { data = { 1, 2 } })
        queue:enqueue_fill_image(image, 5, { region = 1 })
        local _, view = queue:enqueue_map_image(image)
        queue:enqueue_unmap_mem_object(image, view)
        assert(context:create_sampler().filter_mode == "nearest" and tostring(queue:read(image)) == "[5 2]")
      end
      local function sweep(action)
        local errors = 0
        for nth = 1, math.huge do
          fake.fail(nth)
          local ok, err = pcall(action)
          local failed = fake.failed()
          fake.fail(0)
          assert(ok or cl.is_error(err), err)
          -- A view that is let go after the first finish enqueues its unmap.
          for _ = 1, queue and 2 or 0 do collectgarbage(); queue:finish() end
          queue = nil
          for _ = 1, 3 do collectgarbage(); cl.poll() end
          assert(fake.references() == 0, ("%d references after %s failed"):format(fake.references(), failed))
          if not failed then return errors end
          errors = errors + (ok and 0 or 1)
        end
      end
      print(sweep(function() cl.create_some_context() end) >= 10, sweep(work) >= 10)]])
    assert.equal("true\ttrue\n", output)
  end)
end)
