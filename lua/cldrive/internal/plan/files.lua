-- Reading the file of `--arg NAME=@FILE` into a buffer's elements or an image's pixels.
local core = require "opencl.core"
local check = require "opencl.check"
local raw_note = require("opencl.files").note

local files = {}

-- A .npy file may hold each char as an int64.
local MOST_NPY_SHRINKAGE, LONGEST_NPY_HEADER = 8, 16 << 20

-- Which channel each lane of a pixel takes, by the number of channels. Where none is named, alpha is 1
-- and a colour is 0. Along an axis, two channels are grey and alpha, as in a PNG.
local LANES_OF_AXIS = { { 1, 1, 1 }, { 1, 1, 1, 2 }, { 1, 2, 3 } }
-- The two parts of a complex number or a vector are red and green, as in OpenCL's images of two channels.
local LANES_OF_ELEMENT = { { 1, 1, 1 }, { 1, 2 }, { 1, 2, 3 } }
local MISSING_LANES = { 0, 0, 0, 1 }

---Spreads 1 to 3 channels over four.
local function widen(numbers, channels, lanes, type)
  local count, sources = #numbers // channels, lanes[channels]
  local pixels = core.array(type.scalar, count * 4)
  for pixel = 0, count - 1 do
    for lane = 1, 4 do
      pixels[4 * pixel + lane] = sources[lane] and numbers[channels * pixel + sources[lane]] or MISSING_LANES[lane]
    end
  end
  return pixels:as(type)
end

---An image's width, height and depth, from numpy's axes, which list the slowest first.
local function image_shape(axes, rank)
  local shape = {}
  for axis = 1, rank do shape[axis] = axes[rank + 1 - axis] end
  return shape
end

local function refuse_axes(path, axes, rank, channels)
  check.fail("value", "%s has the shape (%s), but this image takes (%s%s)", path, table.concat(axes, ", "),
    table.concat({ "D", "H", "W" }, ", ", 4 - rank), channels)
end

---Pixels from a file of plain numbers, whose last axis may hold the channels.
local function pixels_of_numbers(path, numbers, axes, type, rank)
  if numbers.type.name ~= type.scalar then numbers = core.load_array(path, type.scalar) end
  if #axes < rank or #axes == 1 then return core.array(type, numbers) end

  local channels = axes[rank + 1] or 1
  if #axes > rank + 1 or channels < 1 or channels > 4 then refuse_axes(path, axes, rank, ", 4") end
  return channels == 4 and numbers:as(type) or widen(numbers, channels, LANES_OF_AXIS, type), image_shape(axes, rank)
end

---Pixels from a file of complex numbers or of a structured dtype, with one element for each pixel.
local function pixels_of_elements(path, elements, axes, type, rank)
  local channels = elements.type.numbers
  for _, field in ipairs(elements.type.fields or {}) do
    if field.name:lower():find("^_*pad") then channels = channels - field.type.numbers end
  end
  if channels < 1 or channels > 4 then
    check.fail("value", "%s has %d numbers in each element, but a pixel has 1 to 4", path, channels)
  end
  if #axes > rank + 1 or (axes[rank + 1] or 1) ~= 1 then refuse_axes(path, axes, rank, "") end

  local pixels = core.load_array(path, type.scalar .. (channels > 1 and channels or ""))
  if channels < 4 then pixels = widen(core.array(type.scalar, pixels), channels, LANES_OF_ELEMENT, type) end
  return pixels, #axes >= rank and image_shape(axes, rank) or nil
end

local function load_npy_image(path, type, rank)
  local content, axes = core.load_array(path)
  local read = content.type.kind == "scalar" and pixels_of_numbers or pixels_of_elements
  return read(path, content, axes, type, rank)
end

local function load_png(path, type, rank)
  local pixels, width, height = core.load_png(path, type)
  if not rank then return pixels end
  if rank == 1 then return pixels, { #pixels } end
  return pixels, table.move({ width, height, 1 }, 1, rank, 1, {})
end

---@param path string
---@param type opencl.Type Of an element or a pixel.
---@param parameter cldrive.KernelArg
---@param rank integer? An image's.
---@return opencl.Array
---@return integer[]? shape An image's, where the file has one.
---@return string? note Where the file was read as raw bytes, but seems to be something else.
function files.load(path, type, parameter, rank)
  local format = core.file_format(path)
  if (format == "PNG" or path:lower():find("%.png$")) and type.size > 1 then return load_png(path, type, rank) end
  if format ~= "npy" then
    local array = core.load_array(path, type)
    return array, nil, raw_note(path, array)
  end

  if rank then return load_npy_image(path, type, rank) end
  -- What void points to has no type, so it takes the bytes whatever their dtype.
  if not parameter.type then return core.load_array(path):as(type) end
  return (core.load_array(path, type))
end

---Refuses a file that is too large for the device whatever it holds, without reading it.
---@param path string
---@param largest_buffer integer? In bytes, where the device is known.
function files.check_size(path, largest_buffer)
  local info = core.file_info(path)
  if not info or not largest_buffer then return end

  local shrinkage = core.file_format(path) == "npy" and MOST_NPY_SHRINKAGE or 1
  if info.size // shrinkage > largest_buffer + LONGEST_NPY_HEADER then
    check.fail("value", "%s has %d bytes, but the device's largest buffer has %d", path, info.size, largest_buffer)
  end
end

return files
