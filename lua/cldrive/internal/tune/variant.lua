-- Builds and runs one variant of a search, or the reference that the variants must agree with.
local check = require "opencl.check"
local expression = require "cldrive.internal.tune.expression"
local jobs = require "cldrive.internal.jobs.job"
local merge = require("cldrive.internal.options").merge
local outcome = require "cldrive.internal.record.outcome"
local paired_run = require "cldrive.internal.compare.paired_run"
local programs = require "cldrive.internal.engine.program"
local records = require "cldrive.internal.record"

local variant = {}

-- What the message of a mismatch calls the two runs.
local LABELS = { "the reference", "this variant" }

---@class cldrive.Record
---@field params? table<string, integer|string> In a search: the variant's parameters.
---@field mismatches? cldrive.Mismatch[] In a search: where the variant's outputs differ from the reference's.

---A variant that is ready to build.
---@class cldrive.Candidate
---@field point cldrive.Point
---@field space cldrive.Space
---@field settings cldrive.TuneOptions The settings of its single run, with the tolerances.
---@field unbuilt cldrive.Program Its source as read. The `failure` is also set if its sizes are invalid.

---Turns a combination into defines and sizes, and reads the source with those defines.
---@param space cldrive.Space
---@param point cldrive.Point
---@param search_settings cldrive.TuneOptions
---@return cldrive.Candidate
function variant.prepare(space, point, search_settings)
  local defines = { table.unpack(search_settings.defines or {}) }
  for _, axis in ipairs(space.axes) do table.insert(defines, axis.name .. "=" .. point.params[axis.name]) end
  local settings = merge(search_settings, { defines = defines })
  settings.gsize, settings.lsize, settings.save = nil, nil, nil

  local unbuilt = programs.read(settings)
  for name, size_of in pairs(point.sizes) do
    local ok, result = pcall(size_of, point.params)
    if ok then
      settings[name] = result
    else
      -- A program without a unit is never built.
      unbuilt.unit = nil
      unbuilt.failure = unbuilt.failure or outcome.of_error(result)
    end
  end
  return { point = point, space = space, settings = settings, unbuilt = unbuilt }
end

---Finds a candidate's kernel, and evaluates the sizes of its local arguments, which may be expressions.
---@return cldrive.Kernel
---@return cldrive.TuneOptions
local function kernel_and_settings(candidate, built)
  local kernel = programs.kernel(built, candidate.settings.kernel)

  local args = merge(candidate.settings.args or {})
  for _, parameter in ipairs(kernel.args) do
    local given = args[parameter.name]
    if parameter.address_space == "local" and type(given) == "string" then
      local evaluate = expression.list(given:gsub("^zeros:", ""), candidate.space.is_integer)
      args[parameter.name] = evaluate(candidate.point.params)[1]
    end
  end
  return kernel, merge(candidate.settings, { args = args })
end

---Raises if the source or an option defines a parameter too. That definition would replace the search's own, and all
---the variants would be the same.
local function check_not_redefined(built, space)
  for _, axis in ipairs(space.axes) do
    local _, definitions = built.origin.build_options:gsub("%-D%s*" .. axis.name .. "%f[^%w_]", "")
    if definitions > 1 or built.log:find("'" .. axis.name .. "' macro redefined", 1, true) then
      check.fail("value", "%s is a parameter, but the source or an option defines it too; remove that definition, "
        .. "or put it inside #ifndef %s", axis.name, axis.name)
    end
  end
end

---Calls `action` with a built candidate's kernel and settings, and adds the parameters to the record that it returns.
---@param job cldrive.Job
---@param candidate cldrive.Candidate
---@param action fun(built: cldrive.Program, kernel: cldrive.Kernel, settings: cldrive.TuneOptions): cldrive.Record
---@return cldrive.Record
local function run_candidate(job, candidate, action)
  local name = candidate.settings.kernel
  local record = job:run(name, candidate.settings, function(built)
    local ok, kernel_or_error, settings = pcall(kernel_and_settings, candidate, built)
    if not ok then return records.of_failure(built, name, candidate.settings, outcome.of_error(kernel_or_error)) end
    return action(built, kernel_or_error, settings)
  end)

  record.params = setmetatable(merge(candidate.point.params), { __jsontype = "object" })
  return record
