local args = require "cldrive.args"
local support = require "spec.support"

local CL2 = { build_options = "-cl-std=CL2.0" }

local function declared(parameters, prelude, options)
  return args.extract_args(("%s\nkernel void A(%s) {}"):format(prelude or "", parameters), options)
end

describe("cldrive.args.extract_args", function()
  it("returns a kernel's arguments in order", function()
    local list = args.extract_args("void kernel A(global float *a, const int b) {}")
    assert.equal("[global float * a, const int b]", tostring(list))
    assert.equal("global float * a", tostring(list[1]))
    assert.same({ "a", "float", "global", true, false },
      { list[1].name, list[1].typename, list[1].address_space, list[1].is_pointer, list[1].is_const })
    assert.same({ "b", "int", "private", false, true },
      { list[2].name, list[2].typename, list[2].address_space, list[2].is_pointer, list[2].is_const })
  end)

  it("returns an empty list for a kernel without arguments", function()
    assert.same({}, args.extract_args("void kernel A() {}"))
  end)

  it("raises syntax for what is not OpenCL C", function()
    support.raises("syntax", function() args.extract_args("void /@&&& syn)") end)
  end)

  it("raises lookup unless there is just one kernel, or one is named", function()
    local two = "void kernel A() {} void kernel B(int b) {}"
    support.raises("lookup", function() args.extract_args("") end, "no kernel")
    support.raises("lookup", function() args.extract_args(two) end, "A, B")
    support.raises("lookup", function() args.extract_args(two, { kernel = "C" }) end, "'C'", "A, B")
    assert.equal("[int b]", tostring(args.extract_args(two, { kernel = "B" })))
  end)

  it("raises value for a type that the host cannot supply", function()
    support.raises("value", function() declared("queue_t q", "", CL2) end, "queue_t q")
  end)

  it("knows vectors, also through typedefs", function()
    local list = declared("global float4 *a, wide b, local int *c", "typedef uchar16 wide;")
    assert.same({ "float4", true, 4 }, { list[1].typename, list[1].is_vector, list[1].vector_width })
    assert.same({ "wide", true, 16 }, { list[2].typename, list[2].is_vector, list[2].vector_width })
    assert.same({ "local", false, 1 }, { list[3].address_space, list[3].is_vector, list[3].vector_width })
  end)

  it("writes each kind of parameter as a declaration", function()
    for written, expected in pairs {
      ["const __global float *restrict a"] = "global const float * restrict a",
      ["volatile local unsigned *a"] = "local volatile unsigned int * a",
      ["constant real *a"] = "constant real * a",
      ["global real a[4]"] = "global real * a",
      ["global int *const a"] = "global int * a",
      ["reals a"] = "global real * a",
      ["global void *a"] = "global void * a",
      ["global struct s *a"] = "global struct s * a",
      ["image2d_t a"] = "read_only image2d_t a",
      ["write_only image1d_array_t a"] = "write_only image1d_array_t a",
      ["sampler_t a"] = "sampler_t a",
      ["write_only pipe real a"] = "write_only pipe real a",
    } do
      local list = declared(written, "typedef double real; typedef global real *reals; struct s { int i; };", CL2)
      assert.equal(expected, tostring(list[1]))
    end
  end)

  it("tells images, samplers and pipes apart", function()
    local list = declared("image3d_t a, read_write image1d_buffer_t b, sampler_t c, pipe int2 d", "", CL2)
    assert.same({ "image", "image3d", "read_only" }, { list[1].kind, list[1].image_type, list[1].access })
    assert.same({ "image1d_buffer", "read_write" }, { list[2].image_type, list[2].access })
    assert.equal("sampler", list[3].kind)
    assert.same({ "pipe", "int2", "read_only" }, { list[4].kind, list[4].type.name, list[4].access })
  end)

  it("tells an image's pixels through the parentheses of a macro", function()
    local list = args.extract_args [[#define PIXEL(image, at) read_imageui(((image)), (at))
      kernel void A(read_only image2d_t in, global uint4 *out) { *out = PIXEL(in, (int2)0); }]]
    assert.equal("uint4", list[1].pixel_type)
  end)

  it("survives the pragma that asks clang to crash", function()
    assert.equal("A", args.kernel_name("#pragma clang __debug llvm_fatal_error\nkernel void A() {}"))
  end)

  it("tells an image's pixels from how the kernel or its helpers use it", function()
    local list = args.extract_args [[
      int4 fetch(int x, image2d_t from) { return read_imagei(from, (int2)x); }
      kernel void A(image2d_t a, write_only image2d_t b, image2d_t c) {
        write_imageui(b, (int2)0, as_uint4(fetch(get_image_width(a), a)));
      }]]
    assert.same({ "int4", "uint4", "float4" }, { list[1].pixel_type, list[2].pixel_type, list[3].pixel_type })
  end)

  it("counts constant memory as const", function()
    assert.is_true(declared("constant int *a")[1].is_const)
  end)

  it("resolves typedefs and enums to the types that hold them", function()
    local list = declared("global real *a, enum mode b, global half *c, global size_t *d, global void *e",
      "typedef double real; enum mode { OFF = -1, ON };")
    assert.same({ "double", "int", "half", "ulong" },
      { list[1].type.name, list[2].type.name, list[3].type.name, list[4].type.name })
    assert.is_nil(list[5].type)
  end)

  it("reads the layout of nested, packed and united structs", function()
    local list = declared("outer a, global struct tight *b", [[
      typedef struct { char c; struct { float3 v; short s[3]; } inner; union { int i; double d; }; } outer;
      struct __attribute__((packed)) tight { char c; int i; };]])
    local function offsets(type)
      local found = { size = type.size }
      for _, field in ipairs(type.fields) do found[field.name] = field.offset end
      return found
    end
    assert.same({ size = 64, c = 0, inner = 16, [""] = 48 }, offsets(list[1].type))
    assert.same({ size = 32, v = 0, s = 16 }, offsets(list[1].type.fields[2].type))
    assert.same({ size = 5, c = 0, i = 1 }, offsets(list[2].type))
  end)

  it("takes types nested 64 deep, and refuses deeper ones", function()
    local prelude = { "typedef int t0;" }
    for depth = 1, 65 do prelude[depth + 1] = ("typedef struct { t%d x; } t%d;"):format(depth - 1, depth) end
    assert.equal(4, declared("global t64 *a", table.concat(prelude))[1].type.size)
    support.raises("unsupported", function() declared("global t65 *a", table.concat(prelude)) end, "64")
  end)
end)

