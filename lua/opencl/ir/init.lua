local access = require "opencl.ir.access"
local builtins = require "opencl.ir.builtins"
local check = require "opencl.check"
local control = require "opencl.ir.control"
local dependencies = require "opencl.ir.dependencies"
local element = require "opencl.ir.element"
local expressions = require "opencl.ir.expressions"
local nodes = require "opencl.ir.nodes"
local parameters = require "opencl.ir.parameters"
local recorder = require "opencl.ir.recorder"
local symbols = require "opencl.ir.symbols"
local traps = require "opencl.ir.traps"
local types = require "opencl.ir.types"
local validate = require "opencl.ir.validate"
local values = require "opencl.ir.values"

---What a kernel's function computes with: a recorded expression, or a Lua number. Lua's arithmetic
---and bitwise operators work on it. Its comparisons raise, and name the function to use, such as `ir.eq`.
---@alias opencl.ir.Value any

---Kernels written in Lua. Besides what is listed, it has OpenCL C's mathematical, geometric and
---integer functions, work-item functions and atomics under their own names: `ir.sqrt(x)`,
---`ir.dot(u, v)`, `ir.get_local_id(0)`, `ir.atomic_add(a[i], 1)`.
---@class opencl.ir
---@field nodes opencl.ir.nodes The constructors of nodes.
---@field lt fun(a: opencl.ir.Value, b: opencl.ir.Value): opencl.ir.Value The condition `a < b`.
---@field le fun(a: opencl.ir.Value, b: opencl.ir.Value): opencl.ir.Value The condition `a <= b`.
---@field gt fun(a: opencl.ir.Value, b: opencl.ir.Value): opencl.ir.Value The condition `a > b`.
---@field ge fun(a: opencl.ir.Value, b: opencl.ir.Value): opencl.ir.Value The condition `a >= b`.
---@field eq fun(a: opencl.ir.Value, b: opencl.ir.Value): opencl.ir.Value The condition `a == b`.
---@field ne fun(a: opencl.ir.Value, b: opencl.ir.Value): opencl.ir.Value The condition `a ~= b`.
---@field [string] fun(...: opencl.ir.Value): opencl.ir.Value
local ir = { nodes = nodes }

---A symbol for one number, vector or struct.
---@param name string
---@param type string|opencl.ir.Type
---@return opencl.ir.Symbol
function ir.scalar(name, type)
  return symbols.scalar(name, type)
end

---A symbol for an array. Its first subscript runs fastest.
---@param name string
---@param type string|opencl.ir.Type
---@param shape? integer|table A rank (1 by default), for an array as large as the global size; or a list of
---extents, each an integer, the name of an integer argument, or bounds `{ lower = 1, upper = extent }`.
---@param options? {space: "global"|"constant"|"local"|"private"?, const: boolean?, restrict: boolean?}
---@return opencl.ir.Symbol
function ir.array(name, type, shape, options)
  return symbols.array(name, type, shape, options)
end

---A struct type.
---@param name string
---@param members table[] Each is `{ name, type }` or, for an array, `{ name, type, count }`.
---@return opencl.ir.Type
function ir.struct(name, members)
  return types.struct(name, members)
end

---A symbol table, for a kernel that is built from nodes.
---@param lists? table<"arguments"|"locals"|"indices"|"unresolved", opencl.ir.Symbol[]>
---@return opencl.ir.SymbolTable
function ir.symbol_table(lists)
  return symbols.table(lists)
end

