-- The format of a search's output file: CSV if its name ends in .csv, and otherwise JSON Lines.
local core = require "opencl.core"
local cells = require "cldrive.internal.record.cells"
local check = require "opencl.check"
local journal = require "cldrive.internal.jobs.journal"
local median = require "cldrive.internal.record.median"

local file = {}

---Returns a function that gets a size from a record, as text such as "8x8".
local function size_of(name)
  return function(record)
    if record.plan.dimensions then return table.concat(record[name], "x", 1, record.plan.dimensions) end
  end
end

-- The file has a column for each parameter, and then these. Each has its heading, and a function that gets its value
-- unless that is the record's field of the same name.
local COLUMNS = {
  { "gsize", size_of "gsize" },
  { "lsize", size_of "lsize" },
  { "outcome" },
  { "kernel_time_ns", function(record) return median(record.kernel_ns) end },
  { "message" },
  { "kernel_ns", function(record) return table.concat(record.kernel_ns, " ") end },
  { "build_ns" },
  { "file" },
  { "kernel" },
  { "build_opts", function(record) return record.plan.build_options end },
  { "device" },
  { "platform" },
  { "driver" },
  { "notes", function(record) return table.concat(record.notes or {}, "; ") end },
  { "tag" },
}

local POSITION = {}
for position, column in ipairs(COLUMNS) do POSITION[column[1]] = position end

---@param text string
---@return integer[]
local function integers_in(text)
  local list = {}
  for digits in text:gmatch("%d+") do list[#list + 1] = tonumber(digits) end
  return list
end

---@param parameters string[] Their names, sorted.
---@return cldrive.LineFormat
local function csv_format(parameters)
  local count = #parameters + #COLUMNS

  local function heading(position)
    local name = parameters[position]
    if not name then return COLUMNS[position - #parameters][1] end

    -- The prefix keeps the headings distinct if a parameter has the name of another column.
    if POSITION[name] then return "param:" .. name end
    return name
  end

  local function encode(record)
    return cells.encode(count, function(position)
      if parameters[position] then return record.params[parameters[position]] end
      local name, get = table.unpack(COLUMNS[position - #parameters])
      if get then return get(record) end
      return record[name]
    end)
  end

  -- Returns only the fields of the record that resuming needs.
  local function decode(line)
    local texts = cells.decode(line)
    local function cell(name) return texts[#parameters + POSITION[name]] end
    if #texts ~= count or not cell("tag"):find("^%x+%-") then return nil end

    local gsize = integers_in(cell "gsize")
    return {
      tag = cell "tag",
      outcome = cell "outcome",
      message = cell "message",
      gsize = gsize,
      lsize = integers_in(cell "lsize"),
      kernel_ns = integers_in(cell "kernel_ns"),
      plan = { dimensions = #gsize > 0 and #gsize or nil },
    }
  end

  return { name = "CSV", start = "^.", header = cells.encode(count, heading), encode = encode, decode = decode }
end

---@param path string
---@return string line Empty if there is no such file.
local function first_line(path)
  local info = core.file_info(path)
  if not info or info.kind ~= "file" then return "" end
  local existing <close> = core.open_file(path, "r")
  return ((existing:line() or ""):gsub("\r\n", "\n"))
end

---Returns the output file's format. Raises if the file to resume has the columns of other parameters.
---@param settings cldrive.TuneOptions They must have an `output`.
---@param parameters string[] Their names.
---@param notes string[] Gets what the user should know.
---@return cldrive.LineFormat
function file.format(settings, parameters, notes)
  local path = settings.output --[[@as string]]
  if not path:lower():find("%.csv$") then return journal.json end

  -- Release 0.1.0 wrote JSON Lines whatever the name was, and its files must still resume.
  local first = settings.resume and first_line(path) or ""
  if first:find("^{") then
    notes[#notes + 1] = ("%s holds JSON Lines, and is continued in that format"):format(path)
    return journal.json
  end

  local sorted = table.move(parameters, 1, #parameters, 1, {})
  table.sort(sorted)
  local format = csv_format(sorted)

  local is_header_of_a_search = first:find("gsize,lsize,outcome,kernel_time_ns,.*\n")
  if is_header_of_a_search and first ~= format.header then
    check.fail("value", "cannot resume %s: its columns are those of other parameters; name another file", path)
  end
  return format
end

return file
