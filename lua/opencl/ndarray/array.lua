-- The ndarray object. The other files of this folder add its methods and operators.
--
-- An array is either pending or stored. A pending one has a `node`, the expression that will give its elements. A
-- stored one has a `storage`, which its views share, an `offset`, and `strides`, which are false if it is dense.
-- Absent fields are false, since reading a missing one would go to the metatable.
--
-- Lua cannot refuse an assignment to a key that a table has, so users get `size` and `dtype` from the metatable.
-- Code that runs for every operation on a small array reads `_size` and `_dtype`, which is faster.
local check = require "opencl.check"
local complex = require "opencl.runtime.complex"
local dtypes = require "opencl.runtime.dtypes"
local graph = require "opencl.runtime.graph"
local queues = require "opencl.ndarray.queues"
local sessions = require "opencl.runtime.session"
local shapes = require "opencl.runtime.shapes"
local storages = require "opencl.runtime.storage"
local tables = require "opencl.ndarray.tables"

local array = {}

local NAME = "ndarray"
local MAX_AXES = 32

array.metatable = { __name = NAME, __metatable = NAME }

---What the option `type` takes. A dtype is the field of that name, which numpy's users write for `x.type`.
array.TYPE_OPTION = "string|Type|dtype"
array.CREATE_OPTIONS = { type = array.TYPE_OPTION, queue = "CommandQueue" }

function array.is(value)
  return getmetatable(value) == NAME
end

---@return opencl.NDArray
function array.check(value, what)
  if array.is(value) then return value end
  local class = check.class_of(value)
  local can_convert = class == "table" or class == "Array" or class == "Buffer"
  check.fail("type", "%s must be an ndarray, not %s%s", what or "the array", class,
    can_convert and "; make one with nd.array, and call a method with a colon" or "")
  return value
end

local NO_OPTIONS = {}

---As `check.options`, with advice for what numpy takes in that place.
---@param known table<string, string>
---@return table
function array.options(options, known)
  if options == nil then return NO_OPTIONS end
  if math.type(options) and known.axis then
    check.fail("type", "an axis is given as an option: { axis = %s }", options)
  elseif math.type(options) and known.queue then
    check.fail("type", "the options must be a table, not a number; a shape is one list, such as { 2, 3 }")
  elseif type(options) == "string" and known.type then
    check.fail("type", "a type is given as an option: { type = %q }", options)
  elseif array.is(options) then
    check.fail("type", "the options must be a table, not an ndarray")
  elseif type(options) == "table" and rawget(options, "dtype") and known.type then
    check.fail("value", "the option that numpy calls dtype is called type here")
  end
  return check.options(options, known)
end

---Checks a shape, which may be one length, and returns a new list.
function array.check_dims(shape)
  if type(check.type(shape, "number|table", "the shape")) == "number" then shape = { shape } end
  if array.is(shape) then check.fail("type", "the shape must be a list of lengths, such as { 2, 3 }") end
  tables.check_list(shape, "the shape")
  if #shape > MAX_AXES then check.fail("value", "an array has at most %d axes, not %d", MAX_AXES, #shape) end

  local dims = {}
  for axis = 1, #shape do
    dims[axis] = check.type(shape[axis], "integer", "the length of an axis")
    if dims[axis] < 0 then check.fail("value", "the length of axis %d is negative: %d", axis, dims[axis]) end
  end
  return dims
end

---Returns an axis as a position from 1. A negative one counts from the end.
---@param rank? integer How many axes there are to choose from, if not as many as `x` has.
function array.check_axis(x, axis, rank)
  rank, axis = rank or #x.dims, check.type(axis, "integer", "the axis")
  if axis == 0 or axis > rank or axis < -rank then
    check.fail("value", "there is no axis %d in the shape %s; axes count from 1, or from -1 at the end", axis,
      shapes.text(x.dims))
  end
  return axis < 0 and rank + 1 + axis or axis
end

