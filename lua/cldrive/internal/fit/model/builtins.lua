-- OpenCL's own functions. One that is not here gives back its first argument, which is near enough
-- for a value that makes no index.
local arithmetic = require "cldrive.internal.fit.model.arithmetic"
local memory = require "cldrive.internal.fit.model.memory"
local types = require "cldrive.internal.fit.model.types"

local builtins = {}

local function lanes_of(value) return math.type(value) and { value } or value end

local function lanewise(apply, type, truth)
  local convert = types.converter(type)
  local function lane(i, a, b, c)
    local value = apply(math.type(a) and a or a and a[i], b and (math.type(b) and b or b[i]),
      c and (math.type(c) and c or c[i]))
    return value == true and truth or value or 0
  end
  if type.kind ~= "vector" then return function(a, b, c) return convert(lane(1, a, b, c)) end, type end
  return function(a, b, c)
    local lanes = {}
    for i = 1, type.count do lanes[i] = lane(i, a or 0, b, c) end
    return convert(lanes)
  end, type
end

local function of_numbers(name, arguments)
  local apply, type = arithmetic[name], arguments[1] or types.float
  for i = 2, name == "select" and 2 or #arguments do
    if not types.is_address(arguments[i]) then type = types.common(type, arguments[i]) end
  end
  if name:find("^is") or name == "signbit" then type = types.vector(types.int, type.count or 1) end
  if arguments[2] and types.is_address(arguments[2]) then return lanewise(function(x) return apply(x) end, type) end
  return lanewise(apply, type, type.count and -1 or 1)
end

-- ---- Work-items ----

---@type table<string, function>
local QUERIES = {
  global_id = function(id) return id end,
  local_id = function(id, _, lsize) return id % lsize end,
  group_id = function(id, _, lsize) return id // lsize end,
  global_offset = function() return 0 end,
  global_size = function(_, gsize) return gsize end,
  local_size = function(_, _, lsize) return lsize end,
  enqueued_local_size = function(_, _, lsize) return lsize end,
  num_groups = function(_, gsize, lsize) return gsize // lsize end,
}

local function work_item(machine, _, name)
  if name == "work_dim" then return function() return machine.launch.dimensions end, types.uint end
  local query = QUERIES[name:gsub("_linear", "")] or QUERIES.global_offset
  return function(axis)
    local launch = machine.launch
    axis = (axis or 0) + 1
    return query(machine.id[axis] or 0, launch.gsize[axis] or 1, launch.lsize[axis] or 1)
  end, types.ulong
end

local function barrier(machine)
  return function() machine.barriers = machine.halts and error("halted") or machine.barriers + 1 end, types.void
end

-- ---- Vectors ----

local function geometric(_, arguments, name)
  return function(a, b)
    local sum, others = 0.0, lanes_of(b or a)
    for i, lane in ipairs(lanes_of(a)) do
      sum = sum + (name == "distance" and (lane - others[i]) ^ 2 or lane * others[i])
    end
    return name == "dot" and sum or math.sqrt(sum)
  end, arguments[1].element or arguments[1]
end

local function any_or_all(_, _, name)
  return function(value)
    for _, lane in ipairs(lanes_of(value)) do
      if (lane < 0) == (name == "any") then return lane < 0 and 1 or 0 end
    end
    return name == "all" and 1 or 0
  end, types.int
end

