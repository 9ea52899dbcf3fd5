-- One trial: runs one plan on every voter, and decides who is to blame, if anyone.
--
-- A compiler's crash is always its own fault. For any other accusation the kernel must be shown free of faults, and
-- the difference must be more than OpenCL allows.
local harder = require "cldrive.internal.plan.harder"
local latitude = require "cldrive.internal.vote.latitude"
local results = require "cldrive.internal.vote.results"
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
---@field ballots cldrive.Ballot[] One for each voter.
---@field accused cldrive.Ballot[] The first is the one that the verdict names.
---@field reference? cldrive.Ballot The one whose results the most others agree with.
---@field plan? cldrive.Plan
---@field is_unchecked? boolean Nothing could look for the kernel's own faults.
---@field notes string[]

-- The votes that are accusations. If there are several, the verdict is the first of them.
trials.ACCUSATIONS = { "wrong_result", "compiler_crash", "runtime_crash", "timeout", "build_failure" }

local NS_PER_SECOND = 1e9
local REPETITIONS = 2
-- A timeout is a hang only if the limit is this many times what the others took. A simulator is slower still.
local SLOWDOWN, SIMULATOR_SLOWDOWN = 10, 20000
-- A compiler's error that has one of these is about a feature that a device need not have.
local OPTIONAL_FEATURES = { "cl_%l+_", "__opencl_c_", "extension", "requires .* support", "not supported",
  "unsupported", "'half", "'double", "OpenCL C version", "cl%-std" }
-- After these faults a kernel may never end.
local MAY_HANG = { endless_loop = true, barrier_divergence = true }

---@class cldrive.TrialContext
---@field voters cldrive.Voter[]
---@field reading cldrive.Reading
---@field screening? cldrive.Screening Nil if no voter has built the source.
---@field kernel? cldrive.Kernel
---@field trusts_atomics? boolean The order of atomic operations is known not to matter, as in CLSmith's programs.
---@field has_hard_inputs? boolean The first trial's inputs may be negative or extreme, as those of later trials are.
---@field run_limit? number Seconds for each run of the first trial, after which it is not tried again.

---@class cldrive.VoteTrial: cldrive.TrialContext
---@field plan cldrive.Plan
---@field first? cldrive.Decision That of the first trial, if this is a later one.
---@field ballots cldrive.Ballot[]
---@field notes string[]
---@field reference? cldrive.Ballot
---@field common_failure? cldrive.Ballot One of a failure that most voters share.
---@field screened? { fault?: cldrive.Excuse, method?: string }
local Trial = {}
Trial.__index = Trial

local function label_of(ballot) return ballot.voter.configuration.label end

local function labels_of(ballots)
  local labels = {}
  for position, ballot in ipairs(ballots) do labels[position] = label_of(ballot) end
  return table.concat(labels, ", ")
end

---The ballots that have one vote.
---@param vote cldrive.Vote
---@return cldrive.Ballot[]
function Trial:having(vote)
  local found = {}
  for _, ballot in ipairs(self.ballots) do
    if ballot.vote == vote then table.insert(found, ballot) end
  end
  return found
end

local function set_votes(ballots, vote)
  for _, ballot in ipairs(ballots) do ballot.vote = vote end
end

---How long a run may take, where that is not simply the timeout.
---@param position? integer The voter's. Without it, the limit is for the slowest.
function Trial:limit(position)
  if not self.first then return self.run_limit end

  local seconds = 0
  for index, ballot in ipairs(self.first.ballots) do
    if ballot.vote ~= "abstains" and index == (position or index) then seconds = math.max(seconds, ballot.seconds) end
  end
  return harder.timeout(self.voters[1].settings.timeout, seconds)
end

---Looks for the kernel's own faults, once.
function Trial:screen()
  if not self.screened then
    local fault, method = self.screening:find_fault(self.kernel, self.plan, self:limit())
    self.screened = { fault = fault, method = method }
  end
  return self.screened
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

---Runs the plan on one voter.
---@return cldrive.Ballot
function Trial:ask(position)
  local voter, abstention = self.voters[position], { voter = self.voters[position], vote = "abstains" }
  if self.first and self.first.ballots[position].vote == "abstains" then return abstention end
  if voter.job.built.failure then return voter:failed_ballot(self.plan.kernel, self.plan) end
  if not self:has_same_parameters(voter) then return abstention end

  -- A faulty kernel still shows whether the compiler crashes, where that is safe to find out.
  if not voter:is_contained() then self:screen() end
  local fault = self.screened and self.screened.fault
  if fault and (self.first or MAY_HANG[fault.reason] or not voter:is_contained() or voter:is_simulator()) then
    return abstention
  end

  local ballot = voter:run(self.plan, self:limit(position))
  if ballot.vote == "agrees" or not self.first or self:screen().fault then return ballot end
  if ballot.vote ~= "timeout" then return ballot end

  if self.screened.method then return voter:run(self.plan) end
  self.screened.fault = { reason = "timeout", message = ballot.record.message }
  return ballot
