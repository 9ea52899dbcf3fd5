-- Writes the folder for a bug report: the kernel, what was expected and seen, a C reproducer, and a record.
local core = require "opencl.core"
local devices = require "cldrive.internal.engine.devices"
local merge = require("cldrive.internal.options").merge
local planner = require "cldrive.internal.plan.planner"
local recipes = require "cldrive.internal.plan.recipe"
local records = require "cldrive.internal.record"
local reproducer = require "cldrive.internal.cgen.reproducer"
local results = require "cldrive.internal.vote.results"

local report = {}

-- The report shows no more than this many elements of an argument, and bytes of a driver's messages.
local MAX_SHOWN_ELEMENTS = 64
local MAX_LOG_BYTES = 8000

local TITLES = { PROGRAM_COMPILATION_FAILURE = "The build fails", TIMEOUT = "The kernel does not end",
  CRASH = "The kernel's run crashes", PASS = "The kernel gives a wrong result" }
local TITLES_IN_COMPILER = { CRASH = "The compiler crashes", TIMEOUT = "The compiler does not end" }

---Replaces a file in one step, so that an interruption leaves the old one or the new one.
local function replace_file(path, text)
  local file <close> = core.open_file(path .. ".partial", "w")
  file:write(text)
  file:move(path)
end

local function indented(text) return (text:gsub("%s+$", ""):gsub("[^\n]+", "    %0")) end

---The line that shows an argument's values, from the first wrong one if there are many.
local function values_line(arg, first_wrong)
  local values = arg.values --[[@as opencl.Array]]
  if #values <= MAX_SHOWN_ELEMENTS then return ("%s: %s"):format(arg.name, values:format()) end

  local last = math.min(first_wrong + MAX_SHOWN_ELEMENTS, #values)
  return ("%s, from element %d: %s"):format(arg.name, first_wrong, values:slice(first_wrong + 1, last):format())
end

---The lines that show the arguments with wrong results, as one record has them.
local function differing_values(record, mismatches)
  local lines = {}
  for _, found in ipairs(mismatches) do
    for _, arg in ipairs(record.args) do
      if arg.name == found.name then table.insert(lines, values_line(arg, found.index)) end
    end
  end
  return table.concat(lines, "\n")
end

---@param case cldrive.FailingCase
---@return string expected
---@return string seen
local function expected_and_seen(case)
  local record, others = case.record, {}
  for _, vote in ipairs(record.votes or {}) do
    if vote.vote == "agrees" then
      table.insert(others, ("%s (%s, driver %s)"):format(vote.label, vote.device, vote.version))
    end
  end
  local elsewhere = others[1] and ", as on " .. table.concat(others, " and ") or ""

  if record.mismatches then
    return ("These results%s:\n\n%s"):format(elsewhere,
        indented(differing_values(case.reference.record, record.mismatches))),
      ("%s.\n\n%s"):format(record.mismatches[1].message, indented(differing_values(record, record.mismatches)))
  end

  local seen = ("%s: %s\n%s"):format(record.outcome, record.message, (record.log or ""):sub(1, MAX_LOG_BYTES))
  return ("The source builds, and the kernel runs to its end%s."):format(elsewhere), indented(seen)
end

---@param case cldrive.FailingCase
---@return string
local function readme(case)
  local record, device = case.record, case.voter.job.built.device or {}
  local title = record.stage == "build" and TITLES_IN_COMPILER[record.outcome] or TITLES[record.outcome]
  local expected, seen = expected_and_seen(case)
  local build_options = record.plan.build_options

  local lines = {
    ("# %s on %s"):format(title or record.outcome, record.platform or "the driver"), "",
    ("- Device: %s (%s)"):format(record.device or "unknown", device.version or "unknown"),
    ("- Driver: version %s (%s)"):format(record.driver or "unknown", device.platform_version or "unknown"),
    "- Host: " .. devices.host_os(),
    "- Build options: " .. (build_options == "" and "none" or "`" .. build_options .. "`"),
    "- Launch: " .. (case.plan and "`" .. planner.flags(case.plan) .. "`" or "none"), "",
    "## Kernel", "", indented(case.text), "",
    "## Expected", "", expected, "",
    "## Seen", "", seen, "",
    "## To repeat it", "",
    "`reproducer.c` needs only OpenCL. Its first line says how to build and run it.",
    "With cldrive, `cldrive replay record.json` makes the same run.", "",
  }
  return table.concat(lines, "\n")
end

---The results with which the reproducer compares its own, so that it fails while the bug is there.
---@param case cldrive.FailingCase
---@return table<integer, cldrive.cgen.Expected>
local function expected_values(case)
  local expected = {}
  for _, found in ipairs(case.record.mismatches or {}) do
    for position, arg in ipairs(case.reference.record.args) do
      if arg.name == found.name then
        expected[position] = { values = arg.values, tolerances = results.tolerance(case.reference, position) }
      end
    end
  end
  return expected
end

---@param case cldrive.FailingCase
---@return string
local function reproducer_text(case)
  local voter, record = case.voter, case.record
  local settings = { driver = voter.settings.driver }
  if record.outcome == "TIMEOUT" then settings.timeout = voter.settings.timeout end
  local has_launch = case.plan ~= nil and case.kernel ~= nil

  return reproducer.write(voter.job.unbuilt, settings, case.plan or record.plan, {
    kernel = case.kernel, compile_only = not has_launch, expected = expected_values(case),
    choice = { platform = record.platform } })
end

---The record of a case, with the contents of its input files in it, so that the folder can be sent away.
---@param case cldrive.FailingCase
---@return cldrive.Record
local function standalone_record(case)
  local plan = merge(case.record.plan)
  if not plan.args or not case.kernel then return case.record end

  plan.args = {}
  for position, recipe in ipairs(case.record.plan.args) do
    local listed = merge(recipe)
    if recipe.file then
      listed.values = recipes.array(recipe, case.kernel.args[position], plan.seed, position)
      listed.file, listed.digest, listed.verbatim = nil, nil, nil
    end
    plan.args[position] = listed
  end
  return merge(case.record, { plan = plan })
end

---Writes the files, or replaces them.
---@param folder string
---@param case cldrive.FailingCase
function report.write(folder, case)
  local record_text = records.to_json(standalone_record(case)) .. "\n"
  local files = { ["reproducer.c"] = reproducer_text(case), ["record.json"] = record_text,
    ["README.md"] = readme(case), ["kernel.cl"] = case.text }
  for name, text in pairs(files) do replace_file(folder .. "/" .. name, text) end
end

return report
