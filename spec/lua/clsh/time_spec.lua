local cl = require "opencl"
local clsh = require "clsh"
local support = require "spec.support"
local timing = require "clsh.timing"

local SOURCE = [[
kernel void add(global int *a) { a[get_global_id(0)] += 1; }
kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }
]]

describe("time, given a checked kernel,", function()
  local budget = timing.BUDGET_SECONDS
  setup(function() timing.BUDGET_SECONDS = 0 end)
  teardown(function() timing.BUDGET_SECONDS = budget end)

  it("starts each plain run from the inputs that were checked", function()
    local context = cl.create_some_context()
    local append = context:create_program_with_source(
      "kernel void append(global int *length, global int *list) { list[atomic_inc(length)] += 1; }")
      :build { check_bounds = true }.append
    local length, list = context:create_buffer("int", { 1 }), context:create_buffer(cl.array("int", 64))

    assert.is_true(clsh.time(append, 2, length, list).runs >= 5)
    local queue = context:create_command_queue()
    assert.same({ 3 }, queue:read(length):totable())
    assert.same({ 0, 1, 1, 0 }, { table.unpack(queue:read(list):totable(), 1, 4) })
    assert.is_true(append.checked)
  end)
end)

describe("time, given a function,", function()
  local context = cl.create_some_context()
  local program = context:create_program_with_source(SOURCE):build { check_bounds = true }
  local queue = context:create_command_queue { profiling = true }

  local budget = timing.BUDGET_SECONDS
  setup(function() timing.BUDGET_SECONDS = 0 end)
  teardown(function() timing.BUDGET_SECONDS = budget end)

  local function launches_of(result)
    local launches = {}
    for _, kernel in ipairs(result.kernels) do launches[kernel.name] = kernel.launches end
    return launches
  end

  it("gives a row for each kernel, however it is launched", function()
    local buffer = context:create_buffer("int", 4)
    local negate = cl.elementwise(function(x) return -x end)
    local square = cl.elementwise(function(x) return x * x end)
    local result = clsh.time(function(count)
      for _ = 1, count do assert.is_nil(program.add(queue, 4, buffer, { event = false })) end
      queue:enqueue_task(program.twice:set_args(buffer)):release()
      queue:enqueue_ndrange_kernel(program.twice, 4)
      negate(queue, buffer, buffer)
      square(queue, buffer, buffer)
    end, 3)

    assert.same({ add = 3, twice = 2, elementwise = 1, ["elementwise (2)"] = 1 }, launches_of(result))
    assert.is_true(result.kernels[1].total >= result.kernels[4].total and result.kernels[4].total > 0)
    assert.matches("add%S* +3 +[%d.]+ %S*s +[%d.]+ %S*s +%d+%%\n", tostring(result))
    assert.matches("\nthe whole call: median ", tostring(result))
  end)

  it("keeps the order of commands on a queue without profiling", function()
    local plain_queue, buffer = context:create_command_queue(), context:create_buffer("int", 4)
    local result = clsh.time(function()
      plain_queue:enqueue_fill_buffer(buffer, 20)
      program.add(plain_queue, 4, buffer)
      program.twice(plain_queue, 4, buffer)
      assert.same({ 42, 42, 42, 42 }, plain_queue:read(buffer):totable())
    end)
    assert.same({ add = 1, twice = 1 }, launches_of(result))
  end)

  it("checks the first call and each new size, and times the plain build", function()
    local parent = context:create_buffer("int", 1024)
    local buffer, calls = parent:create_sub_buffer(0, 16), 0
    support.raises("fault", function() clsh.time(program.add, 8, buffer) end, "a[4]")
    support.raises("fault", function() clsh.time(function() program.add(queue, 8, buffer) end) end, "a[4]")
    support.raises("fault", function()
      clsh.time(function()
        calls = calls + 1
        program.add(queue, 3 + calls, buffer)
      end)
    end, "a[4]")
    assert.equal(2, calls)

    -- Only the plain build can pass the lowered limit on iterations.
    local loop = context:create_program_with_source(
      "kernel void loop(global int *a, int n) { for (int i = 0; i < n; i++) a[0] ^= i; }")
      :build { check_bounds = true, max_iterations = 1 }.loop
    local iterations = 1
    clsh.time(function()
      loop(queue, 1, buffer, iterations)
      iterations = 10000
    end)
    loop(queue, 1, buffer, iterations)
    support.raises("fault", function() queue:finish() end, "iterations")
  end)

  it("says so when nothing is launched, or only at first", function()
    assert.matches("^the function launched no kernel\n", tostring(clsh.time(function() end)))

    local buffer, event = context:create_buffer("int", 4), nil
    local result = clsh.time(function() event = event or program.add(queue, 4, buffer) end)
    assert.matches("^not timed, .*: add\n", tostring(result))
  end)

  it("refuses a function that never repeats a launch, and stops watching after an error", function()
    local buffer, size = context:create_buffer("int", 64), 0
    support.raises("value", function()
      clsh.time(function()
        size = size + 1
        program.add(queue, size, buffer, { local_work_size = 1 })
      end)
    end, "new kernel or size")

    assert.has_error(function() clsh.time(error, "mine", 0) end, "mine")
    assert.is_nil(require("opencl.core").intercept_launches(nil))
  end)
end)
