-- A pool of workers that run side by side, and that are reused from one task to the next.
--
-- Each worker has a coroutine, which takes one task after another. The coroutine yields while its worker is busy, so
-- a task is written as ordinary blocking code.
local core = require "opencl.core"
local sessions = require "cldrive.internal.engine.session"

local pool = {}

local MAX_DEFAULT_JOBS = 16
-- The longest single wait for the workers. It is short because the stock Lua interpreter handles Ctrl-C only
-- while Lua code runs.
local POLL_SECONDS = 0.1
-- If one step of the pool takes longer than this, the parent was blocked, as by a full output pipe or by Ctrl-Z.
local STALL_SECONDS = 1

---@type cldrive.Option[]
pool.options = {
  { name = "jobs", flags = "-j --jobs", kind = "integer", value = "N", min = 1, max = 1024, group = "Running",
    help = "how many workers run side by side (default: one for each processor, up to 16)", resume = "ignored" },
  { name = "timeout", flags = "-t --timeout", kind = "seconds", value = "SECONDS", default = 30, group = "Running",
    help = "give a kernel up when building and running it take longer; 0 is never", resume = "always" },
}

---@alias cldrive.Task fun(session: cldrive.Session)

---@class cldrive.Pool
---@field settings { cache?: boolean, debug?: boolean }
---@field next_task fun(): cldrive.Task?
---@field max_workers integer
---@field coroutines thread[] One for each worker that has been started.
---@field runnable thread[] The coroutines that can continue now, the oldest first.
---@field busy_workers opencl.Worker[] The workers whose replies are awaited.
---@field coroutine_of table<opencl.Worker, thread> The coroutine that waits for each worker.
---@field waiting { thread: thread, is_ready: fun(): boolean }[] The coroutines that wait for other tasks.
---@field sessions table<cldrive.Session, true> The sessions that are open.
local Pool = {}
Pool.__index = Pool

---Closing a coroutine closes its session, which ends the worker.
function Pool:__close()
  for _, thread in ipairs(self.coroutines) do coroutine.close(thread) end
end

---Adds a worker, if the limit allows it and a task is left. Each new worker adds the next one in the same way, so no
---worker is started without a task.
function Pool:add_worker()
  if #self.coroutines >= self.max_workers then return end
  local first_task = self.next_task()
  if not first_task then return end

  local thread = coroutine.create(function()
    local session <close> = sessions.open(self.settings, coroutine.yield)
    self.sessions[session] = true
    self:add_worker()

    first_task(session)
    for task in self.next_task do task(session) end
    self.sessions[session] = nil
  end)
  table.insert(self.coroutines, thread)
  table.insert(self.runnable, thread)
end

---Runs the oldest runnable coroutine until it ends, or until it yields the worker or the condition that it waits for.
function Pool:run_next()
  local thread = table.remove(self.runnable, 1)
  local ok, result = coroutine.resume(thread)
  if not ok then error(result, 0) end

  if type(result) == "function" then
    table.insert(self.waiting, { thread = thread, is_ready = result })
  elseif result then
    table.insert(self.busy_workers, result)
    self.coroutine_of[result] = thread
  end

  for position = #self.waiting, 1, -1 do
    if self.waiting[position].is_ready() then
      table.insert(self.runnable, table.remove(self.waiting, position).thread)
    end
  end
end

---Waits a short time for a worker's reply. If one comes, that worker's coroutine becomes runnable.
function Pool:poll()
  local ready = core.wait_workers(self.busy_workers, POLL_SECONDS)
  for position, worker in ipairs(self.busy_workers) do
    if worker == ready then
      table.remove(self.busy_workers, position)
      table.insert(self.runnable, self.coroutine_of[worker])
      return
    end
  end
end

---Marks the sessions that had a request in progress while the parent was blocked. See `Session.stalled` in job.lua.
function Pool:mark_stalled()
  for session in pairs(self.sessions) do session:mark_stalled() end
end

---In a task: lets the other tasks run until one of them has made a condition true.
---@param is_ready fun(): boolean
function pool.wait_until(is_ready)
  if not is_ready() then coroutine.yield(is_ready) end
end

---The most tasks that run side by side.
---@param settings { jobs?: integer }
---@return integer
function pool.size(settings) return settings.jobs or math.min(core.processors(), MAX_DEFAULT_JOBS) end

---Runs tasks until none is left. If a task raises an error, all the workers are ended and the error is raised again.
---@param settings { jobs?: integer, cache?: boolean, debug?: boolean }
---@param next_task fun(): cldrive.Task? Returns nil after the last task, however often it is called.
---@param on_tick fun() Called several times a second.
function pool.run(settings, next_task, on_tick)
  local self <close> = setmetatable({
    settings = settings,
    next_task = next_task,
    max_workers = pool.size(settings),
    coroutines = {},
    runnable = {},
    busy_workers = {},
    coroutine_of = {},
    waiting = {},
    sessions = {},
  }, Pool)
  self:add_worker()

  while #self.runnable > 0 or #self.busy_workers > 0 do
    local started = core.clock()
    if #self.runnable > 0 then
      self:run_next()
    else
      self:poll()
    end
    on_tick()
    if core.clock() - started > STALL_SECONDS then self:mark_stalled() end
  end
end

return pool
