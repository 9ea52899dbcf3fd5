-- Reading and assigning x[key]. A key has an item for each of the first axes, and one item may stand alone:
--
--   a position     3, or -1 for the last
--   a slice        { first, last, step }, which includes its end; {} is the whole axis
--   an index array of positions
--   a mask         an array of bool, which covers as many axes as it has
--
-- Positions and slices give a view. With an array among the items the result is a copy, laid out as numpy does.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local compact = require "opencl.primitives.compact"
local dtypes = require "opencl.runtime.dtypes"
local graph = require "opencl.runtime.graph"
local reductions = require "opencl.ndarray.reductions"
local shapes = require "opencl.runtime.shapes"
local writing = require "opencl.ndarray.writing"

local indexing = {}

local function fail_position(x, axis, position)
  check.fail("value", "position %s is outside axis %d of the shape %s%s", position, axis, shapes.text(x.dims),
    position == 0 and "; positions count from 1" or "")
end

-- Returns a position counted from 0.
local function check_position(x, axis, position)
  if not math.tointeger(position) then check.fail("type", "a position must be an integer, not %s", position) end
  position = math.tointeger(position)
  local length = x.dims[axis]
  if position == 0 or position > length or position < -length then fail_position(x, axis, position) end
  return position < 0 and length + position or position - 1
end

---Returns a slice's first position from 0, its length and its step. As in numpy, it is cut to fit the axis.
local function check_slice(x, axis, slice)
  for key in pairs(slice) do
    if key ~= 1 and key ~= 2 and key ~= 3 then
      check.fail("value", "a slice is { first, last, step }; list positions with x:take, or in an index array")
    end
  end

  local length, step = x.dims[axis], check.type(slice[3] or 1, "integer", "a slice's step")
  local first = check.type(slice[1] or (step > 0 and 1 or -1), "integer", "a slice's first position")
  local last = check.type(slice[2] or (step > 0 and -1 or 1), "integer", "a slice's last position")
  if step == 0 then check.fail("value", "a slice's step cannot be 0") end
  if first == 0 then fail_position(x, axis, 0) end
  if first < 0 then first = length + 1 + first end
  if last < 0 then last = length + 1 + last end

  if step > 0 then
    first, last = math.max(first, 1), math.min(last, length)
  else
    first, last = math.min(first, length), math.max(last, 1)
  end
  local is_empty = step > 0 and first > last or step < 0 and first < last
  if is_empty then return 0, 0, 1 end

  local count = (last - first) // step + 1
  return first - 1, count, count > 1 and step or 1
end

local function is_mask(item)
  return array.is(item) and item._dtype == dtypes.bool
end

local function check_mask(x, axis, mask)
  for i, length in ipairs(mask.dims) do
    if x.dims[axis + i - 1] ~= length then
      check.fail("value", "a mask of the shape %s does not match the shape %s%s", shapes.text(mask.dims),
        shapes.text(x.dims), axis > 1 and " from axis " .. axis .. " on" or "")
    end
  end
end

-- An array of positions from 0, after a check of them all on the device.
local function check_positions(x, axis, positions)
  if not dtypes.is_integer(positions.dtype) then
    check.fail("type", "an index array must hold integers or bool, not %s; make it with { type = \"int\" }, or convert "
      .. "it with astype", positions.dtype)
  end

  local length = x.dims[axis]
  array.storage(positions)
  if positions.size > 0 then
    local node = array.node(positions)
    local is_bad = graph.apply("bitwise_or", graph.apply("equal", node, 0), graph.apply("greater", node, length))
    if positions.dtype.kind == "signed" then
      is_bad = graph.apply("bitwise_or", is_bad, graph.apply("less", node, -length))
    end

    if reductions.any(array.of_node(x.session, is_bad)) then
      local buffer = compact.select(x.session, is_bad, array.node(positions))
      fail_position(x, axis, x.session:read(buffer, positions.dtype, 0))
    end
  end

  local node = graph.cast(array.node(positions), dtypes.long)
  return graph.apply("add", node, graph.where(graph.apply("less", node, 0), length, -1))
end