end

---Runs a candidate as the reference, without timing it.
---@param session cldrive.Session
---@param candidate cldrive.Candidate
---@param is_other_kernel boolean True if it is not the kernel that is tuned, and so may lack some of its parameters.
---@return cldrive.Record
---@return cldrive.Baseline? baseline Nil unless it passed.
function variant.run_as_reference(session, candidate, is_other_kernel)
  local job = jobs.start(session, candidate.unbuilt, candidate.settings)

  -- A missing or ambiguous kernel name is the user's mistake, so it raises here and does not become a record.
  if not job.built.failure then programs.kernel(job.built, candidate.settings.kernel) end

  local baseline
  local record = run_candidate(job, candidate, function(built, kernel, settings)
    settings.runs = nil
    baseline = paired_run.run_baseline(built, kernel.name, settings, is_other_kernel)
    return baseline.record
  end)

  if record.outcome ~= "PASS" then return record, nil end
  return record, baseline
end

---Runs and times a candidate, and checks its outputs against the reference's.
---@param session cldrive.Session
---@param candidate cldrive.Candidate
---@param baseline cldrive.Baseline
---@param job? cldrive.Job From an earlier call for this candidate and session. It saves building again.
---@return cldrive.Record
---@return cldrive.Job
function variant.run(session, candidate, baseline, job)
  job = job or jobs.start(session, candidate.unbuilt, candidate.settings)

  local function run_and_compare(built, kernel, settings)
    check_not_redefined(built, candidate.space)
    local record = paired_run.run_second(baseline, built, kernel, settings)
    if record.outcome ~= "PASS" then return record end

    local mismatches = paired_run.mismatches(baseline, built, record, settings, LABELS)
    if #mismatches > 0 then
      record.outcome = "MISMATCH"
      record.message = mismatches[1].message
      record.mismatches = mismatches
    end
    return record
  end
  return run_candidate(job, candidate, run_and_compare), job
end

---Converts the value of a `--reference-param` to the type of the parameter's other values.
local function reference_value(space, name, value)
  if space.is_integer[name] == nil then check.fail("value", "there is no parameter '%s' for the reference", name) end
  if not space.is_integer[name] then return tostring(value) end

  local number = math.tointeger(tonumber(value))
  if not number then check.fail("value", "%s is a whole number, not '%s'", name, tostring(value)) end
  return number
end

---Returns the reference that the user's options describe, or nil if they gave none of those options.
---@param space cldrive.Space
---@param first cldrive.Point The first variant, which supplies what the options leave open.
---@param search_settings cldrive.TuneOptions
---@return cldrive.Candidate?
function variant.prepare_reference(space, first, search_settings)
  local file, kernel = search_settings.reference, search_settings.reference_kernel
  local gsize, lsize = search_settings.reference_gsize, search_settings.reference_lsize
  local params = search_settings.reference_params
  if not (file or kernel or params or gsize or lsize) then return nil end

  -- The name of the tuned kernel does not apply to another file.
  local settings = merge(search_settings, { kernel = kernel })
  if file then settings.file, settings.source, settings.kernel = file, nil, kernel end

  local point = { params = merge(first.params), sizes = merge(first.sizes) }
  for name, value in pairs(params or {}) do point.params[name] = reference_value(space, name, value) end

  -- The variant's local size is dropped along with its global size, since it may not divide the new one.
  if gsize then point.sizes = { gsize = space:compile_size(gsize, "the reference's global size") } end
  if lsize then point.sizes.lsize = space:compile_size(lsize, "the reference's local size") end
  return variant.prepare(space, point, settings)
end

return variant
