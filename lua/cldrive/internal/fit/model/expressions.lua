-- Expressions as Lua functions. OpenCL C has no recursion, so each variable is one region for good.
local memory = require "cldrive.internal.fit.model.memory"
local operators = require "cldrive.internal.fit.model.operators"
local types = require "cldrive.internal.fit.model.types"

---Something that can be assigned to.
---@class cldrive.fit.Place
---@field type cldrive.fit.Type
---@field locate fun(): cldrive.fit.Region, integer
---@field load fun(region: cldrive.fit.Region, offset: integer): any
---@field store fun(region: cldrive.fit.Region, offset: integer, value: any)

local expressions = {}

-- By a node's op. Each takes the machine and the node.
local VALUES, PLACES = {}, {}

---@param machine cldrive.fit.Machine
---@param node cldrive.fit.Node
---@return fun(): any
---@return cldrive.fit.Type
function expressions.compile(machine, node)
  if VALUES[node.op] then return VALUES[node.op](machine, node) end
  local place = PLACES[node.op](machine, node)
  local locate, load = place.locate, place.load
  return function() return load(locate()) end, place.type
end
local compile = expressions.compile

local function converted(run, from, to)
  if not to or from == to or from.kind == "float" and to.kind == "float" then return run end
  if from.kind == "vector" and to.kind == "vector" and from.element.format == to.element.format then return run end
  local convert = types.converter(to)
  return function() return convert(run()) end
end

---Compiles an expression whose value is converted to `type`.
function expressions.compile_as(machine, node, type)
  local run, from = compile(machine, node)
  return converted(run, from, type)
end
local compile_as = expressions.compile_as

-- ---- Initializers ----

local function parts_of(type, braces)
  local position, parts = 0, {}
  for _, item in ipairs(braces) do
    position = item.op == "designated" and item.index and item.index + 1 or position + 1
    for index, field in ipairs(item.field and type.fields or {}) do
      if field.name == item.field then position = index end
    end
    local part = type.fields and type.fields[position] or { type = type.element or type }
    parts[#parts + 1] = { node = item.op == "designated" and item[1] or item, type = part.type,
      offset = part.offset or (position - 1) * part.type.size }
  end
  return parts
end

