-- What no driver at hand offers, on the fake one.
local drivers = require "spec.support.drivers"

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
    assert.equal("complete\ttype\ttype\n", on_fake [[
      local program = context:create_program_with_source("kernel void k(read_only pipe int p) {}")
      local kernel = program:build { options = "-cl-std=CL2.0" }:create_kernel("k")
      local event = kernel(context:create_command_queue(), 1, context:create_pipe("int", 4))
      event:wait()
      print(event.status, kind(kernel.set_arg, kernel, 1, context:create_pipe("float", 4)),
        kind(kernel.set_arg, kernel, 1, context:create_buffer(16)))]])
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
      print(sweep(cl.device) >= 10, sweep(work) >= 10)]])
    assert.equal("true\ttrue\n", output)
  end)
end)
