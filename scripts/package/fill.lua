-- usage: clsh fill.lua TEMPLATE
-- Prints a template with each @NAME@ filled in, from the command that the template is named after or
-- from the environment. Flags come from where the commands' own help does.
local flags = require "cldrive.internal.options.flags"
local options = require "cldrive.internal.options"
local subcommands = require "cldrive.internal.command"

-- A template is named PROGRAM.FORMAT.in, such as cldrive.1.in.
local template = arg[1]
local program, format = template:match("([^/]*)%.(%w+)%.in$")

---Escapes text for a man page.
---@param text string
---@return string
local function roff(text)
  return (("\n" .. text):gsub("\\", "\\e"):gsub("%-", "\\-"):gsub("\n([.'])", "\n\\&%1"):sub(2))
end

---Joins the lines that `write` makes of each item; it returns nil to skip an item.
---@generic T
---@param items T[]
---@param write fun(item: T): string?
---@param separator? string
---@return string
local function join(items, write, separator)
  local lines = {}
  for _, item in ipairs(items) do lines[#lines + 1] = write(item) end
  return table.concat(lines, separator or "\n")
end

---clsh's flags are in C, so they are read from its help.
local function describe_clsh()
  local pipe <close> = assert(io.popen('"$BUILD/bin/clsh" --help'))
  local usage, description, list = pipe:read("a"):match("^Usage: clsh (.-)\n\n(.-)\n\nOptions:(.*)")
  local rows = {}
  for line in list:gmatch("[^\n]+") do
    local short, long, value, help = line:match("^ +(%-?%a?),? +(%-%-%S+) ?(%u*)  +(.*)")
    local names = short == "" and long or short .. " " .. long
    rows[#rows + 1] = { flags = names, value = value, help = help, kind = value == "" and "switch" }
  end
  return { title = "clsh", usage = usage, description = description, options = rows }
end

---@param name string
local function describe_cldrive(name)
  local command = require("cldrive.internal.command." .. name) --[[@as cldrive.Command]]
  local shapes = { "%s", ["?"] = "[%s]", ["*"] = "[%s...]", ["+"] = "%s..." }
  return {
    name = name,
    title = name == "run" and "cldrive" or "cldrive " .. name,
    usage = (command.operand.is_command and "[OPTIONS] -- " or "[OPTIONS] ")
      .. shapes[command.operand.count]:format(command.operand.value),
    description = ("%s\n%s: %s."):format(command.description, command.operand.value, command.operand.help),
    options = options.join({
      { name = "help", flags = "-h --help", kind = "switch", help = "print a summary of these options" },
      { name = "version", flags = "--version", kind = "switch", help = "print the version" },
    }, command.options),
  }
end

-- The program's own command, and its subcommands.
local main = program == "clsh" and describe_clsh() or describe_cldrive("run")
local others = {}
if program == "cldrive" then
  for position, subcommand in ipairs(subcommands) do others[position] = describe_cldrive(subcommand.name) end
end

---@param row cldrive.Option
---@return string
local function manual_entry(row)
  local value = row.kind == "switch" and "" or (" \\fI%s\\fR"):format(roff(row.value or "NAME"))
  return (".TP\n\\fB%s\\fR%s\n%s"):format(roff(row.flags):gsub(" ", "\\fR, \\fB"), value, roff(flags.help(row)))
end

local function manual_options()
  local heading
  return join(main.options, function(row)
    if not row.flags then return nil end
    local is_new = row.group and row.group ~= heading
    heading = row.group
    return (is_new and ".SS " .. heading .. "\n" or "") .. manual_entry(row)
  end)
end

---A subcommand's section of the man page. An option that means the same as for a single run is only named.
local function manual_subcommand(command)
  local known, shared = {}, {}
  for _, row in ipairs(main.options) do known[row.name] = row.help end
  local own = join(command.options, function(row)
    if row.flags and known[row.name] ~= row.help then return "\n" .. manual_entry(row) end
    shared[#shared + 1] = row.flags and ("\\%%%s"):format(roff(flags.long(row)))
    return nil
  end, "")
  return (".SH %s\n%s%s\n.PP\nAs above: %s."):format(command.title:upper(), roff(command.description), own,
    table.concat(shared, ", "))
end

local function flags_of(command) return join(command.options, function(row) return row.flags end, " ") end

---A command's branch of the `case` in the Bash completion. It sets `words` to the candidates.
local function completion(command)
  local values = join(command.options, function(row)
    if not row.flags or row.kind == "switch" then return nil end
    return ("    %s) words='%s' ;;"):format(row.flags:gsub(" ", " | "), table.concat(row.choices or {}, " "))
  end)
  return ("  %s)\n    case $previous in\n%s\n    *) [[ $word != -* ]] || words='%s' ;;\n    esac\n    ;;"):format(
    command == main and "*" or command.name, values, flags_of(command))
end

-- What each @NAME@ stands for. Any other name is an environment variable.
local parts = {
  SYNOPSIS = function()
    return join({ main, table.unpack(others) }, function(command)
      return (".B %s\n%s"):format(command.title, roff(command.usage))
    end, "\n.br\n")
  end,
  DESCRIPTION = function() return roff(main.description) end,
  OPTIONS = manual_options,
  SUBCOMMANDS = function() return join(others, manual_subcommand) end,
  SUBCOMMAND_NAMES = function() return join(others, function(command) return command.name end, " ") end,
  FLAGS = function() return flags_of(main) end,
  COMPLETIONS = function() return join(others, completion) .. "\n" .. completion(main) end,
  -- Programs need no run path for /usr, because the dynamic loader searches it anyway.
  RUN_PATH = function() return os.getenv("PREFIX") == "/usr" and "" or "-Wl,-rpath,${libdir} " end,
}

---An environment variable, escaped for a man page or, if it is a path, for a pkg-config file.
---@param name string
---@return string
local function environment_value(name)
  local value = os.getenv(name) or error(("%s: nothing is known of @%s@"):format(template, name))
  if format == "1" then return roff(value) end
  if value:find("^/") then return (value:gsub("[%s#']", "\\%0")) end
  return value
end

local file <close> = assert(io.open(template))
local filled = file:read("a"):gsub("@([%u_]+)@", function(name)
  if parts[name] then return parts[name]() end
  return environment_value(name)
end)
io.write(filled)
