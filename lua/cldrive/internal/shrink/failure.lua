-- The failure that a record shows, and the test of whether another source or launch still has it.
--
-- A crash or a failed build must keep its stage and its signature. What a vote has blamed on a driver must win the same
-- vote again, so that no step can bring in undefined behaviour.
local check = require "opencl.check"
local source_votes = require "cldrive.internal.vote.source_vote"
local launch = require "cldrive.internal.shrink.launch"
local options = require "cldrive.internal.options"
local programs = require "cldrive.internal.engine.program"
local analyses = require "cldrive.internal.vote.static_analysis"
local results = require "cldrive.internal.vote.results"
local signature = require "cldrive.internal.vote.signature"
local source_signature = require "cldrive.internal.engine.signature"
local tokens = require "cldrive.internal.shrink.tokens"
local trials = require "cldrive.internal.vote.trial"
local vote_records = require "cldrive.internal.vote.record"
local voters = require "cldrive.internal.vote.voter"

local failures = {}

-- A candidate may have none of these warnings, unless the original has it too.
local WARNINGS = { "implicit-function-declaration", "implicit-int", "int-conversion", "incompatible-pointer-types",
  "pointer-to-int-cast", "int-to-pointer-cast", "array-bounds", "division-by-zero", "null-dereference", "format",
  "zero-length-array", "missing-declarations", "conditional-uninitialized", table.unpack(analyses.UNDEFINED) }

local MAX_REFERENCES = 2
-- A try may take these seconds, and this many times what the original took. A smaller source is seldom slower.
-- But a vote takes a timeout for a hang only if it is ten times what the others took.
local GRACE_SECONDS, SLOWDOWN, HANG_SLOWDOWN = 2, 3, 10
local NO_OPTIMIZATION = "%s*%-cl%-opt%-disable"

---A source and a launch that have the failure.
---@class cldrive.FailingCase
---@field text string
---@field record cldrive.Record|cldrive.VoteRecord Of the run that failed. It still has its values.
---@field voter cldrive.Voter The one that made that run.
---@field kernel? cldrive.Kernel
---@field plan? cldrive.Plan Nil for a source that fails before any launch is known.
---@field reference? cldrive.Answer A run that is right, on another configuration.

---@class cldrive.Failure
---@field session cldrive.Session
---@field original cldrive.Record|cldrive.VoteRecord
---@field settings table Of a single run, without its source and device.
---@field suspect cldrive.Configuration
---@field references cldrive.Configuration[] Empty where the suspect alone shows the failure.
---@field vote? cldrive.Vote What the suspect was accused of, if there are references.
---@field warnings? string[] Those that a candidate must be free of. Nil if libclang refuses the original.
---@field why_not string Why the last try did not have the failure.
local Failure = {}
Failure.__index = Failure

local function has_difference(vote) return vote == "wrong_result" or vote == "differs" end

---Whether a record has the outcome, the stage and the signature of the original.
function Failure:is_same(record)
  local original = self.original
  self.why_not = record.outcome == "PASS" and "the kernel passes" or ("%s: %s"):format(record.outcome, record.message)
  if record.outcome ~= original.outcome or record.stage ~= original.stage then return false end

  local function first_finding(each) return each.findings and each.findings[1] and each.findings[1].kind end
  return signature.of(record) == signature.of(original) and first_finding(record) == first_finding(original)
end

---Runs the suspect alone.
---@return cldrive.Answer?
function Failure:ask_suspect(settings, plan)
  local voter = voters.create(self.session, self.suspect, settings)
  if voter.job.built.failure then return voter:failed_answer(self.original.plan.kernel, plan) end

  self.why_not = "the source builds"
  if not plan or not voter:kernel(plan.kernel) then return nil end
  return voter:run(plan, settings.timeout)
end

---A quick test that most candidates fail, which saves a whole vote on them.
function Failure:may_have_failure(settings, plan)
  -- A hang is slow to see, so it is looked for only once.
  if self.vote == "timeout" then return true end

  local answer = self:ask_suspect(settings, plan)
  if not answer or not self:is_same(answer.record) then return false end
  if not has_difference(self.vote) then return true end

  self.why_not = "the results agree"
  local voter = voters.create(self.session, self.references[1], settings)
  local reference = voter:kernel(plan.kernel) and voter:run(plan, settings.timeout)
  local differs = reference and reference.vote == "agrees" and results.mismatches(answer, reference)[1] ~= nil
  voters.release { answer, reference }
  return differs
