-- The C functions behind those operations on elements that are more than an operator or a built-in. Each follows
-- numpy at zeros, infinities and the ends of the integers, and none has undefined behaviour.
--
-- In the text, $T is the type, $U the unsigned type that it wraps in, $R the type of a complex number's parts, and
-- $BITS its width. @name is this file's function of that name for the same type.
local functions = {}

local SIGNED = {
  floor_divide = [[
$T @floor_divide($T a, $T b) {
  if (b == 0) return 0;
  if (b == -1) return ($T)(0 - ($U)a);
  return a / b - (a % b != 0 && (a < 0) != (b < 0));
}]],
  fmod = [[
$T @fmod($T a, $T b) { return b == 0 || b == -1 ? 0 : a % b; }]],
  mod = [[
$T @mod($T a, $T b) {
  $T rest = @fmod(a, b);
  return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
}]],
  power = [[
$T @power($T a, $T b) {
  if (b < 0) return a == 1 || a == -1 ? (b & 1 ? a : 1) : 0;
  $U result = 1, factor = ($U)a;
  for (; b != 0; b >>= 1, factor *= factor)
    if (b & 1) result *= factor;
  return ($T)result;
}]],
  left_shift = [[
$T @left_shift($T a, $T b) { return b < 0 || b >= $BITS ? 0 : ($T)(($U)a << b); }]],
  right_shift = [[
$T @right_shift($T a, $T b) { return a >> (b < 0 || b >= $BITS ? $BITS - 1 : b); }]],
  sign = [[
$T @sign($T a) { return (a > 0) - (a < 0); }]],
}

local UNSIGNED = {
  floor_divide = [[
$T @floor_divide($T a, $T b) { return b == 0 ? 0 : a / b; }]],
  mod = [[
$T @mod($T a, $T b) { return b == 0 ? 0 : a % b; }]],
  fmod = [[
$T @fmod($T a, $T b) { return @mod(a, b); }]],
  power = [[
$T @power($T a, $T b) {
  $U result = 1, factor = a;
  for (; b != 0; b >>= 1, factor *= factor)
    if (b & 1) result *= factor;
  return ($T)result;
}]],
  left_shift = [[
$T @left_shift($T a, $T b) { return b >= $BITS ? 0 : ($T)(($U)a << b); }]],
  right_shift = [[
$T @right_shift($T a, $T b) { return b >= $BITS ? 0 : a >> b; }]],
  sign = [[
$T @sign($T a) { return a != 0; }]],
}

local REAL = {
  round_to_half = [[
float @round_to_half($T a) {
  ushort bits;
  vstore_half_rte(a, 0, (half *)&bits);
  return vload_half(0, (half *)&bits);
}]],
  floor_divide = [[
$T @floor_divide($T a, $T b) {
  if (b == 0) return a / b;
  $T rest = fmod(a, b), quotient = (a - rest) / b;
  if (rest != 0 && (rest < 0) != (b < 0)) quotient -= 1;
  if (quotient == 0) return copysign(($T)0, a / b);
  $T whole = floor(quotient);
  return quotient - whole > ($T)0.5f ? whole + 1 : whole;
}]],
  mod = [[
$T @mod($T a, $T b) {
  $T rest = fmod(a, b);
  if (rest == 0) return copysign(($T)0, b);
  return (rest < 0) != (b < 0) ? rest + b : rest;
}]],
  minimum = [[
$T @minimum($T a, $T b) { return a < b || a != a ? a : b; }]],
  maximum = [[
$T @maximum($T a, $T b) { return a > b || a != a ? a : b; }]],
  sign = [[
$T @sign($T a) { return a != a ? a : ($T)((a > 0) - (a < 0)); }]],
}

