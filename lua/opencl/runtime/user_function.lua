-- Records a user's Lua function of elements, and writes it as a C function.
--
-- The function is recorded again at each use, unless everything that it read the last time is known and unchanged.
-- A recording that gives the same source as an earlier one has the same key, and so needs no build.
local access = require "opencl.ir.access"
local check = require "opencl.check"
local core = require "opencl.core"
local dependencies = require "opencl.ir.dependencies"
local dtypes = require "opencl.runtime.dtypes"
local element = require "opencl.ir.element"
local graph = require "opencl.runtime.graph"
local ir = require "opencl.ir"
local memo = require "opencl.runtime.memo"
local operations = require "opencl.runtime.operations"
local parameters = require "opencl.ir.parameters"
local sessions = require "opencl.runtime.session"
local types = require "opencl.ir.types"
local values = require "opencl.ir.values"
local widening = require "opencl.ir.widening"
local writer = require "opencl.writer"

local user_function = {}

---@class opencl.runtime.RecordOptions
---@field what string Names the function in messages.
---@field result? opencl.runtime.Dtype By default the type of what the function returns.
---@field widen? boolean Without `result`: whether integers are computed and returned as longs.
---@field index_type? "int"|"long" If the function has an element: the type of its position and of the count, which
---become two more parameters.
---@field may_return? boolean Whether ir.return_ is allowed. If it is used, the result then is one more parameter.
---@field unchanged? table With `may_return`: the node of the results for which the function returns early.
---@field size? integer The length that buffers among the operands must have.

-- A parameter's type is a dtype, or a type of opencl.ir, which may be weak.
local function ir_type_of(type)
  if check.class_of(type) == "ir.Type" then return type end
  return types.get(type.c)
end

local function is_condition(value)
  return type(value) == "boolean" or values.is(value) and ir.type_of(value):find("^bool") ~= nil
end

local function result_type(value, options)
  if options.result then return options.result end
  if is_condition(value) then
    if options.widen then
      check.fail("type", "%s must return a number; count with ir.cast('int', condition)", options.what)
    end
    if type(value) == "boolean" or ir.type_of(value) == "bool" then return dtypes.bool end
  end

  local found = types.get(ir.type_of(value))
  if options.widen and found.class == "integer" and found.bits < 64 then
    found = types.with_lanes(types.long, found.lanes)
  end
  return dtypes.of_buffer(core.type(found.name))
end

-- Returns the tree of a kernel that computes the result, the name of the variable that holds it, and its type.
local function record_tree(f, parameter_types, options)
  local count, symbols = #parameter_types, {}
  parameters.check_count(f, count, options.what)
  for i, type in ipairs(parameter_types) do symbols[i] = ir.scalar("x" .. i, ir_type_of(type)) end
  if options.index_type then
    symbols[count + 1], symbols[count + 2] = ir.scalar("index", "long"), ir.scalar("count", "long")
  end

  local variable_name, dtype
  local tree = ir.kernel("element", symbols, {}, function(...)
    local inputs = { ... }
    local scope = { what = options.what, index = inputs[count + 1], count = inputs[count + 2],
      index_type = options.index_type, may_return = options.may_return }
    if options.result or options.widen then
      scope.goal = widening.goal_for(options.result and ir_type_of(options.result))
    end

    for i, type in ipairs(parameter_types) do
      if type == dtypes.bool then
        inputs[i] = ir.ne(inputs[i], 0)
        values.unwrap(inputs[i]) -- The function need not use it.
      end
    end

    local value = element.call(scope, f, table.unpack(inputs, 1, count))
    dtype = result_type(value, options)
    if dtype == dtypes.bool then value = ir.cast("uchar", is_condition(value) and value or ir.ne(value, 0)) end

    local variable = access.kernel_variable("result", ir_type_of(dtype))
    variable.value = value
    variable_name = values.states[variable].symbol.name
  end)
  return tree, variable_name, dtype
end

-- A name that opencl.ir gives to no variable.
local UNCHANGED = "_Unchanged"

