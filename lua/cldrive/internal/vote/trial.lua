-- One trial: runs one plan on every voter, and decides who is to blame, if anyone.
--
-- A compiler's crash is always its own fault. For any other accusation the kernel must be shown free of faults, and
-- the difference must be more than OpenCL allows.
local dependence = require "cldrive.internal.vote.dependence"
local excuses = require "cldrive.internal.vote.excuses"
local fault_finders = require "cldrive.internal.vote.fault_finder"
local harder = require "cldrive.internal.plan.harder"
local sensitivity = require "cldrive.internal.vote.sensitivity"
local results = require "cldrive.internal.vote.results"
local uninitialized = require "cldrive.internal.engine.uninitialized"
local voters = require "cldrive.internal.vote.voter"

local trials = {}

---@alias cldrive.Verdict
---| "AGREE"
---| "WRONG_RESULT"
---| "BUILD_FAILURE"
---| "COMPILER_CRASH"
---| "RUNTIME_CRASH"
---| "TIMEOUT"
---| "NO_MAJORITY"
---| "TOO_SENSITIVE" # To rounding.
---| "SET_ASIDE"

---@class cldrive.Decision
---@field verdict cldrive.Verdict
---@field reason? string For SET_ASIDE.
---@field message string
---@field answers cldrive.Answer[] One for each voter.
---@field accused cldrive.Answer[] The first is the one that the verdict names.
---@field reference? cldrive.Answer The one whose results the most others agree with.
---@field plan? cldrive.Plan
---@field is_unchecked? boolean Nothing could look for the kernel's own faults.
---@field notes string[]

-- The votes that are accusations. If there are several, the verdict is the first of them.
trials.ACCUSATIONS = { "wrong_result", "compiler_crash", "runtime_crash", "timeout", "build_failure" }

local NS_PER_SECOND = 1e9
local REPETITIONS = 2
-- A timeout is a hang only if the limit is this many times what the others took. A simulator is slower still.
local SLOWDOWN, SIMULATOR_SLOWDOWN = 10, 20000
-- After these faults a kernel may never end.
local MAY_HANG = { endless_loop = true, barrier_divergence = true }

---@class cldrive.TrialContext
---@field voters cldrive.Voter[]
---@field analysis cldrive.StaticAnalysis
---@field fault_finder? cldrive.FaultFinder Nil if no voter has built the source.
---@field kernel? cldrive.Kernel
---@field trusts_atomics? boolean The order of atomic operations is known not to matter, as in CLSmith's programs.
---@field has_hard_inputs? boolean Listed inputs may be negative or extreme, as those of later trials are.
---@field run_limit? number Seconds for each run of the first trial, after which it is not tried again.

---@class cldrive.VoteTrial: cldrive.TrialContext
---@field plan cldrive.Plan
---@field first? cldrive.Decision That of the first trial, if this is a later one.
---@field answers cldrive.Answer[]
---@field notes string[]
---@field reference? cldrive.Answer
---@field common_failure? cldrive.Answer One of a failure that most voters share.
---@field checked? { fault?: cldrive.Exclusion, method?: string }
local Trial = {}
Trial.__index = Trial

local function label_of(answer) return answer.voter.configuration.label end

local function labels_of(answers)
  local labels = {}
  for position, answer in ipairs(answers) do labels[position] = label_of(answer) end
  return table.concat(labels, ", ")
end

---The answers that have one vote.
---@param vote cldrive.Vote
---@return cldrive.Answer[]
function Trial:having(vote)
  local found = {}
  for _, answer in ipairs(self.answers) do
    if answer.vote == vote then table.insert(found, answer) end
  end
  return found
end

local function set_votes(answers, vote)
  for _, answer in ipairs(answers) do answer.vote = vote end
end

---How long a run may take, where that is not simply the timeout.
---@param position? integer The voter's. Without it, the limit is for the slowest.
function Trial:limit(position)
  if not self.first then return self.run_limit end

  local seconds = 0
  for index, answer in ipairs(self.first.answers) do
    if answer.vote ~= "abstains" and index == (position or index) then seconds = math.max(seconds, answer.seconds) end
  end
  return harder.timeout(self.voters[1].settings.timeout, seconds)
end

---Looks for the kernel's own faults, once.
function Trial:check()
  if not self.checked then
    local fault, method = self.fault_finder:find_fault(self.kernel, self.plan, self:limit())
    self.checked = { fault = fault, method = method }
  end
  return self.checked
