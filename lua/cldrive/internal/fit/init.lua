-- `--fit`: finds sizes and inputs with which a kernel stays in bounds, ends, and does real work.
-- The roles of the arguments give a first guess, a survey improves it on a model of the kernel, and
-- real runs have the last word.
local Machine = require "cldrive.internal.fit.model.machine"
local Model = require "cldrive.internal.fit.model"
local Space = require "cldrive.internal.fit.space"
local Survey = require "cldrive.internal.fit.survey"
local core = require "opencl.core"
local roles = require "cldrive.internal.fit.roles"
local sizing = require "cldrive.internal.fit.sizing"
local syntax = require "cldrive.internal.fit.model.syntax"

local fit = {}

-- What real runs may cost. A crash or a timeout counts for more, as it takes a new worker, and
-- no other inputs would mend a kernel that the driver cannot make.
local BUDGET = 48
local COSTS = { CRASH = 6, TIMEOUT = 24, PROGRAM_COMPILATION_FAILURE = BUDGET, UNSUPPORTED_ARGUMENTS = BUDGET }
local SECONDS_PER_RUN, SECONDS_IF_ENDLESS = 60, 10

---Reads what it can of the kernel's body. Without it the search goes by real runs alone.
---@return cldrive.fit.Roles
---@return cldrive.fit.Model?
local function study(bench)
  local read, functions = Model.attempt(function()
    return syntax.functions(core.print_source(bench.text, { options = bench.options }))
  end)
  if not read then return roles.unknown(bench.text) end
  local known, found = Model.attempt(roles.find, functions, bench.kernel.name)
  local modelled, model = Model.attempt(Model.create, functions, bench)
  return known and found or roles.unknown(bench.text), modelled and model or nil
end

local function unseen_fault(candidate) return candidate.prediction and candidate.prediction.unseen end

local Search = {}
Search.__index = Search

function Search:try(plan, prediction)
  local timeout = self.bench.settings.timeout
  local usual = prediction and prediction.faults[Machine.ENDLESS] and SECONDS_IF_ENDLESS or SECONDS_PER_RUN
  local trial = self.bench.try(plan, { timeout = timeout and timeout > 0 and timeout or usual })
  self.spent = self.spent + (COSTS[trial.outcome] or 1)
  return trial
end

---Runs a candidate, and ranks it: 0 if it fails, 1 if it passes with a fault that only the model
---sees, 2 if it is sound but idle, and from 3 to 4 by how much it changes.
function Search:run(candidate)
  self.tried[candidate.key] = true
  local plan, trial = sizing.settle(candidate, self.bench,
    function(sized) return self:try(sized, candidate.prediction) end)
  local result = { candidate = candidate, plan = plan, trial = trial, changed = 0, fault = unseen_fault(candidate) }
  for _, arg in ipairs(trial.args) do result.changed = result.changed + (arg.changed or 0) end
  local share = math.min(1, 2 * result.changed / candidate.items)
  result.rank = trial.outcome ~= "PASS" and 0 or result.fault and 1 or share == 0 and 2 or 3 + share
  -- A race is what --sanitize is there to find, and other inputs would only hide it.
  if trial.outcome == "DATA_RACE" then result.rank = 4 end
  return result
end

---Whether real runs have nothing to add to what the survey found.
local function settled(result)
  local prediction = result.candidate.prediction
  if result.rank == 4 or result.rank == 1 then return true end
  return result.rank > 3 and prediction and result.changed >= prediction.changed / 4
end

---The first plan, one turn away, that does better.
function Search:improve(best)
  local candidates = self.survey:alternatives(best.candidate)
  table.insert(candidates, 1, self.survey.busiest)
  for _, candidate in ipairs(candidates) do
    if self.spent >= BUDGET then break end
    if not self.tried[candidate.key] and (best.fault or not unseen_fault(candidate)) then
      local result = self:run(self.survey:judge(candidate.point, true))
      if result.rank > best.rank then return result end
    end
  end
end

---What to say of a plan that passes but changes little.
local function shortfall(best, found)
  local axes = found.axes[3] and 3 or found.axes[2] and 2 or 1
  local hint = best.plan.fixed.gsize and axes > best.plan.dimensions
    and ("the kernel uses %d dimensions, but -g gives %d"):format(axes, best.plan.dimensions) or nil
  if best.rank > 2 then return hint end
  return "found no inputs with which the kernel changes an output" .. (hint and "; " .. hint or "")
end

---Changes what the user left open in a plan.
---@param plan cldrive.Plan
---@param bench cldrive.TrialRunner
---@return cldrive.Plan? fitted Nil where every plan that was tried failed.
---@return string? note What the user should know.
---@return cldrive.StepResult? failure Where the plan as it came should not be run instead, as it may never end.
function fit.search(plan, bench)
  local found, model = study(bench)
  local survey = Survey.create(Space.create(plan, bench, found), model)
  local search = setmetatable({ bench = bench, survey = survey, spent = 0, tried = {} }, Search)
  local best = search:run(survey:search())
  while not settled(best) do
    local better = search.spent < BUDGET and search:improve(best)
    if not better then break end
    best = better
  end
  if best.rank == 0 then
    local note = "found no inputs that fit; with the most promising ones, " .. best.trial.message
    return nil, note, best.trial.outcome == "TIMEOUT" and { outcome = "TIMEOUT", message = note } or nil
  end
  if best.rank == 1 then
    local note = "the kernel passes, but its source shows that it may %s; check with --sanitize"
    return best.plan, note:format(best.fault)
  end
  return best.plan, best.rank < 4 and shortfall(best, found) or nil
end

return fit
