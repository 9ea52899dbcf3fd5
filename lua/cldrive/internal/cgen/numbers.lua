-- How a reproducer holds an argument's numbers, and the loops that visit them.
--
-- An argument whose numbers have one type and no padding between them is "dense", and is a C array of that type. Any
-- other is an array of bytes.
local core = require "opencl.core"
local recipes = require "cldrive.internal.plan.recipe"

local numbers = {}

---An argument's data in the reproducer.
---@class cldrive.cgen.Variable
---@field name string Its name in C.
---@field type opencl.Type That of an element.
---@field count integer How many elements it has.
---@field size integer In bytes.
---@field dense? cldrive.Span The numbers of one element, if it is dense.

---One number, as C expressions inside a loop in which `i` counts the argument's numbers.
---@class cldrive.cgen.Number
---@field scalar string
---@field element string The index of its element.
---@field offset string Its distance in bytes from the start of the argument.
---@field lvalue? string In a dense argument.

---@param scalar string
---@return string
function numbers.c_type(scalar)
  if scalar == "bool" then return "cl_uchar" end
  return "cl_" .. scalar
end

---The unsigned C type that has a scalar's size.
---@param scalar string
---@return string
function numbers.bits_type(scalar) return ("uint%d_t"):format(8 * core.type(scalar).size) end

---@param name string
---@param type opencl.Type
---@param count integer
---@return cldrive.cgen.Variable
function numbers.variable(name, type, count)
  local variable = { name = name, type = type, count = count, size = core.measure_array(type, count) }
  local span = recipes.spans(type)[1]
  if type.scalar and not span.is_pointer and span.count * core.type(span.scalar).size == type.size then
    variable.dense = span
  end
  return variable
end

---Returns the statements that apply `statement_for` to each number but the pointers, in the order of the generators.
---@param variable cldrive.cgen.Variable
---@param statement_for fun(number: cldrive.cgen.Number): string
---@return string[]
function numbers.each(variable, statement_for)
  local dense = variable.dense
  if dense then
    local number = { scalar = dense.scalar, element = dense.count == 1 and "i" or "i / " .. dense.count,
      offset = "i * " .. core.type(dense.scalar).size, lvalue = variable.name .. "[i]" }
    return { ("for (size_t i = 0; i < %d; i++) %s"):format(variable.count * dense.count, statement_for(number)) }
  end

  local spans, total = {}, 0
  for _, span in ipairs(recipes.spans(variable.type)) do
    if not span.is_pointer then
      table.insert(spans, span)
      total = total + span.count
    end
  end

  local statements, first = { ("for (size_t e = 0; e < %d; e++) {"):format(variable.count) }, 0
  for _, span in ipairs(spans) do
    local offset = ("e * %d + %d + n * %d"):format(variable.type.size, span.offset, core.type(span.scalar).size)
    table.insert(statements, ("  for (size_t n = 0, i = e * %d + %d; n < %d; n++, i++) %s"):format(
      total, first, span.count, statement_for { scalar = span.scalar, element = "e", offset = offset }))
    first = first + span.count
  end
  table.insert(statements, "}")
  return statements
end

return numbers
