-- The text of an explanation: the times and rates, the sentence, and the source with its counts.
local listing = require "cldrive.internal.explain.listing"
local units = require "cldrive.internal.record.units"

local report = {}

---What `explain` finds. It prints as the report. From `cldrive.explain` it is also the record of the run.
---@class cldrive.Explanation
---@field kernel string
---@field device string
---@field gsize integer[]
---@field lsize? integer[]
---@field counts opencl.Counts
---@field performance cldrive.Performance

---Sizes as they are typed, without the trailing ones that are 1.
---@param sizes integer[]
---@return string
local function sizes_text(sizes)
  local last = #sizes
  while last > 1 and sizes[last] == 1 do last = last - 1 end
  return table.concat(sizes, ",", 1, last)
end

---@param rate number?
---@param peak number?
---@param unit string
---@return string
local function rate_text(rate, peak, unit)
  if not rate then return "" end
  if not peak then return ("%s %s; "):format(units.digits(rate), unit) end
  return ("%s %s, %s of the peak of %s %s; "):format(units.digits(rate), unit, units.percent(rate / peak),
    units.digits(peak), unit)
end

---@param counts opencl.Counts
---@return string
local function coverage_text(counts)
  local lines_run = 0
  for _, line in ipairs(counts.lines) do
    if line.runs > 0 then lines_run = lines_run + 1 end
  end
  local text = ("%d of %d lines"):format(lines_run, #counts.lines)
  if counts.branches == 0 then return text end
  return ("%s, %d of %d branches"):format(text, counts.branches_taken, counts.branches)
end

---The part of the report above the source.
---@param explanation cldrive.Explanation
---@return string
function report.summary(explanation)
  local counts, performance = explanation.counts, explanation.performance
  local peaks = performance.peaks or {}

  local title = ("%s on %s, global size %s"):format(explanation.kernel, explanation.device,
    sizes_text(explanation.gsize))
  if explanation.lsize then title = title .. ", local size " .. sizes_text(explanation.lsize) end

  local lines = { title, "" }
  local function add(label, format, ...) table.insert(lines, ("%-15s" .. format):format(label, ...)) end

  local method = performance.runs == 1 and "one run" or ("median of %d runs"):format(performance.runs)
  if performance.host_clock then method = method .. ", by the host's clock" end
  add("Time", "%s (the plain build, %s)", units.duration(performance.time_ns / 1e9), method)
  add("Global memory", "%s%s read, %s written", rate_text(performance.gb_per_second, peaks.gb_per_second, "GB/s"),
    units.bytes(counts.global_read_bytes), units.bytes(counts.global_written_bytes))
  add("Arithmetic", "%s%d flops", rate_text(performance.gflops, peaks.gflops, "GFLOP/s"), counts.flops)
  if counts.local_read_bytes + counts.local_written_bytes > 0 then
    add("Local memory", "%s read, %s written", units.bytes(counts.local_read_bytes),
      units.bytes(counts.local_written_bytes))
  end
  if counts.constant_read_bytes > 0 then add("Constants", "%s read", units.bytes(counts.constant_read_bytes)) end
  if counts.image_read_bytes + counts.image_written_bytes > 0 then
    add("Images", "%s read, %s written", units.bytes(counts.image_read_bytes), units.bytes(counts.image_written_bytes))
  end
  if counts.barriers > 0 then add("Barriers", "%d, over all work-items", counts.barriers) end
  if counts.atomics > 0 then add("Atomics", "%d", counts.atomics) end
  add("Reached", "%s", coverage_text(counts))

  return table.concat(lines, "\n") .. "\n\n" .. performance.sentence
end

---Makes an explanation print as the whole report.
---@param explanation cldrive.Explanation
---@param sources table<string, cldrive.SourceFile>
---@return cldrive.Explanation
function report.attach(explanation, sources)
  local function text(self) return report.summary(self) .. "\n\n" .. listing.text(self.counts, sources) end
  return setmetatable(explanation, { __name = "cldrive.Explanation", __tostring = text })
end

return report
