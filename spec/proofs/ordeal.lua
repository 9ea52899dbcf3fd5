-- make batch-proof: a long batch full of faults, killed and resumed.
local count, jobs, timeout = tonumber(arg[1]), tonumber(arg[2]), tonumber(arg[3])
local counts, peaks, killed = require "spec.support.ordeal" {
  count = count, jobs = jobs, timeout = timeout, kills = 5, interval = 0.5,
}

io.write(require("cldrive.pool.progress").tally("record", count, 0, counts))
print(("Each is right and there once, after %d kills. Since the last, the command had at most:"):format(killed))
for third, peak in ipairs(peaks) do
  print(("  in third %d: %.1f MiB and %d descriptors"):format(third, peak.kib / 1024, peak.descriptors))
end
assert(peaks[3].kib <= peaks[1].kib * 1.1 + 1024, "its memory grows")
-- A sample may or may not catch each worker with a request in flight.
assert(peaks[3].descriptors <= peaks[1].descriptors + 2 * jobs, "its descriptors grow")
