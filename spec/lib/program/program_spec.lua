local cl = require "opencl"
local fixture = require "spec.support.opencl"
local support = require "spec.support"
local context, queue, read, raises = fixture.context, fixture.queue, fixture.read, support.raises

describe("a program", function()
  local STORE = "kernel void store(global int *out) { *out = N; }"

  local function result_of(kernel)
    local out = context:create_buffer("int", 1)
    kernel(queue, 1, out)
    return read(out)[1]
  end

  it("may have a kernel without parameters, and still knows the others'", function()
    local program = fixture.build("kernel void idle() {} " .. STORE, { options = "-DN=4" })
    program.idle(queue, 1)
    assert.same({ "idle()", "store(global int * out)" }, { program.idle.signature, program.store.signature })
    assert.equal(4, result_of(program.store))
  end)

  it("builds with options, and again with others while its old kernels live on", function()
    local program = fixture.build(STORE, { options = "-DN=4" })
    local old = program.store
    assert.same({ { "store" }, STORE .. "\n" }, { program.kernel_names, program.source })
    assert.equal("success", program:build_status())
    assert.same({ fixture.device }, program.devices)
    assert.equal(5, result_of(program:build { options = "-DN=5" }.store))
    assert.equal(4, result_of(old))
    assert.is_false(rawequal(program:create_kernels()[1], program.store))
  end)

  it("may be given in pieces, with a byte-order mark and CRLF", function()
    assert.equal(4, result_of(fixture.build({ "\xEF\xBB\xBF#define N \\\r\n4\r\n", STORE }).store))
  end)

  it("that does not build raises with the log, and the user's file and line", function()
    local program = context:create_program_with_source("kernel void A() {\n  undeclared;\n}", { name = "mine.cl" })
    local err = raises("build", function() program:build() end, "mine.cl:2:", "undeclared")
    assert.matches("mine.cl:2:", err.log, 1, true)
    assert.equal("BUILD_PROGRAM_FAILURE", err.name)
    raises("lookup", function() program:create_kernel("A") end, "not built")
  end)

  it("says when its options are refused", function()
    raises("build", function() fixture.build(STORE, { options = "-DN=1 --no-such-option" }) end)
    raises("build", function() fixture.build(STORE, { options = "-DN=1 + 2" }) end, "'+' is not a build option")
    raises("build", function() fixture.build(STORE, { options = "-DN=1 -I" }) end, "-I needs a value")
    raises("value", function() fixture.build(STORE, { option = "-DN=1" }) end, "options")
  end)

  it("may have no kernels", function()
    assert.same({}, fixture.build("int helper(void) { return 1; }").kernel_names)
  end)

  it("is saved as binaries, and built from them", function()
    assert.same({ "" }, context:create_program_with_source(STORE).binaries)
    local original = fixture.build(STORE, { options = "-DN=4" })
    local copy = context:create_program_with_binary(original.devices, original.binaries):build()
    assert.equal(4, result_of(copy.store))
    assert.is_nil(copy.source)
    raises("value", function() copy:build() end, "built already")
    raises("value", function() context:create_program_with_binary(fixture.device, "") end, "empty")
    raises("value", function() context:create_program_with_binary(fixture.device, { "a", "b" }) end, "one binary")
  end)

  it("is compiled with headers, and linked", function()
    if support.driver == "rusticl" then return pending("rusticl gives the two parts different SPIR-V versions") end
    local headers = {
      ["types.h"] = "typedef struct { int a, b; } pair;",
      ["add.h"] = context:create_program_with_source('#include "types.h"\nint add(int a, int b);'),
    }
    local library = context:create_program_with_source("int add(int a, int b) { return a + b; }"):compile()
    local main = context:create_program_with_source([[#include "add.h"
      kernel void sum(global int *out, pair p) { *out = add(p.a, p.b); }]]):compile { headers = headers }
    local out = context:create_buffer("int", 1)
    context:link_program({ main, library }).sum(queue, 1, out, { a = 3, b = 4 })
    assert.same({ 7 }, read(out))
    raises("value", function() context:link_program { context:create_program_with_source(STORE) } end, "compile")
    raises("value", function() context:link_program {} end, "nothing to link")
  end)

  describe("from SPIR-V", function()
    local spirv = require "spec.support.spirv"
    local has_il = fixture.has_version(2.1) and #fixture.device.il_version > 0

    it("runs with a specialization constant, or says what the device lacks", function()
      if not has_il then
        return raises("unsupported", function() context:create_program_with_il(spirv.store) end, "SPIR-V")
      end
      assert.equal(42, result_of(context:create_program_with_il(spirv.store):build().store))
      local program = context:create_program_with_il(spirv.store)
      assert.equal(7, result_of(program:set_specialization_constant(1, cl.value("int", 7)):build().store))
      raises("type", function() program:set_specialization_constant(1, 7) end, "typed value")
      raises("value", function() context:create_program_with_il(STORE) end, "not SPIR-V")
    end)
  end)

  it("runs a built-in kernel, or says that the device has none", function()
    local name = "pocl.add.i8"
    if #fixture.device.built_in_kernels == 0 then
      return raises("unsupported", function() context:create_program_with_built_in_kernels(nil, name) end, "built-in")
    end
    local ok, program = pcall(context.create_program_with_built_in_kernels, context, fixture.device, { name })
    if not ok and program.message:find("installed without") then return pending(program.message) end
    assert(ok, program)
    local a, sum = context:create_buffer("char", { 1, 2 }), context:create_buffer("char", 2)
    program:create_kernel(name)(queue, 2, a, a, sum)
    assert.same({ 2, 4 }, read(sum))
  end)
end)

describe("a build", function()
  it("survives a source that is nested thousands deep", function()
    local result = support.script([[
      local source = "kernel void A(global int *a, int x) { *a = " .. ("- "):rep(6000) .. "x; }"
      print(require("opencl").create_some_context():create_program_with_source(source):build())]])
    assert.same({ 0, "#<OpenCL::Program: A>\n" }, { result.status, result.stdout }, result.stderr)
  end)

  it("that fails to link names the missing function", function()
    if support.driver ~= "pocl" then return pending("other drivers word it otherwise, or find out at a launch") end
    support.raises("build", function() fixture.build "void absent(void); kernel void A() { absent(); }" end, "absent")
  end)

  it("keeps its warnings, with the user's file and line", function()
    if support.driver == "rusticl" then return pending("rusticl keeps no log of a build that succeeds") end
    local source = "kernel void warned() {}\n#warning mind\n"
    assert.matches("mine.cl:2:", context:create_program_with_source(source, { name = "mine.cl" }):build():build_log())
  end)

  it("says which keys its options have, and refuses arguments beyond them", function()
    local program = fixture.context:create_program_with_source("")
    support.raises("type", function() program:build("-DN=1") end, "its keys are: options")
    support.raises("value", function() program:build(nil, "-DN=1") end, "too many arguments")
  end)
end)
