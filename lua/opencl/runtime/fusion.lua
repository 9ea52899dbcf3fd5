-- Turns expressions into the input of a kernel: arguments, a key for its structure, and on demand C functions that
-- give each element. opencl.runtime.graph describes the nodes, and opencl.runtime.input_source writes the C.
local input_source = require "opencl.runtime.input_source"
local memo = require "opencl.runtime.memo"
local shapes = require "opencl.runtime.shapes"
local storages = require "opencl.runtime.storage"

local fusion = {}

---@class opencl.runtime.Input
---@field session opencl.runtime.Session
---@field key string Equal for inputs with the same source. It holds no length, offset or scalar.
---@field arguments any[]
---@field size integer
---@field uses_shared boolean Whether it touches memory that other code has too.
---@field nodes table[] Each node comes after its operands. Its number is its position here.
---@field numbers table<table, integer> The number of each node.
---@field roots table[]
---@field target? table The memory node that a kernel writes.
---@field rank integer How many coordinates the strided nodes need.
---@field row_length? integer The length along the last of them.
---@field strided? table[]
---@field coordinate_type? string
---@field layouts table<table, string> For each memory or position node: "flat" if it is read at the flat position,
---"single" if it has one element, "table" if a gather reads it, or else its stride along the last coordinate, as "0",
---"1" or "n".
local Input = { source = input_source.write }
Input.__index = Input

-- Joining strings, or turning a number into one, would take as long as all else that is done for a node. So the
-- parts of a key are made once.
local NUMBER_TEXTS = memo(tostring)
local ROOT_TEXTS = memo(function(number) return "root " .. number end)

-- Adds the arguments of a memory or position node. Returns its layout, unless that depends on the other nodes.
local function add_view(self, node, strided)
  local arguments, storage = self.arguments, node.storage
  if storage then
    if storage.borrowers then storages.reclaim(storage) end
    if storage.is_shared then
      storages.check_access(storage, node == self.target)
      self.uses_shared = true
    end
    arguments[#arguments + 1] = storage.buffer
  end
  arguments[#arguments + 1] = node.offset

  if node.is_table then return "table" end
  if node.size == self.size and not node.strides then return "flat" end
  if node.size == 1 then return "single" end
  strided[#strided + 1] = node
  return "strided"
end

-- Adds a node that has no number yet, after its operands, and returns its number.
local function visit(self, node, key, strided)
  local kind, numbers = node.kind, self.numbers
  if kind == "operation" then
    local operands = node.operands
    for i = 1, #operands do
      local number = numbers[operands[i]] or visit(self, operands[i], key, strided)
      key[#key + 1] = NUMBER_TEXTS[number]
    end
    key[#key + 1] = node.operation.key
    node.was_fused = true
  elseif kind == "scalar" then
    self.arguments[#self.arguments + 1] = node.value
    key[#key + 1] = node.dtype.name
  else
    local layout, count = add_view(self, node, strided), #key
    self.layouts[node] = layout
    key[count + 1], key[count + 2], key[count + 3] = layout, kind, node.dtype.name
  end

  local number = #self.nodes + 1
  self.nodes[number], numbers[node] = node, number
  return number
end

local CONSTANT_STRIDES = { [0] = "0", [1] = "1" }
local MAX_UINT = 0xffffffff

-- Finds the fewest coordinates that serve all the strided nodes, and adds their lengths and strides.
local function add_strides(self, dims, strided, key)
  local views, arguments = {}, self.arguments
  for i, node in ipairs(strided) do
    views[i] = shapes.broadcast_strides(node.dims, node.strides or shapes.dense_strides(node.dims), dims)
  end
  dims, views = shapes.simplify(dims, views)

  -- Dividing a position into coordinates is several times faster in 32 bits.
  self.rank, self.row_length, self.strided = #dims, dims[#dims], strided
  self.coordinate_type = #dims > 1 and self.size <= MAX_UINT and "uint" or "long"
  key[#key + 1] = self.coordinate_type .. #dims
  table.move(dims, 2, #dims, #arguments + 1, arguments)

  for i, node in ipairs(strided) do
    self.layouts[node] = CONSTANT_STRIDES[views[i][#dims]] or "n"
    key[#key + 1] = self.layouts[node]
    table.move(views[i], 1, #dims, #arguments + 1, arguments)
  end
end

-- A list with `first` in it, if that is given, and room for more. Growing a table from nothing is slow.
local function roomy_list(first)
  return { first, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil }
end

local function create(session, shape_of, roots, target)
  local self = setmetatable({ session = session, size = shape_of.size, arguments = roomy_list(shape_of.size),
    nodes = roomy_list(), numbers = {}, layouts = {}, roots = roots, target = target, rank = 0, uses_shared = false,
    key = "" }, Input)

  local key, strided = roomy_list(), {}
  for i = 1, #roots do
    local number = self.numbers[roots[i]] or visit(self, roots[i], key, strided)
    key[#key + 1] = ROOT_TEXTS[number]
  end
  if target then visit(self, target, key, strided) end
  if strided[1] then add_strides(self, shape_of.dims, strided, key) end

  self.key = table.concat(key, ",")
  return self
end

-- Where the buffer of a single memory node is among the arguments. The size comes before it.
local BUFFER_POSITION = 2

---The input for a kernel that reads nodes of one shape, which is not empty.
---@return opencl.runtime.Input
function fusion.input(session, ...)
  local node, other = ...
  local storage = not other and node.storage
  if not storage or storage.is_shared or storage.borrowers then return create(session, node, { ... }) end

  -- A stored array is often the whole input, as of a sum. Its input holds until a write gives it another buffer.
  local input = node.input
  if not input or input.arguments[BUFFER_POSITION] ~= storage.buffer then
    input = create(session, node, { node })
    node.input = input
  end
  return input
end

---The input for a kernel that stores `node`, broadcast to the shape of the memory node `target`. The target must not
---be among the operands; another node for the same memory may.
---@return opencl.runtime.Input
function fusion.assignment(session, target, node)
  return create(session, target, { node }, target)
end

return fusion
