local batch = require "spec.support.batch"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local CLSH = core.real_path(support.build .. "/bin/clsh")

local function piped(input, flags, options)
  options = options or {}
  options.stdin, options.env = input, options.env or drivers.on(drivers.quick)
  return support.run({ CLSH, table.unpack(flags or {}) }, options)
end

describe("clsh -d", function()
  it("finds Oclgrind where it is not registered, and leaves the other drivers to `run`", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    local result = piped([[
      source = "kernel void k(global uint *a) { a[0] = (a[0] << 5) | (a[0] >> 27); }"
      a = context:create_buffer("uint", { 3 })
      context:create_program_with_source(source):build().k(queue, 1, a);
      queue:read(a)[1]
      device = device
      run { source = source, gsize = 1 }.platform
      cldrive.make_env { platform = "portable" }.platform]], { "-d", "oclgrind" }, { env = drivers.on "pocl" })
    assert.same({ status = 0, stdout = "96\nOclgrind\nPortable Computing Language\n", stderr = "" }, result)
  end)

  it("takes the last of two devices, and notes a name that fits two", function()
    local result = piped("", { "-d", "absent", "-d", "0:0" })
    assert.equal(0, result.status)
    assert.matches("given twice", result.stderr)

    local env = drivers.with(drivers.on "pocl", { POCL_DEVICES = "basic pthread" })
    assert.matches("^clsh: several devices match; using 0:0", piped("", { "-d", "portable" }, { env = env }).stderr)
  end)
end)

describe("build and open", function()
  it("take defines and include_dirs, as cldrive does", function()
    local folder <close> = batch.folder { ["my headers/h.h"] = "#define H 100\n",
      ["k.cl"] = '#include "h.h"\nkernel void k(global float *a) { a[0] = H + N + FLAG + sizeof TEXT + O; }' }
    local result = piped([[
      how = { defines = { N = 0.5, FLAG = true, TEXT = '"a b"' }, include_dirs = { "my headers" }, options = "-DO=10" }
      a = context:create_buffer("float", 1)
      function show(program) program.k(queue, 1, a) print(queue:read(a)[1]) queue:write(a, { 0 }) end
      show(context:create_program_with_file "k.cl":build(how))
      show(open("k.cl", how))
      context:create_program_with_file "k.cl":build { define = "N" }
      context:create_program_with_file "k.cl":build { defines = { "-w" } }]], {}, { cwd = folder.path })
    assert.equal("115.5\n115.5\n", result.stdout, result.stderr)
    assert.matches("stdin:6: unknown option 'define'[^\n]*defines", result.stderr)
    assert.matches("stdin:7: defines takes NAME or NAME=VALUE", result.stderr)
  end)
end)

describe("opening a file that does not build", function()
  local BROKEN = { ["k.cl"] = "kernel void k() { oops; }" }

  local function count_errors(result) return select(2, result.stderr:gsub("undeclared identifier", "")) end

  it("gives one message, and a program that works once the file is mended", function()
    local folder <close> = batch.folder(BROKEN)
    local result = piped([[
      p = open "k.cl"
      io.open("k.cl", "w"):write("kernel void mended() {}"):close();
      p.kernel_names[1] ]], {}, { cwd = folder.path })
    assert.same({ 1, "mended\n", 1 }, { result.status, result.stdout, count_errors(result) }, result.stderr)
  end)

  it("gives one message where the entry goes on to use it", function()
    local folder <close> = batch.folder(BROKEN)
    assert.equal(1, count_errors(piped('open "k.cl"', {}, { cwd = folder.path })))
  end)

  it("still raises under pcall and in a script", function()
    local folder <close> = batch.folder(BROKEN)
    assert.equal("false\n", piped('(pcall(open, "k.cl"))', {}, { cwd = folder.path }).stdout)
    local result = piped('require "clsh".open "k.cl" print "went on"', { "-" }, { cwd = folder.path })
    assert.same({ 1, "" }, { result.status, result.stdout })
  end)
end)
