-- Records as CSV, each on one line.
local cells = require "cldrive.internal.record.cells"
local median = require "cldrive.internal.record.median"
local sizes = require "cldrive.internal.plan.sizes"

local function field(name) return function(record) return record[name] end end
local function product(name) return function(record) return record[name] and sizes.product(record[name]) end end
local function joined(name, separator)
  return function(record) return record[name] and table.concat(record[name], separator) end
end

local function digests(record)
  local words = {}
  for _, arg in ipairs(record.args) do words[#words + 1] = arg.digest and arg.name .. ":" .. arg.digest end
  return table.concat(words, " ")
end

-- The first twelve are those that scripts written for the C++ cldrive read. New columns go at the end.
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
  { "transfer_time_ns", function(record) return record.upload_ns and record.upload_ns + record.download_ns end },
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

---The format that has the first `count` columns.
---@param count integer
---@return cldrive.LineFormat
local function with_columns(count)
  local function row(value_of)
    return cells.encode(count, function(position) return value_of(table.unpack(COLUMNS[position])) end)
  end

  local function decode(line)
    local texts = cells.decode(line)
    if #texts ~= count or not line:find("^%d") then return nil end

    local record = { outcome = texts[POSITION.outcome], tag = texts[POSITION.tag], args = {} }
    if texts[POSITION.saved] ~= "" then record.saved = texts[POSITION.saved] end
    for name, digest in texts[POSITION.digests]:gmatch("(%S+):(%x+)") do
      table.insert(record.args, { name = name, digest = digest })
    end
    return record
  end

  return {
    name = "CSV",
    start = "^%d",
    header = row(function(name) return name end),
    encode = function(record) return row(function(name, get) return (get or field(name))(record) end) end,
    decode = decode,
  }
end

local csv = with_columns(#COLUMNS)

-- The files of release 0.1.0 end at `tag`.
csv.earlier = with_columns(POSITION.tag)

return csv
