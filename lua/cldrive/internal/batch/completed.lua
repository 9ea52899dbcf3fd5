-- Keeps track of which runs of a batch are complete, so that `--resume` does only the rest.
--
-- Each record has a tag that says which run it is the result of:
--
--   FILE-DEVICE-SIZE-CONTENT-KERNEL/KERNELS
--
-- FILE, DEVICE and SIZE are digests, and together they are the record's "slot". DEVICE or SIZE is "x" if the record
-- stands for all of them, as the record of a failed build does for all sizes. CONTENT is a digest of everything else
-- that decided the result. KERNEL is the kernel's number among the KERNELS that the batch runs from the file.
local core = require "opencl.core"
local fingerprint = require "cldrive.internal.jobs.fingerprint"
local merge = require("cldrive.internal.options").merge
local programs = require "cldrive.internal.engine.program"

local completed = {}

local ALL = "x"
local KEY_DIGITS = 12
local TAG_PATTERN = "^(%x+)%-(%w+)%-(%w+)%-(%x+)%-(%d+)/(%d+)$"

---@class cldrive.BatchDevice: opencl.WorkerDevice
---@field key string A digest that stands for the device in a tag.
---@field driver? string The value of `--driver` that it belongs to.
---@field driver_identity? string A digest that changes with that driver's library.

---@class cldrive.BatchSize
---@field key string A digest that stands for the size in a tag.
---@field settings { size: integer, gsize?: integer[], lsize?: integer[] }

---What one record is about.
---@class cldrive.BatchRun
---@field file cldrive.BatchFile
---@field source_digest string The fingerprint of the file's content, from `Completed:read_source`.
---@field device? cldrive.BatchDevice Nil if the record stands for all devices.
---@field size? cldrive.BatchSize Nil if the record stands for all sizes.
---@field kernel_number? integer From 1; nil if the record stands for the whole file.
---@field kernel_count? integer

---@class cldrive.Completed
---@field settings cldrive.RunOptions
---@field options_digest string The fingerprint of the settings.
---@field any_device opencl.WorkerDevice One of the batch's devices. They all report the same environment variables.
---@field by_key table<string, table> The batch's files, devices and sizes.
---@field source_digests table<string, string> By file key, for the files that have earlier records.
---@field full_slots table<string, true> The slots that have a record for every kernel.
---@field partial_slots table<string, { count: integer, has: table<integer, true> }> The kernels that other slots have.
local Completed = {}
Completed.__index = Completed

local function slot_of(file, device, size)
  return ("%s-%s-%s"):format(file.key, device and device.key or ALL, size and size.key or ALL)
end

---Reads a file's source, and computes its fingerprint.
---@param file cldrive.BatchFile
---@return cldrive.Program program Its `failure` is set if the file cannot be read.
---@return string source_digest
function Completed:read_source(file)
  local program
  local info = core.file_info(file.path)
  if info and info.kind == "other" then
    -- A pipe might never end, and could not be read again for the next device, so it is never opened. Reading the
    -- empty path gives the failure that is needed.
    program = programs.read(merge(self.settings, { file = "" }))
    program.failure.message = file.path .. " is no regular file"
  else
    program = programs.read(merge(self.settings, { file = file.path }))
  end

  program.origin.file = file.path
  return program, fingerprint.source(program, self.settings, self.any_device)
end

---Returns the CONTENT of a tag.
function Completed:content_digest(source_digest, device)
  if not device then return fingerprint.of { self.options_digest, source_digest } end
  return fingerprint.of { self.options_digest, source_digest, device.driver_version, device.driver_identity }
end

---@param run cldrive.BatchRun
---@return string
function Completed:tag(run)
  local slot = slot_of(run.file, run.device, run.size)
  local content = self:content_digest(run.source_digest, run.device)
  return ("%s-%s-%d/%d"):format(slot, content, run.kernel_number or 1, run.kernel_count or 1)
end

---Whether any output file that an earlier record saved has been deleted since.
---@param record { saved?: string, args?: { name: string, digest?: string }[] }
---@return boolean
function Completed:lacks_outputs(record)
  if type(record.saved) ~= "string" or not self.settings.save then return false end

  -- CSV escapes some characters of a path, so only the last part of `saved` is used, which has none of them.
  local folder = self.settings.save .. "/" .. record.saved:match("[^/]*$")
  if not core.file_info(folder) then return true end

  if type(record.args) ~= "table" then return false end
  for _, arg in ipairs(record.args) do
    if arg.digest and not core.file_info(("%s/%s.npy"):format(folder, arg.name)) then return true end
  end
  return false
