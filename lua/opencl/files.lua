-- What the readers of files share: naming an array inside a .npz file, and the note for a file that was read as raw
-- bytes, but seems to be in some other format.
local check = require "opencl.check"
local core = require "opencl.core"

---@class opencl.files
local files = {}

---Splits "data.npz:name" into the archive's path and the array's name. For "data.npz" the name is nil, and for any
---other file both are.
---@param path string
---@return string? archive
---@return string? name
function files.split_archive(path)
  if core.file_info(path) then
    -- Release 0.1.0 wrote a .npy file under any name.
    if path:lower():find("%.npz$") and core.file_format(path) ~= "npy" then return path end
    return nil
  end
  return path:match("^(.-%.[Nn][Pp][Zz]):(.+)$")
end

---The name of the array to read from an archive: `name`, or else `preferred` if there is one of that name, or else
---the only one.
---@param archive string
---@param name string?
---@param preferred string?
---@return string name
---@return integer size Of its .npy file.
function files.choose_member(archive, name, preferred)
  local sizes = core.list_npz(archive)
  local names = check.keys(sizes)
  if not names[1] then check.fail("value", "%s holds no arrays", archive) end

  local chosen = name
  if not chosen and sizes[preferred] then chosen = preferred end
  if not chosen and #names == 1 then chosen = names[1] end
  if sizes[chosen] then return chosen --[[@as string]], sizes[chosen] end

  local problem = "holds several arrays"
  if name or preferred then problem = ("has no array called '%s'"):format(name or preferred) end
  check.fail("lookup", "%s %s; choose one as in %s:%s, among: %s", archive, problem, archive, names[1],
    table.concat(names, ", "))
  return "", 0
end

---As `core.load_array`, but the path may also name a .npz file or an array in one.
---@param path string
---@param type opencl.TypeLike?
---@return opencl.Array array
---@return integer[]? shape
function files.load_array(path, type)
  local archive, name = files.split_archive(check.type(path, "string", "the path"))
  if not archive then return core.load_array(path, type) end

  local array, shape = core.load_npy(archive, (files.choose_member(archive, name)), type)
  shape[1] = shape[1] or 1
  return array, shape
end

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