local COMPLEX = {
  multiply = [[
$T @multiply($T a, $T b) { return ($T)(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x); }]],
  -- This is Smith's method, which does not overflow on the way to a result that fits.
  divide = [[
$T @divide($T a, $T b) {
  if (b.x == 0 && b.y == 0) return a / ($R)0;
  if (fabs(b.x) >= fabs(b.y)) {
    $R ratio = b.y / b.x, scale = 1 / (b.x + b.y * ratio);
    return ($T)(a.x + a.y * ratio, a.y - a.x * ratio) * scale;
  }
  $R ratio = b.x / b.y, scale = 1 / (b.y + b.x * ratio);
  return ($T)(a.x * ratio + a.y, a.y * ratio - a.x) * scale;
}]],
  conj = [[
$T @conj($T a) { return ($T)(a.x, -a.y); }]],
  sign = [[
$T @sign($T a) { return a.x == 0 && a.y == 0 ? ($T)(0) : a / hypot(a.x, a.y); }]],
  exp = [[
$T @exp($T a) {
  $R length = exp(a.x);
  return ($T)(length * cos(a.y), a.y == 0 ? a.y : length * sin(a.y));
}]],
  log = [[
$T @log($T a) { return ($T)(log(hypot(a.x, a.y)), atan2(a.y, a.x)); }]],
  sqrt = [[
$T @sqrt($T a) {
  if (isinf(a.y)) return ($T)(INFINITY, a.y);
  if (a.x == 0 && a.y == 0) return ($T)(0, a.y);
  $R large = sqrt(fabs(a.x) / 2 + hypot(a.x, a.y) / 2), small = fabs(a.y) / (2 * large);
  return a.x >= 0 ? ($T)(large, copysign(small, a.y)) : ($T)(small, copysign(large, a.y));
}]],
  -- As in numpy, small whole exponents are done by multiplying, which keeps exact results exact.
  power = [[
$T @power($T a, $T b) {
  if (b.x == 0 && b.y == 0) return ($T)(1, 0);
  if (a.x == 0 && a.y == 0) return b.x > 0 ? ($T)(0) : ($T)(NAN);
  if (b.y != 0 || b.x != rint(b.x) || fabs(b.x) >= 100) return @exp(@multiply(b, @log(a)));
  $T result = ($T)(1, 0);
  for (int rest = (int)fabs(b.x); rest != 0; rest >>= 1, a = @multiply(a, a))
    if (rest & 1) result = @multiply(result, a);
  return b.x < 0 ? @divide(($T)(1, 0), result) : result;
}]],
  sinh = [[
$T @sinh($T a) { return ($T)(sinh(a.x) * cos(a.y), a.y == 0 ? a.y : cosh(a.x) * sin(a.y)); }]],
  cosh = [[
$T @cosh($T a) { return ($T)(cosh(a.x) * cos(a.y), a.y == 0 ? a.y : sinh(a.x) * sin(a.y)); }]],
  -- This is Kahan's formula. Beyond 22 the real part is 1 even as a double, and sinh would soon overflow.
  tanh = [[
$T @tanh($T a) {
  if (fabs(a.x) > 22) return ($T)(copysign(($R)1, a.x), 4 * sin(a.y) * cos(a.y) * exp(-2 * fabs(a.x)));
  $R t = tan(a.y), s = sinh(a.x), secant2 = 1 + t * t;
  return ($T)(secant2 * sqrt(1 + s * s) * s, t) / (1 + secant2 * s * s);
}]],
  sin = [[
$T @sin($T a) { return @conj(@sinh(($T)(-a.y, a.x)).yx); }]],
  cos = [[
$T @cos($T a) { return @cosh(($T)(-a.y, a.x)); }]],
  tan = [[
$T @tan($T a) { return @conj(@tanh(($T)(-a.y, a.x)).yx); }]],
}

local TEMPLATES = { signed = SIGNED, unsigned = UNSIGNED, real = REAL, complex = COMPLEX }

---Whether there is a function of that name for the type.
function functions.has(name, dtype)
  return TEMPLATES[dtype.kind] ~= nil and TEMPLATES[dtype.kind][name] ~= nil
end

---Adds a function's text to the list `definitions`, after those that it calls, unless it is there. Returns its name
---in C, which is also set as a key of the list.
function functions.define(definitions, name, dtype)
  local c_name = ("nd_%s_%s"):format(name, dtype.c)
  if definitions[c_name] then return c_name end
  definitions[c_name] = true

  local text = TEMPLATES[dtype.kind][name]:gsub("%$(%u+)", {
    T = dtype.c,
    U = dtype.size == 8 and "ulong" or "uint",
    R = dtype.part and dtype.part.c,
    BITS = tostring(dtype.size * 8),
  }):gsub("@([%l_]+)", function(callee) return functions.define(definitions, callee, dtype) end)
  table.insert(definitions, "static " .. text .. "\n")
  return c_name
end

return functions
