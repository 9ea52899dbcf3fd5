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

-- The first twelve are those that scripts written for the C++ cldrive read. `tag` must stay last.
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
}
local OUTCOME = 9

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

local function row(value_of)
  local cells = {}
  for position, column in ipairs(COLUMNS) do cells[position] = cell(value_of(column[1], column[2])) end
  return table.concat(cells, ",") .. "\n"
end

local function decode(line)
  local cells = {}
  for text in line:gsub('%b""', ""):gmatch("([^,\r\n]*)[,\r\n]\n?") do cells[#cells + 1] = text end
  return #cells == #COLUMNS and line:find("^%d") and { outcome = cells[OUTCOME], tag = cells[#cells] } or nil
end

---@type cldrive.LineFormat
return {
  name = "CSV",
  start = "^%d",
  header = row(function(name) return name end),
  encode = function(record) return row(function(name, get) return (get or field(name))(record) end) end,
  decode = decode,
}