end

function Trial:collect_ballots()
  if not self.first then self:screen() end

  -- The voters that contain a fault come first, since they may find it.
  for _, is_contained in ipairs { true, false } do
    for position, voter in ipairs(self.voters) do
      if voter:is_contained() == is_contained then self.ballots[position] = self:ask(position) end
    end
  end
end

local function lacks_optional_feature(record)
  for line in (record.message .. "\n" .. (record.log or "")):gmatch("error[^\n]*") do
    for _, pattern in ipairs(OPTIONAL_FEATURES) do
      if line:find(pattern) then return true end
    end
  end
  return false
end

---Whether a voter that ran out of time may only be slow.
function Trial:may_be_slow(ballot)
  local expected = 0
  for _, other in ipairs(self:having("agrees")) do
    local seconds = other.record.kernel_ns[1] / NS_PER_SECOND
    if ballot.record.stage == "build" then
      seconds = SLOWDOWN * (other.seconds - seconds)
    elseif ballot.voter:is_simulator() and not other.voter:is_simulator() then
      -- The sanitizer is a simulator too, and a slower one.
      seconds = self:screen().method == "sanitizer" and 0 or SIMULATOR_SLOWDOWN * seconds
    elseif other.voter:is_simulator() and not ballot.voter:is_simulator() then
      seconds = 0
    else
      seconds = SLOWDOWN * seconds
    end
    expected = math.max(expected, seconds)
  end
  return expected > ballot.voter.settings.timeout
end

---Lets those abstain whose failure is no fault: a slow device, a missing feature, or an invalid source.
function Trial:excuse_failures()
  for _, ballot in ipairs(self:having("timeout")) do
    if self:may_be_slow(ballot) then ballot.vote = "abstains" end
  end
  for _, ballot in ipairs(self:having("build_failure")) do
    if lacks_optional_feature(ballot.record) or not self.reading:is_valid() then ballot.vote = "abstains" end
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

---@param ballots cldrive.Ballot[]
---@return cldrive.Excuse?
function Trial:find_nondeterminism(ballots)
  for _, ballot in ipairs(ballots) do
    for _ = 1, REPETITIONS do
      local again = ballot.voter:run(self.plan)
      local difference = again.vote == "agrees" and results.mismatches(again, ballot)[1]
      voters.release { again }
      if difference then
        local message = ("%s[%d]%s is %s and then %s in %s, from the same inputs"):format(difference.name,
          difference.index, difference.member, difference.values[2], difference.values[1], label_of(ballot))
        return { reason = "nondeterministic", message = message }
      end
    end
  end
  return nil
end

---Looks in the source for a reason why correct drivers may differ.
---@return cldrive.Excuse?
function Trial:find_dependence()
  local code = self.reading:code_of(self.kernel.name)
  local exchange = code:match("atomi?c?_%l*xchg") or code:match("atomic_[%l_]*exchange")
  local used_result = code:match("[^%s;{}][ (]*%f[%w_](atomi?c?_[%l_]+)%(")
  if (exchange or used_result) and not self.trusts_atomics then
    return { reason = "nondeterministic",
      message = ("its results may depend on the order in which work-items call %s"):format(exchange or used_result) }
  end

  local name = code:match("[%w_]*sub_group_[%w_]*") or code:match("get_num_sub_groups")
    or self.reading:device_macro(self.kernel.name)
  if not name then return nil end
  return { reason = "device_dependent", message = "its code depends on the device, by " .. name }
end

