-- `cldrive batch`: runs every kernel of many files, at several sizes and on several devices.
--
-- The work is divided into tasks for the pool of workers. A task is one file on one device: it builds the file once,
-- and writes a record for each kernel and size.
local check = require "opencl.check"
local completed = require "cldrive.internal.batch.completed"
local engine = require "cldrive.internal.engine"
local files = require "cldrive.internal.batch.files"
local fingerprint = require "cldrive.internal.jobs.fingerprint"
local jobs = require "cldrive.internal.jobs.job"
local journal = require "cldrive.internal.jobs.journal"
local merge = require("cldrive.internal.options").merge
local operand = require "cldrive.internal.replay.operand"
local options = require "cldrive.internal.batch.options"
local planner = require "cldrive.internal.plan.planner"
local pool = require "cldrive.internal.jobs.pool"
local progress = require "cldrive.internal.jobs.progress"
local records = require "cldrive.internal.record"
local sharing = require "cldrive.internal.batch.sharing"

---@class cldrive.Record
---@field instance? integer In a batch: the file's position among all the files, from 0.
---@field size? integer In a batch: the option `size`.
---@field device_id? string In a batch: such as "0:1", which tells apart two devices with one name.
---@field saved? string In a batch with `save`: the folder that has the outputs.
---@field tag? string In a batch or a search: identifies the run, so that resuming does not repeat it.

---@class cldrive.BatchResult
---@field records? cldrive.Record[] In the order in which the runs ended. Nil with `output` or `on_record`.
---@field counts table<cldrive.Outcome, integer> The number of records with each outcome, new and resumed.
---@field written integer How many records are new.
---@field resumed integer How many valid records the resumed file had already.
---@field notes string[] What else the user should know.

local batch = {}

-- The name of a folder of saved outputs has at most this much of the kernel's name, and this much of a digest.
local FOLDER_NAME_CHARACTERS = 100
local FOLDER_DIGEST_DIGITS = 8

---@class cldrive.Batch
---@field settings table The resolved options.
---@field result cldrive.BatchResult
---@field files cldrive.BatchFile[]
---@field devices cldrive.BatchDevice[]
---@field sizes cldrive.BatchSize[]
---@field completed cldrive.Completed
---@field journal? cldrive.Journal The output file, if there is one.
---@field progress cldrive.Progress
---@field ran_a_kernel? boolean
---@field used_inputs table<any, true> The keys of `settings.args` that some kernel had a parameter for.
---@field seen_notes table<string, true> The notes of records that are in `result.notes` already.
local Batch = {}
Batch.__index = Batch

function Batch:count_outcome(record)
  local counts = self.result.counts
  counts[record.outcome] = (counts[record.outcome] or 0) + 1
end

---Handles a record of the resumed file, and returns whether it should stay in that file.
function Batch:add_earlier_record(record)
  local state = self.completed:add_earlier_record(record)
  if state == "valid" then
    self:count_outcome(record)
    self.result.resumed = self.result.resumed + 1
  end
  return state ~= "outdated"
end

---Copies a record's notes about the clock and about how the inputs were read to the result, each once for the batch.
function Batch:collect_general_notes(record)
  for _, note in ipairs(record.notes or {}) do
    local is_general = planner.is_about_input(note) or note == records.HOST_CLOCK_NOTE
    if is_general and not self.seen_notes[note] then
      self.seen_notes[note] = true
      table.insert(self.result.notes, note)
    end
  end
end

---Adds the fields that only the records of a batch have.
---@param record cldrive.Record
---@param run cldrive.BatchRun
function Batch:add_fields(record, run)
  record.instance = run.file.instance
  record.device_id = run.device and run.device.id
  record.size = (run.size or self.sizes[1]).settings.size
  record.tag = self.completed:tag(run)

  if self.settings.save and records.outputs(record)[1] then
    record.saved = ("%s/%d-%s-%s"):format(self.settings.save, record.instance,
      record.kernel:sub(1, FOLDER_NAME_CHARACTERS), fingerprint.of(record.tag):sub(1, FOLDER_DIGEST_DIGITS))
  end
