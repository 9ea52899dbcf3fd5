-- The CSV format of a batch's records, with one line for each record.
local cells = require "cldrive.internal.record.cells"
local median = require "cldrive.internal.record.median"
local sizes = require "cldrive.internal.plan.sizes"

-- These three return a function that gets a column's value from a record.
local function field(name)
  return function(record) return record[name] end
end

local function product(name)
  return function(record) return record[name] and sizes.product(record[name]) end
end

local function joined(name, separator)
  return function(record) return record[name] and table.concat(record[name], separator) end
end

local function transfer_time(record) return record.upload_ns and record.upload_ns + record.download_ns end

local function digests(record)
  local items = {}
  for _, arg in ipairs(record.args) do
    if arg.digest then table.insert(items, arg.name .. ":" .. arg.digest) end
  end
  return table.concat(items, " ")
end

-- Each column has its heading, and a function that gets its value unless that is the record's field of the same name.
-- Scripts that were written for the C++ cldrive read the first twelve, so new columns go at the end.
local COLUMNS = {
  { "instance" },
  { "device" },
  { "build_opts", function(record) return record.plan.build_options end },
  { "kernel" },
  { "work_item_local_mem_size", field "local_mem_size" },
  { "work_item_private_mem_size", field "private_mem_size" },
  { "global_size", product "gsize" },
  { "local_size", product "lsize" },
  { "outcome" },
  { "transferred_bytes" },
  { "transfer_time_ns", transfer_time },
  { "kernel_time_ns", function(record) return median(record.kernel_ns) end },
  { "file" },
  { "message" },
  { "size" },
  { "gsize", joined("gsize", "x") },
  { "lsize", joined("lsize", "x") },
  { "seed" },
  { "build_ns" },
  { "kernel_ns", joined("kernel_ns", " ") },
  { "digests", digests },
  { "notes", joined("notes", "; ") },
  { "saved" },
  { "platform" },
  { "device_id" },
  { "driver" },
  { "format" },
  { "tag" },
  { "stage" },
  { "refused_by" },
}

local POSITION = {}
for position, column in ipairs(COLUMNS) do POSITION[column[1]] = position end

-- A row begins with its `instance`, which is a number, and the header does not.
local ROW_START = "^%d"

-- With `--counts`, these members of a record's counts follow the other columns.
local COUNTS = { "global_read_bytes", "global_written_bytes", "local_read_bytes", "local_written_bytes",
  "constant_read_bytes", "image_read_bytes", "image_written_bytes", "flops", "barriers", "atomics", "branches",
  "branches_taken", "blocks", "blocks_run" }

---Returns the header, the writer and the reader of a CSV file whose columns begin as COLUMNS does.
---@param columns table[]
---@param format_name string
---@return cldrive.LineFormat
local function format_with_columns(columns, format_name)
  local count = #columns

  local function encode(record)
    return cells.encode(count, function(position)
      local name, get = table.unpack(columns[position])
      if get then return get(record) end
      return record[name]
    end)
  end

  -- Returns only the fields of the record that resuming needs.
  local function decode(line)
    local texts = cells.decode(line)
    if #texts ~= count or not line:find(ROW_START) then return nil end

    local record = { outcome = texts[POSITION.outcome], tag = texts[POSITION.tag], args = {} }
    if texts[POSITION.saved] ~= "" then record.saved = texts[POSITION.saved] end
    for name, digest in texts[POSITION.digests]:gmatch("(%S+):(%x+)") do
      table.insert(record.args, { name = name, digest = digest })
    end
    return record
  end

  local header = cells.encode(count, function(position) return columns[position][1] end)
  return { name = format_name, start = ROW_START, header = header, encode = encode, decode = decode }
end

---@class cldrive.CsvFormat: cldrive.LineFormat
local csv = format_with_columns(COLUMNS, "CSV without --counts")

-- In a file from release 0.1.0, `tag` is the last column.
csv.earlier = format_with_columns(table.move(COLUMNS, 1, POSITION.tag, 1, {}), csv.name)

local counted_columns = table.move(COLUMNS, 1, #COLUMNS, 1, {})
for _, name in ipairs(COUNTS) do
  table.insert(counted_columns, { name, function(record) return record.counts and record.counts[name] end })
end
csv.with_counts = format_with_columns(counted_columns, "CSV with --counts")

return csv
