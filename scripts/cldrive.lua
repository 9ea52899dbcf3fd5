#!/usr/bin/env lua5.4
-- The cldrive command: flags, streams and the exit status. The work is done in cldrive.command.

-- In the source tree, the modules are in build/.
if not package.preload["opencl.core"] then
  package.cpath = arg[0]:gsub("[^/]*$", "../build/lib/lua/5.4/?.so;", 1) .. package.cpath
  require "opencl"
end

local argparse = require "argparse"
local core = require "opencl.core"
local options = require "cldrive.internal.options"
local subcommands = require "cldrive.internal.command"

local FAILED, BAD_USAGE, NO_DEVICE, BROKEN_PIPE, INTERRUPTED = 1, 2, 3, 141, 130
local EPIPE = 32

local function checked(ok, reason, number)
  if ok then return end
  if number == EPIPE then os.exit(BROKEN_PIPE) end
  error(core.make_error { kind = "io", message = "cannot write the output: " .. reason })
end

---@type cldrive.Streams
local streams = {
  write = function(text) checked(io.stdout:write(text)) end,
  flush = function() checked(io.stdout:flush()) end,
}

local function epilog()
  local lines = { "Other commands, each with its own --help:" }
  for _, row in ipairs(subcommands) do lines[#lines + 1] = ("   cldrive %-10s %s"):format(row.name, row.summary) end
  lines[#lines + 1] = "\nExit status: 0 passed; 1 the kernel did not; 2 bad usage or input; 3 no device."
  return table.concat(lines, "\n")
end

---@param row cldrive.Option
local function add_flag(parser, row)
  if row.kind == "switch" then return parser:flag(row.flags, row.help):target(row.name) end
  local help = row.help .. (row.choices and ": " .. table.concat(row.choices, ", ") or "")
    .. (row.default and (" (default: %s)"):format(row.default) or "")
  -- Every value is kept, for options.from_flag to join or refuse.
  local option = parser:option(row.flags, help):target(row.name):count("*")
  -- Left to itself, argparse gives the short and the long flag a line each.
  local label = row.flags:gsub(" ", ", ") .. " " .. (row.value or "NAME")
  option._get_label_lines = function() return { label } end
  return option
end

---@param title string
---@param command cldrive.Command
---@param answer fun(text: string) Takes the text for --help or --version.
local function make_parser(title, command, answer)
  local operand = command.operand
  local parser = argparse(title, command.description, title == "cldrive" and epilog() or nil):add_help(false)
    :help_max_width(100):help_description_margin(33)
  parser:usage(("Usage: %s [options] " .. (operand.count == "?" and "[%s]" or "%s")):format(title, operand.value))
  parser:argument(operand.value, operand.help):argname(operand.value):args(operand.count):target(operand.name)
  parser:flag("-h --help", "print this text"):action(function() answer(parser:get_help()) end)
  parser:flag("--version", "print the version"):action(function() answer("cldrive " .. core.version) end)
  local groups = {}
  for _, row in ipairs(command.options) do
    local heading = row.group or "Options"
    if row.flags and not groups[heading] then groups[#groups + 1], groups[heading] = heading, {} end
    if row.flags then table.insert(groups[heading], add_flag(parser, row)) end
  end
  for _, heading in ipairs(groups) do parser:group(heading, table.unpack(groups[heading])) end
  return parser
end

-- argparse would take a value that begins with a dash, such as -1 or -cl-mad-enable, for a flag.
local function attach_values(words, rows)
  local long, attached, position = {}, {}, 1
  for _, row in ipairs(rows) do
    for flag in (row.kind ~= "switch" and row.flags or ""):gmatch("%S+") do long[flag] = options.flag(row) end
  end
  while words[position] and words[position] ~= "--" do
    local flag, value = long[words[position]], words[position + 1]
    attached[#attached + 1] = flag and value and flag .. "=" .. value or words[position]
    position = position + (flag and 2 or 1)
  end
  return table.move(words, position, #words, #attached + 1, attached)
end

local function dispatch(words)
  local title, name = "cldrive", "run"
  for _, row in ipairs(subcommands) do
    if row.name == words[1] and name == "run" then title, name = "cldrive " .. row.name, table.remove(words, 1) end
  end
  local command = require("cldrive.internal.command." .. name) --[[@as cldrive.Command]]
  local answer
  local parser = make_parser(title, command, function(text) answer = text end)
  local ok, given = parser:pparse(attach_values(words, command.options))
  if answer then
    streams.write(answer .. "\n")
    return 0
  end
  if not ok then
    local several = given == "too many arguments" and name == "run"
    local problem = several and "too many arguments: give one FILE, or use 'cldrive batch'" or given
    error(core.make_error { kind = "value", message = ("%s\nTry '%s --help'."):format(problem, title) })
  end
  for _, row in ipairs(command.options) do
    local text = given[row.name]
    if row.flags and text then
      given[row.name] = nil
      if type(text) ~= "table" or text[1] then given[row.name] = options.from_flag(row, text) end
    end
  end
  return command.main(given, streams)
end

local function main(words)
  local status = dispatch(words)
  streams.flush()
  return status
end

local function explain(err)
  -- The stock interpreter turns Ctrl-C into an error with this text.
  if type(err) == "string" and err:find("interrupted!$") then return INTERRUPTED end
  if not core.is_error(err) then
    io.stderr:write("cldrive: internal error: ", debug.traceback(tostring(err), 2), "\n")
    return FAILED
  end
  if err.kind == "interrupted" then return INTERRUPTED end
  require("cldrive.internal.record.report").failure(err)
  return err.no_device and NO_DEVICE or BAD_USAGE
end

local _, status = xpcall(main, explain, table.move(arg, 1, #arg, 1, {}))
if math.type(status) ~= "integer" then io.stderr:write("cldrive: ", tostring(status), "\n") end
os.exit(math.tointeger(status) or FAILED)
