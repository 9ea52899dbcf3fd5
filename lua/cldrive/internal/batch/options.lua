-- The options of a batch, and the lists of devices and sizes that those options describe.
local check = require "opencl.check"
local completed = require "cldrive.internal.batch.completed"
local csv = require "cldrive.internal.batch.csv"
local drivers = require "cldrive.internal.options.drivers"
local fingerprint = require "cldrive.internal.jobs.fingerprint"
local journal = require "cldrive.internal.jobs.journal"
local options = require "cldrive.internal.options"
local pool = require "cldrive.internal.jobs.pool"
local progress = require "cldrive.internal.jobs.progress"
local sessions = require "cldrive.internal.engine.session"
local several = require "cldrive.internal.options.several"

---What `cldrive.batch` takes: the options of a run except `file` and `source`, and these.
---@class cldrive.BatchOptions: cldrive.RunOptions

local batch = {}

---A batch takes its sources from `paths`, so it has neither `file` nor `source`, nor the options for a record.
local RUN_ROWS = options.filter(options.run,
  function(row) return row.name ~= "file" and row.name ~= "source" and not row.of_record end)
local REPEATED_ROWS = several.rows("per_record", "; may be repeated")

---@type cldrive.Option[]
batch.rows = options.join({
  { name = "paths", kind = "texts", help = "files, and folders to search for `*.cl`", resume = "elsewhere" },
  { name = "from", flags = "--from", kind = "text", value = "LIST", group = "Source",
    help = "also run the paths in this file, one on each line; - is stdin", resume = "elsewhere" },
  { name = "shard", flags = "--shard", kind = "shard", value = "K/N", group = "Source",
    help = "run only the K-th of N parts, from 1; a file's part depends on its path alone", resume = "elsewhere" },
}, RUN_ROWS, REPEATED_ROWS, {
  { name = "kernel", flags = "-k --kernel", kind = "text", value = "NAME", group = "Source",
    help = "run only the kernels with this name" },
  { name = "all_devices", flags = "--all-devices", kind = "switch", group = "Device",
    help = "run on every device that -p and --devtype allow", resume = "elsewhere" },
  { name = "sizes", flags = "--sizes", kind = "several", of = "integer", value = "N,...", min = 1, max = 1 << 36,
    group = "Inputs", help = "run with each of these as both -s and -g", resume = "elsewhere" },
  { name = "save", flags = "--save", kind = "text", value = "DIR", group = "Output",
    help = "write each record's outputs to a folder of its own there" },
  { name = "format", flags = "--format", kind = "choice", choices = { "json", "csv" }, group = "Output",
    help = "JSON Lines, unless the file's name ends in .csv", resume = "ignored" },
  { name = "on_record", kind = "callback", type = "fun(record: cldrive.Record)", help = "gets each new record",
    resume = "ignored" },
}, pool.options, journal.options, progress.options)

---Checks the options that the user gave, and fills in the defaults.
---@param given cldrive.BatchOptions
---@return cldrive.BatchOptions
function batch.resolve(given)
  local settings = options.resolve(batch.rows, given)
  if settings.sizes and (given.size or given.gsize) then
    check.fail("value", "--sizes sets both -s and -g, so it cannot go with either")
  end
  if settings.all_devices and settings.device then check.fail("value", "give either --all-devices or -d, not both") end

  journal.check(settings)
  return settings
end

---Returns the format that `--format` names, or without that flag, the one that the output file's name suggests.
---@param settings { format?: string, output?: string, counts?: boolean }
---@return cldrive.LineFormat
function batch.format(settings)
  local name = settings.format
  if not name and settings.output and settings.output:lower():find("%.csv$") then name = "csv" end
  if name ~= "csv" then return journal.json end
  return settings.counts and csv.with_counts or csv
end

---Returns the values of the repeated options of one group, as a list for each option.
---@param settings table
---@param group "Inputs"|"Device"
---@return table<string, any[]>
local function repeated_values(settings, group)
  local lists = {}
  for _, row in ipairs(REPEATED_ROWS) do
    if row.group == group then lists[row.name] = settings[row.name] end
  end
  return lists
end

---Returns the sizes at which each kernel runs.
---@param settings cldrive.BatchOptions
---@return cldrive.BatchSize[]
function batch.sizes(settings)
  local lists = repeated_values(settings, "Inputs")
  if settings.sizes then
    lists.size = settings.sizes --[[@as integer[] ]]
    lists.gsize = {}
    for position, size in ipairs(lists.size) do lists.gsize[position] = { size } end
  end

  local sizes = {}
  for position, size_settings in ipairs(several.in_step(lists)) do sizes[position] = { settings = size_settings } end
  return completed.with_keys(sizes, function(size) return fingerprint.of(size.settings) end)
end

---Returns every device that a choice of platform and type allows.
---@param session cldrive.Session
---@param choice cldrive.RunOptions
---@return opencl.WorkerDevice[]
function batch.all_devices(session, choice)
  -- This raises if no device matches. An Oclgrind that is not registered as a driver is in no list of devices.
  local default = session:device(choice)
  if default.id == "oclgrind" then return { default } end

  -- A device is allowed if the worker finds it when it is asked for that device together with the choice.
  local devices = {}
  for _, device in ipairs(session:devices()) do
    local ok, found = pcall(session.device, session, options.merge(choice, { device = device.id }))
    if ok then
      table.insert(devices, found)
    elseif not (found --[[@as opencl.Error]]).no_device then
      error(found, 0)
    end
  end
  return devices
end

---Returns the devices on which each kernel runs. Raises if one that the user asked for is missing.
---@param settings cldrive.BatchOptions
---@param notes string[] Gets a line for each choice that matches several devices.
---@return cldrive.BatchDevice[]
function batch.devices(settings, notes)
  local choices = several.in_step(repeated_values(settings, "Device"))
  local session <close> = sessions.open(settings)

  local devices = {}
  for _, choice in ipairs(choices) do
    choice.sanitize = settings.sanitize
    local own_session = session:for_driver(choice.driver)
    local found
    if settings.all_devices then
      found = batch.all_devices(own_session, choice)
    else
      found = { own_session:device(choice) }
      notes[#notes + 1] = found[1].note
    end

    for _, device in ipairs(found --[[@as cldrive.BatchDevice[] ]]) do
      device.driver = choice.driver
      device.driver_identity = choice.driver and drivers.identity(choice.driver)
      table.insert(devices, device)
    end
  end
  return completed.with_keys(devices, fingerprint.device) --[[@as cldrive.BatchDevice[] ]]
end

return batch