-- The text of the function after its name. Structs are defined inside it, so that two functions cannot clash.
local function write_function(tree, variable_name, dtype, returns_early)
  local w, symtab = writer.new { initial_indent_depth = 1 }, tree.symbol_table
  function w.return_node(self) return self:line("return " .. UNCHANGED .. ";") end

  local declared, lines = {}, { (w:gen_preamble(tree):gsub(" *#pragma[^\n]*\n", "")) }
  for i, symbol in ipairs(symtab.arguments) do declared[i] = w:gen_declaration(symbol) end
  if returns_early then table.insert(declared, dtype.c .. " " .. UNCHANGED) end
  for _, symbol in ipairs(symtab.locals) do
    table.insert(lines, w:gen_local_variable(symbol) .. w:gen_array_length_variables(symbol, symtab))
  end

  return ("(%s) {\n%s%s  return %s;\n}\n"):format(declared[1] and table.concat(declared, ", ") or "void",
    table.concat(lines), w:visit_all(tree.body), variable_name)
end

---@class opencl.runtime.UserFunction: opencl.runtime.Operation
---@field returns_early boolean
---@field package text string
local Recorded = {}
Recorded.__index = Recorded

---The definition of the function in C, under that name.
function Recorded:source(name)
  return self.dtype.c .. " " .. name .. self.text
end

-- Inside a user's function the compiler may join a multiplication and an addition, as in any other kernel.
local WITH_CONTRACTION = "#pragma OPENCL FP_CONTRACT ON\nstatic %s#pragma OPENCL FP_CONTRACT OFF\n"

local function record(f, parameter_types, options)
  local tree, variable_name, dtype = record_tree(f, parameter_types, options)
  local returns_early = #tree:walk("return") > 0
  local text = write_function(tree, variable_name, dtype, returns_early)
  local digest = core.digest(dtype.name .. text)
  local self = setmetatable({ key = sessions.USER_MARK .. digest, dtype = dtype, text = text,
    returns_early = returns_early }, Recorded)

  local function define(definitions)
    local name = "nd_user_" .. digest
    if not definitions[name] then table.insert(definitions, WITH_CONTRACTION:format(self:source(name))) end
    definitions[name] = true
    return name
  end

  function self.build(...)
    return operations.as_result(operations.call(define, dtype, { ... }), dtype)
  end
  return self
end

-- For each function and each way of calling it, its last recording and what that depends on.
local recordings = setmetatable({}, { __mode = "k" })

local WIDENING_TEXTS = { [true] = "widened", [false] = "plain" }

local function key_of(parameter_types, options)
  local key = options.what .. "," .. (options.result and options.result.name or "") .. ","
    .. WIDENING_TEXTS[options.widen or false] .. (options.index_type or "")
  for i = 1, #parameter_types do
    local type = parameter_types[i]
    key = key .. (type.weak and ",weak " or ",") .. type.name
  end
  return key
end

---@param f function
---@param parameter_types (opencl.runtime.Dtype|opencl.ir.Type)[]
---@param options opencl.runtime.RecordOptions
---@return opencl.runtime.UserFunction
function user_function.record(f, parameter_types, options)
  recordings[f] = recordings[f] or {}
  local key = key_of(parameter_types, options)
  local last = recordings[f][key]
  if last and last.dependencies:are_unchanged() then return last.recorded end

  local recorded, found = dependencies.collect(function() return record(f, parameter_types, options) end)
  recordings[f][key] = found and { recorded = recorded, dependencies = found }
  return recorded
end

-- Any real type counts as wider than any integer type.
local function is_wider(a, b)
  if a.class ~= b.class then return a.class == "real" end
  return a.bits > b.bits
end

-- The widest type of the arrays among the operands.
local function widest_type(operands)
  local widest
  for _, operand in ipairs(operands) do
    if not math.type(operand) and operand.kind ~= "scalar" then
      local type = ir_type_of(operand.dtype)
      if not widest or is_wider(type, widest) then widest = type end
    end
  end
  return widest
