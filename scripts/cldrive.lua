#!/usr/bin/env lua5.4
-- The cldrive command: it parses the flags, and handles stdout and the exit status.
-- The work itself is done by the modules in lua/cldrive/internal/command/.

-- When the stock interpreter runs this file from the source tree, the modules are in build/.
if not package.preload["opencl.core"] then
  package.cpath = arg[0]:gsub("[^/]*$", "../build/lib/lua/5.4/?.so;", 1) .. package.cpath
  require "opencl"
end

local argparse = require "argparse"
local core = require "opencl.core"
local check = require "opencl.check"
local flags = require "cldrive.internal.options.flags"
local subcommands = require "cldrive.internal.command"

-- Exit statuses. The last two are what a shell shows for a process that SIGINT or SIGPIPE has ended.
local FAILED, BAD_USAGE, NO_DEVICE, INTERRUPTED, BROKEN_PIPE = 1, 2, 3, 130, 141
local EPIPE = 32
local HELP_WIDTH, HELP_MARGIN = 100, 33

---Takes the results of a write or a flush. A reader that has gone, such as `head`, ends the command in silence.
local function check_write(ok, reason, errno)
  if ok then return end
  if errno == EPIPE then os.exit(BROKEN_PIPE) end
  check.fail("io", "cannot write the output: %s", reason)
end

---@type cldrive.Streams
local streams = {
  write = function(text) check_write(io.stdout:write(text)) end,
  flush = function() check_write(io.stdout:flush()) end,
}

---The end of `cldrive --help`.
---@return string
local function epilog()
  local lines = { "Other commands, each with its own --help:" }
  for _, subcommand in ipairs(subcommands) do
    table.insert(lines, ("   cldrive %-10s %s"):format(subcommand.name, subcommand.summary))
  end
  table.insert(lines, "\nExit status: 0 passed; 1 the kernel did not; 2 bad usage or input; 3 no device.")
  return table.concat(lines, "\n")
end

---@param row cldrive.Option
local function add_flag(parser, row)
  if row.kind == "switch" then return parser:flag(row.flags, flags.help(row)):target(row.name) end

  -- The parser keeps every value of a repeated flag. `flags.value` decides what the repetition means.
  local option = parser:option(row.flags, flags.help(row)):target(row.name):count("*")

  -- By default, argparse would give the short flag and the long flag a line each in the help.
  local label = row.flags:gsub(" ", ", ") .. " " .. (row.value or "NAME")
  option._get_label_lines = function() return { label } end
  return option
end

---Adds a command's flags under their headings, which keep the order of their first rows.
---@param rows cldrive.Option[]
local function add_flags(parser, rows)
  local headings, members = {}, {}
  for _, row in ipairs(rows) do
    if row.flags then
      local heading = row.group or "Options"
      if not members[heading] then
        members[heading] = {}
        table.insert(headings, heading)
      end
      table.insert(members[heading], add_flag(parser, row))
    end
  end
  for _, heading in ipairs(headings) do parser:group(heading, table.unpack(members[heading])) end
end

---@param title string Such as "cldrive batch".
---@param command cldrive.Command
---@param on_answer fun(text: string) Gets the text that --help or --version asks for.
local function make_parser(title, command, on_answer)
  local parser = argparse(title, command.description):add_help(false)
    :help_max_width(HELP_WIDTH):help_description_margin(HELP_MARGIN)
  if title == "cldrive" then parser:epilog(epilog()) end

  local operand = command.operand
  local operand_usage = operand.count == "?" and "[" .. operand.value .. "]" or operand.value
  if operand.is_command then operand_usage = "-- " .. operand_usage end
  parser:usage(("Usage: %s [options] %s"):format(title, operand_usage))
  parser:argument(operand.value, operand.help):argname(operand.value):args(operand.count):target(operand.name)

  parser:flag("-h --help", "print this text"):action(function() on_answer(parser:get_help()) end)
  parser:flag("--version", "print the version"):action(function() on_answer("cldrive " .. core.version) end)
  add_flags(parser, command.options)
  return parser
end

---Rewrites each `-f VALUE` as `--flag=VALUE`. Otherwise argparse would take a value that begins with a dash, such
---as -1 or -cl-mad-enable, for a flag.
---@param arguments string[]
---@param rows cldrive.Option[]
---@return string[]
local function attach_values(arguments, rows)
  local long_flags = {}
  for _, row in ipairs(rows) do
    if row.flags and row.kind ~= "switch" then
      for flag in row.flags:gmatch("%S+") do long_flags[flag] = flags.long(row) end
    end
  end

  local attached, position = {}, 1
  while arguments[position] and arguments[position] ~= "--" do
    local flag, value = long_flags[arguments[position]], arguments[position + 1]
    if flag and value then
      table.insert(attached, flag .. "=" .. value)
      position = position + 2
    else
      table.insert(attached, arguments[position])
      position = position + 1
    end
  end
  return table.move(arguments, position, #arguments, #attached + 1, attached)
end

---Replaces the parser's texts by checked values, and removes the flags that the user did not give.
---@param given table
---@param rows cldrive.Option[]
local function convert_values(given, rows)
  for _, row in ipairs(rows) do
    local texts = given[row.name]
    if row.flags and texts then
      if texts == true or texts[1] then
        given[row.name] = flags.value(row, texts)
      else
        given[row.name] = nil
      end
    end
  end
end

---Removes the name of a subcommand from the start of the arguments, if there is one.
---@param arguments string[]
---@return string name Of the command's module.
---@return string title What messages call the command.
local function take_command_name(arguments)
  for _, subcommand in ipairs(subcommands) do
    if subcommand.name == arguments[1] then
      table.remove(arguments, 1)
      return subcommand.name, "cldrive " .. subcommand.name
    end
  end
  return "run", "cldrive"
end

---@param arguments string[]
---@return integer status
local function run_command(arguments)
  local name, title = take_command_name(arguments)
  local command = require("cldrive.internal.command." .. name) --[[@as cldrive.Command]]

  local answer
  local parser = make_parser(title, command, function(text) answer = text end)
  local ok, given = parser:pparse(attach_values(arguments, command.options))
  if answer then
    streams.write(answer .. "\n")
    return 0
  end

  if not ok then
    local problem = given
    if name == "run" and problem == "too many arguments" then
      problem = "too many arguments: give one FILE, or use 'cldrive batch'"
    elseif command.operand.is_command and problem:find("^unknown option") then
      problem = problem:match("^[^\n]*") .. "; if it is the program's own, put -- before the program"
    end
    check.fail("value", "%s\nTry '%s --help'.", problem, title)
  end

  convert_values(given, command.options)
  return command.main(given, streams)
end

---@param arguments string[]
---@return integer status
local function main(arguments)
  local status = run_command(arguments)
  streams.flush()
  return status
end

---Prints an error that has ended the command.
---@param err any
---@return integer status
local function report_error(err)
  local is_interruption = not pcall(check.raise_if_interrupted, err)
  if is_interruption then return INTERRUPTED end

  if not core.is_error(err) then
    io.stderr:write("cldrive: internal error: ", debug.traceback(tostring(err), 2), "\n")
    return FAILED
  end
  require("cldrive.internal.record.report").failure(err)
  return err.no_device and NO_DEVICE or BAD_USAGE
end

local _, status = xpcall(main, report_error, table.move(arg, 1, #arg, 1, {}))

-- Lua does not call the handler when it runs out of memory, so `status` is then the error's message.
if math.type(status) ~= "integer" then
  io.stderr:write("cldrive: ", tostring(status), "\n")
  status = FAILED
end
os.exit(status)
