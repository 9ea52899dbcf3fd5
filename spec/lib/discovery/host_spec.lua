local cl = require "opencl"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local BUILD = [[print(select(2, pcall(function()
  require "opencl".create_some_context():create_program_with_source("kernel void k() {}"):build()
end)).message)]]

describe("a C host", function()
  it("queries devices, wraps its own handles, and keeps its signal handlers", function()
    local device, result = assert(cl.device()), support.run { support.build .. "/spec/c/discovery" }
    assert.equal(("%s: %d units, 3 dimensions\n3 by 2 of float4\nrepeat\nhas its parent\nhandlers kept\n"):format(
      device.name, device.max_compute_units), result.stdout, result.stderr)
  end)
end)

describe("a machine that is not ready", function()
  it("is told what to install where it has no platform", function()
    local folder <close> = support.folder()
    local output = drivers.output({ OCL_ICD_VENDORS = folder.path }, "print(cl.platforms()); print(cl.device())")
    assert.matches("^(nil\tno OpenCL platform was found[^\n]*pocl%-opencl%-icd%)\n)%1$", output)
  end)

  it("is told of an unusable POCL_CACHE_DIR", function()
    assert.matches("POCL_CACHE_DIR is '/dev/null/cache'",
      drivers.output({ POCL_CACHE_DIR = "/dev/null/cache" }, "print(cl.device())"))
  end)

  it("is told that POCL needs ld", function()
    assert.matches("'ld'.*not on PATH", drivers.output({ PATH = "/nonexistent" }, BUILD))
  end)

  it("is told that POCL needs SIGCHLD", function()
    local folder <close> = support.folder()
    local result = support.run { "env", "--ignore-signal=CHLD", support.build .. "/bin/clsh",
      folder:write("build.lua", BUILD) }
    assert.matches("ignores SIGCHLD", result.stdout)
  end)
end)

describe("loading the module", function()
  it("does not start a driver", function()
    assert.equal("false\ttrue\n", drivers.output({}, [[
      local function started() return io.open("/proc/self/maps"):read("a"):find("libpocl") ~= nil end
      local before = cl.clinfo and cl.Device.NAME and started()
      print(before, cl.device() and started())]]))
  end)
end)

describe("with two devices", function()
  it("a query refuses the one that is not in the context", function()
    assert.matches("^value\t.* not one of this context's devices", drivers.output({ POCL_DEVICES = "pthread basic" }, [[
      local first, second = table.unpack(cl.devices())
      local program = cl.create_context(first):create_program_with_source("kernel void k() {}")
      local _, err = pcall(program.build_log, program, second)
      print(err.kind, err.message)]]))
  end)
end)