---Records a Lua function as a kernel. The function runs once, now, and gets the arguments and then the ids.
---@param name string
---@param arguments opencl.ir.Symbol[]
---@param ids (string|opencl.ir.Symbol)[] The global id in each dimension. A name makes an int.
---@param body function
---@return opencl.ir.Node
function ir.kernel(name, arguments, ids, body)
  local symtab = symbols.table { arguments = check.type(arguments, "table", "the arguments") }
  for _, id in ipairs(check.type(ids, "table", "the ids")) do
    if type(id) == "string" then id = symbols.scalar(id, "int") end
    symtab:add(id, "indices")
  end
  parameters.check_names(check.type(body, "function", "the body"), symtab)

  local kernel = nodes.kernelschedule(name, symtab, {})
  local recording
  kernel.body = recorder.record(symtab, function()
    recording = recorder.current()
    local inputs = {}
    for i, symbol in ipairs(symtab:all()) do inputs[i] = access.of_symbol(symbol) end
    local _ <close> = traps.start()
    control.refuse_result(body(table.unpack(inputs)))
  end)

  validate(kernel)
  values.check_uses(recording)
  return kernel
end

---A file of several kernels.
---@param kernels opencl.ir.Node[]
---@return opencl.ir.Node
function ir.file(kernels)
  return nodes.filecontainer(kernels)
end

---A variable, read and assigned as `variable.value`. `ir.var(name, initial)` takes the initial value's type.
---@param name string
---@param type string|opencl.ir.Type
---@param initial opencl.ir.Value
---@return {value: opencl.ir.Value}
---@overload fun(name: string, initial: opencl.ir.Value): {value: opencl.ir.Value}
function ir.var(name, type, initial)
  local class = check.class_of(type)
  local is_stated = class == "string" or class == "ir.Type" or initial ~= nil
  if not is_stated then
    initial = type
    type = class == "boolean" and types.bool or expressions.operand(values.unwrap(initial)).type
  end
  if initial == nil then check.fail("value", "the variable '%s' needs an initial value", tostring(name)) end

  local datatype = types.get(type)
  if datatype.weak then datatype = types.get(datatype.name) end
  local variable = access.variable(name, datatype, is_stated)
  variable.value = initial
  return variable
end

local function declare_array(space, name, type, extents)
  local recording = recorder.current()
  dependencies.read_all(extents)
  if math.type(extents) then extents = { extents } end

  local symbol = symbols.array(recording:fresh_name(name), type, check.type(extents, "table", "the extents"),
    { space = space })
  for dimension, bounds in ipairs(symbol.shape) do
    dependencies.read_all(extents[dimension])
    check.type(bounds.upper, "integer", "an extent of a " .. space .. " array")
  end
  return access.of_symbol(recording.symtab:add(symbol))
end

---An array that a work-group shares. It starts undefined.
---@param name string
---@param type string|opencl.ir.Type
---@param extents integer|integer[]
---@return opencl.ir.Value
function ir.local_array(name, type, extents)
  if element.is_active() then return declare_array("private", name, type, extents) end
  return declare_array("local", name, type, extents)
end

---An array that each work-item has to itself. It starts undefined.
---@param name string
---@param type string|opencl.ir.Type
---@param extents integer|integer[]
---@return opencl.ir.Value
function ir.private_array(name, type, extents)
  return declare_array("private", name, type, extents)
end

---Converts as C does: reals are cut towards zero, and integers wrap. A condition gives 1 or 0.
---@param type string
---@param value opencl.ir.Value
---@return opencl.ir.Value
function ir.cast(type, value)
  return values.wrap(values.convert(value, type, function(operand) return expressions.cast(type, operand) end))
end

---A vector of scalars and shorter vectors, or of one scalar in every lane.
---@param type string
---@param ... opencl.ir.Value
---@return opencl.ir.Value
function ir.vector(type, ...)
  return values.wrap(values.vector(type, ...))
end

---The name of a value's type, for functions that serve several.
---@param value opencl.ir.Value
---@return string
function ir.type_of(value)
  return tostring(expressions.operand(values.unwrap(value)).type)
end

---Whether all the conditions hold. One given as a function is evaluated only if those before it do.
---@param ... opencl.ir.Value
---@return opencl.ir.Value
function ir.and_(...)
  return control.logic("&&", ...)
end

---Whether any of the conditions holds. One given as a function is evaluated only if none before it does.
---@param ... opencl.ir.Value
---@return opencl.ir.Value
function ir.or_(...)
  return control.logic("||", ...)
