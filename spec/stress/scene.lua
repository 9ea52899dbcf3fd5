-- One valid call of each kind in the object model, as data: the random test mutates these calls, and
-- the fault test makes each of their steps fail. The kernels do nothing, whatever their arguments.
local cl = require "opencl"

local scene = {}

scene.SOURCE = [[
typedef struct { int a; float2 b; } pair;
kernel void plain(global float *p, int n) {}
kernel void mixed(global pair *p, pair v, local int *l, float4 f, constant void *c) {}
kernel void picture(read_only image2d_t image, sampler_t sampler) {}
]]
local FORMAT, PAIR = { "rgba", "float" }, { a = 1, b = { 2, 3 } }

-- Each row is { name for the result, object, member, arguments... }. A string that begins with $
-- stands for the result of that name; an event that comes before another result is passed over.
-- `optional` marks what some devices lack.
scene.calls = {
  { "device", cl, "device" },
  { "context", cl, "create_context", "$device" },
  { "queue", "$context", "create_command_queue", "$device", { profiling = true } },
  { "loose", "$context", "create_command_queue", { out_of_order = true } },
  { "program", "$context", "create_program_with_source", scene.SOURCE, { name = "scene.cl" } },
  { "program", "$program", "build", { options = "-DN=1", headers = { ["n.h"] = "int n;" } } },
  { "part", "$context", "create_program_with_source", "kernel void plain(global float *p, int n) {}" },
  { "part", "$part", "compile" },
  { "linked", "$context", "link_program", { "$part" } },
  { "binary", "$linked", "binary", "$device" },
  { "copy", "$context", "create_program_with_binary", "$device", "$binary" },
  { "copy", "$copy", "build" },
  { "kernel", "$program", "create_kernel", "plain" },
  { "mixed", "$program", "create_kernel", "mixed" },
  { "picture", "$program", "create_kernel", "picture" },
  { "clone", "$kernel", "clone", optional = true },
  { "type", cl, "type", { { "a", "int" }, { "b", "float2" } } },
  { "array", cl, "array", "float", 16 },
  { "pairs", cl, "array", "$type", { PAIR } },
  { "value", cl, "value", "int", 3 },
  { "slice", "$array", "slice", 1, 4 },
  { "pinned", "$context", "create_pinned_array", "float", 16 },
  { "buffer", "$context", "create_buffer", "$array", { flags = "read_write" } },
  { "shared", "$context", "create_buffer", "$array", { flags = "use_host_ptr" } },
  { "other", "$context", "create_buffer", "float", 16 },
  { "raw", "$context", "create_buffer", 256 },
  { "sub", "$raw", "create_sub_buffer", 0, 64 },
  { "typed", "$sub", "as", "$type" },
  { "image", "$context", "create_image_2d", FORMAT, 2, 2, { data = "$array" } },
  { "volume", "$context", "create_image", FORMAT, { width = 2, height = 2, depth = 2 } },
  { "line", "$context", "create_image", FORMAT, { width = 2, buffer = "$other" } },
  { "sampler", "$context", "create_sampler", { filter_mode = "linear" } },
  { "scratch", cl, "local_memory", 16 },
  { "sized", cl, "sized", "abcd", 4 },
  { "kernel", "$kernel", "set_args", "$buffer", "$sized" },
  { "kernel", "$kernel", "set_arg", "n", "$value" },
  { "event", "$queue", "enqueue_ndrange_kernel", "$kernel", 4, { local_work_size = 1, global_work_offset = 1 } },
  { "event", "$mixed", "enqueue_with_args", "$queue", 1, "$typed", PAIR, "$scratch", { 1, 2, 3, 4 }, cl.null },
  { "event", "$picture", "enqueue_with_args", "$loose", 1, "$image", "$sampler", { event_wait_list = { "$event" } } },
  { "event", "$event", "wait" },
  { "gate", "$context", "create_user_event" },
  { "event", "$queue", "enqueue_write_buffer", "$buffer", "$pinned", { blocking = false, event_wait_list = "$gate" } },
  { "event", "$event", "set_callback", "complete", function() end },
  { "gate", "$gate", "set_status", "complete" },
  { "read", "$queue", "read", "$buffer", { offset = 4, size = 8 } },
  { "event", "$queue", "write", "$other", { 1, 2 }, { offset = 8 } },
  { "read", "$queue", "enqueue_read_buffer", "$shared", "$pinned", { blocking = false } },
  { "event", "$queue", "enqueue_copy_buffer", "$buffer", "$other", { src_offset = 4, dst_offset = 8, size = 16 } },
  { "event", "$queue", "enqueue_fill_buffer", "$other", 1, { offset = 4, size = 8 } },
  { "event", "$queue", "enqueue_fill_buffer", "$raw", "abc", { size = 9 } },
  { "read", "$queue", "enqueue_read_buffer_rect", "$buffer", "$pinned", { 8, 2 }, { buffer_row_pitch = 16 } },
  { "event", "$queue", "enqueue_write_buffer_rect", "$other", "$pinned", { 8, 2 }, { host_origin = { 4, 1 } } },
  { "event", "$queue", "enqueue_copy_buffer_rect", "$buffer", "$other", { 8, 2 }, { dst_slice_pitch = 32 } },
  { "event", "$queue", "enqueue_migrate_mem_objects", { "$buffer" }, { flags = "host" } },
  { "view", "$queue", "enqueue_map_buffer", "$other", "write", { offset = 4, size = 8 } },
  { "event", "$queue", "enqueue_unmap_mem_object", "$other", "$view" },
  { "read", "$queue", "enqueue_read_image", "$image", "$pinned", { origin = { 1, 0 }, region = { 1, 2 } } },
  { "event", "$queue", "enqueue_write_image", "$image", "$pinned", { row_pitch = 32 } },
  { "event", "$queue", "enqueue_fill_image", "$volume", { 1, 2, 3, 4 } },
  { "event", "$queue", "enqueue_copy_image", "$image", "$volume", { dst_origin = { 0, 0, 1 } } },
  { "event", "$queue", "enqueue_copy_image_to_buffer", "$image", "$other" },
  { "event", "$queue", "enqueue_copy_buffer_to_image", "$other", "$image" },
  { "view", "$queue", "enqueue_map_image", "$image", "read" },
  { "event", "$queue", "enqueue_unmap_mem_object", "$image", "$view" },
  { "pointer", "$context", "svm_alloc", "float", 16, optional = true },
  { "event", "$queue", "enqueue_svm_memfill", "$pointer", 1, optional = true },
  { "read", "$queue", "read", "$pointer", optional = true },
  { "view", "$queue", "enqueue_svm_map", "$pointer", "read", optional = true },
  { "event", "$queue", "enqueue_svm_unmap", "$pointer", "$view", optional = true },
  { "event", "$queue", "enqueue_svm_migrate_mem", "$pointer", optional = true },
  { "nothing", "$kernel", "set_svm_ptrs", { "$pointer" }, optional = true },
  { "event", "$kernel", "enqueue_with_args", "$queue", 1, "$pointer", 1, optional = true },
  { "near", "$context", "host_mem_alloc_intel", "float", { 1, 2 }, optional = true },
  { "far", "$context", "device_mem_alloc_intel", "float", 2, optional = true },
  { "both", "$context", "shared_mem_alloc_intel", 8, optional = true },
  { "event", "$queue", "enqueue_memcpy_intel", "$far", "$near", optional = true },
  { "event", "$queue", "enqueue_migrate_mem_intel", "$both", optional = true },
  { "kernel", "$kernel", "set_arg", 1, "$far", optional = true },
  { "event", "$queue", "enqueue_barrier_with_wait_list", { "$event" } },
  { "event", "$loose", "enqueue_marker", { blocking = true } },
  { "size", "$kernel", "work_group_size", "$device" },
  { "queue", "$queue", "finish" },
}

