-- A program in a real pseudo-terminal, which script(1) provides.
local assert = require "luassert"
local core = require "opencl.core"
local support = require "spec.support"

-- How long to wait for expected output. It is long, since the machine may be busy.
local TIMEOUT_SECONDS = 120

local Terminal = {}
Terminal.__index = Terminal

function Terminal:send(keys)
  self.input:write(keys):flush()
  return self
end

-- All that the program has written, escape sequences included.
function Terminal:raw()
  return support.read(self.folder.path .. "/screen")
end

-- Waits for a pattern in the text that follows the last match, and returns that text up to its end.
function Terminal:expect(pattern)
  local deadline = core.clock() + TIMEOUT_SECONDS
  while true do
    local text = self:raw():gsub("\27%[[%d;?]*%a", ""):gsub("\r", ""):sub(self.seen + 1)
    local _, last = text:find(pattern)
    if last then
      self.seen = self.seen + last
      return text:sub(1, last)
    end
    assert(core.clock() < deadline and not text:find("%[exit %d+%]"), ("expected %q in:\n%s"):format(pattern, text))
    os.execute("sleep 0.02")
  end
end

-- Types keys and Enter at clsh's prompt, and returns what it prints before the next prompt.
function Terminal:enter(keys)
  return (self:send(keys .. "\r"):expect("\nclsh> $"):match("^.-\n(.-)\n?clsh> $"))
end

-- Waits for the program to end, and returns its status.
function Terminal:status()
  return tonumber(self:expect("%[exit %d+%]"):match("(%d+)%]$"))
end

-- Ending script(1) hangs the terminal up, which ends whatever a failed test has left running.
function Terminal:__close()
  if not self:raw():find("%[exit %d+%]") then os.execute("kill -KILL " .. support.read(self.folder.path .. "/pid")) end
  self.input:close()
  local _ <close> = self.folder
end

-- Starts a command, given as a list of arguments, in a folder of its own that is also its home.
-- `env` adds to its environment.
return function(words, env)
  local folder = support.folder()
  local command = { "stty cols 80 rows 24; trap : INT; env -u NO_COLOR -u CLSH_HISTORY TERM=xterm HOME=$PWD" }
  for name, value in pairs(env or {}) do command[#command + 1] = support.quote(name .. "=" .. value) end
  for _, word in ipairs(words) do command[#command + 1] = support.quote(word) end
  command[#command + 1] = '; echo "[exit $?]"'

  folder:write("screen", "")
  local input = assert(io.popen(("cd %s && echo $$ >pid && SHELL=/bin/sh exec script -qfc %s /dev/null >screen 2>&1")
    :format(support.quote(folder.path), support.quote(table.concat(command, " "))), "w"))
  return setmetatable({ folder = folder, input = input, seen = 0 }, Terminal)
end
