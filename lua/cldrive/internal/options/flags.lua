-- Options as flags on a command line: their names, their help, and the values that their texts stand for.
local core = require "opencl.core"
local kinds = require "cldrive.internal.options.kinds"

local flags = {}

---An option's long flag, such as "--size".
---@param row cldrive.Option
---@return string
function flags.long(row) return row.flags:match("%S+$") end

---Whether the flag turns its option off, as "--no-guard" does.
---@param row cldrive.Option
---@return boolean
function flags.is_negated(row) return row.flags ~= nil and flags.long(row):find("^%-%-no%-") ~= nil end

---What `--help` and the man page say about a flag: its help, its choices and its default.
---@param row cldrive.Option
---@return string
function flags.help(row)
  local help = row.help --[[@as string]]
  if row.choices then help = help .. ": " .. table.concat(row.choices, ", ") end
  if row.default and row.kind ~= "switch" then help = ("%s (default: %s)"):format(help, row.default) end
  return help
end

---Tells the user that a later value has replaced an earlier one, so that no flag is dropped in silence.
---@param flag string
---@param dropped string
---@param kept string
local function note_dropped(flag, dropped, kept)
  if dropped == kept then return end
  local note = ("%s is given more than once; using '%s' and not '%s'"):format(flag, kept, dropped)
  core.write("messages", "[cldrive] " .. note .. "\n")
end

---@param flag string
---@param texts string[]
---@return string
local function last_text(flag, texts)
  local last = texts[#texts]
  for _, text in ipairs(texts) do note_dropped(flag, text, last) end
  return last
end

---@param texts string[]
---@return string
local function joined_text(texts)
  local parts = {}
  for _, text in ipairs(texts) do
    if text ~= "" then table.insert(parts, text) end
  end
  return table.concat(parts, " ")
end

---The compiler keeps the last definition of a macro. It still gets them all, because the build options are part of
---the fingerprints in stored files.
---@param flag string
---@param defines string[]
local function note_redefinitions(flag, defines)
  local last = {}
  for _, define in ipairs(defines) do last[define:match("^[%w_]*")] = define end
  for _, define in ipairs(defines) do note_dropped(flag, define, last[define:match("^[%w_]*")]) end
end

---Turns what the command line gave for an option into its value in Lua. Where a flag that takes one value is
---repeated, the last value wins.
---@param row cldrive.Option
---@param texts string[]|true One for each time that the flag was given; true for a switch.
---@return any
function flags.value(row, texts)
  if texts == true then return not flags.is_negated(row) end
  ---@cast texts string[]

  local kind, flag = kinds[row.kind], flags.long(row)
  if row.kind == "defines" then note_redefinitions(flag, texts) end

  local value
  if kind.many then
    value = texts
  elseif row.joined then
    value = joined_text(texts)
  else
    value = last_text(flag, texts)
  end

  if kind.parse then value = kind.parse(value, flag) end
  return kind.check(value, flag, row)
end

return flags
