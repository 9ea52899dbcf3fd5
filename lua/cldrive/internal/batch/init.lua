-- Every kernel of many files, over several sizes and devices.
local check = require "opencl.check"
local engine = require "cldrive.internal.engine"
local files = require "cldrive.internal.batch.files"
local fingerprint = require "cldrive.internal.jobs.fingerprint"
local job = require "cldrive.internal.jobs.job"
local merge = require("cldrive.internal.options").merge
local journal = require "cldrive.internal.jobs.journal"
local ledger = require "cldrive.internal.batch.ledger"
local options = require "cldrive.internal.batch.options"
local planner = require "cldrive.internal.plan.planner"
local pool = require "cldrive.internal.jobs.pool"
local progress = require "cldrive.internal.jobs.progress"
local records = require "cldrive.internal.record"

---@class cldrive.Record
---@field instance? integer In a batch: the file's place among all the files, from 0.
---@field size? integer In a batch: the option `size`.
---@field device_id? string In a batch: such as "0:1", which tells apart two devices with one name.
---@field saved? string In a batch with `save`: the folder that has the outputs.
---@field tag? string In a batch or a search: what resuming knows the record by.

---@class cldrive.BatchResult
---@field records? cldrive.Record[] In the order that they ended, unless `output` or `on_record` took them.
---@field counts table<cldrive.Outcome, integer> Earlier records of this batch count too.
---@field written integer How many records are new.
---@field resumed integer How many were there already.
---@field notes string[] What else the user should know.

local batch = {}

local Batch = {}
Batch.__index = Batch

function Batch:count(record, how)
  local result = self.result
  result.counts[record.outcome], result[how] = (result.counts[record.outcome] or 0) + 1, result[how] + 1
end

function Batch:recall(record)
  local state = self.ledger:recall(record)
  if state == "done" then self:count(record, "resumed") end
  return state ~= "outdated"
end

---Passes on each note about how an input was read, once for the whole batch.
function Batch:note_inputs(record)
  for _, note in ipairs(record.notes or {}) do
    if planner.is_about_input(note) and not self.noted[note] then
      self.noted[note] = true
      table.insert(self.result.notes, note)
    end
  end
end

function Batch:emit(record, task, at)
  record.instance, record.device_id = task.file.instance, at.device and at.device.id
  record.size = (at.size or self.sizes[1]).settings.size
  record.tag = self.ledger:tag(task.file, task.source, at)
  if self.settings.save and records.outputs(record)[1] then
    record.saved = ("%s/%d-%s-%s"):format(self.settings.save, record.instance, record.kernel:sub(1, 100),
      fingerprint.of(record.tag):sub(1, 8))
  end
  job.strip(engine.save_and_profile(record, { profiling = self.settings.profiling, save = record.saved }))
  if self.journal then self.journal:add(record) end
  self:count(record, "written")
  self:note_inputs(record)
  if self.result.records then table.insert(self.result.records, record) end
  if not self.settings.on_record then return end
  self.progress:clear()
  self.settings.on_record(record)
end

---The settings of a single run on a device.
function Batch:settings_for(device, size)
  local settings = merge(self.settings, { device = device.id })
  settings.platform, settings.devtype, settings.gsize, settings.lsize = nil, nil, nil, nil
  return merge(settings, size.settings)
end

---The kernels to run, or why there are none.
function Batch:kernels_of(built)
  local name = self.settings.kernel
  if built.failure or not name then return built.kernels, built.failure end
  for _, kernel in ipairs(built.kernels) do
    if kernel.name == name then return { kernel } end
  end
  local message = ("%s has no kernel named '%s'"):format(built.origin.file, name)
  return nil, { outcome = "NO_KERNELS_IN_PROGRAM", message = message }
end

function Batch:run_kernels(work, kernels, task)
  for part, kernel in ipairs(kernels) do
    for _, size in ipairs(self.sizes) do
      if not self.ledger:has(task.file, task.device, size, part) then
        local settings = self:settings_for(task.device, size)
        settings.args, self.ran = planner.inputs_of(kernel, settings.args), true
        for key in pairs(settings.args or {}) do self.used[key] = true end
        local function run(built) return engine.run(built, kernel.name, settings) end
        local at = { device = task.device, size = size, part = part, parts = #kernels }
        self:emit(work:run(kernel.name, settings, run), task, at)
      end
    end
    self.progress.done = self.progress.done + 1 / #kernels
  end
end

---Does one file on one device.
function Batch:run_task(session, task)
  local read, source = self.ledger:read(task.file)
  local settings, failed = self:settings_for(task.device, self.sizes[1]), nil
  task.source = source
  if not read.failure then
    local work = job.start(session, read, settings)
    local kernels, failure = self:kernels_of(work.built)
    if not failure then return self:run_kernels(work, kernels, task) end
    failed = records.of_failure(work.built, nil, settings, failure)
  elseif not self.ledger:has(task.file) then
    self.ledger:close_file(task.file)
    failed = records.of_failure(read, nil, settings, read.failure)
  end
  if failed then self:emit(failed, task, { device = not read.failure and task.device or nil }) end
  self.progress.done = self.progress.done + 1
end

---What is left to do. One device comes after another, as a worker may need a new process to change.
function Batch:tasks()
  local tasks = {}
  for _, device in ipairs(self.devices) do
    for _, file in ipairs(self.files) do
      if not self.ledger:finished(file, device, self.sizes) then
        tasks[#tasks + 1] = { file = file, device = device }
      end
    end
  end
  return tasks
end

function Batch:run()
  local tasks, taken = self:tasks(), 0
  local bar <close> = progress.create(#tasks, #self.devices > 1 and "builds" or "files", self.settings)
  self.progress = bar
  pool.run(self.settings, function()
    taken = taken + 1
    local task = tasks[taken]
    return task and function(session) self:run_task(session, task) end
  end, function() bar:draw() end)
end

function Batch:add_notes()
  local result, unused = self.result, {}
  for key in pairs(self.ran and result.resumed == 0 and self.settings.args or {}) do
    unused[key] = not self.used[key] or nil
  end
  for _, name in ipairs(check.keys(unused)) do
    table.insert(result.notes, ("no kernel has an argument '%s'"):format(name))
  end
end

---@param given cldrive.BatchOptions
---@return cldrive.BatchResult
function batch.run(given)
  local settings = options.settle(given)
  local result = { counts = {}, written = 0, resumed = 0, notes = {},
    records = not settings.output and not settings.on_record and {} or nil }
  local self = setmetatable({ settings = settings, result = result, used = {}, noted = {},
    sizes = options.sizes(settings), files = files.find(settings) }, Batch)
  self.devices = options.devices(settings, result.notes)
  self.ledger = ledger.create(settings, self.files, self.devices, self.sizes)
  local output <close> = settings.output
    and journal.open(settings --[[@as any]], options.format(settings), function(record) return self:recall(record) end)
  self.journal = output
  self:run()
  if output then output:close(result.notes) end
  self:add_notes()
  return result
end

return batch
