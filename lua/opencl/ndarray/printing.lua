-- An array as text: its type and shape, and its elements, of which a large array shows only those at the edges.
local array = require "opencl.ndarray.array"
local core = require "opencl.core"
local dtypes = require "opencl.runtime.dtypes"

local printing = {}

local MAX_ELEMENTS, EDGE_ELEMENTS = 1000, 3
local LINE_WIDTH = 100
local GAP = "..."

-- The fewest digits that read back as the same number of that type.
local function number_text(dtype, number)
  return core.array(dtype.type, { number } --[[@as table]]):format():sub(2, -2)
end

local function element_text(dtype, value)
  if dtype.kind == "bool" then return tostring(value) end
  if dtype.kind ~= "complex" then return number_text(dtype, value) end
  local im = number_text(dtype.part, value[2])
  return number_text(dtype.part, value[1]) .. (im:find("^%-") and "" or "+") .. im .. "i"
end

-- For each axis, how many positions are shown at each end; nil where all are.
local function choose_edges(x)
  local edges, shown = {}, 1
  if x.size <= MAX_ELEMENTS then return edges end

  -- The last axes come first, so that with very many axes it is the outer ones that show a single position.
  for axis = #x.dims, 1, -1 do
    local count = math.min(x.dims[axis], 2 * EDGE_ELEMENTS)
    if shown * count > MAX_ELEMENTS then
      edges[axis] = 0
    else
      shown = shown * count
      if count < x.dims[axis] then edges[axis] = EDGE_ELEMENTS end
    end
  end
  return edges
end

-- The positions of an axis that are shown, from 0, with GAP for those that are left out.
local function shown_positions(length, edge)
  local positions = {}
  for position = 0, edge and math.max(edge, 1) - 1 or length - 1 do table.insert(positions, position) end
  if edge then
    table.insert(positions, GAP)
    for position = length - edge, length - 1 do table.insert(positions, position) end
  end
  return positions
end

-- Returns nested lists of the shown elements' texts, and the length of the longest text.
local function gather_texts(x)
  local edges, strides, width = choose_edges(x), array.strides(x), 0
  local storage = array.storage(x)

  -- A small storage is read at once, and a large one element by element.
  local whole = storage.count <= MAX_ELEMENTS and array.download(array.view(storage, { storage.count }, 0))

  local function gather(axis, offset)
    if axis > #x.dims then
      local value
      if whole then value = dtypes.to_lua(x.dtype, whole[offset + 1]) else value = array.read(x, offset) end
      local text = element_text(x.dtype, value)
      width = math.max(width, #text)
      return text
    end

    local items = {}
    for i, position in ipairs(shown_positions(x.dims[axis], edges[axis])) do
      items[i] = position == GAP and GAP or gather(axis + 1, offset + position * strides[axis])
    end
    return items
  end

  local texts = gather(1, x.offset)
  return texts, width
end

local function row_text(items, width, indent)
  local lines, line = {}, nil
  for _, text in ipairs(items) do
    if text ~= GAP then text = (" "):rep(width - #text) .. text end
    if line and #indent + #line + 1 + #text > LINE_WIDTH then
      table.insert(lines, line)
      line = nil
    end
    line = line and line .. " " .. text or text
  end
  table.insert(lines, line)
  return table.concat(lines, "\n" .. indent)
end

local function nested_text(items, rank, width, indent)
  if type(items) == "string" then return items end
  indent = indent .. " "
  if rank == 1 then return "[" .. row_text(items, width, indent) .. "]" end

  local parts = {}
  for i, item in ipairs(items) do parts[i] = nested_text(item, rank - 1, width, indent) end
  return "[" .. table.concat(parts, (rank > 2 and "\n\n" or "\n") .. indent) .. "]"
end

---@return string
function printing.text(x)
  local rank = #x.dims
  local heading = ("#<OpenCL::NDArray: %s[%s]>"):format(x.dtype.name, table.concat(x.dims, ", "))
  if x.size == 0 then return heading .. " []" end

  -- Only rows that stand above each other are padded.
  local texts, width = gather_texts(x)
  local body = nested_text(texts, rank, rank > 1 and width or 0, "")
  return heading .. ((rank > 1 or body:find("\n")) and "\n" or " ") .. body
end

return printing