end

---Notes that one kernel of a slot has its record. A full slot keeps no list of kernels, which saves memory.
function Completed:add_kernel(slot, kernel_number, kernel_count)
  if self.full_slots[slot] then return end

  local kernels = self.partial_slots[slot] or { count = 0, has = {} }
  if not kernels.has[kernel_number] then
    kernels.has[kernel_number] = true
    kernels.count = kernels.count + 1
  end

  if kernels.count == kernel_count then
    self.full_slots[slot] = true
    self.partial_slots[slot] = nil
  else
    self.partial_slots[slot] = kernels
  end
end

---Checks a record of the resumed file, and counts its run as complete if the record is still valid.
---The result is "unrelated" for a record about a file, device or size that is not in this batch.
---@param record { tag: string }
---@return "valid"|"outdated"|"unrelated"
function Completed:add_earlier_record(record)
  local file_key, device_key, size_key, content, kernel_number, kernel_count = record.tag:match(TAG_PATTERN)
  local file, device, size = self.by_key[file_key], self.by_key[device_key], self.by_key[size_key]
  if not file then return "unrelated" end
  if not device and device_key ~= ALL then return "unrelated" end
  if not size and size_key ~= ALL then return "unrelated" end

  if not self.source_digests[file_key] then
    local _, source_digest = self:read_source(file)
    self.source_digests[file_key] = source_digest
  end
  if content ~= self:content_digest(self.source_digests[file_key], device) then return "outdated" end
  if self:lacks_outputs(record) then return "outdated" end

  self:add_kernel(slot_of(file, device, size), tonumber(kernel_number), tonumber(kernel_count))
  return "valid"
end

---Notes that a file has its single record for all devices, as a file that cannot be read does.
---@param file cldrive.BatchFile
function Completed:add_whole_file(file) self.full_slots[slot_of(file)] = true end

---@param file cldrive.BatchFile
---@return boolean
function Completed:has_whole_file(file) return self.full_slots[slot_of(file)] == true end

---Whether one kernel's run has a valid record in the resumed file.
---@param run cldrive.BatchRun
---@return boolean
function Completed:has_run(run)
  local slot = slot_of(run.file, run.device, run.size)
  if self.full_slots[slot] then return true end

  local kernels = self.partial_slots[slot]
  return kernels ~= nil and kernels.has[run.kernel_number] == true
end

---Whether a file needs no more work on a device.
---@param file cldrive.BatchFile
---@param device cldrive.BatchDevice
---@param sizes cldrive.BatchSize[]
---@return boolean
function Completed:is_finished(file, device, sizes)
  if self:has_whole_file(file) or self.full_slots[slot_of(file, device)] then return true end

  for _, size in ipairs(sizes) do
    if not self.full_slots[slot_of(file, device, size)] then return false end
  end
  return true
end

---Gives each device or size its `key`, and returns them without duplicates.
---@generic T
---@param items T[]
---@param digest_of fun(item: T): string
---@return T[]
function completed.with_keys(items, digest_of)
  local distinct, seen = {}, {}
  for _, item in ipairs(items --[[@as table[] ]]) do
    item.key = digest_of(item):sub(1, KEY_DIGITS)
    if not seen[item.key] then table.insert(distinct, item) end
    seen[item.key] = true
  end
  return distinct
end

---@param rows cldrive.Option[] The options of a batch.
---@param settings cldrive.RunOptions
---@param files cldrive.BatchFile[]
---@param devices cldrive.BatchDevice[]
---@param sizes cldrive.BatchSize[]
---@return cldrive.Completed
function completed.create(rows, settings, files, devices, sizes)
  local by_key = {}
  for _, list in ipairs { files, devices, sizes } do
    for _, item in ipairs(list) do by_key[item.key] = item end
  end

  return setmetatable({
    settings = settings,
    options_digest = fingerprint.options(rows, settings),
    any_device = devices[1],
    by_key = by_key,
    source_digests = {},
    full_slots = {},
    partial_slots = {},
  }, Completed)
end

return completed
