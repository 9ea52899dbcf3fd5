local cl = require "opencl"
local support = require "spec.support"

local device = assert(cl.device())

describe("a device", function()
  it("is one value, however it is found", function()
    assert.is_true(rawequal(device, cl.devices()[1]))
    assert.equal(device, cl.device(device.name:upper()))
    assert.equal(device, cl.device(device.platform.number .. ":" .. device.number))
    assert.equal(device, cl.platforms()[device.platform.number + 1].devices[device.number + 1])
    assert.equal("#<OpenCL::Device: " .. device.name .. ">", tostring(device))
    assert.is_nil(device.parent_device)
  end)

  it("knows its extensions by their whole names", function()
    assert.is_true(device:has_extension("cl_khr_byte_addressable_store"))
    assert.is_false(device:has_extension("cl_khr_byte"))
    assert.is_false(device:has_extension(""))
    assert.is_true(device.platform:has_extension("cl_khr_icd"))
  end)

  it("reads its timers, or says that it has none", function()
    if device.version_number >= 2.1 and device.platform.host_timer_resolution > 0 then
      local _, earlier = device:get_device_and_host_timer()
      assert.is_true(device:get_host_timer() >= earlier)
    else
      support.raises("unsupported", function() device:get_host_timer() end, "OpenCL 2.1")
    end
  end)
end)

describe("sub-devices", function()
  if #device.partition_properties == 0 or device.max_compute_units < 2 then
    it("are refused where the device cannot be divided", function()
      if #device.partition_properties > 0 then return pending("the device has one compute unit") end
      support.raises("unsupported", function() device:partition_equally(1) end, "cannot be divided")
    end)
    return
  end

  it("share out the compute units", function()
    local parts = device:partition_equally(1)
    assert.equal(device.max_compute_units, #parts)
    assert.same({ 1, device, device.platform },
      { parts[1].max_compute_units, parts[1].parent_device, parts[1].platform })
    assert.same({ "equally", 1 }, parts[1].partition_type)
    assert.same({ "by_counts", 1, 1 }, device:partition_by_counts({ 1, 1 })[2].partition_type)
  end)

  it("run commands, and outlive their Lua values", function()
    local context = cl.create_context(device:partition_by_counts({ 1 })[1])
    collectgarbage()
    assert.same({ 1, 2 },
      context:create_command_queue():read(context:create_buffer(cl.array("int", { 1, 2 }))):totable())
  end)

  it("refuse impossible counts", function()
    support.raises("value", function() device:partition_equally(0) end, "0 compute units")
    support.raises("value", function() device:partition_by_counts {} end)
    if #device.partition_affinity_domain == 0 then
      support.raises("unsupported", function() device:partition_by_affinity_domain("numa") end)
    end
    support.raises("opencl", function() device:partition_equally(device.max_compute_units + 1) end)
  end)
end)
