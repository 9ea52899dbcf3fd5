-- Keeps long lists of numbers out of a search's records. An input that was converted to a variant's type has no
-- generator or file, so the record of every such variant would list all of it. It is saved once, in the folder
-- OUTPUT.inputs, and the records name that file.
local core = require "opencl.core"
local check = require "opencl.check"
local merge = require("cldrive.internal.options").merge
local numbers = require "cldrive.internal.tune.numbers"

local input_files = {}

local MAX_LISTED_NUMBERS = 4096

---@class cldrive.InputFiles
---@field folder string
---@field is_written table<string, true> By path.
local InputFiles = {}
InputFiles.__index = InputFiles

local function is_long(values)
  return check.class_of(values) == "Array" and numbers.count(values) > MAX_LISTED_NUMBERS
end

---@param array opencl.Array
---@return string path
---@return string digest
function InputFiles:save(array)
  local digest = array:digest()
  local path = ("%s/%s.npy"):format(self.folder, core.digest(array.type.name .. digest))
  if not self.is_written[path] then
    core.make_folder(self.folder)
    array:save(path)
    self.is_written[path] = true
  end
  return path, digest
end

---Replaces the long arrays in a record's plan, and in its expected results, by files.
---@param record cldrive.Record
function InputFiles:shorten(record)
  if not record.plan.args then return end

  local recipes = merge(record.plan.args)
  for position, recipe in ipairs(recipes) do
    if recipe.kind == "buffer" and is_long(recipe.values) then
      local in_file = merge(recipe)
      in_file.values, in_file.file, in_file.digest = nil, self:save(recipe.values --[[@as opencl.Array]])
      recipes[position] = in_file
    end
  end
  record.plan = setmetatable(merge(record.plan, { args = recipes }), getmetatable(record.plan))

  local expect = record.options.expect or {}
  for name, values in pairs(expect) do
    if is_long(values) then expect[name] = "@" .. self:save(values) end
  end
end

---@param output string The path of the search's output file, which must be open.
---@return cldrive.InputFiles? files Nil if that is no regular file.
function input_files.beside(output)
  local info = core.file_info(output)
  local is_descriptor = output:find("^/dev/std") or output:find("^/dev/fd/")
  if not info or info.kind ~= "file" or is_descriptor then return nil end
  return setmetatable({ folder = output .. ".inputs", is_written = {} }, InputFiles)
end

return input_files
