-- Repeats the run that a record describes, and notes what has changed since the record was made.
local core = require "opencl.core"
local check = require "opencl.check"
local aliases = require "cldrive.internal.plan.aliases"
local engine = require "cldrive.internal.engine"
local operand = require "cldrive.internal.replay.operand"
local options = require "cldrive.internal.options"
local outcome = require "cldrive.internal.record.outcome"
local programs = require "cldrive.internal.engine.program"
local recipes = require "cldrive.internal.plan.recipe"
local recorded_launch = require "cldrive.internal.plan.recorded"
local records = require "cldrive.internal.record"

local replay = {}

---The options that a user may give in place of the recorded ones. The `check_bounds` that `max_iterations` requires
---may come from the record.
replay.options = options.join(options.having(options.run, "replay"),
  { options.merge(options.find(options.run, "max_iterations"), { requires = false }) })

---The recorded settings, with the user's options on top.
---@param record cldrive.Record
---@param given table
---@return cldrive.RunOptions
local function settings_of(record, given)
  local settings = options.for_record(record.options or {}, false)

  -- A recorded `sanitize` means Oclgrind, so it is dropped with the recorded device when the user names another.
  local chooses_device = given.platform or given.device or given.devtype or given.sanitize or given.driver
  if chooses_device or (settings.sanitize and (given.check_bounds or given.check_races)) then
    settings.sanitize, settings.driver = nil, nil
  else
    settings.platform, settings.device = record.platform, record.device
  end
  if given.sanitize or given.check_bounds == false then
    settings.check_bounds, settings.check_races, settings.counts, settings.max_iterations = nil, nil, nil, nil
  end
  settings = options.merge(settings, given)

  local plan = record.plan
  settings.file, settings.source = given.source_file or plan.file, nil
  if not settings.file then settings.source = plan.source end
  settings.seed = plan.seed
  settings = options.resolve(options.run, settings)

  settings.recorded = operand.recorded_build(plan, given.source_file)
  return settings
end

---The source and the includes whose contents are not the recorded ones.
---@param recorded cldrive.Plan
---@param current cldrive.Plan Only the part about the source.
---@param has_moved boolean Whether the files may be in another folder now.
---@return string[] files
local function changed_sources(recorded, current, has_moved)
  local changed = {}
  -- A source that came from no file is in the record itself, and cannot have changed.
  if recorded.file and current.digest and recorded.digest ~= current.digest then
    table.insert(changed, recorded.file)
  end

  local function key_of(include) return include.digest .. (has_moved and "" or include.file) end
  local is_recorded = {}
  for _, include in ipairs(recorded.includes) do is_recorded[key_of(include)] = true end
  for _, include in ipairs(current.includes) do
    if not is_recorded[key_of(include)] then table.insert(changed, include.file) end
  end
  return changed
end

---Checks that a plan still suits its kernel, and reads its input files again.
---@param plan cldrive.Plan
---@param kernel cldrive.Kernel
---@param settings table
---@param changed string[] The input files whose contents have changed are added to this.
local function refresh_inputs(plan, kernel, settings, changed)
  local function refuse() check.fail("value", "the record's arguments do not suit %s", tostring(kernel)) end
  if #plan.args ~= #kernel.args then refuse() end
  if settings.source_file then plan.args = recorded_launch.match(plan, kernel) end

  for position, parameter in ipairs(kernel.args) do
    local recipe = plan.args[position]
    if not recipe or not recipes.suits(recipe, parameter) then refuse() end
    plan.args[position], changed[#changed + 1] = recorded_launch.refresh(recipe, parameter, settings)
  end
  aliases.fit_to_owners(plan, kernel)
end

---Says how the replay's outcome or results differ from the recorded ones, if they do.
---@param recorded cldrive.Record
---@param replayed cldrive.Record
---@param is_edited boolean Whether the user gave another source, whose parameters may be in another order.
---@return string? note
local function describe_difference(recorded, replayed, is_edited)
  if recorded.outcome ~= replayed.outcome then return ("the recorded outcome was %s"):format(recorded.outcome) end

  local names, recorded_args, by_name = {}, recorded.args or {}, {}
  for _, arg in ipairs(recorded_args) do by_name[arg.name or ""] = arg end
  for position, arg in ipairs(replayed.args) do
    local digest = (is_edited and by_name[arg.name] or recorded_args[position] or {}).digest
    if digest and arg.digest and digest ~= arg.digest then table.insert(names, arg.name) end
  end
  if not names[1] then return nil end
  return "the results differ from the recorded ones in " .. table.concat(names, ", ")
end

---As `engine.build`, but a missing device gets a hint.
---@param session cldrive.Session
---@param settings cldrive.RunOptions
---@return cldrive.Program
local function build(session, settings)
  local ok, built = pcall(function() return engine.build(session:for_driver(settings.driver), settings) end)
  if ok then return built end

  local err = built --[[@as opencl.Error]]
  if err.no_device then err.message = err.message .. "\nto replay on one of them, name it with -d" end
  if core.is_error(err) and err.kind == "io" and settings.driver ~= session.driver then
    err.message = err.message .. "\nthe record names that driver; to replay on another, give --driver or -d"
  end
  error(err, 0)
end

---@param built cldrive.Program
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions
---@param changed string[] As for `refresh_inputs`.
---@return cldrive.Record
local function run_plan(built, plan, settings, changed)
  local ok, err = pcall(refresh_inputs, plan, programs.kernel(built, plan.kernel), settings, changed)
  if not ok then return records.of_failure(built, plan.kernel, settings, outcome.of_error(err)) end

  local origin = built.origin
  plan.file, plan.source, plan.program = origin.file, origin.source, origin.program
  plan.digest, plan.includes = origin.digest, origin.includes
  return engine.execute(built, plan, settings)
end

---@param session cldrive.Session
---@param record cldrive.Record One that record/reader.lua has checked.
---@param given table Some of `replay.options`.
---@return cldrive.Record record Its `notes` say what has changed.
---@return boolean differs Whether its outcome or its results are not the recorded ones.
function replay.run(session, record, given)
  local settings, plan = settings_of(record, given), record.plan

  -- A capture is made to be taken to other machines, so there it does not insist on its device.
  local device_note
  if record.captured and settings.device and not given.device then
    settings.platform, settings.device = nil, nil
    device_note = operand.prefer_device(settings, record, session)
  end

  local built = build(session, settings)
  local changed = given.source_file and {} or changed_sources(plan, built.origin, record.captured ~= nil)

  local replayed
  if plan.args and not built.failure then
    replayed = run_plan(built, plan, settings, changed)
  else
    replayed = engine.run(built, plan.kernel, settings)
  end

  local notes = {}
  for position, file in ipairs(changed) do notes[position] = file .. " has changed since the record was made" end
  local difference = describe_difference(record, replayed, given.source_file ~= nil)
  notes[#notes + 1] = device_note
  notes[#notes + 1] = difference
  if replayed.outcome == "UNREADABLE" and plan.file and not core.file_info(plan.file) then
    table.insert(notes, record.captured and "the capture's folder is incomplete, or the record was taken out of it"
      or "a record's paths start from the folder where it was made")
  end
  records.add_notes(replayed, notes)
  return engine.save_and_profile(replayed, settings), difference ~= nil
end

return replay
