-- The kinds of value that options take. `check` turns a Lua value into the option's setting, and
-- `parse`, where there is one, first turns the text of a flag into such a value. Both get the
-- option's row and the name that messages should use for it.
local core = require "opencl.core"
local build_options = require "opencl.build_options"
local check = require "opencl.check"
local spelling = require "cldrive.internal.options.spelling"

local check_text = build_options.text

local MAX_WORK_ITEMS = 1 << 40

---@class cldrive.OptionKind
---@field check fun(value: any, label: string, row?: table): any
---@field parse? fun(text: any, label: string): any
---@field many? boolean The flag may be repeated, and `parse` gets the list.

local function of_type(expected)
  return function(value, label) return check.type(value, expected, label) end
end

local function parse_number(text, label)
  return core.parse_number(text) or check.fail("value", "%s takes a number, not '%s'", label, text)
end

-- Lua has no number for a ulong from 2^63 on, so such a one stays text.
local function check_number(value, label)
  if type(check.type(value, "number|string", label)) == "number" then return value end
  local number = parse_number(value, label)
  return number >= 2 ^ 63 and value or number
end

local function check_integer(value, label, row)
  local least, most = row.min or 0, row.max or math.maxinteger
  if check.type(value, "number", label) > most then
    check.fail("value", "%s is %s, but the limit is %d", label, tostring(value), most)
  elseif value < least or not math.tointeger(value) then
    check.fail("value", "%s must be a whole number of at least %d, not %s", label, least, tostring(value))
  end
  return math.tointeger(value)
end

-- For an option that goes into no single record, where its note could go.
local function print_note(note)
  if note then core.write("messages", "[cldrive] " .. note .. "\n") end
end

---Says how a text such as "1,024" was read, if it looks like one number.
local function thousands_note(text, label, meaning)
  local joined = spelling.as_thousands(text)
  return joined and ("%s in %s means %s; for %s, leave out the separator"):format(text, label, meaning, joined)
end

local function parse_sizes(text, label)
  local sizes = spelling.sizes(text)
  if not sizes then
    check.fail("value", "%s takes one to three numbers with commas between, such as 64,64 or 64x64, not '%s'",
      label, text)
  end
  ---@cast sizes integer[]

  local note = thousands_note(text, label, table.concat(sizes, " x "))
  for _, size in ipairs(sizes) do
    if note and size == 0 then check.fail("value", "%s", note) end
  end
  return spelling.with_note(sizes, note)
end

local function check_sizes(value, label)
  local given = check.type(value, "number|table|string", label)
  if type(value) == "string" then
    given = parse_sizes(value, label)
  elseif type(value) == "number" then
    given = { value }
  end
  if #given < 1 or #given > 3 then check.fail("value", "%s takes one to three numbers, not %d", label, #given) end

  local sizes, product = {}, 1.0
  for axis = 1, #given do
    sizes[axis] = check_integer(given[axis], label, { min = 1, max = MAX_WORK_ITEMS })
    product = product * sizes[axis]
  end
  if product > MAX_WORK_ITEMS then
    check.fail("value", "%s asks for more work-items than the limit of %d", label, MAX_WORK_ITEMS)
  end
  return spelling.with_note(sizes, spelling.note_of(given))
end

-- A size as the text of expressions. Plain numbers may be written as for a single run.
local function check_formula(value, label)
  -- "8 +2" could be a list of two numbers too.
  if type(value) == "string" and (value:find("%s[+-]") or not spelling.sizes(value)) then
    return check_text(value, label)
  end
  local sizes = check_sizes(value, label)
  print_note(spelling.note_of(sizes))
  return table.concat(sizes, ",")
end

local function parse_assignments(texts, label)
  local map = {}
  for _, text in ipairs(texts) do
    local name, value = text:match("^%s*([^=]-)%s*=%s*(.*)$")
    if not name or name == "" then check.fail("value", "%s takes NAME=VALUE, not '%s'", label, text) end
    if map[name] then check.fail("value", "%s gives '%s' twice", label, name) end
    map[name] = value
  end
  return map
end

-- A record keeps these options as JSON, which could not tell a null pointer from a missing input.
local function check_assignments(value, label)
  local map = {}
  for name, input in pairs(check.type(value, "table", label)) do map[name] = input == core.null and "null" or input end
  return map
end

local function check_shard(value, label)
  local part, parts = table.unpack(type(check.type(value, "string|table", label)) == "table" and value
    or { value:match("^%s*(%d+)%s*/%s*(%d+)%s*$") })
  part, parts = math.tointeger(tonumber(part or "")), math.tointeger(tonumber(parts or ""))
  if not (part and parts and part >= 1 and part <= parts) then
    check.fail("value", "%s takes K/N with K from 1 to N, such as 1/4", label)
  end
  return { part, parts }
end

local function parse_integers(text, label)
  local numbers = {}
  for word in (text .. ","):gmatch("([^,]*),") do numbers[#numbers + 1] = parse_number(word, label) end
  print_note(thousands_note(text, label, table.concat(numbers, " and ")))
  return numbers
end

local kinds

-- One value of the kind `row.of`, or a list of them. Integers may also have commas between.
local function check_several(value, label, row)
  local single = type(value) ~= "table" or value.to_source or (row.of ~= "integer" and type(value[1]) == "number")
  local list = {}
  for _, item in ipairs(single and { value } or value) do
    if row.of == "integer" and type(item) == "string" then
      local numbers = parse_integers(item, label)
      table.move(numbers, 1, #numbers, #list + 1, list)
    else
      list[#list + 1] = item
    end
  end
  if not list[1] then check.fail("value", "%s needs at least one value", label) end
  for position, item in ipairs(list) do list[position] = kinds[row.of].check(item, label, row) end
  return list
end

---@type table<string, cldrive.OptionKind>
kinds = {
  several = { check = check_several, many = true },
  shard = { check = check_shard },
  parameters = { check = of_type "table", many = true },
  formula = { check = check_formula },
  amount = {
    parse = parse_number,
    check = function(value, label)
      if check.type(value, "number", label) >= 0 and value < math.huge then return value end
      check.fail("value", "%s must be a finite number of at least 0, not %s", label, core.format_number(value))
    end,
  },
  callback = { check = of_type "function" },
  switch = { check = of_type "boolean" },
  text = { check = check_text },
  texts = { check = build_options.texts, many = true },
  defines = { check = build_options.defines, many = true },
  assignments = { check = check_assignments, parse = parse_assignments, many = true },
  integer = { check = check_integer, parse = parse_number },
  number = { check = check_number },
  sizes = { check = check_sizes },
  seconds = {
    parse = parse_number,
    check = function(value, label)
      check.type(value, "number", label)
      if value ~= value then check.fail("value", "%s must be a number of seconds", label) end
      return value > 0 and value < math.huge and value or 0
    end,
  },
  choice = {
    check = function(value, label, row)
      for _, choice in ipairs(row.choices) do
        if choice == value then return value end
      end
      check.fail("value", "%s must be one of %s, not '%s'", label, table.concat(row.choices, ", "), tostring(value))
    end,
  },
  source = {
    check = function(value, label)
      if type(value) == "table" and value.to_source then return value:to_source() end
      return check.type(value, "string", label)
    end,
  },
}

return kinds
