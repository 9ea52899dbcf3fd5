-- The format of a search's output file: CSV if its name ends in .csv, and otherwise JSON Lines.
local core = require "opencl.core"
local cells = require "cldrive.internal.record.cells"
local check = require "opencl.check"
local journal = require "cldrive.internal.jobs.journal"
local median = require "cldrive.internal.record.median"
local merge = require("cldrive.internal.options").merge
local records = require "cldrive.internal.record"
local tags = require "cldrive.internal.tune.tags"

local file = {}

---The outcome that a variant has come to have since its record was written.
---@class cldrive.Revision
---@field outcome cldrive.Outcome
---@field message string
---@field group string See tags.lua.
---@field mismatches? cldrive.Mismatch[]
---@field findings? opencl.Finding[]

---@class cldrive.TuneFormat: cldrive.LineFormat
---@field has_plans? boolean True if its records can be replayed.
---@field revise fun(line: string, revision: cldrive.Revision?, metrics: table<string, number>?): string

---Returns a function that gets a size from a record, as text such as "8x8".
local function size_of(name)
  return function(record)
    local dimensions = record.plan.dimensions
    if dimensions and record[name] then return table.concat(record[name], "x", 1, dimensions) end
  end
end

-- The file has a column for each parameter, then these, and then one for each metric. Each of these has its heading,
-- and a function that gets its value unless that is the record's field of the same name.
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

---Reads a cell back so that `cells.encode` writes the same again, which it would not do for "-1" as text.
local function as_written(text)
  local number = core.parse_number(text)
  if number and core.format_number(number) == text then return number end
  return text
end

---A parameter's value as a cell. A number stays one, so that a negative one gets no apostrophe.
local function as_cell(value) return type(value) == "boolean" and tostring(value) or value end

---Returns a parameter's values by the text that `cells.decode` gives for them.
---@param axis cldrive.Axis
local function values_by_text(axis)
  local values = {}
  for _, value in ipairs(axis.values) do
    values[cells.decode(cells.encode(1, function() return as_cell(value) end))[1]] = value
  end
  return values
end

---The prefix keeps the headings distinct if a parameter has the name of another column.
local function parameter_heading(name) return POSITION[name] and "param:" .. name or name end

---Likewise for a metric.
---@param axes cldrive.Axis[]
local function metric_heading(name, axes)
  local is_taken = POSITION[name] or name:find("^metric:")
  for _, axis in ipairs(axes) do is_taken = is_taken or axis.name == name end
  return is_taken and "metric:" .. name or name
end

---@param axes cldrive.Axis[] Sorted by name.
---@param metrics string[] Their names.
---@return cldrive.TuneFormat
local function csv_format(axes, metrics)
  local last_common = #axes + #COLUMNS
  local count = last_common + #metrics
  local values_of = {}
  for position, axis in ipairs(axes) do values_of[position] = values_by_text(axis) end

  local function heading(position)
    if position <= #axes then return parameter_heading(axes[position].name) end
    if position > last_common then return metric_heading(metrics[position - last_common], axes) end
    return COLUMNS[position - #axes][1]
  end

  local function encode(record)
    return cells.encode(count, function(position)
      if position <= #axes then return as_cell(record.params[axes[position].name]) end
      if position > last_common then return (record.metrics or {})[metrics[position - last_common]] end

      local name, get = table.unpack(COLUMNS[position - #axes])
      if get then return get(record) end
      return record[name]
    end)
  end

  -- Returns only the fields of the record that resuming needs.
  local function decode(line)
    local texts = cells.decode(line)
    local function cell(name) return texts[#axes + POSITION[name]] end
    if #texts ~= count or not cell("tag"):find("^%x+%-") then return nil end

    local params = {}
    for position, axis in ipairs(axes) do params[axis.name] = values_of[position][texts[position]] end

    local gsize = integers_in(cell "gsize")
    return {
      tag = cell "tag",
      params = params,
      outcome = cell "outcome",
      message = cell "message",
      gsize = gsize,
      lsize = integers_in(cell "lsize"),
      kernel_ns = integers_in(cell "kernel_ns"),
      host_clock = cell("notes"):find(records.HOST_CLOCK_NOTE, 1, true) ~= nil,
      plan = { dimensions = #gsize > 0 and #gsize or nil },
    }
  end

  local function revise(line, revision, values)
    local row = {}
    for position, text in ipairs(cells.decode(line)) do row[position] = as_written(text) end

    if revision then
      local tag = #axes + POSITION.tag
      row[tag] = tags.with_group(row[tag], revision.group)
      row[#axes + POSITION.outcome], row[#axes + POSITION.message] = revision.outcome, revision.message
    end
    for position, name in ipairs(metrics) do
      if values and values[name] then row[last_common + position] = values[name] end
    end
    return cells.encode(count, function(position) return row[position] end)
  end

  local header = cells.encode(count, heading)
  return { name = "CSV", start = "^.", header = header, encode = encode, decode = decode, revise = revise }
end

local function revise_json(line, revision, values)
  local record = core.json_decode(line)
  if revision then
    record.tag = tags.with_group(record.tag, revision.group)
    record.outcome, record.message = revision.outcome, revision.message
    record.mismatches, record.findings = revision.mismatches, revision.findings
  end
  if values then record.metrics = merge(record.metrics or {}, values) end
  return journal.json.encode(record)
end

local JSON_FORMAT = merge(journal.json, { has_plans = true, revise = revise_json }) --[[@as cldrive.TuneFormat]]

---@param path string
---@return string line Empty if there is no such file.
local function first_line(path)
  local info = core.file_info(path)
  if not info or info.kind ~= "file" then return "" end
  local existing <close> = core.open_file(path, "r")
  return ((existing:line() or ""):gsub("\r\n", "\n"))
end

---Returns the metrics for which a header has columns.
---@param header string
---@param parameter_count integer
---@return string[]
local function metrics_in(header, parameter_count)
  local headings, names = cells.decode(header), {}
  for position = parameter_count + #COLUMNS + 1, #headings do
    table.insert(names, (headings[position]:gsub("^metric:", "")))
  end
  return names
end

---Returns the output file's format. Raises if the file to resume has the columns of other parameters.
---@param settings cldrive.TuneOptions They must have an `output`.
---@param axes cldrive.Axis[]
---@param metrics string[] Their names.
---@param notes string[] Gets what the user should know.
---@return cldrive.TuneFormat
function file.format(settings, axes, metrics, notes)
  local path = settings.output --[[@as string]]
  if not path:lower():find("%.csv$") then return JSON_FORMAT end

  -- Release 0.1.0 wrote JSON Lines whatever the name was, and its files must still resume.
  local first = settings.resume and first_line(path) or ""
  if first:find("^{") then
    notes[#notes + 1] = ("%s holds JSON Lines, and is continued in that format"):format(path)
    return JSON_FORMAT
  end

  local sorted = table.move(axes, 1, #axes, 1, {})
  table.sort(sorted, function(a, b) return a.name < b.name end)
  local is_header_of_a_search = first:find("gsize,lsize,outcome,kernel_time_ns,.*\n")
  if not is_header_of_a_search then return csv_format(sorted, metrics) end

  local format = csv_format(sorted, metrics_in(first, #axes))
  if first ~= format.header then
    check.fail("value", "cannot resume %s: its columns are those of other parameters; name another file", path)
  end

  local has_column = {}
  for _, name in ipairs(metrics_in(first, #axes)) do has_column[name] = true end
  for _, name in ipairs(metrics) do
    if not has_column[name] then notes[#notes + 1] = ("%s has no column for the metric %s"):format(path, name) end
  end
  return format
end

return file
