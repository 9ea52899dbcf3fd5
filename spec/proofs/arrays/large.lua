-- usage: clsh large.lua
-- Checks arrays of more than 2^31 elements on the default device, which must allow buffers of that many bytes.
local ir = require "opencl.ir"
local nd = require "opencl.ndarray"

local COUNT = (1 << 31) + 1030
local PERIOD = 251

local function expect(what, found, wanted)
  assert(found == wanted, ("%s is %s, and not %s"):format(what, found, wanted))
  print("ok: " .. what)
end

local device = nd.default_queue().device
assert(device.max_mem_alloc_size >= COUNT, ("%s allows only %d bytes in a buffer"):format(device.name,
  device.max_mem_alloc_size))

local x = nd.fromfunction(function(i) return ir.cast("uchar", i & 127) end, COUNT, { type = "uchar" })
expect("the last element", x[-1], COUNT & 127)
expect("a sum", (x + 1):sum(), COUNT // 128 * (128 * 129 // 2) + (COUNT % 128) * (COUNT % 128 + 3) // 2)

x[COUNT - 2] = PERIOD
expect("argmax", x:argmax(), COUNT - 2)
expect("flatnonzero", x:gt(127):flatnonzero():item(), COUNT - 2)
expect("an index array", x:take({ COUNT - 2 }):item(), PERIOD)
expect("a reversed view", x:flip():slice(1, nil, 2):argmax(), 2)

local rows = x:reshape { 2, -1 }
expect("a maximum along an axis", rows:max { axis = 2 }[2], PERIOD)
rows[{ {}, { -3, -1 } }] = nd.array({ { 200 }, { 201 } }, { type = "uchar" })
expect("an assigned slice", x[COUNT // 2] + x[COUNT], 401)
expect("a mask", #x[x:ge(200)], 6)
x[nd.array({ COUNT }, { type = "long" })] = 7
expect("an element assigned through an index array", x[-1], 7)

-- From here on each result is as large as the array, so the unused ones are freed in between.
x = nd.ones(COUNT, { type = "uchar" })
nd.free_memory()
expect("a new array of ones", x:sum(), COUNT)
expect("random numbers", nd.randint(1, 3, COUNT, { type = "uchar" }):slice(-1000):mean() // 1, 1)
nd.free_memory()
expect("a running sum", x:cumsum { type = "uchar" }[-1], COUNT & 255)
nd.free_memory()
expect("a histogram", x:histogram { bins = 2, range = { 0, 2 } }[2], COUNT)

do
  local pending = x + 1
  x[1], x[-1] = 2, 0
  expect("an expression from before a write", pending:min(), 2)
end
nd.free_memory()
expect("a copy on the host", x:get()[COUNT - 1], 1)

local sorted = x:sort()
expect("the ends of a sorted array", sorted[1] .. sorted[2] .. sorted[-2] .. sorted[-1], "0112")
expect("searchsorted", sorted:searchsorted(2), COUNT)
