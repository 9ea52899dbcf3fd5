-- What the specs of reductions, scans, sorting and the other primitives share.
local assert = require "luassert"
local drivers = require "spec.support.drivers"
local dtypes = require "opencl.runtime.dtypes"
local fixture = require "spec.support.opencl"
local nd = require "opencl.ndarray"
local sessions = require "opencl.runtime.session"
local tuning = require "opencl.primitives.tuning"

local helpers = {}

helpers.queue = fixture.context:create_command_queue()
helpers.session = sessions.of(helpers.queue)

-- These specs build a few hundred kernels. POCL needs minutes for that, so there only `make primitives-proof` runs
-- them all.
helpers.is_thorough = os.getenv("ALL_KERNELS") ~= nil or drivers.real ~= "pocl" and drivers.real ~= "pocl7"
  or helpers.session.is_simulator
local TOO_SLOW = "POCL builds too slowly; make primitives-proof runs this"

-- With these small sizes, a few hundred elements take the paths of long arrays.
local SHAPES = {
  { "a CPU's shape", { uses_groups = false, chain = 2, run = 100, short_line = 8 } },
  { "a GPU's shape", { uses_groups = true, group = 8, chain = 3, run = 100, short_line = 8 } },
}
if os.getenv("ALL_KERNELS") then
  table.insert(SHAPES, { "groups of 32", { uses_groups = true, group = 32, short_line = 8, narrow_count = 50 } })
  table.insert(SHAPES, { "groups of 256", { uses_groups = true, short_line = 8 } })
  table.insert(SHAPES, { "the device's own sizes", {} })
end

-- Calls `action` with some of the device's sizes changed.
function helpers.with_sizes(changes, action)
  local _ <close> = setmetatable({}, { __close = function() tuning.set(helpers.session, {}) end })
  tuning.set(helpers.session, changes)
  return action()
end

-- Returns a function like busted's `it`, for a test that builds several kernels whose shape does not matter.
function helpers.if_thorough(it, pending)
  if helpers.is_thorough then return it end
  return function(name) pending(("%s: %s"):format(name, TOO_SLOW)) end
end

-- Returns a function like busted's `it`, which makes a test for each shape of kernel.
function helpers.for_each_shape(it, pending)
  local thoroughly = helpers.if_thorough(it, pending)
  return function(name, test)
    for _, shape in ipairs(SHAPES) do
      thoroughly(("%s, in %s"):format(name, shape[1]), function() helpers.with_sizes(shape[2], test) end)
    end
  end
end

-- Those of the types that the device has.
function helpers.types(...)
  local list = {}
  for _, name in ipairs { ... } do
    if helpers.session.has_doubles or not name:find("double") then table.insert(list, name) end
  end
  return list
end

function helpers.array(type, values, shape)
  local x = nd.array(values, { type = type, queue = helpers.queue })
  return shape and x:reshape(shape) or x
end

-- A list of `make(i)` for i from 1 to `count`.
function helpers.list(count, make)
  local list = {}
  for i = 1, count do list[i] = make(i) end
  return list
end

-- 64 well mixed bits that depend only on `i`.
function helpers.hash(i)
  local bits = i * 0x9e3779b97f4a7c15
  bits = (bits ~ bits >> 30) * 0xbf58476d1ce4e5b9
  bits = (bits ~ bits >> 27) * 0x94d049bb133111eb
  return bits ~ bits >> 31
end

-- A list of integers from `low` to `high`, which is the same on every run.
function helpers.integers(count, low, high)
  return helpers.list(count, function(i) return low + helpers.hash(i + count) % (high - low + 1) end)
end

-- An array's elements as a flat list.
function helpers.flat(x)
  return x:reshape { x.size }:totable()
end

-- The elements of each line along an axis, from a flat list with that shape. Each line also has `at`, their positions.
function helpers.lines(values, shape, axis)
  local inner, lines = 1, {}
  for later = axis + 1, #shape do inner = inner * shape[later] end
  for i, value in ipairs(values) do
    local number = (i - 1) // (inner * shape[axis]) * inner + (i - 1) % inner + 1
    lines[number] = lines[number] or { at = {} }
    table.insert(lines[number], value)
    table.insert(lines[number].at, i)
  end
  return lines
end

local function describe(value)
  if type(value) == "table" then return describe(value.re) .. " " .. describe(value.im) .. "i" end
  if value ~= value then return "nan" end
  if math.type(value) == "float" then return ("%.17g"):format(value) end
  return tostring(value)
end

-- Compares two flat lists. A NaN equals a NaN, and 0.0 differs from -0.0.
function helpers.assert_same(expected, actual, what)
  assert.equal(#expected, #actual, what)
  for i = 1, #expected do
    local wanted, found = describe(expected[i]), describe(actual[i])
    if wanted ~= found then error(("%s: element %d is %s, not %s"):format(what or "the list", i, found, wanted), 2) end
  end
end

-- The least and the greatest value of an integer type.
function helpers.limits(type)
  return dtypes.get(type).min, dtypes.get(type).max
end

return helpers
