-- One source on a worker that serves many, so that no kernel pays for what another did.
local core = require "opencl.core"
local programs = require "cldrive.internal.engine.program"
local records = require "cldrive.internal.record"

local job = {}

local ENDS_PROCESS = { CRASH = true, TIMEOUT = true, OUT_OF_BOUNDS = true }
local LUA_OUT_OF_MEMORY = "not enough memory"

---@class cldrive.Session
---@field stalled? boolean The pool left a request of its unattended.
---@field used? integer The last of its processes that has run a kernel, counted as `Worker.starts` does.

---@class cldrive.Job
---@field session cldrive.Session
---@field read cldrive.Program
---@field settings cldrive.RunOptions
---@field built cldrive.Program
---@field lost? boolean The process that built it may have ended.
local Job = {}
Job.__index = Job

---Whether a timeout may be the fault of an earlier kernel, which damaged the process unseen, or ours.
---The worker itself repeats such a crash in a new process.
---@param verdict { outcome: cldrive.Outcome }?
function Job:in_doubt(verdict)
  local session, stalled = self.session, self.session.stalled
  session.stalled = false
  return verdict and verdict.outcome == "TIMEOUT" and (stalled or session.used == session.worker.starts)
end

function Job:build()
  self.built, self.lost = programs.build(self.read, self.session, self.settings), false
  if self:in_doubt(self.built.failure) then self.built = programs.build(self.read, self.session, self.settings) end
end

---A bug of ours that one odd kernel meets must not end the work on thousands.
local function attempt(self, name, settings, action)
  if self.lost then self:build() end
  if self.built.failure then return records.of_failure(self.built, name, settings, self.built.failure) end
  local ok, result = pcall(action, self.built)
  if ok then return result end
  if core.is_error(result) or tostring(result):find("interrupted!$") then error(result, 0) end
  if result == LUA_OUT_OF_MEMORY then error(core.make_error { kind = "memory", message = "out of host memory" }) end
  self.session.worker:stop()
  local verdict = { outcome = "CL_ERROR", message = "internal error in cldrive: " .. tostring(result) }
  return records.of_failure(self.built, name, settings, verdict)
end

---Runs one of the program's kernels.
---@param name string?
---@param settings cldrive.RunOptions
---@param action fun(built: cldrive.Program): cldrive.Record
---@return cldrive.Record
function Job:run(name, settings, action)
  local record = attempt(self, name, settings, action)
  if self:in_doubt(record) then
    self.lost = true
    record = attempt(self, name, settings, action)
  end
  self.lost, self.session.used = ENDS_PROCESS[record.outcome], self.session.worker.starts
  return record
end

---Builds a program that has been read. See `built.failure`.
---@param session cldrive.Session
---@param read cldrive.Program
---@param settings cldrive.RunOptions
---@return cldrive.Job
function job.start(session, read, settings)
  local self = setmetatable({ session = session, read = read, settings = settings }, Job)
  self:build()
  return self
end

---Takes the outputs out of a record, which keeps their digests, and frees them.
---@param record cldrive.Record
---@return cldrive.Record
function job.strip(record)
  for _, arg in ipairs(record.args) do
    if arg.digest then arg.values:release() end
    arg.values = nil
  end
  return record
end

return job
