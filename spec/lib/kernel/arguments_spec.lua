local cl = require "opencl"
local fixture = require "spec.support.opencl"
local support = require "spec.support"
local context, queue, read, raises = fixture.context, fixture.queue, fixture.read, support.raises

describe("an argument", function()
  local SCALARS = {
    { "char", -128 }, { "uchar", 255 }, { "short", -32768 }, { "ushort", 65535 }, { "int", -2147483648 },
    { "uint", 4294967295 }, { "long", math.mininteger }, { "ulong", -1 }, { "float", 0.25 },
  }
  local VECTORS = { "uchar2", "float3", "int4", "short8", "long3", "float16" }
  if fixture.device:has_extension("cl_khr_fp64") then
    table.insert(SCALARS, { "double", 0.1 })
    table.insert(VECTORS, "double2")
  end

  -- One kernel that copies each of its values to a buffer.
  local function round_trip(cases)
    local parameters, body, arguments = {}, {}, {}
    for i, case in ipairs(cases) do
      parameters[i] = ("global %s *o%d, %s v%d"):format(case[1], i, case[1], i)
      body[i] = ("*o%d = v%d;"):format(i, i)
      arguments[2 * i - 1], arguments[2 * i] = context:create_buffer(case[1], 1), case[2]
    end
    local source = ("kernel void copy(%s) { %s }"):format(table.concat(parameters, ", "), table.concat(body))
    fixture.build(source).copy(queue, 1, table.unpack(arguments))
    for i, case in ipairs(cases) do assert.same({ case[2] }, read(arguments[2 * i - 1])) end
  end

  it("of any scalar type arrives whole", function() round_trip(SCALARS) end)

  it("of any vector width arrives whole", function()
    local cases = {}
    for _, name in ipairs(VECTORS) do
      local lanes = {}
      for i = 1, tonumber(name:match("%d+")) do lanes[i] = i + #cases end
      cases[#cases + 1] = { name, lanes }
    end
    round_trip(cases)
  end)

  it("is refused where it may be packed vectors of three, or a count for bytes", function()
    local kernel = fixture.build("kernel void k(global float3 *at, local int *scratch) {}").k
    raises("type", function() kernel:set_arg("at", context:create_buffer("float", 12)) end, "room of four")
    raises("value", function() kernel:set_arg("scratch", cl.local_memory(3)) end, "can have 4 to")
    raises("value", function() cl.local_memory(16, "float") end, "too many arguments")
    kernel:set_args(context:create_buffer("float", 8):as("float3"), cl.local_memory(4))
    kernel:set_arg("at", context:create_buffer("float4", 2))
  end)

  local program = fixture.build([[
    typedef float real;
    typedef enum { SLOW, FAST = 5 } mode;
    typedef struct { char tag; float2 at; struct { short id[3]; } inner; union { int i; float f; } u; } item;
    typedef struct __attribute__((packed)) { char a; int b; } tight;
    kernel void named(global real *out, real a, mode m) { *out = a + m; }
    kernel void structs(global item *out, item value, global tight *packed) {
      out[1] = value;
      out[1].inner.id[2] += packed[1].b;
    }
    kernel void halves(global half *h) { vstore_half(vload_half(0, h) * 2, 1, h); }
    kernel void wide(global float4 *v, int n) { *v += (float)n; }
    kernel void reverse(global int *a, local int *scratch, global void *unused) {
      scratch[get_local_id(0)] = a[get_local_id(0)];
      barrier(CLK_LOCAL_MEM_FENCE);
      a[get_local_id(0)] = scratch[3 - get_local_id(0)] + (unused == 0 ? 10 : 0);
    }
  ]])

  it("is converted through typedefs and enums", function()
    local out = context:create_buffer("float", 1)
    program.named(queue, 1, out, 2.5, 5)
    assert.same({ 7.5 }, read(out))
    assert.same({ "real", "float" }, { program.named.args[2].type_name, program.named.args[2].type.name })
  end)

  it("fills a struct by field name, with the layout of the source", function()
    local kernel = program.structs
    local out = context:create_buffer(kernel.args[1].type, 2)
    local packed = context:create_buffer(kernel.args[3].type, { { a = 1, b = 2 }, { a = 3, b = 40 } })
    assert.equal(10, packed.nbytes)
    kernel(queue, 1, out, { tag = 7, at = { 1.5, 2.5 }, inner = { id = { 1, 2, 3 } }, u = { f = 0.5 } }, packed)
    local item = queue:read(out)[2]
    assert.same({ 7, 2.5, 43, 0.5 }, { item.tag, item.at.y, item.inner.id[3], item.u.f })
    kernel(queue, 1, out, item, packed)
    assert.equal(83, queue:read(out)[2].inner.id[3])
    raises("value", function() kernel:set_arg("value", { tga = 1 }) end, "structs", "value", "tga")
  end)

  it("may be a buffer of half", function()
    local h = context:create_buffer("half", { 1.5, 0 })
    program.halves(queue, 1, h)
    assert.same({ 1.5, 3 }, read(h))
  end)

  it("may be a buffer of lanes, a raw one, or one that is reinterpreted", function()
    local lanes, raw = context:create_buffer("float", 4), context:create_buffer(16)
    local ints = context:create_buffer("int", 4)
    for _, buffer in ipairs { lanes, raw, ints:as("float") } do
      program.wide(queue, 1, buffer, 2)
      assert.same({ 2, 2, 2, 2 }, read(buffer:as("float")))
    end
  end)

  it("may be local memory, or a null pointer", function()
    local a, kernel = context:create_buffer("int", { 1, 2, 3, 4 }), program.reverse
    kernel(queue, 4, a, cl.local_memory(16), cl.null, { local_work_size = 4 })
    assert.same({ 14, 13, 12, 11 }, read(a))
    kernel:set_arg("scratch", nil, 32):set_arg("unused", context:create_buffer("char", 1))
    queue:enqueue_ndrange_kernel(kernel, 4, { local_work_size = 4 })
    assert.same({ 11, 12, 13, 14 }, read(a))
  end)

  it("may be a typed value, an array of one, or bytes of a stated size", function()
    local v = context:create_buffer("float", 4)
    for _, n in ipairs { cl.value("int", 1), cl.array("int", { 2 }), cl.sized(("i4"):pack(4), 4), cl.sized(8, 4) } do
      program.wide(queue, 1, v, n)
    end
    assert.equal(15, read(v)[1])
    raises("value", function() program.wide:set_arg("n", "12345678", 8) end, "takes 4 bytes, not 8")
    raises("value", function() program.wide:set_arg("n", 1, 8) end, "4 bytes")
  end)

  it("that does not fit is refused, naming the kernel, the parameter and both types", function()
    local function set(name, value) return function() program.wide:set_arg(name, value) end end
    raises("value", set("n", 2.5), "wide", "int n", "2.5")
    raises("value", set("n", 1 << 40), "wide", "int n", "1099511627776")
    raises("type", set("n", cl.value("float", 1)), "wide", "int n", "float")
    raises("type", set("n", "1"), "wide", "int n", "string")
    raises("type", set("n", context:create_buffer("int", 1)), "wide", "int n", "buffer")
    raises("type", set("n", cl.local_memory(4)), "int n", "local memory")
    raises("type", set("v", context:create_buffer("double", 4)), "wide", "float4 * v", "double")
    raises("type", set("v", 3), "wide", "float4 * v", "number")
    raises("type", set("v", cl.value("long", 3)), "float4 * v", "long")
    raises("type", set("v", nil), "float4 * v", "nil")
    raises("type", set("v", cl.array("float", 4)), "create_buffer")
    raises("type", set("v", queue), "CommandQueue")
    raises("value", set("v", cl.create_context(fixture.device):create_buffer("float", 4)), "another context")
    raises("type", function() program.reverse:set_arg("scratch", context:create_buffer(4)) end, "local_memory")
  end)

  it("is never guessed: with no signature it must be typed", function()
    local copy = context:create_program_with_binary(fixture.device, program:binary()):build()
    local out = context:create_buffer("float", 1)
    raises("type", function() copy.named:set_arg(2, 2.5) end, "named", "typed value")
    copy.named(queue, 1, out, cl.value("float", 2.5), cl.value("uint", 5))
    assert.same({ 7.5 }, read(out))
    raises("type", function() copy.named:set_arg(1, cl.value("long", 5)) end, "named")
  end)

  it("keeps the layout that its header had at build time", function()
    local folder <close> = support.folder()
    folder:write("real.h", "typedef int real;")
    local path = folder:write("k.cl", '#include "real.h"\nkernel void k(global real *out, real a) { *out = a; }')
    local built = context:create_program_with_file(path):build()
    folder:write("real.h", "typedef double real;")
    assert.equal("int", built.k.args[2].type.name)
  end)
end)
