-- Describing an error to the user: their own lines, and none of ours.
local core = require "opencl.core"

local failure = {}

local MAX_CALLERS, MAX_LEVELS = 10, 100

---An error's text, and the compiler's log where it has one.
---@param err any
---@return string
function failure.message(err)
  local ok, text = pcall(tostring, err)
  if not ok or text:match("^table: 0x") then return ("an error was raised with a %s as its value"):format(type(err)) end
  local log = core.is_error(err) and type(err.log) == "string" and err.log:match("^%s*(.*%S)")
  if not log or text:find(log, 1, true) then return text end

  -- The message usually ends with the log's first error, which is not shown twice.
  local lines = { text }
  for line in log:gmatch("[^\n]+") do
    local quoted = line:find("error", 1, true) and text:sub(-#line) == line
    if not quoted then lines[#lines + 1] = line end
  end
  return table.concat(lines, "\n")
end

---A message handler: the error's text, and then the user's lines that led to it.
---@param err any
---@return string
function failure.describe(err)
  local lines, seen = { failure.message(err) }, {}
  for level = 2, MAX_LEVELS do
    local frame = debug.getinfo(level, "Sl")
    if not frame or #lines > MAX_CALLERS then break end
    local place = ("%s:%d"):format(frame.short_src, frame.currentline)
    local users = frame.currentline > 0 and not frame.source:match("^@%[clobj%]/")
    if users and not seen[place] and not lines[1]:find(place .. ":", 1, true) then
      lines[#lines + 1] = "  from " .. place
    end
    seen[place] = true
  end
  return table.concat(lines, "\n")
end

return failure
