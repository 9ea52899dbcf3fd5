-- Makes arrays from data or from a rule.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local core = require "opencl.core"
local dtypes = require "opencl.runtime.dtypes"
local elements = require "opencl.ndarray.elements"
local graph = require "opencl.runtime.graph"
local queues = require "opencl.ndarray.queues"
local shapes = require "opencl.runtime.shapes"
local tables = require "opencl.ndarray.tables"
local views = require "opencl.ndarray.views"
local writing = require "opencl.ndarray.writing"

---@class opencl.ndarray
local creation = {}

---@class opencl.CreateOptions
---@field type? opencl.TypeLike "float" by default. Besides OpenCL C's scalars there are "bool", "complex float" and
---"complex double". numpy's names serve too.
---@field queue? opencl.CommandQueue By default `nd.default_queue()`.

-- Returns the session, and the type if one is given.
local function read_options(options)
  options = array.options(options, array.CREATE_OPTIONS)
  local session = array.session_for(options.queue)
  return session, options.type and session:check_type(dtypes.get(options.type))
end

local function converted(x, dtype)
  if not dtype or dtype == x.dtype then return x end
  return elements.astype(x, dtype)
end

-- Says how to read an Array or a Buffer. Returns the type of the elements, and for vectors their lanes and the room
-- that each takes up, which become a second axis.
local function describe_memory(memory, dtype)
  local type = memory.type
  if not type then
    if not dtype then check.fail("type", "the buffer is raw bytes; say what it holds with the option type") end
    return dtype
  end
  if not type.scalar then check.fail("type", "an ndarray holds numbers, and cannot hold %s", type.name) end

  if dtype and dtype.part and type.count == 2 and dtypes.get(type.scalar).kind == "real" and type.scalar ~= "half" then
    return dtypes.get(type.name)
  end
  local scalar = dtypes.get(type.scalar)
  if type.kind == "scalar" then return scalar end
  return scalar, type.count, type.size // scalar.size
end

