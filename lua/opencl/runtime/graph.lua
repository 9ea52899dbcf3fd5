-- Expressions on arrays that have not been computed yet. Every node has a `dtype`, `dims`, a `size` and a `kind`:
--
--   "scalar"     a `value`, which becomes a kernel's argument
--   "memory"     elements of a `storage`, from an `offset` and with `strides`, which are nil if they are dense
--   "position"   the positions that those would have, as longs
--   "operation"  an `operation` on its `operands`
--
-- An operation also notes whether it `has_parents`, whether it `has_array` of its own, whether it `was_fused` into a
-- kernel that has run, and whether it `is_urgent`. An urgent one must not stay pending: it reads shared memory, which
-- may change without notice, or keeps a large array alive while memory is short. A memory node may keep its `input`.
--
-- The value of a node never changes, though its form may: evaluating an operation turns it into a memory node, and
-- opencl.runtime.hazards moves a memory node to a copy before its storage is written.
local assignment = require "opencl.runtime.assignment"
local check = require "opencl.check"
local complex = require "opencl.runtime.complex"
local dtypes = require "opencl.runtime.dtypes"
local operations = require "opencl.runtime.operations"
local shapes = require "opencl.runtime.shapes"
local storages = require "opencl.runtime.storage"

local graph = {}

-- Leaves -------------------------------------------------------------------------------------------------------------

---A node for some elements of a storage.
function graph.memory(storage, dims, size, offset, strides)
  return { kind = "memory", session = storage.session, dtype = storage.dtype, dims = dims, size = size,
    storage = storage, offset = offset, strides = strides }
end

---A node for the first elements of a buffer, which must not be written while the node is in use.
function graph.of_buffer(session, buffer, dtype, dims)
  local size = shapes.size(dims)
  return graph.memory(storages.new(session, buffer, dtype, size), dims, size, 0)
end

---A node whose elements are `offset` plus the sum of each coordinate, from 0, times its stride.
function graph.position(session, dims, offset, strides)
  return { kind = "position", session = session, dtype = dtypes.long, dims = dims, size = shapes.size(dims),
    offset = offset, strides = strides }
end

---A node for a kernel's argument, which must fit `dtype.c`.
function graph.argument(dtype, value)
  return { kind = "scalar", dtype = dtype, dims = shapes.NONE, size = 1, value = value }
end

---A node for a Lua number, boolean or complex number, converted to a type.
function graph.scalar(dtype, value)
  return graph.argument(dtype, dtypes.from_lua(dtype, value))
end

---New memory for elements of that type. An empty storage has no buffer.
function graph.new_storage(session, dtype, count)
  return storages.new(session, count > 0 and session:allocate(dtype, count) or nil, dtype, count)
end

-- Evaluation ---------------------------------------------------------------------------------------------------------

---Computes a node's elements into new memory, and makes it a memory node for that.
function graph.evaluate(node)
  local storage = graph.new_storage(node.session, node.dtype, node.size)
  assignment.run(node.session, graph.memory(storage, node.dims, node.size, 0), node)

  node.kind, node.storage, node.offset = "memory", storage, 0
  node.strides, node.operation, node.operands, node.is_urgent = nil, nil, nil, nil
  if node.has_parents then storages.add_reader(storage, node) end
end

-- What one kernel may hold. A step is an operation or a scalar, so about half of them may be arguments. A view takes
-- two arguments, and perhaps one for each axis. Every device takes 128 in all.
local MAX_STEPS, MAX_VIEWS, MAX_VIEW_ARGUMENTS = 96, 16, 64
-- An expression may keep one part in this many of the memory alive, if evaluating it would let go of some.
local MEMORY_SHARE = 4
local MIN_STORAGES_TO_FREE = 3
-- An expression is small beside an array that has this many times its elements.
local SMALL_PART = 4

