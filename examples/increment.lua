-- Adds one to arrays of five types, through a helper that calls any kernel of the form (in, out).
local cl = require "opencl"

local SOURCE = [[
#define INCREMENT(name, type) \
  kernel void name(global const type *in, global type *out) { \
    size_t i = get_global_id(0); \
    out[i] = in[i] + 1; \
  }
INCREMENT(inc_f32, float)
INCREMENT(inc_i32, int)
INCREMENT(inc_i64, long)
INCREMENT(inc_char, char)

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
INCREMENT(inc_f64, double)
#endif
]]

local context = cl.create_some_context()
local queue = context:create_command_queue()
local program = context:create_program_with_source(SOURCE):build()

---The kernel's own parameters say what the values become: a table is converted to float, double,
---int or long, and a string is `char` data. The result has the form of the input.
---@param name string
---@param values number[]|string
---@return number[]|string
local function call_kernel(name, values)
  local kernel = program.kernels[name]
  local input <close> = context:create_buffer(kernel.args[1].type, values, { flags = "read_only" })
  local output <close> = context:create_buffer(kernel.args[2].type, #input, { flags = "write_only" })
  kernel(queue, #input, input, output)
  local result = queue:read(output)
  return type(values) == "string" and result:bytes() or result:totable()
end

local names = { "inc_f32", "inc_i32", "inc_i64" }
if queue.device:has_extension("cl_khr_fp64") then table.insert(names, 2, "inc_f64") end

for _, name in ipairs(names) do
  local result = call_kernel(name, { 1, 2, 3, 4, 5 }) --[[@as number[] ]]
  print(name, table.concat(result, " "))
  for i = 1, 5 do assert(result[i] == i + 1) end
end

local text = call_kernel("inc_char", "HAL")
print("inc_char", text)
assert(text == "IBM")
