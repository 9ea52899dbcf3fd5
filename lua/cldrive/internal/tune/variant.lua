-- Builds and runs one variant of a search, or the baseline: the run from which all the variants get their inputs.
local check = require "opencl.check"
local arguments = require "cldrive.internal.tune.arguments"
local inputs = require "cldrive.internal.tune.inputs"
local jobs = require "cldrive.internal.jobs.job"
local merge = require("cldrive.internal.options").merge
local outcome = require "cldrive.internal.record.outcome"
local paired_run = require "cldrive.internal.compare.paired_run"
local programs = require "cldrive.internal.engine.program"
local records = require "cldrive.internal.record"

local variant = {}

---A variant that is ready to build.
---@class cldrive.Candidate
---@field point cldrive.Point
---@field space cldrive.Space
---@field settings cldrive.TuneOptions The settings of its single run.
---@field unbuilt cldrive.Program Its source as read. The `failure` is also set if its sizes or inputs are invalid.

---Makes the candidates of a search.
---@class cldrive.Candidates
---@field space cldrive.Space
---@field settings cldrive.TuneOptions
---@field computed_args fun(params: table): table The inputs that have expressions, for one variant.
---@field computed_expect fun(params: table): table Likewise, the expected results.
local Candidates = {}
Candidates.__index = Candidates

---Raises for a mistake in the expression of an input.
---@param space cldrive.Space
---@param settings cldrive.TuneOptions
---@return cldrive.Candidates
function variant.candidates(space, settings)
  return setmetatable({ space = space, settings = settings, computed_args = arguments.compile(settings.args, space),
    computed_expect = arguments.compile(settings.expect, space) }, Candidates)
end

---Replaces the expressions in a variant's settings by their values. Raises if one has no valid value.
function Candidates:evaluate(point, settings)
  for _, name in ipairs(check.keys(point.sizes)) do settings[name] = point.sizes[name](point.params) end
  settings.args = merge(settings.args or {}, self.computed_args(point.params))
  if settings.expect then settings.expect = merge(settings.expect, self.computed_expect(point.params)) end
end

---Turns a combination into defines, sizes and inputs, and reads the source with those defines.
---@param point cldrive.Point
---@param search_settings cldrive.TuneOptions
---@return cldrive.Candidate
function Candidates:prepare(point, search_settings)
  local defines = { table.unpack(search_settings.defines or {}) }
  for _, axis in ipairs(self.space.axes) do table.insert(defines, axis.name .. "=" .. point.params[axis.name]) end
  local settings = merge(search_settings, { defines = defines })
  settings.gsize, settings.lsize, settings.save = nil, nil, nil

  local unbuilt = programs.read(settings)
  local ok, err = pcall(self.evaluate, self, point, settings)
  if not ok then
    -- A program without a unit is never built.
    unbuilt.unit = nil
    unbuilt.failure = unbuilt.failure or outcome.of_error(err)
  end
  return { point = point, space = self.space, settings = settings, unbuilt = unbuilt }
end

---@param index integer
---@return cldrive.Candidate
function Candidates:at(index) return self:prepare(self.space:point(index), self.settings) end

---Converts the value of a `--reference-param` to the type of the parameter's other values.
local function reference_value(space, name, value)
  if space.is_integer[name] == nil then check.fail("value", "there is no parameter '%s' for the reference", name) end
  if not space.is_integer[name] then return tostring(value) end

  local number = math.tointeger(tonumber(value))
  if not number then check.fail("value", "%s is a whole number, not '%s'", name, tostring(value)) end
  return number
end

