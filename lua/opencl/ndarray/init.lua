-- The module `opencl.ndarray`. It gathers the functions of the other files in this folder.
local core = require "opencl.core"
local methods = require "opencl.ndarray.class"
local queues = require "opencl.ndarray.queues"
local sessions = require "opencl.runtime.session"

---[Arrays on the device](arrays.md), with numpy's names and results and Lua's positions. A function that takes an
---array first is also its method.
---@class opencl.ndarray
---@field [string] fun(...: any): any A function of each element, whose operands are broadcast. It is numpy's of
---that name, or else OpenCL C's. `eq`, `ne`, `lt`, `le`, `gt` and `ge` are short for the comparisons.
---@field pi number
---@field inf number
---@field nan number
local nd = { pi = math.pi, inf = math.huge, nan = math.abs(0 / 0) }

-- The functions of these modules are methods too.
local ON_ARRAYS = {
  require "opencl.ndarray.elements",
  require "opencl.ndarray.views",
  require "opencl.ndarray.rearranging",
  require "opencl.ndarray.comparing",
  require "opencl.ndarray.reductions",
  require "opencl.ndarray.scans",
  require "opencl.ndarray.sorting",
  require "opencl.ndarray.searching",
  require "opencl.ndarray.matmul",
  require "opencl.ndarray.fft",
  (require "opencl.ndarray.transfers"),
}

local OTHERS = {
  require "opencl.ndarray.random",
  require "opencl.ndarray.files",
  require "opencl.ndarray.joining",
  (require "opencl.ndarray.creation"),
}

local function add_functions(target, modules)
  for _, module in ipairs(modules) do
    for name, f in pairs(module) do
      if not name:find("^_") then target[name] = f end
    end
  end
end

add_functions(methods, ON_ARRAYS)
add_functions(nd, ON_ARRAYS)
add_functions(nd, OTHERS)
methods.save = nd.save

---The queue of arrays that are made without the option `queue`. Unless one has been set, it is chosen on first need:
---the program's queue if it has exactly one, and otherwise a new one on `cl.device()`.
---@return opencl.CommandQueue
function nd.default_queue()
  return queues.default()
end

---Sets the default queue. Arrays that exist keep theirs.
---@param queue? opencl.CommandQueue|fun(): opencl.CommandQueue A function is asked each time. With nil, the queue is
---chosen again.
function nd.set_default_queue(queue)
  queues.set_default(queue)
end

---Gives the memory of unused arrays back to the driver. This happens by itself when memory runs short, so it is
---needed only to make room for another program.
function nd.free_memory()
  collectgarbage()
  for _, session in ipairs(sessions.all()) do core.pool_clear(session.queue) end
end

return nd
