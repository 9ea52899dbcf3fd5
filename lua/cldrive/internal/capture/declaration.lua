-- Declares the kernel of a program that has no source, from its arguments and from what the driver said of it.
local core = require "opencl.core"

local declaration = {}

local UNSIGNED_OF_SIZE = { [1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "ulong" }

---The parameter's type, or that which it points to, if the driver named a built-in one.
---@return opencl.Type?
local function built_in_type(argument)
  return argument.parameter and core.find_type((argument.parameter.type:gsub("%s*%*$", "")))
end

---@param argument table One of a journal entry's `args`.
---@param regions table[]
---@param structs table<integer, boolean> Gets the size of each struct that is needed.
---@return string text What comes before the parameter's name.
local function type_text(argument, regions, structs)
  local parameter, type = argument.parameter or {}, built_in_type(argument)
  local region = argument.memory and regions[argument.memory.region]
  if argument.sampler then return "sampler_t " end
  if region and region.image then
    return ("%s %s_t "):format(parameter.access == "write_only" and "write_only" or "read_only", region.image.kind)
  end

  local pointee = type and type.name or "void"
  if parameter.space == "constant" then return ("constant %s *"):format(pointee) end
  if region or parameter.space == "global" then return ("global %s *"):format(pointee) end
  if not argument.bytes then return ("local %s *"):format(pointee) end

  if type and type.size == argument.size then return type.name .. " " end
  if UNSIGNED_OF_SIZE[argument.size] then return UNSIGNED_OF_SIZE[argument.size] .. " " end
  structs[argument.size] = true
  return ("bytes%d "):format(argument.size)
end

---@param launch table An entry of the journal.
---@return string source
function declaration.of(launch)
  local parameters, structs = {}, {}
  for position, argument in ipairs(launch.args) do
    local name = argument.parameter and argument.parameter.name or ""
    if not name:find("^[%a_][%w_]*$") then name = "_" .. position end
    parameters[position] = type_text(argument, launch.regions, structs) .. name
  end

  local lines = { "/* Written by cldrive capture. The program has no source, so this only declares its kernel. */" }
  for size in pairs(structs) do
    table.insert(lines, ("typedef struct { uchar bytes[%d]; } bytes%d;"):format(size, size))
  end
  if launch.required_size then
    table.insert(lines, ("__attribute__((reqd_work_group_size(%s)))"):format(table.concat(launch.required_size, ", ")))
  end
  table.insert(lines, ("kernel void %s(%s) {}\n"):format(launch.kernel, table.concat(parameters, ", ")))
  return table.concat(lines, "\n")
end

return declaration
