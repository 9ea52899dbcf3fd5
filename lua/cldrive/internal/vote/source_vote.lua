-- The vote on one source: builds it on every configuration, and for each kernel finds inputs and runs the trials.
local engine = require "cldrive.internal.engine"
local harder = require "cldrive.internal.plan.harder"
local limits = require "cldrive.internal.engine.limits"
local merge = require("cldrive.internal.options").merge
local planner = require "cldrive.internal.plan.planner"
local analyses = require "cldrive.internal.vote.static_analysis"
local fault_finders = require "cldrive.internal.vote.fault_finder"
local trials = require "cldrive.internal.vote.trial"
local voters = require "cldrive.internal.vote.voter"

local source_votes = {}

---@class cldrive.Decision
---@field trials? integer How many trials were judged.
---@field passed_over? integer How many others were not, as the kernel faulted or rounding decided its results.

---@class cldrive.SourceVote
---@field settings table
---@field voters cldrive.Voter[]
---@field built cldrive.Voter[] Those whose build has succeeded, the best for fitting and for checked builds first.
---@field analysis cldrive.StaticAnalysis
---@field fault_finder? cldrive.FaultFinder
---@field narrowed table<cldrive.Voter, cldrive.Program> Each one's program, with the limits that all of them share.
local SourceVote = {}
SourceVote.__index = SourceVote

---Lower is better. A CPU contains faults and is fast, but POCL compiles a kernel again for each local size.
---@param voter cldrive.Voter
local function rank(voter)
  if voter:is_simulator() then return 3 end
  if not voter:is_contained() then return 4 end
  return voter.configuration.platform == "Portable Computing Language" and 2 or 1
end

---The names of the kernels that any voter has, in order.
---@return string[]
function SourceVote:kernel_names()
  local names, is_listed = {}, {}
  for _, voter in ipairs(self.voters) do
    for _, kernel in ipairs(not voter.job.built.failure and voter.job.built.kernels or {}) do
      if not is_listed[kernel.name] then table.insert(names, kernel.name) end
      is_listed[kernel.name] = true
    end
  end
  return names
end

---@param name string?
---@return cldrive.TrialContext
function SourceVote:context(name)
  local kernel
  for _, voter in ipairs(self.built) do kernel = kernel or voter:kernel(name) end
  return { voters = self.voters, analysis = self.analysis, fault_finder = self.fault_finder, kernel = kernel,
    trusts_atomics = self.settings.clsmith }
end

---@param voter cldrive.Voter
---@return cldrive.Program
function SourceVote:narrowed_program(voter)
  if not self.narrowed[voter] then
    local programs = { voter.job.built }
    for _, other in ipairs(self.built) do table.insert(programs, other.job.built) end
    self.narrowed[voter] = limits.common(programs)
  end
  return self.narrowed[voter]
end

local function is_fitted(notes) return (notes[#notes] or ""):find("^fitted: ") ~= nil end

---Whether a voter cannot run a plan for a reason that may be its own, so that it is of no use for fitting.
local function is_unusable(voter, plan)
  local answer = voter:run(plan)
  voters.release { answer }
  return answer.vote ~= "agrees" and answer.record.outcome ~= "OUT_OF_BOUNDS"
end

---Plans a kernel's launch, once for all voters and within the limits of each.
---@param name string
---@return cldrive.Plan? plan
---@return cldrive.StepResult? failure
---@return string[] notes
function SourceVote:plan(name)
  local first_result
  for _, voter in ipairs(self.built) do
    local kernel = voter:kernel(name)
    if kernel then
      local settings = merge(voter.settings, { args = planner.inputs_of(kernel, self.settings.args) })
      settings.fit = settings.fit and not settings.clsmith and not settings.recorded

      local plan, failure, notes = engine.plan(self:narrowed_program(voter), kernel, settings)
      local is_settled = not settings.fit or is_fitted(notes)
      if is_settled or (plan and not is_unusable(voter, plan)) then return plan, failure, notes end

      -- One driver's bug must not decide the inputs, so one other gets a chance.
      if first_result then return plan or first_result[1], failure, notes end
      first_result = { plan, failure, notes }
    end
  end
  assert(first_result, "no voter has the kernel")
  return first_result[1], first_result[2], first_result[3]
end

local function is_judged(decision) return decision.verdict ~= "SET_ASIDE" and decision.verdict ~= "TOO_SENSITIVE" end

---Runs one of the later trials.
---@return cldrive.Decision? decision Nil if it has no inputs of its own.
local function run_later_trial(context, first, number)
  local decision
  for _, plan in ipairs(harder.plans(first.plan, context.kernel, number)) do
    if decision then voters.release(decision.answers) end
    decision = trials.run(context, plan, first)
    if decision.verdict ~= "SET_ASIDE" then break end
  end
  return decision
end

---Returns the decision of the first trial in which the voters differ, or else that of the first trial.
---@param first cldrive.Decision
---@return cldrive.Decision
function SourceVote:run_later_trials(context, first)
  local judged, passed_over = is_judged(first) and 1 or 0, 0
  local result = first
  local goes_on = first.verdict == "AGREE" or first.verdict == "TOO_SENSITIVE"

  for number = 2, goes_on and self.settings.trials or 1 do
    local decision = run_later_trial(context, first, number)
    if decision and is_judged(decision) then
      judged = judged + 1
    elseif decision then
      passed_over = passed_over + 1
    end

    if decision and is_judged(decision) and decision.verdict ~= "AGREE" then
      voters.release(first.answers)
      result = decision
      break
    end
    voters.release(decision and decision.answers or {})
  end

  result.trials, result.passed_over = judged, passed_over
  return result
end

---Votes on one kernel.
---@param name string
---@return cldrive.Decision
function SourceVote:decide(name)
  local context = self:context(name)
  local plan, failure, notes = self:plan(name)
  if not plan then
    ---@cast failure cldrive.StepResult
    local reason = failure.outcome == "TIMEOUT" and "timeout" or "unsupported"
    return trials.without_plan(context, name, { reason = reason, message = failure.message })
  end

  local decision = self:run_later_trials(context, trials.run(context, plan))
  for _, note in ipairs(notes) do
    if not note:find("^fitted: ") then table.insert(decision.notes, note) end
  end
  return decision
end

---Builds a source on every configuration.
---@param session cldrive.Session
---@param configurations cldrive.Configuration[]
---@param settings table With `file` or `source`.
---@return cldrive.SourceVote
function source_votes.open(session, configurations, settings)
  local self = setmetatable({ settings = settings, voters = {}, built = {}, narrowed = {} }, SourceVote)
  for position, configuration in ipairs(configurations) do
    self.voters[position] = voters.create(session, configuration, settings)
  end

  for wanted = 1, 4 do
    for _, voter in ipairs(self.voters) do
      if not voter.job.built.failure and rank(voter) == wanted then table.insert(self.built, voter) end
    end
  end

  self.analysis = analyses.create(self.voters[1].job.unbuilt)
  if self.built[1] then
    self.fault_finder = fault_finders.create(session, self.built, self.analysis, settings.max_iterations)
  end
  return self
end

return source_votes
