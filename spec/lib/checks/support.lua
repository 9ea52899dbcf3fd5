-- What the specs of checked kernels share.
local cl = require "opencl"
local fixture = require "spec.support.opencl"

local support = { context = fixture.context, queue = fixture.queue }

-- A GPU gets no kernel that could fault it or hang it if a check failed. Oclgrind claims to be a GPU too.
support.on_gpu = fixture.device.type == "gpu" and require("spec.support").driver ~= "oclgrind"
support.NOT_ON_GPU = "without its check, this kernel could fault or hang a GPU"

-- Builds lines of source as k.cl, so that a line's position in the list is its number.
function support.build(lines, options)
  return support.context:create_program_with_source(table.concat(lines, "\n"), { name = "k.cl" }):build(options)
end

function support.ints(count)
  return support.context:create_buffer(cl.array("int", count):generate "arange")
end

-- Launches, and returns the fault or nil.
function support.fault_of(kernel, ...)
  kernel(support.queue, ...)
  local passed, fault = pcall(support.queue.finish, support.queue)
  if passed then return nil end
  assert(fault.kind == "fault", tostring(fault))
  return fault
end

function support.read(buffer)
  return support.queue:read(buffer):totable()
end

return support