end

---@return cldrive.FailingCase?
function Failure:run_vote(settings, plan)
  local voting = table.move(self.references, 1, #self.references, 1, {})
  table.insert(voting, self.suspect)
  local context = source_votes.open(self.session, voting, settings):context(plan.kernel)
  if not context.kernel then return nil end

  context.run_limit, context.has_hard_inputs = settings.timeout, self.original.trials ~= 1
  local decision = trials.run(context, plan)
  local answer = decision.answers[#voting]
  self.why_not = ("the verdict is %s: %s"):format(decision.verdict, decision.message)

  local is_odd_one = answer.vote == self.vote or (has_difference(self.vote) and decision.verdict == "NO_MAJORITY")
  for position = 1, #self.references do is_odd_one = is_odd_one and decision.answers[position].vote == "agrees" end
  if not is_odd_one or decision.is_unchecked or not self:is_same(answer.record) then return nil end
  return { record = vote_records.create(decision, plan.kernel), voter = answer.voter, reference = decision.reference }
end

---Parses a candidate, and returns its kernel. Returns false if it has a new error or warning.
---@return cldrive.Kernel|false|nil kernel Nil if that is not known.
function Failure:parse(program)
  if not self.warnings then return nil end

  local errors, source = analyses.create(program):errors(self.warnings)
  self.why_not = errors[1] or "the source no longer has the kernel"
  if not source then return false end

  local name = self.original.plan.kernel
  for _, kernel in ipairs(source_signature.kernels(source)) do
    if kernel.name == name or not name then return kernel end
  end
  return false
end

---Returns the failing case if a source has the failure with a launch.
---@param text string
---@param plan cldrive.Plan? It may have inputs for parameters that the kernel has lost.
---@return cldrive.FailingCase?
function Failure:try(text, plan)
  if not text:find(self.original.plan.kernel or "%S") then return nil end
  if self.warnings and not tokens.are_balanced(text) then return nil end

  local settings = options.merge(self.settings, { source = text })
  local program = programs.read(settings)
  if program.failure then return nil end

  local kernel = self:parse(program)
  if kernel == false then return nil end
  if plan and kernel then
    plan = launch.adapt(plan, kernel)
    if not plan then return nil end
  end

  local case
  if not self.references[1] then
    local answer = self:ask_suspect(settings, plan)
    case = answer and self:is_same(answer.record) and { record = answer.record, voter = answer.voter } or nil
  elseif self:may_have_failure(settings, plan) then
    case = self:run_vote(settings, plan)
  end
  if not case then return nil end

  case.text, case.plan = text, plan
  case.kernel = case.voter:kernel(self.original.plan.kernel) or kernel
  return case
end

---Whether the failure comes before the kernel runs, so that its inputs do not matter.
---@return boolean
function Failure:is_in_compiler()
  return self.original.stage == "build" or self.original.outcome == "PROGRAM_COMPILATION_FAILURE"
end

---Shortens the timeout to what the original needs, since a step can make a loop endless.
---@param seconds number What a run takes that does not hang.
function Failure:limit_time(seconds)
  local slowdown = self.original.outcome == "TIMEOUT" and HANG_SLOWDOWN or SLOWDOWN
  local limit, timeout = GRACE_SECONDS + slowdown * seconds, self.settings.timeout
  if timeout == 0 or limit < timeout then self.settings.timeout = limit end
end

---The warnings that a source does not have, or nil if it has an error.
local function absent_warnings(program)
  local analysis = analyses.create(program)
  if not analysis:errors(WARNINGS)[1] then return WARNINGS end
  if analysis:errors({})[1] then return nil end

  local absent = {}
  for _, warning in ipairs(WARNINGS) do
    if not analysis:errors({ warning })[1] then table.insert(absent, warning) end
  end
  return absent
end

local VOTE_FIELDS = { label = "string", vote = "string", driver = "string", platform = "string", device_id = "string",
  optimizations = "boolean" }

---Returns the vote of the configuration that a vote's record describes, and those that agree with the majority.
---@param record cldrive.VoteRecord
local function read_votes(record)
  local own, agreeing = nil, {}
  for position, vote in ipairs(check.type(record.votes, "table", "the record's votes")) do
    check.type(vote, "table", ("votes[%d]"):format(position))
    for key, type in pairs(VOTE_FIELDS) do check.type(vote[key], type, ("votes[%d].%s"):format(position, key)) end

    -- A simulator builds fastest, so it comes first.
    if vote.vote == "agrees" then table.insert(agreeing, vote.platform == "Oclgrind" and 1 or #agreeing + 1, vote) end
    if vote.label == record.configuration then own = vote end
  end
  return own, table.move(agreeing, 1, math.min(#agreeing, MAX_REFERENCES), 1, {})
end

local function needs_references(vote) return vote ~= "agrees" and vote ~= "abstains" and vote ~= "compiler_crash" end

---Whether a record shows anything that can be shrunk.
---@param record cldrive.Record|cldrive.VoteRecord
---@return boolean
function failures.is_failure(record)
  if not record.verdict then return record.outcome ~= "PASS" end
  return record.verdict ~= "AGREE" and record.verdict ~= "TOO_SENSITIVE" and record.verdict ~= "SET_ASIDE"
end

---@param record cldrive.Record|cldrive.VoteRecord
local function check_can_shrink(record)
  if record.plan.program then
    check.fail("value", "the record's program is a binary or is linked from several sources, so it cannot be shrunk")
  elseif record.outcome == "MISMATCH" then
    check.fail("value", "a smaller kernel would have other results than the expected ones; "
      .. "to shrink a wrong result, let cldrive vote find it, and give its record")
  elseif record.outcome == "UNREADABLE" or record.outcome == "INVALID_DYNAMIC_PARAMS" then
    check.fail("value", "the record shows bad input, and no failure of a kernel or a driver: %s", record.message)
  elseif record.outcome == "PASS" and not failures.is_failure(record) then
    check.fail("value", "the record shows no failure to shrink: its %s", record.verdict
      and "verdict is " .. tostring(record.verdict) or "outcome is PASS; a wrong result needs a record of cldrive vote")
  end
end

---Returns a record's failure, and its source with the includes written in.
---@param session cldrive.Session
---@param record cldrive.Record|cldrive.VoteRecord
---@param given { driver?: string, device?: string, platform?: string, timeout?: number, debug?: boolean }
---@return cldrive.Failure
---@return string text
function failures.of_record(session, record, given)
  check_can_shrink(record)
  record.message = check.type(record.message or "", "string", "the record's message")
  local plan, recorded = record.plan, options.for_record(record.options or {}, true)
  local program = programs.read { file = plan.file, source = not plan.file and plan.source or nil,
    build_options = plan.build_options }
  if not program.unit then check.fail("io", "%s", program.failure.message) end

  local self = setmetatable({ session = session, original = record, references = {}, why_not = "" }, Failure)
  local suspect = { label = record.configuration or record.device or "the device", driver = recorded.driver,
    platform = record.platform, device_id = record.device, optimizations = true }
  self.suspect = suspect --[[@as cldrive.Configuration]]
  local build_options = program.unit.options

  if record.votes then
    local own, agreeing = read_votes(record --[[@as cldrive.VoteRecord]])
    if own and needs_references(own.vote) and agreeing[1] then
      self.suspect, self.references, self.vote = options.merge(own), agreeing, own.vote
      if not own.optimizations then build_options = build_options:gsub(NO_OPTIMIZATION, "", 1) end
    end
  end
  if given.driver or given.device or given.platform then
    self.suspect.driver, self.suspect.platform, self.suspect.device_id = given.driver, given.platform, given.device
  end

  self.settings = options.resolve(options.run, options.merge(recorded, { build_options = build_options,
    seed = plan.seed, timeout = given.timeout, debug = given.debug, cache = false }))
  self.settings.runs, self.settings.expect = nil, nil
  self.warnings = absent_warnings(program)
  return self, (program.unit.text:gsub("%f[^\n%z]#line [^\n]*\n", ""))
end

return failures
