-- Trouble with the machine is an error. As an outcome it would blame a kernel, and --resume would keep it.
local batch = require "spec.support.batch"
local command = require "spec.support.command"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

describe("no record is made", function()
  local function stops(status, env, ...)
    local folder <close> = batch.folder { ["k.cl"] = command.DOUBLE }
    for _, flags in ipairs { "k.cl --format json --no-cache", "batch k.cl --no-cache" } do
      command.fails(status, folder:run(flags, { env = env }), ...)
    end
  end

  it("without libclang", function() stops(2, { CLOBJ_LIBCLANG = "/nowhere" }, "needs libclang") end)

  it("by a worker that ends before it has a device", function()
    stops(3, { CLOBJ_WORKER = "/bin/false" }, "the worker ended")
  end)

  -- With no room POCL fails the build, and with a little LLVM aborts.
  for _, kib in ipairs { 0, 32 } do
    it(("while the driver's disk has %d KiB free"):format(kib), function()
      local folder <close> = batch.folder { ["k.cl"] = command.DOUBLE, ["disk/empty"] = "" }
      local result = support.run({ "unshare", "--map-root-user", "--mount", "sh", "-c", ([[
        mount -t tmpfs -o size=64k none disk && head -c %dk /dev/zero >disk/filling && echo mounted &&
          XDG_CACHE_HOME=$PWD/disk exec "$0" batch k.cl]]):format(64 - kib), command.path },
        { cwd = folder.path, env = { OCL_ICD_VENDORS = support.build .. "/icd/pocl", POCL_CACHE_DIR = "" } })
      if result.stdout == "" then return pending("a small disk needs unshare and mount: " .. result.stderr) end
      assert.same({ 2, "mounted\n" }, { result.status, result.stdout }, result.stderr)
      assert.matches("No space left.*XDG_CACHE_HOME", result.stderr)
    end)
  end
end)

describe("a device that was passed over for failing a query", function()
  it("is explained to whoever asks for it", function()
    local env = drivers.with(drivers.fake, { FAKE_ICD_BROKEN = require("opencl").DEVICE_LOCAL_MEM_SIZE })
    command.fails(3, command.run(command.DOUBLE, "-d iris", { env = env }), "Fake GeForce Ti", "clGetDeviceInfo")
  end)
end)

describe("a limit on a parameter's type", function()
  it("is UNSUPPORTED_ARGUMENTS", function()
    local record = command.record("typedef struct { char x[2000000000]; } S; kernel void A(global S *s) {}")
    assert.equal("UNSUPPORTED_ARGUMENTS", record.outcome)
    assert.matches("at most 1073741824 bytes", record.message)
  end)

  it("covers depth images on a device that has none", function()
    local source = "kernel void A(read_only image2d_depth_t i) {}"
    local record = command.record(source, "--build-options -cl-std=CL2.0", { driver = "pocl" })
    if record.message:find("doesn't support that OpenCL C version") then
      return pending("this POCL has no OpenCL C 2.0")
    end
    assert.equal("UNSUPPORTED_ARGUMENTS", record.outcome)
  end)
end)

describe("a folder that a batch cannot list", function()
  it("has a record, and stops nothing", function()
    local folder <close> = batch.folder { ["k/a.cl"] = command.DOUBLE, ["k/closed/b.cl"] = command.DOUBLE }
    -- Root would list it anyway.
    local result = support.run({ "sh", "-c", [[chmod 0 k/closed
      [ "$(id -u)" != 0 ] || set -- setpriv --bounding-set=-dac_override,-dac_read_search "$@"
      "$@"; chmod 700 k/closed]], "sh", command.path, "batch", "k", "-p", drivers.quick_platform },
      { cwd = folder.path })
    assert.same({ "k/a.cl PASS", "k/closed UNREADABLE" }, batch.lines(batch.decode(result.stdout), "file outcome"))
  end)
end)
