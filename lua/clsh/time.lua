-- The prompt's `time`, which runs a kernel or a function repeatedly and summarizes its times.
local check = require "opencl.check"
local snapshot = require "clsh.snapshot"
local time_kernel = require "clsh.time_kernel"
local timing = require "clsh.timing"

local MIN_RUNS = 5

---@param kernel opencl.Kernel
---@param gsize integer|integer[]
---@param ... any
---@return clsh.Timing
local function time_launch(kernel, gsize, ...)
  local queue <close> = time_kernel.queue_for(kernel)
  local args = table.pack(...)

  -- A checked kernel is run once with its checks, and then timed without them. That is safe only on the same inputs:
  -- a kernel that appends to a list, for one, would soon leave its buffer.
  local inputs <close> = kernel.checked and snapshot.take(queue, kernel, args) or nil
  if inputs then time_kernel.once(queue, kernel, gsize, args) end
  local runs = time_kernel.plain(queue, kernel, gsize, args,
    { inputs = inputs, min_runs = MIN_RUNS, max_runs = timing.MAX_RUNS })

  local result = timing.of(runs.seconds)
  result.host_clock = runs.host_clock
  return result
end

---@param subject opencl.Kernel|function
---@param ... any
---@return clsh.Timing
return function(subject, ...)
  check.type(subject, "Kernel|function", "what is timed")
  if type(subject) == "function" then return require "clsh.time_function"(subject, ...) end
  return time_launch(subject, ...)
end
