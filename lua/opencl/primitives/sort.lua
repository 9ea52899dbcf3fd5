-- Stable sorting of contiguous lines of keys, each perhaps with a value.
--
-- Long lines get a radix sort, with a pass for each digit of 8 bits, from the lowest. A pass counts the digits of each
-- chunk, scans the counts, and moves the keys. On a GPU, one launch does all the passes for lines that fit a
-- work-group's local memory. In a short line, each key's place is the number of keys before it.
local dtypes = require "opencl.runtime.dtypes"
local ordering = require "opencl.primitives.ordering"
local radix_kernels = require "opencl.primitives.radix_kernels"
local scan = require "opencl.primitives.scan"
local tally = require "opencl.primitives.tally"
local tuning = require "opencl.primitives.tuning"

local sort = {}

local DIGIT_BITS = 8
local DIGITS = 1 << DIGIT_BITS

-- A work-item on a GPU has at most this many keys, and this many bytes of them. With more it needs so many registers
-- that few work-groups run at once. A nibble must be able to count them.
local MAX_ITEMS, MAX_ITEM_BYTES = 11, 128
-- A smaller work-group would leave most of a GPU's lanes idle.
local MIN_GROUP = 32
-- The counts of this many tiles fill the 32 bytes that a GPU writes at once.
local COUNTED_TOGETHER = 8
-- What radix_kernels.BY_GROUP needs of local memory besides the tile: for each work-item, and in all.
local LOCAL_BYTES_PER_WORK_ITEM, LOCAL_BYTES_FOR_DIGITS = 40, DIGITS * 8
local ORIGIN_BYTES = 2

local BY_COMPARING = [[
kernel void sort_by_comparing(global KEY *restrict sorted_keys, global const KEY *restrict given_keys, int length,
                              long size VALUE_PARAMETERS) {
  long i = get_global_id(0), start = i / length * length;
  if (i >= size)
    return;

  value_t own = load_key(i);
  int own_position = i - start, place = 0;
  for (int k = 0; k < length; k++) {
    value_t other = load_key(start + k);
    place += k < own_position ? !comes_before(own, other) : comes_before(other, own);
  }

  ((global bits_t *)sorted_keys)[start + place] = ((global const bits_t *)given_keys)[i];
#if HAS_VALUES
  ((global VALUE_BITS *)sorted_values)[start + place] = ((global const VALUE_BITS *)given_values)[i];
#endif
}
]]

---@class opencl.primitives.SortJob
---@field session opencl.runtime.Session
---@field outer integer The number of lines. It is not 0, and nor is their length.
---@field length integer
---@field key_type opencl.runtime.Dtype
---@field value_type? opencl.runtime.Dtype
---@field is_descending boolean

-- The bytes of one place in a tile.
local function item_bytes(job)
  return math.max(job.key_type.size, job.value_type and job.value_type.size or 0)
end

local function write(group, kernel, items, job)
  local key_type, value_type = job.key_type, job.value_type
  local macros = {
    GROUP = group, ITEMS = items, ITEM_BYTES = item_bytes(job), DIGITS = DIGITS, KEY = key_type.stored,
    DIGIT_COUNT = ordering.digit_count(key_type),
    COUNT = tuning.count_type(job.session, job.length).c,
    HAS_VALUES = 0, VALUE_PARAMETERS = "",
    ["load_key(i)"] = dtypes.load(key_type, "given_keys", "(i)"),
    ["comes_before(a, b)"] = job.is_descending and "is_less(b, a)" or "is_less(a, b)",
  }
  if value_type then
    macros.HAS_VALUES, macros.VALUE_BITS = 1, ordering.bits_type(value_type)
    macros.VALUE_PARAMETERS = (", global %s *restrict sorted_values, global const %s *restrict given_values")
      :format(value_type.stored, value_type.stored)
  end
  return ordering.comparison(key_type) .. ordering.digits(key_type, job.is_descending)
    .. tuning.defines(macros) .. kernel
end

local function find_kernel(job, name, source, group, items)
  local key = ("%d %s %s, %s, %s"):format(items, job.is_descending, job.key_type, job.value_type,
    tuning.count_type(job.session, job.length))
  return tuning.kernel(job.session, name, key, group, write, source, items, job)
end

-- The keys and the values of all the lines. Closing it releases them, unless they are the caller's.
local Pair = {}

function Pair:__close()
  if self.is_borrowed then return end
  self.keys:release()
  if self.values then self.values:release() end
end

local function new_pair(job)
  local size = job.outer * job.length
  local keys = job.session:allocate(job.key_type, size)
  return setmetatable({ keys = keys, values = job.value_type and job.session:allocate(job.value_type, size) }, Pair)
end

-- Launches a kernel that moves keys. Its parameters are the two buffers of keys, then `...`, and then those of values.
local function move(job, kernel, count, group, from, to, ...)
  local arguments = { to.keys, from.keys, ... }
  if job.value_type then
    table.insert(arguments, to.values)
    table.insert(arguments, from.values)
  end
  tuning.launch(job.session, kernel, count, group, nil, table.unpack(arguments))