local function with_lanes(flat, lanes, room)
  if not lanes then return flat end
  return array.view(flat.storage, { flat.size // room, lanes }, 0, { room, 1 })
end

local function from_buffer(buffer, queue, dtype)
  local held, lanes, room = describe_memory(buffer, dtype)
  if dtype and dtype ~= held and dtype.stored ~= held.stored then
    check.fail("type", "a buffer of %s cannot be wrapped as %s; wrap it as it is and use astype, or reinterpret it "
      .. "with buffer:as", buffer.type.name, dtype)
  end

  -- A Buffer object of its own keeps the array working after the user has released the given one.
  local session = array.session_for(queue or queues.for_context(buffer.context))
  return with_lanes(array.wrap(session, dtype or held, buffer:as(held.type)), lanes, room)
end

local function from_host_array(host_array, session, dtype)
  local held, lanes, room = describe_memory(host_array, dtype)
  local flat = host_array:as(held.type)
  return converted(with_lanes(array.upload_for(session, held, { #flat }, flat, dtype), lanes, room), dtype)
end

local function from_array(x, session, dtype)
  if x.session.context == session.context then return array.copy(converted(array.from(x, session), dtype)) end
  return converted(array.upload_for(session, x.dtype, x.dims, array.download(x), dtype), dtype)
end

---@class opencl.ArrayOptions: opencl.CreateOptions
---@field shape? integer|integer[] Reshapes the result.

---Makes an array from nested lists or a number, or with a copy of an Array or of another ndarray, whose type it
---keeps by default. Given a Buffer, it wraps that memory without a copy. Vectors become a last axis, unless they
---are pairs and the type is complex.
---@param data opencl.Operand|any[]
---@param options? opencl.ArrayOptions
---@return opencl.NDArray
function creation.array(data, options)
  if type(data) == "string" then check.fail("type", "the data come first: nd.array(data, { type = %q })", data) end
  local class = check.class_of(check.type(data, "table|number|boolean|Array|Buffer", "the data"))
  -- cl.load_array returns an array and its shape.
  if options ~= nil and select("#", core.without_shape(data, options)) == 1 then options = { shape = options } end
  options = array.options(options, { type = array.TYPE_OPTION, queue = "CommandQueue", shape = "number|table" })
  local dtype = options.type and dtypes.get(options.type)

  local x
  if class == "Buffer" then
    x = from_buffer(data, options.queue, dtype)
  elseif array.is(data) then
    x = from_array(data, options.queue and array.session_for(options.queue) or data.session, dtype)
  elseif class == "Array" then
    x = from_host_array(data, array.session_for(options.queue), dtype)
  else
    local dims, list = tables.flatten(data)
    dtype = dtype or tables.type_of(list)
    x = array.upload(array.session_for(options.queue), dtype, array.check_dims(dims), tables.pack(dtype, list))
  end
  return options.shape and views.reshape(x, options.shape) or x
end

---As `nd.array`, but an ndarray that already has the type and the queue is returned as it is.
---@param data opencl.Operand
---@param options? opencl.CreateOptions
---@return opencl.NDArray
function creation.asarray(data, options)
  options = array.options(options, array.CREATE_OPTIONS)
  if not array.is(data) then return creation.array(data, options) end

  local x = data --[[@as opencl.NDArray]]
  local has_type = not options.type or dtypes.get(options.type) == x.dtype
  if has_type and (options.queue or x.queue) == x.queue then return x end
  return creation.array(x, options)
end

---Makes an array whose elements are undefined until they are written.
---@param shape integer|integer[]
---@param options? opencl.CreateOptions
---@return opencl.NDArray
function creation.empty(shape, options)
  local session, dtype = read_options(options)
  return (array.new(session, dtype or dtypes.float, array.check_dims(shape)))
end

---Makes an array with one value in every element.
---@param shape integer|integer[]
---@param value number|boolean|opencl.Complex
---@param options? opencl.CreateOptions
---@return opencl.NDArray
function creation.full(shape, value, options)
  if not array.is_element(value) then
    check.fail("type", "the value must be a number, not %s", check.class_of(value))
  end
  local session, dtype = read_options(options)
  dtype = dtype or tables.type_of { value }

  -- A transfer of the pattern needs no kernel, and so no build.
  local pattern = tables.pack(dtype, { value })
  local x, buffer = array.new(session, dtype, array.check_dims(shape))
  if buffer then
    session:keep_order()
    session.queue:enqueue_fill_buffer(buffer, pattern, { event = false })
    session:keep_order()
  end
  return x
end

---Makes an array of zeros.
---@param shape integer|integer[]
---@param options? opencl.CreateOptions
---@return opencl.NDArray
function creation.zeros(shape, options)
  return creation.full(shape, 0, options)
end

---Makes an array of ones.
---@param shape integer|integer[]
---@param options? opencl.CreateOptions
---@return opencl.NDArray
function creation.ones(shape, options)
  return creation.full(shape, 1, options)
end

local function options_like(x, options)
  options = array.options(options, array.CREATE_OPTIONS)
  return { type = options.type or array.check(x).dtype.name, queue = options.queue or array.check(x).session.queue }
end

---Makes an array with undefined elements, and with the shape, type and queue of another.
---@param x opencl.NDArray
---@param options? opencl.CreateOptions
---@return opencl.NDArray
function creation.empty_like(x, options)
  return creation.empty(array.check(x).dims, options_like(x, options))
end

---Makes an array of one value, with the shape, type and queue of another.
---@param x opencl.NDArray
---@param value number|boolean|opencl.Complex
---@param options? opencl.CreateOptions
---@return opencl.NDArray
function creation.full_like(x, value, options)
  return creation.full(array.check(x).dims, value, options_like(x, options))
end

---Makes an array of zeros, with the shape, type and queue of another.
---@param x opencl.NDArray
---@param options? opencl.CreateOptions
---@return opencl.NDArray
function creation.zeros_like(x, options)
  return creation.full_like(x, 0, options)
end

---Makes an array of ones, with the shape, type and queue of another.
---@param x opencl.NDArray
---@param options? opencl.CreateOptions
---@return opencl.NDArray
function creation.ones_like(x, options)
  return creation.full_like(x, 1, options)
end

---Makes a matrix with ones on its diagonal, and zeros elsewhere.
---@param rows integer
---@param columns? integer|opencl.CreateOptions As many as the rows by default.
---@param options? opencl.CreateOptions
---@return opencl.NDArray
function creation.eye(rows, columns, options)
  if columns ~= nil and type(columns) ~= "number" then return creation.eye(rows, rows, columns --[[@as table]]) end
  local x = creation.zeros({ rows, columns --[[@as integer?]] or rows }, options)
  writing.assign(views.diagonal(x), 1)
  return x
end

-- The node of start + i * step for each position i from 0, computed in the type `working`.
local function progression(session, count, start, step, working)
  local steps = graph.cast(graph.position(session, { count }, 0), working)
  return graph.apply("add", graph.apply("multiply", steps, step), start)
end

local function check_finite(number, what)
  if math.abs(check.type(number, "number", what) * 1.0) < math.huge then return number end
  check.fail("value", "%s must be finite, not %s", what, number)
end

local function count_steps(start, stop, step)
  if step == 0 then check.fail("value", "the step cannot be 0") end
  local estimate = math.max(math.ceil((stop * 1.0 - start) / step), 0)
  shapes.size { estimate }
  if math.type(start + stop + step) == "float" then return estimate end
  if step > 0 and stop <= start or step < 0 and stop >= start then return 0 end

  -- The difference wraps round only for a step so large that the estimate is small, and so exact.
  local has_wrapped = (stop - start > 0) ~= (step > 0)
  return has_wrapped and estimate or (stop - start - (step > 0 and 1 or -1)) // step + 1
end

-- In Lua 2^25 and 1e8 are floats, so a range that is meant to count may get the default type, which cannot.
local function refuse_rounded_counting(start, step, count)
  start, step = math.tointeger(start), math.tointeger(step)
  if not start or not step or count == 0 then return end

  local last = start + (count - 1) * step
  tables.refuse_rounding(start)
  tables.refuse_rounding(last)
  if count > 1 then tables.refuse_rounding(last - step) end
end

---Makes the values from `start` up to `stop`, which is left out, as in numpy: `nd.arange(3)` is 0, 1, 2. They are
---longs if all the arguments are integers, and otherwise floats. The options may follow any of the numbers.
---@param start number 0 if only `stop` is given.
---@param stop? number|opencl.CreateOptions
---@param step? number|opencl.CreateOptions 1 by default.
---@param options? opencl.CreateOptions
---@return opencl.NDArray
function creation.arange(start, stop, step, options)
  if type(stop) == "table" then stop, options = nil, stop end
  if type(step) == "table" then step, options = nil, step end
  if stop == nil then start, stop = 0, start end
  start, stop = check_finite(start, "the start"), check_finite(stop, "the stop")
  step = check_finite(step or 1, "the step")

  local session, dtype = read_options(options)
  local count, is_whole = count_steps(start, stop, step), math.type(start + stop + step) == "integer"
  if not dtype and not is_whole then refuse_rounded_counting(start, step, count) end
  dtype = dtype or is_whole and dtypes.long or dtypes.float
  if count > 0 and dtypes.is_integer(dtype) then
    dtypes.from_lua(dtype, start) -- These raise if the values do not fit.
    dtypes.from_lua(dtype, start + (count > 1 and step or 0))
    dtypes.from_lua(dtype, start + (count - 1) * step)
  end

  local node = progression(session, count, start, step, is_whole and dtypes.long or session.widest_real)
  return array.of_node(session, graph.cast(node, dtype))
end

---Makes evenly spaced values from `start` to `stop`, which is included. For an integer type they are rounded down,
---and must fit.
---@param start number
---@param stop number
---@param count? integer|opencl.CreateOptions 50 by default.
---@param options? opencl.CreateOptions
---@return opencl.NDArray
function creation.linspace(start, stop, count, options)
  if type(count) == "table" then count, options = nil, count end
  start, stop = check_finite(start, "the start") * 1.0, check_finite(stop, "the stop") * 1.0
  count = array.check_dims(check.type(count or 50, "integer", "the count"))[1]
  local session, dtype = read_options(options)

  local node = progression(session, count, start, (stop - start) / math.max(count - 1, 1), session.widest_real)
  local is_last = graph.apply("equal", graph.position(session, { count }, 0), math.max(count - 1, 1))
  node = graph.where(is_last, stop, node)
  if dtype and dtypes.is_integer(dtype) then
    if count > 0 then dtypes.from_lua(dtype, start // 1) end -- These raise if the values do not fit.
    if count > 1 then dtypes.from_lua(dtype, stop // 1) end
    node = graph.apply("floor", node)
  end
  return array.of_node(session, graph.cast(node, dtype or dtypes.float))
end

---Makes an array from a Lua function of each element's positions, one for each axis and counted from 1. The
---function is recorded as for `nd.map`.
---@param f fun(...: opencl.ir.Value): opencl.ir.Value
---@param shape integer|integer[]
---@param options? opencl.CreateOptions
---@return opencl.NDArray
function creation.fromfunction(f, shape, options)
  local session, dtype = read_options(options)
  local dims = array.check_dims(shape)
  return elements._map(session, f, {}, dims, shapes.size(dims), { index = true, type = dtype or dtypes.float })
end

return creation
