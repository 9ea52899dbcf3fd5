local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local DOUBLE, run, output, record, fails = command.DOUBLE, command.run, command.output, command.record, command.fails
local REAL = { driver = drivers.real }
local ENV = require("cldrive").make_env { platform = drivers.quick_platform }
local SIZES = [[kernel void A(global int* a) {
  if (get_global_id(0) + get_global_id(1) + get_global_id(2) > 0) return;
  a[0] = get_work_dim();
  for (int i = 0; i < 3; i++) { a[1 + i] = get_global_size(i); a[4 + i] = get_local_size(i); }
}]]

describe("the cldrive command", function()
  it("runs a kernel from stdin", function()
    assert.same({ "a: [0 2 4 6]\n", "" }, { output(DOUBLE, "-s 4 -g 4,1,1 -l 1,1,1", REAL) })
  end)

  it("runs under the stock interpreter, from any folder, with nothing set", function()
    if support.build ~= core.real_path("build") then return pending("the script looks in build/") end
    local result = support.run({ "env", "-i", "PATH=" .. os.getenv("PATH"), support.lua,
      core.real_path("scripts/cldrive.lua"), "-s", "2", "-g", "2" }, { stdin = DOUBLE, cwd = "/" })
    assert.same({ status = 0, stdout = "a: [0 2]\n", stderr = "" }, result)
  end)

  it("does not depend on LUA_PATH", function()
    assert.matches("^cldrive %d", (output("", "--version", { env = { LUA_PATH_5_4 = "/nowhere/?.lua" } })))
  end)

  it("runs a file, with a line for each argument", function()
    assert.equal("y: [0 3 6 9]\nx: [0 1 2 3]\na: [2]\n", (output("", "examples/saxpy.cl -s 4 -g 4 --scalar-val 2")))
  end)

  it("defaults to 64 elements of arange, 64 work-items in groups of 32, and scalars of the size", function()
    local run64 = record("kernel void A(global int* a, int n) {}")
    assert.same({ { 64, 1, 1 }, { 32, 1, 1 }, { 64 } }, { run64.gsize, run64.lsize, run64.args[2].values })
    assert.same({ 64, 0, 63 }, { run64.args[1].count, run64.args[1].values[1], run64.args[1].values[64] })
  end)

  it("has four generators, and a seed for rand", function()
    local source = "kernel void A(global float* a) {}"
    assert.equal("a: [0 0]\n", (output(source, "-s 2 -i zeros")))
    assert.equal("a: [1 1]\n", (output(source, "-s 2 --generator ones")))
    assert.equal(output(source, "-i rand"), (output(source, "-i rand --seed 0")))
    assert.not_equal(output(source, "-i rand"), (output(source, "-i rand --seed 1")))
  end)

  it("takes values that begin with a dash", function()
    assert.equal("a: [7]\nf: [-1.5]\n", (output("kernel void A(global int* a, float f) { *a = N; }",
      "-s 1 -g 1 --scalar-val -1.5 -t -1 --build-options -DN=7")))
  end)

  it("takes one to three sizes, and chooses a local size that fits", function()
    assert.equal("a: [1 100 1 1 25 1 1]\n", (output(SIZES, "-s 7 -g 100")))
    assert.equal("a: [2 4 6 1 2 3 1]\n", (output(SIZES, "-s 7 -g 4,6 -l 2,3")))
    assert.equal("a: [3 37 2 2 1 1 1]\n", (output(SIZES, "-s 7 -g 37,2,2")))
  end)

  it("uses the local size that a kernel requires", function()
    local source = "__attribute__((reqd_work_group_size(4, 2, 1))) " .. SIZES
    assert.equal("a: [2 8 4 1 4 2 1]\n", (output(source, "-s 7 -g 8,4")))
    assert.equal("a: [3 64 2 1 4 2 1]\n", (output(source, "-s 7")))
  end)

  it("passes defines and include folders, and looks beside the file", function()
    local folder <close> = support.folder()
    core.make_folder(folder.path .. "/other dir")
    folder:write("near.h", "#define NEAR 1\n")
    folder:write("other dir/far.h", "#define FAR 20\n")
    local file = folder:write("k.cl", '#include "near.h"\n#include <far.h>\n'
      .. "kernel void A(global int* a) { *a = NEAR + FAR + X + Y; }")
    assert.equal("a: [4321]\n",
      (output("", { file, "-s1", "-g1", "-I", folder.path .. "/other dir", "-DX=300", "-D", "Y=(2000 + 2000)" })))
  end)

  it("builds without optimizations on request", function()
    assert.equal("-cl-opt-disable", record(DOUBLE, "--no-opts").plan.build_options)
    assert.equal("", record(DOUBLE).plan.build_options)
  end)

  it("prints every kind of argument but local memory", function()
    local source = [[
      typedef struct { int i; float2 v; } pair;
      kernel void A(global float3* v, constant half* h, global void* raw, global pair* p, pair one, local int* l,
                    read_only image2d_t in, write_only image2d_t out, sampler_t s, ulong big) {
        v[0] = (float3)(0.25f, 1e-8f, NAN);
        write_imagef(out, (int2)(0, 0), 2 * read_imagef(in, s, (int2)(0, 0)));
      }]]
    local text = output(source, "-s 2 -g 1 --arg in=arange:1x1 --arg out=zeros:1x1 --arg big=18446744073709551615")
    assert.same({ "v", "h", "raw", "p", "one", "in", "out", "s", "big" },
      { text:match("^" .. ("(%w+): %[[^\n]+%]\n"):rep(9) .. "$") })
    for _, line in ipairs { "v: [0.25 1e-08 nan 3 4 5]", "h: [0 1]", "raw: [0 1]", "out: [0 2 4 6]",
      "big: [18446744073709551615]" } do
      assert.matches(line, text, 1, true)
    end
  end)

  it("reads and writes an image1d_buffer on a device that works in the host's memory", function()
    local source = [[kernel void A(read_only image1d_buffer_t in, write_only image1d_buffer_t out, global int* a) {
      write_imagef(out, 0, 2 * read_imagef(in, 1)); }]]
    assert.equal("in: [0 1 2 3 4 5 6 7]\nout: [8 10 12 14]\na: [0]\n",
      (output(source, "-s 1 -g 1 --arg in=arange:2 --arg out=zeros:1", REAL)))
  end)

  it("calls a parameter that has no name by its position", function()
    assert.equal("_1: [0]\n_2: [5]\n", (output("kernel void A(global int*, int) {}", "-s 1 -g 1 --arg _2=5")))
  end)

  it("sizes local memory by the work-items or the largest input, within the device's", function()
    local source = "kernel void A(global int* a, local int* l, local float4* m) {}"
    assert.equal(100, record(source, "-s 100").args[2].count)
    assert.equal(128, record(source, "-s 100 -g 128").args[2].count)
    local bytes = drivers.query(drivers.quick, "local_mem_size")
    local capped = record(source, "-s " .. bytes)
    assert.same({ "PASS", bytes // 2 // 4, bytes // 2 // 16 },
      { capped.outcome, capped.args[2].count, capped.args[3].count })
  end)

  it("sends what a kernel prints to stderr", function()
    assert.same({ "a: [0]\n", "hello 0\n" },
      { output('kernel void A(global int* a) { printf("hello %d\\n", *a); }', "-s 1 -g 1") })
  end)

  it("prints times and details to stderr on request", function()
    local text, messages = output(DOUBLE, "-s 1 -g 1 --profiling --runs 2")
    assert.equal("a: [0]\n", text)
    assert.equal("[cldrive] Host -> Device transfers time: T ms\n" .. ("[cldrive] Kernel execution time: T ms\n"):rep(2)
      .. "[cldrive] Device -> Host transfers time: T ms\n", (messages:gsub("%d+%.%d%d%d%d%d%d", "T")))
    local _, details = output(DOUBLE, "-s 1 -g 1 --debug")
    assert.matches(ENV.device, details, 1, true)
    assert.matches("running A with -g 1 -l 1", details, 1, true)
  end)

  it("starts each timed run from the same inputs", function()
    local timed = record(DOUBLE, "-s 2 -g 2 --runs 3")
    assert.same({ 3, { 0, 2 } }, { #timed.kernel_ns, timed.args[1].values })
  end)

  it("saves outputs that numpy loads", function()
    local folder <close> = support.folder()
    folder:write("out.pickle", output(DOUBLE, "-s 3 -g 3 -b --save " .. folder.path .. "/new"))
    local result = support.run({ "/usr/bin/python3", "-c",
      "import numpy, pickle; print(numpy.load('new/a.npy'), pickle.load(open('out.pickle', 'rb')))" },
      { cwd = folder.path })
    assert.equal("[0 2 4] [[0 2 4]]\n", result.stdout, result.stderr)
  end)

  it("leaves no cache behind with --no-cache", function()
    for flags, cached in pairs { [""] = true, ["--no-cache"] = false } do
      local folder <close> = support.folder()
      output(DOUBLE, flags, { env = { XDG_CACHE_HOME = folder.path } })
      assert.equal(cached, core.list_folder(folder.path)[1] ~= nil)
    end
  end)

  it("chooses a device by any part of its name, in any case", function()
    local flags = { "-p", ENV.platform:sub(2, 5):upper(), "-d", ENV.device:sub(2, 7):lower() }
    assert.equal(ENV.device, record(DOUBLE, flags).device)
    assert.matches(drivers.real_platform, record(DOUBLE, "-s 4 -g 4,1,1 -l 1 --devtype cpu", REAL).platform:lower())
  end)

  it("prints signatures with no device", function()
    assert.equal("A(global int * a)\nB(const float x, local uint4 * y)\n", (output(
      DOUBLE .. "void f() {} kernel void B(const float x, local uint4 *y) {}", "--signature", { driver = "none" })))
  end)

  it("describes itself and the devices", function()
    assert.equal("cldrive " .. core.version .. "\n", (output("", "--version")))
    assert.matches("\n +%-s, %-%-size N .*cldrive replay", (output("", "--help")))
    assert.matches("^Usage: cldrive replay", (output("", "replay -h")))
    local platform, device, kind = output("", "--clinfo"):match("^Host: Linux [^\n]* 64bit\n"
      .. "Platform 0: ([^\n]+) %(OpenCL %d%.%d%)\n +Device 0: ([^\n]+) %(Type: (%a+), Driver: [^\n]+%)\n$")
    assert.same({ ENV.platform, ENV.device, drivers.quick == "oclgrind" and "Emulator" or "CPU" },
      { platform, device, kind })
  end)

  it("emits C for a source that does not build, and for one that does", function()
    assert.matches("clBuildProgram", (output("nonsense", "--emit-c --compile-only", { driver = "none" })))
    local folder <close> = support.folder()
    folder:write("k.c", output(DOUBLE, "-s 3 -g 3 --emit-c"))
    assert.equal("a: [0 2 4]\n", support.run({ "sh", "-c", "cc k.c -lOpenCL && ./a.out" },
      { cwd = folder.path, env = drivers.on(drivers.quick) }).stdout)
  end)

  it("prints what --fit chose as flags that repeat the run", function()
    local source = "kernel void A(global int* a, int w) { a[get_global_id(0) * 4 + 3] = w; }"
    local text, messages = output(source, "--fit")
    assert.equal(text, (output(source, messages:match("fitted: ([^\n]*)"))))
  end)
end)

describe("the cldrive command, given bad input,", function()
  it("names the file and line of a syntax error", function()
    local folder <close> = support.folder()
    local file = folder:write("bad.cl", "kernel void A(global int* a) {\n  a[0] = ;\n}\n")
    fails(1, run("", { file }), "PROGRAM_COMPILATION_FAILURE", "bad.cl:2:")
    fails(1, run("", { file }, REAL), "bad.cl:2:")
    fails(1, run("", { file, "--signature" }), "bad.cl:2:")
    for _, driver in ipairs { drivers.quick, drivers.real } do
      assert.equal(1, select(2, run("", { file }, { driver = driver }).stderr:gsub("expected expression", "")), driver)
    end
    fails(1, run("\n\nkernel void A(global unknown* a) {}"), "<stdin>:3:")
  end)

  it("wants exactly one kernel, or -k", function()
    local two = DOUBLE .. "kernel void B(global int* b) { *b = 5; }"
    fails(1, run("void f() {}"), "NO_KERNELS_IN_PROGRAM")
    fails(2, run(two), "A, B", "-k A")
    fails(2, run(two, "-k C"), "no kernel named 'C'", "A, B")
    assert.equal("b: [5]\n", (output(two, "-k B -s 1 -g 1")))
  end)

  it("lists the devices, or says what to install", function()
    fails(3, run(DOUBLE, "-d nonesuch"), "nonesuch", ENV.device)
    fails(3, run(DOUBLE, "--devtype gpu", { driver = "pocl" }), "Portable Computing Language")
    fails(3, run(DOUBLE, "", { driver = "none" }), "pocl-opencl-icd")
    assert.equal(3, run("", "--clinfo", { driver = "none" }).status)
  end)

  it("refuses bad flags", function()
    for flags, fragment in pairs {
      ["--sise 4"] = "--size", ["-s"] = "requires an argument", ["-s many"] = "not 'many'", ["-s 0"] = "at least 1",
      ["-s 1.5"] = "whole number", ["-s 0x10000000000000001"] = "--size", ["-i range"] = "rand, arange, zeros, ones",
      ["-g 1,2,3,4"] = "one to three", ["-g 4,"] = "one to three", ["-l 0"] = "at least 1", ["-t nan"] = "seconds",
      ["--scalar-val 1,5"] = "not '1,5'", ["--arg a"] = "NAME=VALUE", ["--arg a=1 --arg a=2"] = "twice",
      ["-D 1"] = "NAME=VALUE", ["a.cl b.cl"] = "too many", ["--compile-only"] = "needs --emit-c",
      ["--emit-c --with-kernel"] = "needs --compile-only", ["-b --format json"] = "not both",
      ["--emit-c --save x"] = "cannot go with --emit-c",
    } do
      fails(2, run(DOUBLE, flags), fragment)
    end
  end)

  it("refuses inputs and sizes that cannot work", function()
    fails(2, run(DOUBLE, "--arg b=1"), "no argument 'b'; it has a")
    fails(2, run(DOUBLE, "--arg a=2.5"), "2.5", "int")
    fails(2, run(DOUBLE, "--arg a=@missing.npy"), "missing.npy")
    fails(2, run(DOUBLE, "-g 100 -l 8"), "INVALID_DYNAMIC_PARAMS", "use 104")
    fails(2, run(DOUBLE, "-g 65536 -l 65536"), "65536")
  end)

  it("explains a failure for want of constant memory", function()
    local most = drivers.query(drivers.quick, "max_constant_buffer_size") // 4
    local result = run("kernel void A(constant int* c) {}", "--quiet -s " .. most + 1)
    if result.status == 0 and drivers.quick ~= "oclgrind" then
      return pending("the driver takes more than it promises")
    end
    fails(2, result, "constant memory", "--arg c=arange:" .. most)
  end)

  it("refuses sizes past a limit before it takes memory, or even looks for a device", function()
    fails(2, run(DOUBLE, "-s 1000000000000", { driver = "none" }), "the limit is 68719476736")
    fails(2, run(DOUBLE, "-g 4294967296,4294967296,4294967296", { driver = "none" }), "limit")
    fails(2, run(DOUBLE, "-s 60000000000"), "a would have 60000000000 elements")
  end)
end)
