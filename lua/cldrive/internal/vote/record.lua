-- The record of a vote, and its row in a CSV file.
--
-- It is the ordinary record of one configuration's run, so it replays: that of the accused, if there is one. The
-- verdict and the other configurations' votes are added to it.
local cells = require "cldrive.internal.record.cells"
local planner = require "cldrive.internal.plan.planner"
local records = require "cldrive.internal.record"
local signature = require "cldrive.internal.vote.signature"

local vote_records = {}

---@class cldrive.VoteRecord: cldrive.Record
---@field verdict cldrive.Verdict
---@field reason? string Why the kernel is set aside, such as "data_race".
---@field explanation string The verdict in words; empty where all agree.
---@field accused string[] The labels of the configurations that are accused.
---@field configuration string The label of the one whose run this record describes.
---@field flags? string The flags that give the inputs on which the verdict rests.
---@field trials? integer How many kinds of input were judged.
---@field passed_over? integer How many others were not.
---@field mismatches? cldrive.Mismatch[] Where this run's results are not the majority's.
---@field votes cldrive.RecordedVote[]

---One configuration's part in a verdict.
---@class cldrive.RecordedVote: cldrive.Configuration
---@field vote cldrive.Vote
---@field outcome? cldrive.Outcome Nil if the kernel was not run there.
---@field message? string
---@field signature? string For a crash or a failed build: a text that all the failures from one bug share.

local HAS_SIGNATURE = { compiler_crash = true, runtime_crash = true, build_failure = true }

---@param answer cldrive.Answer
---@return cldrive.RecordedVote
local function recorded_vote(answer)
  local configuration, record = answer.voter.configuration, answer.record
  local vote = { label = configuration.label, vote = answer.vote, driver = configuration.driver,
    version = configuration.version, platform = configuration.platform, device = configuration.device,
    device_id = configuration.device_id, optimizations = configuration.optimizations }
  if not record then return vote end

  vote.outcome = record.outcome
  if record.message ~= "" then vote.message = record.message end
  if answer.mismatches then vote.message = answer.mismatches[1].message end
  if HAS_SIGNATURE[answer.vote] then vote.signature = signature.of(record) end
  return vote
end

---The answer whose run a decision's record describes.
---@param decision cldrive.Decision
---@return cldrive.Answer
local function main_answer(decision)
  local with_record, differing
  for _, answer in ipairs(decision.answers) do
    with_record = with_record or answer.record and answer
    differing = differing or answer.vote == "differs" and answer
  end
  return decision.accused[1] or differing or decision.reference or with_record or decision.answers[1]
end

---The record for a kernel that was set aside before it ran anywhere.
local function record_without_run(answer, name, decision)
  local outcomes = { endless_loop = "TIMEOUT", timeout = "TIMEOUT", barrier_divergence = "BARRIER_DIVERGENCE",
    out_of_bounds = "OUT_OF_BOUNDS", data_race = "DATA_RACE", uninitialized = "UNINITIALIZED",
    division_by_zero = "CRASH", no_kernel = "NO_KERNELS_IN_PROGRAM" }
  local failure = { outcome = outcomes[decision.reason] or "UNSUPPORTED_ARGUMENTS", message = decision.message }

  local voter = answer.voter
  local record = records.of_failure(voter.job.built, name, voter.settings, failure)
  if decision.plan then
    -- The replay must be as safe as the run that found the fault.
    record.plan = voter:own_plan(decision.plan)
    record.gsize, record.lsize = record.plan.gsize, record.plan.lsize
    record.options.check_bounds, record.options.check_races = true, true
  end
  return record
end

---@param decision cldrive.Decision
---@param name string? The kernel's.
---@return cldrive.VoteRecord
function vote_records.create(decision, name)
  local answer = main_answer(decision)
  local record = answer.record or record_without_run(answer, name, decision) --[[@as cldrive.VoteRecord]]

  record.verdict, record.reason, record.explanation = decision.verdict, decision.reason, decision.message
  record.configuration, record.mismatches = answer.voter.configuration.label, answer.mismatches
  record.trials, record.passed_over = decision.trials, decision.passed_over
  record.flags = decision.plan and planner.flags(decision.plan)
  records.add_notes(record, decision.notes)

  record.accused, record.votes = {}, {}
  for position, accused in ipairs(decision.accused) do record.accused[position] = accused.voter.configuration.label end
  for position, each in ipairs(decision.answers) do record.votes[position] = recorded_vote(each) end
  return record
end

---Returns a function that lists one field of each vote that has it, as LABEL=VALUE.
local function by_label(field)
  return function(record)
    local items = {}
    for _, vote in ipairs(record.votes) do items[#items + 1] = vote[field] and vote.label .. "=" .. vote[field] end
    return table.concat(items, " | ")
  end
end

-- Each column has its heading, and a function that gets its value unless that is the record's field of the same name.
local COLUMNS = {
  { "instance" },
  { "file" },
  { "kernel" },
  { "verdict" },
  { "accused", function(record) return table.concat(record.accused, " ") end },
  { "reason" },
  { "explanation" },
  { "votes", by_label "vote" },
  { "signatures", by_label "signature" },
  { "trials" },
  { "passed_over" },
  { "flags" },
  { "configuration" },
  { "outcome" },
  { "build_opts", function(record) return record.plan.build_options end },
  { "notes", function(record) return table.concat(record.notes or {}, "; ") end },
  { "format" },
  { "tag" },
}

local function encode(record)
  return cells.encode(#COLUMNS, function(position)
    local name, get = table.unpack(COLUMNS[position])
    if get then return get(record) end
    return record[name]
  end)
end

---Returns the fields of a record that resuming and the summary need.
local function decode(line)
  local texts, record = cells.decode(line), { votes = {} }
  if #texts ~= #COLUMNS or not line:find("^%d") then return nil end

  local row = {}
  for position, column in ipairs(COLUMNS) do row[column[1]] = texts[position] end
  for _, name in ipairs { "file", "kernel", "verdict", "reason", "outcome", "tag" } do
    if row[name] ~= "" then record[name] = row[name] end
  end

  local signatures = {}
  for label, text in (row.signatures .. " | "):gmatch("([^=]*)=(.-) | ") do signatures[label] = text end
  for label, vote in (row.votes .. " | "):gmatch("([^=]*)=(.-) | ") do
    table.insert(record.votes, { label = label, vote = vote, signature = signatures[label] })
  end
  return record
end

---@type cldrive.LineFormat
vote_records.csv = { name = "CSV", start = "^%d", encode = encode, decode = decode,
  header = cells.encode(#COLUMNS, function(position) return COLUMNS[position][1] end) }

return vote_records
