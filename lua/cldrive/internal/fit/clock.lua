-- The time that a search has. Its budget of work should end it first, because time would not repeat.
local core = require "opencl.core"
local outcome = require "cldrive.internal.record.outcome"

---@class cldrive.fit.Clock
---@field timeout? number The user's.
---@field deadline? number Without a timeout, this is set after the first run, which includes the compiler's time.
---@field has_run_out? boolean
local Clock = {}
Clock.__index = Clock

local USUAL_SECONDS = 7
-- Without a timeout, the first run may take this long.
local FIRST_SECONDS = 60
-- A run that is started gets at least this long.
local LEAST_SECONDS = 0.5

---@param timeout number? The user's, where 0 stands for none.
---@param started number When the time began to count, by `core.clock`.
---@return cldrive.fit.Clock
function Clock.create(timeout, started)
  local self = setmetatable({}, Clock)
  if timeout and timeout > 0 then self.timeout, self.deadline = timeout, started + timeout end
  return self
end

---Makes one run in the time that is left.
---@param try fun(timeout: number): cldrive.Trial
---@return cldrive.Trial
function Clock:run(try)
  local trial = try(self.deadline and math.max(self.deadline - core.clock(), LEAST_SECONDS) or FIRST_SECONDS)
  if trial.error and trial.error.kind == "timeout" then
    local seconds = self.timeout or (self.deadline and USUAL_SECONDS or FIRST_SECONDS)
    trial.message = outcome.timeout("the search", seconds).message
    self.has_run_out = true
  end

  self.deadline = self.deadline or core.clock() + USUAL_SECONDS
  return trial
end

---@return boolean
function Clock:is_up()
  if self.deadline and core.clock() >= self.deadline then self.has_run_out = true end
  return self.has_run_out == true
end

return Clock
