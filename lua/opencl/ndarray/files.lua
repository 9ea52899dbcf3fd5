-- Arrays in numpy's files: one in a .npy file, and several in a .npz file.
local array = require "opencl.ndarray.array"
local check = require "opencl.check"
local core = require "opencl.core"
local dtypes = require "opencl.runtime.dtypes"
local elements = require "opencl.ndarray.elements"
local paths = require "opencl.files"

---@class opencl.ndarray
local files = {}

local function load_one(path, name, options)
  local session, wanted = array.session_for(options.queue), options.type and dtypes.get(options.type)
  local content, shape = core.load_npy(path, name)
  if not content.type.scalar then
    check.fail("type", "%s has a structured dtype, which an ndarray cannot hold; cl.load_array reads it",
      name and path .. ":" .. name or path)
  end

  local dtype = dtypes.get(content.type)
  local x = array.upload_for(session, dtype, array.check_dims(shape), content:as(dtype.type), wanted)
  if wanted and wanted ~= x.dtype then return elements.astype(x, wanted.name) end
  return x
end

-- An archive often has a text or a Python object beside its arrays.
local function load_all(archive, options)
  local arrays = {}
  for _, name in ipairs(check.keys(core.list_npz(archive))) do
    local ok, result = pcall(load_one, archive, name, options)
    if not ok and core.is_error(result) and result.kind == "type" then
      check.fail("type", '%s; load the others by name, as in nd.load "%s:NAME"', result.message, archive)
    end
    if not ok then error(result, 0) end
    arrays[name] = result
  end
  return arrays
end

---Reads a .npy file as an array, or a .npz file as a table of arrays by their names.
---@param path string "data.npz:name" reads just that array.
---@param options? opencl.CreateOptions By default the file's type is kept. Another is converted to as by `astype`.
---@return any
function files.load(path, options)
  options = array.options(options, array.CREATE_OPTIONS)
  local archive, name = paths.split_archive(check.type(path, "string", "the path"))
  if not archive then return load_one(path, nil, options) end
  if name then return load_one(archive, (paths.choose_member(archive, name)), options) end
  return load_all(archive, options)
end

local function entry_of(name, x)
  local content = array.download(x)
  if x.dtype == dtypes.bool then content = content:as("bool") end
  return { name, content, x.dims }
end

---Writes arrays to a .npz file.
---@param path string
---@param arrays table<string|integer, opencl.NDArray> By their names. Those of a list are called arr_0, arr_1 and so
---on, as in numpy.
---@param options? { compress?: boolean }
function files.savez(path, arrays, options)
  if not check.type(path, "string", "the path"):lower():find("%.npz$") then
    check.fail("value", "%s: the name of an archive must end in .npz, or it could not be loaded again", path)
  end
  local compress = array.options(options, { compress = "boolean" }).compress or false
  if array.is(check.type(arrays, "table", "the arrays")) then arrays = { arrays } end

  local entries = {}
  for key, x in pairs(arrays) do
    local name = math.type(key) == "integer" and "arr_" .. key - 1 or check.type(key, "string", "an array's name")
    if name == "" then check.fail("value", "an array's name cannot be empty") end
    if name ~= key and arrays[name] then
      check.fail("value", "two arrays would be called %s, which is also the name of item %d", name, key)
    end
    table.insert(entries, entry_of(name, array.check(x, ("'%s'"):format(name))))
  end
  table.sort(entries, function(a, b) return a[1] < b[1] end)
  core.save_npz(path, entries, compress)
end

---Writes an array to a .npy file, or with that extension to a .npz file. The path may also come first, as in numpy.
---@param x opencl.NDArray
---@param path string
function files.save(x, path)
  if type(x) == "string" then x, path = path --[[@as any]], x end
  local extension = check.type(path, "string", "the path"):lower():match("%.(%w+)$")
  if extension == "npz" then return files.savez(path, x) end
  if extension and extension ~= "npy" then
    check.fail("value", "%s: an ndarray is saved as .npy or .npz; for raw bytes, use x:get():save(path)", path)
  end
  core.save_npy(path, entry_of("", array.check(x)))
end

return files
