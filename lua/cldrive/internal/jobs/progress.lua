-- The progress bar on the terminal, and the summary of outcomes that is printed at the end.
local core = require "opencl.core"
local check = require "opencl.check"

local progress = {}

local REDRAW_SECONDS = 0.1
local MAX_BAR_WIDTH = 24
local DEFAULT_COLUMNS = 80
local MINUTE, HOUR = 60, 3600
-- Fractions of a step may add up to slightly less than a whole one, so this is added before rounding down.
local ROUNDING_ERROR = 1e-6
local ERASE_TO_END_OF_LINE = "\27[K"

---@type cldrive.Option[]
progress.options = {
  { name = "progress", flags = "--no-progress", kind = "switch", default = true, group = "Output",
    help = "draw no progress bar, even on a terminal", resume = "ignored" },
}

---@class cldrive.Progress
---@field total integer The number of steps.
---@field done number The steps that are complete. It may have a fraction.
---@field unit string What a step is, in the plural.
---@field enabled boolean False if nothing is ever drawn.
---@field started number The clock's time when the bar was created.
---@field drawn? number The clock's time when the bar was last drawn; nil while it is not on the screen.
local Progress = {}
Progress.__index = Progress

local function format_duration(seconds)
  seconds = math.ceil(seconds)
  if seconds < HOUR then return ("%d:%02d"):format(seconds // MINUTE, seconds % MINUTE) end
  return ("%d:%02d:%02d"):format(seconds // HOUR, seconds % HOUR // MINUTE, seconds % MINUTE)
end

---Draws the bar, unless it was drawn a moment ago.
function Progress:draw()
  if not self.enabled then return end
  local now = core.clock()
  if self.drawn and now - self.drawn < REDRAW_SECONDS then return end

  local fraction = math.min(1, self.done / self.total)
  local time_left = "-:--"
  if fraction > 0 then time_left = format_duration((now - self.started) * (1 - fraction) / fraction) end
  local text = (" %d/%d %s, %s left"):format(math.floor(self.done + ROUNDING_ERROR), self.total, self.unit, time_left)

  -- The last column stays empty, since writing there makes some terminals start a new line.
  local columns = (core.terminal_width("messages") or DEFAULT_COLUMNS) - 1
  local width = math.max(0, math.min(MAX_BAR_WIDTH, columns - #text - #"[]"))
  local filled = math.floor(fraction * width)
  local line = "[" .. ("#"):rep(filled) .. ("."):rep(width - filled) .. "]" .. text

  core.write("messages", "\r" .. line:sub(1, columns) .. ERASE_TO_END_OF_LINE)
  self.drawn = now
end

---Takes the bar off the screen until it is next drawn.
function Progress:clear()
  if self.drawn then core.write("messages", "\r" .. ERASE_TO_END_OF_LINE) end
  self.drawn = nil
end
Progress.__close = Progress.clear

---@param total integer
---@param unit string What is counted, in the plural.
---@param settings { progress?: boolean, debug?: boolean, profiling?: boolean }
---@return cldrive.Progress
function progress.create(total, unit, settings)
  local on_terminal = core.terminal_width("messages") ~= nil
  -- These two options print lines of their own, which would break up the bar.
  local prints_lines = settings.debug or settings.profiling
  local enabled = settings.progress and on_terminal and total > 0 and not prints_lines
  return setmetatable({ total = total, done = 0, unit = unit, enabled = enabled, started = core.clock() }, Progress)
end

---Returns a line with the total, and then a line for each outcome, the most frequent first.
---@param unit string What was counted, in the singular.
---@param total integer
---@param resumed integer How many of the total were in the resumed file already.
---@param counts table<string, integer> By outcome.
---@return string
function progress.tally(unit, total, resumed, counts)
  local heading = ("[cldrive] %d %s%s"):format(total, unit, total == 1 and "" or "s")
  if resumed > 0 then heading = ("%s, %d of them from before"):format(heading, resumed) end

  local outcomes = check.keys(counts)
  table.sort(outcomes, function(a, b)
    if counts[a] ~= counts[b] then return counts[a] > counts[b] end
    return a < b
  end)

  local lines = { heading }
  for _, outcome in ipairs(outcomes) do table.insert(lines, ("%8d %s"):format(counts[outcome], outcome)) end
  return table.concat(lines, "\n") .. "\n"
end

return progress