describe("cldrive.args.kernel_name", function()
  it("returns the name of the one kernel", function()
    assert.equal("foo", args.kernel_name("void kernel foo() {}"))
    assert.equal("A", args.kernel_name("void kernel A(global float *a, const int b) {}"))
    support.raises("lookup", function() args.kernel_name("void helper() {}") end)
  end)
end)

describe("cldrive.args.parse", function()
  it("finds kernels that macros make, and no helper, prototype or comment", function()
    local kernels = args.parse [[
      #define MAKE(T) kernel void fill_##T(global T *out) { *out = helper(); }
      int helper(void) { return 1; }
      kernel void later(int n);
      // kernel void old() {}
      MAKE(int) MAKE(float2)
      kernel void later(int count) {}]]
    assert.equal(3, #kernels)
    assert.equal("fill_int(global int * out)", tostring(kernels[1]))
    assert.equal("fill_float2(global float2 * out)", tostring(kernels[2]))
    assert.same({ "later(int count)", 6 }, { tostring(kernels[3]), kernels[3].line })
  end)

  it("works out a required group size, also from a prototype", function()
    local kernels = args.parse([[
      #define SIZE(n) __attribute__((reqd_work_group_size(n * 2, N, 1)))
      SIZE(4) kernel void A() {}
      SIZE(1) kernel void B(); kernel void B() {}
      __attribute__((work_group_size_hint(2, 2, 2))) kernel void C() {}]], { build_options = "-D N=3" })
    assert.same({ 8, 3, 1 }, kernels[1].required_size)
    assert.same({ 2, 3, 1 }, kernels[2].required_size)
    assert.is_nil(kernels[3].required_size)
  end)

  it("reads OpenCL C 3.0 without being told to", function()
    assert.equal("int", args.parse("kernel void A(global atomic_int *a) {}")[1].args[1].type.name)
  end)

  it("gives the user's file and line for an unknown type, rather than taking it for int", function()
    local err = support.raises("syntax", function()
      args.parse("\nkernel void A(global real *a) {}", { file = "my kernel.cl" })
    end, "my kernel.cl:2:", "real")
    assert.matches("unknown type name", err.log)
  end)

  it("raises preprocess for a missing include and for #error", function()
    support.raises("preprocess", function() args.parse('#include "absent.h"') end, "absent.h", "-I")
    support.raises("preprocess", function() args.parse("#error set N") end, "set N")
  end)

  it("says what to install where libclang or its header is missing", function()
    for _, variable in ipairs { "CLOBJ_LIBCLANG", "CLOBJ_CLANG_INCLUDE" } do
      local result = support.script('print(select(2, pcall(require "cldrive.args".parse, "")).message)',
        { env = { [variable] = "/absent" } })
      assert.matches("libclang%-dev.*" .. variable, result.stdout)
    end
  end)

  it("leaves the host's signal handlers as they were", function()
    local result = support.script [[
      -- Signals 1 to 28: the C library takes later ones for itself when a thread starts.
      local function caught() return io.open("/proc/self/status"):read("a"):match("SigCgt:%s*(%x+)"):sub(-7) end
      local before = caught()
      require "cldrive.args".parse("kernel void A() {}")
      print(before == caught())]]
    assert.equal("true\n", result.stdout)
  end)
end)

describe("the type tables", function()
  it("map OpenCL's names to numpy's and back", function()
    assert.same({ "float32", "float16", "uint32", "int64" },
      { args.NUMPY_TYPES.float, args.NUMPY_TYPES.half, args.NUMPY_TYPES["unsigned int"], args.NUMPY_TYPES.long })
    assert.same({ "uchar", "double" }, { args.OPENCL_TYPES.uint8, args.OPENCL_TYPES.float64 })
  end)
end)
