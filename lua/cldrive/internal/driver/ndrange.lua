-- `cldrive.NDRange`: a global or local size that can be printed and compared.
local check = require "opencl.check"
local spelling = require "cldrive.internal.options.spelling"

---Three sizes, which are also at positions 1 to 3. `a > b` when a's product is larger and none of its
---components is smaller.
---@class cldrive.NDRange
---@field x integer
---@field y integer
---@field z integer
---@field product integer
---@field [integer] integer

local AXES = { x = 1, y = 2, z = 3 }
local meta = { __name = "NDRange" }

function meta.__index(range, key)
  if key == "product" then return range[1] * range[2] * range[3] end
  return AXES[key] and range[AXES[key]]
end

function meta.__newindex() check.fail("type", "an NDRange cannot be changed") end

function meta.__tostring(range) return ("[%d, %d, %d]"):format(table.unpack(range)) end

function meta.__eq(a, b) return a[1] == b[1] and a[2] == b[2] and a[3] == b[3] end

function meta.__le(a, b)
  check.type(a, "NDRange", "what an NDRange is compared with")
  check.type(b, "NDRange", "what an NDRange is compared with")
  return a == b or (a.product < b.product and a.x <= b.x and a.y <= b.y and a.z <= b.z)
end

function meta.__lt(a, b) return a <= b and a ~= b end

-- The first parameter is the class, since this is its `__call`.
local function create(_, x, y, z)
  return setmetatable({ check.type(x, "integer", "x"), check.type(y, "integer", "y"), check.type(z, "integer", "z") },
    meta)
end

---Makes an NDRange: `NDRange(1, 2, 3)`.
---@class cldrive.NDRangeClass
---@overload fun(x: integer, y: integer, z: integer): cldrive.NDRange
local NDRange = setmetatable({}, { __call = create }) --[[@as cldrive.NDRangeClass]]

---Reads three sizes: "8,8,1", "8x8x1" or, as an NDRange prints, "[8, 8, 1]".
---@param text string
---@return cldrive.NDRange
function NDRange.from_str(text)
  local sizes = spelling.sizes(check.type(text, "string", "the text")) or {}
  for axis = 1, 3 do
    if #sizes ~= 3 or math.type(sizes[axis]) ~= "integer" then
      check.fail("value", "'%s' is not three integers with commas between", text)
    end
  end
  return NDRange(table.unpack(sizes))
end

return NDRange
