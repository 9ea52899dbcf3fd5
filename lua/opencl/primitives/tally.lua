-- The kernels that count how many elements of each chunk fall in each bin, for histograms and the radix sort.
--
-- The counts are uints, laid out by line, then bin, then chunk. So a sum over the chunks gives a histogram, and one
-- scan of a line's counts gives the place of each chunk's elements in the sorted line.
--
-- The text before these kernels defines `ELEMENT_PARAMETERS`, `element_t`, `element(i)`, `bin_of(value)`,
-- `is_counted(bin)` and `MAX_BINS`.
local tuning = require "opencl.primitives.tuning"

local tally = {}

-- A work-item on a GPU starts this many loads before it needs the first one. A tile of the sort has as many keys for each.
local BATCH = 11

local HEAD = [[
void tally(global uint *restrict counts, uint bins, long length, long chunk, long chunks, ELEMENT_PARAMETERS) {
  long part = get_group_id(0), line = part / chunks, index = part - line * chunks;
  long at = line * length + index * chunk;
  int count = min(chunk, length - index * chunk);
  global uint *own_counts = counts + line * bins * chunks + index;
]]

local BY_WORK_ITEM = "kernel " .. HEAD .. [[

  uint tallies[MAX_BINS];
  for (uint bin = 0; bin < bins; bin++)
    tallies[bin] = 0;
  for (int k = 0; k < count; k++) {
    uint bin = bin_of(element(at + k));
    if (is_counted(bin))
      tallies[bin]++;
  }
  for (uint bin = 0; bin < bins; bin++)
    own_counts[bin * chunks] = tallies[bin];
}
]]

local BY_GROUP = "kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))\n" .. HEAD .. [[

  local uint tallies[MAX_BINS];
  for (uint bin = get_local_id(0); bin < bins; bin += GROUP)
    tallies[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int k = get_local_id(0); k < count; k += BATCH * GROUP) {
    element_t batch[BATCH];
#pragma unroll
    for (int j = 0; j < BATCH; j++)
      batch[j] = element(at + min(k + j * GROUP, count - 1));
#pragma unroll
    for (int j = 0; j < BATCH; j++) {
      uint bin = bin_of(batch[j]);
      if (k + j * GROUP < count && is_counted(bin))
        atomic_inc(&tallies[bin]);
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint bin = get_local_id(0); bin < bins; bin += GROUP)
    own_counts[bin * chunks] = tallies[bin];
}
]]

local function write(group, uses_groups, write_elements, ...)
  return write_elements(...) .. tuning.defines { GROUP = group, BATCH = BATCH }
    .. (uses_groups and BY_GROUP or BY_WORK_ITEM)
end

---Returns the kernel `tally(counts, bins, length, chunk, chunks, ...)`, and the size of its work-groups. It is launched
---with one group for each chunk of each line. `write_elements(...)` gives the text that comes before it.
---@param key string Differs for each such text.
---@return opencl.Kernel kernel
---@return integer group
function tally.kernel(session, key, write_elements, ...)
  local sizes = tuning.of(session)
  local group = sizes.uses_groups and sizes.group or 1
  return tuning.kernel(session, "tally", key, group, write, sizes.uses_groups, write_elements, ...)
end

return tally
