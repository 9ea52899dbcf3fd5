-- A bottom-up merge sort of any length. Each pass merges pairs of sorted runs; a work-item places
-- one element, by searching for it in the other run of its pair.
local cl = require "opencl"

local SOURCE = [[
kernel void merge(global const int *in, global int *out, uint count, uint width) {
  uint i = get_global_id(0), start = i - i % (2 * width);
  uint middle = min(start + width, count), end = min(middle + width, count);
  bool left = i < middle;
  uint low = left ? middle : start, high = left ? end : middle;
  while (low < high) {
    uint probe = low + (high - low) / 2;
    // Equal elements of the left run go first, which keeps the sort stable.
    if (left ? in[probe] < in[i] : in[probe] <= in[i])
      low = probe + 1;
    else
      high = probe;
  }
  out[i + low - middle] = in[i];
}]]

local context = cl.create_some_context()
local queue = context:create_command_queue()
local merge = context:create_program_with_source(SOURCE):build().merge

---@param values integer[]
---@param show? boolean Prints the array after each pass.
---@return integer[]
local function sort(values, show)
  if #values == 0 then return {} end
  local from, to = context:create_buffer("int", values), context:create_buffer("int", #values)
  local width = 1
  while width < #values do
    merge(queue, #values, from, to, #values, width)
    from, to, width = to, from, 2 * width
    if show then print(queue:read(from)) end
  end
  return queue:read(from):totable()
end

assert(table.concat(sort({ 5, 4, 3, 2, 1 }, true), " ") == "1 2 3 4 5")

for _, count in ipairs { 0, 1, 1000 } do
  local values = {}
  for i = 1, count do values[i] = math.random(-99, 99) end
  local sorted = sort(values)
  table.sort(values)
  assert(table.concat(sorted, " ") == table.concat(values, " "))
  print(("sorted %d"):format(count))
end
