-- The kinds of value that options take, and how each kind is checked.
local core = require "opencl.core"
local build_options = require "opencl.build_options"
local check = require "opencl.check"
local generators = require "cldrive.internal.options.generators"
local spelling = require "cldrive.internal.options.spelling"

local check_text = build_options.text

local MAX_WORK_ITEMS = 1 << 40
local MAX_DIMENSIONS = 3

---In both functions, `label` is what messages call the option: its key in Lua, or its flag.
---@class cldrive.OptionKind
---@field check fun(value: any, label: string, row?: table): any Turns a Lua value into the setting, or raises.
---@field parse? fun(text: any, label: string): any Turns the text of a flag into the value that `check` gets.
---@field many? boolean The flag may be repeated, and its value is the list of its texts.
---@field type? string The LuaCATS type. That of "choice" and of "several" depends on the row.

---@type table<string, cldrive.OptionKind>
local kinds = {}

local function of_type(expected)
  return function(value, label) return check.type(value, expected, label) end
end

local function parse_number(text, label)
  local number = core.parse_number(text)
  if not number then check.fail("value", "%s takes a number, not '%s'", label, text) end
  return number
end

---A ulong of 2^63 or more does not fit a Lua integer, so it stays text and loses no digits.
local function check_number(value, label)
  check.type(value, "number|string", label)
  if type(value) == "number" then return value end

  local number = parse_number(value, label)
  if number >= 2 ^ 63 then return value end
  return number
end

local function check_amount(value, label)
  if check.type(value, "number", label) >= 0 and value < math.huge then return value end
  check.fail("value", "%s must be a finite number of at least 0, not %s", label, core.format_number(value))
end

---Every way of writing "no limit" becomes 0.
local function check_seconds(value, label)
  check.type(value, "number", label)
  local is_nan = value ~= value
  if is_nan then check.fail("value", "%s must be a number of seconds", label) end
  if value <= 0 or value == math.huge then return 0 end
  return value
end

local function check_choice(value, label, row)
  for _, choice in ipairs(row.choices) do
    if choice == value then return value end
  end
  check.fail("value", "%s must be one of %s, not '%s'", label, table.concat(row.choices, ", "), tostring(value))
end

local function check_generator(value, label)
  if type(value) == "string" and generators.exists(value) then return value end
  check.fail("value", "%s must be one of %s, or a range such as -5..5, not '%s'", label,
    table.concat(generators.NAMES, ", "), tostring(value))
end

local function check_source(value, label)
  if type(value) == "table" and value.to_source then return value:to_source() end
  return check.type(value, "string", label)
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

---A note usually goes into the run's record. This prints it at once, for an option that belongs to many records.
local function print_note(note)
  if note then core.write("messages", "[cldrive] " .. note .. "\n") end
end

---Says how a text such as "1,024" was read, if it looks like one number.
local function thousands_note(text, label, meaning)
  local joined = spelling.as_thousands(text)
  if not joined then return nil end
  return ("%s in %s means %s; for %s, leave out the separator"):format(text, label, meaning, joined)
end

