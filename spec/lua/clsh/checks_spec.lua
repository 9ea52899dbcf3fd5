-- The prompt checks bounds by default, and says so where it cannot.
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local function typed(input, ...)
  local result = support.run({ support.build .. "/bin/clsh", ... }, { stdin = input, env = drivers.on(drivers.quick) })
  return result.stdout, result.stderr, result.status
end

describe("The prompt", function()
  it("reports a fault, and goes on with its buffers intact", function()
    local output, messages, status = typed [[
      k = context:create_program_with_source("kernel void k(global int *a) { a[1 << 28] = 1; }"):build().k
      a = context:create_buffer("int", { 7, 8 })
      k(queue, 1, a); queue:finish()
      time(k, 1, a)
      explain(k, 1, a)
      print(queue:read(a))]]
    assert.same({ "[7 8]\n", 1 }, { output, status }, messages)
    assert.equal(3, select(2, messages:gsub("wrote a%[268435456%], but a has 2 elements", "")), messages)
  end)

  it("times a kernel that casts const away on the inputs that were checked", function()
    local output, messages = typed [[
      source = "kernel void k(global const int *n, global int *a) { a[((global int *)n)[0]++] = 1; }"
      k, n = context:create_program_with_source(source):build().k, context:create_buffer("int", { 0 })
      time(k, 1, n, context:create_buffer("int", 100000));
      print(queue:read(n))]]
    assert.equal("[1]\n", output, messages)
  end)

  it("keeps a program's max_iterations in run and explain", function()
    local output, messages = typed [[
      source = "kernel void k(volatile global int *a) { for (int i = 0; i < 20000; i++) a[0] = i; }"
      k = context:create_program_with_source(source):build { max_iterations = 5000 }.k
      print(run { k, gsize = 1 }.message)
      print(run { k, gsize = 1, max_iterations = 30000 }.outcome)
      explain(k, 1, context:create_buffer("int", 1))]]
    assert.matches("after 5000 iterations.*\nPASS\n$", output, nil, nil, messages)
    assert.matches("after 5000 iterations", messages)
  end)

  it("reports a fault that it meets while it prints a launch's event or a buffer", function()
    local _, messages, status = typed [[
      k = context:create_program_with_source("kernel void k(global int *a) { a[2] = 1; }"):build().k
      a = context:create_buffer("int", 2)
      k(queue, 1, a)
      queue:finish()
      event = k(queue, 1, a)
      a]]
    assert.same({ 2, 1 }, { select(2, messages:gsub("wrote a%[2%]", "")), status }, messages)
  end)

  it("says that a binary or a source that cannot be rewritten has no checks, and why", function()
    local output, messages = typed [[
      packed = "struct __attribute__((packed)) S { char c; int v[2]; };"
      p = context:create_program_with_source(packed .. "kernel void k(global struct S *s) { s->v[1] = 1; }"):build()
      b = context:create_program_with_binary(device, p.binaries):build()
      print(p.k.checked, b.k.checked)
      explain(p.k, 1, context:create_buffer(9))]]
    assert.equal("false\tfalse\n", output, messages)
    assert.matches("warning: this program runs without checks: [^\n]*an array in a packed struct[^\n]*\n"
      .. "warning: this program runs without checks: it has no source\n.*cannot be checked", messages)
  end)

  it("also finds races with --check-races, and has no checks with --no-check-bounds", function()
    local input = [[
      k = context:create_program_with_source("kernel void k(global int *a) { *a = get_global_id(0); }"):build().k
      print(k.checked)]]
    local race = input .. [[;
      k(queue, 2, context:create_buffer("int", 1));
      print(select(2, pcall(queue.finish, queue)).fault)]]
    assert.equal("true\ndata_race\n", (typed(race, "--check-races")))
    assert.equal("false\n", (typed(input, "--no-check-bounds")))
  end)
end)
