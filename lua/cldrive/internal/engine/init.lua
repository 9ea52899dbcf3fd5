-- The steps of a run, which the single run, batches, comparisons and tuning put together:
--
--   local session <close> = sessions.open(settings)
--   local built = engine.build(session, settings)      -- once for a file; see `built.failure`
--   local record = engine.run(built, name, settings)   -- for each of `built.kernels`, and each size
--
-- or, to run one plan on several programs, `engine.plan` and then `engine.execute` for each.
-- What only some options need is required where it is used, so that a plain run starts sooner.
local core = require "opencl.core"
local launch = require "cldrive.internal.engine.launch"
local options = require "cldrive.internal.options"
local outcome = require "cldrive.internal.record.outcome"
local planner = require "cldrive.internal.plan.planner"
local programs = require "cldrive.internal.engine.program"
local records = require "cldrive.internal.record"
local sizes = require "cldrive.internal.plan.sizes"

---@class cldrive.Record
---@field counts? opencl.Counts With the option `counts`, what a kernel that passed did.

local engine = {}

---Reads and builds the source that the settings name. Raises only for trouble with the machine.
---@param session cldrive.Session
---@param settings cldrive.RunOptions
---@return cldrive.Program
function engine.build(session, settings) return programs.build(programs.read(settings), session, settings) end

---The failure for the first parameter whose type could not be read, if there is one.
---@param kernel cldrive.Kernel
---@return cldrive.StepResult?
local function unsupported_parameter(kernel)
  for _, parameter in ipairs(kernel.args) do
    if parameter.type_error then
      local message = ("kernel %s, parameter %s: %s"):format(kernel.name, parameter.name, parameter.type_error)
      return outcome.of_error(core.make_error { kind = "unsupported", message = message })
    end
  end
  return nil
end

---Plans a kernel's launch. With `fit`, it then searches for a better plan.
---@param built cldrive.Program
---@param kernel cldrive.Kernel
---@param settings cldrive.RunOptions
---@return cldrive.Plan? plan
---@return cldrive.StepResult? failure Why there is no plan.
---@return string[] notes For the user.
function engine.plan(built, kernel, settings)
  local unsupported = unsupported_parameter(kernel)
  if unsupported then return nil, unsupported, {} end

  local ok, plan, notes = pcall(planner.make, built, kernel, settings)
  if not ok then return nil, outcome.of_error(plan), {} end
  if not settings.fit then return plan, nil, notes end

  local runner = require("cldrive.internal.engine.trials").create(built, kernel, settings)
  local fitted, fit_notes, failure = require("cldrive.internal.fit").search(plan, runner)
  if failure then return nil, failure, notes end

  for _, note in ipairs(fit_notes) do table.insert(notes, note) end
  if fitted then table.insert(notes, "fitted: " .. planner.flags(fitted)) end
  return fitted or plan, nil, notes
end

---Makes the checks of `sanitize` and `check` that run the kernel again.
---@param built cldrive.Program
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions
---@param first cldrive.Launch The plan's first run. Unless it passed, nothing is checked.
---@param seconds number How long that run took.
---@return cldrive.StepResult? failure
---@return string? note
local function check_by_rerunning(built, plan, settings, first, seconds)
  if not first.outputs then return nil end

  local failure, note
  if settings.sanitize then
    failure, note = require("cldrive.internal.engine.uninitialized").check(built, plan, first, seconds)
  end
  if settings.check and not failure then
    failure = require("cldrive.internal.engine.check").runs(built, plan, settings, first, seconds)
  end
  return failure, note
end

---A reply's overruns. A checked launch's access outside an argument counts as one.
---@param reply opencl.WorkerReply
---@param kernel cldrive.Kernel
---@return { argument: integer, lowest: integer }[]?
local function overruns_of(reply, kernel)
  local fault = reply.faulted and reply.findings[1]
  if not fault or fault.kind ~= "out_of_bounds" then return reply.overruns end

  for position, parameter in ipairs(kernel.args) do
    if parameter.name == fault.name then return { { argument = position, lowest = fault.index } } end
  end
  return nil
end

---Runs a plan, with the checks that the settings ask for.
---@param built cldrive.Program
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions
---@return cldrive.Record
function engine.execute(built, plan, settings)
  if settings.debug then built.session:log("running %s with %s", plan.kernel, planner.flags(plan)) end
  -- The folder is made first, so that a bad path is reported before a long run and not after it.
  if settings.save then core.make_folder(settings.save) end

  local kernel = programs.kernel(built, plan.kernel)
  local expect = settings.expect and require "cldrive.internal.engine.expect"
  local expected
  if expect then
    local ok, result = pcall(expect.read, settings.expect, kernel, plan)
    if not ok then return records.of_failure(built, plan.kernel, settings, outcome.of_error(result)) end
    expected = result
  end

  -- The time of a counting build would mislead, so the plain build is timed after it.
  local launch_settings = settings
  if settings.counts and not settings.runs then launch_settings = options.merge(settings, { runs = 1 }) end

  local started = core.clock()
  local result = launch.run(built, plan, launch_settings)
  local failure, note = check_by_rerunning(built, plan, settings, result, core.clock() - started)

  -- Where an overrun comes from a size that cldrive had to guess, the kernel is not to blame.
  local overruns = result.reply and overruns_of(result.reply, kernel)
  local guess = overruns and sizes.wrong_guess(plan, kernel, overruns)
  if guess then failure = { outcome = "UNSUPPORTED_ARGUMENTS", message = guess } end

  local record = records.of_launch(built, kernel, plan, settings, result, failure)
  if settings.counts and result.counts then
    -- These two serve only the search of `fit`.
    record.counts, result.counts.comparisons, result.counts.local_ranges = result.counts, nil, nil
  end
  if expect then expect.judge(record, expected, settings --[[@as cldrive.Tolerances]]) end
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
  if built.device then records.add_notes(record, { built.device.note }) end
  return record
end

---Plans and runs one kernel. Raises `lookup` where the program has no kernel called `name`, or where `name` is nil
---and it has several.
---@param built cldrive.Program
---@param name string?
---@param settings cldrive.RunOptions
---@return cldrive.Record
function engine.run(built, name, settings)
  if built.failure then return not_launched(built, name, settings, built.failure) end
  local kernel = programs.kernel(built, name)

  if settings.check then
    local failure = require("cldrive.internal.engine.check").signature(kernel)
    if failure then return not_launched(built, kernel.name, settings, failure) end
  end

  local plan, failure, notes = engine.plan(built, kernel, settings)
  if not plan then return not_launched(built, kernel.name, settings, failure --[[@as cldrive.StepResult]]) end

  local record = engine.execute(built, plan, settings)
  records.add_notes(record, notes)
  return record
end

---Prints a record's times if the settings have `profiling`, and writes its outputs if they have `save`.
---@param record cldrive.Record
---@param settings cldrive.RunOptions
---@return cldrive.Record
function engine.save_and_profile(record, settings)
  if settings.profiling then require("cldrive.internal.record.report").times(record) end
  if settings.save then
    local outputs = records.outputs(record)
    if outputs[1] then require("cldrive.internal.record.save").folder(settings.save, outputs) end
  end
  return record
end

return engine
