-- The loop that reads an entry, runs it and prints its values. An entry is the lines of one whole piece of Lua.
local complete = require "clsh.complete"
local core = require "opencl.core"
local display = require "clsh.display"
local failure = require "clsh.failure"
local globals = require "clsh.globals"
local nesting = require "clsh.nesting"
local session = require "clsh.session"
local style = require "clsh.style"
local watch = require "clsh.watch"

local EINTR = 4

-- An entry of up to this many lines is compiled after each line. A longer one is compiled only where it might end.
local SHORT_ENTRY = 50

-- Empty lines are put before a piped entry, so that errors give its line in the input. To keep them few, the
-- multiples of this number go into the chunk's name instead, as in "stdin+2000", and print_error adds them back.
local MAX_PADDING = 1000

---@class clsh.Prompt
---@field host clsh.Host
local Prompt = {}
Prompt.__index = Prompt

---Each entry calls this at its end. It turns the entry's locals into globals, so that later entries see them.
---@param capturer? function Its upvalues are the locals that the entry's own functions may have captured.
local function keep_locals(capturer)
  for index = 1, math.maxinteger do
    local name, value = debug.getlocal(2, index)
    if not name then break end
    if not name:match("^%(") then globals.define(name, value) end
  end
  if capturer then globals.share_upvalues(capturer) end
end

