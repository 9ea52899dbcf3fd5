-- The names of the generators. A range such as "-5..5" is a generator's name too.
local core = require "opencl.core"
local check = require "opencl.check"

local generators = {}

generators.NAMES = { "rand", "arange", "zeros", "ones", "normal", "edge", "full" }

local IS_RANDOM = { arange = false, zeros = false, ones = false, rand = true, normal = true, edge = true, full = true }

---Returns the two ends of a range such as "-5..5", or nil for any other text. Raises for a range that is empty.
---@param text string
---@return number? low
---@return number? high
function generators.range(text)
  local first, second = text:match("^(.-)%.%.(.*)$")
  local low, high = core.parse_number(first or ""), core.parse_number(second or "")
  if not low or not high or text:find("...", 1, true) then return nil end

  if not (low > -math.huge and high < math.huge) then
    check.fail("value", "the ends of the range %s must be finite; for infinities and NaN, use edge", text)
  end
  if low > high then check.fail("value", "the range %s is empty; write %s..%s", text, second, first) end
  return low, high
end

---@param text string
---@return boolean
function generators.exists(text) return IS_RANDOM[text] ~= nil or generators.range(text) ~= nil end

---Whether a generator's numbers depend on the seed and on the argument's position.
---@param name string?
---@return boolean
function generators.is_random(name) return name ~= nil and IS_RANDOM[name] ~= false end

return generators
