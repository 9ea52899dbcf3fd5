-- Lists of options: what a row holds, how lists are combined, and how the values that a user gave are checked.
-- The rows of a single run are in run.lua. Batches, comparisons and tuning add rows of their own to them.
local check = require "opencl.check"
local kinds = require "cldrive.internal.options.kinds"

---One option. A row that says nothing about `resume` and `record` is compared on resuming and kept in records, so
---a new option cannot leave stale results behind.
---@class cldrive.Option
---@field name string The key in Lua.
---@field kind string The kind of value: a key of the table in kinds.lua.
---@field of? string For the kind "several": the kind of each value.
---@field default? any
---@field choices? string[] For the kind "choice".
---@field min? integer For the kind "integer".
---@field max? integer
---@field flags? string Such as "-s --size". A switch whose flag begins with "--no-" is turned off by it.
---@field joined? boolean The flag may be repeated, and its texts are joined with spaces.
---@field group? string The heading in the help.
---@field value? string What the help calls the flag's value.
---@field help? string The text in `--help`, the man page, `help()` and the reference.
---@field doc? string The text in `help()` and the reference, where `help` does not suit the option's form in Lua.
---@field type? string The LuaCATS type, where that of the kind is too vague.
---@field resume? cldrive.OptionResume
---@field record? cldrive.OptionRecord
---@field replay? boolean `replay` takes it, in place of the recorded value.
---@field drive? boolean `cldrive.drive` takes it.
---@field emit_c? boolean `cldrive.emit_c` takes it.
---@field per_side? boolean A comparison takes one value for each of its two sides.
---@field per_record? boolean A batch takes several values, and writes a record for each.
---@field of_record? boolean It applies only where `file` is a record.
---@field tolerance? boolean It says when floats agree. A record keeps it only together with `expect`.
---@field needs_run? boolean It is refused with the flags that run no kernel, such as `--signature`.
---@field requires? string|string[]|false The name of an option without which it is refused, or of several that will do.
---@field excludes? string The name of an option with which it is refused.

---How `--resume` treats an option. Without this attribute, the value is part of the fingerprint of a result unless
---it is the default. So a new option does not outdate the files that were written before it existed.
---@alias cldrive.OptionResume
---| "always" # The default is part of the fingerprint too, because stored fingerprints include it.
---| "elsewhere" # Another fingerprint covers it, such as that of the source, the device or the sizes.
---| "ignored" # It cannot change a result.

---When a record's `options` hold an option. Without this attribute they always do, and a replay applies it again.
---@alias cldrive.OptionRecord
---| "without_plan" # Only where no launch was planned, because a plan already shows the option's effect.
---| "never" # Another key of the record holds it, or a replay should not repeat it.

---What `cldrive.run` takes.
---@class cldrive.RunOptions
---@field check_arithmetic? boolean Internal: only a vote asks for this.
---@field values_only? boolean Internal: the record's arguments get no `changed` and no `digest`.

local options = {}

---The options of a single run.
options.run = require "cldrive.internal.options.run"

---Joins lists of options. A later row takes the place of an earlier one with its name.
---@param ... cldrive.Option[]
---@return cldrive.Option[]
function options.join(...)
  local rows, positions = {}, {}
  for _, list in ipairs { ... } do
    for _, row in ipairs(list) do
      positions[row.name] = positions[row.name] or #rows + 1
      rows[positions[row.name]] = row
    end
  end
  return rows
end

---The rows for which `test` holds.
---@param rows cldrive.Option[]
---@param test fun(row: cldrive.Option): any
---@return cldrive.Option[]
function options.filter(rows, test)
  local selected = {}
  for _, row in ipairs(rows) do
    if test(row) then table.insert(selected, row) end
  end
  return selected
end

---The rows that have an attribute, such as "replay".
---@param rows cldrive.Option[]
---@param attribute string
---@return cldrive.Option[]
function options.having(rows, attribute)
  return options.filter(rows, function(row) return row[attribute] end)
end

---The row with this name, which must exist.
---@param rows cldrive.Option[]
---@param name string
---@return cldrive.Option
function options.find(rows, name)
  for _, row in ipairs(rows) do
    if row.name == name then return row end
  end
  error("there is no option named " .. name)
end

---A copy of some settings or of a row, with changes.
---@generic T: table
---@param settings T
---@param ... table
---@return T
function options.merge(settings, ...)
  local copy = {}
  for _, layer in ipairs { settings, ... } do
    for name, value in pairs(layer) do copy[name] = value end
  end
  return copy
end

---Refuses settings that do not go together.
---@param rows cldrive.Option[]
---@param settings table
local function check_combinations(rows, settings)
  local function flag_of(name) return options.find(rows, name).flags:match("%S+$") end

  for _, row in ipairs(rows) do
    local required = type(row.requires) == "table" and row.requires or { row.requires or nil }
    ---@cast required string[]
    local is_met = #required == 0
    for _, name in ipairs(required) do is_met = is_met or settings[name] end
    if settings[row.name] and not is_met then
      check.fail("value", "%s needs %s", flag_of(row.name), flag_of(required[1]))
    end
    if settings[row.name] and row.excludes and settings[row.excludes] then
      check.fail("value", "give either %s or %s, not both", flag_of(row.name), flag_of(row.excludes))
    end
  end
end

---Turns the options that a user gave into settings: a checked copy, with the defaults filled in.
---Unknown keys are refused.
---@param rows cldrive.Option[]
---@param given table?
---@return table settings
function options.resolve(rows, given)
  local known = {}
  for _, row in ipairs(rows) do known[row.name] = "any" end
  local settings = check.options(given, known)

  for _, row in ipairs(rows) do
    local value = settings[row.name]
    if value == nil then value = row.default end
    if value ~= nil then settings[row.name] = kinds[row.kind].check(value, row.name, row) end
  end

  check_combinations(rows, settings)
  return settings
end

---The settings whose change makes `--resume` run a kernel again, except those that another fingerprint covers.
---@param rows cldrive.Option[] All the options of the command.
---@param settings table
---@return table<string, any>
function options.for_resume(rows, settings)
  local values = {}
  for _, row in ipairs(rows) do
    local value = settings[row.name]
    local is_left_out = row.resume == "elsewhere" or row.resume == "ignored"
    if not is_left_out and (row.resume == "always" or value ~= row.default) then values[row.name] = value end
  end
  return values
end

---The settings that a record keeps under `options`.
---@param settings table
---@param has_plan boolean Whether a launch was planned.
---@return table<string, any>
function options.for_record(settings, has_plan)
  local values = {}
  for _, row in ipairs(options.run) do
    local is_left_out = row.record == "never" or (row.record == "without_plan" and has_plan)
    if row.tolerance and not settings.expect then is_left_out = true end
    if not is_left_out then values[row.name] = settings[row.name] end
  end
  return values
end

return options