---Returns the reference that the user's options describe.
---@param first_index integer The first variant, which supplies what the options leave open.
---@return cldrive.Candidate
function Candidates:reference(first_index)
  local space, given = self.space, self.settings

  -- The name of the tuned kernel does not apply to another file.
  local settings = merge(given, { kernel = given.reference_kernel })
  if given.reference then
    settings.file, settings.source, settings.kernel = given.reference, nil, given.reference_kernel
  end

  local first = space:point(first_index)
  local point = { params = first.params, sizes = merge(first.sizes) }
  for name, value in pairs(given.reference_params or {}) do point.params[name] = reference_value(space, name, value) end

  -- The variant's local size is dropped along with its global size, since it may not divide the new one.
  local gsize, lsize = given.reference_gsize, given.reference_lsize
  if gsize then point.sizes = { gsize = space:compile_size(gsize, "the reference's global size") } end
  if lsize then point.sizes.lsize = space:compile_size(lsize, "the reference's local size") end
  return self:prepare(point, settings)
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

---Calls `action` with a built candidate's kernel, and adds the parameters to the record that it returns.
---@param job cldrive.Job
---@param candidate cldrive.Candidate
---@param action fun(built: cldrive.Program, kernel: cldrive.Kernel): cldrive.Record
---@return cldrive.Record
local function run_candidate(job, candidate, action)
  local settings = candidate.settings
  local record = job:run(settings.kernel, settings, function(built)
    local ok, result = pcall(programs.kernel, built, settings.kernel)
    if not ok then return records.of_failure(built, settings.kernel, settings, outcome.of_error(result)) end
    return action(built, result)
  end)

  record.params = setmetatable(merge(candidate.point.params), { __jsontype = "object" })
  return record
end

---Returns a candidate's kernel without building it, or nil if libclang finds none.
---@param candidate cldrive.Candidate
---@return cldrive.Kernel?
local function parsed_kernel(candidate)
  local parsed = programs.parse(candidate.unbuilt)
  if parsed.failure then return nil end
  for _, kernel in ipairs(parsed.kernels) do
    if kernel.name == candidate.settings.kernel or #parsed.kernels == 1 then return kernel end
  end
  return nil
end

---@class cldrive.Baseline
---@field other_names? table<integer, string> In a search: what the tuned kernel calls its parameters, by position.

---Runs a candidate as the baseline, without timing it.
---@param session cldrive.Session
---@param candidate cldrive.Candidate
---@param tuned? cldrive.Candidate A variant, if the baseline is another kernel. That may have other parameters.
---@return cldrive.Baseline baseline Unless it passed, it has only its `record`.
function variant.run_baseline(session, candidate, tuned)
  local job = jobs.start(session, candidate.unbuilt, candidate.settings)

  -- A missing or ambiguous kernel name is the user's mistake, so it raises here and does not become a record.
  if not job.built.failure then programs.kernel(job.built, candidate.settings.kernel) end
  local tuned_kernel = tuned and parsed_kernel(tuned)

  local baseline = {}
  local record = run_candidate(job, candidate, function(built, kernel)
    local other_names = tuned_kernel and inputs.other_names(kernel, tuned_kernel) or {}
    local settings = merge(candidate.settings, { args = inputs.renamed(candidate.settings.args, kernel, other_names) })
    settings.expect = settings.expect and inputs.renamed(settings.expect, kernel, other_names)
    settings.runs = nil

    baseline = paired_run.run_baseline(built, kernel.name, settings, tuned ~= nil)
    baseline.given, baseline.given_expect = settings.args, settings.expect
    baseline.other_names, baseline.converted = other_names, {}
    return baseline.record
  end)

  baseline.record = record
  return baseline
end

---Runs and times a candidate on the baseline's inputs.
---@param session cldrive.Session
---@param candidate cldrive.Candidate
---@param baseline cldrive.Baseline
---@param job? cldrive.Job From an earlier call for this candidate and session. It saves building again.
---@return cldrive.Record
---@return cldrive.Job
function variant.run(session, candidate, baseline, job)
  job = job or jobs.start(session, candidate.unbuilt, candidate.settings)

  local function run_paired(built, kernel)
    check_not_redefined(built, candidate.space)
    local ok, adapted, settings = pcall(inputs.adapt, baseline, kernel, candidate.settings, built.device)
    if not ok then return records.of_failure(built, kernel.name, candidate.settings, outcome.of_error(adapted)) end
    return paired_run.run_second(adapted, built, kernel, settings)
  end
  return run_candidate(job, candidate, run_paired), job
end

return variant
