-- A busted spec for a pipeline of two kernels. From the project's root, this runs it and writes a JUnit report:
--   clsh "$(command -v busted)" --output junit examples/testing/pipeline_spec.lua >report.xml
local cl = require "opencl"
require "opencl.assertions"

local SOURCE = [[
kernel void square(global float *out, global const float *in) {
  size_t i = get_global_id(0);
  out[i] = in[i] * in[i];
}

kernel void share(global float *values, float total) { values[get_global_id(0)] /= total; }
]]

describe("the pipeline", function()
  local context = cl.create_some_context()
  local queue = context:create_command_queue()
  local program = context:create_program_with_source(SOURCE):build { check_bounds = true }

  local input, output
  before_each(function()
    input, output = context:create_buffer("float", { 1, 2, 3 }), context:create_buffer("float", 3)
    program.square(queue, 3, output, input)
  end)

  it("squares its input, and leaves it as it was", function()
    assert.array_equal({ 1, 4, 9 }, output)
    assert.array_equal({ 1, 2, 3 }, input)
  end)

  it("gives each element's share", function()
    program.share(queue, 3, output, 14)
    assert.array_near({ 1 / 14, 4 / 14, 9 / 14 }, output, { ulp = 3 })
  end)
end)
