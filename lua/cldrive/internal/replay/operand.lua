-- A record in the place of a kernel file. Every command that takes a FILE gets its settings from `operand.resolve`.
--
-- The record's source, kernel, seed, device and options become ordinary settings, under those that the user gave.
-- Its launch goes into `settings.recorded`, where the planner finds the sizes and inputs that the user left open.
local core = require "opencl.core"
local check = require "opencl.check"
local options = require "cldrive.internal.options"

local operand = {}

---The file in which `cldrive capture` lists a folder's launches.
operand.CAPTURE_FILE = "records.jsonl"
---The file in which it keeps its summary.
operand.SUMMARY_FILE = "summary.json"
---The folder that a capture has inside its own until it is finished.
operand.UNFINISHED_FOLDER = "unfinished"

-- So many bytes at the start of a file are enough to recognize a record.
local START_BYTES = 64
-- A message lists no more than this many of a file's kernels.
local MAX_LISTED = 12

-- These options are needed, and so checked, before a record is read.
local CHOOSES_RECORD = { file = true, kernel = true, record = true, source_file = true }
-- A record's own choice of these is dropped when the user chooses any of them, as they exclude each other.
local CHECKS = { "sanitize", "check_bounds", "check_races", "counts" }
local DEVICE_CHOICES = { "platform", "device", "devtype", "driver", "sanitize" }

---What a record adds to the settings, apart from options.
---@class cldrive.Recorded
---@field plan? cldrive.Plan The launch, if the record has one.
---@field build_options string They come before the user's own.
---@field programs table<string, cldrive.ProgramParts> By the path of the source, for those that are more than a source.
---@field size? integer The user's own `size`. That of the settings may be the default.

---@class cldrive.RunOptions
---@field recorded? cldrive.Recorded Internal: set where `file` is a record.

---Whether a path names a file of records, or a folder that `cldrive capture` wrote.
---@param path any
---@return boolean
function operand.is_record(path)
  if type(path) ~= "string" or path:find("\0", 1, true) then return false end
  if path:lower():find("%.jsonl?$") then return true end

  local info = core.file_info(path)
  if not info or info.kind == "other" then return false end
  if info.kind == "folder" then
    local is_finished = core.file_info(path .. "/" .. operand.CAPTURE_FILE) ~= nil
    return is_finished or core.file_info(path .. "/" .. operand.UNFINISHED_FOLDER) ~= nil
  end

  local ok, start = pcall(function()
    local file <close> = core.open_file(path, "r")
    return file:read(START_BYTES)
  end)
  return ok and (start or ""):find('^%s*{%s*"format"') ~= nil
end

---Whether a path names the folder of a finished capture, and not just one that has a file of records.
---@param path string
---@return boolean
function operand.is_capture(path)
  return core.file_info(path .. "/" .. operand.CAPTURE_FILE) ~= nil
    and core.file_info(path .. "/" .. operand.SUMMARY_FILE) ~= nil
end

---Returns the folder from which a captured record's paths start, with its final slash. If the file of records is a
---link, that is the folder of its target, unless the record's source is beside the link too.
---@param record cldrive.Record
---@param path string?
---@param folder string That of `path`.
---@return string
local function home_folder(record, path, folder)
  local source = record.captured and record.plan.file
  if not path or not source or core.file_info(folder .. source) then return folder end

  local target_folder = (core.real_path(path) or ""):match("^(.*/)")
  if target_folder and core.file_info(target_folder .. source) then return target_folder end
  return folder
end

---Reads and checks all the records of a file. Their paths work from the current folder.
---@param path string? A file or a capture's folder; nil is stdin.
---@return cldrive.Record[]
function operand.read(path)
  local reader = require "cldrive.internal.record.reader"
  local info = path and core.file_info(path)
  if path and info and info.kind == "folder" then path = path:gsub("/+$", "") .. "/" .. operand.CAPTURE_FILE end
  local folder = path and path:match("^(.*/)") or ""
  if path and not core.file_info(path) and core.file_info(folder .. operand.UNFINISHED_FOLDER) then
    check.fail("io", "%s is missing, because the capture is still running or was killed; in that case, run "
      .. "cldrive capture --finish -o %s", path, folder == "" and "." or folder)
  end

  local text = core.read_file(path)
  if text == "" and path and operand.is_capture(folder .. ".") then
    check.fail("value", "%s is empty, as no launch was captured; see %s", path, folder .. operand.SUMMARY_FILE)
  end

  local records = reader.read(text, path or "<stdin>")
  for _, record in ipairs(records) do reader.locate_files(record, home_folder(record, path, folder)) end
  return records
end

