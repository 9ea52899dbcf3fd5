-- A checked kernel's fault is an error with its line, and a correct kernel's results do not change.
-- On a GPU, only those stray accesses are tried that stay inside a larger buffer.
local cl = require "opencl"
local checks = require "spec.lib.checks.support"
local fixture = require "spec.support.opencl"
local support = require "spec.support"

local context, queue = fixture.context, fixture.queue

local function build(source, options)
  options = options or {}
  options.check_bounds = true
  return context:create_program_with_source(source, { name = "k.cl" }):build(options)
end

-- Eight ints in the middle of a larger buffer, so that a write just outside them can be seen.
local function guarded_ints()
  local margin = fixture.device.mem_base_addr_align // 8
  local whole = context:create_buffer(cl.array("int", margin):generate "arange")
  return whole:create_sub_buffer(margin, 32), whole
end

local HELPERS = [[
  typedef struct { int before, items[3], after; } record;
  typedef struct { global int *pointer; } holder;
  constant int table[4] = { 1, 2, 3, 4 };
  int get(global int *from, int index) { return from[index]; }
  int get_private(int from[2], int index) { return from[index]; }
  global int *advance(global int *from, int by) { if (by < 0) return 0; return from + by; }
  typedef int4 loose4 __attribute__((aligned(4)));
  record make(void) { record made = { 1, { 2, 3, 4 }, 5 }; return made; }
  __attribute__((noinline)) int peek(global int *from, int index) __attribute__((pure));
  __attribute__((pure)) int peek(global int *from, int index) { return from[index]; }
]]
local _, HELPER_LINES = HELPERS:gsub("\n", "")

-- Each is a body that is correct for n = 0, and what it does for n = 1. `line` is that of a helper.
local CASES = {
  { "a[7 + n] = 1;", "wrote a[8], but a has 8 elements" },
  { "b[0] = a[-n];", "read a[-1], but a has 8 elements" },
  { "global int *p = a + 4; p += 3 + n; *p += 1;", "wrote a[8]" },
  { "global int *p = a + 7; for (int k = 0; k <= n; k++) *p++ = 1;", "wrote a[8]" },
  { "global int *p; p = n ? a : b; p[8 * n] = 1;", "wrote a[8]" },
  { "global int *p = a - 5; p[12 + n] = 1;", "wrote a[8]" },
  { "b[0] = get(a + 1, 6 + n);", "read a[8]", line = 4 },
  { "advance(a, 7)[n] = 1;", "wrote a[8]" },
  { "((global int4 *)a)[1 + n].x = 1;", "wrote a[8]" },
  { "((global char *)a)[31 + n] = 1;", "wrote a[8]" },
  { "holder h = { a }; h.pointer[7 + n] = 1;", "wrote a[8]" },
  { "global int *p = a, **q = &p; *q += 7; p[n] = 1;", "wrote a[8]" },
  { "b[0] = vload4(1, a + n).w;", "read a[8]" },
  { "vstore3((int3)(1), 1, a + 2 + n);", "wrote a[8]" },
  { "atomic_add(a + 7 + n, 1);", "wrote a[8]" },
  { "b[0] = table[3 + n];", "read table[4], but table has 4 elements" },
  { "int own[2] = { 5, 6 }; b[0] = get_private(own, 1 + n);", "read own[2], but own has 2 elements", line = 5 },
  { "int one = 4; b[0] = (&one)[n];", "read one[1], but one has 1 element" },
  { "local int grid[2][3]; grid[1][2 + n] = 1; b[0] = grid[1][2] * !n;", "wrote grid[6], but grid has 6 elements" },
  { "l[3 + n] = 1;", "wrote l[4], but l has 4 elements" },
  { "((global record *)a)->items[2 + n] = 1;", "wrote items[3], but items has 3 elements" },
  { "((global record *)(a + 3 + n))->after = 1;", "wrote a[8]" },
  { "float part[1]; b[0] = fract(1.5f, part + n) * 2;", "wrote part[1]" },
  { "b[0] = *advance(a, -n);", "read through a pointer that is null or was never set" },
  { "b[0] = ((global int2 *)(a + n))->y;", "read 8 bytes at byte 4 of a, which is not aligned to 8 bytes" },
  { "b[0] = ((global loose4 *)(a + 1))[n].y;", "read a[8]" },
  { "b[0] = peek(a, 7 + n);", "read a[8]", line = 10 },
  { 'constant char *s = n ? "ab" : "abcd"; b[0] = s[3];', 'read "ab"[3], but "ab" has 3 elements' },
  { "b[0] = make().items[2 + n];", "read items[3], but items has 3 elements" },
  { "global int *p = ({ a + 7; }); p[n] = a[1] ?: a[9];", "wrote a[8]" },
  { "int own[2] = { 5, 6 }; struct { int *p; } h = { own }; b[0] = h.p[1 + (n << 28)];", "read own[268435457]" },
  -- A stored pointer may lie in another variable than the one that it is used for.
  { "int s[4] = { 1 }, t[4] = { 2 }, *p[2] = { s + 4, t - 1 }; b[0] = p[0][-4] + p[1][1]; b[1] = s[4 * n];",
    "read s[4]" },
  { "__typeof__(get(a, 0)) x = (__typeof__(make().after))1; a[7 + n] = x;", "wrote a[8]" },
  { "int t[3] = { [0 ... 1] = n, [2] = a[7 + n] }; b[0] = t[1] + t[2];", "read a[8]" },
  { "b[0] = 7 / (1 - n);", "divided an integer by zero" },
  { "b[0] %= 1 - n;", "divided an integer by zero" },
  { "event_t e = async_work_group_copy(l, a + 4 + n, 4, 0); wait_group_events(1, &e);", "read a[8]" },
  { "event_t e = async_work_group_copy(l, a, 4 + n, 0); wait_group_events(1, &e);", "wrote l[4]" },
}

