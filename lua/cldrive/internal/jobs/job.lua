-- A job builds one source on a reused worker and runs its kernels. It rebuilds and retries where needed, so that no
-- kernel is blamed for what an earlier kernel did to the worker.
local core = require "opencl.core"
local check = require "opencl.check"
local programs = require "cldrive.internal.engine.program"
local records = require "cldrive.internal.record"

local job = {}

-- After one of these outcomes, the worker's process may have been replaced, and what it had built is then gone.
local ENDS_PROCESS = { CRASH = true, TIMEOUT = true, OUT_OF_BOUNDS = true }
-- Lua raises exactly this string, and no error object, when it cannot allocate.
local LUA_OUT_OF_MEMORY = "not enough memory"

---@class cldrive.Session
---@field stalled? boolean True if the parent was blocked during a request, so a timeout may not be the kernel's fault.
---@field used_process? integer The latest process that has run a kernel, numbered as `Worker.starts` counts them.

---@class cldrive.Job
---@field session cldrive.Session
---@field unbuilt cldrive.Program The source as it was read, from which each build starts.
---@field settings cldrive.RunOptions The settings for building.
---@field built cldrive.Program
---@field needs_rebuild? boolean True if the process that holds the build may have ended.
local Job = {}
Job.__index = Job

---Whether a result is a timeout that may not be this kernel's fault: the parent was blocked, or an earlier kernel may
---have damaged the process. A crash needs no such test, as the worker retries it in a new process by itself.
---This also clears the session's `stalled`, so that it applies to one result only.
---@param result { outcome: cldrive.Outcome }?
---@return boolean
function Job:should_retry(result)
  local session = self.session
  local stalled = session.stalled
  session.stalled = false

  if not result or result.outcome ~= "TIMEOUT" then return false end
  return stalled or session.used_process == session.worker.starts
end

function Job:build()
  self.built = programs.build(self.unbuilt, self.session, self.settings)
  self.needs_rebuild = false
  if self:should_retry(self.built.failure) then
    self.built = programs.build(self.unbuilt, self.session, self.settings)
  end
end

---Calls `action` on a valid build, and returns its record. A plain Lua error is a bug in cldrive. It becomes this
---kernel's record, so that one unusual kernel cannot end a batch of thousands.
function Job:run_once(name, settings, action)
  if self.needs_rebuild then self:build() end
  if self.built.failure then return records.of_failure(self.built, name, settings, self.built.failure) end

  local ok, result = pcall(action, self.built)
  if ok then return result end

  check.raise_if_interrupted(result)
  if core.is_error(result) then error(result, 0) end
  if result == LUA_OUT_OF_MEMORY then check.fail("memory", "out of host memory") end

  -- The worker may be in the middle of a request.
  self.session.worker:stop()
  local failure = { outcome = "CL_ERROR", message = "internal error in cldrive: " .. tostring(result) }
  return records.of_failure(self.built, name, settings, failure)
end

---Runs one of the program's kernels, by calling `action`. It is called a second time after a doubtful timeout.
---@param name string? The kernel's name, for the record of a failure.
---@param settings cldrive.RunOptions
---@param action fun(built: cldrive.Program): cldrive.Record
---@return cldrive.Record
function Job:run(name, settings, action)
  local record = self:run_once(name, settings, action)
  if self:should_retry(record) then
    self.needs_rebuild = true
    record = self:run_once(name, settings, action)
  end

  self.needs_rebuild = ENDS_PROCESS[record.outcome]
  self.session.used_process = self.session.worker.starts
  return record
end

---Starts a job by building a program that has been read. If the build fails, the job's `built.failure` says why.
---@param session cldrive.Session
---@param unbuilt cldrive.Program
---@param settings cldrive.RunOptions
---@return cldrive.Job
function job.start(session, unbuilt, settings)
  local self = setmetatable({ session = session, unbuilt = unbuilt, settings = settings }, Job)
  self:build()
  return self
end

---Removes the values of the arguments from a record, and frees their memory. The record keeps their digests.
---@param record cldrive.Record
function job.release_outputs(record)
  for _, arg in ipairs(record.args) do
    if arg.digest then arg.values:release() end
    arg.values = nil
  end
end

return job
