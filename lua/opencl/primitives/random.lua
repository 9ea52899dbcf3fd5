-- Counter-based random numbers. Each block of 128 bits is Philox4x32-10 (Salmon et al., "Parallel random numbers: as
-- easy as 1, 2, 3") of the seed, the block's position and the distribution, so no number depends on another.
--
-- The numbers are the same on every device. So the kernels use only integers and the operations that OpenCL rounds
-- correctly: conversions, +, * and fma. No product is added except by fma, which leaves a compiler nothing to fuse.
local dtypes = require "opencl.runtime.dtypes"
local tuning = require "opencl.primitives.tuning"

local random = {}

local PHILOX = [[
/* A loop is vectorized only if all that it calls is inlined. */
#define INLINE static inline __attribute__((always_inline))

INLINE void philox(ulong seed, ulong block, uint *words) {
  uint a = (uint)block, b = (uint)(block >> 32), c = DISTRIBUTION, d = 0;
  uint key_low = (uint)seed, key_high = (uint)(seed >> 32);
#pragma unroll
  for (int round = 0; round < 10; round++) {
    ulong first = (ulong)a * 0xd2511f53u, second = (ulong)c * 0xcd9e8d57u;
    a = (uint)(second >> 32) ^ b ^ key_low;
    b = (uint)second;
    c = (uint)(first >> 32) ^ d ^ key_high;
    d = (uint)first;
    key_low += 0x9e3779b9u;
    key_high += 0xbb67ae85u;
  }
  words[0] = a;
  words[1] = b;
  words[2] = c;
  words[3] = d;
}

/* A block is 4 draws of 32 bits, 2 of 64, or one of 128. */
#if PER_BLOCK == 4
typedef uint draw_t;
#define draw(words, j) words[j]
#else
typedef ulong draw_t;
#define draw(words, j) ((ulong)words[2 * (j) + 1] << 32 | words[2 * (j)])
#endif
#define DRAW_BITS (8 * (int)sizeof(draw_t))
]]

-- Each distribution defines `make_values`, which turns the words of a block into PER_BLOCK values.
local UNIFORM = [[
INLINE void make_values(const uint *words, value_t *values, ulong low, ulong range) {
#pragma unroll
  for (int j = 0; j < PER_BLOCK; j++)
    values[j] = (value_t)(SIGNED)(draw(words, j) >> (DRAW_BITS - PRECISION)) * LAST_PLACE;
}
]]

-- Box and Muller's method, with series in place of the device's own log, sqrt, sin and cos.
local NORMAL = [[
INLINE value_t reciprocal_root(value_t x) {
  value_t y = AS_VALUE(ROOT_GUESS - (AS_DRAW(x) >> 1));
#pragma unroll
  for (int step = 0; step < NEWTON_STEPS; step++)
    y = fma(y * 0.5f, fma(-x * y, y, (value_t)1), y);
  return y;
}

/* x is 2^exponent * m, with m near 1, and log(m) is 2 * atanh((m - 1) / (m + 1)). */
INLINE value_t logarithm(value_t x) {
  draw_t least_m = AS_DRAW((value_t)0.70703125f), one = AS_DRAW((value_t)1);
  draw_t shifted = AS_DRAW(x) + (one - least_m);
  int exponent = (int)(shifted >> (PRECISION - 1)) - (int)(one >> (PRECISION - 1));
  value_t m = AS_VALUE((shifted & (((draw_t)1 << (PRECISION - 1)) - 1)) + least_m);

  value_t root = reciprocal_root(m + 1);
  value_t s = (m - 1) * root * root, square = s * s;
  return fma((value_t)exponent, LOG_OF_2, 2 * s * ATANH_SERIES);
}

INLINE void make_values(const uint *words, value_t *values, ulong low, ulong range) {
#pragma unroll
  for (int j = 0; j < PER_BLOCK; j += 2) {
    value_t uniform = (value_t)(SIGNED)(draw(words, j) >> 1 | 1) * SMALLEST_DRAW;
    value_t squared_radius = fabs(2 * logarithm(uniform));
    value_t radius = squared_radius * reciprocal_root(squared_radius);

    /* The upper bits give an angle within pi / 4 of zero, and the lowest two turn it by quarters. */
    draw_t bits = draw(words, j + 1);
    value_t angle = (value_t)((SIGNED)(bits >> 2) - ((SIGNED)1 << (DRAW_BITS - 3))) * ANGLE_STEP;
    value_t square = angle * angle;
    value_t sine = angle * SINE_SERIES, cosine = COSINE_SERIES;
    radius = bits & 2 ? -radius : radius;
    values[j] = radius * (bits & 1 ? -sine : cosine);
    values[j + 1] = radius * (bits & 1 ? cosine : sine);
  }
}
]]

-- A draw is a fraction, and the value is the whole part of its product with the range. A draw has at least 32 bits
-- more than the range, so that no value is more likely than another by more than one part in 2^32.
local INTEGERS = [[
INLINE void make_values(const uint *words, value_t *values, ulong low, ulong range) {
#if PER_BLOCK == 2
  values[0] = (value_t)(low + mul_hi(draw(words, 0), range));
  values[1] = (value_t)(low + mul_hi(draw(words, 1), range));
#else
  ulong upper = draw(words, 1), middle = upper * range;
  ulong carry = middle + mul_hi(draw(words, 0), range) < middle;
  values[0] = (value_t)(low + mul_hi(upper, range) + carry);
#endif
}
]]

-- A work-item makes RUN blocks. Unless they cross the array's end, the loop has no branch, so a CPU can vectorize it.
local KERNEL = [[
kernel void generate(global STORED *restrict output, long size, long seed, long low, long range) {
  long first = get_global_id(0) * RUN;
  uint words[4];
  value_t values[PER_BLOCK];

  if ((first + RUN) * PER_BLOCK > size) {
    for (long block = first; block * PER_BLOCK < size; block++) {
      philox(seed, block, words);
      make_values(words, values, low, range);
#pragma unroll
      for (int j = 0; j < PER_BLOCK; j++)
        if (block * PER_BLOCK + j < size)
          store(block * PER_BLOCK + j, values[j]);
    }
    return;
  }

  for (long block = first; block < first + RUN; block++) {
    philox(seed, block, words);
    make_values(words, values, low, range);
#ifdef VECTOR
    ((global VECTOR *)output)[block] = VECTOR_OF_VALUES;
#else
#pragma unroll
    for (int j = 0; j < PER_BLOCK; j++)
      store(block * PER_BLOCK + j, values[j]);
#endif
  }
}
]]

local CPU_RUN = 256

-- `number` is the third word of the counter, which keeps the distributions of one seed independent.
local DISTRIBUTIONS = {
  uniform = { number = 0, source = UNIFORM },
  normal = { number = 1, source = NORMAL },
  integers = { number = 2, source = INTEGERS },
}

-- What the kernels need to know of the types in which they compute. The terms are those that the series need.
local REALS = {
  float = { bits = 32, precision = 24, signed = "int", unsigned = "uint", suffix = "f", root_guess = "0x5f3759dfu",
    newton_steps = 3, atanh_terms = 5, sine_terms = 6 },
  double = { bits = 64, precision = 53, signed = "long", unsigned = "ulong", suffix = "",
    root_guess = "0x5fe6eb50c7b537a9ul", newton_steps = 4, atanh_terms = 11, sine_terms = 10 },
}
local HALF_PRECISION = 11
local LOG_OF_2 = 0.6931471805599453

-- An exact literal. A host's locale may have put a comma in it.
local function literal(number, real)
  return "(" .. ("%a"):format(number):gsub(",", ".") .. real.suffix .. ")"
end

-- The C expression of a polynomial in the variable `square`. `coefficient(k)` gives that of the power k.
local function series(terms, real, coefficient)
  local text = literal(coefficient(terms - 1), real)
  for k = terms - 2, 0, -1 do text = ("fma(%s, square, %s)"):format(text, literal(coefficient(k), real)) end
  return text
end

-- The coefficient of x^power in the series of sin x, for an odd power, or of cos x.
local function trigonometric_coefficient(power)
  local factorial = 1
  for factor = 2, power do factorial = factorial * factor end
  return (power % 4 < 2 and 1 or -1) / factorial
end

local function add_real_macros(macros, distribution, dtype)
  local real = REALS[dtype.c]
  macros.SIGNED, macros.PRECISION = real.signed, real.precision
  if distribution == "uniform" then
    if dtype.name == "half" then macros.PRECISION = HALF_PRECISION end -- More bits could round up to 1.
    macros.LAST_PLACE = literal(2.0 ^ -macros.PRECISION, real)
    return
  end

  macros.AS_VALUE, macros.AS_DRAW = "as_" .. dtype.c, "as_" .. real.unsigned
  macros.ROOT_GUESS, macros.NEWTON_STEPS = real.root_guess, real.newton_steps
  macros.LOG_OF_2 = literal(LOG_OF_2, real)
  macros.SMALLEST_DRAW = literal(2.0 ^ (1 - real.bits), real)
  macros.ANGLE_STEP = literal(math.pi * 2.0 ^ (1 - real.bits), real)
  macros.ATANH_SERIES = series(real.atanh_terms, real, function(k) return 1 / (2 * k + 1) end)
  macros.SINE_SERIES = series(real.sine_terms, real, function(k) return trigonometric_coefficient(2 * k + 1) end)
  macros.COSINE_SERIES = series(real.sine_terms, real, function(k) return trigonometric_coefficient(2 * k) end)
end

local function write(_, distribution, dtype, per_block, run)
  local macros = { DISTRIBUTION = DISTRIBUTIONS[distribution].number, PER_BLOCK = per_block, RUN = run,
    STORED = dtype.stored }
  macros["store(i, value)"] = dtypes.store(dtype, "output", "(i)", "(value)")
  if dtype.kind == "real" then add_real_macros(macros, distribution, dtype) end
  if run == 1 and per_block > 1 and dtype.stored == dtype.c then
    macros.VECTOR = dtype.c .. per_block
    macros.VECTOR_OF_VALUES = ("vload%d(0, values)"):format(per_block)
  end
  return ("typedef %s value_t;\n"):format(dtype.c) .. tuning.defines(macros) .. PHILOX
    .. DISTRIBUTIONS[distribution].source .. KERNEL
end

local function values_per_block(dtype, range)
  if dtype.kind == "real" then return dtype.c == "float" and 4 or 2 end
  return math.ult(1 << 32, range) and 1 or 2
end

---Fills the first `size` elements of a buffer, where `size` is not 0.
---@param distribution "uniform"|"normal"|"integers"
---@param seed integer
---@param low? integer The least of the integers.
---@param range? integer How many different integers there are, read as unsigned.
function random.fill(session, buffer, dtype, size, distribution, seed, low, range)
  local sizes, per_block = tuning.of(session), values_per_block(dtype, range)
  local run, largest = 1, sizes.group
  if not sizes.uses_groups then run, largest = math.min(CPU_RUN, sizes.run), 1 end

  local key = ("%s %s %d %d"):format(distribution, dtype.name, per_block, run)
  local kernel, group = tuning.kernel(session, "generate", key, largest, write, distribution, dtype, per_block, run)
  tuning.launch(session, kernel, tuning.parts(size, per_block * run), group, nil, buffer, size, seed, low or 0,
    range or 0)
end

return random