---The session of a queue, or of the default one.
function array.session_for(queue)
  return sessions.of(queue or queues.default())
end

local function create(session, dtype, dims, size, node, storage, offset, strides)
  return setmetatable({ session = session, _dtype = dtype, dims = dims, _size = size, node = node, storage = storage,
    offset = offset, strides = strides }, array.metatable)
end

---An array of some elements of a storage. Without strides it is dense.
function array.view(storage, dims, offset, strides)
  if #dims > MAX_AXES then check.fail("value", "an array has at most %d axes, not %d", MAX_AXES, #dims) end
  if not strides or shapes.is_dense(dims, strides) then strides = false end
  return create(storage.session, storage.dtype, dims, shapes.size(dims), false, storage, offset, strides)
end

---As `array.view`, of the storage of `x`. A view of a read-only array is read-only too.
function array.view_of(x, dims, offset, strides)
  local view = array.view(array.storage(x), dims, offset, strides)
  if rawget(x, "is_read_only") then rawset(view, "is_read_only", true) end
  return view
end

---A dense array with undefined elements, and its buffer, which is nil if it is empty.
function array.new(session, dtype, dims)
  local storage = graph.new_storage(session, session:check_type(dtype), shapes.size(dims))
  return array.view(storage, dims, 0), storage.buffer
end

---A dense array of the first elements of a buffer from `session:allocate`, which nothing else may use any more.
function array.adopt(session, dtype, dims, buffer)
  return array.view(storages.new(session, buffer, dtype, shapes.size(dims)), dims, 0)
end

---Computes the array if it is pending, and returns its storage.
---@return opencl.runtime.Storage
function array.storage(x)
  if not x.storage then
    local node = x.node --[[@as table]]
    if node.kind == "operation" then graph.evaluate(node) end

    -- The node now belongs to the expressions that have it as an operand, if any do.
    x.storage, x.node = node.storage, false
  end
  return x.storage
end

---A pending array with the elements of a node.
function array.of_node(session, node)
  if node.kind ~= "operation" or node.has_array then node = graph.copy(node) end
  node.has_array = true
  local x = create(session, node.dtype, node.dims, node.size, node, false, 0, false)
  if node.is_urgent then array.storage(x) end
  return x
end

---A node for the array's present elements. It is good until the next write, unless an operation is made of it.
function array.node(x)
  local node = x.node
  if node and node.kind == "operation" and not node.was_fused then return node end

  -- An expression that a kernel has computed before is stored now, or a loop would repeat more of it at each turn.
  local storage = x.storage or array.storage(x)

  -- With one node for both operands of x * x, a kernel reads each element once.
  node = storage.last_node
  if not node or node.dims ~= x.dims or node.offset ~= x.offset or (node.strides or false) ~= x.strides then
    node = graph.memory(storage, x.dims, x._size, x.offset, x.strides or nil)
    storage.last_node = node
  end
  return node
end

---The array's strides, also where it is dense.
function array.strides(x)
  return x.strides or shapes.dense_strides(x.dims)
end

---A new stored array with the same elements.
function array.copy(x)
  local copy = array.of_node(x.session, graph.copy(array.node(x)))
  array.storage(copy)
  return copy
end

---A buffer that begins with the array's elements, for reading at once. An empty array may have none.
---@return opencl.Buffer
function array.contiguous(x)
  local storage = array.storage(x)
  if x.strides or x.offset ~= 0 or storage.is_shared then return array.copy(x).storage.buffer end
  if storage.borrowers then storages.reclaim(storage) end
  return storage.buffer
end

---The elements as a host Array of the type `dtype.stored`, in C's order.
---@return opencl.Array
function array.download(x)
  local storage, session, dtype = array.storage(x), x.session, x._dtype
  if x._size == 0 then return tables.empty(dtype) end
  if x.strides then return array.download(array.copy(x)) end

  if storage.borrowers then storages.reclaim(storage) end
  session:keep_order()
  return session.queue:read(storage.buffer, nil, { offset = x.offset * dtype.size, size = x._size * dtype.size })
