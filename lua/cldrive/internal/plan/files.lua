-- Reads the file of `--arg NAME=@FILE` into a buffer's elements or an image's pixels.
--
-- In this file, `axes` is the shape of a .npy file, which lists the slowest axis first: (height, width, channels).
-- An image's `shape` has the opposite order, and no channels.
local core = require "opencl.core"
local check = require "opencl.check"
local paths = require "opencl.files"

local files = {}

-- A .npy file can be this many times larger than the buffer that it fills, since it may store each char as an int64.
local MAX_NPY_EXPANSION = 8
local MAX_NPY_HEADER_BYTES = 16 << 20

-- A pixel always has four lanes: red, green, blue and alpha. The next two tables say which of a file's channels each
-- lane takes, for files of one, two and three channels.
local LANES = 4
-- If the channels are the file's last axis, two of them mean grey and alpha, as in a PNG.
local CHANNELS_FROM_AXIS = { { 1, 1, 1 }, { 1, 1, 1, 2 }, { 1, 2, 3 } }
-- If they are the parts of a complex number or a struct, two of them mean red and green, as in OpenCL's CL_RG.
local CHANNELS_FROM_ELEMENT = { { 1, 1, 1 }, { 1, 2 }, { 1, 2, 3 } }
-- A lane that takes no channel has this value.
local LANE_DEFAULTS = { 0, 0, 0, 1 }

---Makes pixels of four lanes from numbers that have one to three channels for each pixel.
local function expand_to_rgba(numbers, channels, channel_table, type)
  local count = #numbers // channels
  local channel_of_lane = channel_table[channels]

  local pixels = core.array(type.scalar, count * LANES)
  for pixel = 0, count - 1 do
    for lane = 1, LANES do
      local channel = channel_of_lane[lane]
      pixels[LANES * pixel + lane] = channel and numbers[channels * pixel + channel] or LANE_DEFAULTS[lane]
    end
  end
  return pixels:as(type)
end

local function image_shape(axes, rank)
  local shape = {}
  for axis = 1, rank do shape[axis] = axes[rank + 1 - axis] end
  return shape
end

local function refuse_axes(path, axes, rank, channel_axis)
  local names = { "D", "H", "W" }
  check.fail("value", "%s has the shape (%s), but this image takes (%s%s)", path, table.concat(axes, ", "),
    table.concat(names, ", ", #names - rank + 1), channel_axis)
end

---Reads pixels from a file of plain numbers, whose last axis may hold the channels.
local function pixels_of_numbers(path, numbers, axes, type, rank)
  if numbers.type.name ~= type.scalar then numbers = paths.load_array(path, type.scalar) end

  -- A flat list of lanes says nothing about the image's shape.
  if #axes < rank or #axes == 1 then return core.array(type, numbers) end

  local channels = axes[rank + 1] or 1
  if #axes > rank + 1 or channels < 1 or channels > LANES then refuse_axes(path, axes, rank, ", 4") end
  if channels == LANES then return numbers:as(type), image_shape(axes, rank) end
  return expand_to_rgba(numbers, channels, CHANNELS_FROM_AXIS, type), image_shape(axes, rank)
end

---Returns how many numbers an element has, apart from the fields that are named as padding.
local function count_channels(element_type)
  local channels = element_type.numbers
  for _, field in ipairs(element_type.fields or {}) do
    if field.name:lower():find("^_*pad") then channels = channels - field.type.numbers end
  end
  return channels
end

---Reads pixels from a file of complex numbers or of a structured dtype, which has one element for each pixel.
local function pixels_of_elements(path, elements, axes, type, rank)
  local channels = count_channels(elements.type)
  if channels < 1 or channels > LANES then
    check.fail("value", "%s has %d numbers in each element, but a pixel has 1 to 4", path, channels)
  end
  if #axes > rank + 1 or (axes[rank + 1] or 1) ~= 1 then refuse_axes(path, axes, rank, "") end

  local pixels = paths.load_array(path, channels == 1 and type.scalar or type.scalar .. channels)
  if channels < LANES then
    pixels = expand_to_rgba(core.array(type.scalar, pixels), channels, CHANNELS_FROM_ELEMENT, type)
  end

  if #axes < rank then return pixels end
  return pixels, image_shape(axes, rank)
end

local function load_npy_image(path, type, rank)
  local content, axes = paths.load_array(path)
  if content.type.kind == "scalar" then return pixels_of_numbers(path, content, axes, type, rank) end
  return pixels_of_elements(path, content, axes, type, rank)
end

local function load_png(path, type, rank)
  local pixels, width, height = core.load_png(path, type)
  if not rank then return pixels end
  if rank == 1 then return pixels, { #pixels } end
  if rank == 2 then return pixels, { width, height } end
  return pixels, { width, height, 1 }
end

---Reads a PNG, .npy, .npz or raw file. A buffer of single bytes gets a PNG's bytes as they are, without decoding.
---Of a .npz file it takes the array that the path names after a colon, or else the one with the parameter's name, or
---else the only one.
---@param path string
---@param type opencl.Type The type of an element or a pixel.
---@param parameter cldrive.KernelArg
---@param rank integer? The image's rank; nil for a buffer or a value.
---@return opencl.Array
---@return integer[]? shape The image's shape, if the file has one.
---@return string? note A warning, if the file was read as raw bytes but looks like another format.
function files.load(path, type, parameter, rank)
  local archive, name = paths.split_archive(path)
  if archive then path = archive .. ":" .. paths.choose_member(archive, name, parameter.name) end

  local format = archive and "npy" or core.file_format(path)
  local is_png = format == "PNG" or not archive and path:lower():find("%.png$")
  if is_png and type.size > 1 then return load_png(path, type, rank) end

  if format ~= "npy" then
    local array = paths.load_array(path, type)
    return array, nil, paths.note(path, array)
  end

  if rank then return load_npy_image(path, type, rank) end
  -- A void pointer has no type to convert the numbers to, so it gets their bytes, whatever the dtype is.
  if not parameter.type then return paths.load_array(path):as(type) end
  return (paths.load_array(path, type))
end

---Reads a file that `cldrive capture` wrote. Nothing is converted, so padding and the bits of a NaN stay as they were.
---@param path string
---@param digest string? What its elements must have.
---@param type opencl.Type
---@return opencl.Array
function files.load_captured(path, digest, type)
  local ok, stored = pcall(core.load_array, path)
  if not ok then
    local err = stored --[[@as opencl.Error]]
    if not core.is_error(err) or err.kind == "memory" or err.kind == "interrupted" then error(err, 0) end
    check.fail("io", "%s; the capture's folder is damaged or incomplete", err.message)
  end

  if stored:digest() ~= digest then
    check.fail("io", "%s is not what was captured: the folder is damaged; to use the file anyway, give it with --arg",
      path)
  end
  return stored:as(type)
end

---Refuses, without reading it, a file so large that its content cannot fit in the device's largest buffer.
---@param path string
---@param largest_buffer integer? In bytes, if the device is known.
---@param parameter_name string
function files.check_size(path, largest_buffer, parameter_name)
  local info, archive, name = core.file_info(path), paths.split_archive(path)
  if not (info or archive) or not largest_buffer then return end

  local size = archive and select(2, paths.choose_member(archive, name, parameter_name)) or assert(info).size
  local expansion = (archive or core.file_format(path) == "npy") and MAX_NPY_EXPANSION or 1
  if size // expansion > largest_buffer + MAX_NPY_HEADER_BYTES then
    check.fail("value", "%s has %d bytes, but the device's largest buffer has %d", path, size, largest_buffer)
  end
end

return files
