-- A dot product twice: in one line, and as a kernel with local memory and barriers.
local cl = require "opencl"
local ir = require "opencl.ir"

local COUNT, GROUP = 1000, 16

local context = cl.create_some_context()
local queue = context:create_command_queue()
local xs, ys, expected = {}, {}, 0
for k = 1, COUNT do
  xs[k], ys[k] = k % 7, k % 5 / 2
  expected = expected + xs[k] * ys[k]
end
local x, y = context:create_buffer("float", xs), context:create_buffer("float", ys)

local function add(a, b) return a + b end
local dot = cl.reduce(add, { map = function(a, b) return a * b end })
assert(dot(queue, x, y) == expected)

local by_groups = ir.kernel("by_groups", {
  ir.array("sums", "float"), ir.array("u", "float", { "n" }), ir.array("v", "float", { "n" }), ir.scalar("n", "int"),
}, { "i" }, function(sums, u, v, n, i)
  local products, local_id = ir.local_array("products", "float", GROUP), ir.get_local_id(0)
  products[local_id] = ir.select(ir.lt(i, n), function() return u[i] * v[i] end, 0)
  for _, half in ipairs { 8, 4, 2, 1 } do -- Lua's own loop unrolls.
    ir.barrier("local")
    ir.if_(ir.lt(local_id, half), function()
      products[local_id] = products[local_id] + products[local_id + half]
    end)
  end
  ir.if_(ir.eq(local_id, 0), function() sums[ir.get_group_id(0)] = products[0] end)
end)

local sums = context:create_buffer("float", (COUNT + GROUP - 1) // GROUP)
local program = context:create_program_with_source(by_groups:to_source { kernels_local_size = GROUP }):build()
program.by_groups(queue, #sums * GROUP, sums, x, y, COUNT)
assert(cl.reduce(add)(queue, sums) == expected)
print(expected)