local function voters_of(ballots)
  -- A simulator builds fastest.
  local list = {}
  for _, ballot in ipairs(ballots) do
    table.insert(list, ballot.voter:is_simulator() and 1 or #list + 1, ballot.voter)
  end
  return list
end

---Looks for a reason not to blame a driver for a difference or for a failure of the run.
---@param agreeing cldrive.Ballot[]
---@param differing cldrive.Ballot[]
---@return cldrive.Excuse?
function Trial:find_excuse(agreeing, differing)
  local screened = self:screen()
  if screened.fault then return screened.fault end

  for _, ballot in ipairs(self:having("runtime_crash")) do
    local is_overrun = ballot.record.outcome == "OUT_OF_BOUNDS"
    if is_overrun and not screened.method then return { reason = "out_of_bounds", message = ballot.record.message } end
  end
  if not screened.method then table.insert(self.notes, "the kernel could not be checked for faults of its own") end

  local excuse = self.screening:find_undefined(self.kernel, self.plan, screened.method, voters_of(agreeing))
  if not differing[1] then return excuse or self:find_dependence() end
  return excuse or self:find_nondeterminism { agreeing[1], table.unpack(differing) } or self:find_dependence()
end

---Accuses those whose results differ by more than OpenCL allows, if the others are a majority.
---@param agreeing cldrive.Ballot[]
---@param differing cldrive.Ballot[]
---@return cldrive.Verdict? verdict For the case that nobody is accused.
---@return cldrive.Excuse? why
function Trial:judge_differences(agreeing, differing)
  local reference = agreeing[1]
  for _, ballot in ipairs(agreeing) do
    if ballot.voter:is_simulator() then reference = ballot end
  end

  local code, unexplained, explanation = self.reading:code_of(self.kernel.name), {}, nil
  for _, ballot in ipairs(differing) do
    local nearest = results.mismatches(ballot, reference)[1] and reference or agreeing[1]
    local found = latitude.explain(ballot, nearest, code, self.first ~= nil or self.has_hard_inputs)
    if found then explanation = explanation or { found, ballot } else table.insert(unexplained, ballot) end
  end

  if unexplained[1] and #agreeing > #differing then return set_votes(unexplained, "wrong_result") end
  if unexplained[1] and not explanation then
    return "NO_MAJORITY", { message = ("%s against %s: %s"):format(labels_of(agreeing), labels_of(differing),
      unexplained[1].mismatches[1].message) }
  end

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
    for _, ballot in ipairs(self:having(vote)) do table.insert(accused, ballot) end
  end

  local decision = { verdict = verdict, reason = why.reason, message = why.message, ballots = self.ballots,
    accused = accused, reference = self.reference, plan = self.plan, notes = self.notes,
    is_unchecked = self.screened ~= nil and not self.screened.method }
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
---@param excuse cldrive.Excuse
function Trial:set_aside(excuse)
  for _, vote in ipairs { "agrees", "differs", "runtime_crash" } do set_votes(self:having(vote), "abstains") end
  for _, ballot in ipairs(self:having("timeout")) do
    if ballot.record.stage ~= "build" then ballot.vote = "abstains" end
  end
  return self:conclude("SET_ASIDE", excuse)
end

---The excuse for a kernel that too few voters have run.
function Trial:too_few_excuse()
  local failed = self.common_failure
  for _, ballot in ipairs(self.ballots) do
    if not failed and ballot.record and ballot.vote == "abstains" then failed = ballot end
  end
  if not failed then return { reason = "unsupported", message = "fewer than two configurations can run it" } end

  local reasons = { PROGRAM_COMPILATION_FAILURE = "does_not_build", TIMEOUT = "timeout", CRASH = "crash",
    OUT_OF_BOUNDS = "out_of_bounds", UNREADABLE = "unreadable" }
  return { reason = reasons[failed.record.outcome] or "unsupported",
    message = ("%s: %s"):format(label_of(failed), failed.record.message) }
end

---@return cldrive.Decision
function Trial:decide()
  local passed = self:having("agrees")
  self.reference = passed[1]
  local fault = self.screened and self.screened.fault
  if fault then
    set_votes(self:having("build_failure"), "abstains")
    set_votes(self:having("timeout"), "abstains")
    return self:set_aside(fault)
  end

  self:excuse_failures()
  if not passed[1] or self.common_failure then return self:set_aside(self:too_few_excuse()) end

  local agreeing, differing = results.split(passed)
  self.reference = agreeing[1]
  local has_failed_run = self:having("runtime_crash")[1]
  for _, ballot in ipairs(self:having("timeout")) do
    has_failed_run = has_failed_run or ballot.record.stage ~= "build"
  end

  local excuse = (differing[1] or has_failed_run) and self:find_excuse(agreeing, differing)
  if excuse then return self:set_aside(excuse) end

  local verdict, why
  if differing[1] then verdict, why = self:judge_differences(agreeing, differing) end
  if verdict then return self:conclude(verdict, why --[[@as cldrive.Excuse]]) end

  local decision = self:conclude("AGREE", { message = "" })
  if #passed == 1 and not decision.accused[1] then return self:set_aside(self:too_few_excuse()) end
  return decision
end

local function create(context, fields)
  local self = setmetatable(fields, Trial)
  for key, value in pairs(context) do self[key] = value end
  self.ballots, self.notes = {}, {}
  return self
end

---Runs a plan on every voter, and returns the decision. Its ballots still have their outputs.
---@param context cldrive.TrialContext
---@param plan cldrive.Plan
---@param first? cldrive.Decision That of the kernel's first trial, if this is a later one.
---@return cldrive.Decision
function trials.hold(context, plan, first)
  local self = create(context, { plan = plan, first = first })
  self:collect_ballots()
  return self:decide()
end

---Returns the decision about a kernel, or a whole source, that has no plan. Only the builds can be judged.
---@param context cldrive.TrialContext
---@param name string?
---@param excuse cldrive.Excuse? Why there is no plan, if the source has built anywhere.
---@return cldrive.Decision
function trials.without_plan(context, name, excuse)
  local self = create(context, {})
  for position, voter in ipairs(self.voters) do
    local ballot = voter.job.built.failure and voter:failed_ballot(name) or { voter = voter, vote = "abstains" }
    if ballot.vote ~= "compiler_crash" then ballot.vote = "abstains" end
    self.ballots[position] = ballot
  end
  return self:set_aside(excuse or self:too_few_excuse())
end

return trials
