-- The fields of the classes of options, such as cldrive.RunOptions, made from the rows of the options. They go into
-- help(), the reference and the annotations for editors. A class itself is declared, with its description and its
-- parents, beside its rows.
local batch_options = require "cldrive.internal.batch.options"
local call = require "cldrive.internal.driver.call"
local capture_options = require "cldrive.internal.capture.options"
local compare = require "cldrive.internal.compare"
local explain = require "cldrive.internal.explain"
local flags = require "cldrive.internal.options.flags"
local kinds = require "cldrive.internal.options.kinds"
local options = require "cldrive.internal.options"
local paired_run = require "cldrive.internal.compare.paired_run"
local shrink = require "cldrive.internal.shrink"
local tune_options = require "cldrive.internal.tune.options"
local vote_options = require "cldrive.internal.vote.options"

-- `inherited` holds the rows of a class's parents. They are not listed again, unless the class changes them.
local CLASSES = {
  ["cldrive.RunOptions"] = { rows = options.run },
  ["cldrive.DriveOptions"] = { rows = call.drive_options },
  ["cldrive.EmitOptions"] = { rows = call.emit_options },
  ["cldrive.Tolerances"] = { rows = paired_run.options },
  ["cldrive.BatchOptions"] = { rows = batch_options.rows, inherited = options.run },
  ["cldrive.CaptureOptions"] = { rows = capture_options.rows },
  ["cldrive.CompareOptions"] = { rows = compare.options, inherited = options.run },
  ["cldrive.VoteOptions"] = { rows = vote_options.rows },
  ["cldrive.ShrinkOptions"] = { rows = shrink.options },
  ["cldrive.ExplainOptions"] = { rows = explain.options, inherited = options.run },
  ["cldrive.TuneOptions"] = { rows = tune_options.rows, inherited = options.run },
}

---The LuaCATS type of one value of a kind.
---@param kind string
---@param row cldrive.Option
---@return string
local function value_type(kind, row)
  if kind == "choice" then return '"' .. table.concat(row.choices, '"|"') .. '"' end
  return kinds[kind].type
end

---@param row cldrive.Option
---@return string
local function field_type(row)
  if row.type then return row.type end
  if row.kind ~= "several" then return value_type(row.kind, row) end

  local single = value_type(row.of, row)
  if single == "any" then return single end
  if single:find("|") then return ("%s|(%s)[]"):format(single, single) end
  return ("%s|%s[]"):format(single, single)
end

---The option's help as a sentence, followed by its flag and its default.
---@param row cldrive.Option
---@return string
local function field_doc(row)
  local text = row.doc or row.help or error(("the option %s has no help"):format(row.name))
  if flags.is_negated(row) then text = "if false, " .. text end

  local sentences = { text:sub(1, 1):upper() .. text:sub(2) .. "." }
  if row.default and row.kind ~= "switch" then table.insert(sentences, ("The default is `%q`."):format(row.default)) end
  if row.flags then
    -- The flag is shown with its value, since the help may call the value by that name, as in "time N runs".
    table.insert(sentences, ("(`%s`)"):format(table.concat({ flags.long(row), row.value }, " ")))
  end
  return table.concat(sentences, " ")
end

---@type table<string, { name: string, type: string, doc: string, optional: boolean }[]>
local fields = {}

for name, class in pairs(CLASSES) do
  local is_inherited = {}
  for _, row in ipairs(class.inherited or {}) do is_inherited[row] = true end

  fields[name] = {}
  for _, row in ipairs(class.rows) do
    if not is_inherited[row] then
      table.insert(fields[name], { name = row.name, type = field_type(row), doc = field_doc(row), optional = true })
    end
  end
end

return fields
