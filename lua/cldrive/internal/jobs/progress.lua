-- A progress bar on the terminal, and the count of each outcome.
local core = require "opencl.core"
local check = require "opencl.check"

local progress = {}

local REDRAW_SECONDS, BAR_WIDTH = 0.1, 24

---@type cldrive.Option[]
progress.options = {
  { name = "progress", flags = "--no-progress", kind = "switch", default = true, group = "Output",
    help = "draw no progress bar, even on a terminal" },
}

---@class cldrive.Progress
---@field total integer
---@field done number Steps, of which the last may be a part.
---@field unit string
---@field shown boolean
---@field started number
---@field drawn? number When the bar that is on the screen was drawn.
local Progress = {}
Progress.__index = Progress

local function duration(seconds)
  seconds = math.ceil(seconds)
  if seconds < 3600 then return ("%d:%02d"):format(seconds // 60, seconds % 60) end
  return ("%d:%02d:%02d"):format(seconds // 3600, seconds // 60 % 60, seconds % 60)
end

function Progress:draw()
  local now = core.clock()
  if not self.shown or now - (self.drawn or -math.huge) < REDRAW_SECONDS then return end
  local share = math.min(1, self.done / self.total)
  local left = share > 0 and duration((now - self.started) * (1 - share) / share) or "-:--"
  local text = (" %d/%d %s, %s left"):format(math.floor(self.done + 1e-6), self.total, self.unit, left)
  local columns = (core.terminal_width("messages") or 80) - 1
  local width = math.max(0, math.min(BAR_WIDTH, columns - #text - 2))
  local filled = math.floor(share * width)
  local line = "[" .. ("#"):rep(filled) .. ("."):rep(width - filled) .. "]" .. text
  core.write("messages", "\r" .. line:sub(1, columns) .. "\27[K")
  self.drawn = now
end

---Takes the bar off the screen, until it is next drawn.
function Progress:clear()
  if self.drawn then core.write("messages", "\r\27[K") end
  self.drawn = nil
end
Progress.__close = Progress.clear

---@param total integer
---@param unit string What is counted, in the plural.
---@param settings { progress?: boolean, debug?: boolean, profiling?: boolean }
---@return cldrive.Progress
function progress.create(total, unit, settings)
  local shown = settings.progress and not settings.debug and not settings.profiling and total > 0
    and core.terminal_width("messages") ~= nil
  return setmetatable({ total = total, done = 0, unit = unit, shown = shown, started = core.clock() }, Progress)
end

---How many there were, and then a line for each outcome, the commonest first.
---@param unit string What was counted, in the singular.
---@param total integer
---@param resumed integer
---@param counts table<string, integer>
---@return string
function progress.tally(unit, total, resumed, counts)
  local names, lines = check.keys(counts), {}
  table.sort(names, function(a, b) return counts[a] > counts[b] or counts[a] == counts[b] and a < b end)
  for position, name in ipairs(names) do lines[position] = ("%8d %s\n"):format(counts[name], name) end
  return ("[cldrive] %d %s%s%s\n"):format(total, unit, total == 1 and "" or "s",
    resumed > 0 and (", %d of them from before"):format(resumed) or "") .. table.concat(lines)
end

return progress
