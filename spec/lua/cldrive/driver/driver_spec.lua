local cl = require "opencl"
local cldrive = require "cldrive"
local command = require "spec.support.command"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local DOUBLE, NDRange, raises = command.DOUBLE, cldrive.NDRange, support.raises

describe("the cldrive module", function()
  it("has a version, and each function in its part too", function()
    assert.matches("^%d+%.%d+%.%d+$", cldrive.version)
    assert.equal(cldrive.version, cldrive.__version__)
    for part, name in pairs { args = "extract_args", env = "make_env", driver = "drive", data = "make_data",
      cgen = "emit_c" } do
      assert.is_function(cldrive[name])
      assert.equal(cldrive[name], require("cldrive." .. part)[name])
      assert.equal(cldrive[name], cldrive[part][name])
    end
  end)

  it("asserts or raises", function()
    cldrive.assert_or_raise(true, "value", "unused")
    raises("value", function() cldrive.assert_or_raise(false, "value", "100% wrong") end, "100% wrong")
    raises("type", function() cldrive.assert_or_raise(nil, "type", "got %d", 3) end, "got 3")
    assert.same({ false, { 1, 2 } },
      { pcall(cldrive.assert_or_raise, false, function(...) return { ... } end, 1, 2) })
  end)
end)

describe("an NDRange", function()
  it("has components and a product", function()
    local range = NDRange(1, 2, 3)
    assert.same({ "[1, 2, 3]", 6, 1, 2, 3, 3 }, { tostring(range), range.product, range.x, range.y, range.z, #range })
    raises("type", function() NDRange(1, 2) end, "z")
  end)

  it("is greater when its product is and no component is smaller", function()
    assert.is_true(NDRange(10, 10, 10) > NDRange(10, 9, 10))
    assert.is_false(NDRange(100, 1, 1) > NDRange(2, 2, 1))
    assert.is_false(NDRange(100, 1, 1) <= NDRange(2, 2, 1))
    assert.is_false(NDRange(2, 2, 1) > NDRange(2, 2, 1))
    assert.is_true(NDRange(2, 2, 1) >= NDRange(2, 2, 1))
  end)

  it("is read from exactly three integers", function()
    assert.equal(NDRange(10, 11, 3), NDRange.from_str("10,11,3"))
    for _, text in ipairs { "10,11,3,1", "1,2", "1,2,x", "1,2,3.5", "1,2,99999999999999999999" } do
      raises("value", function() NDRange.from_str(text) end, text)
    end
  end)
end)

describe("an environment", function()
  it("names a device and its platform", function()
    local env = cldrive.make_env()
    assert.equal(("Device: %s, Platform: %s"):format(cl.device().name, cl.device().platform.name), tostring(env))
    assert.equal(env, cldrive.make_env { platform = env.platform, device = env.device })
    assert.equal(env, cldrive.make_env { devtype = "cpu" })
  end)

  it("is refused where nothing matches", function()
    raises("lookup", function() cldrive.make_env { device = "nonesuch" } end, "nonesuch", cl.device().name)
    raises("value", function() cldrive.make_env { devtype = "fpga" } end, "all, cpu, gpu")
  end)

  it("is listed for each device", function()
    local result = support.script([[
      local cldrive = require "cldrive"
      for env in cldrive.all_envs() do print(env.id) end
      print(#cldrive.all_envs { devtype = "gpu" }, cldrive.has_cpu(), cldrive.has_gpu())
      cldrive.clinfo { file = io.stderr }]],
      { env = drivers.with(drivers.on("pocl"), { POCL_DEVICES = "pthread basic" }) })
    assert.equal("0:0\n0:1\n0\ttrue\tfalse\n", result.stdout)
    assert.matches("^Host: .*\nPlatform 0: Portable.*Device 0: .*Device 1: .*Type: CPU", result.stderr)
  end)

  it("tells the device's type, the platform's version and the host", function()
    assert.equal("CPU", cldrive.device_type(cl.device()))
    assert.equal(cl.device().platform.version:sub(8, 10), cldrive.opencl_version(cl.device().platform))
    raises("type", function() cldrive.device_type("cpu") end, "Device")
    raises("type", function() cldrive.opencl_version(cl.device()) end, "Platform")
    assert.equal("Linux " .. support.run({ "uname", "-r" }).stdout:gsub("\n", " 64bit"), cldrive.host_os())
  end)
end)

describe("drive", function()
  local env
  setup(function() env = cldrive.make_env { platform = drivers.quick_platform } end)

  it("doubles its inputs, as the manual shows", function()
    local outputs = cldrive.drive(cldrive.make_env(), DOUBLE, { { 1, 2, 3, 4, 5 } }, { 5, 1, 1 }, { 1, 1, 1 })
    assert.same({ 1, "int", { 2, 4, 6, 8, 10 } }, { #outputs, tostring(outputs[1].type), outputs[1]:totable() })
  end)

  it("leaves its inputs untouched, and takes none for local memory", function()
    local source = [[kernel void A(global float* a, local float* l, float x) {
      size_t i = get_local_id(0);
      l[i] = a[i]; barrier(CLK_LOCAL_MEM_FENCE); a[i] = x * l[2 - i]; }]]
    local inputs = cldrive.make_data(source, 3, "arange")
    local outputs = cldrive.drive(env, source, inputs, NDRange(3, 1, 1), NDRange(3, 1, 1))
    assert.same({ { 6, 3, 0 }, { 3 } }, { outputs[1]:totable(), outputs[2]:totable() })
    outputs[2][1] = 9
    assert.same({ { 0, 1, 2 }, { 3 } }, { inputs[1]:totable(), inputs[2]:totable() })
  end)

  it("matches inputs by position, since parameters may have no names", function()
    local outputs = cldrive.drive(env, "kernel void A(global int*, global int*) {}", { { 1, 2 }, { 3 } }, 1, 1)
    assert.same({ { 1, 2 }, { 3 } }, { outputs[1]:totable(), outputs[2]:totable() })
  end)

  it("raises each fault with its own kind", function()
    local function drive(source, inputs, gsize, options)
      return function() cldrive.drive(env, source, inputs, gsize or 1, 1, options) end
    end
    raises("value", drive(DOUBLE, {}), "takes 1 input (a), but got 0")
    raises("type", drive(DOUBLE, { "text" }), "the input for a")
    raises("value", drive(DOUBLE, { { 1 } }, { 0, 1, 1 }), "gsize")
    raises("value", drive(DOUBLE, { { 1 } }, 1, { timeuot = 1 }), "timeuot")
    raises("syntax", drive("kernel void A(", {}))
    raises("lookup", drive("", {}), "no kernel")
    raises("lookup", drive(DOUBLE .. "kernel void B() {}", {}), "A, B")
    assert.not_matches("%-%-fit", raises("crash", drive(DOUBLE, { { 1 } }, 2), "wrote a[1]").message)
    if drivers.can_hang then raises("timeout", drive(command.ENDLESS, { { 0 } }, 1, { timeout = 0.25 })) end
    raises("lookup", function() cldrive.drive({ platform = "x", device = "y" }, DOUBLE, { { 1 } }, 1, 1) end)
  end)
end)

describe("run", function()
  it("takes the command's options, and returns the record", function()
    local record = cldrive.run { file = "examples/saxpy.cl", platform = drivers.quick_platform, size = 3, gsize = 3,
      args = { a = 0.5, x = cl.array("float", { 2, 4, 8 }) } }
    assert.same({ "PASS", "saxpy", 3 }, { record.outcome, record.kernel, record.args[1].changed })
    assert.same({ 1, 3, 6 }, record.args[1].values:totable())
  end)

  it("takes defines as a table", function()
    local record = cldrive.run { source = "kernel void A(global float* a) { *a = X + ON; }",
      platform = drivers.quick_platform, gsize = 1, defines = { X = 1.5, ON = true, OFF = false } }
    assert.same({ "-DON -DX=1.5", 2.5 }, { record.plan.build_options, record.args[1].values[1] })
  end)

  it("returns a record whatever the kernel does", function()
    for outcome, options in pairs {
      UNREADABLE = { file = "missing.cl" },
      PROGRAM_COMPILATION_FAILURE = { source = "nonsense" },
      NO_KERNELS_IN_PROGRAM = { source = "void f() {}" },
      INVALID_DYNAMIC_PARAMS = { source = DOUBLE, gsize = 3, lsize = 2 },
      OUT_OF_BOUNDS = { source = DOUBLE, size = 1 },
    } do
      options.platform = drivers.quick_platform
      local record = cldrive.run(options)
      assert.equal(outcome, record.outcome)
      assert.not_equal("", record.message)
    end
  end)

  it("raises for the caller's own mistakes", function()
    raises("value", function() cldrive.run {} end, "'file' or 'source'")
    raises("value", function() cldrive.run { source = DOUBLE, sise = 1 } end, "sise", "size")
    raises("type", function() cldrive.run { source = DOUBLE, size = "1" } end, "size")
  end)
end)