local function shuffle(_, arguments)
  return function(...)
    local lanes, pool = {}, {}
    for i = 1, #arguments - 1 do table.move((select(i, ...)), 1, arguments[1].count, #pool + 1, pool) end
    for i, lane in ipairs((select(-1, ...))) do lanes[i] = pool[lane % #pool + 1] end
    return lanes
  end, types.vector(arguments[1].element, arguments[#arguments].count)
end

local ROUNDINGS = { e = arithmetic.round, n = arithmetic.floor, p = arithmetic.ceil }

local function convert(_, _, name, mode)
  local type = types.named(name) --[[@as cldrive.fit.Type]]
  local scalar = type.element or type
  local round = scalar.kind == "int" and ROUNDINGS[mode:match("_rt(.)")] or function(x) return x end
  if not mode:find("_sat") then return lanewise(round, type) end
  local high = math.maxinteger >> math.max(0, 64 - 8 * scalar.size - (scalar.unsigned and 1 or 0))
  return lanewise(function(x) return arithmetic.clamp(round(x), scalar.unsigned and 0 or ~high, high) end, type)
end

-- ---- Memory ----

local function vector_access(machine, arguments, action, form, width)
  local count, element = tonumber(width) or 1, arguments[#arguments].element
  local step = element.size * (count == 3 and form:find("^a") and 4 or count)
  local type = types.vector(element, count)
  local load, store = memory.loader(type), memory.storer(type)
  local function locate(index, pointer)
    local region, offset = memory.follow(machine, pointer)
    return region, offset + types.converter(types.long)(index) * step
  end
  if action == "load" then return function(...) return load(locate(...)) end, type end
  return function(value, ...)
    local region, offset = locate(...)
    store(region, offset, value)
  end, types.void
end

local ATOMICS = {
  add = function(old, value) return old + value end,
  sub = function(old, value) return old - value end,
  inc = function(old) return old + 1 end,
  dec = function(old) return old - 1 end,
  min = arithmetic.min,
  max = arithmetic.max,
  load = function(old) return old end,
  cmpxchg = function(old, expected, value) return old == expected and value or old end,
}

local function atomic(machine, arguments, name)
  local type = arguments[1].element
  if not type then return function() return 0 end, types.void end
  local load, store, narrow = memory.loader(type), memory.storer(type), types.converter(type)
  local update = ATOMICS[name:gsub("^fetch_", ""):gsub("_explicit$", "")] or function(_, value) return value or 1 end
  return function(pointer, ...)
    local region, offset = memory.follow(machine, pointer)
    local old = load(region, offset)
    store(region, offset, narrow(update(old, ...)))
    return name:find("^compare") and 1 or old
  end, type
end

local function group_copy(machine, arguments, form)
  local size = arguments[1].element.size
  return function(to, from, count, stride)
    for _, pointer in ipairs(count > 0 and { from, to } or {}) do
      local region, offset = memory.follow(machine, pointer)
      local last = offset + (count - 1) * size * (form ~= "" and region.stride and stride or 1)
      local inside = memory.touch(region, offset, size) and memory.touch(region, last, size)
      if inside and pointer == to and region.stride then memory.change(region, last // region.stride) end
    end
    return 0
  end, types.ulong
end

-- ---- Images ----

local PIXELS = { f = "float4", h = "float4", i = "int4", ui = "uint4" }
-- Other pixels are taken to repeat these.
local KNOWN_PIXELS = 4096

---Notes that an image must have this pixel, and returns a number for it.
local function reach_pixel(machine, image, position)
  local pixel = 0
  for axis = #image.shape, 1, -1 do
    local at = lanes_of(position)[axis]
    if at < 0 or at >= image.largest[axis] then
      return machine:fault("access " .. image.name .. " out of bounds", math.abs(at))
    end
    image.needed[axis], pixel = math.max(image.needed[axis], at + 1), pixel * image.largest[axis] + at
  end
  return pixel
end

local function read_image(machine, arguments, suffix)
  local type = types.named(PIXELS[suffix]) --[[@as cldrive.fit.Type]]
  local load, to_int = memory.loader(type), types.converter(types.int)
  return function(pointer, ...)
    local image, position = pointer[1], lanes_of((select(-1, ...)))
    -- With a sampler, a read outside the image is defined.
    if #arguments == 2 then reach_pixel(machine, image, position) end
    local pixel = to_int(position[1]) + image.shape[1] * to_int(position[2] or 0)
    return load(image, pixel % KNOWN_PIXELS * 16)
  end, type
end

local function write_image(machine)
  return function(pointer, position)
    local pixel = reach_pixel(machine, pointer[1], position)
    machine.active = true
    if pixel then memory.change(pointer[1], pixel) end
  end, types.void
end

local function image_size(_, _, name)
  local axis = ({ width = 1, height = 2, depth = 3 })[name]
  return function(pointer)
    local shape = pointer[1].shape
    return name == "dim" and { shape[1], shape[2] or 1, shape[3] or 1, 0 } or shape[axis or #shape] or 1
  end, name == "dim" and types.vector(types.int, 4) or types.int
end

-- The first whose pattern matches is called with the machine, the argument types and the captures.
local FAMILIES = {
  { "^get_image_([%w_]+)$", image_size }, { "^get_([%w_]+)$", work_item }, { "^barrier$", barrier },
  { "^work_group_barrier$", barrier }, { "^(dot)$", geometric }, { "^(length)$", geometric },
  { "^(distance)$", geometric }, { "^(any)$", any_or_all }, { "^(all)$", any_or_all },
  { "^convert_(%w+)(.*)$", convert }, { "^v(load)([%a_]*)(%d*)", vector_access },
  { "^v(store)([%a_]*)(%d*)", vector_access }, { "^atom%l*_([%w_]+)$", atomic },
  { "^async_work_group_(%l*)_?copy$", group_copy }, { "^read_image(%l+)$", read_image },
  { "^write_image", write_image }, { "^shuffle2?$", shuffle },
}

---@param machine cldrive.fit.Machine
---@param name string
---@param arguments cldrive.fit.Type[]
---@return function
---@return cldrive.fit.Type result
function builtins.find(machine, name, arguments)
  name = name:gsub("^native_", ""):gsub("^half_", ""):gsub("^fast_", "")
  if arithmetic[name] then return of_numbers(name, arguments) end
  for _, family in ipairs(FAMILIES) do
    if name:find(family[1]) then return family[2](machine, arguments, name:match(family[1])) end
  end
  if not arguments[1] or types.is_address(arguments[1]) then return function() return 0 end, types.int end
  return function(first) return first end, arguments[1]
end

return builtins