describe("a checked kernel", function()
  local lines = {}
  for position, case in ipairs(CASES) do
    lines[position] = ("kernel void k%d(global int *a, global int *b, local int *l, int n) { %s }")
      :format(position, case[1])
  end
  local source = HELPERS .. table.concat(lines, "\n")
  local checked, plain
  lazy_setup(function() checked, plain = build(source), fixture.build(source, { check_bounds = false }) end)

  local function run(program, position, n)
    local a, whole = guarded_ints()
    local b = context:create_buffer("int", { 9, 9 })
    program["k" .. position](queue, 1, a, b, cl.local_memory(16), n)
    local ok, fault = pcall(queue.finish, queue)
    return { fixture.read(whole), fixture.read(b) }, not ok and fault or nil
  end

  for position, case in ipairs(CASES) do
    it("reports the fault in: " .. case[1], function()
      if checks.on_gpu and not (case[2]:find " a%[" or case[2]:find "divided") then
        return pending(checks.NOT_ON_GPU)
      end
      local results, fault = run(checked, position, 0)
      assert.is_nil(fault)
      assert.same(run(plain, position, 0), results)

      results, fault = run(checked, position, 1)
      local start = ("k.cl:%d: work-item 0 %s"):format(case.line or HELPER_LINES + position, case[2])
      assert.equal(start, tostring(fault):sub(1, #start))
      local after = fixture.device.mem_base_addr_align // 32 + 8
      assert.equal(after, results[1][after + 1], "the element after the buffer has changed")
    end)
  end
end)

describe("a fault", function()
  local BLUR = [[
    kernel void blur(global const float *in, global float *out, int width) {
      int x = get_global_id(0), y = get_global_id(1);
      if (y >= 2) out[y * width + x] = in[y * width + x + 28];
    }]]
  local blur, input, output
  lazy_setup(function()
    blur = build(BLUR).blur
    input, output = context:create_buffer("float", 128):create_sub_buffer(0, 256), context:create_buffer("float", 64)
  end)

  it("has its details, and is that of the lowest work-item on every run", function()
    for _ = 1, 20 do
      blur(queue, { 8, 8 }, input, output, 8)
      local fault = support.raises("fault", function() queue:finish() end)
      fault.where = nil
      assert.same({ kind = "fault", fault = "out_of_bounds", kernel = "blur", file = "k.cl", line = 3, name = "in",
        index = 64, size = 64, write = false, work_item = { 4, 4 },
        message = "k.cl:3: work-item (4, 4) read in[64], but in has 64 elements" }, setmetatable(fault, nil))
    end
  end)

  it("is raised once, by whichever wait comes next", function()
    for _, wait in ipairs {
      function(event) event:wait() end,
      function() queue:read(output) end,
      function() queue:write(output, { 1 }) end,
    } do
      local event = blur(queue, { 8, 8 }, input, output, 8)
      support.raises("fault", function() wait(event) end, "read in[64]")
      wait(event)
    end
  end)

  it("is not lost among many launches that nothing waits for", function()
    for launch = 1, 200 do blur(queue, { 8, launch == 3 and 8 or 2 }, input, output, 8, { event = false }) end
    support.raises("fault", function() queue:finish() end, "(4, 4)")
    queue:finish()
  end)

  it("names a null argument", function()
    if checks.on_gpu then return pending(checks.NOT_ON_GPU) end
    blur(queue, { 1, 3 }, cl.null, output, 0)
    support.raises("fault", function() queue:finish() end, "read in[28], but in is null")
  end)

  it("names the dimension in which an image is left", function()
    local paint = build([[kernel void paint(write_only image2d_t picture, int y) {
      write_imagef(picture, (int2)(get_global_id(0), y), (float4)(1)); }]]).paint
    local picture = context:create_image_2d({ "rgba", "float" }, 4, 3)
    paint(queue, 4, picture, 2):wait()
    support.raises("fault", function() paint(queue, 5, picture, 0):wait() end,
      "k.cl:2: work-item 4 wrote picture at coordinate 4, but its width is 4")
    support.raises("fault", function() paint(queue, 1, picture, 3):wait() end, "its height is 3")
  end)

  it("has its own line where a comment or a backslash joins that to another", function()
    local kernel = build("kernel void f(global int *a) { /* one\n two */ a[0] = \\\n a[8]; }").f
    support.raises("fault", function() kernel(queue, 1, (guarded_ints())):wait() end, "k.cl:3: work-item 0 read a[8]")
  end)

  it("is found through a stored pointer into a buffer that is given twice", function()
    local kernel = build("kernel void f(global int *a, global int *b) { global int *p[1] = { a }; p[0][8] = 1; }").f
    local a = guarded_ints()
    support.raises("fault", function() kernel(queue, 1, a, a):wait() end, "wrote a[8]")
  end)

  it("is found in a division of long long", function()
    if support.driver ~= "pocl" then return pending "not every driver has integers of 128 bits" end
    local kernel = build("kernel void f(global int *a, int n) { a[0] = 7 / (long long)n; }").f
    assert.is_nil(checks.fault_of(kernel, 1, checks.ints(1), 2))
    assert.equal("division_by_zero", checks.fault_of(kernel, 1, checks.ints(1), 0).fault)
  end)

  it("has the user's file and line, through macros and headers", function()
    local source = '#include "at.h"\nkernel void f(global int *a) {\n#ifdef __OPENCL_VERSION__\nPUT(N);\n#endif\n}'
    local kernel = build(source,
      { headers = { ["at.h"] = "#define PUT(k) put(a, k)\nvoid put(global int *to, int k) {\n  to[k] = 1;\n}" },
        defines = { N = 8 } }).f
    support.raises("fault", function() kernel(queue, 1, (guarded_ints())):wait() end, "at.h:3: work-item 0 wrote a[8]")
  end)
end)

describe("a loop that passes the limit on iterations", function()
  -- Each ends by itself after `rounds`, which is far beyond the limit.
  local program
  lazy_setup(function()
    program = build([[
      kernel void outer(volatile global int *a, int rounds) {
        for (int k = 0; k < rounds; k++)
          for (int j = 0; j < 9; j++) a[get_global_id(0)] = j;
      }
      kernel void inner(volatile global int *a, int rounds) {
        for (int j = 0; j < 9; j++)
          for (int k = 0; k < rounds; k++) a[get_global_id(0)] = j;
      }
      kernel void together(volatile global int *a, int rounds) {
        for (int k = 0; k < rounds; k++) barrier(CLK_LOCAL_MEM_FENCE);
      }
      kernel void jump(volatile global int *a, int rounds) {
        again: if (a[get_global_id(0)] = --rounds) goto again;
      }]], { max_iterations = 5000 })
  end)

  for name, line in pairs { outer = 2, inner = 7, together = 10, jump = 13 } do
    it("is stopped and named: " .. name, function()
      local a = context:create_buffer("int", 4)
      program[name](queue, 4, a, 100, { local_work_size = 2 }):wait()
      support.raises("fault", function() program[name](queue, 4, a, 60000, { local_work_size = 2 }):wait() end,
        ("k.cl:%d: work-item 0 was stopped in this loop after 5000 iterations"):format(line))
    end)
  end
end)

describe("a checked program", function()
  it("shows only the user's source and parameters", function()
    local program = build(fixture.SAXPY)
    assert.equal(fixture.SAXPY .. "\n", program.source)
    assert.same({ 3, true }, { program.saxpy.num_args, program.saxpy.checked })
    assert.is_false(program:build { check_bounds = false }.saxpy.checked)
  end)

  it("is refused, with the reason, where it cannot be checked", function()
    support.raises("unsupported", function()
      build("typedef struct __attribute__((packed)) { char c; int a[2]; } s;\n"
        .. "kernel void g(global s *p) { p->a[1] = 1; }")
    end, "cannot be checked", "k.cl:2: an array in a packed struct")
    support.raises("unsupported", function() build "kernel void g(global int *a) { __builtin_memset(a, 0, 64); }" end,
      "k.cl:1: what this built-in function does with its pointer is not known")
    support.raises("unsupported", function()
      build "kernel void g(global int *a) { int t[4] = { [0 ... 3] = a[1] }; a[0] = t[a[0]]; }"
    end, "k.cl:1: the value of a range")
  end)

  it("may have digraphs, and a list of strings", function()
    local a = checks.ints(2)
    local kernel = build([[kernel void f(global int *a) <%
      constant char *names<::> = <% "ab", "<%" %>; a<:0:> = names[a[1] ][1]; %>]]).f
    assert.is_nil(checks.fault_of(kernel, 1, a))
    assert.equal(("%"):byte(), checks.read(a)[1])
  end)

  it("survives reads far outside an image, with no sampler or one that does not clamp", function()
    if support.driver ~= "intel" then return pending "only Intel's runtime is known to crash on them" end
    local kernel = build([[constant sampler_t loose = CLK_ADDRESS_NONE | CLK_FILTER_NEAREST;
      kernel void f(global float4 *a, read_only image2d_t m, sampler_t given, int n) {
        a[0] = read_imagef(m, (int2)(n)) + read_imagef(m, loose, (int2)(n))
          + read_imagef(m, CLK_FILTER_NEAREST, (float2)(n)) + read_imagef(m, given, (int2)(n)); }]]).f
    local picture = context:create_image_2d({ "rgba", "float" }, 4, 3)
    local sampler = context:create_sampler { addressing_mode = "none" }
    assert.is_nil(checks.fault_of(kernel, 1, context:create_buffer("float4", 1), picture, sampler, 10000000))
  end)

  it("keeps a group's private arrays within POCL's stack", function()
    if support.driver ~= "pocl" then return pending "other drivers keep to their own limits" end
    local program = build([[
      #define BODY(size) { int t[size]; for (int i = 0; i < n; i++) t[i] = i; a[get_global_id(0)] = t[n / 2]; }
      kernel void large(global int *a, int n) BODY(100000)
      kernel void huge(global int *a, int n) BODY(100000000)]])
    local a = checks.ints(4096)
    assert.is_nil(checks.fault_of(program.large, 4096, a, 10))
    support.raises("value", function() program.large(queue, 4096, a, 10, { local_work_size = 4096 }) end,
      "kernel large has 400000 bytes of private arrays", "use a smaller local size")
    support.raises("value", function() program.huge(queue, 1, a, 10) end, "put them in a buffer")
  end)

  it("refuses to launch a kernel that uses recursion", function()
    if support.driver ~= "pocl" then return pending "other drivers refuse the plain build, or run it" end
    local program = build([[int sum(int n) { return n < 2 ? n : sum(n - 1) + sum(n - 2); }
      kernel void f(global int *a) { a[0] = sum(a[5]); }]])
    support.raises("unsupported", function() program.f(queue, 1, (guarded_ints())) end, "kernel f uses recursion")
  end)

  it("says that the checks are what does not fit, where a kernel fills the local memory", function()
    if support.driver ~= "oclgrind" then return pending "other drivers round local memory, or reserve some" end
    local fill = build("kernel void fill(global int *a, local int *t) { t[0] = 1; barrier(0); a[0] = t[0]; }").fill
    local all = cl.local_memory(fixture.device.local_mem_size)
    support.raises("unsupported", function() fill(queue, 1, (guarded_ints()), all) end,
      "it leaves 0 bytes of local memory free and the checks need")
  end)

  it("may be OpenCL C 2.0, whose generic pointers not every driver has", function()
    if not fixture.has_version(2) then return pending "the device has no OpenCL 2.0" end
    local function try(source, ...)
      local options = { options = "-cl-std=CL2.0" }
      if not pcall(fixture.build, source, options) then return false end
      local kernel = build(source, options).f
      support.raises("fault", function() kernel(queue, 1, (guarded_ints())):wait() end, ...)
      return true
    end

    if not try("kernel void f(global int *a) { a[8] = 1; }", "wrote a[8]") then return pending "it does not build" end
    try("void put(int *to, int at) { to[at] = 1; }\n"
      .. "kernel void f(global int *a) { local int t[2]; put(t, 1); put(a, 7); put(a, 8); }",
      "k.cl:1", "wrote a[8]")
    if support.driver == "intel" then
      try("kernel void f(global int *a) { int *p = a; if (to_global(p) != 0) to_global(p)[8] = 1; }", "wrote a[8]")
    end
  end)

  it("may have kernels that call kernels, and pragmas that must come first", function()
    local program = build([[kernel void f(global int *a, int n);
      kernel void g(global int *a) { f(a + 1, 7); }
      kernel void f(global int *a, int n) {
        #pragma OPENCL FP_CONTRACT OFF
        if (n == 0) return;
        a[n] = 1; }]])
    program.f(queue, 1, (guarded_ints()), 7):wait()
    support.raises("fault", function() program.g(queue, 1, (guarded_ints())):wait() end,
      "k.cl:6: work-item 0 wrote a[8]")
  end)

  it("is rewritten once for programs with the same source and options", function()
    local script = [[
      local context = require "opencl".create_some_context()
      local function build(options)
        local program = context:create_program_with_source("kernel void f(global int *a) { a[0] = N; }")
        return (pcall(program.build, program, { options = options, check_bounds = true }))
      end
      print(build "-DN=1")
      os.remove(os.getenv "CLOBJ_CLANG")
      print(build "-DN=1", build "-DN=2")]]
    local clang = os.tmpname()
    local header <close> = assert(io.open(support.build .. "/generated/libclang_paths.h"))
    assert(os.execute(("ln -sf %s %s"):format(header:read("a"):match 'LIBCLANG_PROGRAM (".-")', clang)))
    assert.equal("true\ntrue\tfalse\n", support.script(script, { env = { CLOBJ_CLANG = clang } }).stdout)
  end)

  it("runs checked on each device of its context", function()
    if support.driver ~= "pocl" then return pending "only POCL 3.1 is known to offer two devices" end
    local script = [[
      local cl = require "opencl"
      local context = cl.create_context(cl.platforms()[1].devices)
      local program = context:create_program_with_source("kernel void f(global int *a) { a[1] = 1; }"):build()
      for _, device in ipairs(context.devices) do
        local queue = context:create_command_queue(device)
        program.f(queue, 1, context:create_buffer("int", 1))
        print(select(2, pcall(queue.finish, queue)).index)
      end]]
    local result = support.script(script, { env = { CLOBJ_CHECK_BOUNDS = 1, POCL_DEVICES = "pthread basic" } })
    assert.equal("1\n1\n", result.stdout, result.stderr)
  end)

  it("is what CLOBJ_CHECK_BOUNDS=1 makes of any script, whose last fault is not lost", function()
    local script = [[
      local context = require "opencl".create_some_context()
      local program = context:create_program_with_source("kernel void f(global int *a) { a[1] = 1; }"):build()
      program.f(context:create_command_queue(), 1, context:create_buffer("int", 256):create_sub_buffer(0, 4))]]
    local result = support.script(script, { env = { CLOBJ_CHECK_BOUNDS = 1 } })
    assert.equal(1, result.status)
    assert.matches("<source>:1: work-item 0 wrote a[1]", result.stderr, 1, true)
  end)
end)
