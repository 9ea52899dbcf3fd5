-- Running one variant of a search, and the reference that it must agree with.
local check = require "opencl.check"
local expression = require "cldrive.internal.tune.expression"
local job = require "cldrive.internal.jobs.job"
local merge = require("cldrive.internal.options").merge
local outcome = require "cldrive.internal.record.outcome"
local programs = require "cldrive.internal.engine.program"
local records = require "cldrive.internal.record"
local twin = require "cldrive.internal.compare.paired_run"

local variant = {}

local LABELS = { "the reference", "this variant" }

---@class cldrive.Record
---@field params? table<string, integer|string> In a search: the variant's parameters.
---@field mismatches? cldrive.Mismatch[] In a search: where the variant is wrong.

---A variant that is ready to build.
---@class cldrive.Candidate
---@field point cldrive.Point
---@field space cldrive.Space
---@field settings cldrive.TuneOptions Those of a single run, with the tolerances.
---@field read cldrive.Program Its `failure` also says where the sizes cannot be.

---@param space cldrive.Space
---@param point cldrive.Point
---@param shared cldrive.TuneOptions
---@return cldrive.Candidate
function variant.prepare(space, point, shared)
  local settings = merge(shared, { defines = { table.unpack(shared.defines or {}) } })
  for _, axis in ipairs(space.axes) do table.insert(settings.defines, axis.name .. "=" .. point.params[axis.name]) end
  settings.gsize, settings.lsize, settings.save = nil, nil, nil
  local read = programs.read(settings)
  for name, size in pairs(point.sizes) do
    local ok, result = pcall(size, point.params)
    if ok then settings[name] = result else read.unit, read.failure = nil, read.failure or outcome.of_error(result) end
  end
  return { point = point, space = space, settings = settings, read = read }
end

---The size of local memory may be an expression of the parameters too.
local function settings_for(candidate, kernel)
  local args = merge(candidate.settings.args or {})
  for _, parameter in ipairs(kernel.args) do
    local text = parameter.address_space == "local" and args[parameter.name]
    if type(text) == "string" then
      local evaluate = expression.list(text:gsub("^zeros:", ""), candidate.space.names)
      args[parameter.name] = evaluate(candidate.point.params)[1]
    end
  end
  return merge(candidate.settings, { args = args })
end

---A later definition outranks a parameter, so that all the variants would be one and the same.
local function check_macros(built, space)
  for _, axis in ipairs(space.axes) do
    local _, options = built.origin.build_options:gsub("%-D%s*" .. axis.name .. "%f[^%w_]", "")
    if options > 1 or built.log:find("'" .. axis.name .. "' macro redefined", 1, true) then
      check.fail("value", "%s is a parameter, but the source or an option defines it too; remove that definition, "
        .. "or put it inside #ifndef %s", axis.name, axis.name)
    end
  end
end

---Builds a candidate, unless `work` has it, and gives `action` the kernel and its settings.
local function run(session, candidate, work, action)
  local name, settings = candidate.settings.kernel, candidate.settings
  work = work or job.start(session, candidate.read, settings)
  local record = work:run(name, settings, function(built)
    local ok, kernel = pcall(programs.kernel, built, name)
    local evaluated, own = false, kernel --[[@as any]]
    if ok then evaluated, own = pcall(settings_for, candidate, kernel) end
    if not evaluated then return records.of_failure(built, name, settings, outcome.of_error(own)) end
    return action(built, kernel, own)
  end)
  record.params = setmetatable(merge(candidate.point.params), { __jsontype = "object" })
  return record, work
end

---Runs a candidate as the reference.
---@param session cldrive.Session
---@param candidate cldrive.Candidate
---@param separate boolean It is another kernel than the one that is tuned.
---@return cldrive.Record
---@return cldrive.Baseline? baseline Where it passed.
function variant.baseline(session, candidate, separate)
  local work, base = job.start(session, candidate.read, candidate.settings), nil
  -- Not knowing which kernel is meant is the user's mistake, and no variant's.
  if not work.built.failure then programs.kernel(work.built, candidate.settings.kernel) end
  local record = run(session, candidate, work, function(built, kernel, settings)
    settings.runs = nil
    base = twin.baseline(built, kernel.name, settings, separate)
    return base.record
  end)
  return record, record.outcome == "PASS" and base or nil
end

---Runs and times a candidate, and checks its results.
---@param session cldrive.Session
---@param candidate cldrive.Candidate
---@param base cldrive.Baseline
---@param work? cldrive.Job From an earlier call on this session.
---@return cldrive.Record
---@return cldrive.Job
function variant.run(session, candidate, base, work)
  return run(session, candidate, work, function(built, kernel, settings)
    check_macros(built, candidate.space)
    local record = twin.run(base, built, kernel, settings)
    local mismatches = record.outcome == "PASS" and twin.mismatches(base, built, record, settings, LABELS) or {}
    if mismatches[1] then
      record.outcome, record.message, record.mismatches = "MISMATCH", mismatches[1].message, mismatches
    end
    return record
  end)
end

---The reference that the user chose, if any.
---@param space cldrive.Space
---@param point cldrive.Point The first variant's, which fills in what they left open.
---@param shared cldrive.TuneOptions
---@return cldrive.Candidate?
function variant.reference(space, point, shared)
  local gsize, lsize, params = shared.reference_gsize, shared.reference_lsize, shared.reference_params
  if not (shared.reference or shared.reference_kernel or params or gsize or lsize) then return nil end
  local settings = merge(shared, { kernel = shared.reference_kernel })
  if shared.reference then
    settings.file, settings.source, settings.kernel = shared.reference, nil, shared.reference_kernel
  end
  point = { index = point.index, params = merge(point.params), sizes = merge(point.sizes) }
  for name, value in pairs(params or {}) do
    if space.names[name] == nil then check.fail("value", "there is no parameter '%s' for the reference", name) end
    point.params[name] = not space.names[name] and tostring(value) or math.tointeger(tonumber(value))
      or check.fail("value", "%s is a whole number, not '%s'", name, tostring(value))
  end
  if gsize then point.sizes = { gsize = space:size(gsize, "the reference's global size") } end
  if lsize then point.sizes.lsize = space:size(lsize, "the reference's local size") end
  return variant.prepare(space, point, settings)
end

return variant
