-- What a batch has to do, and how much of it is done. Each record has a tag that says where it belongs:
--
--   FILE-DEVICE-SIZE-CONTENT-PART/PARTS
--
-- The first three are digests of its place, and "x" where it stands for every device or size. CONTENT is
-- a digest of all else that decided it. It is about the PART-th of its file's PARTS kernels.
local core = require "opencl.core"
local fingerprint = require "cldrive.internal.jobs.fingerprint"
local merge = require("cldrive.internal.options").merge
local programs = require "cldrive.internal.engine.program"

local ledger = {}

local EVERY, SHORT = "x", 12

---@class cldrive.BatchDevice: opencl.WorkerDevice
---@field key string

---@class cldrive.BatchSize
---@field key string
---@field settings { size: integer, gsize?: integer[], lsize?: integer[] }

---@class cldrive.Ledger
---@field settings cldrive.RunOptions
---@field options string Their fingerprint.
---@field device opencl.WorkerDevice Any of the batch's, for the environment that they share.
---@field known table<string, table> The files, devices and sizes by their keys.
---@field sources table<string, string> The fingerprints of the files that have earlier records.
---@field done table<string, true|table> For each place: true, or the parts that it has and their count.
local Ledger = {}
Ledger.__index = Ledger

local function place(file, device, size)
  return ("%s-%s-%s"):format(file.key, device and device.key or EVERY, size and size.key or EVERY)
end

---Reads a file, and gives what the tags need to know of it.
---@param file cldrive.BatchFile
---@return cldrive.Program
---@return string fingerprint
function Ledger:read(file)
  local info = core.file_info(file.path)
  -- A pipe might never end, and could not be read again for another device.
  local odd = info and info.kind == "other"
  local read = programs.read(merge(self.settings, { file = odd and "" or file.path }))
  if odd then read.failure.message = file.path .. " is no regular file" end
  read.origin.file = file.path
  return read, fingerprint.source(read, self.settings, self.device)
end

function Ledger:content(source, device)
  return fingerprint.of { self.options, source, device and device.driver_version }
end

---@param file cldrive.BatchFile
---@param source string What `read` gave.
---@param at { device?: cldrive.BatchDevice, size?: cldrive.BatchSize, part?: integer, parts?: integer }
---@return string
function Ledger:tag(file, source, at)
  local content = self:content(source, at.device)
  return ("%s-%s-%d/%d"):format(place(file, at.device, at.size), content, at.part or 1, at.parts or 1)
end

---Whether any output that an earlier record has saved is gone.
---@param record { saved?: string, args?: { name: string, digest?: string }[] }
---@return boolean
function Ledger:lacks_outputs(record)
  if type(record.saved) ~= "string" or not self.settings.save then return false end

  -- CSV escapes some characters of a path, but the last part has none of them.
  local folder = self.settings.save .. "/" .. record.saved:match("[^/]*$")
  if not core.file_info(folder) then return true end
  for _, arg in ipairs(type(record.args) == "table" and record.args or {}) do
    if arg.digest and not core.file_info(("%s/%s.npy"):format(folder, arg.name)) then return true end
  end
  return false
end

---Takes note of an earlier record.
---@param record { tag: string }
---@return "done"|"outdated"|"other" # "other" where it is about a file, device or size that this batch lacks.
function Ledger:recall(record)
  local file_key, device_key, size_key, content, part, parts =
    record.tag:match("^(%x+)%-(%w+)%-(%w+)%-(%x+)%-(%d+)/(%d+)$")
  local file, device, size = self.known[file_key], self.known[device_key], self.known[size_key]
  if not file or (not device and device_key ~= EVERY) or (not size and size_key ~= EVERY) then return "other" end
  self.sources[file_key] = self.sources[file_key] or select(2, self:read(file))
  if content ~= self:content(self.sources[file_key], device) then return "outdated" end
  if self:lacks_outputs(record) then return "outdated" end

  local where = place(file, device, size)
  local done = self.done[where] or { count = 0 }
  if done ~= true and not done[tonumber(part)] then
    done[tonumber(part)], done.count = true, done.count + 1
    self.done[where] = done.count == tonumber(parts) or done
  end
  return "done"
end

---Whether an earlier record covers a place or, given `part`, that one kernel there.
---@param file cldrive.BatchFile
---@param device? cldrive.BatchDevice
---@param size? cldrive.BatchSize
---@param part? integer
---@return boolean
function Ledger:has(file, device, size, part)
  local done = self.done[place(file, device, size)]
  return done == true or (done and part and done[part]) or false
end

---Whether a file needs no more work on a device.
---@param file cldrive.BatchFile
---@param device cldrive.BatchDevice
---@param sizes cldrive.BatchSize[]
---@return boolean
function Ledger:finished(file, device, sizes)
  if self:has(file) or self:has(file, device) then return true end
  for _, size in ipairs(sizes) do
    if not self:has(file, device, size) then return false end
  end
  return true
end

---Notes that a file has its one record for all devices.
---@param file cldrive.BatchFile
function Ledger:close_file(file) self.done[place(file)] = true end

---Gives each item a key, and leaves out repeats.
---@generic T
---@param items T[]
---@param digest fun(item: T): string
---@return T[]
function ledger.distinct(items, digest)
  local list, seen = {}, {}
  for _, item in ipairs(items --[[@as table[] ]]) do
    item.key = digest(item):sub(1, SHORT)
    if not seen[item.key] then list[#list + 1], seen[item.key] = item, true end
  end
  return list
end

---@param settings cldrive.RunOptions
---@param files cldrive.BatchFile[]
---@param devices cldrive.BatchDevice[]
---@param sizes cldrive.BatchSize[]
---@return cldrive.Ledger
function ledger.create(settings, files, devices, sizes)
  local known = {}
  for _, list in ipairs { files, devices, sizes } do
    for _, item in ipairs(list) do known[item.key] = item end
  end
  return setmetatable({ settings = settings, options = fingerprint.options(settings), known = known,
    device = devices[1], sources = {}, done = {} }, Ledger)
end

return ledger
