-- The options of a batch, and the devices and sizes that they ask for.
local check = require "opencl.check"
local fingerprint = require "cldrive.internal.jobs.fingerprint"
local journal = require "cldrive.internal.jobs.journal"
local ledger = require "cldrive.internal.batch.ledger"
local options = require "cldrive.internal.options"
local pool = require "cldrive.internal.jobs.pool"
local progress = require "cldrive.internal.jobs.progress"
local sessions = require "cldrive.internal.engine.session"
local several = require "cldrive.internal.options.several"

---What `cldrive.batch` takes: the options of a run but `file` and `source`, and these.
---@class cldrive.BatchOptions: cldrive.RunOptions

local batch = {}

---A batch takes its sources from `paths`, so it has neither `file` nor `source`.
local RUN_ROWS = options.filter(options.run, function(row) return row.name ~= "file" and row.name ~= "source" end)

---@type cldrive.Option[]
batch.rows = options.join({
  { name = "paths", kind = "texts", help = "files, and folders to search for `*.cl`" },
  { name = "from", flags = "--from", kind = "text", value = "LIST", group = "Source",
    help = "also run the paths in this file, one on each line; - is stdin" },
  { name = "shard", flags = "--shard", kind = "shard", value = "K/N", group = "Source",
    help = "run only the K-th of N parts, from 1; a file's part depends on its path alone" },
}, RUN_ROWS, several.rows("per_record", "; may be repeated"), {
  { name = "kernel", flags = "-k --kernel", kind = "text", value = "NAME", group = "Source",
    help = "run only the kernels with this name" },
  { name = "all_devices", flags = "--all-devices", kind = "switch", group = "Device",
    help = "run on every device that -p and --devtype allow" },
  { name = "sizes", flags = "--sizes", kind = "several", of = "integer", value = "N,...", min = 1, max = 1 << 36,
    group = "Inputs", help = "run with each of these as both -s and -g" },
  { name = "save", flags = "--save", kind = "text", value = "DIR", group = "Output",
    help = "write each record's outputs to a folder of its own there" },
  { name = "format", flags = "--format", kind = "choice", choices = { "json", "csv" }, group = "Output",
    help = "JSON Lines, unless the file's name ends in .csv" },
  { name = "on_record", kind = "callback", type = "fun(record: cldrive.Record)", help = "gets each new record" },
}, pool.options, journal.options, progress.options)

---@param given cldrive.BatchOptions
---@return cldrive.BatchOptions
function batch.settle(given)
  local settings = options.resolve(batch.rows, given)
  if given and given.sizes and (given.size or given.gsize) then
    check.fail("value", "--sizes sets both -s and -g, so it cannot go with either")
  elseif settings.all_devices and settings.device then
    check.fail("value", "give either --all-devices or -d, not both")
  end
  journal.check(settings)
  return settings
end

---@param settings { format?: string, output?: string }
---@return cldrive.LineFormat
function batch.format(settings)
  local name = settings.format or (settings.output or ""):lower():match("%.(csv)$")
  return name == "csv" and require "cldrive.internal.batch.csv" or journal.json
end

---@param settings cldrive.BatchOptions
---@return cldrive.BatchSize[]
function batch.sizes(settings)
  local lists = { size = settings.sizes or settings.size, gsize = settings.gsize, lsize = settings.lsize }
  for position, size in ipairs(settings.sizes or {} --[[@as any]]) do
    lists.gsize = lists.gsize or {}
    lists.gsize[position] = { size }
  end
  local sizes = {}
  for position, step in ipairs(several.in_step(lists)) do sizes[position] = { settings = step } end
  return ledger.distinct(sizes, function(size) return fingerprint.of(size.settings) end)
end

---Every device that a choice of platform and type allows.
---@param session cldrive.Session
---@param choice cldrive.RunOptions
---@return opencl.WorkerDevice[]
local function all_devices(session, choice)
  local best = session:device(choice)
  if best.id == "oclgrind" then return { best } end

  local devices = {}
  for _, device in ipairs(session:devices()) do
    local ok, found = pcall(session.device, session, options.merge(choice, { device = device.id }))
    if ok then
      devices[#devices + 1] = found
    elseif not (found --[[@as opencl.Error]]).no_device then
      error(found, 0)
    end
  end
  return devices
end

---Raises where one of them is missing.
---@param settings cldrive.BatchOptions
---@param notes string[] Gets a line for each choice that fits several devices.
---@return cldrive.BatchDevice[]
function batch.devices(settings, notes)
  local lists = { platform = settings.platform, device = settings.device, devtype = settings.devtype }
  local choices = several.in_step(lists --[[@as table<string, string[]>]])
  local session <close>, devices = sessions.open(settings), {}
  for _, choice in ipairs(choices) do
    choice.sanitize = settings.sanitize
    if settings.all_devices then
      local allowed = all_devices(session, choice)
      table.move(allowed, 1, #allowed, #devices + 1, devices)
    else
      local device = session:device(choice)
      devices[#devices + 1], notes[#notes + 1] = device, device.note
    end
  end
  return ledger.distinct(devices, fingerprint.device)
end

return batch