end

local function sort_by_comparing(job, given)
  local kernel, group = find_kernel(job, "sort_by_comparing", BY_COMPARING, tuning.of(job.session).group, 0)
  local sorted, size = new_pair(job), job.outer * job.length
  move(job, kernel, size, group, given, sorted, job.length, size)
  return sorted
end

-- How many keys a work-item on a GPU has in a tile.
local function tile_items(job)
  local room = job.session.local_memory - tuning.SPARE_LOCAL_BYTES - LOCAL_BYTES_FOR_DIGITS
  local local_bytes = item_bytes(job) + (job.value_type and ORIGIN_BYTES or 0)
  local items = math.min(MAX_ITEMS, MAX_ITEM_BYTES // item_bytes(job),
    (room // tuning.of(job.session).group - LOCAL_BYTES_PER_WORK_ITEM) // local_bytes)
  return math.max(items - 1, 0) | 1 -- An odd number keeps the work-items in different banks.
end

-- Returns nothing unless a line fits one tile.
local function sort_in_groups(job, given)
  local largest, items = tuning.of(job.session).group, tile_items(job)
  if job.length > largest * items then return nil end

  local wanted = math.min(MIN_GROUP, largest)
  while wanted * items < job.length do wanted = wanted * 2 end
  local kernel, group = find_kernel(job, "sort_in_group", radix_kernels.WHOLE_LINE, wanted, items)
  if group * items < job.length then return nil end

  local sorted = new_pair(job)
  move(job, kernel, job.outer * group, group, given, sorted, job.length)
  return sorted
end

local function write_digits(key_type, is_descending)
  return ordering.digits(key_type, is_descending) .. "typedef bits_t element_t;\n" .. tuning.defines {
    MAX_BINS = DIGITS,
    ELEMENT_PARAMETERS = ("global const %s *restrict keys, uint shift"):format(key_type.stored),
    ["element(i)"] = "((global const bits_t *)keys)[i]",
    ["bin_of(key)"] = "digit_of(key, shift)",
    ["is_counted(bin)"] = "true",
  }
end

-- Returns the kernel that moves the keys of a chunk, the size of its work-groups, and the length of a chunk.
local function find_distribute(job)
  local session, sizes = job.session, tuning.of(job.session)
  if not sizes.uses_groups then
    local pair_bytes = job.key_type.size + (job.value_type and job.value_type.size or 0)
    local chunk = math.min(sizes.run, (session.local_memory - tuning.SPARE_LOCAL_BYTES) // pair_bytes)
    return find_kernel(job, "distribute", radix_kernels.BY_WORK_ITEM, 1, chunk), 1, chunk
  end

  local items = tile_items(job)
  local kernel, group = find_kernel(job, "distribute", radix_kernels.BY_GROUP, sizes.group, items)
  return kernel, group, group * items
end

local function radix_sort(job, given)
  local session, length = job.session, job.length
  local distribute, group, chunk = find_distribute(job)
  local key = ("digits %s %s"):format(job.is_descending, job.key_type)
  local count_digits, counting_group, group_chunks = tally.kernel(session, key, COUNTED_TOGETHER, write_digits,
    job.key_type, job.is_descending)
  local chunks = tuning.parts(length, chunk)
  local counting_items = job.outer * tuning.parts(chunks, group_chunks) * counting_group
  local parts, uint = job.outer * chunks, dtypes.get("uint")
  local counts <close> = session:allocate(uint, parts * DIGITS)

  local from = given
  for digit = 0, ordering.digit_count(job.key_type) - 1 do
    local shift = digit * DIGIT_BITS
    tuning.launch(session, count_digits, counting_items, counting_group, nil, counts, DIGITS, length, chunk, chunks,
      from.keys, shift)
    local ends <close> = scan.counts(session, counts, uint, tuning.count_type(session, length), job.outer,
      DIGITS * chunks)

    local _ <close>, to = from, new_pair(job)
    move(job, distribute, parts * group, group, from, to, shift, ends, length, chunk, chunks)
    from = to
  end
  return from
end

---Sorts each line. The given buffers are only read.
---@param job opencl.primitives.SortJob
---@param keys opencl.Buffer
---@param values? opencl.Buffer
---@return opencl.Buffer keys A pooled buffer, as is the next.
---@return opencl.Buffer? values
function sort.lines(job, keys, values)
  local given = setmetatable({ keys = keys, values = values, is_borrowed = true }, Pair)

  local sizes, sorted = tuning.of(job.session), nil
  if job.length <= sizes.short_line then
    sorted = sort_by_comparing(job, given)
  elseif sizes.uses_groups then
    sorted = sort_in_groups(job, given)
  end

  sorted = sorted or radix_sort(job, given)
  return sorted.keys, sorted.values
end

return sort
