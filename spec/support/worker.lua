-- Sends requests to a worker directly, without the cldrive module.
local core = require "opencl.core"
local drivers = require "spec.support.drivers"

local helper = {}

function helper.ask(worker, request, timeout)
  worker:send(request, timeout)
  return worker:receive()
end

-- The request to run a kernel of `source`. An array stands for { array = ARRAY } and a number for an
-- int; the fields of `extra` are added.
function helper.request(source, kernel, gsize, args, extra)
  local request = { action = "run", name = "k.cl", source = source, kernel = kernel, gsize = { gsize },
    lsize = { math.min(gsize, 4) }, args = {} }
  for position, given in ipairs(args) do
    if type(given) == "number" then given = core.array("int", { given }) end
    if type(given) ~= "table" then given = { array = given } end
    request.args[position] = given
  end
  for key, value in pairs(extra or {}) do request[key] = value end
  return request
end

-- Returns a function that runs the kernels of `source` with the fields of `common`, and its worker.
function helper.runner(source, common)
  local worker = core.create_worker()
  return function(kernel, gsize, args, extra, timeout)
    local request = helper.request(source, kernel, gsize, args, common)
    for key, value in pairs(extra or {}) do request[key] = value end
    return helper.ask(worker, request, timeout)
  end, worker
end

-- The reply, which must not be an error.
function helper.good(reply)
  assert(not reply.error, reply.error and reply.error.message)
  return reply
end

-- Request fields that choose a device.
helper.oclgrind = { device = { name = "oclgrind" } }
helper.quick = { device = { name = drivers.quick_platform } }

return helper
