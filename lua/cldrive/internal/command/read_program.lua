-- Reads the operand of a command that takes one source.
local core = require "opencl.core"

---Reads the file that the settings name, or the text that a record has given them, or else stdin.
---@param settings cldrive.RunOptions
---@return cldrive.Program
return function(settings)
  local programs = require "cldrive.internal.engine.program"
  if settings.file == "-" then settings.file = nil end
  if settings.file or settings.source then return programs.read(settings) end

  if core.terminal_width("input") then
    core.write("messages", "[cldrive] type a kernel and then Ctrl-D, or see cldrive --help\n")
  end
  local ok, text_or_error = pcall(core.read_source)
  if ok then
    settings.source = text_or_error
    return programs.read(settings)
  end

  -- Input that cannot be read still gets a record, as a file would. That record shows an empty source.
  settings.source = ""
  local program = programs.read(settings)
  program.unit = nil
  program.failure = require("cldrive.internal.record.outcome").of_error(text_or_error, { value = "UNREADABLE" })
  return program
end