end

---Saves a new record's outputs, and then gives the record to the file, the result or the callback.
---@param record cldrive.Record
---@param run cldrive.BatchRun
function Batch:add_record(record, run)
  self:add_fields(record, run)
  engine.save_and_profile(record, { profiling = self.settings.profiling, save = record.saved })
  jobs.release_outputs(record)

  if self.journal then self.journal:add(record) end
  self:count_outcome(record)
  self.result.written = self.result.written + 1
  self:collect_general_notes(record)

  if self.result.records then table.insert(self.result.records, record) end
  if self.settings.on_record then
    -- The callback may print.
    self.progress:clear()
    self.settings.on_record(record)
  end
end

---Returns the settings of a single run, in which one device and one size replace the batch's lists.
function Batch:settings_for(device, size)
  local settings = merge(self.settings, { device = device.id, driver = device.driver })
  settings.platform, settings.devtype, settings.gsize, settings.lsize = nil, nil, nil, nil
  return merge(settings, size.settings)
end

---@param built cldrive.Program
---@return cldrive.Kernel[]? kernels Those that the batch runs.
---@return cldrive.StepResult? failure Why there are none.
function Batch:select_kernels(built)
  if built.failure then return nil, built.failure end

  local name = self.settings.kernel
  if not name then return built.kernels end
  for _, kernel in ipairs(built.kernels) do
    if kernel.name == name then return { kernel } end
  end

  local message = ("%s has no kernel named '%s'"):format(built.origin.file, name)
  return nil, { outcome = "NO_KERNELS_IN_PROGRAM", message = message }
end

---@param job cldrive.Job
---@param kernel cldrive.Kernel
---@param run cldrive.BatchRun
function Batch:run_kernel(job, kernel, run)
  local settings = self:settings_for(run.device, run.size)
  settings.args = planner.inputs_of(kernel, settings.args)
  for key in pairs(settings.args or {}) do self.used_inputs[key] = true end
  self.ran_a_kernel = true

  local record = job:run(kernel.name, settings, function(built) return engine.run(built, kernel.name, settings) end)
  self:add_record(record, run)
end

function Batch:advance_progress(tasks) self.progress.done = self.progress.done + tasks end

