local cldrive = require "cldrive"
local core = require "opencl.core"
local data = require "spec.support.data"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local function run(program, driver, ...)
  return support.run({ program, ... }, { env = data.on(driver or drivers.quick) })
end

-- Asserts that the emitted program prints what the command prints, and returns that.
local function agreed(source, flags, options)
  options = options or {}
  local folder <close> = support.folder()
  local expected = data.output(source, flags, options)
  local program = data.compile(folder, data.output(source, flags .. " --emit-c", options), options.standard)
  local result = run(program, options.driver)
  assert.equal(0, result.status, result.stderr)
  assert.equal(expected, result.stdout)
  return expected, result
end

local DOUBLE = "kernel void A(global int* a) { a[get_global_id(0)] *= 2; }"

local EVERY_KIND = [[
typedef union { int i; float f; uchar b[4]; } number;
typedef struct __attribute__((packed)) { char c; long l; } tight;
typedef struct { char tag; float3 at[2]; number n; tight t[2]; struct { short p, q; }; int m[2][2]; } item;
kernel void A(global item *items, item one, constant short3 *table, global void *raw, global half *h,
              global bool *on, local int *scratch, float4 v, ulong big,
              read_only image2d_t in, write_only image2d_t out, sampler_t s) {
  int i = get_global_id(0);
  scratch[i] = table[i].z;
  items[i].at[1] = v.xyz / 3 + one.at[0];
  items[i].p = scratch[i] + one.q;
  ((global uchar *)raw)[i] = big;
  vstore_half(vload_half(i, h) / 3, i, h);
  write_imagef(out, (int2)(i, 1), read_imagef(in, s, (float2)(i, 0)) / 7);
}]]

describe("a reproducer", function()
  it("prints what the command prints, for every kind of argument and generator", function()
    for _, generator in ipairs { "arange", "rand", "ones", "zeros", "normal", "edge", "full", "-2.5..300" } do
      assert.matches("\ns: %[unnormalized", (agreed(EVERY_KIND, "-s 3 -g 2 --seed 7 -i " .. generator)))
    end
  end)

  it("has under 200 lines for a kernel of 16, and only the helpers that it uses", function()
    local source = "kernel void A(global float *in, global float *out, uint size, uint width, uint height) {\n"
      .. ("  out[get_global_id(0)] += in[get_global_id(0)];\n"):rep(14) .. "}\n"
    for _, generator in ipairs { "arange", "rand" } do
      local text = data.output(source, "--emit-c -i " .. generator)
      assert.is_true(select(2, text:gsub("\n", "")) < 200)
      assert.equal(generator == "rand", text:find("draw64") ~= nil)
      assert.not_matches("Image", text)
    end
  end)

  it("compiles without a warning where there is nothing to print", function()
    for _, parameters in ipairs { "", "sampler_t s", "local int *l" } do
      agreed(("kernel void A(%s) {}"):format(parameters), "-g 1")
    end
  end)

  it("agrees on POCL too, and as C99", function()
    agreed(EVERY_KIND, "-s 3 -g 2 -i rand", { driver = "pocl", standard = "-std=c99" })
  end)

  it("agrees for every scalar type, optimized or not", function()
    local parameters = {}
    for position, name in ipairs(data.SCALARS) do parameters[position] = ("global %s *a%d"):format(name, position) end
    local source = ("kernel void A(%s, char c, double d) {}"):format(table.concat(parameters, ", "))
    agreed(source, "-s 300 -i rand", { standard = "-O2" })
    for _, generator in ipairs { "normal", "edge", "full", "-1e30..1e30", "-7..100000" } do
      agreed(source, "-s 50 --seed 3 -i " .. generator, { standard = "-O2" })
    end
    agreed(source, "-s 300 --arg a10=arange:300:7 --arg a11=rand:9:1000 --arg a8=18446744073709551615:3 --arg d=-0")
  end)

  it("agrees for every type of image", function()
    agreed([[kernel void A(image1d_t a, image1d_buffer_t b, image1d_array_t c, image2d_array_t d, image3d_t e,
                           image2d_t f, global float4 *out, global uint4 *whole) {
      out[0] = read_imagef(a, 1) + read_imagef(b, 1) + read_imagef(c, (int2)(1, 1));
      out[1] = read_imagef(d, (int4)(1, 0, 2, 0)) + read_imagef(e, (int4)(1, 2, 3, 0));
      whole[0] = read_imageui(f, (int2)(2, 1));
    }]], "-s 2 -g 1 --arg d=rand:2x1x3 --arg e=2x3x4 --arg f=uint4:arange:3x2")
  end)

  it("carries lists and files, and prints every half and awkward floats as the command does", function()
    local folder <close> = support.folder()
    data.python(folder, [[
random = np.random.RandomState(1)
np.save("h.npy", np.arange(65536, dtype=np.uint16).view(np.float16))
np.save("f.npy", np.concatenate([np.frombuffer(random.bytes(40000), np.float32),
                                 np.float32(2.0 ** np.arange(-149, 128))]))
np.save("d.npy", np.concatenate([np.frombuffer(random.bytes(40000), np.float64), 2.0 ** np.arange(-1074, 1024)]))]])
    agreed("kernel void A(global half *h, global float *f, global double *d, global float3 *v, global long *l, "
      .. "global float *n, global ulong *u) {}", "--arg h=@h.npy --arg f=@f.npy --arg d=@d.npy --arg v=0.1,-0,inf "
      .. "--arg l=-9223372036854775808,1 --arg n=nan,1e30 --arg u=18446744073709551615,0", { cwd = folder.path })
  end)

  it("carries its includes and defines", function()
    local folder <close> = support.folder()
    folder:write("factor.h", "#define FACTOR (N + 1) /* caf\xe9 ??/ \\ */\n")
    folder:write("k.cl", '#include "factor.h"\nkernel void A(global int* a) { a[get_global_id(0)] *= FACTOR; }')
    assert.equal("a: [0 3 6]\n", (agreed("", "k.cl -D N=2 -s 3 -g 3", { cwd = folder.path })))
  end)

  it("sends what the kernel prints to stderr, and reports times", function()
    local _, result = agreed('kernel void A(int n) { printf("hello %d\\n", n); }', "-g 1 --profiling")
    assert.matches("hello 64", result.stderr)
    assert.matches("%[cldrive%] Kernel execution time: %d+%.%d%d%d%d%d%d ms", result.stderr)
  end)

  it("takes -p and -d", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    local folder <close> = support.folder()
    local program = data.compile(folder, data.output(DOUBLE, "-s 2 -g 2 --emit-c"))
    assert.equal("a: [0 2]\n", run(program, "oclgrind", "-p", "OCLGRIND", "-d", "simul").stdout)
    assert.equal("a: [0 2]\n", run(program, "oclgrind", "-d", "0:0").stdout)
    assert.equal(3, run(program, "oclgrind", "-d", "0:1").status)
    local missing = run(program, "oclgrind", "-d", "abacus")
    assert.equal(3, missing.status)
    assert.matches("Oclgrind Simulator", missing.stderr)
    assert.equal(2, run(program, "oclgrind", "-x").status)
  end)

  it("takes the default device where the one that it was made for is missing", function()
    local folder <close> = support.folder()
    local program = data.compile(folder, data.output(DOUBLE, "--emit-c --compile-only --devtype gpu"))
    local result = run(program, "pocl")
    assert.equal(0, result.status)
    assert.matches("is not here", result.stderr)
    assert.equal(3, support.run({ program },
      { env = drivers.with(drivers.on("pocl"), { OPENCL_DEVICE = "abacus" }) }).status)
  end)

  it("honours the timeout and --no-opts", function()
    local folder <close> = support.folder()
    local text = data.output("kernel void A(global volatile int* a) { while (a[0] == 0); }", "-t 2 --no-opts --emit-c")
    assert.matches("-cl-opt-disable", text, 1, true)
    local result = run(data.compile(folder, text))
    assert.equal(1, result.status)
    assert.matches("TIMEOUT", result.stderr)
  end)

  it("can only build, even a source that does not compile", function()
    local folder <close> = support.folder()
    local result = run(data.compile(folder, data.output("kernel void A( {", "--emit-c --compile-only")))
    assert.equal(1, result.status)
    assert.matches("error", result.stderr)
    assert.equal(0, run(data.compile(folder, data.output(DOUBLE, "--emit-c --compile-only --with-kernel"))).status)
    assert.equal(1, run(data.compile(folder, data.output(DOUBLE, "--emit-c --compile-only --with-kernel -k B"))).status)
  end)
end)

