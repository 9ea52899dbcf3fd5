-- One device, context and queue, for the specs that call the driver in their own process.
local cl = require "opencl"

local fixture = { device = assert(cl.device()) }
fixture.context = cl.create_context(fixture.device)
fixture.queue = fixture.context:create_command_queue { profiling = true }

function fixture.build(source, options)
  return fixture.context:create_program_with_source(source):build(options)
end

-- A buffer's elements, as a table.
function fixture.read(buffer)
  return fixture.queue:read(buffer):totable()
end

fixture.SAXPY = [[
kernel void saxpy(global float *y, global const float *x, float a) {
  size_t i = get_global_id(0);
  y[i] += a * x[i];
}]]

-- Whether the device has that version of OpenCL, such as 2.1.
function fixture.has_version(version)
  return tonumber(fixture.device.version:match("%d+%.%d+")) >= version
end

return fixture
