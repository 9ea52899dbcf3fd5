-- Streams an array through a kernel in chunks. Uploads, kernels and downloads have a queue each and
-- are ordered by events, so one chunk travels while another is computed.
local cl = require "opencl"

local CHUNKS, CHUNK = 8, 4096

local context = cl.create_some_context()
local upload, compute = context:create_command_queue(), context:create_command_queue()
local download = context:create_command_queue()
local square = context:create_program_with_source [[
  kernel void square(global long *a) { a[get_global_id(0)] *= a[get_global_id(0)]; }
]]:build().square

-- A GPU overlaps transfers with kernels only from pinned memory.
local input = context:create_pinned_array("long", CHUNKS * CHUNK):generate("arange")
local output = context:create_pinned_array("long", CHUNKS * CHUNK)
local buffers = { context:create_buffer("long", CHUNK), context:create_buffer("long", CHUNK) }
local emptied = {} -- For each buffer, the event of its last download.
local arrived = 0

for chunk = 1, CHUNKS do
  local first, last = (chunk - 1) * CHUNK + 1, chunk * CHUNK
  local slot = chunk % 2 + 1 -- The two buffers alternate.
  local buffer = buffers[slot]

  local sent = upload:enqueue_write_buffer(buffer, input:slice(first, last),
    { blocking = false, event_wait_list = emptied[slot] })
  local computed = square(compute, CHUNK, buffer, { event_wait_list = sent })
  emptied[slot] = download:enqueue_read_buffer(buffer, output:slice(first, last),
    { blocking = false, event_wait_list = computed })
  emptied[slot]:set_callback(function() arrived = arrived + 1 end)
  for _, queue in ipairs { upload, compute, download } do queue:flush() end
end
download:finish()

assert(arrived == CHUNKS)
for i = 1, #output do assert(output[i] == (i - 1) * (i - 1)) end
print(("squared %d numbers in %d chunks"):format(#output, arrived))