describe("emit_c", function()
  it("writes a program for the caller's inputs, which runs elsewhere too", function()
    local folder <close> = support.folder()
    local program = data.compile(folder, cldrive.emit_c(cldrive.make_env(), DOUBLE, { { 1, 2, 3 } }, 3, 1))
    assert.same({ status = 0, stdout = "a: [2 4 6]\n", stderr = "" }, run(program, support.driver))
    assert.equal("a: [2 4 6]\n", run(program, support.driver == "pocl" and drivers.quick or "pocl").stdout)
  end)

  it("needs no inputs to only build, and creates the kernel unless told not to", function()
    local env = cldrive.make_env()
    assert.matches('program, "A")', cldrive.emit_c(env, DOUBLE, nil, nil, nil, { compile_only = true }), 1, true)
    assert.not_matches("clCreateKernel", cldrive.emit_c(env, "int f(", nil, nil, nil,
      { compile_only = true, create_kernel = false }), 1, true)
  end)

  it("refuses what drive refuses", function()
    local env = cldrive.make_env()
    support.raises("value", function() cldrive.emit_c(env, DOUBLE, {}, 1, 1) end, "takes 1 input")
    support.raises("type", function() cldrive.emit_c(env, DOUBLE, { core.array("float", 1) }, 1, 1) end, "float")
    support.raises("syntax", function() cldrive.emit_c(env, "kernel void A( {", {}, 1, 1) end)
    support.raises("value", function() cldrive.emit_c(env, DOUBLE, { { 1 } }, 1, 1, { colour = 1 }) end, "colour")
  end)
end)

describe("escape_c_string", function()
  it("gives a literal for each line", function()
    assert.equal('"a \\"b\\"\\n"\n"c"', cldrive.escape_c_string('a "b"\nc'))
    assert.equal('""', cldrive.escape_c_string(""))
  end)

  it("keeps any bytes, trigraphs too", function()
    local folder <close> = support.folder()
    local text = "??/ ???= \\\n\r\n\0001\xe9a %s */" .. ("?"):rep(300)
      .. core.array("uchar", 4000):generate("rand"):bytes()
    local program = data.compile(folder, ("#include <stdio.h>\nstatic const char s[] = %s;\n"
      .. "int main(void) { return !fwrite(s, sizeof s - 1, 1, stdout); }"):format(cldrive.escape_c_string(text)),
      "-std=c99")
    assert.equal(text, run(program).stdout)
  end)
end)
