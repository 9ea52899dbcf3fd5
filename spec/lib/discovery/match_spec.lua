local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local function device(platform_number, number, platform, name, type, vendor)
  return { platform_number = platform_number, number = number, platform = platform, name = name, type = type,
    platform_vendor = vendor, simulator = platform == "Oclgrind" }
end

local oclgrind = device(0, 0, "Oclgrind", "Oclgrind Simulator", { "cpu", "gpu", "accelerator" })
local pocl = device(1, 0, "Portable Computing Language", "pthread-haswell", "cpu", "The pocl project")
local known = {
  oclgrind, pocl,
  device(2, 0, "NVIDIA CUDA", "GeForce RTX 3090 Ti", "gpu"),
  device(2, 1, "NVIDIA CUDA", "GeForce RTX 3090", "gpu"),
}

local function chosen(selector, among) return (among or known)[core.match_device(among or known, selector)].name end

describe("the device matcher", function()
  it("takes a GPU, else a CPU", function()
    assert.equal("GeForce RTX 3090 Ti", chosen())
    assert.equal("pthread-haswell", chosen(nil, { oclgrind, pocl }))
  end)

  it("takes a simulator only when it is named or alone", function()
    assert.equal("pthread-haswell", chosen { type = "cpu" })
    support.raises("lookup", function() chosen({ type = "gpu" }, { oclgrind, pocl }) end)
    assert.equal("Oclgrind Simulator", chosen { platform = "oclgrind", type = "gpu" })
    assert.equal("Oclgrind Simulator", chosen({ type = "gpu" }, { oclgrind }))
  end)

  it("takes numbers, a type, or any-case text of the platform, the device or a vendor", function()
    assert.equal("GeForce RTX 3090", chosen "2:1")
    assert.equal("GeForce RTX 3090", chosen { platform = "2", device = "1" })
    assert.equal("pthread-haswell", chosen "CPU")
    assert.equal("pthread-haswell", chosen "HasWell")
    assert.equal("pthread-haswell", chosen "pocl")
    assert.equal("GeForce RTX 3090 Ti", chosen "3090")
  end)

  it("prefers a whole name to a part of another", function()
    assert.equal("GeForce RTX 3090", chosen { device = "geforce rtx 3090" })
  end)

  it("counts its matches from 1", function()
    assert.equal("GeForce RTX 3090", chosen { platform = "nvidia", index = 2 })
    support.raises("value", function() chosen { index = 0 } end, "start at 1")
    support.raises("lookup", function() chosen { type = "gpu", index = 3 } end, "at that index")
  end)

  it("lists the known devices where nothing matches", function()
    support.raises("lookup", function() chosen { platform = "nvidia", device = "%s.*" } end,
      "'nvidia'", "'%s.*'", "1:0  pthread-haswell (cpu, Portable Computing Language)", "2:1  GeForce RTX 3090")
    support.raises("lookup", function() chosen "2:99999999999999999999999" end)
  end)

  it("refuses a selector that it does not understand", function()
    support.raises("value", function() chosen { typ = "gpu" } end, "unknown option 'typ'")
    support.raises("value", function() chosen { type = "fpga" } end, "cpu, gpu, accelerator")
    support.raises("type", function() chosen(1) end)
  end)
end)

describe("OPENCL_DEVICE", function()
  local function with(value, expression)
    return drivers.output(drivers.with(drivers.fake, { OPENCL_DEVICE = value }),
      "print(" .. expression .. ")")
  end

  it("names the default device", function()
    assert.equal("Fake Iris\n", with("", "cl.device().name"))
    assert.equal("gfx90a:xnack-\n", with("0:2", "cl.device().name"))
    assert.equal("gfx90a:xnack-\n", with("90a:x", "cl.device { type = 'gpu' }.name"))
  end)

  it("yields to what the script asks for", function()
    assert.equal("Fake Iris\tFake GeForce\t4\n",
      with("nvidia", "cl.device('intel').name, cl.device('cpu').name, #cl.devices()"))
  end)

  it("is named where it matches nothing", function()
    assert.matches("^nil\tOPENCL_DEVICE: no OpenCL device matches 'nonesuch'.*0:3  Fake GeForce",
      with("nonesuch", "cl.device()"))
  end)
end)
