-- A kernel's outputs for other programs: as files for `--save`, and as a pickle for `-b`.
local core = require "opencl.core"
local check = require "opencl.check"

---@class cldrive.save
local save = {}

---@class cldrive.Output
---@field name string
---@field array opencl.Array
---@field shape? integer[] An image's width, then height, then depth or layers.

---Writes each output as NAME.npy, and an image with a width and a height as NAME.png too. An image's
---axes are numpy's: height, width, channel. Makes the folder if need be.
---@param folder string
---@param outputs cldrive.Output[]
function save.folder(folder, outputs)
  core.make_folder(folder)
  for position, output in ipairs(check.type(outputs, "table", "the outputs")) do
    local name = check.type(check.type(output, "table", "an output").name, "string", "an output's name")
    local array = check.type(output.array, "Array", "an output's array")
    local stem, axes = folder .. "/" .. (name ~= "" and name or position), { array.type.count }
    for _, side in ipairs(output.shape or {}) do table.insert(axes, 1, side) end
    array:save(stem .. ".npy", output.shape and axes)
    if #axes == 3 then array:save_png(stem .. ".png", axes[2]) end
  end
end

-- Pickle's opcodes, of protocol 4. The program that they make calls only numpy.dtype, numpy.ndarray
-- and bytearray, since numpy's own pickles name private modules that differ between versions.
local function text(value) return "X" .. string.pack("<s4", value) end
local function integer(value) return "\x8a\8" .. string.pack("<i8", value) end
local function tuple(...) return "(" .. table.concat { ... } .. "t" end
local function list(items) return "(" .. table.concat(items) .. "l" end
local function call(module, name, arguments) return ("c%s\n%s\n"):format(module, name) .. arguments .. "R" end

local describe

local function describe_fields(fields, size)
  local names, formats, offsets = {}, {}, {}
  local function add(members, start)
    for _, field in ipairs(members) do
      if field.name == "" then
        add(field.type.fields or {}, start + field.offset)
      else
        names[#names + 1], formats[#names + 1] = text(field.name), describe(field.type)
        offsets[#names] = integer(start + field.offset)
      end
    end
  end
  add(fields, 0)
  return call("numpy", "dtype", tuple("(" .. text "names" .. list(names) .. text "formats" .. list(formats)
    .. text "offsets" .. list(offsets) .. text "itemsize" .. integer(size) .. "d"))
end

local function is_padded(type) return type.kind == "vector" and type.count == 3 end

---What numpy takes for a dtype.
---@param type opencl.Type
---@return string
function describe(type)
  local element = type.element
  if type.fields then return describe_fields(type.fields, type.size) end
  if not element then return text(type.dtype) end
  local item = is_padded(element) and describe_fields({ { name = "xyz", type = element, offset = 0 } }, element.size)
  return tuple(item or describe(element), tuple(integer(type.count)))
end

local function flat(array)
  local type = array.type
  if type.kind ~= "vector" then return array end
  return is_padded(type) and core.array(type.scalar, array) or array:as(type.scalar)
end

local PIECE = 1 << 20

---One ndarray over the bytes of these arrays.
local function write_ndarray(write, shape, arrays)
  write("cnumpy\nndarray\n(" .. shape .. describe(arrays[1].type) .. "cbuiltins\nbytearray\n\x8e"
    .. string.pack("<I8", arrays[1].nbytes * #arrays))
  for _, array in ipairs(arrays) do
    local bytes = array:as("uchar")
    for first = 1, #bytes, PIECE do write(bytes:slice(first, math.min(first + PIECE - 1, #bytes)):bytes()) end
  end
  write("\x85RtR")
end

---Pickles outputs as a numpy array whose item i is output i, flat and in its own dtype. That is a 2-D
---array where all agree in type and length, and otherwise an array of objects.
---@param outputs (cldrive.Output|opencl.Array)[]
---@param write? fun(piece: string) Takes the pickle piece by piece, in place of the result.
---@return string pickle
function save.pickle(outputs, write)
  local arrays, pieces, alike = {}, {}, true
  write = check.type(write, "function?", "the writer") or function(piece) pieces[#pieces + 1] = piece end
  for position, output in ipairs(check.type(outputs, "table", "the outputs")) do
    arrays[position] = flat(check.type(type(output) == "table" and output.array or output, "Array", "an output"))
    alike = alike and arrays[position].type == arrays[1].type and #arrays[position] == #arrays[1]
  end
  write("\x80\4")
  if alike and arrays[1] then
    write_ndarray(write, tuple(integer(#arrays), integer(#arrays[1])), arrays)
  else
    write(call("numpy", "ndarray", tuple(tuple(integer(#arrays)), text "O")))
    for position, array in ipairs(arrays) do
      write(integer(position - 1))
      write_ndarray(write, tuple(integer(#array)), { array })
      write("s")
    end
  end
  write(".")
  return table.concat(pieces)
end

return save
