-- The prompt's `time`, which runs a kernel or a function repeatedly and summarizes its times.
local check = require "opencl.check"
local core = require "opencl.core"
local session = require "clsh.session"
local timing = require "clsh.timing"

local MIN_RUNS = 5

---@param kernel opencl.Kernel
---@param gsize integer|integer[]
---@param ... any
---@return clsh.Timing
local function time_kernel(kernel, gsize, ...)
  local default_queue = session.queue_in(kernel.context)
  default_queue:finish()
  local queue <close> = kernel.context:create_command_queue(default_queue.device, { profiling = true })

  local function run(...)
    local event <close> = kernel:enqueue_with_args(queue, gsize, ...)
    if not event then check.fail("value", "a kernel is timed by its event; leave out event = false") end
    event:wait()
    return (event.profiling_command_end - event.profiling_command_start) / 1e9
  end

  -- A checked kernel is run once with its checks, and then timed without them.
  local was_checked = kernel.checked
  if was_checked then run(...) end
  core.pause_checks(kernel, true)
  local _ <close> = setmetatable({}, { __close = function() core.pause_checks(kernel, not was_checked) end })

  run(...) -- The first run is a warm-up.
  local times, deadline = {}, core.clock() + timing.BUDGET_SECONDS
  repeat
    times[#times + 1] = run(...)
  until #times == timing.MAX_RUNS or (#times >= MIN_RUNS and core.clock() > deadline)
  return timing.of(times)
end

---@param subject opencl.Kernel|function
---@param ... any
---@return clsh.Timing
return function(subject, ...)
  check.type(subject, "Kernel|function", "what is timed")
  if type(subject) == "function" then return require "clsh.time_function"(subject, ...) end
  return time_kernel(subject, ...)
end
