-- Times and amounts as people read them: three digits, in the unit that suits.
local units = {}

local ROUNDS_TO_FOUR_DIGITS = 999.5
local SMALL_TIMES = { { name = "ns", per_second = 1e9 }, { name = "µs", per_second = 1e6 },
  { name = "ms", per_second = 1e3 } }
local PREFIXES = { "", "k", "M", "G", "T", "P", "E" }

---Three digits of a number, with no exponent. It has a decimal point in every locale.
---@param number number
---@return string
function units.digits(number)
  if number >= ROUNDS_TO_FOUR_DIGITS then return ("%.0f"):format(number) end
  if number > 0 and number < 0.001 then return "< 0.001" end
  return (("%.3g"):format(number):gsub(",", "."))
end

---@param seconds number
---@return string
function units.duration(seconds)
  for _, unit in ipairs(SMALL_TIMES) do
    local amount = seconds * unit.per_second
    if amount < ROUNDS_TO_FOUR_DIGITS then return units.digits(amount) .. " " .. unit.name end
  end
  return units.digits(seconds) .. " s"
end

---In powers of 1000, as rates are.
---@param bytes number
---@return string
function units.bytes(bytes)
  local step = 1
  while bytes >= ROUNDS_TO_FOUR_DIGITS and PREFIXES[step + 1] do bytes, step = bytes / 1000, step + 1 end
  return ("%s %sB"):format(units.digits(bytes), PREFIXES[step])
end

---@param share number From 0, where 1 is the whole.
---@return string
function units.percent(share)
  if share > 0 and share < 0.01 then return "under 1%" end
  return ("%.0f%%"):format(100 * share)
end

return units
