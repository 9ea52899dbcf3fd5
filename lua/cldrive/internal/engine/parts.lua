-- Reads the files of a program that is more than one source: a binary, SPIR-V, or the units to link with.
local core = require "opencl.core"
local check = require "opencl.check"

local parts = {}

---A driver trusts a binary, and may crash on a damaged one.
local function read_code(path, digest)
  local bytes = core.read_file(path)
  if core.digest(bytes) == digest then return bytes end
  check.fail("io", "%s is not what was captured: the folder is damaged", path)
end

---Returns the members that a worker's request needs for them.
---@param program cldrive.ProgramParts
---@return table
function parts.read(program)
  if program.binary then return { program_binary = read_code(program.binary, program.digest) } end
  if program.il then return { program_il = read_code(program.il, program.digest) } end

  local units = {}
  for position, part in ipairs(program.units or {}) do
    local unit = core.prepare_source(core.read_source(part.file), { name = part.file, options = part.build_options })
    units[position] = { source = unit.text, name = part.file, options = unit.options }
  end
  return { units = units[1] and units, link_options = program.link_options or "" }
end

return parts
