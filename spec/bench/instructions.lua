-- Counts the instructions of a launch, in Lua and in C, with callgrind. `make bench-instructions` runs it.
--
-- A launch's time varies by more than most changes to its code are worth. The counts are those of all threads, from
-- the end of one burst of launches to the end of the next.
local folder = arg[0]:match("^(.*)/") or "."
package.path = folder .. "/?.lua;" .. package.path

local core = require "opencl.core"
local make_arena = require "arena"

-- The first bursts compile the kernel and grow the heaps.
local BURST, BURSTS, WARM_UPS = 1000, 30, 3
local STYLES = { { "no-event", "A launch whose event is not used" }, { "event", "A launch whose event is kept" } }

local arena <close> = make_arena(os.getenv("CLOBJ_BUILD") or "build", folder, "python3")
-- POCL takes most of a minute to compile under valgrind, so the kernel is kept for the next run.
table.insert(arena.environment, "POCL_CACHE_DIR=" .. arena.build .. "/cache/instructions")

local function per_launch(program, style)
  local dumps = arena.path .. "/counts"
  arena:run { "valgrind", "--tool=callgrind", "--dump-line=no", "--dump-before=clFinish",
    "--callgrind-out-file=" .. dumps, program, "launch", style, BURSTS * BURST, arena.kernel }

  local total = 0
  for burst = WARM_UPS + 1, BURSTS do
    total = total + tonumber(core.read_file(dumps .. "." .. burst):match("\ntotals: (%d+)"))
  end
  return total / ((BURSTS - WARM_UPS) * BURST)
end

print(("%-34s %8s %8s %7s"):format("Instructions", "ours", "C", "ours/C"))
for _, style in ipairs(STYLES) do
  local ours, plain = per_launch(arena.product, style[1]), per_launch(arena.plain, style[1])
  print(("%-34s %8.0f %8.0f %7.3f"):format(style[2], ours, plain, ours / plain))
end