---The names of the records' kernels, each once, for a message.
---@param records cldrive.Record[]
---@return string
local function list_kernels(records)
  local names, is_listed = {}, {}
  for _, record in ipairs(records) do
    local name = record.plan.kernel
    if name and not is_listed[name] then
      is_listed[name] = true
      table.insert(names, name)
    end
  end

  if #names <= MAX_LISTED then return table.concat(names, ", ") end
  return ("%s and %d more"):format(table.concat(names, ", ", 1, MAX_LISTED), #names - MAX_LISTED)
end

---The positions of the records that `record` or else `kernel` selects; all of them if neither is given.
---Raises if there are none.
---@param records cldrive.Record[]
---@param path string What messages call the file.
---@param choice { record?: integer, kernel?: string }
---@return integer[]
function operand.select(records, path, choice)
  if choice.record then
    if records[choice.record] then return { choice.record } end
    check.fail("lookup", "%s has no record %d; it has %d", path, choice.record, #records)
  end

  local positions = {}
  for position, record in ipairs(records) do
    if not choice.kernel or record.plan.kernel == choice.kernel then table.insert(positions, position) end
  end
  if not positions[1] then
    check.fail("lookup", "%s has no record of a kernel named '%s'; it has %s",
      path, choice.kernel, list_kernels(records))
  end
  return positions
end

---Reads one record of a file: the only one, the one numbered `record`, or the first of `kernel`.
---@param path string
---@param choice { record?: integer, kernel?: string }
---@return cldrive.Record
---@return string? note For the user, if other records fit the choice as well.
function operand.choose(path, choice)
  local records = operand.read(path)
  if #records == 1 and not choice.record then return records[1] end
  if not choice.record and not choice.kernel then
    local names = list_kernels(records)
    if not names:find(",") then
      check.fail("lookup", "%s has %d records of %s; choose one with --record N", path, #records, names)
    end
    check.fail("lookup", "%s has %d records, of the kernels %s; choose one with -k NAME or --record N",
      path, #records, names)
  end

  local positions = operand.select(records, path, choice)
  if #positions == 1 then return records[positions[1]] end
  return records[positions[1]], ("%d records are of kernel %s; this is record %d, and --record %d is the next")
    :format(#positions, choice.kernel, positions[1], positions[2])
end

---@param given table
---@param names string[]
---@return boolean
local function has_any(given, names)
  for _, name in ipairs(names) do
    if given[name] then return true end
  end
  return false
end

---@param value any One value or a list of them.
---@return any[]
local function as_list(value)
  if type(value) == "table" and not value.to_source then return table.move(value, 1, #value, 1, {}) end
  return { value }
end

---The options of a record that a command has too, and that the user's own do not exclude.
---@param rows cldrive.Option[]
---@param given table
---@param record cldrive.Record
---@return table
local function recorded_options(rows, given, record)
  local recorded, kept = options.for_record(record.options or {}, record.plan.args ~= nil), {}
  for _, row in ipairs(rows) do kept[row.name] = recorded[row.name] end

  if has_any(given, CHECKS) then
    for _, name in ipairs(CHECKS) do kept[name] = nil end
  end
  if given.sanitize or given.check_bounds == false then kept.max_iterations = nil end
  if has_any(given, DEVICE_CHOICES) then kept.sanitize, kept.driver = nil, nil end
  if kept.args and type(given.args) == "table" then kept.args = options.merge(kept.args, given.args) end
  return kept
end

---Chooses the record's device if this machine has it. Otherwise the default one stays, and the result is a note.
---@param settings table Of a single run, with no device chosen.
---@param record cldrive.Record
---@param session cldrive.Session
---@return string? note
function operand.prefer_device(settings, record, session)
  if not record.device then return nil end
  local ok, err = pcall(session.device, session, { platform = record.platform, device = record.device })
  if ok then
    settings.platform, settings.device = record.platform, record.device
    return nil
  end

  if not (core.is_error(err) and (err --[[@as opencl.Error]]).no_device) then error(err, 0) end
  return ("the recorded device, %s, is not here; using the default one"):format(record.device)
end

---Sets `file` or `source` for a command with two sides. The operands that are records become their sources, and
---`source_file` is the second side unless another option tells the sides apart.
---@param merged table
---@param records table<integer, cldrive.Record> By the position of their operand.
---@param rows cldrive.Option[]
local function set_sources_of_sides(merged, records, rows)
  local files = as_list(merged.file)
  if merged.source_file then
    if #files > 1 then check.fail("value", "give either a second file or --source, not both") end
    local sides_differ = false
    for _, row in ipairs(options.having(rows, "per_side")) do
      local value = merged[row.name]
      if type(value) == "table" and #value == 2 and type(value[1]) ~= "number" then sides_differ = true end
    end
    if sides_differ then files, records = {}, {} end
    table.insert(files, merged.source_file)
  end

  -- If a record holds its source as text, both sides have to be given so.
  local needs_text = false
  for _, record in pairs(records) do needs_text = needs_text or not record.plan.file end

  local sources = {}
  for side, file in ipairs(files) do
    if records[side] then file = records[side].plan.file end
    if not needs_text then
      sources[side] = file
    elseif file then
      sources[side] = core.prepare_source(core.read_source(file), { name = file }).text
    else
      sources[side] = records[side].plan.source
    end
  end
  merged.file = nil
  merged[needs_text and "source" or "file"] = sources
end

---Makes each side build with the options of its own record, where both sides are records.
---@param merged table
---@param records cldrive.Record[]
---@param recorded cldrive.Recorded
local function set_builds_of_two_records(merged, records, recorded)
  local given = as_list(merged.build_options or "")
  merged.build_options, recorded.build_options = {}, ""
  for side, record in ipairs(records) do
    merged.build_options[side] = (record.plan.build_options .. " " .. (given[side] or given[1])):match("^ *(.-) *$")
  end
  merged.kernel = merged.kernel or { records[1].plan.kernel, records[2].plan.kernel }
end

---What a record says about building its source.
---@param plan cldrive.Plan
---@param source_file string? An edited source. It replaces one unit of a linked program, but the whole of a binary.
---@return cldrive.Recorded
function operand.recorded_build(plan, source_file)
  local programs = { [plan.file or ""] = plan.program }
  if source_file and plan.program and plan.program.units then programs[source_file] = plan.program end
  return { build_options = plan.build_options, programs = programs }
end

---Adds a note for each source or header whose contents are not the recorded ones. Building reports one that is missing.
---@param plan cldrive.Plan
---@param notes string[]
local function note_changed_sources(plan, notes)
  for _, source in ipairs { plan, table.unpack(plan.includes) } do
    local ok, text = pcall(core.read_source, source.file)
    if not ok then check.raise_if_interrupted(text) end
    if ok and source.digest and core.digest(text) ~= source.digest then
      table.insert(notes, source.file .. " has changed since the record was made")
    end
  end
end

---@param rows cldrive.Option[]
---@param given table
---@param records table<integer, cldrive.Record> By the position of their operand. The first gives the launch.
---@param notes string[]
---@return table settings
local function settings_of_records(rows, given, records, notes)
  local record = records[1] or records[2]
  local plan = record.plan
  local recorded = operand.recorded_build(plan, given.source_file)
  recorded.size = given.size
  if plan.args then recorded.plan = plan end
  for _, each in pairs(records) do recorded.programs[each.plan.file or ""] = each.plan.program end

  local from_record = recorded_options(rows, given, record)
  local merged = options.merge({ seed = plan.seed }, from_record, given, { args = from_record.args })
  if records[1] and records[2] then set_builds_of_two_records(merged, records, recorded) end
  merged.kernel = merged.kernel or plan.kernel

  if options.find(rows, "file").kind == "several" then
    set_sources_of_sides(merged, records, rows)
  elseif given.source_file or given.source then
    merged.file = given.source_file
  else
    merged.file = plan.file
    if not plan.file then merged.source = plan.source end
  end
  merged.record, merged.source_file = nil, nil

  if not has_any(merged, DEVICE_CHOICES) then
    local session <close> = require("cldrive.internal.engine.session").open {}
    notes[#notes + 1] = operand.prefer_device(merged, record, session)
  end
  local settings = options.resolve(rows, merged)
  settings.recorded = recorded
  return settings
end

---The settings with which a command works on a record that has been read already.
---@param rows cldrive.Option[] The command's options. They must include those of a single run.
---@param given table What the user gave. Its `file` is ignored.
---@param record cldrive.Record
---@return table settings
function operand.settings(rows, given, record)
  return settings_of_records(rows, options.merge(given, { file = "" }), { record }, {})
end

---As `options.resolve`, but `file` may name a record. The user is told at once which record and device are used, if
---that is not plain. Where `file` is a list of two, either or both may be records.
---@param rows cldrive.Option[] The command's options. They must include those of a single run.
---@param given table?
---@return table settings
function operand.resolve(rows, given)
  if type(given) ~= "table" then return options.resolve(rows, given) end
  local choice_rows = options.filter(rows, function(row) return CHOOSES_RECORD[row.name] end)
  local checked = options.resolve(choice_rows,
    { file = given.file, kernel = given.kernel, record = given.record, source_file = given.source_file })

  local records, notes = {}, {}
  for side, path in ipairs(as_list(checked.file)) do
    if operand.is_record(path) then
      local kernels = as_list(checked.kernel)
      local record, note = operand.choose(path, { record = checked.record, kernel = kernels[side] or kernels[1] })
      records[side], notes[#notes + 1] = record, note
      if record.plan.file and not checked.source_file then note_changed_sources(record.plan, notes) end
    end
  end

  if not next(records) then
    if checked.record or checked.source_file then
      check.fail("value", "%s needs a record, such as DIR/records.jsonl, as FILE",
        checked.record and "--record" or "--source")
    end
    return options.resolve(rows, given)
  end

  local settings = settings_of_records(rows, given, records, notes)
  for _, note in ipairs(notes) do core.write("messages", "[cldrive] " .. note .. "\n") end
  return settings
end

return operand
