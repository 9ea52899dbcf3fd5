-- Builds and runs the trees that the writer's specs make.
local fixture = require "spec.support.opencl"

local helpers = {}

-- A test that computes with doubles begins with:
--   if not helpers.has_doubles then return pending(helpers.NO_DOUBLES) end
helpers.has_doubles = fixture.device:has_extension("cl_khr_fp64")
helpers.NO_DOUBLES = "the device has no cl_khr_fp64"

-- Runs a kernel, given as a tree or with its text. A list among the arguments becomes a buffer of the
-- parameter's type; the buffers are returned as lists, in order.
function helpers.run(source, size, ...)
  local program = fixture.build(source)
  return helpers.launch(select(2, next(program.kernels)), size, ...)
end

-- As `run`, for a kernel that is already built.
function helpers.launch(kernel, size, ...)
  local arguments, buffers = { ... }, {}
  for i, argument in ipairs(arguments) do
    if i <= kernel.num_args and type(argument) == "table" then
      arguments[i] = fixture.context:create_buffer(kernel.args[i].type, argument)
      buffers[#buffers + 1] = arguments[i]
    end
  end
  kernel(fixture.queue, size, table.unpack(arguments))
  for i, buffer in ipairs(buffers) do buffers[i] = fixture.read(buffer) end
  return table.unpack(buffers)
end

function helpers.zeros(count)
  local list = {}
  for i = 1, count do list[i] = 0 end
  return list
end

return helpers
