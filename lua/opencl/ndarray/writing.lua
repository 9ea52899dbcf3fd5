-- Stores values in an array: in a view, in one element, or at listed offsets.
local array = require "opencl.ndarray.array"
local assignment = require "opencl.runtime.assignment"
local check = require "opencl.check"
local core = require "opencl.core"
local dtypes = require "opencl.runtime.dtypes"
local fusion = require "opencl.runtime.fusion"
local graph = require "opencl.runtime.graph"
local hazards = require "opencl.runtime.hazards"
local shapes = require "opencl.runtime.shapes"
local storages = require "opencl.runtime.storage"

local writing = {}

---Raises if several of the array's elements have one place in memory.
function writing.check_writable(x)
  for axis, stride in ipairs(x.strides or {}) do
    if stride == 0 and x.dims[axis] > 1 then
      check.fail("value", "a broadcast view cannot be written, as its elements share memory; write to x:copy()")
    end
  end
end

---The node of a value that is to be stored in `x`, over the shape `dims`. It keeps its elements when `x` is written.
function writing.source(x, dims, value)
  if array.is_element(value) then return graph.scalar(x.dtype, value) end

  local source = array.from(value, x.session, x.dtype)
  if not shapes.fits(source.dims, dims) then
    check.fail("value", "cannot assign the shape %s to the shape %s", shapes.text(source.dims), shapes.text(dims))
  end

  -- Two arrays may wrap the same buffer without knowing of each other.
  local may_overlap_unseen = source.storage and source.storage.is_shared and array.storage(x).is_shared
  if may_overlap_unseen then source = array.copy(source) end

  -- Only the operands of an operation are protected from a write.
  local node = graph.cast(array.node(source), x.dtype)
  return node.kind == "memory" and graph.copy(node) or node
end

---Sets the elements of `x` to those of a node from `writing.source`.
function writing.store(x, node)
  local storage = array.storage(x)
  if x.size == 0 then return end
  hazards.before_write(storage, x.size == storage.count)
  assignment.run(x.session, graph.memory(storage, x.dims, x.size, x.offset, x.strides or nil), node)
end

---Sets the elements of `x` to a value that broadcasts to its shape.
function writing.assign(x, value)
  array.storage(x)
  writing.check_writable(x)
  writing.store(x, writing.source(x, x.dims, value))
end

---Sets the element at an offset in the storage to a Lua value.
function writing.set_element(x, offset, value)
  local storage, dtype = array.storage(x), x.dtype
  local element = core.array(dtype.type, { dtypes.from_lua(dtype, value) })

  hazards.before_write(storage)
  x.session:keep_order()
  x.session.queue:write(storage.buffer, element, { offset = offset * dtype.size, event = false })
end

-- An offset may be listed more than once, and then the last value must stay, as in numpy. So `last` first gets, for
-- each listed offset, the last position at which it is listed.
local SCATTER_KERNELS = [[
kernel void clear(global uint *last, INPUT_PARAMETERS) {
  long i = get_global_id(0);
  if (i < input_size) atomic_xchg(&last[input1(i)], 0u);
}
kernel void find_last(global uint *last, INPUT_PARAMETERS) {
  long i = get_global_id(0);
  if (i < input_size) atomic_max(&last[input1(i)], (uint)i);
}
kernel void scatter(global ${stored} *target, global const uint *last, INPUT_PARAMETERS) {
  long i = get_global_id(0);
  if (i >= input_size) return;
  long offset = input1(i);
  if (${is_last}) ${store};
}
]]

local SCATTER_GROUP_SIZE = 128
local MAX_REPEATED_OFFSETS = 1 << 32

local function scatter_source(input, dtype, is_unique)
  return input:source() .. SCATTER_KERNELS:gsub("%${([%l_]+)}", {
    stored = dtype.stored,
    is_last = is_unique and "true" or "last[offset] == (uint)i",
    store = dtypes.store(dtype, "target", "offset", "input2(i)"),
  })
end

---Stores a value at the offsets in the storage of `x` that an operation lists.
---@param is_unique boolean Whether no offset can be listed twice.
function writing.scatter(x, offsets, value, is_unique)
  local session, storage, dtype = x.session, array.storage(x), x.dtype
  local values = writing.source(x, offsets.dims, value)
  if offsets.size == 0 then return end
  if not is_unique and offsets.size > MAX_REPEATED_OFFSETS then
    check.fail("unsupported", "an assignment takes at most 2^32 indexes, not %d; assign in parts", offsets.size)
  end

  storages.check_access(storage, true)
  -- The positions may be in the very buffer that is written, through another array that wraps it.
  if offsets.reads_shared then graph.evaluate(offsets) end
  hazards.before_write(storage)

  local input = fusion.input(session, offsets, values)
  input.uses_shared = input.uses_shared or storage.is_shared
  local key = (is_unique and "scatter unique " or "scatter ") .. input.key
  local kernels = session:kernels(key, scatter_source, input, dtype, is_unique)
  local group_size = math.min(SCATTER_GROUP_SIZE, session.max_group_size)
  local global_size = (input.size + group_size - 1) // group_size * group_size

  local last <close> = session:allocate(dtypes.uint, is_unique and 1 or storage.count)
  if not is_unique then
    session:launch(kernels.clear, global_size, group_size, input, last)
    session:launch(kernels.find_last, global_size, group_size, input, last)
  end
  session:launch(kernels.scatter, global_size, group_size, input, storage.buffer, last)
end

return writing
