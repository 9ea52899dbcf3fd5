-- Repeating the run that a record describes.
local core = require "opencl.core"
local check = require "opencl.check"
local engine = require "cldrive.internal.engine"
local options = require "cldrive.internal.options"
local outcome = require "cldrive.internal.record.outcome"
local programs = require "cldrive.internal.engine.program"
local plan_input = require "cldrive.internal.plan.input"
local recipe_text = require "cldrive.internal.plan.text"
local recipes = require "cldrive.internal.plan.recipe"
local records = require "cldrive.internal.record"

local replay = {}

---What a replay may be told to do otherwise than the record says.
replay.options = options.select(options.run,
  "cache platform device devtype timeout runs guard check sanitize profiling debug save")

---@param record cldrive.Record
---@param given table The options that the user gave.
---@return cldrive.RunOptions
local function settings_of(record, given)
  local plan, merged = record.plan, {}
  for name in (records.RUN_OPTIONS .. " " .. records.PLAN_OPTIONS):gmatch("%S+") do
    merged[name] = record.options and record.options[name]
  end
  if not (given.platform or given.device or given.devtype or given.sanitize) then
    merged.platform, merged.device = record.platform, record.device
  else
    merged.sanitize = nil
  end
  for name, value in pairs(given) do merged[name] = value end
  merged.file, merged.source, merged.seed = plan.file, not plan.file and plan.source or nil, plan.seed
  merged.build_options = plan.build_options
  return options.resolve(options.run, merged)
end

---@param was cldrive.Plan
---@param now cldrive.Plan Only the part about the source.
---@return string[] files
local function source_changes(was, now)
  local changed, digests = {}, {}
  -- A source that came from no file is in the record, and cannot have changed.
  if was.file and now.digest and was.digest ~= now.digest then changed[1] = was.file end
  for _, include in ipairs(was.includes) do digests[include.file] = include.digest end
  for _, include in ipairs(now.includes) do
    if digests[include.file] ~= include.digest then changed[#changed + 1] = include.file end
  end
  return changed
end

---Brings a plan up to date with the files as they are now, and lists the inputs that have changed.
---@param plan cldrive.Plan
---@param kernel cldrive.Kernel
---@param settings table
---@param changed string[]
local function refresh_inputs(plan, kernel, settings, changed)
  local function refuse()
    check.fail("value", "the record's arguments do not suit %s", tostring(kernel))
  end
  if #plan.args ~= #kernel.args then refuse() end
  for position, recipe in ipairs(plan.args) do
    local parameter = kernel.args[position]
    if not recipes.suits(recipe, parameter) then refuse() end
    if recipe.file then
      plan.args[position] = plan_input.parse(parameter, recipe_text.format(recipe), settings)
      if plan.args[position].digest ~= recipe.digest then changed[#changed + 1] = recipe.file end
    end
  end
end

---@param was cldrive.Record
---@param now cldrive.Record
---@return string?
local function difference(was, now)
  if was.outcome ~= now.outcome then return ("the recorded outcome was %s"):format(was.outcome) end
  local names = {}
  for position, arg in ipairs(now.args) do
    local digest = was.args and was.args[position] and was.args[position].digest
    if digest and arg.digest and digest ~= arg.digest then names[#names + 1] = arg.name end
  end
  return names[1] and "the results differ from the recorded ones in " .. table.concat(names, ", ")
end

local function run_plan(built, plan, settings, changed)
  local ok, err = pcall(refresh_inputs, plan, programs.kernel(built, plan.kernel), settings, changed)
  if not ok then return records.of_failure(built, plan.kernel, settings, outcome.of_error(err)) end
  plan.digest, plan.includes = built.origin.digest, built.origin.includes
  return engine.execute(built, plan, settings)
end

---@param session cldrive.Session
---@param record cldrive.Record One that `cldrive.record.reader` has checked.
---@param given table Some of `replay.options`.
---@return cldrive.Record record Its `notes` say what has changed.
function replay.run(session, record, given)
  local settings, plan = settings_of(record, given), record.plan
  local ok, built = pcall(engine.build, session, settings)
  if not ok then
    local err = built --[[@as opencl.Error]]
    if err.no_device then err.message = err.message .. "\nto replay on one of them, name it with -d" end
    error(err, 0)
  end
  local changed = source_changes(plan, built.origin)
  local now = plan.args and not built.failure and run_plan(built, plan, settings, changed)
    or engine.run(built, plan.kernel, settings)
  local notes = {}
  for position, file in ipairs(changed) do notes[position] = file .. " has changed since the record was made" end
  notes[#notes + 1] = difference(record, now)
  if now.outcome == "UNREADABLE" and plan.file and not core.file_info(plan.file) then
    notes[#notes + 1] = "a record's paths start from the folder where it was made"
  end
  records.add_notes(now, notes)
  return engine.save_and_profile(now, settings)
end

return replay
