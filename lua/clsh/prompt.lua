-- The loop that reads an entry, runs it and prints its values.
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
local SHORT_ENTRY = 50 -- Lines. A longer entry is compiled only where it might end.
local PAGE = 1000 -- Lines. A chunk counts from the start of its page, which is in its name.

---@class clsh.Prompt
---@field host clsh.Host
local Prompt = {}
Prompt.__index = Prompt

---Makes the locals of the entry that calls it last for the entries that follow.
---@param mentions? function Has as upvalues those that the entry's own functions may use too.
local function keep_locals(mentions)
  for index = 1, math.maxinteger do
    local name, value = debug.getlocal(2, index)
    if not name then break end
    if not name:match("^%(") then globals.define(name, value) end
  end
  if mentions then globals.share_upvalues(mentions) end
end

---The text of a function that mentions each name in an entry, if the entry makes functions.
---@param source string
---@return string
local function mention_all(source)
  if not source:find("function", 1, true) or not source:find("local", 1, true) then return "" end
  local seen, statements = {}, {}
  for word in source:gmatch("[%a_][%w_]*") do
    local statement = ("if %s then end "):format(word)
    if not seen[word] and load(statement) then statements[#statements + 1] = statement end
    seen[word] = true
  end
  return "function() " .. table.concat(statements) .. "end"
end

---Compiles an entry as an expression or else as statements.
---@param source string
---@param name string
---@return function? chunk
---@return string? message
local function compile(source, name)
  -- The variable rules out a tail call, which would hide the entry's line from errors.
  local chunk, as_expression = load("local __entry <close> return " .. source, name, "t")
  if chunk and not source:match(";%s*$") then return chunk end
  local statements, message = load(source, name, "t")
  if not statements then
    if chunk then return chunk end
    -- `1 +` is no statement, but the next line may make an expression of it.
    return nil, tostring(as_expression):match("<eof>$") and as_expression or message
  end
  local keeping = load(source .. "\n;(...)(" .. mention_all(source) .. ")", name, "t")
  return keeping and function() keeping(keep_locals) end or statements
end

---@param ... any
local function print_values(...)
  if select("#", ...) == 0 then return end
  session.scope._ = ...
  local texts = table.pack(...)
  for index = 1, texts.n do texts[index] = display.value(texts[index]) end
  local line = table.concat(texts, "\t")
  core.write("output", (line:find("\n") and table.concat(texts, "\n") or line) .. "\n")
end

---@param message string?
local function complain(message)
  local text = tostring(message):gsub("stdin%+(%d+):(%d+)", function(page, line) return "stdin:" .. page + line end)
  io.stdout:flush()
  core.write("messages", style.paint("error", text, "messages") .. "\n")
end

---Reports the files that an entry opened and that did not build.
---@param failures opencl.Error[]
---@param raised string? The entry's own error, which is one of them where it went on to use the file.
local function complain_of_files(failures, raised)
  for _, err in ipairs(failures) do
    if not (raised and raised:find(err.message, 1, true)) then complain(failure.message(err)) end
  end
end

---Runs a compiled entry, or reports why it did not compile.
---@param chunk function?
---@param message string?
---@return string outcome
function Prompt:run(chunk, message)
  if not chunk then
    complain(message)
    return "failed"
  end

  local failures = {}
  watch.failures = failures
  local outcome, err = self.host.call(failure.describe, function() print_values(chunk()) end)
  watch.failures = nil
  complain_of_files(failures, outcome == "failed" and tostring(err) or nil)

  if outcome == "interrupted" then
    -- The terminal has just echoed ^C.
    complain((core.terminal_width("messages") and "\n" or "") .. err)
    if self.host.busy() then
      complain((err:find("still busy") and "" or "The queue is still busy. ") ..
        "A kernel cannot be stopped here; run { ... } uses a process that can be.")
    end
  elseif outcome == "failed" then
    complain(err)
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
  local lines, is_open, padding = {}, nesting(), lines_before % PAGE
  local name = lines_before < PAGE and "=stdin" or "=stdin+" .. lines_before - padding
  while true do
    local line, interrupted = read(#lines > 0)
    if interrupted then return "" end
    if not line and #lines == 0 then return nil end
    lines[#lines + 1] = line
    if not (line and is_open(line) and #lines > SHORT_ENTRY) then
      local source = table.concat(lines, "\n")
      local chunk, message = compile(("\n"):rep(padding) .. source, name)
      if chunk or not line or not tostring(message):match("<eof>$") then return source, chunk, message end
    end
  end
end

---Runs piped input. An error does not stop it, but shows in the outcome.
---@return string outcome
function Prompt:read_pipe()
  local result, count, problem, code = "done", 0, nil, nil
  local function read()
    local line
    line, problem, code = io.stdin:read("l")
    count = count + 1
    return line and count == 1 and line:gsub("^\u{FEFF}", ""):gsub("^#!.*", "") or line, false
  end
  while true do
    local source, chunk, message = read_entry(read, count)
    if code == EINTR then return "interrupted" end
    if problem then return self:run(nil, "stdin: " .. problem) end
    if not source then return result end
    local outcome = self:run(chunk, message)
    if outcome == "interrupted" then return outcome end
    if outcome ~= "done" then result = outcome end
  end
end

---@return string?
local function history_file()
  local path, home = core.getenv("CLSH_HISTORY"), core.getenv("HOME")
  return path ~= "" and (path or home and home .. "/.clsh_history") or nil
end

---Runs entries from the terminal until Ctrl-D.
function Prompt:read_terminal()
  local host, history = self.host, history_file()
  local function read(continued)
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
