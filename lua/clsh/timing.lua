-- The result of `time`, and how it prints.
local style = require "clsh.style"

local timing = { MAX_RUNS = 1000, BUDGET_SECONDS = 0.5 }

-- No kernel ends sooner than this. rusticl's timer gives 1 ns for every one.
local MIN_REAL_SECONDS = 10e-9
-- How far the device's clock may be ahead of the host's, besides running twice as fast.
local CLOCK_SLACK_SECONDS = 1e-3

---What `time` measured, in seconds. For a function, the times are those of a whole call on the host's clock.
---@class clsh.Timing
---@field median number
---@field spread number The interquartile range.
---@field min number
---@field max number
---@field runs integer How many runs were timed.
---@field host_clock? boolean The device's timer is false. A kernel is then timed by the host, and a function's are not.
---@field kernels? clsh.KernelTiming[] For a function: the kernels that it launched, the slowest first.
---@field untimed? string[] For a function: the kernels that it launched only before it was timed.
local Timing = { __name = "clsh.Timing" }

---One kernel's part in a call of a function.
---@class clsh.KernelTiming
---@field name string
---@field launches integer The median number in a call that launched it.
---@field total number The median time of those launches together, on the device's clock.

---@param kernels clsh.KernelTiming[]
---@param has_times boolean
---@return string
local function kernel_table(kernels, has_times)
  local sum = 0
  for _, kernel in ipairs(kernels) do sum = sum + kernel.total end

  local rows = { { "kernel", "launches", "each", "total", "share" } }
  for column, title in ipairs(rows[1]) do rows[1][column] = style.paint("faint", title) end
  for _, kernel in ipairs(kernels) do
    local share = sum > 0 and kernel.total / sum or 0
    table.insert(rows, { style.paint("name", kernel.name), tostring(kernel.launches),
      style.duration(kernel.total / kernel.launches), style.duration(kernel.total), ("%.0f%%"):format(100 * share) })
  end

  if not has_times then
    for position, row in ipairs(rows) do rows[position] = { row[1], row[2] } end
  end
  return style.table(rows)
end

function Timing:__tostring()
  local summary = ("median %s, spread %s (min %s, max %s, %d %s)"):format(style.duration(self.median),
    style.duration(self.spread), style.duration(self.min), style.duration(self.max), self.runs,
    self.runs == 1 and "run" or "runs")
  if self.host_clock then summary = summary .. ", by the host's clock, as the device's timer is false" end
  if not self.kernels then return summary end

  local lines = {}
  if self.kernels[1] then table.insert(lines, kernel_table(self.kernels, not self.host_clock)) end
  if self.untimed[1] then
    table.insert(lines, "not timed, as later calls did not launch them again: " .. table.concat(self.untimed, ", "))
  end
  if not lines[1] then table.insert(lines, "the function launched no kernel") end
  table.insert(lines, "the whole call: " .. summary)
  return table.concat(lines, "\n")
end

---@param sorted number[]
---@param fraction number
---@return number
local function quantile(sorted, fraction)
  local position = 1 + (#sorted - 1) * fraction
  local below, above = sorted[math.floor(position)], sorted[math.ceil(position)]
  return below + (above - below) * (position % 1)
end

---Whether a time from the device cannot be true.
---@param seconds number
---@param host_seconds number A time on the host's clock that includes it.
---@return boolean
function timing.is_false(seconds, host_seconds)
  return seconds < MIN_REAL_SECONDS or seconds > 2 * host_seconds + CLOCK_SLACK_SECONDS
end

---Summarizes some times, and sorts their list.
---@param times number[]
---@return clsh.Timing
function timing.of(times)
  table.sort(times)
  return setmetatable({
    median = quantile(times, 0.5),
    spread = quantile(times, 0.75) - quantile(times, 0.25),
    min = times[1],
    max = times[#times],
    runs = #times,
  }, Timing)
end

return timing
