-- The model's memory. Every variable and buffer is a region, which holds scalars by byte offset and
-- sees each access. A pointer is `{ region, offset }`, and so is the value of an array or a struct.
local types = require "cldrive.internal.fit.model.types"

---@class cldrive.fit.Region
---@field name string
---@field limit integer Its bytes, or the most that it could be given.
---@field reach integer The bytes that it needs for the accesses so far.
---@field cells table<integer, any>
---@field machine cldrive.fit.Machine
---@field initial? fun(offset: integer, type: cldrive.fit.Type): number What it holds until written.
---@field stride? integer The bytes of an element, in a buffer or image whose changes count as output.
---@field changed? table<integer, boolean> Those elements.
---@field [string] any

local memory = {}

-- A copy of a struct follows this many items of each array in it, which bounds the model's time.
local COPIED_ITEMS = 64

---@return cldrive.fit.Region
function memory.region(machine, name, limit)
  return { machine = machine, name = name, limit = limit, reach = 0, cells = {} }
end

---Notes an access, and returns whether it is in bounds.
function memory.touch(region, offset, size)
  if offset < 0 or offset > region.limit - size then
    region.machine:fault("access " .. region.name .. " out of bounds",
      offset < 0 and -(offset + 0.0) or offset - region.limit, region.stride ~= nil)
    return false
  end
  if offset + size > region.reach then region.reach = offset + size end
  if region.stride then region.machine.active = true end
  return true
end
local touch = memory.touch

---Notes that an element of an output has changed.
function memory.change(region, element)
  if region.changed[element] then return end
  region.changed[element] = true
  region.changes = region.changes + 1
  region.first, region.last = math.min(region.first or element, element), math.max(region.last or element, element)
end

local function scalar_loader(type)
  local size, convert = type.size, types.converter(type)
  local blank = type.kind == "float" and 0.5 or 0
  return function(region, offset)
    if not touch(region, offset, size) then return blank end
    return convert(region.cells[offset] or region.initial and region.initial(offset, type) or blank)
  end
end

local function vector_loader(type)
  local element, step, count, convert = type.element, type.element.size, type.count, types.converter(type)
  local blank = element.kind == "float" and 0.5 or 0
  return function(region, offset)
    if not touch(region, offset, count * step) then return convert(blank) end
    local lanes, cells, initial = {}, region.cells, region.initial
    for i = 1, count do
      lanes[i], offset = cells[offset] or initial and initial(offset, element) or blank, offset + step
    end
    return element.kind == "float" and lanes or convert(lanes)
  end
end

---@param type cldrive.fit.Type
---@return fun(region: cldrive.fit.Region, offset: integer): any
function memory.loader(type)
  if type.kind == "struct" or type.kind == "array" then return function(...) return { ... } end end
  if type.kind ~= "vector" then return scalar_loader(type) end
  return vector_loader(type)
end

local function scalar_storer(type)
  local size = type.size
  return function(region, offset, value)
    if not touch(region, offset, size) then return end
    region.cells[offset] = value
    if region.stride and value ~= region.initial(offset, type) then memory.change(region, offset // region.stride) end
  end
end

local function copier(type)
  local parts = {}
  for i = 1, type.fields and #type.fields or math.min(type.count or 0, COPIED_ITEMS) do
    local part = type.fields and type.fields[i] or { type = type.element, offset = (i - 1) * type.element.size }
    parts[i] = { offset = part.offset, load = memory.loader(part.type), store = memory.storer(part.type) }
  end
  return function(region, offset, from)
    if not (touch(region, offset, type.size) and touch(from[1], from[2], type.size)) then return end
    for _, part in ipairs(parts) do
      part.store(region, offset + part.offset, part.load(from[1], from[2] + part.offset))
    end
  end
end

---The function takes a value that is of `type` already.
---@param type cldrive.fit.Type
---@return fun(region: cldrive.fit.Region, offset: integer, value: any)
function memory.storer(type)
  if type.kind == "struct" or type.kind == "array" then return copier(type) end
  if type.kind ~= "vector" then return scalar_storer(type) end
  local store, step, count = scalar_storer(type.element), type.element.size, type.count
  return function(region, offset, lanes)
    if not touch(region, offset, count * step) then return end
    local cells = region.cells
    for i = 1, count do
      if region.stride then store(region, offset, lanes[i]) else cells[offset] = lanes[i] end
      offset = offset + step
    end
  end
end

---A pointer's region and offset. What is no pointer, such as NULL, leads nowhere.
function memory.follow(machine, pointer)
  if type(pointer) == "table" then return pointer[1], pointer[2] end
  return machine.nowhere, 0
end

return memory
