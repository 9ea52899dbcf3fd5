-- Records as CSV, each on one line.
local median = require "cldrive.record.median"
local sizes = require "cldrive.plan.sizes"

local ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t" }
-- As in JSON, a byte that is not UTF-8 stands as a private character.
local PRIVATE = 0xEF00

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

local function as_utf8(text)
  local pieces, start = {}, 1
  while true do
    local valid, bad = utf8.len(text, start)
    if valid then return table.concat(pieces) .. text:sub(start) end
    pieces[#pieces + 1] = text:sub(start, bad - 1) .. utf8.char(PRIVATE + text:byte(bad))
    start = bad + 1
  end
end

local function cell(value)
  if type(value) ~= "string" then return value and tostring(value) or "" end
  local text = as_utf8(value):gsub("[%z\1-\31\127]", function(byte)
    return ESCAPES[byte] or ("\\x%02x"):format(byte:byte())
  end)
  -- A spreadsheet would run it as a formula.
  if text:find("^ *[=+@-]") then text = "'" .. text end
  return text:find('[",;]') and '"' .. text:gsub('"', '""') .. '"' or text
end

---The cells of a line, as far as resuming needs them: quotes are dropped, and a comma in a cell becomes a semicolon.
---@param line string
---@return string[]
local function split(line)
  local function hide_commas(quoted) return (quoted:sub(2, -2):gsub(",", ";")) end
  local cells = {}
  local plain = line:gsub("\r?\n$", ""):gsub('%b""', hide_commas)
  for text in (plain .. ","):gmatch("([^,]*),") do cells[#cells + 1] = text end
  return cells
end

---The format that has the first `count` columns.
---@param count integer
---@return cldrive.LineFormat
local function with_columns(count)
  local function row(value_of)
    local cells = {}
    for position = 1, count do cells[position] = cell(value_of(COLUMNS[position][1], COLUMNS[position][2])) end
    return table.concat(cells, ",") .. "\n"
  end

  local function decode(line)
    local cells = split(line)
    if #cells ~= count or not line:find("^%d") then return nil end

    local record = { outcome = cells[POSITION.outcome], tag = cells[POSITION.tag], args = {} }
    if cells[POSITION.saved] ~= "" then record.saved = cells[POSITION.saved] end
    for name, digest in cells[POSITION.digests]:gmatch("(%S+):(%x+)") do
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