-- A copy of `value` with its $names looked up.
function scene.resolve(value, results)
  if type(value) == "string" and value:find("^%$") then return results[value:sub(2)] end
  if type(value) ~= "table" or getmetatable(value) then return value end
  local copy = {}
  for key, item in pairs(value) do copy[key] = scene.resolve(item, results) end
  return copy
end

-- The function and the packed arguments of a row.
function scene.prepare(row, results)
  local arguments = table.pack(table.unpack(scene.resolve(row, results), 4, #row))
  if row[2] == cl then return cl[row[3]], arguments end
  local object = scene.resolve(row[2], results)
  return cl[getmetatable(object)][row[3]], table.pack(object, table.unpack(arguments, 1, arguments.n))
end

-- Makes one row's call. Returns true, unless the device lacks something optional, and so its results.
function scene.perform(row, results)
  local action, arguments = scene.prepare(row, results)
  for i = 1, arguments.n do
    if row.optional and arguments[i] == nil then return end
  end
  local ok, first, second = pcall(action, table.unpack(arguments, 1, arguments.n))
  if ok then
    results[row[1]] = getmetatable(first) == "Event" and second or first
    return true
  elseif row.optional and first.kind == "unsupported" then
    results.view = nil
  else
    error(first, 0)
  end
end

function scene.play()
  local results = {}
  for _, row in ipairs(scene.calls) do scene.perform(row, results) end
  return results
end

return scene