end

---Whether a voter reads the kernel's parameters as the plan does. A device's macros can change them.
function Trial:has_same_parameters(voter)
  local own = voter:kernel(self.kernel.name)
  if not own or #own.args ~= #self.kernel.args then return false end

  for position, parameter in ipairs(own.args) do
    local expected = self.kernel.args[position]
    if parameter.kind ~= expected.kind or parameter.type ~= expected.type then return false end
  end
  return true
end

---Whether a voter is a simulator for which it is not worth waiting long, as two real devices can vote without it.
function Trial:can_spare(voter)
  local real_devices = 0
  for _, other in ipairs(self.voters) do
    if other:kernel(self.kernel.name) and not other:is_simulator() then real_devices = real_devices + 1 end
  end
  return voter:is_simulator() and real_devices >= 2
end

---Runs the plan on one voter.
---@return cldrive.Answer
function Trial:ask(position)
  local voter, abstention = self.voters[position], { voter = self.voters[position], vote = "abstains" }
  if self.first and self.first.answers[position].vote == "abstains" then return abstention end
  if voter.job.built.failure then return voter:failed_answer(self.plan.kernel, self.plan) end
  if not self:has_same_parameters(voter) then return abstention end
  if self.fault_finder.is_too_slow[self.kernel.name] and self:can_spare(voter) then return abstention end

  -- A faulty kernel still shows whether the compiler crashes, where that is safe to find out.
  if not voter:is_contained() then self:check() end
  local fault = self.checked and self.checked.fault
  if fault and (self.first or MAY_HANG[fault.reason] or not voter:is_contained() or voter:is_simulator()) then
    return abstention
  end

  local answer = voter:run(self.plan, self:limit(position))
  if answer.vote == "agrees" or not self.first then return answer end
  if answer.vote == "timeout" and self:can_spare(voter) then return abstention end
  if self:check().fault or answer.vote ~= "timeout" then return answer end

  -- A later trial's limit is short, so only a run with the whole timeout can show a hang.
  if self.checked.method then return voter:run(self.plan) end
  self.checked.fault = { reason = "timeout", message = answer.record.message }
  return answer
end

function Trial:collect_answers()
  if not self.first then self:check() end

  -- The voters that contain a fault come first, since they may find it.
  for _, is_contained in ipairs { true, false } do
    for position, voter in ipairs(self.voters) do
      if voter:is_contained() == is_contained then self.answers[position] = self:ask(position) end
    end
  end
end

---Whether a voter that ran out of time may only be slow.
function Trial:may_be_slow(answer)
  local expected = 0
  for _, other in ipairs(self:having("agrees")) do
    local seconds = other.record.kernel_ns[1] / NS_PER_SECOND
    if answer.record.stage == "build" then
      seconds = SLOWDOWN * (other.seconds - seconds)
    elseif answer.voter:is_simulator() and not other.voter:is_simulator() then
      -- The sanitizer is a simulator too, and a slower one.
      seconds = self:check().method == "sanitizer" and 0 or SIMULATOR_SLOWDOWN * seconds
    elseif other.voter:is_simulator() and not answer.voter:is_simulator() then
      seconds = 0
    else
      seconds = SLOWDOWN * seconds
    end
    expected = math.max(expected, seconds)
  end
  return expected > answer.voter.settings.timeout
end

---Lets those abstain whose failure is no fault: a slow device, a missing feature, or an invalid source.
function Trial:dismiss_failures()
  for _, answer in ipairs(self:having("timeout")) do
    if self:may_be_slow(answer) then answer.vote = "abstains" end
  end
  for _, answer in ipairs(self:having("build_failure")) do
    if excuses.may_refuse(answer, self.analysis) then answer.vote = "abstains" end
  end

  -- A failure that most voters share is more likely the kernel's.
  for _, vote in ipairs { "build_failure", "timeout", "runtime_crash" } do
    local failed = self:having(vote)
    if #failed > #self:having("agrees") then
      set_votes(failed, "abstains")
      self.common_failure = self.common_failure or failed[1]
    end
  end
end

