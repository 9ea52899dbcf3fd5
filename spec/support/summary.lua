-- usage: summary.lua LOG...
-- Prints the skips and failures in the logs of `make parallel-spec`, and then the totals. A log is
-- busted's output for one spec file, followed by the line "exit status N".
local COUNTS = "(%d+) passed, (%d+) failed, (%d+) skipped\n"

local total = { passed = 0, failed = 0, skipped = 0 }
local skips, failures = {}, {}

for _, path in ipairs(arg) do
  local file <close> = assert(io.open(path))
  local log = file:read("a")
  local passed, failed, skipped = log:match(".*\n" .. COUNTS)
  passed, failed, skipped = tonumber(passed) or 0, tonumber(failed) or 0, tonumber(skipped) or 0

  -- A crash, an early exit or a leak report fails the file, though none of its tests did.
  local ended_well = log:find(COUNTS) and log:find("exit status 0\n$")
  if failed == 0 and not ended_well then failed = 1 end

  total.passed = total.passed + passed
  total.failed = total.failed + failed
  total.skipped = total.skipped + skipped

  local report = ("== %s\n%s"):format(path, (log:gsub(COUNTS, ""):gsub("exit status 0\n$", "")))
  if failed > 0 then
    failures[#failures + 1] = report
  elseif skipped > 0 then
    skips[#skips + 1] = report
  end
end

io.write(table.concat(skips), table.concat(failures))
print(("%d passed, %d failed, %d skipped"):format(total.passed, total.failed, total.skipped))
os.exit(total.failed == 0)
