local drivers = require "spec.support.drivers"
local core = require "opencl.core"
local support = require "spec.support"

describe("run", function()
  local function typed(input)
    local folder <close> = support.folder()
    folder:write("k.cl", '#include "n.h"\nkernel void add(global int *a, int b) { a[get_global_id(0)] += N * M * b; }')
    folder:write("n.h", "#define N 10")
    local result = support.run({ core.real_path(support.build .. "/bin/clsh") },
      { stdin = input, cwd = folder.path, env = drivers.on(drivers.quick) })
    return result.stdout, result.stderr
  end

  it("takes a Kernel, an opened program and Buffers, and leaves the buffers as they are", function()
    local output, messages = typed [[
      p = open("k.cl", { defines = { M = 2 } })
      a = context:create_buffer("int", { 1, 2 })
      r = run { p.add, gsize = 2, args = { a, 1 } }
      print(r.file, r.args[1].values, queue:read(a))
      raw = context:create_buffer(8)
      print(run { source = p, kernel = "add", gsize = 2, args = { a = raw, b = 2 } }.args[1].values)
      q = context:create_program_with_source("#include \"h\"\nkernel void f(global int *a) { *a = H + D; }")
      q:build { headers = { h = "#define H 3" }, defines = { D = "2 + 2" } };
      print(run { kernel = q.f, gsize = 1, args = { a } }.args[1].values)
      print(run { p.add, gsize = 4, args = { a, 1 } }.outcome)]]
    assert.equal("k.cl\t[21 22]\t[1 2]\n[40 40]\n[7 2]\nOUT_OF_BOUNDS\n", output, messages)
  end)

  it("keeps the checks of a kernel that has them", function()
    local output, messages = typed [[
      source = "kernel void f(global int *a, int i) { int own[4] = { 0 }; own[i] = 1; *a = own[i / 2]; }"
      q = context:create_program_with_source(source):build()
      r = run { q, gsize = 1, args = { i = 4 } }
      print(r.outcome, r.findings[1].name, r.options.check_bounds)
      print(run { q, gsize = 1, args = { i = 0 }, check_bounds = false }.options.check_bounds or false)]]
    assert.equal("OUT_OF_BOUNDS\town\ttrue\nfalse\n", output, messages)
  end)

  it("takes an Image of any format", function()
    local output, messages = typed [[
      q = context:create_program_with_source [=[kernel void f(read_only image2d_t i, global float *a) {
        *a = read_imagef(i, (int2)(2, 1)).x; }]=] :build()
      i = context:create_image_2d({ "rgba", "float" }, 3, 2, { data = cl.array("float4", 6):generate "arange" })
      print(run { q, gsize = 1, args = { i, { 0 } } }.args[2].values)
      i = context:create_image_2d({ "r", "float" }, 3, 2, { data = cl.array("float", 6):generate "arange" })
      print(run { q, gsize = 1, args = { i, { 0 } } }.args[2].values)]]
    assert.equal("[20]\n[5]\n", output, messages)
  end)

  it("refuses a kernel whose source it cannot know", function()
    local _, messages = typed [[
      q = context:create_program_with_file "k.cl":build { defines = { M = 1 } }
      old = q.add
      q:build { defines = { M = 2 } };
      run { old }
      run { context:create_program_with_binary(device, q.binaries):build() }
      run { q.add, file = "k.cl" }]]
    assert.matches("kernel add is from an earlier build.*needs the program's source.*brings its own source", messages)
  end)

  it("is given programs by open, which takes the options of checks", function()
    local output, messages = typed [[
      open("k.cl", { defines = { M = 1 } }).add.checked
      open("k.cl", { defines = { M = 1 }, check_bounds = false }).add.checked]]
    assert.equal("true\nfalse\n", output, messages)
  end)
end)
