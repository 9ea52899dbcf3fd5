-- The note for a file that was read as raw bytes, but seems to be in some other format.
local core = require "opencl.core"

---@class opencl.files
local files = {}

local CONVERT_TEXT = "convert it with numpy.loadtxt and numpy.save"

---What to tell the user about an array that `core.load_array` has read from a file.
---@param path string
---@param array opencl.Array
---@return string? note
function files.note(path, array)
  local format = core.file_format(path)
  if format == "npy" or format == "raw" then return nil end
  -- A kernel that takes bytes may well be meant for text.
  if format == "text" and array.type.size == 1 then return nil end

  local description, fix = ("a %s file"):format(format), "convert it with numpy.save"
  if format == "text" or format == "numbers" then
    description, fix = "text", CONVERT_TEXT
  elseif format == "PNG" then
    fix = "a PNG's pixels are vectors of four, which an image argument or cl.load_png reads"
  end

  local plural = #array == 1 and "" or "s"
  return ("%s looks like %s, but was read as %d raw %s%s; %s"):format(path, description, #array, array.type.name,
    plural, fix)
end

return files
