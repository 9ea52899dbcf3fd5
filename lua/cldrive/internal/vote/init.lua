-- `cldrive vote`: runs every kernel of many files on every configuration, and names the odd one out.
--
-- It is a batch whose task is one file. Each of the pool's sessions has a worker for each driver.
local core = require "opencl.core"
local check = require "opencl.check"
local completed = require "cldrive.internal.batch.completed"
local configurations = require "cldrive.internal.vote.configurations"
local drivers = require "cldrive.internal.options.drivers"
local source_votes = require "cldrive.internal.vote.source_vote"
local fingerprint = require "cldrive.internal.jobs.fingerprint"
local journal = require "cldrive.internal.jobs.journal"
local options = require "cldrive.internal.options"
local planner = require "cldrive.internal.plan.planner"
local pool = require "cldrive.internal.jobs.pool"
local progress = require "cldrive.internal.jobs.progress"
local records = require "cldrive.internal.record"
local sources = require "cldrive.internal.vote.sources"
local summary = require "cldrive.internal.vote.summary"
local trials = require "cldrive.internal.vote.trial"
local vote_options = require "cldrive.internal.vote.options"
local vote_records = require "cldrive.internal.vote.record"
local voters = require "cldrive.internal.vote.voter"

---@class cldrive.VoteResult
---@field records? cldrive.VoteRecord[] In the order in which the votes ended. Nil with `output` or `on_record`.
---@field configurations cldrive.Configuration[]
---@field counts table<cldrive.Verdict, integer> The number of records with each verdict, new and resumed.
---@field reasons table<string, integer> The number of kernels that were set aside for each reason.
---@field votes table<string, table<cldrive.Vote, integer>> For each configuration's label, how often it voted each way.
---@field groups cldrive.FailureGroup[]
---@field written integer How many records are new.
---@field resumed integer How many valid records the resumed file had already.
---@field notes string[] What else the user should know.

local vote = {}

-- To batch/completed.lua, all the configurations together are one device, and there is one size. These are their keys.
local DEVICE_KEY, SIZE_KEY = "vote", "size"

---@class cldrive.VoteRun
---@field settings table
---@field result cldrive.VoteResult
---@field groups table<string, cldrive.FailureGroup>
---@field device cldrive.BatchDevice
---@field size cldrive.BatchSize
---@field completed cldrive.Completed
---@field journal? cldrive.Journal
---@field progress cldrive.Progress
---@field used_inputs? table<any, true> The keys of `settings.args` that some kernel has had a parameter for.
local Vote = {}
Vote.__index = Vote

---Handles a record of the resumed file, and returns whether it should stay in that file.
function Vote:add_earlier_record(record)
  if type(record.verdict) ~= "string" or type(record.votes) ~= "table" then return true end

  local state = self.completed:add_earlier_record(record)
  if state == "valid" then
    summary.add(self.result, record, self.groups)
    self.result.resumed = self.result.resumed + 1
  end
  return state ~= "outdated"
end

---@param record cldrive.VoteRecord
---@param run cldrive.BatchRun
function Vote:add_record(record, run)
  record.instance, record.tag = run.file.instance, self.completed:tag(run)
  if self.journal then self.journal:add(record) end
  local is_new = summary.add(self.result, record, self.groups)
  self.result.written = self.result.written + 1

  if self.result.records then table.insert(self.result.records, record) end
  if self.settings.on_record then
    -- The callback may print.
    self.progress:clear()
    self.settings.on_record(record, is_new)
  end
end

---The record of a file that cannot be read.
local function unreadable_record(program, settings)
  local record = records.of_failure(program, nil, settings, program.failure) --[[@as cldrive.VoteRecord]]
  record.verdict, record.reason, record.explanation = "SET_ASIDE", "unreadable", record.message
  record.accused, record.votes = {}, {}
  return record
end

---Returns the names of the kernels to vote on, or else an exclusion if the source has built anywhere.
---@param source_vote cldrive.SourceVote
local function select_kernels(source_vote)
  local names, wanted = source_vote:kernel_names(), source_vote.settings.kernel
  if not wanted or not names[1] then return names end

  for _, name in ipairs(names) do
    if name == wanted then return { name } end
  end
  return {}, { reason = "no_kernel", message = ("it has no kernel named '%s'"):format(wanted) }
end