end

---The opposite of a condition.
---@param condition opencl.ir.Value
---@return opencl.ir.Value
function ir.not_(condition)
  return values.wrap(expressions.unaryoperation("!", values.unwrap(condition)))
end

---One of two values, lane by lane for vectors. One given as a function is evaluated only if chosen.
---@param condition opencl.ir.Value
---@param if_true opencl.ir.Value
---@param if_false opencl.ir.Value
---@return opencl.ir.Value
function ir.select(condition, if_true, if_false)
  return control.select(condition, if_true, if_false)
end

---A branch.
---@param condition opencl.ir.Value
---@param body function
---@param else_body? function
function ir.if_(condition, body, else_body)
  control.if_(condition, body, else_body)
end

---A counted loop. As in Lua, it includes `last` and evaluates its bounds once. `body` gets the counter.
---@param first opencl.ir.Value
---@param last opencl.ir.Value
---@param step opencl.ir.Value May be left out for 1.
---@param body fun(counter: opencl.ir.Value)
---@overload fun(first: opencl.ir.Value, last: opencl.ir.Value, body: fun(counter: opencl.ir.Value))
function ir.loop(first, last, step, body)
  if type(step) == "function" then step, body = 1, step end
  control.loop(first, last, step, body)
end

---A loop that runs while the condition that `test` returns holds.
---@param test fun(): opencl.ir.Value
---@param body function
function ir.while_(test, body)
  control.while_(test, body)
end

---Leaves the innermost loop.
function ir.break_()
  local loop = recorder.current().block.loop
  if not loop or element.is_outer_loop(loop) then
    check.fail("value", "ir.break_ must be inside ir.loop or ir.while_")
  end
  control.add_statement(nodes.break_())
end

---Ends the work-item.
function ir.return_()
  element.check_return()
  control.add_statement(nodes.return_())
end

---Waits for the whole work-group.
---@param memory? "local"|"global" The memory whose writes the other work-items then see; by default both.
function ir.barrier(memory)
  local barrier = nodes.barrier(memory)
  if not element.is_active() then control.add_statement(barrier) end
end

---Writes `#pragma text`, alone or governing what `body` records.
---@param text string
---@param body? function
function ir.pragma(text, body)
  control.pragma(text, body)
end

for name, operator in pairs { lt = "<", le = "<=", gt = ">", ge = ">=", eq = "==", ne = "!=" } do
  local function build(a, b) return expressions.binaryoperation(operator, a, b) end
  ir[name] = function(a, b) return values.compute(name, build, a, b) end
end

-- Lua drops extra arguments in silence, which would hide a mistake such as `ir.lt(0, x, 2)`.
local MAX_ARGUMENTS = { lt = 2, le = 2, gt = 2, ge = 2, eq = 2, ne = 2, not_ = 1, select = 3, cast = 2, var = 3,
  if_ = 3, loop = 4, while_ = 2, break_ = 0, return_ = 0, barrier = 1, local_array = 3, private_array = 3 }
for name, count in pairs(MAX_ARGUMENTS) do
  local record = ir[name]
  ir[name] = function(...)
    if select("#", ...) > count then
      check.fail("value", "too many arguments for ir.%s, which takes %d", name, count)
    end
    return record(...)
  end
end

for name, builtin in pairs(builtins) do
  local function build(...) return expressions.intrinsiccall(name, { ... }) end
  ir[name] = function(...)
    if builtin.family == "atomic" then return control.atomic(name, ...) end
    if builtin.family == "work_item" and element.is_active() then return element.work_item(name, ...) end
    return values.compute(name, build, ...)
  end
end

-- The functions of `ir` that read the user's tables without reporting the reads to opencl.ir.dependencies.
local READS_UNSEEN = { array = true, struct = true, symbol_table = true, kernel = true, file = true }
for name, member in pairs(ir) do
  if not READS_UNSEEN[name] then dependencies.trust(member) end
end

return ir