-- The offsets of the elements that a mask selects, relative to the first element that it covers.
local function mask_offsets(x, axis, mask)
  local session, strides = x.session, array.strides(x)
  local covered = table.move(strides, axis, axis + #mask.dims - 1, 1, {})
  local buffer, count = nil, 0
  if mask.size > 0 then
    buffer, count = compact.select(session, array.node(mask), graph.position(session, mask.dims, 0, covered))
  end
  return array.node(array.adopt(session, dtypes.long, { count }, buffer))
end

---What a key selects.
---@class opencl.ndarray.Selection
---@field offset integer
---@field dims integer[] The axes that slices and missing items leave.
---@field strides integer[]
---@field listed table[] For each array among the items, a node of the offsets that it adds.
---@field listed_axis? integer How many of `dims` come before the axes of those arrays.
---@field is_apart? boolean Whether a slice stands between two of those arrays.
---@field may_repeat? boolean Whether an element may be selected twice.

-- Where numpy puts the axes of the index arrays: in their place if no slice stands between them, and otherwise first.
-- Beside an index array, a position counts as one too.
local function note_listed(selection)
  if selection.listed_axis and selection.listed_axis ~= #selection.dims then selection.is_apart = true end
  selection.listed_axis = selection.is_apart and 0 or #selection.dims
end

local function keep_axis(selection, length, stride)
  table.insert(selection.dims, length)
  table.insert(selection.strides, stride)
end

-- Adds an item to a selection, and returns how many axes it covers.
local function add_item(selection, x, axis, stride, item)
  if type(item) == "number" then
    selection.offset = selection.offset + check_position(x, axis, item) * stride
    note_listed(selection)
  elseif check.class_of(item) == "table" then
    local first, count, step = check_slice(x, axis, item)
    selection.offset = selection.offset + first * stride
    keep_axis(selection, count, stride * step)
  elseif is_mask(item) then
    check_mask(x, axis, item)
    table.insert(selection.listed, mask_offsets(x, axis, array.from(item, x.session)))
    note_listed(selection)
    return #item.dims
  elseif array.is(item) then
    local positions = check_positions(x, axis, array.from(item, x.session))
    table.insert(selection.listed, graph.apply("multiply", positions, stride))
    selection.may_repeat = true
    note_listed(selection)
  elseif check.class_of(item):find("^ir%.") then
    check.fail("type", "a recorded function cannot index an array; give it x:take(positions) as an operand")
  else
    check.fail("type", "an index must be a position, a slice such as { 2, 5 }, an index array or a mask, not %s%s",
      check.class_of(item), type(item) == "boolean" and "; compare arrays with x:eq, x:gt and the like" or "")
  end
  return 1
end

local function count_items(items)
  local count = 0
  for key in pairs(items) do
    if math.type(key) ~= "integer" or key < 1 then check.fail("type", "an index cannot have named fields") end
    count = math.max(count, key)
  end
  return count
end

---@return opencl.ndarray.Selection
local function select_elements(x, key)
  array.storage(x)
  local items = check.class_of(key) == "table" and key or { key }
  local count, strides = key == nil and 1 or count_items(items), array.strides(x)
  local selection, axis = { offset = x.offset, dims = {}, strides = {}, listed = {} }, 1

  for i = 1, count do
    if axis > #x.dims and not is_mask(items[i]) then
      check.fail("value", "the shape %s has too few axes for %d indexes; a slice is x[{ { first, last } }], and "
        .. "x:take lists positions", shapes.text(x.dims), count)
    end
    axis = axis + add_item(selection, x, axis, strides[axis], items[i])
  end
  for rest = axis, #x.dims do keep_axis(selection, x.dims[rest], strides[rest]) end
  return selection
end

-- A node with more axes of length 1 after its own.
local function with_trailing_axes(node, count)
  if count == 0 then return node end
  if node.kind == "operation" then graph.evaluate(node) end

  local dims = shapes.copy(node.dims)
  for _ = 1, count do table.insert(dims, 1) end
  return graph.memory(node.storage, dims, node.size, 0)
end

-- The node of the offsets of all that a selection with index arrays or masks selects.
local function listed_offsets(x, selection)
  local listed = selection.listed[1]
  for i = 2, #selection.listed do listed = graph.apply("add", listed, selection.listed[i]) end

  local dims, strides = shapes.copy(selection.dims), shapes.copy(selection.strides)
  for i, length in ipairs(listed.dims) do
    table.insert(dims, selection.listed_axis + i, length)
    table.insert(strides, selection.listed_axis + i, 0)
  end
  return graph.apply("add", graph.position(x.session, array.check_dims(dims), selection.offset, strides),
    with_trailing_axes(listed, #selection.dims - selection.listed_axis))
end

local function is_whole_mask(x, key)
  return is_mask(key) and shapes.equal(key.dims, x.dims)
end

---The view that a key of positions and slices selects, even if it is one element.
function indexing.view(x, key)
  local selection = select_elements(x, key)
  return array.view_of(x, selection.dims, selection.offset, selection.strides)
end

---x[key]
function indexing.get(x, key)
  local session = x.session
  if is_whole_mask(x, key) then
    if x._size == 0 then return (array.new(session, x._dtype, { 0 })) end
    local buffer, count = compact.select(session, array.node(array.from(key, session)), array.node(x))
    return array.adopt(session, x._dtype, { count }, buffer)
  end

  local selection = select_elements(x, key)
  if selection.listed[1] then return array.of_node(session, graph.gather(x.storage, listed_offsets(x, selection))) end
  if #selection.dims == 0 then return array.read(x, selection.offset) end
  return array.view_of(x, selection.dims, selection.offset, selection.strides)
end

---x[key] = value
function indexing.set(x, key, value)
  array.storage(x)
  writing.check_writable(x)
  if is_whole_mask(x, key) and array.is_element(value) then
    local node = graph.where(array.node(array.from(key, x.session)), graph.scalar(x._dtype, value), array.node(x))
    return writing.assign(x, array.of_node(x.session, node))
  end

  local selection = select_elements(x, key)
  if selection.listed[1] then
    writing.scatter(x, listed_offsets(x, selection), value, not selection.may_repeat)
  elseif #selection.dims == 0 and array.is_element(value) then
    writing.set_element(x, selection.offset, value)
  else
    writing.assign(array.view_of(x, selection.dims, selection.offset, selection.strides), value)
  end
end

---The key that has `item` for one axis, and takes all of the others.
function indexing.key_for_axis(axis, item)
  local key = {}
  for before = 1, axis - 1 do key[before] = {} end
  key[axis] = item
  return key
end

return indexing
