-- A kernel's outputs as files, which is what `--save` writes.
local core = require "opencl.core"
local check = require "opencl.check"

local save = {}

---An argument's contents after a run.
---@class cldrive.Output
---@field name string
---@field array opencl.Array
---@field shape? integer[] An image's width, then height, then depth or layers.
---@field format? { order: string, type: string } An image's, unless it is RGBA of 32 bits.

---Writes an image as PATH.npy, with numpy's order of axes: depth, height, width, channel.
---A 2-D image is also written as PATH.png, if its numbers mean what those of a PNG do.
---@param path string
---@param array opencl.Array
---@param shape integer[]
---@param format? { order: string, type: string }
local function save_image(path, array, shape, format)
  local axes = { array.type.count }
  for _, side in ipairs(shape) do table.insert(axes, 1, side) end

  array:save(path .. ".npy", axes)
  local suits_png = not format or (format.order == "rgba" and format.type:find("^un.*_int8$"))
  if #shape == 2 and suits_png then array:save_png(path .. ".png", shape[1]) end
end

---Writes each output as NAME.npy, and a 2-D image as NAME.png too. Makes the folder if it does not exist.
---@param folder string
---@param outputs cldrive.Output[]
function save.folder(folder, outputs)
  core.make_folder(folder)
  for position, output in ipairs(check.type(outputs, "table", "the outputs")) do
    check.type(output, "table", "an output")
    local name = check.type(output.name, "string", "an output's name")
    local array = check.type(output.array, "Array", "an output's array")

    local path = folder .. "/" .. (name ~= "" and name or position)
    if output.shape then
      save_image(path, array, output.shape, output.format)
    else
      array:save(path .. ".npy")
    end
  end
end

return save