local function vector_literal(machine, type, braces)
  local items, convert = {}, types.converter(type)
  for i, item in ipairs(braces) do items[i] = compile(machine, item) end
  return function()
    local lanes = {}
    for _, item in ipairs(items) do
      local value = item()
      if math.type(value) then lanes[#lanes + 1] = value else table.move(value, 1, #value, #lanes + 1, lanes) end
    end
    return convert(lanes)
  end
end

---@return fun(region: cldrive.fit.Region, offset: integer)
function expressions.initializer(machine, type, node)
  if node.op ~= "braces" or type.kind == "vector" then
    local run = node.op == "braces" and vector_literal(machine, type, node) or compile_as(machine, node, type)
    local store = memory.storer(type)
    return function(region, offset) store(region, offset, run()) end
  end
  local parts = parts_of(type, node)
  for _, part in ipairs(parts) do part.fill = expressions.initializer(machine, part.type, part.node) end
  return function(region, offset)
    for _, part in ipairs(parts) do part.fill(region, offset + part.offset) end
  end
end

-- ---- Places ----

---The region of a variable. One outside of any function gets its value here.
function expressions.region(machine, variable)
  if not variable.region then
    variable.region = memory.region(machine, variable.name, variable.type.size)
    if variable.is_global and variable.initializer then
      expressions.initializer(machine, variable.type, variable.initializer)(variable.region, 0)
    end
  end
  return variable.region
end

local function place_of(type, locate)
  return { type = type, locate = locate, load = memory.loader(type), store = memory.storer(type) }
end

function PLACES.variable(machine, node)
  local region = expressions.region(machine, node.variable)
  return place_of(node.variable.type, function() return region, 0 end)
end

function PLACES.index(machine, node, only_address)
  local base, type = compile(machine, node[1])
  local index, step = compile(machine, node[2] or { op = "number", value = 0 }), type.element.size
  if type.kind == "vector" then base = VALUES.address(machine, node) end
  -- An array may be in a packed struct, and a struct's own alignment is not always known.
  local aligned = type.element.kind == "vector" or type.kind == "pointer" and type.element.format
  local count, alignment = not only_address and type.count, aligned and step or 1
  return place_of(type.element, function()
    local region, offset = memory.follow(machine, base())
    local position = index()
    if count and (position < 0 or position >= count) then
      machine:fault("access " .. region.name .. " out of bounds", math.abs(position))
    elseif offset % alignment ~= 0 then
      machine:fault("access " .. region.name .. " at a misaligned address")
    end
    return region, offset + position * step
  end)
end

PLACES.deref = PLACES.index

local function lanes_place(vector, selector)
  local lanes, element, locate = types.lanes(selector, vector.type.count), vector.type.element, vector.locate
  local load, store = memory.loader(element), memory.storer(element)
  if #lanes == 1 then
    return place_of(element, function()
      local region, offset = locate()
      return region, offset + (lanes[1] - 1) * element.size
    end)
  end
  return {
    type = types.vector(element, #lanes),
    locate = locate,
    load = function(region, offset)
      local values = {}
      for i, lane in ipairs(lanes) do values[i] = load(region, offset + (lane - 1) * element.size) end
      return values
    end,
    store = function(region, offset, values)
      for i, lane in ipairs(lanes) do store(region, offset + (lane - 1) * element.size, values[i]) end
    end,
  }
end

---Gives a value a place of its own, so that its members can be picked.
local function temporary(machine, run, type)
  local region, store = memory.region(machine, "a value", type.size), memory.storer(type)
  return place_of(type, function()
    store(region, 0, run())
    return region, 0
  end)
end

function PLACES.member(machine, node)
  local whole = PLACES[node[1].op] and PLACES[node[1].op](machine, node[1])
    or temporary(machine, compile(machine, node[1]))
  -- clang prints the `->` of a vector as a dot.
  if whole.type.kind == "pointer" then whole = PLACES.deref(machine, node) end
  if whole.scattered then whole = temporary(machine, compile(machine, node[1])) end
  if whole.type.kind == "vector" then
    local place = lanes_place(whole, node.name)
    place.scattered = place.type.kind == "vector"
    return place
  end
  local type, start = types.field(whole.type, node.name)
  return place_of(type, function()
    local region, offset = whole.locate()
    return region, offset + start
  end)
end

-- ---- Values ----

function VALUES.number(_, node)
  local value = node.value
  return function() return value end, node.type
end

function VALUES.string(machine, node)
  local pointer = { memory.region(machine, "a string", math.maxinteger), 0 }
  return function() return pointer end, types.array(types.named("char"), node.length)
end

function VALUES.variable(machine, node)
  local type, region = node.variable.type, expressions.region(machine, node.variable)
  if type.kind == "int" or type.kind == "float" or type.kind == "pointer" then
    local cells = region.cells
    return function() return cells[0] or 0 end, type
  end
  local load = memory.loader(type)
  return function() return load(region, 0) end, type
end

function VALUES.address(machine, node)
  local place = PLACES[node[1].op](machine, node[1], true)
  return function() return { place.locate() } end, types.pointer(place.type)
end

function VALUES.sizeof(machine, node)
  return VALUES.number(machine, { value = select(2, compile(machine, node[1])).size, type = types.ulong })
end

function VALUES.cast(machine, node) return compile_as(machine, node[1], node.type), node.type end

function VALUES.reinterpret(machine, node)
  local run, from = compile(machine, node[1])
  local packed, unpacked = (from.element or from).format, (node.type.element or node.type).format
  if not packed or not unpacked then return converted(run, from, node.type), node.type end
  local convert = types.converter(from)
  return function()
    local value = convert(run())
    local bytes = packed:rep(from.count or 1):pack(table.unpack(from.count and value or { value })) .. ("\0"):rep(8)
    local lanes = { unpacked:rep(node.type.count or 1):unpack(bytes) }
    lanes[#lanes] = nil
    return node.type.count and lanes or lanes[1]
  end, node.type
end

function VALUES.compound(machine, node)
  if node.type.kind == "vector" then return vector_literal(machine, node.type, node[1]), node.type end
  local region, load = memory.region(machine, "a literal", node.type.size), memory.loader(node.type)
  local fill = expressions.initializer(machine, node.type, node[1])
  return function()
    fill(region, 0)
    return load(region, 0)
  end, node.type
end

function VALUES.sequence(machine, node)
  local steps, type = {}, nil
  for i, item in ipairs(node) do steps[i], type = compile(machine, item) end
  return function()
    for i = 1, #steps - 1 do steps[i]() end
    return steps[#steps]()
  end, type
end

function VALUES.binary(machine, node)
  local left, left_type = compile(machine, node[1])
  local right, right_type = compile(machine, node[2])
  if left_type.kind ~= "vector" and right_type.kind ~= "vector" then
    if node.operator == "&&" then return function() return left() ~= 0 and right() ~= 0 and 1 or 0 end, types.int end
    if node.operator == "||" then return function() return (left() ~= 0 or right() ~= 0) and 1 or 0 end, types.int end
  end
  local apply, type, operands = operators.binary(machine, node.operator, left_type, right_type)
  left, right = converted(left, left_type, operands), converted(right, right_type, operands)
  return function() return apply(left(), right()) end, type
end

local UNARY = { ["-"] = { "*", -1 }, ["+"] = { "*", 1 }, ["~"] = { "^", -1 }, ["!"] = { "==", 0 } }

function VALUES.unary(machine, node)
  local operator, value = table.unpack(UNARY[node.operator])
  return VALUES.binary(machine, { operator = operator, node[1], { op = "number", value = value, type = types.int } })
end

function VALUES.choice(machine, node)
  local test, test_type = compile(machine, node[1])
  local yes, yes_type = compile(machine, node[2])
  local no, no_type = compile(machine, node[3])
  local type = types.common(yes_type, no_type)
  if test_type.kind == "vector" then type = types.vector(type.element or type, test_type.count) end
  if type.kind == "array" then type = types.pointer(type.element) end
  yes, no = converted(yes, yes_type, type), converted(no, no_type, type)
  if test_type.kind ~= "vector" then return function() return (test() ~= 0 and yes or no)() end, type end
  return function()
    local lanes, a, b = {}, yes(), no()
    for i, lane in ipairs(test()) do lanes[i] = lane < 0 and a[i] or b[i] end
    return lanes
  end, type
end

function VALUES.assign(machine, node)
  local place = PLACES[node[1].op](machine, node[1])
  local locate, load, store = place.locate, place.load, place.store
  local right, right_type = compile(machine, node[2])
  if not node.operator then
    right = converted(right, right_type, place.type)
    return function()
      local value = right()
      local region, offset = locate()
      store(region, offset, value)
      return value
    end, place.type
  end
  local apply, _, operands = operators.binary(machine, node.operator, place.type, right_type)
  local widen, narrow = types.converter(operands or place.type), types.converter(place.type)
  right = converted(right, right_type, operands)
  return function()
    local change = right()
    local region, offset = locate()
    local old = load(region, offset)
    local new = narrow(apply(widen(old), change))
    store(region, offset, new)
    return node.after and old or new
  end, place.type
end

function VALUES.step(machine, node)
  return VALUES.assign(machine, { operator = node.operator:sub(1, 1), after = node.after, node[1],
    { op = "number", value = 1, type = types.int } })
end

function VALUES.call(machine, node)
  local arguments, argument_types = {}, {}
  for i, item in ipairs(node) do arguments[i], argument_types[i] = compile(machine, item) end
  local call, type = machine:callee(node.name, argument_types)
  return function()
    local values = {}
    for i = 1, #arguments do values[i] = arguments[i]() end
    return call(table.unpack(values))
  end, type
end

return expressions