end

-- A Lua number takes the type that a literal would beside the widest array. There are two exceptions.
local function type_of_number(number, widest, result)
  -- A uint would wrap when it is negated, which is right only if the result wraps too.
  if widest and widest.scalar == "uint" and not (result and result.unsigned) then widest = types.long end
  -- A float would lose digits that the result has room for.
  if widest and widest.scalar == "float" and result and result.scalar == "double" then return types.weak_double end
  return types.of_number(number, widest)
end

---The node for `f` of each element.
---@param operands any[] Nodes and Lua numbers. The nodes broadcast to `dims`.
---@param options opencl.runtime.RecordOptions
function user_function.apply(session, f, operands, dims, size, options)
  local nodes, parameter_types = {}, {}
  for i = 1, #operands do
    local operand = operands[i]
    if math.type(operand) then
      parameter_types[i] = type_of_number(operand, widest_type(operands), options.result and ir_type_of(options.result))
      local dtype = dtypes.get(parameter_types[i].name)
      core.value(dtype.type, operand) -- This raises now, and not at the launch, if the number does not fit.
      nodes[i] = graph.argument(dtype, operand)
    else
      nodes[i], parameter_types[i] = operand, operand.dtype
    end
  end

  local recorded = user_function.record(f, parameter_types, options)
  if options.index_type then
    nodes[#operands + 1], nodes[#operands + 2] = graph.position(session, dims, 0), graph.argument(dtypes.long, size)
  end
  if recorded.returns_early then table.insert(nodes, options.unchanged) end
  return graph.operation(session, recorded, nodes, dims, size)
end

---A node for the elements of a typed buffer of numbers.
---@param access_kind "read"|"write" What an ndarray that is given in its place is lent for.
function user_function.buffer_node(session, buffer, what, access_kind)
  buffer = check.type(core.lend(buffer, access_kind, session.queue), "Buffer", what)
  local type = buffer.type
  if not type then check.fail("type", "%s is raw bytes; give it a type with buffer:as(type)", what) end
  if not type.scalar then check.fail("unsupported", "%s must hold scalars or vectors, not %s", what, type.name) end
  return graph.of_buffer(session, buffer, dtypes.of_buffer(type), { #buffer })
end

local function identity(value)
  return value
end
dependencies.trust(identity)

-- The types that `identity` returns as they are, unless the result has another.
local NEEDS_NO_WIDENING = { float = true, double = true, long = true, ulong = true }
local OPERAND_NAMES = memo(function(position) return "operand " .. position end)

---The node for `f` of the operands of cl.elementwise or cl.reduce. Without `f` there is one operand, which is
---converted to the result's type.
---@param list table A packed list of buffers, numbers and typed values.
---@param options opencl.runtime.RecordOptions
function user_function.over_buffers(session, f, list, options)
  local operands, size = {}, options.size
  for i = 1, list.n do
    local what, class = OPERAND_NAMES[i], check.class_of(list[i])
    if class ~= "Buffer" then check.type(list[i], "Buffer|ndarray|Value|number", what) end
    if class == "number" then
      operands[i] = list[i]
    elseif class == "Value" then
      operands[i] = graph.argument(dtypes.of_buffer(list[i].type), list[i])
    else
      operands[i] = user_function.buffer_node(session, list[i], what, "read")
      size = size or operands[i].size
      if operands[i].size ~= size then
        check.fail("value", "%s has %d elements, not %d", what, operands[i].size, size)
      end
    end
  end
  if not size then check.fail("value", "at least one operand must be a buffer") end

  local dtype = not f and operands[1].dtype
  if dtype and NEEDS_NO_WIDENING[dtype.name] and (options.result or dtype) == dtype then return operands[1] end

  return user_function.apply(session, f or identity, operands, { size }, size, {
    what = options.what,
    result = options.result,
    widen = true,
    index_type = types.holds(types.int, size) and "int" or "long",
    may_return = options.may_return,
    unchanged = options.unchanged,
  })
end

return user_function
