-- A kernel's outputs as a pickled numpy array, which is what `-b` prints.
--
-- A pickle is a program for a small stack machine; this writes protocol 4. The program calls only numpy.dtype,
-- numpy.ndarray and bytearray, because numpy's own pickles name private modules that differ between its versions.
local core = require "opencl.core"
local check = require "opencl.check"

local pickle = {}

-- The opcodes, under the names that Python's pickletools gives them.
local PROTO_4, STOP, MARK = "\x80\4", ".", "("
local BINUNICODE, LONG1, BINBYTES8 = "X", "\x8a", "\x8e"
local TUPLE, TUPLE1, LIST, DICT, SETITEM = "t", "\x85", "l", "d", "s"
local GLOBAL, REDUCE = "c", "R"

-- An array's bytes are written in pieces of this size, so that a large one is never copied whole.
local PIECE_BYTES = 1 << 20

-- Each of these returns the opcodes that make one Python value.
local function text(value) return BINUNICODE .. string.pack("<s4", value) end
local function integer(value) return LONG1 .. string.pack("<s1", string.pack("<i8", value)) end
local function tuple(...) return MARK .. table.concat { ... } .. TUPLE end
local function list(items) return MARK .. table.concat(items) .. LIST end
local function dict(...) return MARK .. table.concat { ... } .. DICT end
local function global(module, name) return ("%s%s\n%s\n"):format(GLOBAL, module, name) end
local function call(module, name, ...) return global(module, name) .. tuple(...) .. REDUCE end

local dtype

---A structured dtype. The fields of an anonymous struct or union become fields of the one that holds it.
---@param fields opencl.Field[]
---@param size integer
---@return string
local function structured_dtype(fields, size)
  local names, formats, offsets = {}, {}, {}
  local function add(members, start)
    for _, field in ipairs(members) do
      if field.name == "" then
        add(field.type.fields or {}, start + field.offset)
      else
        table.insert(names, text(field.name))
        table.insert(formats, dtype(field.type))
        table.insert(offsets, integer(start + field.offset))
      end
    end
  end
  add(fields, 0)

  return call("numpy", "dtype", dict(text "names", list(names), text "formats", list(formats),
    text "offsets", list(offsets), text "itemsize", integer(size)))
end

---A vector of three takes the space of four, which numpy has no type for.
---@param type opencl.Type
local function is_padded(type) return type.kind == "vector" and type.count == 3 end

---The value that numpy takes as the dtype of a type.
---@param type opencl.Type
---@return string
function dtype(type)
  if type.fields then return structured_dtype(type.fields, type.size) end

  local element = type.element
  if not element then return text(type.dtype) end

  local element_dtype
  if is_padded(element) then
    element_dtype = structured_dtype({ { name = "xyz", type = element, offset = 0 } }, element.size)
  else
    element_dtype = dtype(element)
  end
  return tuple(element_dtype, tuple(integer(type.count)))
end

---An array of vectors as an array of their scalars, without padding. Any other array stays as it is.
---@param array opencl.Array
---@return opencl.Array
local function flatten(array)
  local type = array.type
  if type.kind ~= "vector" then return array end
  if is_padded(type) then return core.array(type.scalar, array) end
  return array:as(type.scalar)
end

---Writes `numpy.ndarray(shape, dtype, bytearray(bytes))`, with the bytes of arrays of one type and length.
---@param write fun(piece: string)
---@param shape string
---@param arrays opencl.Array[]
local function write_ndarray(write, shape, arrays)
  write(global("numpy", "ndarray") .. MARK .. shape .. dtype(arrays[1].type))

  write(global("builtins", "bytearray") .. BINBYTES8 .. string.pack("<I8", arrays[1].nbytes * #arrays))
  for _, array in ipairs(arrays) do
    local bytes = array:as("uchar")
    for first = 1, #bytes, PIECE_BYTES do
      write(bytes:slice(first, math.min(first + PIECE_BYTES - 1, #bytes)):bytes())
    end
  end
  write(TUPLE1 .. REDUCE)

  write(TUPLE .. REDUCE)
end

---Writes an ndarray of objects, each of which is an ndarray.
---@param write fun(piece: string)
---@param arrays opencl.Array[]
local function write_object_array(write, arrays)
  write(call("numpy", "ndarray", tuple(integer(#arrays)), text "O"))
  for position, array in ipairs(arrays) do
    write(integer(position - 1))
    write_ndarray(write, tuple(integer(#array)), { array })
    write(SETITEM)
  end
end

---Whether there are arrays, and all have one type and one length.
---@param arrays opencl.Array[]
local function are_alike(arrays)
  for _, array in ipairs(arrays) do
    if array.type ~= arrays[1].type or #array ~= #arrays[1] then return false end
  end
  return arrays[1] ~= nil
end

---Pickles outputs as a numpy array whose item i is output i, flat and in its own dtype. That is a 2-D
---array where all agree in type and length, and otherwise an array of objects.
---@param outputs (cldrive.Output|opencl.Array)[]
---@param write? fun(piece: string) Takes the pickle piece by piece, in place of the result.
---@return string pickle
function pickle.encode(outputs, write)
  local pieces = {}
  write = check.type(write, "function?", "the writer") or function(piece) table.insert(pieces, piece) end

  local arrays = {}
  for position, output in ipairs(check.type(outputs, "table", "the outputs")) do
    local array = type(output) == "table" and output.array or output
    arrays[position] = flatten(check.type(array, "Array", "an output") --[[@as opencl.Array]])
  end

  write(PROTO_4)
  if are_alike(arrays) then
    write_ndarray(write, tuple(integer(#arrays), integer(#arrays[1])), arrays)
  else
    write_object_array(write, arrays)
  end
  write(STOP)
  return table.concat(pieces)
end

return pickle