---Votes on one kernel. A plain Lua error is a bug in cldrive, and must not end a vote on thousands.
---@param source_vote cldrive.SourceVote
---@param name string
---@return cldrive.Decision
function Vote:decide(source_vote, name)
  local context = source_vote:context(name)
  self.used_inputs = self.used_inputs or {}
  for key in pairs(planner.inputs_of(context.kernel, self.settings.args) or {}) do self.used_inputs[key] = true end

  local ok, decision = pcall(source_vote.decide, source_vote, name)
  if ok then return decision end

  check.raise_if_interrupted(decision)
  if core.is_error(decision) then error(decision, 0) end
  local exclusion = { reason = "unsupported", message = "internal error in cldrive: " .. tostring(decision) }
  return trials.without_plan(context, name, exclusion)
end

---@param session cldrive.Session
---@param file cldrive.VoteFile
function Vote:run_task(session, file)
  local program, source_digest = self.completed:read_source(file)
  local whole_file = { file = file, source_digest = source_digest, device = self.device }
  if program.failure then
    local settings = configurations.settings(self.result.configurations[1], self.settings)
    self:add_record(unreadable_record(program, settings), whole_file)
    self.progress.done = self.progress.done + 1
    return
  end

  local source_vote = source_votes.open(session, self.result.configurations, sources.settings(file, self.settings))
  local names, exclusion = select_kernels(source_vote)
  if not names[1] then
    self:add_record(vote_records.create(trials.without_plan(source_vote:context(), nil, exclusion)), whole_file)
    self.progress.done = self.progress.done + 1
  end

  for number, name in ipairs(names) do
    local run = options.merge(whole_file, { size = self.size, kernel_number = number, kernel_count = #names })
    if not self.completed:has_run(run) then
      local decision = self:decide(source_vote, name)
      voters.release(decision.answers)
      self:add_record(vote_records.create(decision, name), run)
    end
    self.progress.done = self.progress.done + 1 / #names
  end
end

---@param all_files cldrive.BatchFile[]
function Vote:run_tasks(all_files)
  local tasks = {}
  for _, file in ipairs(all_files) do
    if not self.completed:is_finished(file, self.device, { self.size }) then table.insert(tasks, file) end
  end
  local bar <close> = progress.create(#tasks, "files", self.settings)
  self.progress = bar

  local started = 0
  local function next_task()
    if started == #tasks then return nil end
    started = started + 1
    local file = tasks[started]
    return function(session) self:run_task(session, file) end
  end
  local pool_settings = options.merge(self.settings, { driver = self.result.configurations[1].driver })
  pool.run(pool_settings, next_task, function() bar:draw() end)
end

---Warns of each `--arg` that no kernel had a parameter for, as it is probably a typing mistake.
function Vote:note_unused_inputs()
  if not self.used_inputs or self.result.resumed > 0 then return end
  for key in pairs(self.settings.args or {}) do
    if not self.used_inputs[key] then
      table.insert(self.result.notes, ("no kernel has an argument '%s'"):format(key))
    end
  end
end

---Returns the configurations as one device, whose version changes with anything else that can change a verdict.
---@param list cldrive.Configuration[]
---@return cldrive.BatchDevice
local function as_one_device(list, settings)
  local parts, environments = { settings.size, settings.gsize or {}, settings.lsize or {} }, {}
  table.insert(parts, { ulp = settings.ulp, rtol = settings.rtol, atol = settings.atol })
  for _, configuration in ipairs(list) do
    table.insert(parts, { configuration.label, configuration.device, configuration.version,
      configuration.optimizations, drivers.identity(configuration.driver) })
    environments[#environments + 1] = configuration.environment
  end
  return { key = DEVICE_KEY, driver_version = fingerprint.of(parts), build_environment = table.concat(environments) }
end

---@param given cldrive.VoteOptions
---@return cldrive.VoteResult
function vote.run(given)
  local settings = options.resolve(vote_options.rows, given)
  -- These have defaults, which must not replace what a record says.
  given = given or {}
  settings.overrides = { size = given.size and settings.size, seed = given.seed and settings.seed }
  journal.check(settings)
  local all_files = sources.find(settings)

  local result = { counts = {}, reasons = {}, votes = {}, groups = {}, written = 0, resumed = 0, notes = {} }
  result.configurations = configurations.find(settings, result.notes)
  if not settings.output and not settings.on_record then result.records = {} end

  local self = setmetatable({ settings = settings, result = result, groups = {}, size = { key = SIZE_KEY },
    device = as_one_device(result.configurations, settings) }, Vote)
  self.completed = completed.create(vote_options.rows, settings, all_files, { self.device }, { self.size })
  sources.add_records(self.completed)
  if settings.output then
    local function keep(record) return self:add_earlier_record(record) end
    self.journal = journal.open(settings, vote_options.format(settings), keep)
  end
  local output <close> = self.journal

  self:run_tasks(all_files)
  if output then output:close(result.notes) end
  self:note_unused_inputs()
  return result
end

return vote