-- An operation counts the `steps` and `views` of its expression, and the `bytes` that it keeps alive. It adds up those
-- of its operands, and so counts a shared node once for each use. This counts exactly, and returns the number of
-- storages.
local function recount(root)
  local seen, pending, storage_count = {}, { root }, 0
  root.steps, root.views, root.bytes = 0, 0, 0

  while pending[1] do
    local node = table.remove(pending)
    if not seen[node] then
      seen[node] = true
      if node.kind == "operation" then table.move(node.operands, 1, #node.operands, #pending + 1, pending) end
      if node.offset then root.views = root.views + 1 else root.steps = root.steps + 1 end
    end
    if node.storage and not seen[node.storage] then
      seen[node.storage], storage_count = true, storage_count + 1
      root.bytes = root.bytes + node.storage.bytes
    end
  end
  return storage_count
end

local function is_too_large(node)
  return node.steps > MAX_STEPS or node.views > MAX_VIEWS or node.views * (2 + #node.dims) > MAX_VIEW_ARGUMENTS
end

local function holds_much_memory(node)
  return node.bytes > node.session.memory_limit // MEMORY_SHARE
end

local function largest_pending_operand(node)
  local largest
  for _, operand in ipairs(node.operands) do
    if operand.kind == "operation" and (not largest or operand.steps > largest.steps) then largest = operand end
  end
  return largest
end

-- Evaluates operands until the node is within the limits.
local function limit_size(node)
  while true do
    local storage_count = recount(node)
    local must_shrink = is_too_large(node) or storage_count >= MIN_STORAGES_TO_FREE and holds_much_memory(node)
    local operand = must_shrink and largest_pending_operand(node)
    if not operand then return end
    graph.evaluate(operand)
  end
end

-- Operations ---------------------------------------------------------------------------------------------------------

---The node for an operation on nodes, whose shapes broadcast to `dims`.
---@param operation opencl.runtime.Operation
function graph.operation(session, operation, operands, dims, size)
  local node = { kind = "operation", session = session, dtype = operation.dtype, dims = dims, size = size,
    operation = operation, operands = operands, steps = 0, views = 0, bytes = 0,
    has_parents = false, has_array = false, was_fused = false, is_urgent = false }

  local steps, views, bytes = 1, 0, 0
  for i = 1, #operands do
    local operand = operands[i]
    local kind = operand.kind
    if kind == "operation" then
      operand.has_parents = true
      if operand.is_urgent then node.is_urgent = true end
      steps, views, bytes = steps + operand.steps, views + operand.views, bytes + operand.bytes
    elseif kind == "memory" then
      local storage = operand.storage
      storages.add_reader(storage, node)
      if storage.is_shared or session.is_memory_short and size * SMALL_PART <= storage.count then
        node.is_urgent = true
      end
      views, bytes = views + 1, bytes + storage.bytes
    elseif kind == "position" then
      views = views + 1
    else
      steps = steps + 1
    end
  end

  node.steps, node.views, node.bytes = steps, views, bytes
  if is_too_large(node) or holds_much_memory(node) then limit_size(node) end
  return node
end

---A node with the same elements, which is an operation.
function graph.copy(node)
  return graph.operation(node.session, operations.get("copy", node.dtype), { node }, node.dims, node.size)
end

---The node converted to a type.
function graph.cast(node, dtype)
  if node.dtype == dtype then return node end
  return graph.operation(node.session, operations.cast(node.dtype, dtype), { node }, node.dims, node.size)
end

local function is_node(value)
  return type(value) == "table" and not complex.is(value)
end

---Returns the session, shape and size of a result, from operands of which at least one is a node with a session.
---An operand that would be computed again for each of its copies is evaluated.
---@return opencl.runtime.Session session
---@return integer[] dims
---@return integer size
function graph.broadcast(operands)
  local session, dims = nil, shapes.NONE
  for i = 1, #operands do
    local operand = operands[i]
    if is_node(operand) then session, dims = session or operand.session, shapes.broadcast(dims, operand.dims) end
  end

  local size = shapes.size(dims)
  for i = 1, #operands do
    local operand = operands[i]
    if is_node(operand) and operand.kind == "operation" and operand.size < size then graph.evaluate(operand) end
  end
  return session --[[@as opencl.runtime.Session]], dims, size
end

---The type that numpy gives to a result of these nodes and Lua values.
function graph.common_type(operands)
  local dtype = dtypes.bool
  for i = 1, #operands do
    if is_node(operands[i]) then dtype = dtypes.promote(dtype, operands[i].dtype) end
  end
  for i = 1, #operands do
    if not is_node(operands[i]) then dtype = dtypes.promote_value(dtype, operands[i]) end
  end
  return dtype
end

local function convert(operand, dtype)
  if is_node(operand) then return graph.cast(operand, dtype) end
  return graph.scalar(dtype, operand)
end

local function has_kind(operand, kind)
  return is_node(operand) and operand.dtype.kind == kind
end

local function is_ulong(operand)
  return is_node(operand) and operand.dtype == dtypes.ulong
end

-- No type holds both a signed integer and a ulong, but they can be compared exactly: a negative one is the smaller.
local function compare_with_ulong(name, a, b)
  local symbol, is_signed_first = operations.definitions[name].compares, is_ulong(b)
  local if_negative = symbol == "!=" or symbol:sub(1, 1) == (is_signed_first and "<" or ">")
  local as_unsigned = graph.apply(name, graph.cast(a, dtypes.ulong), graph.cast(b, dtypes.ulong))
  return graph.where(graph.apply("less", is_signed_first and a or b, 0), if_negative, as_unsigned)
end

-- The type in which to compare. An integer that is outside an array's type still has an answer.
local function comparison_type(name, dtype, operands)
  for _, operand in ipairs(operands) do
    if math.type(operand) == "integer" and dtypes.is_integer(dtype) then
      if not dtypes.holds(dtype, operand) then return dtypes.long end
      if dtype == dtypes.ulong and operand < 0 and name ~= "equal" and name ~= "not_equal" then
        check.fail("value", "beside a ulong, %d may stand for itself or for 2^64 - %s; convert the array with astype, "
          .. "or compare with an array of ulong", operand, tostring(operand):sub(2))
      end
    end
  end
  return dtype
end

local function apply_with_int(name, a, n)
  local is_int = math.type(n) == "integer" or is_node(n) and dtypes.promote(n.dtype, dtypes.int) == dtypes.int
  if not is_int then
    check.fail("type", "the second operand of %s must be an int, not %s; convert it with astype", name,
      is_node(n) and n.dtype or n)
  end

  local session, dims, size = graph.broadcast { a, n }
  local operation = operations.get(name, session:nearest_type(is_node(a) and dtypes.inexact(a.dtype) or dtypes.double))
  return graph.operation(session, operation, { convert(a, operation.input), convert(n, dtypes.int) }, dims, size)
end

local FLOAT, DOUBLE = dtypes.float, dtypes.double

---A shortcut of `graph.apply` for the usual operands: one or two nodes of one real type and shape, or one and a Lua
---number. It returns nil for any others. The operation's definition must have `keeps_reals`.
function graph.apply_to_reals(name, a, b)
  local first = math.type(a) and b or a
  local dtype = first.dtype
  if dtype ~= FLOAT and dtype ~= DOUBLE then return nil end

  if first ~= a then
    a = graph.scalar(dtype, a)
  elseif math.type(b) then
    b = graph.scalar(dtype, b)
  elseif b and (b.dtype ~= dtype or b.dims ~= a.dims and not shapes.equal(a.dims, b.dims)) then
    return nil
  end
  return graph.operation(first.session, operations.get(name, dtype), { a, b }, first.dims, first.size)
end

---The node for the operation of that name on nodes and Lua values, with numpy's types and broadcasting.
function graph.apply(name, ...)
  local definition, operands, a, b = operations.definitions[name], { ... }, ...
  if definition.takes_int then return apply_with_int(name, a, b) end

  local dtype = graph.common_type(operands)
  if definition.compares then
    if is_ulong(a) and has_kind(b, "signed") or has_kind(a, "signed") and is_ulong(b) then
      return compare_with_ulong(name, a, b)
    end
    dtype = comparison_type(name, dtype, operands)
  elseif name == "power" and math.type(b) then
    if b < 0 and dtypes.is_integer(dtype) then
      check.fail("value", "integers cannot be raised to the negative power %s; write it as a float, such as %.1f", b, b)
    end
    if b == 2 then name, operands[2] = "square", nil end
  elseif definition.input == dtypes.inexact and #operands == 2 and is_node(a) and is_node(b) then
    -- numpy takes the narrowest real type that holds both: for char and uchar that is half, though they add as shorts.
    dtype = dtypes.promote(dtypes.inexact(a.dtype), dtypes.inexact(b.dtype))
  end

  local session, dims, size = graph.broadcast(operands)
  if definition.input then dtype = definition.input(dtype) end
  local operation = operations.get(name, session:nearest_type(dtype))
  for i = 1, #operands do operands[i] = convert(operands[i], operation.input) end
  return graph.operation(session, operation, operands, dims, size)
end

---The node that has `if_true` where the node `condition` is not zero, and `if_false` elsewhere.
function graph.where(condition, if_true, if_false)
  local session, dims, size = graph.broadcast { condition, if_true, if_false }
  local dtype = session:nearest_type(graph.common_type { if_true, if_false })
  local operands = { graph.cast(condition, dtypes.bool), convert(if_true, dtype), convert(if_false, dtype) }
  return graph.operation(session, operations.where[dtype], operands, dims, size)
end

---The node for the elements of a storage at `offsets`, a node of longs that all lie inside it.
function graph.gather(storage, offsets)
  local whole = graph.memory(storage, { storage.count }, storage.count, 0)
  whole.is_table = true
  return graph.operation(storage.session, { key = "gather", dtype = storage.dtype }, { whole, offsets }, offsets.dims,
    offsets.size)
end

return graph