---The source of a function that uses each name in an entry, and so captures all of the entry's locals. It is
---empty where the entry has no functions or no locals.
---@param source string
---@return string
local function capturer_source(source)
  if not source:find("function", 1, true) or not source:find("local", 1, true) then return "" end

  local seen, statements = {}, {}
  for word in source:gmatch("[%a_][%w_]*") do
    local statement = ("if %s then end "):format(word)
    -- The statement does not compile if the word is a keyword.
    if not seen[word] and load(statement) then statements[#statements + 1] = statement end
    seen[word] = true
  end
  return "function() " .. table.concat(statements) .. "end"
end

---Whether a syntax error says only that the source ends too soon.
---@param message string?
---@return boolean
local function is_incomplete(message)
  return tostring(message):find("<eof>$") ~= nil
end

---Compiles an entry as an expression or else as statements.
---@param source string
---@param name string
---@return function? chunk
---@return string? message
local function compile(source, name)
  -- The variable rules out a tail call, which would hide the entry's line from errors.
  local expression, expression_error = load("local __entry <close> return " .. source, name, "t")
  if expression and not source:match(";%s*$") then return expression end

  local statements, message = load(source, name, "t")
  if not statements then
    if expression then return expression end
    -- `1 +` is no statement, but the next line may make an expression of it.
    if is_incomplete(expression_error) then return nil, expression_error end
    return nil, message
  end

  -- Add a call of keep_locals. That does not compile if the entry ends with `return`.
  local extended = load(source .. "\n;(...)(" .. capturer_source(source) .. ")", name, "t")
  if not extended then return statements end
  return function() extended(keep_locals) end
end

---@param ... any
local function print_values(...)
  if select("#", ...) == 0 then return end
  session.scope._ = ...

  local texts = table.pack(...)
  for index = 1, texts.n do texts[index] = display.value(texts[index]) end
  local text = table.concat(texts, "\t")
  if text:find("\n") then text = table.concat(texts, "\n") end
  core.write("output", text .. "\n")
end

---@param message string?
local function print_error(message)
  local text = tostring(message):gsub("stdin%+(%d+):(%d+)", function(base, line) return "stdin:" .. base + line end)
  io.stdout:flush()
  core.write("messages", style.paint("error", text, "messages") .. "\n")
end

---Reports the files that an entry opened and that did not build.
---@param failures opencl.Error[]
---@param raised string? The entry's own error. It may repeat one of the failures, which is then not printed twice.
local function print_build_errors(failures, raised)
  for _, err in ipairs(failures) do
    if not (raised and raised:find(err.message, 1, true)) then print_error(failure.message(err)) end
  end
end

---@param message string
function Prompt:print_interruption(message)
  -- A terminal has just echoed ^C, so begin a new line.
  print_error((core.terminal_width("messages") and "\n" or "") .. message)
  if not self.host.busy() then return end

  local advice = "Ctrl-C during a wait stops only a checked kernel on a CPU; run { ... } can stop any."
  if not message:find("still busy") then advice = "The queue is still busy. " .. advice end
  print_error(advice)
end

---Runs a compiled entry, or reports why it did not compile.
---@param chunk function?
---@param message string?
---@return string outcome
function Prompt:run(chunk, message)
  if not chunk then
    print_error(message)
    return "failed"
  end

  local failures = {}
  watch.failures = failures
  local outcome, err = self.host.call(failure.describe, function() print_values(chunk()) end)
  watch.failures = nil
  print_build_errors(failures, outcome == "failed" and tostring(err) or nil)

  if outcome == "interrupted" then
    self:print_interruption(err)
  elseif outcome == "failed" then
    print_error(err)
  elseif failures[1] then
    outcome = "failed"
  end

  globals.follow_kernels()
  io.stdout:flush()
  return outcome
end

---@param source string The text of an `-e`.
---@return string outcome
function Prompt:execute(source)
  return self:run(compile(source, "=(command line)"))
end

---Reads lines until they make a whole entry.
---@param read fun(continued: boolean): string?, boolean? Gives a line, or nil and whether Ctrl-C ended it.
---@param lines_before integer Makes messages count lines from the start of the input.
---@return string? source Nil at the end of the input, and empty for an entry that was given up.
---@return function? chunk
---@return string? message
local function read_entry(read, lines_before)
  local lines, is_open_after = {}, nesting()
  local padding, name = lines_before % MAX_PADDING, "=stdin"
  if lines_before >= MAX_PADDING then name = "=stdin+" .. lines_before - padding end

  while true do
    local line, interrupted = read(#lines > 0)
    if interrupted then return "" end
    if not line and #lines == 0 then return nil end
    lines[#lines + 1] = line

    local is_open = line and is_open_after(line)
    if not is_open or #lines <= SHORT_ENTRY then
      local source = table.concat(lines, "\n")
      local chunk, message = compile(("\n"):rep(padding) .. source, name)
      if chunk or not line or not is_incomplete(message) then return source, chunk, message end
    end
  end
end

---Runs piped input. An error does not stop it, but shows in the outcome.
---@return string outcome
function Prompt:read_pipe()
  local result, line_count = "done", 0
  local read_error, errno

  local function read()
    local line
    line, read_error, errno = io.stdin:read("l")
    line_count = line_count + 1
    -- The input may begin with a byte order mark or a #! line, as a script may.
    if line and line_count == 1 then line = line:gsub("^\u{FEFF}", ""):gsub("^#!.*", "") end
    return line, false
  end

  while true do
    local source, chunk, message = read_entry(read, line_count)
    if errno == EINTR then return "interrupted" end
    if read_error then return self:run(nil, "stdin: " .. read_error) end
    if not source then return result end

    local outcome = self:run(chunk, message)
    if outcome == "interrupted" then return outcome end
    if outcome ~= "done" then result = outcome end
  end
end

---The path of the history file, or nil if none is to be kept.
---@return string?
local function history_file()
  local path = core.getenv("CLSH_HISTORY")
  if path == "" then return nil end
  if path then return path end

  local home = core.getenv("HOME")
  return home and home .. "/.clsh_history"
end

---Runs entries from the terminal until Ctrl-D.
function Prompt:read_terminal()
  local host, history = self.host, history_file()
  local function read(continued)
    -- The editor needs a \1 on each side of a colour code, which takes no room on the screen.
    local text = style.paint("type", continued and "  ..>" or "clsh>"):gsub("\27%[%d*m", "\1%0\1")
    local line, interrupted = host.read_line(text .. " ", complete)
    if not line then core.write("output", "\n") end
    return line, interrupted
  end

  host.start_editor(history)
  core.write("output", ("clsh %s. Type help() for help, and Ctrl-D to leave.\n"):format(core.version))
  while true do
    local source, chunk, message = read_entry(read, 0)
    if not source then return end

    -- A bare exit, quit or help is a command, unless the user has a variable of that name.
    local word = source:match("^%s*(%a+)%s*$")
    if (word == "exit" or word == "quit") and session.scope[word] == nil then return end
    if word == "help" and session.scope.help == require("clsh").help then chunk = session.scope.help end

    if source:match("%S") then
      host.remember(source, history)
      self:run(chunk, message)
    end
  end
end

---@param host clsh.Host
---@return clsh.Prompt
return function(host)
  host.protect_session()
  globals.install()
  return setmetatable({ host = host }, Prompt)
end
