-- The device's compiler decides whether a source builds, and what its kernels take.
local batch = require "spec.support.batch"
local command = require "spec.support.command"
local drivers = require "spec.support.drivers"

local REAL = { driver = drivers.real }

local function on_real_driver(source, flags, env)
  return command.output(source, flags, { driver = drivers.real, env = env })
end

describe("the command", function()
  it("gives a struct the alignment that the device's macros choose", function()
    assert.equal("s: [{x: 100, y: 1, z: 2} {x: 100, y: 4, z: 5}]\n", (on_real_driver([[
      #if defined(__GNUC__) || defined(__AVX2__) || !defined(__linux__)
      #define ALIGN __attribute__((aligned(16)))
      #else
      #define ALIGN
      #endif
      typedef struct ALIGN { float x, y, z; } S;
      kernel void A(global S *s) { s[get_global_id(0)].x = 100; }]], "-s 2 -g 2")))
  end)

  it("runs the kernel that the device sees, where libclang sees another or none", function()
    local source = [[
      #if defined(__AVX2__) || !defined(__linux__)
      kernel __attribute__((reqd_work_group_size(2, 1, 1)))
      void on_device(global int *a) { a[get_global_id(0)] = get_local_size(0); }
      #else
      %s
      #endif]]
    for _, other in ipairs { "", "#error not for this compiler", "kernel void on_device(global float *b) {}",
      "kernel void elsewhere(global int *a) {}" } do
      assert.equal("a: [2 2 2 2]\n", (command.output(source:format(other), "-s 4 -g 4")))
    end
  end)

  it("prints the device's signatures where libclang refuses the source", function()
    assert.equal("A(global int * a)\n", (command.output([[
      #if !defined(__AVX2__) && defined(__linux__)
      #error not for this compiler
      #endif
      kernel void A(global int *a) {}]], "--signature")))
  end)

  it("takes types from the options that a driver finds in the environment", function()
    if drivers.real ~= "pocl" then return pending("POCL_EXTRA_BUILD_FLAGS is POCL's own") end
    local source = "typedef struct { REAL x[N]; } S; kernel void A(global S *s) { s->x[1] = 7; }"
    assert.equal("s: [{x: [0 7]}]\n",
      (on_real_driver(source, "-s 1 -g 1", { POCL_EXTRA_BUILD_FLAGS = "-DREAL=short -DN=2" })))
  end)

  it("refuses a parameter whose layout the device and libclang disagree about", function()
    local record = command.record([[
      #define JOIN(a, b) a##b
      #define UNDER(name) JOIN(_, name)
      #define TEXT(tokens) #tokens
      #define QUOTE(tokens) TEXT(tokens)
      typedef struct {
        char tag[sizeof QUOTE(UNDER(_AVX2__)) + 2 * sizeof QUOTE(UNDER(_linux__))];
        int x;
      } S;
      kernel void A(global S *s) { s->x = 7; }]], "-s 1 -g 1")
    assert.equal("UNSUPPORTED_ARGUMENTS", record.outcome)
    assert.matches("parameter s: the layout of S is not known", record.message, 1, true)
  end)

  it("runs a source that only the driver can compile", function()
    local source = [[
      #pragma OPENCL EXTENSION cl_intel_subgroups : enable
      typedef struct { int x; } S;
      kernel void A(global S *s) {
      #if defined(__NV_CL_C_VERSION)
        asm("mov.s32 %0, 7;" : "=r"(s->x));
      #elif defined(cl_intel_subgroups) && !defined(POCL_DEVICE_ADDRESS_BITS)
        s->x = intel_sub_group_shuffle(7, 0);
      #elif defined(POCL_DEVICE_ADDRESS_BITS)
        s->x = _cl_max(7, 0);
      #else
        s->x = __builtin_elementwise_max(7, 0);
      #endif
      }]]
    assert.equal("s: [{x: 7}]\n", (on_real_driver(source, "-s 1 -g 1")))
    assert.matches("^s: %[{x: 7}", (on_real_driver(source, "--fit")))
  end)

  it("runs C++ for OpenCL", function()
    if drivers.real ~= "intel" then return pending("only Intel's runtime compiles C++ for OpenCL") end
    assert.equal("s: [{x: 0} {x: 2}]\n", (on_real_driver([[
      template <typename T> T twice(T x) { return x * 2; }
      struct box { int x; };
      #ifdef __OPENCL_CPP_VERSION__
      extern "C" { kernel void A(global box *s) { auto i = get_global_id(0); s[i].x = twice(s[i].x); } }
      #endif]], "-s 2 -g 2 --build-options -cl-std=CLC++2021")))
  end)

  it("says who refused a source", function()
    local syntax = command.record("kernel void A(global int *a) { a[0] = missing; }")
    assert.same({ "PROGRAM_COMPILATION_FAILURE", "driver" }, { syntax.outcome, syntax.refused_by })
    assert.matches("undeclared identifier 'missing'", syntax.message, 1, true)
    assert.equal("cldrive", command.record(command.DOUBLE, { "--build-options", "stray" }).refused_by)
  end)

  it("shows the driver a source that libclang rejects, and reports that its compiler crashed", function()
    local record = command.record("kernel void A(global int *a) { a[0] = missing;\n#pragma clang __debug crash\n}",
      "", REAL)
    assert.same({ "CRASH", "build" }, { record.outcome, record.stage })
  end)

  for _, parameters in ipairs { "picture in, sampler_t how", "image2d_t in, reader how" } do
    it("never misreads an image or a sampler behind a typedef: " .. parameters, function()
      local record = command.record(([[
        typedef image2d_t picture;
        typedef sampler_t reader;
        kernel void A(global uint *out, %s) { out[0] = read_imageui(in, how, (int2)(1, 0)).x; }]]):format(parameters),
        "-s 2 -g 1", REAL)
      if drivers.real:find("pocl") then
        assert.equal("UNSUPPORTED_ARGUMENTS", record.outcome)
        assert.matches("whose type is a typedef", record.message, 1, true)
      else
        assert.same({ 4, 1 }, record.args[1].values)
      end
    end)
  end

  it("names the cause where a kernel has the name of a built-in function", function()
    local result = command.run("kernel void step(global int *a) { a[0] = 7; }", "-s 1 -g 1", REAL)
    if drivers.real:find("pocl") then
      command.fails(1, result, "kernel step has the name of a built-in function", "rename")
    else
      assert.equal("a: [7]\n", result.stdout, result.stderr)
    end
  end)
end)

describe("a source's files", function()
  local FILL = "kernel void A(global int *a) { a[get_global_id(0)] = FILL; }"

  for _, options in ipairs { "-include inc/p.h", "-includeinc/p.h", "--include=inc/p.h", "-imacros inc/p.h",
    "-isystem inc -include p.h", "-include p.h -include p.h -iquote inc" } do
    it("include those that " .. options .. " names", function()
      local folder <close> = batch.folder { ["inc/p.h"] = "#pragma once\nenum { FILL = 3 };", ["k.cl"] = FILL }
      assert.equal("a: [3 3]\n", (folder:output { "k.cl", "-s", "2", "-g", "2", "--build-options=" .. options }))
    end)
  end

  it("must all be there", function()
    command.fails(1, command.run(FILL, { "--build-options=-include absent.h" }), "'absent.h' file not found")
  end)

  for once, result in pairs {
    ["#ifdef _MSC_VER\n#pragma once\n#endif"] = 2, ["#ifndef _MSC_VER\n#pragma once\n#endif"] = 1,
    ['_Pragma("once")'] = 1,
  } do
    it(("are included %d times after %q"):format(result, once), function()
      local folder <close> = batch.folder { ["add.h"] = once .. "\na[0] += 1;",
        ["k.cl"] = 'kernel void A(global int *a) {\n#include "add.h"\n#include "add.h"\n}' }
      assert.equal(("a: [%d]\n"):format(result), (folder:output("k.cl -s 1 -g 1")))
    end)
  end

  it("may be C++ raw strings, and keep their line numbers", function()
    local wrapped = '// A kernel.\nR"(\n#define FILL 3\n)" /* and */ R"cl(\n%s\n)cl";\n// The end.\n'
    assert.equal("a: [3 3]\n", (command.output(wrapped:format(FILL), "-s 2 -g 2")))
    assert.matches("<stdin>:5:", command.run(wrapped:format(FILL:gsub("FILL", "missing"))).stderr, 1, true)
  end)
end)
