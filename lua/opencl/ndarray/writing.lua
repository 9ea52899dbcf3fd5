-- Stores values in an array: in a view, in one element, or at listed offsets.
local array = require "opencl.ndarray.array"
local assignment = require "opencl.runtime.assignment"
local check = require "opencl.check"
local graph = require "opencl.runtime.graph"
local hazards = require "opencl.runtime.hazards"
local scatter = require "opencl.runtime.scatter"
local shapes = require "opencl.runtime.shapes"
local storages = require "opencl.runtime.storage"
local tables = require "opencl.ndarray.tables"

local writing = {}

---Raises for a view from `broadcast_to`, or a part of one.
function writing.check_writable(x)
  if rawget(x, "is_read_only") then
    check.fail("value", "a broadcast view cannot be written, as its elements share memory; write to x:copy()")
  end
end

---The node of a value that is to be stored in `x`, over the shape `dims`. It keeps its elements when `x` is written.
function writing.source(x, dims, value)
  if array.is_element(value) then return graph.scalar(x._dtype, value) end

  local source = array.from(value, x.session, x._dtype)
  if not shapes.fits(source.dims, dims) then
    check.fail("value", "cannot assign the shape %s to the shape %s", shapes.text(source.dims), shapes.text(dims))
  end

  -- Two arrays may wrap the same buffer without knowing of each other.
  local may_overlap_unseen = source.storage and source.storage.is_shared and array.storage(x).is_shared
  if may_overlap_unseen then source = array.copy(source) end

  -- Only the operands of an operation are protected from a write.
  local node = graph.cast(array.node(source), x._dtype)
  return node.kind == "memory" and graph.copy(node) or node
end

---Sets the elements of `x` to those of a node from `writing.source`.
function writing.store(x, node)
  local storage = array.storage(x)
  if x._size == 0 then return end

  local function write(target)
    assignment.run(x.session, graph.memory(target, x.dims, x._size, x.offset, x.strides or nil), node)
  end
  if x._size == storage.count then return hazards.overwrite(storage, write) end

  hazards.before_write(storage)
  write(storage)
end

---Sets the elements of `x` to a value that broadcasts to its shape.
function writing.assign(x, value)
  array.storage(x)
  writing.check_writable(x)
  writing.store(x, writing.source(x, x.dims, value))
end

---Sets the element at an offset in the storage to a Lua value.
function writing.set_element(x, offset, value)
  local storage, dtype = array.storage(x), x._dtype
  local element = tables.pack(dtype, { value })

  hazards.before_write(storage)
  x.session:keep_order()
  x.session.queue:write(storage.buffer, element, { offset = offset * dtype.size, event = false })
end

---Stores a value at the offsets in the storage of `x` that an operation lists.
---@param is_unique boolean Whether no offset can be listed twice.
function writing.scatter(x, offsets, value, is_unique)
  local storage, values = array.storage(x), writing.source(x, offsets.dims, value)
  if offsets.size == 0 then return end

  storages.check_access(storage, true)
  -- The positions may be in the very buffer that is written, through another array that wraps it.
  if offsets.is_urgent then graph.evaluate(offsets) end
  hazards.before_write(storage)
  scatter.run(storage, offsets, values, is_unique)
end

return writing
