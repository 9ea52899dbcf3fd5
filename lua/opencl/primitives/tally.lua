-- The kernels that count how many elements of each chunk fall in each bin, for histograms and the radix sort.
--
-- The counts are uints, laid out by line, then bin, then chunk. So a sum over the chunks gives a histogram, and one
-- scan of a line's counts gives the place of each chunk's elements in the sorted line.
--
-- The text before these kernels defines `ELEMENT_PARAMETERS`, `element_t`, `element(i)`, `bin_of(value)`,
-- `is_counted(bin)` and `MAX_BINS`.
local tuning = require "opencl.primitives.tuning"

local tally = {}

-- A work-item on a GPU starts this many loads before it needs the first one. That is its share of a sort's tile.
local BATCH = 11

local HEAD = [[
void tally(global uint *restrict counts, uint bins, long length, long chunk, long chunks, ELEMENT_PARAMETERS) {
  long groups_per_line = (chunks + GROUP_CHUNKS - 1) / GROUP_CHUNKS;
  long line = get_group_id(0) / groups_per_line, index = (get_group_id(0) - line * groups_per_line) * GROUP_CHUNKS;
  global uint *own_counts = counts + line * bins * chunks + index;
]]

local BY_WORK_ITEM = "kernel " .. HEAD .. [[
  long at = line * length + index * chunk;
  int count = min(chunk, length - index * chunk);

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

-- A work-group takes GROUP_CHUNKS neighbouring chunks, so that it writes as many neighbouring counts for each bin.
local BY_GROUP = "kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))\n" .. HEAD .. [[
  int own_chunks = min((long)GROUP_CHUNKS, chunks - index);

  /* The gap after each chunk's tallies puts those of one bin in different banks. */
#define STRIDE (MAX_BINS + 4)
  local uint tallies[GROUP_CHUNKS * STRIDE];
  for (int own = 0; own < own_chunks; own++)
    for (uint bin = get_local_id(0); bin < bins; bin += GROUP)
      tallies[own * STRIDE + bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);

  for (int own = 0; own < own_chunks; own++) {
    long first = (index + own) * chunk, at = line * length + first;
    int count = min(chunk, length - first);
    for (int k = get_local_id(0); k < count; k += BATCH * GROUP) {
      element_t batch[BATCH];
#pragma unroll
      for (int j = 0; j < BATCH; j++)
        batch[j] = element(at + min(k + j * GROUP, count - 1));
#pragma unroll
      for (int j = 0; j < BATCH; j++) {
        uint bin = bin_of(batch[j]);
        if (k + j * GROUP < count && is_counted(bin))
          atomic_inc(&tallies[own * STRIDE + bin]);
      }
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  for (uint k = get_local_id(0); k < bins * GROUP_CHUNKS; k += GROUP) {
    uint bin = k / GROUP_CHUNKS, own = k % GROUP_CHUNKS;
    if (own < own_chunks)
      own_counts[bin * chunks + own] = tallies[own * STRIDE + bin];
  }
}
]]

local function write(group, uses_groups, group_chunks, write_elements, ...)
  return write_elements(...) .. tuning.defines { GROUP = group, BATCH = BATCH, GROUP_CHUNKS = group_chunks }
    .. (uses_groups and BY_GROUP or BY_WORK_ITEM)
end

---Returns the kernel `tally(counts, bins, length, chunk, chunks, ...)`, the size of its work-groups, and how many
---chunks of a line each group takes. `write_elements(...)` gives the text that comes before it.
---@param key string Differs for each such text.
---@param group_chunks integer For a GPU. Local memory must hold the tallies of that many chunks.
---@return opencl.Kernel kernel
---@return integer group
---@return integer group_chunks
function tally.kernel(session, key, group_chunks, write_elements, ...)
  local sizes = tuning.of(session)
  local largest = sizes.group
  if not sizes.uses_groups then largest, group_chunks = 1, 1 end

  local kernel, group = tuning.kernel(session, "tally", key, largest, write, sizes.uses_groups, group_chunks,
    write_elements, ...)
  return kernel, group, group_chunks
end

return tally
