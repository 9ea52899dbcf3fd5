-- OpenCL's functions of numbers, a lane at a time. Exact where they may make an index.
local function whole(round) return function(x) return x == x and math.abs(x) < 2 ^ 53 and round(x) or x end end
local function least(a, b) return (b < a or a ~= a) and b or a end
local function greatest(a, b) return (b > a or a ~= a) and b or a end
local function nearest(x) return x < 0 and -math.floor(0.5 - x) or math.floor(x + 0.5) end

local function bit_count(x)
  local count = 0
  while x ~= 0 do count, x = count + (x & 1), x >> 1 end
  return count
end

---@type table<string, function>
local arithmetic = {
  min = least, max = greatest, abs = math.abs, sqrt = math.sqrt, exp = math.exp, log = math.log,
  sin = math.sin, cos = math.cos, tan = math.tan, asin = math.asin, acos = math.acos, atan = math.atan,
  floor = whole(math.floor), ceil = whole(math.ceil), round = whole(nearest), trunc = whole(math.modf),
  clamp = function(x, low, high) return least(greatest(x, low), high) end,
  mad = function(a, b, c) return a * b + c end,
  mul24 = function(a, b) return a * b end,
  mul_hi = function(a, b) return a * b >> 32 end,
  add_sat = function(a, b) return a + b end,
  sub_sat = function(a, b) return greatest(a - b, 0) end,
  hadd = function(a, b) return (a + b) // 2 end,
  abs_diff = function(a, b) return math.abs(a - b) end,
  rotate = function(a, b) return a << (b & 31) | (a & 0xffffffff) >> (-b & 31) end,
  popcount = function(x) return bit_count(x & 0xffffffff) end,
  clz = function(x) return x == 0 and 32 or x < 0 and 0 or 31 - math.floor(math.log(x, 2)) end,
  bitselect = function(a, b, c) return math.type(a) == "integer" and a & ~c | b & c or a end,
  select = function(a, b, c) return c ~= 0 and b or a end,
  divide = function(a, b) return a / b end,
  recip = function(x) return 1 / x end,
  rsqrt = function(x) return x ^ -0.5 end,
  cbrt = function(x) return math.abs(x) ^ (1 / 3) end,
  pow = function(a, b) return a ^ b end,
  exp2 = function(x) return 2 ^ x end,
  exp10 = function(x) return 10 ^ x end,
  ldexp = function(x, power) return x * 2 ^ power end,
  log2 = function(x) return math.log(x, 2) end,
  log10 = function(x) return math.log(x, 10) end,
  hypot = function(a, b) return math.sqrt(a * a + b * b) end,
  fmod = function(a, b) return math.fmod(a + 0.0, b) end,
  fract = function(x) return x % 1 end,
  sign = function(x) return x > 0 and 1 or x < 0 and -1 or 0 end,
  copysign = function(a, b) return b < 0 and -math.abs(a) or math.abs(a) end,
  mix = function(a, b, part) return a + (b - a) * part end,
  step = function(edge, x) return x < edge and 0 or 1 end,
  smoothstep = function(low, high, x) return least(greatest((x - low) / (high - low), 0), 1) end,
  radians = math.rad, degrees = math.deg,
  isnan = function(x) return x ~= x end,
  isinf = function(x) return math.abs(x) == math.huge end,
  isfinite = function(x) return math.abs(x) < math.huge end,
  isnormal = function(x) return math.abs(x) < math.huge and x ~= 0 end,
  isequal = function(a, b) return a == b end,
  isnotequal = function(a, b) return a ~= b end,
  isless = function(a, b) return a < b end,
  islessequal = function(a, b) return a <= b end,
  isgreater = function(a, b) return a > b end,
  isgreaterequal = function(a, b) return a >= b end,
  signbit = function(x) return x < 0 end,
  __builtin_inff = function() return math.huge end,
}

for alias, name in pairs {
  fmin = "min", fmax = "max", fabs = "abs", rint = "round", mad24 = "mad", fma = "mad", mad_sat = "mad",
  powr = "pow", pown = "pow", atan2 = "atan", modf = "fract", sincos = "sin", __builtin_huge_valf = "__builtin_inff",
} do
  arithmetic[alias] = arithmetic[name]
end

return arithmetic
