-- Turns expressions into the input of a kernel: arguments, a key for its structure, and on demand C functions that
-- give each element. opencl.runtime.graph describes the nodes, and opencl.runtime.input_source writes the C.
local input_source = require "opencl.runtime.input_source"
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
---@field layouts table<table, string> For each memory or position node: "flat" if it is read at the flat position,
---"single" if it has one element, or else its stride along the last coordinate, as "0", "1" or "n".
local Input = { source = input_source.write }
Input.__index = Input

local function add_storage(self, storage)
  if storage.borrowers then storages.reclaim(storage) end
  if storage.is_shared then self.uses_shared = true end
  table.insert(self.arguments, storage.buffer)
end

local function add_view(self, node, strided)
  local size = node.size
  if node.storage then add_storage(self, node.storage) end
  table.insert(self.arguments, node.offset)

  if size == self.size and not node.strides then
    self.layouts[node] = "flat"
  elseif size == 1 then
    self.layouts[node] = "single"
  else
    table.insert(strided, node)
  end
end

local function visit(self, node, key, strided)
  local number = self.numbers[node]
  if number then return number end

  local kind = node.kind
  if kind == "operation" then
    local operands, token = node.operands, node.operation.key
    for i = 1, #operands do token = token .. " " .. visit(self, operands[i], key, strided) end
    key[#key + 1] = token
    node.was_fused = true
  else
    if kind == "scalar" then
      table.insert(self.arguments, node.value)
    elseif node.is_table then
      add_storage(self, node.storage)
      table.insert(self.arguments, node.offset)
    else
      add_view(self, node, strided)
    end
    key[#key + 1] = (node.is_table and "table" or self.layouts[node] or "") .. kind .. node.dtype.name
  end

  number = #self.nodes + 1
  self.nodes[number], self.numbers[node] = node, number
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
  self.rank, self.strided = #dims, strided
  self.coordinate_type = #dims > 1 and self.size <= MAX_UINT and "uint" or "long"
  key[#key + 1] = self.coordinate_type .. #dims
  table.move(dims, 2, #dims, #arguments + 1, arguments)

  for i, node in ipairs(strided) do
    self.layouts[node] = CONSTANT_STRIDES[views[i][#dims]] or "n"
    key[#key + 1] = self.layouts[node]
    table.move(views[i], 1, #dims, #arguments + 1, arguments)
  end
end

local function create(session, shape_of, roots, target)
  local self = setmetatable({ session = session, size = shape_of.size, arguments = { shape_of.size }, nodes = {},
    numbers = {}, layouts = {}, roots = roots, target = target, rank = 0, uses_shared = false }, Input)

  local key, strided = {}, {}
  for i = 1, #roots do
    local number = visit(self, roots[i], key, strided)
    key[#key + 1] = number
  end
  if target then visit(self, target, key, strided) end
  if strided[1] then add_strides(self, shape_of.dims, strided, key) end

  self.key = table.concat(key, ",")
  return self
end

---The input for a kernel that reads nodes of one shape, which is not empty.
---@return opencl.runtime.Input
function fusion.input(session, ...)
  return create(session, ..., { ... })
end

---The input for a kernel that stores `node`, broadcast to the shape of the memory node `target`. The target must not
---be among the operands; another node for the same memory may.
---@return opencl.runtime.Input
function fusion.assignment(session, target, node)
  return create(session, target, { node }, target)
end

return fusion
