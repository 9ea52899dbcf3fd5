-- Images whose format is not the default one. A format is written ORDER/TYPE with OpenCL's names, as in r/unorm_int8.
-- The elements of such an image are its pixels as they are stored, such as uchar, and not as the kernel reads them.
local core = require "opencl.core"
local check = require "opencl.check"
local paths = require "opencl.files"

local image_format = {}

---@class cldrive.ImageFormat
---@field order string Such as "bgra".
---@field type string Such as "unorm_int8".

local RGBA_LANES = { r = 1, g = 2, b = 3, a = 4 }
-- The number that stands for 1.0 in each normalized type.
local FULL_SCALE = { unorm_int8 = 255, unorm_int16 = 65535, snorm_int8 = 127, snorm_int16 = 32767 }

---The type in which the host holds a format's pixels. Raises if no image can have that format.
---@param format cldrive.ImageFormat
---@return opencl.Type
function image_format.pixel_type(format)
  local type, bytes = core.pixel_type(format.order, format.type)
  if type.size ~= bytes then check.fail("unsupported", "cldrive cannot make an image with three channels") end
  return type
end

---Reads "ORDER/TYPE". Returns nil for a text without a slash.
---@param text string
---@return cldrive.ImageFormat?
function image_format.parse(text)
  local order, type = text:lower():match("^([%w_]+)%s*/%s*([%w_]+)$")
  if not order then return nil end
  return { order = order:gsub("^cl_", ""), type = (type:gsub("^cl_", "")) }
end

---For each channel of a format, the lane of an RGBA pixel that it holds.
local function lanes_of(format, type)
  if type.count == 1 and format.order ~= "a" then return { RGBA_LANES.r } end

  local lanes = {}
  for letter in format.order:gmatch("[rgba]") do table.insert(lanes, RGBA_LANES[letter]) end
  return lanes
end

local function load_png(path, format, type)
  if format.order:find("^rgbx?$") or format.type:find("101010") then
    check.fail("value", "a PNG cannot fill the packed format %s/%s; give a .npy file", format.order, format.type)
  end

  local scale = FULL_SCALE[format.type]
  local pixels <close>, width, height = core.load_png(path, scale and "float4" or type.scalar .. "4")
  local samples <close> = pixels:as(pixels.type.scalar)
  local lanes = lanes_of(format, type)

  local numbers = core.array(type.scalar, #pixels * #lanes)
  for pixel = 0, #pixels - 1 do
    for channel, lane in ipairs(lanes) do
      local sample = samples[4 * pixel + lane]
      if scale then sample = math.floor(sample * scale + 0.5) end
      numbers[#lanes * pixel + channel] = sample
    end
  end
  return numbers:as(type), { height, width }
end

---Reads a PNG, a .npy file or raw bytes as the stored pixels of a format.
---@param path string
---@param format cldrive.ImageFormat
---@param rank integer The image's number of axes.
---@return opencl.Array
---@return integer[]? shape If the file has one that suits the image.
function image_format.load(path, format, rank)
  local type = image_format.pixel_type(format)
  local pixels, axes
  if not paths.split_archive(path) and core.file_format(path) == "PNG" then
    pixels, axes = load_png(path, format, type)
  else
    pixels, axes = paths.load_array(path, type)
  end
  if not axes or #axes < rank then return pixels end

  local shape, count = {}, 1
  for axis = 1, rank do
    shape[axis] = axes[rank + 1 - axis]
    count = count * shape[axis]
  end
  if count == #pixels then return pixels, shape end
  if #axes ~= 1 then
    check.fail("value", "%s has the shape (%s), but a pixel of %s/%s has %d numbers", path, table.concat(axes, ", "),
      format.order, format.type, type.count)
  end
  return pixels
end

return image_format
