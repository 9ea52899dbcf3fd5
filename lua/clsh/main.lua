-- What clsh does with its command line.
local failure = require "clsh.failure"

local STATUS = { done = 0, failed = 1, usage = 2, interrupted = 130 }

---@param message string?
local function complain(message)
  io.stdout:flush()
  io.stderr:write("clsh: ", tostring(message), "\n")
end

---@param host clsh.Host
---@param path string
---@return string outcome
local function run_script(host, path)
  local chunk, message = loadfile(path ~= "-" and path or nil)
  if not chunk then
    complain(message)
    return tostring(message):match("^cannot %a+ ") and "usage" or "failed"
  end
  local outcome, err = host.call(failure.describe, chunk, table.unpack(arg))
  if outcome ~= "done" then complain(err) end
  return outcome
end

---@param host clsh.Host
---@param options clsh.Options
---@return integer status
return function(host, options)
  return STATUS[options.script and run_script(host, options.script) or "usage"]
end
