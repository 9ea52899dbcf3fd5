-- The spool: the folder DIR/unfinished, which the layer (lib/layer) writes while the application runs. It holds:
--
--   totals        the counters of store_totals in lib/layer/store.h
--   kernels/KEY   those of kernel_counters, followed by the kernel's name
--   journal       a JSON object on each line; see ENTRIES
--   data/DIGEST   bytes under their digest: memory, a binary, or the JSON that describes a build
--   trace         a line for each command that has ended; see trace.lua
--   reserve       room on the disk, which is given up to write the records
local core = require "opencl.core"
local check = require "opencl.check"
local operand = require "cldrive.internal.replay.operand"
local schema = require "cldrive.internal.record.schema"

local spool = {}

local TOTALS = { "processes", "used_bytes", "stopped", "launches", "chosen", "builds", "build_ns", "transfers",
  "transfer_ns", "false_times", "other_loaders" }
local KERNEL_COUNTERS = { "launches", "timed", "estimated", "device_ns", "latest" }
local COUNTER_BYTES = 8
local RESERVE_BYTES = 128 << 10
local MAX_DATA_BYTES = 1 << 38

---The value of `stopped` when the limit was reached. Any other but 0 is an errno.
spool.STOPPED_BY_LIMIT = 1 << 32

-- The entries of the journal, by their "event". A launch's inputs are in its "launch", and what became of it is in a
-- later entry with the same id.
local SIZES, DIGESTS = { "integer" }, { "string" }
local ENTRIES = {
  launch = {
    id = "integer", kernel = "string", key = "string", number = "integer",
    ["device?"] = "string", ["platform?"] = "string", ["driver?"] = "string",
    gsize = SIZES, ["lsize?"] = SIZES, ["offset?"] = SIZES, ["required_size?"] = SIZES,
    ["source?"] = "string", ["binary?"] = "string", ["il?"] = "string", ["options?"] = "string",
    args = { {
      size = "integer", ["bytes?"] = "string",
      ["memory?"] = { region = "integer", origin = "integer", size = "integer" },
      ["sampler?"] = { normalized = "boolean", addressing = "string", filter = "string" },
      ["parameter?"] = { type = "string", space = "string", access = "string", ["name?"] = "string" },
    } },
    regions = { {
      size = "integer", ["image?"] = { kind = "string", order = "string", type = "string", shape = SIZES },
    } },
    ["data?"] = DIGESTS, ["read_error?"] = "integer",
  },
  result = {
    id = "integer", ["data?"] = DIGESTS, ["kernel_ns?"] = "integer",
    ["read_error?"] = "integer", ["launch_error?"] = "integer", ["disturbed?"] = "boolean",
  },
  refused = { id = "integer" },
  skipped = { id = "integer", kernel = "string", reason = "string" },
  command_buffers = {},
}

local BUILD = {
  ["link_options?"] = "string",
  units = { {
    text = "string", options = "string", ["folder?"] = "string", ["has_unknown_headers?"] = "boolean",
    includes = { { path = "string", text = "string", ["embedded?"] = "boolean" } },
  } },
}

---@class cldrive.Spool
---@field path string
local Spool = {}
Spool.__index = Spool

