-- Writes the C that prints an argument as `Array:format` does, and the C that compares it with expected values.
local core = require "opencl.core"
local literal = require "cldrive.internal.cgen.literal"
local numbers = require "cldrive.internal.cgen.numbers"

local results = {}

-- The call that prints one number of each type. The constant is less than half the distance to the next float.
local PRINT_CALLS = {
  half = "print_real(half_to_double(%s), read_half, 0x1p-12)",
  float = "print_real(%s, read_float, 0x1p-25)",
  double = "print_real(%s, read_double, 0x1p-54)",
  long = 'printf("%%lld", (long long)%s)',
  ulong = 'printf("%%llu", (unsigned long long)%s)',
  uint = 'printf("%%u", %s)',
}
local IS_FLOAT = { half = true, float = true, double = true }

local function print_number(scalar, value) return (PRINT_CALLS[scalar] or 'printf("%%d", %s)'):format(value) end

local function print_text(text) return ("  fputs(%s, stdout);\n"):format(literal.string(text, " ")) end

local define_printer

---Returns the statement that prints the scalar, the vector's lanes or the array's items at `offset`, without brackets.
local function print_items(program, type, offset)
  local item = type.element or type
  local address = ("data + %d + i * %d"):format(offset, item.size)

  local call
  if item.kind == "scalar" then
    call = print_number(item.scalar, ("LOAD(%s, %s)"):format(numbers.c_type(item.scalar), address))
  elseif type.size > 0 then
    call = ("%s(%s)"):format(define_printer(program, item), address)
  end
  if not call or type.count == 0 then return "" end
  return ("  EACH(%d, %s);\n"):format(type.count, call)
end

---Returns the statements that print the value of one field of a struct or union.
local function print_field(program, label, type, offset)
  if type.fields then
    return print_text(label) .. ("  %s(data + %d);\n"):format(define_printer(program, type), offset)
  end
  if type.element then return print_text(label .. "[") .. print_items(program, type, offset) .. print_text("]") end
  return print_text(label) .. print_items(program, type, offset)
end

---Adds the statements for each field to a list. The fields of an anonymous member print as the outer struct's own.
local function add_fields(program, statements, type, offset)
  for _, field in ipairs(type.fields or {}) do
    if field.name == "" then
      add_fields(program, statements, field.type, offset + field.offset)
    else
      local label = (#statements > 0 and ", " or "") .. field.name .. ": "
      table.insert(statements, print_field(program, label, field.type, offset + field.offset))
    end
  end
end

---Defines a C function that prints one element, unless an equal one is there already, and returns its name.
---@param program cldrive.cgen.Parts
---@param type opencl.Type
---@return string
function define_printer(program, type)
  local body
  if type.scalar then
    body = print_items(program, type, 0)
  elseif type.fields then
    local statements = {}
    add_fields(program, statements, type, 0)
    body = print_text("{") .. table.concat(statements) .. print_text("}")
  else
    body = print_text("[") .. print_items(program, type, 0) .. print_text("]")
  end

  -- The function for an empty struct would otherwise get a warning about its unused parameter.
  if not body:find("data + ", 1, true) then body = "  (void)data;\n" .. body end

  if not program.printer_names[body] then
    local name = "print_" .. #program.printers + 1
    program.printer_names[body] = name
    table.insert(program.printers, ("static void %s(const char *data) {\n%s}\n"):format(name, body))
  end
  return program.printer_names[body]
end

---Returns the statement that prints an argument's line.
---@param program cldrive.cgen.Parts
---@param name string
---@param variable cldrive.cgen.Variable
---@return string
function results.print(program, name, variable)
  local count, call
  if variable.dense then
    count = variable.count * variable.dense.count
    call = print_number(variable.dense.scalar, variable.name .. "[i]")
  else
    count = variable.count
    call = ("%s(%s + i * %d)"):format(define_printer(program, variable.type), variable.name, variable.type.size)
  end
  return ("PRINT(%s, %d, %s);"):format(literal.string(name, " "), count, call)
end

---Returns the statements that count the numbers of an argument that differ from the expected ones.
---@param name string
---@param variable cldrive.cgen.Variable
---@param expected string The C name of an array with the expected bytes.
---@param tolerance cldrive.Tolerances
---@return string[]
function results.compare(name, variable, expected, tolerance)
  return numbers.each(variable, function(number)
    local function load(c_type, array)
      return ("LOAD(%s, (const char *)%s + %s)"):format(c_type, array, number.offset)
    end
    local function value(array)
      local loaded = load(numbers.c_type(number.scalar), array)
      return number.scalar == "half" and ("half_to_double(%s)"):format(loaded) or loaded
    end

    local differs = "seen != wanted"
    if IS_FLOAT[number.scalar] then
      differs = ("!is_close(seen, wanted, %s, %s)"):format(
        literal.real(tolerance.rtol or 0), literal.real(tolerance.atol or 0))
    end
    if IS_FLOAT[number.scalar] and tolerance.ulp then
      local bits, sign = numbers.bits_type(number.scalar), 1 << 8 * core.type(number.scalar).size - 1
      differs = ("%s && (!isfinite(seen - wanted) || steps_between(%s, %s, %s) > %d)"):format(
        differs, load(bits, variable.name), load(bits, expected), literal.unsigned(sign), tolerance.ulp)
    end

    return ("{\n    %s seen = %s, wanted = %s;\n    if (%s) mismatch(%s, %s, seen, wanted);\n  }"):format(
      IS_FLOAT[number.scalar] and "double" or numbers.c_type(number.scalar), value(variable.name), value(expected),
      differs, literal.string(name, " "), number.element)
  end)
end

return results
