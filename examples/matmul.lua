-- A tiled matrix product in local memory, whose sizes travel in a struct. See matmul.cl.
local cl = require "opencl"

local TILE = 4
local n = { rows = 19, inner = 30, columns = 21 }

local context = cl.create_some_context()
local queue = context:create_command_queue { profiling = true }
local path = arg[0]:gsub("lua$", "cl")
local matmul = context:create_program_with_file(path):build { options = "-DTILE=" .. TILE }.matmul

local a = cl.array("float", n.rows * n.inner):generate("rand", { seed = 1 })
local b = cl.array("float", n.inner * n.columns):generate("rand", { seed = 2 })
local product = context:create_buffer("float", n.rows * n.columns)

local function whole_tiles(size) return (size + TILE - 1) // TILE * TILE end
local event = matmul(queue, { whole_tiles(n.columns), whole_tiles(n.rows) },
  product, context:create_buffer(a), context:create_buffer(b), n, { local_work_size = { TILE, TILE } })
local c = queue:read(product)

for row = 0, n.rows - 1 do
  for column = 0, n.columns - 1 do
    local sum = 0
    for k = 0, n.inner - 1 do sum = sum + a[row * n.inner + k + 1] * b[k * n.columns + column + 1] end
    assert(math.abs(c[row * n.columns + column + 1] - sum) < 1e-4)
  end
end
print(("%d x %d product is right, and took %.1f microseconds"):format(n.rows, n.columns, event.duration / 1e3))
