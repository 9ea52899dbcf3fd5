-- usage: summary.lua LOG...
-- Prints the skips and the failures in the logs of `make parallel-spec`, and then the totals.
-- For each spec file, NAME.log holds busted's output and then the line "exit status N",
-- NAME.stderr holds what drivers and compilers wrote, and NAME.times is the output of sh's `times`.
local COUNTS = "(%d+) passed, (%d+) failed, (%d+) skipped\n"
local SLOWEST_SHOWN = 3

local function read(path)
  local file <close> = assert(io.open(path))
  return file:read("a")
end

-- The user and system time, which `times` writes as in "1m2.5s".
local function cpu_seconds(times)
  local total = 0
  for minutes, seconds in times:gmatch("(%d+)m([%d.,]+)s") do
    total = total + 60 * tonumber(minutes) + tonumber((seconds:gsub(",", ".")))
  end
  return total
end

local function read_result(path)
  local stem = path:gsub("%.log$", "")
  local log = read(path)
  local passed, failed, skipped = log:match(".*\n" .. COUNTS)
  local result = {
    path = path,
    name = stem:match("[^/]*$"),
    log = log,
    stderr = read(stem .. ".stderr"),
    seconds = cpu_seconds(read(stem .. ".times")),
    passed = tonumber(passed) or 0,
    failed = tonumber(failed) or 0,
    skipped = tonumber(skipped) or 0,
  }

  -- A crash, an early exit or a leak report fails the file, though none of its tests failed.
  local ended_well = passed and log:find("exit status 0\n$")
  if result.failed == 0 and not ended_well then result.failed = 1 end
  return result
end

local results = {}
for position, path in ipairs(arg) do results[position] = read_result(path) end

-- The failures come last, where they are seen first.
for _, result in ipairs(results) do
  if result.failed == 0 then
    local skips = result.log:match("(\nPending %-> .-)" .. COUNTS)
    io.write(skips or "")
  end
end
for _, result in ipairs(results) do
  if result.failed > 0 then
    io.write("\n== ", result.path, "\n", result.stderr, (result.log:gsub(COUNTS, "")))
  end
end

local total = { passed = 0, failed = 0, skipped = 0, seconds = 0 }
for _, result in ipairs(results) do
  for field, sum in pairs(total) do total[field] = sum + result[field] end
end

table.sort(results, function(a, b) return a.seconds > b.seconds end)
local slowest = {}
for rank = 1, math.min(SLOWEST_SHOWN, #results) do
  slowest[rank] = ("%s (%.0f s)"):format(results[rank].name, results[rank].seconds)
end

print(("\n%.0f s of CPU time, with the most in %s"):format(total.seconds, table.concat(slowest, ", ")))
print(("%d passed, %d failed, %d skipped"):format(total.passed, total.failed, total.skipped))
os.exit(total.failed == 0)
