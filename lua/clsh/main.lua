-- What clsh does with its command line.
local core = require "opencl.core"
local failure = require "clsh.failure"

-- The exit status for each outcome.
local STATUS = { done = 0, failed = 1, usage = 2, interrupted = 130 }

---@param message string?
local function print_error(message)
  io.stdout:flush()
  io.stderr:write("clsh: ", tostring(message), "\n")
end

---@param host clsh.Host
---@param path string
---@return string outcome
local function run_script(host, path)
  local chunk, message = loadfile(path ~= "-" and path or nil)
  if not chunk then
    print_error(message)
    local is_unreadable = tostring(message):match("^cannot %a+ ") -- Otherwise it has a syntax error.
    return is_unreadable and "usage" or "failed"
  end

  local outcome, err = host.call(failure.describe, chunk, table.unpack(arg))
  if outcome ~= "done" then print_error(err) end
  return outcome
end

---@param host clsh.Host
---@param options clsh.Options
---@return string outcome
local function run(host, options)
  local has_code = options.code[1] ~= nil
  local interactive = options.interactive or not (options.script or has_code)

  -- Without a flag, a script follows the environment.
  local check_bounds = options.check_bounds
  local check_races = options.check_races or (check_bounds ~= false and os.getenv "CLOBJ_CHECK_RACES" == "1")
  if options.check_races or (check_bounds == nil and (interactive or has_code)) then check_bounds = true end
  if check_bounds ~= nil then core.set_default_checks(check_bounds, check_races) end

  if not interactive and not has_code then return run_script(host, options.script) end

  local prompt = require "clsh.prompt"(host)
  local outcome = "done"
  for _, code in ipairs(options.code) do
    outcome = prompt:execute(code)
    if outcome ~= "done" then break end
  end
  if outcome == "done" and options.script then outcome = run_script(host, options.script) end
  if not interactive then return outcome end

  if options.terminal then
    prompt:read_terminal()
    return "done"
  end

  local pipe_outcome = prompt:read_pipe()
  if pipe_outcome ~= "done" then return pipe_outcome end
  return outcome
end

---@param host clsh.Host
---@param options clsh.Options
---@return integer status
return function(host, options)
  local outcome = run(host, options)

  -- The fault of a launch that nothing waited for would otherwise go unreported. At a terminal the user has left.
  local left_prompt = options.terminal and (options.interactive or not (options.script or options.code[1]))
  if outcome == "done" and not left_prompt then
    local err
    outcome, err = host.call(failure.describe, core.wait_for_checks)
    if outcome ~= "done" then print_error(err) end
  end
  return STATUS[outcome]
end
