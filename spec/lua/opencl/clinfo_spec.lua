local clinfo = require "opencl.clinfo"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local function on_fake(source) return drivers.output(drivers.fake,
  "local clinfo = require 'opencl.clinfo'; " .. source) end

local function count(text, pattern) return select(2, text:gsub(pattern, "")) end

describe("opencl.clinfo", function()
  it("reports each platform once, and each of its devices", function()
    local report = on_fake "clinfo.info()"
    assert.matches("^=+\nPlatform name: Fake Platform\nPlatform profile: FULL_PROFILE\n", report)
    assert.matches("\n%-+\nDevice name: Fake Iris\nDevice type: ALL | GPU\nDevice available: Yes\n", report)
    assert.matches("extensions:\n    cl_amd_device_attribute_query\n", report)
    assert.same({ 1, 4 }, { count(report, "Platform name"), count(report, "Device name") })
  end)

  it("gives sizes in their units", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    local report = on_fake "clinfo.info()"
    assert.matches("\nDevice global memory: 128 MB\n.*\nDevice constant memory: 64.0 kB\n", report)
    assert.matches("of the work group: [1024, 1024, 1024]\n", report, 1, true)
  end)

  it("reports only the devices that it is given", function()
    local report = on_fake "clinfo.info { devices = clinfo.gpus { device = 'geforce' } }; clinfo.info(clinfo.cpu())"
    assert.matches("Device name: Fake GeForce Ti\n.*Device name: Fake GeForce\n", report)
    assert.equal(2, count(report, "Device name"))
    support.raises("type", function() clinfo.info { "gpu" } end, "Device")
  end)

  it("lists and picks by type and by parts of names", function()
    assert.equal("3\t1\tFake Iris\tFake GeForce Ti\tFake GeForce\n", on_fake [[
      print(#clinfo.gpus(), #clinfo.cpus { platform = "FAKE" }, clinfo.gpu().name,
        clinfo.gpu { device = "fake", index = 2 }.name, clinfo.cpu().name)]])
  end)

  it("gives nil and a message where nothing matches", function()
    local found, message = clinfo.gpus { platform = "nonesuch" }
    assert.is_nil(found)
    assert.matches("of type gpu on platform 'nonesuch'", message)
    assert.is_nil(clinfo.cpu { index = 99 })
    support.raises("value", function() clinfo.cpu { index = 0 } end, "start at 1")
  end)

  it("gives a device's queries as a table", function()
    local device = clinfo.cpu()
    local info = clinfo.device_info(device)
    assert.same({ device.name, device.platform, device.max_work_item_sizes },
      { info.name, info.platform, info.max_work_item_sizes })
    assert.is_nil(info.warp_size_nv)
  end)

  it("tests extensions by their whole names", function()
    assert.is_true(clinfo.device_extension(clinfo.cpu(), "cl_khr_fp64"))
    assert.same({ false, true }, clinfo.device_extension(clinfo.cpu(), { "cl_khr_fp", "cl_khr_fp64" }))
  end)
end)
