-- The kernels that store values at listed offsets.
--
-- An offset may be listed more than once, and then the last value must stay, as in numpy. So a hash table first gets,
-- for each different offset, the last position at which it is listed. Its size follows the list's, not the array's.
local check = require "opencl.check"
local dtypes = require "opencl.runtime.dtypes"
local fusion = require "opencl.runtime.fusion"

local scatter = {}

local UNIQUE_KERNEL = [[
kernel void scatter(global ${stored} *target, INPUT_PARAMETERS) {
  long i = get_global_id(0);
  if (i >= input_size) return;
  long offset = input1(i);
  ${store};
}
]]

-- A slot holds a position in the list, from 1, or 0 if it is empty. Once filled, it always stands for the same offset.
local REPEATED_KERNELS = [[
static ulong first_slot(long offset, int bits) { return (ulong)offset * 0x9e3779b97f4a7c15UL >> (64 - bits); }
static ulong next_slot(ulong slot, int bits) { return (slot + 1) & ((1UL << bits) - 1); }

kernel void find_last(global uint *slots, int bits, INPUT_PARAMETERS) {
  long i = get_global_id(0);
  if (i >= input_size) return;
  long offset = input1(i);
  for (ulong slot = first_slot(offset, bits);; slot = next_slot(slot, bits)) {
    uint held = atomic_cmpxchg(&slots[slot], 0u, (uint)i + 1);
    if (held == 0) return;
    if (input1(held - 1) == offset) {
      atomic_max(&slots[slot], (uint)i + 1);
      return;
    }
  }
}

kernel void scatter(global ${stored} *target, global const uint *slots, int bits, INPUT_PARAMETERS) {
  long i = get_global_id(0);
  if (i >= input_size) return;
  long offset = input1(i);
  ulong slot = first_slot(offset, bits);
  while (input1(slots[slot] - 1) != offset) slot = next_slot(slot, bits);
  if (slots[slot] - 1 == i) ${store};
}
]]

local GROUP_SIZE = 128
local MAX_REPEATED_OFFSETS = (1 << 32) - 1

local function make_source(template, input, dtype)
  local fields = { stored = dtype.stored, store = dtypes.store(dtype, "target", "offset", "input2(i)") }
  return input:source() .. template:gsub("%${(%l+)}", fields)
end

local function launch(kernel, input, ...)
  local session = input.session
  local group_size = session:group_size(kernel, GROUP_SIZE)
  session:launch(kernel, (input.size + group_size - 1) // group_size * group_size, group_size, input, ...)
end

local function scatter_repeated(storage, input)
  if input.size > MAX_REPEATED_OFFSETS then
    check.fail("unsupported", "an assignment takes fewer than 2^32 indexes, not %d; assign in parts", input.size)
  end
  local session = storage.session
  local kernels = session:kernels("scatter " .. input.key, make_source, REPEATED_KERNELS, input, storage.dtype)

  -- At most half of the slots get filled.
  local bits = 1
  while 1 << bits < 2 * math.min(input.size, storage.count) do bits = bits + 1 end
  local slots <close> = session:allocate(dtypes.uint, 1 << bits)
  session:keep_order()
  session.queue:enqueue_fill_buffer(slots, 0, { event = false })

  launch(kernels.find_last, input, slots, bits)
  launch(kernels.scatter, input, storage.buffer, slots, bits)
end

---Stores the elements of `values` at `offsets` in a storage, which neither node may read.
---@param storage opencl.runtime.Storage
---@param offsets table A node of longs that is not empty. `values` broadcasts to its shape.
---@param is_unique boolean Whether no offset can be listed twice.
function scatter.run(storage, offsets, values, is_unique)
  local session = storage.session
  local input = fusion.input(session, offsets, values)
  if storage.is_shared then input.uses_shared = true end
  if not is_unique then return scatter_repeated(storage, input) end

  local kernels = session:kernels("scatter unique " .. input.key, make_source, UNIQUE_KERNEL, input, storage.dtype)
  launch(kernels.scatter, input, storage.buffer)
end

return scatter