---@param folder string The capture's.
---@return cldrive.Spool
function spool.create(folder)
  local self = setmetatable({ path = folder .. "/" .. operand.UNFINISHED_FOLDER }, Spool)
  core.make_folder(self.path .. "/kernels")
  core.make_folder(self.path .. "/data")
  core.write_file(self.path .. "/totals", ("\0"):rep(COUNTER_BYTES * #TOTALS))
  core.write_file(self.path .. "/journal", "")
  core.write_file(self.path .. "/trace", "")

  -- On a disk that is nearly full already, the application must run all the same.
  if not pcall(core.write_file, self.path .. "/reserve", ("\0"):rep(RESERVE_BYTES)) then self:free_reserve() end
  return self
end

---@param folder string The capture's.
---@return cldrive.Spool
function spool.open(folder)
  local path = folder .. "/" .. operand.UNFINISHED_FOLDER
  if not core.file_info(path) then check.fail("value", "%s holds no unfinished capture", folder) end
  return setmetatable({ path = path }, Spool)
end

function Spool:free_reserve() core.remove(self.path .. "/reserve") end

---@return table counters Integers, by their names.
---@return string rest What follows them in the file.
local function read_counters(path, names)
  local bytes, counters = core.read_file(path), {}
  if #bytes < COUNTER_BYTES * #names then check.fail("io", "%s is cut short: the folder is damaged", path) end
  for position, name in ipairs(names) do
    counters[name] = math.max(0, (string.unpack("=i8", bytes, COUNTER_BYTES * (position - 1) + 1)))
  end
  return counters, bytes:sub(COUNTER_BYTES * #names + 1)
end

---@return table<string, integer>
function Spool:totals() return (read_counters(self.path .. "/totals", TOTALS)) end

---The counters and the `name` of each kernel and build, by its key.
---@return table<string, table>
function Spool:kernels()
  local kernels = {}
  for _, key in ipairs(core.list_folder(self.path .. "/kernels")) do
    local counters, name = read_counters(self.path .. "/kernels/" .. key, KERNEL_COUNTERS)
    counters.name = name
    kernels[key] = counters
  end
  return kernels
end

local function decode_entry(line)
  local entry = check.type(core.json_decode(line), "table", "an entry")
  if not ENTRIES[entry.event] then check.fail("value", "an entry is of no known kind") end
  return schema.check(entry, ENTRIES[entry.event], "the entry")
end

---The journal's entries by their event, each list in the order of the launches.
---@return table<string, table[]> entries
---@return integer damaged How many lines could not be read, as happens when a disk fills or a process is killed.
function Spool:journal()
  local entries, damaged = {}, 0
  for event in pairs(ENTRIES) do entries[event] = {} end

  local file <close> = core.open_file(self.path .. "/journal", "r")
  for line in function() return file:line() end do
    if line ~= "\n" then
      local ok, entry = pcall(decode_entry, line)
      if ok then
        table.insert(entries[entry.event], entry)
      else
        check.raise_if_interrupted(entry)
        damaged = damaged + 1
      end
    end
  end

  table.sort(entries.launch, function(a, b) return a.id < b.id end)
  return entries, damaged
end

---@param digest string
---@return string
function Spool:data_path(digest)
  if not digest:find("^%x+$") then check.fail("io", "the journal is damaged: '%s' is no digest", digest) end
  return self.path .. "/data/" .. digest
end

---The bytes with a digest, or nil if the layer did not store them. Raises if they are damaged.
---@param digest string
---@return string?
function Spool:data(digest)
  local path = self:data_path(digest)
  if not core.file_info(path) then return nil end

  local bytes = core.read_file(path, MAX_DATA_BYTES)
  if core.digest(bytes) ~= digest then check.fail("io", "%s is damaged", path) end
  return bytes
end

---As `data`, but it raises if the bytes are missing too.
---@param digest string
---@return string
function Spool:needed_data(digest)
  local bytes = self:data(digest)
  if not bytes then check.fail("io", "%s is missing", self:data_path(digest)) end
  return bytes --[[@as string]]
end

---@class cldrive.CapturedUnit
---@field text string
---@field options string
---@field folder? string The application's current folder, if the source includes anything.
---@field has_unknown_headers? boolean It may read headers that only a compiler can find.
---@field includes { path: string, text: string, embedded?: boolean }[]

---The sources that a program was built from.
---@param digest string
---@return { units: cldrive.CapturedUnit[], link_options?: string }
function Spool:build(digest)
  local build = schema.check(core.json_decode(self:needed_data(digest)), BUILD, "a build")
  if not build.units[1] then check.fail("value", "a build has no source") end
  return build
end

---Removes the spool. A process that has outlived the application may still be adding to it, and it then stays.
function Spool:remove()
  pcall(function()
    for _, folder in ipairs { self.path .. "/data", self.path .. "/kernels", self.path } do
      for _, name in ipairs(core.list_folder(folder)) do core.remove(folder .. "/" .. name) end
      core.remove(folder)
    end
  end)
end

return spool