---Runs those kernels of a task that no worker has taken yet.
---@param job cldrive.Job
---@param task cldrive.BatchTask
function Batch:run_kernels(job, task)
  local kernels = task.kernels --[[@as cldrive.Kernel[] ]]
  while task.taken < #kernels do
    task.taken = task.taken + 1
    local number = task.taken
    for _, size in ipairs(self.sizes) do
      local run = { file = task.file, source_digest = task.source_digest, device = task.device, size = size,
        kernel_number = number, kernel_count = #kernels }
      if not self.completed:has_run(run) then self:run_kernel(job, kernels[number], run) end
    end
    self:advance_progress(1 / #kernels)
  end
end

---Builds one file for one device, and runs each of its kernels at each size that has no record yet.
---@param session cldrive.Session
---@param task cldrive.BatchTask
function Batch:run_task(session, task)
  local file, device = task.file, task.device
  local program, source_digest = self.completed:read_source(file)
  local settings = self:settings_for(device, self.sizes[1])

  -- A file that cannot be read gets one record, however many devices there are.
  if program.failure then
    if not self.completed:has_whole_file(file) then
      self.completed:add_whole_file(file)
      local record = records.of_failure(program, nil, settings, program.failure)
      self:add_record(record, { file = file, source_digest = source_digest })
    end
    self:advance_progress(1)
    return
  end

  local job = jobs.start(session:for_driver(device.driver), program, settings)
  local kernels, failure = self:select_kernels(job.built)
  if not kernels then
    local record = records.of_failure(job.built, nil, settings, failure --[[@as cldrive.StepResult]])
    self:add_record(record, { file = file, source_digest = source_digest, device = device })
    self:advance_progress(1)
    return
  end

  task.program, task.source_digest, task.kernels = program, source_digest, kernels
  self:run_kernels(job, task)
end

---Joins in a task that another worker has begun, if it has enough kernels left to be worth another build.
---@param session cldrive.Session
---@param task cldrive.BatchTask
function Batch:help(session, task)
  pool.wait_until(function() return task.kernels ~= nil or task.is_done == true end)
  if not sharing.join(task) then return end

  local settings = self:settings_for(task.device, self.sizes[1])
  local job = jobs.start(session:for_driver(task.device.driver), task.program, settings)
  if task.kernels and not job.built.failure then self:run_kernels(job, task) end
end

---Returns the tasks that are not complete. They are ordered by device, since a worker may have to start a new process
---to change its device.
---@return cldrive.BatchTask[]
function Batch:remaining_tasks()
  local tasks = {}
  for _, device in ipairs(self.devices) do
    for _, file in ipairs(self.files) do
      if not self.completed:is_finished(file, device, self.sizes) then
        table.insert(tasks, { file = file, device = device, taken = 0, workers = 1 })
      end
    end
  end
  return tasks
end

function Batch:run_tasks()
  local tasks = self:remaining_tasks()
  local bar <close> = progress.create(#tasks, #self.devices > 1 and "builds" or "files", self.settings)
  self.progress = bar

  local started, running = 0, {}
  local function next_task()
    if started == #tasks then
      -- Fitting takes much longer than building, so only then are a file's kernels shared out.
      local busiest = self.settings.fit and sharing.busiest(running)
      if not busiest then return nil end
      return function(session) self:help(session, busiest) end
    end

    started = started + 1
    local task, number = tasks[started], started
    running[number] = task
    return function(session)
      self:run_task(session, task)
      task.is_done, task.program, task.kernels, running[number] = true, nil, nil, nil
    end
  end
  pool.run(self.settings, next_task, function() bar:draw() end)
end

---Warns of each `--arg` that no kernel had a parameter for, as it is probably a typing mistake.
function Batch:note_unused_inputs()
  -- After resuming, a kernel that did not run this time may have used it.
  if not self.settings.args or not self.ran_a_kernel or self.result.resumed > 0 then return end

  local unused = {}
  for key in pairs(self.settings.args) do
    if not self.used_inputs[key] then unused[key] = true end
  end
  for _, name in ipairs(check.keys(unused)) do
    table.insert(self.result.notes, ("no kernel has an argument '%s'"):format(name))
  end
end

---@param given cldrive.BatchOptions
---@return cldrive.BatchResult
function batch.run(given)
  local settings = options.resolve(given)
  for _, path in ipairs(settings.paths --[[@as string[] ]] or {}) do
    -- Without their own options and inputs, a capture's kernels would get blame that they do not deserve.
    if operand.is_capture(path) or path:find("%.jsonl$") and operand.is_capture(path:match("^(.*)/") or ".") then
      check.fail("value", "%s is a capture; cldrive replay runs each of its launches", path)
    end
  end

  local result = { counts = {}, written = 0, resumed = 0, notes = {} }
  if not settings.output and not settings.on_record then result.records = {} end

  local self = setmetatable({ settings = settings, result = result, used_inputs = {}, seen_notes = {} }, Batch)
  self.sizes = options.sizes(settings)
  self.files = files.find(settings)
  self.devices = options.devices(settings, result.notes)
  self.completed = completed.create(options.rows, settings, self.files, self.devices, self.sizes)

  if settings.output then
    local function keep(record) return self:add_earlier_record(record) end
    self.journal = journal.open(settings --[[@as any]], options.format(settings), keep)
  end
  local output <close> = self.journal

  self:run_tasks()
  if output then output:close(result.notes) end
  self:note_unused_inputs()
  return result
end

return batch
