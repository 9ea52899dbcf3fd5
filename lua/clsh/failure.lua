-- Describing an error to the user: their own lines, and none of ours.
local core = require "opencl.core"

local failure = {}

local MAX_CALLERS = 10 -- The most lines of the user's that are listed.
local MAX_LEVELS = 100 -- How far up the stack they are sought.

---An error's text, and the compiler's log where it has one.
---@param err any
---@return string
function failure.message(err)
  local ok, text = pcall(tostring, err)
  if not ok or text:match("^table: 0x") then return ("an error was raised with a %s as its value"):format(type(err)) end
  if not core.is_error(err) or type(err.log) ~= "string" then return text end

  local log = err.log:match("^%s*(.*%S)")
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
    local is_user_code = frame.currentline > 0 and not frame.source:match("^@%[clobj%]/")
    if is_user_code and not seen[place] and not lines[1]:find(place .. ":", 1, true) then
      lines[#lines + 1] = "  from " .. place
    end
    seen[place] = true
  end
  return table.concat(lines, "\n")
end

return failure
