-- Warm workers side by side. Each has a coroutine, which takes one task after another and yields
-- while its worker is busy, so a task is written as if it ran alone.
local core = require "opencl.core"
local sessions = require "cldrive.internal.engine.session"

local pool = {}

local MOST_JOBS_BY_DEFAULT = 16
-- The stock interpreter acts on Ctrl-C only while Lua code runs.
local NAP_SECONDS = 0.1
-- A worker may be waiting for us while a reader holds up our output, or Ctrl-Z has stopped us.
local STALL_SECONDS = 1

---@type cldrive.Option[]
pool.options = {
  { name = "jobs", flags = "-j --jobs", kind = "integer", value = "N", min = 1, max = 1024, group = "Running",
    help = "how many workers run side by side (default: one for each processor, up to 16)" },
  { name = "timeout", flags = "-t --timeout", kind = "seconds", value = "SECONDS", default = 30, group = "Running",
    help = "give a kernel up when building and running it take longer; 0 is never" },
}

local Pool = {}
Pool.__index = Pool

function Pool:__close()
  for _, lane in ipairs(self.lanes) do coroutine.close(lane) end
end

---Adds a lane, if there is a task for it. That lane adds the next, so no worker starts in vain.
function Pool:grow()
  local first = #self.lanes < self.jobs and self.next_task()
  if not first then return end
  local lane = coroutine.create(function()
    local session <close> = sessions.open(self.settings, coroutine.yield)
    self.sessions[session] = true
    self:grow()
    first(session)
    for task in self.next_task do task(session) end
    self.sessions[session] = nil
  end)
  self.lanes[#self.lanes + 1], self.runnable[#self.runnable + 1] = lane, lane
end

function Pool:resume(lane)
  local ok, result = coroutine.resume(lane)
  if not ok then error(result, 0) end
  if result then self.busy[#self.busy + 1], self.waiting[result] = result, lane end
end

function Pool:wait()
  local ready = core.wait_workers(self.busy, NAP_SECONDS)
  for position, worker in ipairs(self.busy) do
    if worker == ready then
      self.runnable[#self.runnable + 1] = self.waiting[table.remove(self.busy, position)]
      return
    end
  end
end

function Pool:note_stall()
  for session in pairs(self.sessions) do session.stalled = session.stalled or session.worker.busy end
end

---Runs tasks until there are none. An error in one ends all the workers, and is raised.
---@param settings { jobs?: integer, cache?: boolean, debug?: boolean }
---@param next_task fun(): fun(session: cldrive.Session)? Keeps giving nil after the last.
---@param tick fun() Called several times a second.
function pool.run(settings, next_task, tick)
  local self <close> = setmetatable({
    settings = settings, next_task = next_task,
    jobs = settings.jobs or math.min(core.processors(), MOST_JOBS_BY_DEFAULT),
    lanes = {}, sessions = {}, runnable = {}, busy = {}, waiting = {},
  }, Pool)
  self:grow()
  while self.runnable[1] or self.busy[1] do
    local started = core.clock()
    if self.runnable[1] then self:resume(table.remove(self.runnable, 1)) else self:wait() end
    tick()
    if core.clock() - started > STALL_SECONDS then self:note_stall() end
  end
end

return pool
