-- `time` for a function. While the function runs, every launch from Lua comes here, whichever module makes it.
--
-- A launch is known by its kernel's name and its global size. It keeps its checks until the end of the first call that
-- makes it. A call counts only if each of its launches has had that checked call, and a plain one to warm up.
local check = require "opencl.check"
local core = require "opencl.core"
local timing = require "clsh.timing"

local CALLS_BEFORE_TIMING = 2

-- A function that makes a new launch in every call is given up after this many.
local MAX_UNTIMED_CALLS = 8

---One kernel. Kernels with the same name and source are one, since a function may build its program in each call.
---@class clsh.TimedKernel
---@field name string
---@field label string The name, with a number if an earlier kernel has that name too.
---@field launches integer[] How many it had in each timed call that launched it.
---@field totals number[] Their seconds together in each of those calls.

---@class clsh.Timer
---@field kernels clsh.TimedKernel[] In the order of their first launches.
---@field by_object table<opencl.Kernel, clsh.TimedKernel>
---@field by_name table<string, { count: integer, by_source: table<string, clsh.TimedKernel> }>
---@field profiling_queues table<opencl.CommandQueue, opencl.CommandQueue> For each of the user's queues.
---@field calls table<string, integer> For each launch, how many earlier calls have made it.
---@field made table<string, true> The launches of the present call.
---@field events table<clsh.TimedKernel, opencl.Event[]> Their events.
---@field has_false_timer? boolean
local Timer = {}
Timer.__index = Timer

---@param kernel opencl.Kernel
---@return clsh.TimedKernel
function Timer:find(kernel)
  if self.by_object[kernel] then return self.by_object[kernel] end

  local name, source = kernel.name, kernel.program.source or ""
  local namesakes = self.by_name[name] or { count = 0, by_source = {} }
  self.by_name[name] = namesakes
  if not namesakes.by_source[source] then
    namesakes.count = namesakes.count + 1
    local label = namesakes.count == 1 and name or ("%s (%d)"):format(name, namesakes.count)
    namesakes.by_source[source] = { name = name, label = label, launches = {}, totals = {} }
    table.insert(self.kernels, namesakes.by_source[source])
  end

  self.by_object[kernel] = namesakes.by_source[source]
  return self.by_object[kernel]
end

---The queue itself if its events have times, and otherwise one like it whose events do.
---@param queue opencl.CommandQueue
---@return opencl.CommandQueue
function Timer:profiling_queue(queue)
  if queue.properties.profiling_enable then return queue end

  if not self.profiling_queues[queue] then
    self.profiling_queues[queue] = queue.context:create_command_queue(queue.device, { profiling = true })
  end
  return self.profiling_queues[queue]
end

---Launches on `stand_in`, after the earlier commands of `queue` and before its later ones.
---@return opencl.Event event
---@return opencl.Event copy
local function launch_in_place_of(queue, stand_in, kernel, gsize, options)
  local earlier <close> = queue:enqueue_marker()
  queue:flush()
  stand_in:enqueue_barrier { event_wait_list = earlier, event = false }

  local event, copy = core.launch_intercepted(stand_in, kernel, gsize, options)
  stand_in:flush()
  queue:enqueue_barrier { event_wait_list = event, event = false }
  return event, copy
end

---@param queue opencl.CommandQueue
---@param kernel opencl.Kernel
---@param gsize integer[]
---@param given table?
---@return opencl.Event?
function Timer:launch(queue, kernel, gsize, given)
  local options = {}
  for key, value in pairs(check.type(given, "table?", "the options") or {}) do options[key] = value end
  local wants_event = check.type(options.event, "boolean?", "event") ~= false
  options.event = nil

  local timed = self:find(kernel)
  local launch = timed.name .. " " .. table.concat(gsize, " ")
  self.made[launch] = true

  local pauses = kernel.checked and self.calls[launch] ~= nil
  if pauses then core.pause_checks(kernel, true) end
  local _ <close> = pauses and setmetatable({}, { __close = function() core.pause_checks(kernel, false) end })

  local event, copy
  local profiling_queue = self:profiling_queue(queue)
  if profiling_queue == queue then
    event, copy = core.launch_intercepted(queue, kernel, gsize, options)
  else
    event, copy = launch_in_place_of(queue, profiling_queue, kernel, gsize, options)
  end

  self.events[timed] = self.events[timed] or {}
  table.insert(self.events[timed], copy)
  if wants_event then return event end
  event:release()
  return nil
end

---Calls the function and waits for its launches, which raises the fault of a checked one.
---@return number seconds
function Timer:call(subject, ...)
  self.made, self.events = {}, {}
  local outer = core.intercept_launches(function(...) return self:launch(...) end)
  local _ <close> = setmetatable({}, { __close = function() core.intercept_launches(outer) end })

  local started = core.clock()
  local results = table.pack(subject(...))
  for i = 1, results.n do
    -- An expression on arrays is computed only when something asks for it.
    if check.class_of(results[i]) == "ndarray" then results[i]:eval() end
  end
  for _, events in pairs(self.events) do
    for _, event in ipairs(events) do event:wait() end
  end
  return core.clock() - started
end

---Ends a call, and keeps its kernels' times if it counts.
---@param call integer Its number, from 1.
---@param seconds number How long it took.
---@return boolean counts
function Timer:end_call(call, seconds)
  local counts = call > CALLS_BEFORE_TIMING
  for launch in pairs(self.made) do
    self.calls[launch] = (self.calls[launch] or 0) + 1
    if self.calls[launch] <= CALLS_BEFORE_TIMING then counts = false end
  end

  for timed, events in pairs(self.events) do
    local nanoseconds = 0
    for _, event in ipairs(events) do
      nanoseconds = nanoseconds + event.duration
      if timing.is_false(event.duration / 1e9, seconds) then self.has_false_timer = true end
      event:release()
    end
    if counts then
      table.insert(timed.launches, #events)
      table.insert(timed.totals, nanoseconds / 1e9)
    end
  end
  return counts
end

---@param seconds number[] Of each timed call.
---@return clsh.Timing
function Timer:result(seconds)
  local result = timing.of(seconds)
  result.kernels, result.untimed, result.host_clock = {}, {}, self.has_false_timer
  for _, timed in ipairs(self.kernels) do
    if timed.totals[1] then
      table.insert(result.kernels, { name = timed.label, launches = math.ceil(timing.of(timed.launches).median),
        total = timing.of(timed.totals).median })
    else
      table.insert(result.untimed, timed.label)
    end
  end

  table.sort(result.kernels, function(a, b)
    if a.total ~= b.total then return a.total > b.total end
    return a.name < b.name
  end)
  return result
end

---@param subject function
---@param ... any Its arguments.
---@return clsh.Timing
return function(subject, ...)
  local timer = setmetatable({ kernels = {}, by_name = {}, by_object = setmetatable({}, { __mode = "k" }),
    profiling_queues = setmetatable({}, { __mode = "k" }), calls = {} }, Timer)

  local seconds, calls, deadline = {}, 0, nil
  repeat
    calls = calls + 1
    local started, elapsed = core.clock(), timer:call(subject, ...)
    if timer:end_call(calls, elapsed) then
      table.insert(seconds, elapsed)
      deadline = deadline or started + timing.BUDGET_SECONDS
    elseif not deadline and calls == MAX_UNTIMED_CALLS then
      check.fail("value", "each call of the function launches a new kernel or size, so no call can be timed; "
        .. "make it do the same in every call")
    end
  until #seconds == timing.MAX_RUNS or (deadline and core.clock() > deadline)
  return timer:result(seconds)
end