end

---A new array with the elements of a host Array of the type `dtype.stored`.
function array.upload(session, dtype, dims, elements)
  local x, buffer = array.new(session, dtype, dims)
  if buffer then
    session:keep_order()
    session.queue:write(buffer, elements, { event = false })
  end
  return x
end

---As `array.upload`, for elements that are then to be converted to the type `wanted`. Doubles that the device cannot
---hold are converted on the host.
---@param wanted? opencl.runtime.Dtype
function array.upload_for(session, dtype, dims, elements, wanted)
  if not wanted or session:nearest_type(dtype) == dtype then return array.upload(session, dtype, dims, elements) end

  local numbers = elements:as("double"):totable()
  if not dtype.part then return array.upload(session, wanted, dims, tables.pack(wanted, numbers)) end
  return array.upload(session, dtypes.cfloat, dims, tables.pack(dtypes.float, numbers):as(dtypes.cfloat.type))
end

---The element at an offset in the array's storage, as a Lua value.
function array.read(x, offset)
  local storage = array.storage(x)
  if storage.borrowers then storages.reclaim(storage) end
  return x.session:read(storage.buffer, x._dtype, offset)
end

---An array that wraps a buffer, whose type is `dtype.stored`.
function array.wrap(session, dtype, buffer)
  if buffer.context ~= session.context then
    check.fail("value", "the buffer belongs to another context than the queue; give a queue of the buffer's context")
  end
  local storage = storages.new(session, buffer, session:check_type(dtype), #buffer)
  storage.is_shared, storage.is_pinned, storage.flags = true, true, {}
  for _, flag in ipairs(buffer.flags) do storage.flags[flag] = true end
  return array.view(storage, { #buffer }, 0)
end

---Whether it is a Lua value that stands for one element.
function array.is_element(value)
  return type(value) == "number" or type(value) == "boolean" or complex.is(value)
end

-- A copy of an array of another queue of the same context.
local function fetch(x, session)
  if x.session.context ~= session.context then
    check.fail("value", "these arrays belong to different contexts; copy one with nd.array(y, { queue = x.queue })")
  end

  local source = array.copy(x)
  local copy, buffer = array.new(session, x._dtype, x.dims)
  if buffer then
    x.session.queue:finish()
    session:keep_order()
    session.queue:enqueue_copy_buffer(source.storage.buffer, buffer, { blocking = true })
  end
  return copy
end

---An array on the session's queue, from an array, a Buffer, a host Array, a list or one element. Lua's numbers
---take the type that they would beside `beside`, and without that are floats.
---@param beside? opencl.runtime.Dtype
function array.from(value, session, beside)
  if array.is(value) then return value.session == session and value or fetch(value, session) end

  local class = check.class_of(value)
  if class == "Buffer" and value.type and value.type.kind == "scalar" then
    return array.wrap(session, dtypes.get(value.type), value)
  elseif class == "Array" and value.type.kind == "scalar" then
    local dtype = dtypes.get(value.type)
    return array.upload(session, dtype, { #value }, value:as(dtype.type))
  elseif class == "Value" and value.type.kind == "scalar" then
    local dtype = dtypes.get(value.type)
    return array.upload(session, dtype, shapes.NONE, tables.pack(dtype, { value.value }))
  elseif class:find("^ir%.") then
    check.fail("type", "inside a recorded function, compute with opencl.ir: ir.sin(v), not nd.sin(v)")
  elseif class ~= "table" and not array.is_element(value) then
    check.fail("type", "an operand must be an ndarray, a number or a list of numbers, not %s", class)
  end

  local dims, elements = tables.flatten(value)
  local dtype = session:nearest_type(tables.type_of(elements, beside))
  return array.upload(session, dtype, array.check_dims(dims), tables.pack(dtype, elements))
end

return array
