-- Times the plain build of one kernel, for `time` and `explain`.
local check = require "opencl.check"
local core = require "opencl.core"
local session = require "clsh.session"
local timing = require "clsh.timing"

local time_kernel = {}

---A new queue with profiling, on which a kernel runs after all that the user has enqueued so far.
---@param kernel opencl.Kernel
---@return opencl.CommandQueue
function time_kernel.queue_for(kernel)
  local default_queue = session.queue_in(kernel.context)
  default_queue:finish()
  return kernel.context:create_command_queue(default_queue.device, { profiling = true })
end

---Launches a kernel and waits for it.
---@param queue opencl.CommandQueue
---@param kernel opencl.Kernel
---@param gsize integer|integer[]
---@param args table The arguments and options, from `table.pack`.
---@return number seconds On the device's clock.
---@return number host_seconds
function time_kernel.once(queue, kernel, gsize, args)
  local started = core.clock()
  local event <close> = kernel:enqueue_with_args(queue, gsize, table.unpack(args, 1, args.n))
  if not event then check.fail("value", "a kernel is timed by its event; leave out event = false") end
  event:wait()
  local host_seconds = core.clock() - started
  return (event.profiling_command_end - event.profiling_command_start) / 1e9, host_seconds
end

---Runs the plain build once to warm up, and then until the time is up and the runs are enough.
---@param queue opencl.CommandQueue
---@param kernel opencl.Kernel
---@param gsize integer|integer[]
---@param args table The arguments and options, from `table.pack`.
---@param how { min_runs: integer, max_runs: integer, inputs?: clsh.Snapshot } Each run starts from `inputs`.
---@return { seconds: number[], host_clock: boolean? }
function time_kernel.plain(queue, kernel, gsize, args, how)
  local was_checked = kernel.checked
  core.pause_checks(kernel, true)
  local _ <close> = setmetatable({}, { __close = function() core.pause_checks(kernel, not was_checked) end })

  local function run()
    if how.inputs then how.inputs:restore() end
    return time_kernel.once(queue, kernel, gsize, args)
  end
  run()

  local times, host_times, is_false = {}, {}, false
  local deadline = core.clock() + timing.BUDGET_SECONDS
  repeat
    local count = #times + 1
    times[count], host_times[count] = run()
    is_false = is_false or timing.is_false(times[count], host_times[count])
  until count == how.max_runs or (count >= how.min_runs and core.clock() > deadline)

  if is_false then return { seconds = host_times, host_clock = true } end
  return { seconds = times }
end

return time_kernel
