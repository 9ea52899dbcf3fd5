-- With `--sanitize`: whether a kernel's results depend on private or local memory that it never set.
--
-- Oclgrind can trace such values, but it also reports correct code, such as a vector whose last lane goes unused,
-- and it crashes on some built-ins. So the kernel is run again with other bytes in its unset memory, and fails only
-- if its results change. The trace is used only to find the source line.
local launch = require "cldrive.internal.engine.launch"

local uninitialized = {}

-- Unset memory holds zeros in the first run, and one of these bytes in each later run. 0xff reads as -1 or NaN,
-- 0x7f as a large positive number, and 0xf0 as a large negative one, in the floating types too.
local FILLS = { 0xff, 0x7f, 0xf0 }

-- An uninitialized bound can make a loop endless. So a later run may take only the build's time, these seconds, and
-- a multiple of the first run's time. The multiple is larger for a trace or a run on one core, which are slower.
local GRACE_SECONDS, SLOWDOWN, SERIAL_SLOWDOWN = 5, 10, 200

---@param type opencl.Type
---@return boolean
function uninitialized.has_union(type)
  if type.kind == "union" then return true end
  if type.kind == "array" then return uninitialized.has_union(type.element) end
  for _, field in ipairs(type.fields or {}) do
    if uninitialized.has_union(field.type) then return true end
  end
  return false
end

---Says how the results of two runs differ, if they do. Padding does not count, nor does an argument with a union,
---since a correct kernel that sets a small member of a union leaves its other bytes unset.
---@param plan cldrive.Plan
---@param zeroed cldrive.Launch One that passed.
---@param filled cldrive.Launch
---@return string?
local function difference(plan, zeroed, filled)
  if not filled.outputs then return ("whether the outcome is PASS or %s"):format(filled.outcome) end

  for position, recipe in ipairs(plan.args) do
    local output = zeroed.outputs[position]
    local is_judged = output and not uninitialized.has_union(output.type)
    local mismatch = is_judged and output:compare(filled.outputs[position])
    if mismatch then
      return ("whether %s[%d] is %s or %s"):format(recipe.name, mismatch.index - 1, mismatch.a_text, mismatch.b_text)
    end
  end
  if zeroed.reply.output ~= filled.reply.output then return "what the kernel prints" end
end

---The uses of uninitialized values that a traced run has found.
---@param traced cldrive.Launch
---@return opencl.Finding[]
local function uses_in(traced)
  local uses = {}
  local findings = traced.reply and traced.reply.findings
  for _, finding in ipairs(findings or {}) do
    if finding.kind == "uninitialized" then uses[#uses + 1] = finding end
  end
  return uses
end

---The state of the check of one plan.
---@class cldrive.UninitializedCheck
---@field built cldrive.Program
---@field plan cldrive.Plan
---@field seconds number What the first run took.
local Check = {}
Check.__index = Check

---Runs the plan again, with more fields in the worker's request.
---@param request { fill?: integer, serial?: boolean, trace?: boolean }
---@return cldrive.Launch
function Check:run(request)
  local slowdown = (request.serial or request.trace) and SERIAL_SLOWDOWN or SLOWDOWN
  local timeout = self.built.seconds + GRACE_SECONDS + slowdown * self.seconds
  return launch.run(self.built, self.plan, { sanitize = true, timeout = timeout }, request)
end

---Repeats a comparison on one core. On several, the order of atomic operations varies from run to run, so even
---a correct kernel's results can differ.
---@param fill integer
---@return string? difference
function Check:confirm(fill)
  local zeroed = self:run { serial = true }
  if not zeroed.outputs then return nil end

  local filled = self:run { serial = true, fill = fill }
  local found = filled.outputs and difference(self.plan, zeroed, filled)
  launch.discard(zeroed)
  launch.discard(filled)
  return found
end

---Runs the plan with one byte in its unset memory, and says how the results differ from those of `first`.
---@param first cldrive.Launch
---@param fill integer
---@return string? difference
---@return boolean? failed True if the run failed, and false if it passed with other results.
function Check:try(first, fill)
  local filled = self:run { fill = fill }
  local found = difference(self.plan, first, filled)
  launch.discard(filled)
  if not found then return nil end
  if not filled.outputs then return found, true end
  return self:confirm(fill), false
end

---Runs a plan again with other bytes in its unset memory. Adds any findings to the reply of `first`.
---@param built cldrive.Program
---@param plan cldrive.Plan
---@param first cldrive.Launch The plan's own run, which passed.
---@param seconds number How long that took.
---@return cldrive.StepResult? failure
---@return string? note What depends on that memory.
function uninitialized.check(built, plan, first, seconds)
  local self = setmetatable({ built = built, plan = plan, seconds = seconds }, Check)
  local found, failed
  for _, fill in ipairs(FILLS) do
    found, failed = self:try(first, fill)
    if found then break end
  end
  if not found then return nil end

  local traced = self:run { trace = true }
  local uses, note = uses_in(traced), "memory that was never set decides " .. found
  launch.discard(traced)
  if uses[1] then
    first.reply.findings = uses
    return { outcome = "UNINITIALIZED", message = uses[1].message }, note
  end

  -- The trace has found no use. One failed run is then not enough evidence against the kernel.
  if failed then return nil, "the search for uninitialized values was incomplete, as a repeat of the run failed" end

  -- Nor are other results: a correct kernel that stores a struct into a buffer of bytes stores its unset padding too.
  if traced.outputs then return nil, note .. "; it may be only padding" end

  -- The results differ, and the traced run has failed.
  local message = ("kernel %s uses an uninitialized value, and Oclgrind cannot tell where"):format(plan.kernel)
  return { outcome = "UNINITIALIZED", message = message }, note
end

return uninitialized
