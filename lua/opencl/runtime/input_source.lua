-- Writes the C that gives a kernel the elements of fused expressions. For expression N it defines:
--
--   inputN_t                     the type of an element
--   inputN(i)                    the element at flat position i
--   inputN_at(i, c1, c2...)      the element at position i, whose coordinates are known
--   inputN_batch(i, step, out)   a batch of elements from i on, `step` apart, if the kernel has asked for that
--
-- A kernel ends its parameters with INPUT_PARAMETERS, and hands them to a function as INPUT_ARGUMENTS.
-- INPUT_COORDINATES(i) declares c1, c2 and so on. With a target, input_store_at(value, i, c1, c2...) writes to it.
local dtypes = require "opencl.runtime.dtypes"
local expressions = require "opencl.ir.expressions"
local nodes = require "opencl.ir.nodes"
local symbols = require "opencl.ir.symbols"
local writer = require "opencl.writer"

local input_source = {}

local function append(list, format, ...)
  table.insert(list, format:format(...))
end

-- The declarations and names of the parameters, in the order in which opencl.runtime.fusion lists the arguments.
local function list_parameters(input)
  local declarations, names = {}, {}
  local function add(type, name_format, ...)
    append(names, name_format, ...)
    append(declarations, "%s %s", type, names[#names])
  end

  add("long", "input_size")
  for number, node in ipairs(input.nodes) do
    if node.kind == "scalar" then add(node.dtype.c, "input_value%d", number) end
    if node.kind == "memory" then
      add(("global %s%s *"):format(node == input.target and "" or "const ", node.dtype.stored), "input_data%d", number)
    end
    if node.kind == "memory" or node.kind == "position" then add("long", "input_offset%d", number) end
  end

  for axis = 2, input.rank do add(input.coordinate_type, "input_length%d", axis) end
  for _, node in ipairs(input.strided or {}) do
    for axis = 1, input.rank do add("long", "input_stride%d_%d", input.numbers[node], axis) end
  end
  return table.concat(declarations, ", "), table.concat(names, ", ")
end

-- Where a node's element is in its memory, given i and the coordinates.
local function address_of(input, node)
  local number, layout = input.numbers[node], input.layouts[node]
  local terms = { "input_offset" .. number }
  if layout == "flat" then return terms[1] .. " + i" end
  if layout == "single" then return terms[1] end

  for axis = 1, input.rank do
    if axis < input.rank or layout == "n" then
      append(terms, "c%d * input_stride%d_%d", axis, number, axis)
    elseif layout == "1" then
      append(terms, "c%d", axis)
    end
  end
  return table.concat(terms, " + ")
end

local function leaf_text(input, node)
  local number = input.numbers[node]
  if node.kind == "scalar" then return "input_value" .. number end
  if node.kind == "position" then return address_of(input, node) end
  return dtypes.load(node.dtype, "input_data" .. number, address_of(input, node))
end

-- Writes the statements that compute one expression into variables, of which the last is returned.
-- `given` has the text of those leaves that the caller has already read.
local function write_statements(input, root, tree_writer, given)
  local lines, variables = {}, {}

  local function compute(node)
    if variables[node] then return variables[node] end
    local text
    if node.kind ~= "operation" then
      text = given[node] or leaf_text(input, node)
    elseif node.operands[1] and node.operands[1].is_table then
      local number, index = input.numbers[node.operands[1]], compute(node.operands[2]).symbol.name
      text = dtypes.load(node.dtype, "input_data" .. number, ("input_offset%d + %s"):format(number, index))
    else
      local operands = {}
      for i, operand in ipairs(node.operands) do operands[i] = compute(operand) end
      text = tree_writer:visit(expressions.operand(node.operation.build(table.unpack(operands))))
    end

    variables[node] = nodes.reference(symbols.scalar("v" .. input.numbers[node], node.dtype.c))
    append(lines, "  %s v%d = %s;\n", node.dtype.c, input.numbers[node], text)
    return variables[node]
  end

  local result = compute(root).symbol.name
  return table.concat(lines) .. "  return " .. result .. ";\n"
end

local function coordinates_macro(input)
  if input.rank == 0 then return "" end
  local steps = { ("%s c1 = (i);"):format(input.coordinate_type) }
  for axis = input.rank, 2, -1 do
    append(steps, "%s c%d = c1 %% input_length%d; c1 /= input_length%d;", input.coordinate_type, axis, axis, axis)
  end
  return table.concat(steps, " ")
end

-- Without this a compiler may join a multiplication and an addition, and so round less often than it would if the
-- product had been stored.
local NO_CONTRACTION = "#pragma OPENCL FP_CONTRACT OFF\n"

local TEMPLATE = [[
typedef ${type} ${name}_t;
static ${type} ${name}_compute(INPUT_PARAMETERS, long i${declared}) {
${statements}}
#define ${name}_at(i${listed}) ${name}_compute(INPUT_ARGUMENTS, i${listed})
static ${type} ${name}_get(INPUT_PARAMETERS, long i) {
  INPUT_COORDINATES(i)
  return ${name}_at(i${listed});
}
#define ${name}(i) ${name}_get(INPUT_ARGUMENTS, i)
]]

-- A GPU needs many loads in flight. But a load does not start until the branches before it are decided, and sqrt and
-- division each have one. So this reads the operands of a whole batch before it computes any element. Without the
-- fence, NVIDIA's compiler moves each load back down to its use.
local BATCH_TEMPLATE = [[
static ${type} ${name}_finish(INPUT_PARAMETERS, long i${parameters}) {
  INPUT_COORDINATES(i)
${statements}}
static void ${name}_get_batch(INPUT_PARAMETERS, long first, long step, ${type} *out) {
${arrays}#pragma unroll
  for (int k = 0; k < ${batch}; k++) {
    long i = first + k * step;
${loads}  }
${fence}#pragma unroll
  for (int k = 0; k < ${batch}; k++)
    out[k] = ${name}_finish(INPUT_ARGUMENTS, first + k * step${arguments});
}
#define ${name}_batch(i, step, out) ${name}_get_batch(INPUT_ARGUMENTS, i, step, out)
]]

local function write_batch(input, root, tree_writer, name, batch)
  local given, parameters, arrays, loads, arguments = {}, {}, {}, {}, {}
  for number, node in ipairs(input.nodes) do
    if node.kind == "memory" and input.layouts[node] == "flat" and node ~= input.target then
      given[node] = "loaded" .. number
      append(parameters, ", %s %s", node.dtype.c, given[node])
      append(arrays, "  %s %s[%d];\n", node.dtype.c, given[node], batch)
      append(loads, "    %s[k] = %s;\n", given[node], leaf_text(input, node))
      append(arguments, ", %s[k]", given[node])
    end
  end

  return (BATCH_TEMPLATE:gsub("%${(%l+)}", {
    name = name,
    batch = batch,
    type = root.dtype.c,
    statements = write_statements(input, root, tree_writer, given),
    parameters = table.concat(parameters),
    arrays = table.concat(arrays),
    loads = table.concat(loads),
    fence = loads[1] and root.kind == "operation" and "  mem_fence(CLK_LOCAL_MEM_FENCE);\n" or "",
    arguments = table.concat(arguments),
  }))
end

local STORE_TEMPLATE = [[
static void input_store(INPUT_PARAMETERS, input1_t value, long i${declared}) { ${store}; }
#define input_store_at(value, i${listed}) input_store(INPUT_ARGUMENTS, value, i${listed})
]]

---The list of the coordinates' names, with a comma before each.
function input_source.coordinates(input)
  local names = {}
  for axis = 1, input.rank do names[axis] = ", c" .. axis end
  return table.concat(names)
end

---@param input opencl.runtime.Input
---@param batch? integer The size of a batch, for a kernel that uses inputN_batch.
---@return string
function input_source.write(input, batch)
  local definitions, tree_writer = {}, writer.new()
  function tree_writer.helpercall_node(self, node)
    return ("%s(%s)"):format(node.define(definitions), self:visit_all(node.arguments, ", "))
  end

  local declarations, names = list_parameters(input)
  local parts = {}
  append(parts, "#define INPUT_PARAMETERS %s\n#define INPUT_ARGUMENTS %s\n", declarations, names)
  append(parts, "#define INPUT_COORDINATES(i) %s\n", coordinates_macro(input))

  local listed = input_source.coordinates(input)
  local fields = { listed = listed, declared = listed:gsub(", ", ", long ") }
  for position, root in ipairs(input.roots) do
    fields.name, fields.type = "input" .. position, root.dtype.c
    fields.statements = write_statements(input, root, tree_writer, {})
    table.insert(parts, (TEMPLATE:gsub("%${(%l+)}", fields)))
    if batch then table.insert(parts, write_batch(input, root, tree_writer, fields.name, batch)) end
  end

  local target = input.target
  if target then
    fields.store = dtypes.store(target.dtype, "input_data" .. input.numbers[target], address_of(input, target), "value")
    table.insert(parts, (STORE_TEMPLATE:gsub("%${(%l+)}", fields)))
  end
  return NO_CONTRACTION .. table.concat(definitions) .. table.concat(parts)
end

return input_source
