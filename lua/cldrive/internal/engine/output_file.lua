-- Checks the path of a file that a command is about to write, before the work that would be lost.
local core = require "opencl.core"
local check = require "opencl.check"

---Raises if the path is a folder, lies in none, or is one of the program's own sources.
---@param program cldrive.Program One that has been read.
---@param path string?
---@param flag string The option that gave the path.
return function(program, path, flag)
  if not path then return end

  local info, folder = core.file_info(path), path:match("^(.*/)") or "."
  if path == "" or (info and info.kind == "folder") then
    check.fail("io", "%s needs a file's name, not a folder", flag)
  end
  if not core.file_info(folder) then check.fail("io", "cannot write %s, as there is no folder %s", path, folder) end
  if not info then return end

  -- `--emit-binary k.cl`, meant as a switch and a source, would otherwise destroy that source.
  local is_source = path:lower():find("%.cl$") ~= nil
  local real_path = core.real_path(path)
  if program.origin.file and core.real_path(program.origin.file) == real_path then is_source = true end
  for _, include in ipairs(program.origin.includes) do
    if core.real_path(include.file) == real_path then is_source = true end
  end
  if is_source then
    check.fail("value", "%s would overwrite the source %s; give it another file to write", flag, path)
  end
end
