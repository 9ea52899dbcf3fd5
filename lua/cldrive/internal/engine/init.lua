-- The steps of a run, which the single run, batches, comparisons and tuning put together:
--
--   local session <close> = sessions.open(settings)
--   local built = engine.build(session, settings)            -- once for a file; see `built.failure`
--   local record = engine.run(built, name, settings)      -- for each of `built.kernels`, and each size
--
-- or, to run one plan on several programs, `engine.plan` and then `engine.execute` for each.
local core = require "opencl.core"
local launch = require "cldrive.internal.engine.launch"
local outcome = require "cldrive.internal.record.outcome"
local planner = require "cldrive.internal.plan.planner"
local programs = require "cldrive.internal.engine.program"
local records = require "cldrive.internal.record"
local sizes = require "cldrive.internal.plan.sizes"

local engine = {}

---Reads and builds the source that the settings name. Raises only for trouble with the machine.
---@param session cldrive.Session
---@param settings cldrive.RunOptions
---@return cldrive.Program
function engine.build(session, settings) return programs.build(programs.read(settings), session, settings) end

---Plans a kernel's launch, and fits it if the settings ask.
---@param built cldrive.Program
---@param kernel cldrive.Kernel
---@param settings cldrive.RunOptions
---@return cldrive.Plan? plan
---@return cldrive.StepResult? failure Why there is no plan.
---@return string[] notes What the user should be told of it.
function engine.plan(built, kernel, settings)
  for _, parameter in ipairs(kernel.args) do
    if parameter.type_error then
      local message = ("kernel %s, parameter %s: %s"):format(kernel.name, parameter.name, parameter.type_error)
      return nil, outcome.of_error(core.make_error { kind = "unsupported", message = message }), {}
    end
  end

  local ok, plan, notes = pcall(planner.make, built, kernel, settings)
  if not ok then return nil, outcome.of_error(plan), {} end
  if not settings.fit then return plan, nil, notes end
  local bench = require("cldrive.internal.engine.trials").create(built, kernel, settings)
  local fitted, note, failure = require("cldrive.internal.fit").search(plan, bench)
  if failure then return nil, failure, notes end
  notes[#notes + 1] = note
  if fitted then notes[#notes + 1] = "fitted: " .. planner.flags(fitted) end
  return fitted or plan, nil, notes
end

---The checks that run a kernel again, once it has passed.
---@param built cldrive.Program
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions
---@param first cldrive.Launch
---@param seconds number How long that run took.
---@return cldrive.StepResult? failure
---@return string? note
local function check_further(built, plan, settings, first, seconds)
  if not first.outputs then return nil end

  local failure, note
  if settings.sanitize then
    failure, note = require("cldrive.internal.engine.uninitialized").check(built, plan, first, seconds)
  end
  if settings.check and not failure then
    failure = require("cldrive.internal.engine.check").of_runs(built, plan, settings, first, seconds)
  end
  return failure, note
end

---Runs a plan, with the checks that the settings ask for.
---@param built cldrive.Program
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions
---@return cldrive.Record
function engine.execute(built, plan, settings)
  if settings.debug then built.session:note("running %s with %s", plan.kernel, planner.flags(plan)) end
  -- A folder that cannot be made should not cost a long run.
  if settings.save then core.make_folder(settings.save) end
  local started = core.clock()
  local result = launch.run(built, plan, settings)
  local failure, note = check_further(built, plan, settings, result, core.clock() - started)

  local kernel = programs.kernel(built, plan.kernel)
  local overruns = result.reply and result.reply.overruns
  local guess = overruns and sizes.wrong_guess(plan, kernel, overruns)
  if guess then failure = { outcome = "UNSUPPORTED_ARGUMENTS", message = guess } end

  local record = records.of_launch(built, kernel, plan, settings, result, failure)
  records.add_notes(record, { note })
  records.add_notes(record, { built.device.note })
  return record
end

---The record of a kernel that was never launched.
---@param built cldrive.Program
---@param name string?
---@param settings cldrive.RunOptions
---@param failure cldrive.StepResult
---@return cldrive.Record
local function not_launched(built, name, settings, failure)
  local record = records.of_failure(built, name, settings, failure)
  records.add_notes(record, { built.device and built.device.note })
  return record
end

---Plans and runs one kernel. Raises only where the program lacks it, or `name` is needed to choose it.
---@param built cldrive.Program
---@param name string?
---@param settings cldrive.RunOptions
---@return cldrive.Record
function engine.run(built, name, settings)
  if built.failure then return not_launched(built, name, settings, built.failure) end
  local kernel = programs.kernel(built, name)
  local unworthy = settings.check and require("cldrive.internal.engine.check").of_signature(kernel)
  if unworthy then return not_launched(built, kernel.name, settings, unworthy) end
  local plan, failure, notes = engine.plan(built, kernel, settings)
  if not plan then return not_launched(built, kernel.name, settings, failure --[[@as cldrive.StepResult]]) end
  local record = engine.execute(built, plan, settings)
  records.add_notes(record, notes)
  return record
end

---Does what the settings ask to have done with a record: prints its times, and saves its outputs.
---@param record cldrive.Record
---@param settings cldrive.RunOptions
---@return cldrive.Record
function engine.save_and_profile(record, settings)
  if settings.profiling then require("cldrive.internal.record.report").times(record) end
  local outputs = settings.save and records.outputs(record)
  if outputs and outputs[1] then require("cldrive.internal.record.save").folder(settings.save, outputs) end
  return record
end

return engine