local function parse_sizes(text, label)
  local sizes = spelling.sizes(text)
  if not sizes then
    check.fail("value", "%s takes one to three numbers with commas between, such as 64,64 or 64x64, not '%s'",
      label, text)
  end
  ---@cast sizes integer[]

  -- "1,000" reads as 1 x 0, which cannot run. The note is then the most helpful error.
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
  if #given < 1 or #given > MAX_DIMENSIONS then
    check.fail("value", "%s takes one to three numbers, not %d", label, #given)
  end

  -- The product is a float, so that it cannot wrap around.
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

---As sizes, but a number may be 0.
local function check_offsets(value, label)
  local given = check.type(value, "number|table|string", label)
  if type(value) == "string" then given = spelling.sizes(value) end
  if type(value) == "number" then given = { value } end
  if not given or #given < 1 or #given > MAX_DIMENSIONS then
    check.fail("value", "%s takes one to three numbers with commas between, such as 16,0", label)
  end

  local offsets = {}
  for axis = 1, #given do offsets[axis] = check_integer(given[axis], label, {}) end
  return offsets
end

---A size for tuning, as the text of expressions. Plain numbers may also be written as they are for a single run.
local function check_formula(value, label)
  -- A text such as "8 +2" is taken as a sum, though it would also read as a list of two numbers.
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
    if map[name] then check.fail("value", "%s gives '%s' twice; give it once", label, name) end
    map[name] = value
  end
  return map
end

---`cl.null` becomes the text "null", because a record is JSON, where it would look like a missing input.
local function check_assignments(value, label)
  local map = {}
  for name, input in pairs(check.type(value, "table", label)) do
    if input == core.null then input = "null" end
    map[name] = input
  end
  return map
end

---Takes "K/N" or `{ K, N }`, and returns the latter.
local function check_shard(value, label)
  check.type(value, "string|table", label)
  local pair = value
  if type(value) == "string" then pair = { value:match("^%s*(%d+)%s*/%s*(%d+)%s*$") } end

  local part = math.tointeger(tonumber(pair[1] or ""))
  local parts = math.tointeger(tonumber(pair[2] or ""))
  if not (part and parts and part >= 1 and part <= parts) then
    check.fail("value", "%s takes K/N with K from 1 to N, such as 1/4", label)
  end
  return { part, parts }
end

local function parse_integers(text, label)
  local numbers = {}
  for item in (text .. ","):gmatch("([^,]*),") do table.insert(numbers, parse_number(item, label)) end
  print_note(thousands_note(text, label, table.concat(numbers, " and ")))
  return numbers
end

---Whether a value is one value of a kind, and not a list of them. An IR tree is a table, and so is one size.
local function is_single(value, kind)
  if type(value) ~= "table" or value.to_source then return true end
  return kind ~= "integer" and type(value[1]) == "number"
end

---Takes one value of the kind `row.of` or a list of them, and returns a list. Integers may also have commas between.
local function check_several(value, label, row)
  if is_single(value, row.of) then value = { value } end

  local list = {}
  for _, item in ipairs(value) do
    if row.of == "integer" and type(item) == "string" then
      local numbers = parse_integers(item, label)
      table.move(numbers, 1, #numbers, #list + 1, list)
    else
      table.insert(list, item)
    end
  end
  if not list[1] then check.fail("value", "%s needs at least one value", label) end

  for position, item in ipairs(list) do list[position] = kinds[row.of].check(item, label, row) end
  return list
end

---A command line gives an expression as text, and a script may give a function in its place.
local function check_expression(value, label)
  if type(check.type(value, "string|function", label)) == "function" then return value end
  return check_text(value, label)
end

local function check_conditions(value, label)
  if type(check.type(value, "string|function|table", label)) ~= "table" then value = { value } end

  local list = {}
  for key, item in pairs(value) do
    if math.type(key) ~= "integer" or key < 1 or key > #value then check.fail("type", "%s must be a list", label) end
    list[key] = check_expression(item, "each of " .. label)
  end
  return list
end

---Takes one "NAME=...", a list of them, or a table by name. The option's own code reads the texts.
local function check_definitions(value, label)
  if type(check.type(value, "table|string", label)) == "string" then return { value } end
  return value
end

kinds.amount = { type = "number", check = check_amount, parse = parse_number }
kinds.assignments = { type = "table<string|integer, string|number|table|opencl.Array>", check = check_assignments,
  parse = parse_assignments, many = true }
kinds.callback = { type = "function", check = of_type "function" }
kinds.choice = { check = check_choice }
kinds.conditions = { type = "string|function|(string|function)[]", check = check_conditions, many = true }
kinds.defines = { type = "string[]|table<string, string|number|boolean>", check = build_options.defines, many = true }
kinds.expression = { type = "string|function", check = check_expression }
kinds.formula = { type = "any", check = check_formula }
kinds.generator = { type = "string", check = check_generator }
kinds.integer = { type = "integer", check = check_integer, parse = parse_number }
kinds.number = { type = "number|string", check = check_number }
kinds.offsets = { type = "integer|integer[]|string", check = check_offsets }
kinds.parameters = { type = "table|string", check = check_definitions, many = true }
kinds.record = { type = "string|cldrive.Record", check = of_type "string|table" }
kinds.seconds = { type = "number", check = check_seconds, parse = parse_number }
kinds.several = { check = check_several, many = true }
kinds.shard = { type = "string|integer[]", check = check_shard }
kinds.sizes = { type = "integer|integer[]|string", check = check_sizes }
kinds.source = { type = "string|table", check = check_source }
kinds.switch = { type = "boolean", check = of_type "boolean" }
kinds.text = { type = "string", check = check_text }
kinds.texts = { type = "string|string[]", check = build_options.texts, many = true }

return kinds
