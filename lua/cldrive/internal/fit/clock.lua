-- The time that a search has. Its budget of work should end it first, because time would not repeat.
local core = require "opencl.core"

---@class cldrive.fit.Clock
---@field deadline? number Without a timeout, this is set after the first run, which includes the compiler's time.
---@field has_run_out? boolean
local Clock = {}
Clock.__index = Clock

local USUAL_SECONDS = 6
-- Without a timeout, the first run may take this long.
local FIRST_SECONDS = 60
-- A run that is started gets at least this long.
local LEAST_SECONDS = 0.5

---@param timeout number? The user's, where 0 stands for none.
---@param started number When the time began to count, by `core.clock`.
---@return cldrive.fit.Clock
function Clock.create(timeout, started)
  local self = setmetatable({}, Clock)
  if timeout and timeout > 0 then self.deadline = started + timeout end
  return self
end

---How long the next run may take.
---@return number
function Clock:allowance()
  if not self.deadline then return FIRST_SECONDS end
  return math.max(self.deadline - core.clock(), LEAST_SECONDS)
end

function Clock:note_run() self.deadline = self.deadline or core.clock() + USUAL_SECONDS end

---@return boolean
function Clock:is_up()
  if self.deadline and core.clock() >= self.deadline then self.has_run_out = true end
  return self.has_run_out == true
end

return Clock
