-- The prompt's `time`, which runs a kernel repeatedly and summarizes its times.
local check = require "opencl.check"
local core = require "opencl.core"
local session = require "clsh.session"
local style = require "clsh.style"

local MIN_RUNS, MAX_RUNS, BUDGET_SECONDS = 5, 1000, 0.5

---What `time` measured, in seconds. It prints as one line.
---@class clsh.Timing
---@field median number
---@field spread number The interquartile range.
---@field min number
---@field max number
---@field runs integer How many runs were timed.
local Timing = { __name = "clsh.Timing" }

function Timing:__tostring()
  return ("median %s, spread %s (min %s, max %s, %d runs)"):format(style.duration(self.median),
    style.duration(self.spread), style.duration(self.min), style.duration(self.max), self.runs)
end

---@param sorted number[]
---@param fraction number
---@return number
local function quantile(sorted, fraction)
  local position = 1 + (#sorted - 1) * fraction
  local below, above = sorted[math.floor(position)], sorted[math.ceil(position)]
  return below + (above - below) * (position % 1)
end

---@param kernel opencl.Kernel
---@param gsize integer|integer[]
---@param ... any
---@return clsh.Timing
return function(kernel, gsize, ...)
  check.type(kernel, "Kernel", "the kernel")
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
  if kernel.checked then run(...) end
  core.pause_checks(kernel, true)
  local _ <close> = setmetatable({}, { __close = function() core.pause_checks(kernel, false) end })

  run(...) -- The first run is a warm-up.
  local times, deadline = {}, core.clock() + BUDGET_SECONDS
  repeat
    times[#times + 1] = run(...)
  until #times == MAX_RUNS or (#times >= MIN_RUNS and core.clock() > deadline)

  table.sort(times)
  return setmetatable({
    median = quantile(times, 0.5),
    spread = quantile(times, 0.75) - quantile(times, 0.25),
    min = times[1],
    max = times[#times],
    runs = #times,
  }, Timing)
end
