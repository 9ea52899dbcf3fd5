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
---@return string outcome
local function run(host, options)
  local interactive = options.interactive or not (options.script or options.code[1])
  if not interactive and not options.code[1] then return run_script(host, options.script) end

  local prompt, outcome = require "clsh.prompt"(host), "done"
  for _, code in ipairs(options.code) do
    if outcome == "done" then outcome = prompt:execute(code) end
  end
  if outcome == "done" and options.script then outcome = run_script(host, options.script) end
  if not interactive then return outcome end
  if options.terminal then
    prompt:read_terminal()
    return "done"
  end
  local piped = prompt:read_pipe()
  return piped == "done" and outcome or piped
end

---@param host clsh.Host
---@param options clsh.Options
---@return integer status
return function(host, options)
  return STATUS[run(host, options)]
end
