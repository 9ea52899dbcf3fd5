local drivers = require "spec.support.drivers"
local support = require "spec.support"

describe("explain, at the prompt,", function()
  local function typed(input)
    local result = support.run({ support.build .. "/bin/clsh" }, { stdin = input, env = drivers.on(drivers.quick) })
    assert.equal(0, result.status, result.stderr)
    return result.stdout
  end

  it("prints the report, and leaves in buffers and arrays what one launch would", function()
    local output = typed [[
      saxpy = open("examples/saxpy.cl").saxpy
      x, y = context:create_buffer("float", { 1, 2, 3, 4 }), context:create_buffer("float", { 1, 1, 1, 1 })
      explain(saxpy, 4, y, x, 2, { local_work_size = 2 })
      print(_.counts.flops, _.performance.runs > 0, queue:read(y))
      z = nd.array { 5, 6, 7, 8 }
      print(explain(saxpy, 2, z, x, 1).counts.global_read_bytes, z:get())]]
    assert.matches("^saxpy on [^\n]*, global size 4, local size 2\n", output)
    assert.matches("// examples/saxpy.cl\n.*\n +4 +4 +32 +16 +4 +8 |   y%[i%] %+= a %* x%[i%];\n", output)
    assert.matches("\n8\ttrue\t%[3 5 7 9%]\n16\t%[6 8 7 8%]\n$", output)
  end)

  it("counts the program's latest build, with its macros and headers", function()
    local output = typed [[
      p = context:create_program_with_source '#include "h"\nkernel void k(global int *a) { fill(a); }'
      header = "void fill(global int *a) {\n for (int i = 0; i < N; i++) a[i] = 1; }"
      a = context:create_buffer("int", 8)
      function with(n) return explain(p:build { headers = { h = header }, defines = { N = n } }.k, 1, a) end
      print(with(3).counts.global_written_bytes)
      with(5)]]
    assert.matches("^12\n.*\n +2 +5 +20 |  for %(int i = 0; i < N", output)
  end)
end)