---@param answers cldrive.Answer[]
---@return cldrive.Exclusion?
function Trial:find_nondeterminism(answers)
  for _, answer in ipairs(answers) do
    for _ = 1, REPETITIONS do
      local again = answer.voter:run(self.plan)
      local difference = again.vote == "agrees" and results.mismatches(again, answer)[1]
      voters.release { again }
      if difference then
        local message = ("%s[%d]%s is %s and then %s in %s, from the same inputs"):format(difference.name,
          difference.index, difference.member, difference.values[2], difference.values[1], label_of(answer))
        return { reason = "nondeterministic", message = message }
      end
    end
  end
  return nil
end

---A kernel that sets a small member of a union may store any other bytes with it, which no check can tell.
---@param answer cldrive.Answer One that differs.
---@return cldrive.Exclusion?
local function find_unset_union(answer)
  local is_different = {}
  for _, found in ipairs(answer.mismatches) do is_different[found.name] = true end
  for _, arg in ipairs(answer.record.args) do
    if is_different[arg.name] and not uninitialized.has_union(arg.values.type) then return nil end
  end
  return { reason = "undefined", message = "only unions differ, which may have unset bytes: "
    .. answer.mismatches[1].message }
end

local function voters_of(answers)
  -- A simulator builds fastest.
  local list = {}
  for _, answer in ipairs(answers) do
    table.insert(list, answer.voter:is_simulator() and 1 or #list + 1, answer.voter)
  end
  return list
end

---Looks for a reason not to blame a driver for a difference or for a failure of the run.
---@param agreeing cldrive.Answer[]
---@param differing cldrive.Answer[]
---@return cldrive.Exclusion?
function Trial:find_exclusion(agreeing, differing)
  local checked = self:check()
  if checked.fault then return checked.fault end

  for _, answer in ipairs(self:having("runtime_crash")) do
    local is_overrun = answer.record.outcome == "OUT_OF_BOUNDS"
    if is_overrun and not checked.method then return { reason = "out_of_bounds", message = answer.record.message } end
    if fault_finders.is_trapped_division(answer.record) then
      return { reason = "division_by_zero", message = answer.record.message }
    end
  end
  if not checked.method then table.insert(self.notes, "the kernel could not be checked for faults of its own") end

  local exclusion = self.fault_finder:find_undefined(self.kernel, self.plan, checked.method, voters_of(agreeing))
  if not differing[1] then return exclusion or dependence.find(self, self.plan) end
  return exclusion or self:find_nondeterminism { agreeing[1], table.unpack(differing) }
    or dependence.find(self, self.plan) or find_unset_union(differing[1])
end

---Accuses those whose results differ by more than OpenCL allows, if the others are a majority.
---@param agreeing cldrive.Answer[]
---@param differing cldrive.Answer[]
---@return cldrive.Verdict? verdict For the case that nobody is accused.
---@return cldrive.Exclusion? why
function Trial:judge_differences(agreeing, differing)
  local reference = agreeing[1]
  for _, answer in ipairs(agreeing) do
    if answer.voter:is_simulator() then reference = answer end
  end

  local has_hard_inputs = self.first ~= nil or self.has_hard_inputs or harder.is_hard(self.plan)
  local unexplained, explanation = {}, nil
  for _, answer in ipairs(differing) do
    local nearest = results.mismatches(answer, reference)[1] and reference or agreeing[1]
    local found = sensitivity.explain(answer, nearest, self.analysis, has_hard_inputs)
    if found then explanation = explanation or { found, answer } else table.insert(unexplained, answer) end
  end

  if unexplained[1] and #agreeing > #differing then return set_votes(unexplained, "wrong_result") end
  if unexplained[1] and not explanation then
    return "NO_MAJORITY", { message = ("%s against %s: %s"):format(labels_of(agreeing), labels_of(differing),
      unexplained[1].mismatches[1].message) }
  end

  assert(explanation, "no answer differs")
  local kind, message = explanation[1], explanation[2].mismatches[1].message
  if kind == "rounding" then
    return "TOO_SENSITIVE", { message = "rounding alone moves its results as far as they differ: " .. message }
  end
  return "SET_ASIDE", { reason = "undefined",
    message = "it calls a function with arguments for which OpenCL defines no result: " .. message }
end

---@param verdict cldrive.Verdict
---@param why { reason?: string, message: string }
---@return cldrive.Decision
function Trial:conclude(verdict, why)
  local accused = {}
  for _, vote in ipairs(trials.ACCUSATIONS) do
    for _, answer in ipairs(self:having(vote)) do table.insert(accused, answer) end
  end

  local decision = { verdict = verdict, reason = why.reason, message = why.message, answers = self.answers,
    accused = accused, reference = self.reference, plan = self.plan, notes = self.notes,
    is_unchecked = self.checked ~= nil and not self.checked.method }
  local first = accused[1]
  if first then
    local detail = first.vote == "wrong_result" and first.mismatches[1].message or first.record.message
    if why.reason then table.insert(self.notes, "apart from that, it is set aside: " .. why.message) end
    decision.verdict, decision.reason = first.vote:upper(), nil
    decision.message = ("%s: %s"):format(labels_of(self:having(first.vote)), detail)
  end
  return decision
end

---Sets the kernel aside. What the compilers did with it still counts.
---@param exclusion cldrive.Exclusion
function Trial:set_aside(exclusion)
  for _, vote in ipairs { "agrees", "differs", "runtime_crash" } do set_votes(self:having(vote), "abstains") end
  for _, answer in ipairs(self:having("timeout")) do
    if answer.record.stage ~= "build" then answer.vote = "abstains" end
  end
  return self:conclude("SET_ASIDE", exclusion)
end

---The exclusion for a kernel that too few voters have run.
function Trial:too_few_exclusion()
  local failed = self.common_failure
  for _, answer in ipairs(self.answers) do
    if not failed and answer.record and answer.vote == "abstains" then failed = answer end
  end
  if not failed then return { reason = "unsupported", message = "fewer than two configurations can run it" } end

  local reasons = { PROGRAM_COMPILATION_FAILURE = "does_not_build", TIMEOUT = "timeout", CRASH = "crash",
    OUT_OF_BOUNDS = "out_of_bounds", UNREADABLE = "unreadable", NO_KERNELS_IN_PROGRAM = "no_kernel" }
  return { reason = reasons[failed.record.outcome] or "unsupported",
    message = ("%s: %s"):format(label_of(failed), failed.record.message) }
end

---@return cldrive.Decision
function Trial:decide()
  local passed = self:having("agrees")
  self.reference = passed[1]
  local fault = self.checked and self.checked.fault
  if fault then
    set_votes(self:having("build_failure"), "abstains")
    set_votes(self:having("timeout"), "abstains")
    return self:set_aside(fault)
  end

  self:dismiss_failures()
  if not passed[1] or self.common_failure then return self:set_aside(self:too_few_exclusion()) end

  local agreeing, differing = results.split(passed)
  self.reference = agreeing[1]
  local has_failed_run = self:having("runtime_crash")[1]
  for _, answer in ipairs(self:having("timeout")) do
    has_failed_run = has_failed_run or answer.record.stage ~= "build"
  end

  local exclusion = (differing[1] or has_failed_run) and self:find_exclusion(agreeing, differing)
  if exclusion then return self:set_aside(exclusion) end

  local verdict, why
  if differing[1] then verdict, why = self:judge_differences(agreeing, differing) end
  if verdict then return self:conclude(verdict, why --[[@as cldrive.Exclusion]]) end

  local decision = self:conclude("AGREE", { message = "" })
  if #passed == 1 and not decision.accused[1] then return self:set_aside(self:too_few_exclusion()) end
  return decision
end

local function create(context, fields)
  local self = setmetatable(fields, Trial)
  for key, value in pairs(context) do self[key] = value end
  self.answers, self.notes = {}, {}
  return self
end

---Runs a plan on every voter, and returns the decision. Its answers still have their outputs.
---@param context cldrive.TrialContext
---@param plan cldrive.Plan
---@param first? cldrive.Decision That of the kernel's first trial, if this is a later one.
---@return cldrive.Decision
function trials.run(context, plan, first)
  local self = create(context, { plan = plan, first = first })
  self:collect_answers()
  return self:decide()
end

---Returns the decision about a kernel, or a whole source, that has no plan. Only the builds can be judged.
---@param context cldrive.TrialContext
---@param name string?
---@param exclusion cldrive.Exclusion? Why there is no plan, if the source has built anywhere.
---@return cldrive.Decision
function trials.without_plan(context, name, exclusion)
  local self = create(context, {})
  for position, voter in ipairs(self.voters) do
    local answer = voter.job.built.failure and voter:failed_answer(name) or { voter = voter, vote = "abstains" }
    if answer.vote ~= "compiler_crash" then answer.vote = "abstains" end
    self.answers[position] = answer
  end
  return self:set_aside(exclusion or self:too_few_exclusion())
end

return trials
