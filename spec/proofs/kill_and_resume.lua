-- make batch-proof: a long batch full of faults, killed and resumed.
local count, jobs, timeout = tonumber(arg[1]), tonumber(arg[2]), tonumber(arg[3])
local counts, peaks, killed = require "spec.support.kill_and_resume" {
  count = count, jobs = jobs, timeout = timeout, kills = 5, interval = 0.5,
}

io.write(require("cldrive.internal.jobs.progress").tally("record", count, 0, counts))
print(("Each is right and there once, after %d kills. The peaks in each third of what came after:"):format(killed))
-- A sample may or may not catch each request in flight, and a worker's memory depends on its age.
for _, row in ipairs { { "command", 1.1, 2 * jobs }, { "worker", 1.25, 4 } } do
  local who, growth, spare = table.unpack(row)
  for third, peak in ipairs(peaks) do
    print(("  %-7s %d: %.1f MiB and %d descriptors"):format(who, third, peak[who].kib / 1024, peak[who].descriptors))
  end
  local first, last = peaks[1][who], peaks[3][who]
  assert(first.kib > 0 and last.kib <= first.kib * growth + 1024, "the memory of the " .. who .. " grows")
  assert(last.descriptors <= first.descriptors + spare, "the descriptors of the " .. who .. " grow")
end
