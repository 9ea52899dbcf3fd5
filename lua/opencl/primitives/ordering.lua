-- The order of the values of each type, as OpenCL C. It is numpy's: NaN comes last, the two zeros are equal, and
-- complex numbers are compared by their real parts first.
local ordering = {}

local COMPARISONS = {}

COMPARISONS.integer = [[
static bool is_nan(value_t a) { return false; }
static bool is_less(value_t a, value_t b) { return a < b; }
]]

COMPARISONS.real = [[
static bool is_nan(value_t a) { return a != a; }
static bool is_less(value_t a, value_t b) { return (a < b) | ((b != b) & (a == a)); }
]]

COMPARISONS.complex = [[
static int nan_parts(value_t a) { return 2 * (a.x != a.x) + (a.y != a.y); }
static bool is_nan(value_t a) { return nan_parts(a) != 0; }
static bool is_less(value_t a, value_t b) {
  if (nan_parts(a) != nan_parts(b))
    return nan_parts(a) < nan_parts(b);
  return a.x < b.x || (!(b.x < a.x) && a.y < b.y);
}
]]

---Defines `value_t`, `is_nan(a)` and `is_less(a, b)`.
function ordering.comparison(dtype)
  return ("typedef %s value_t;\n"):format(dtype.c) .. (COMPARISONS[dtype.kind] or COMPARISONS.integer)
end

local UNSIGNED_OF_SIZE = { [1] = "uchar", [2] = "ushort", [4] = "uint", [8] = "ulong", [16] = "ulong2" }
local INFINITY_OF_SIZE = { [2] = "0x7c00u", [4] = "0x7f800000u", [8] = "0x7ff0000000000000ul" }

---The C type that holds the bits of an element, for moving it unchanged.
function ordering.bits_type(dtype)
  return UNSIGNED_OF_SIZE[dtype.size]
end

-- Each of these defines `rank_of`, which maps a number's bits to an unsigned integer that has the number's order.
local RANKS = {}

RANKS.unsigned = "static rank_t rank_of(rank_t bits) { return bits; }\n"
RANKS.bool = RANKS.unsigned
RANKS.signed = "static rank_t rank_of(rank_t bits) { return bits ^ SIGN_BIT; }\n"

RANKS.real = [[
static bool has_nan_bits(rank_t bits) { return (bits & (SIGN_BIT - 1)) > INFINITY_BITS; }
static rank_t rank_of(rank_t bits) {
  rank_t magnitude = bits & (SIGN_BIT - 1);
  rank_t rank = bits & SIGN_BIT ? SIGN_BIT - magnitude : SIGN_BIT + magnitude;
  return has_nan_bits(bits) ? ~(rank_t)0 : rank;
}
]]

local SCALAR_DIGIT = [[
typedef rank_t bits_t;
static uint digit_of(bits_t key, uint shift) { return ((uint)(rank_of(key) >> shift) ^ FLIP) & 255; }
]]

-- The lowest digits are those of the imaginary part. The highest one says which of the parts are NaN.
local COMPLEX_DIGIT = [[
typedef PAIR bits_t;
static uint digit_of(bits_t key, uint shift) {
  if (shift == 2 * RANK_BITS)
    return (2 * has_nan_bits(key.x) + has_nan_bits(key.y)) ^ FLIP;
  return ((uint)(rank_of(shift < RANK_BITS ? key.y : key.x) >> (shift % RANK_BITS)) ^ FLIP) & 255;
}
]]

---Defines `bits_t`, which holds a key, and `digit_of(key, shift)`. That is the 8 bits from bit `shift` of an unsigned
---integer that has the key's order, or the opposite one.
function ordering.digits(dtype, is_descending)
  local part = dtype.kind == "complex" and dtype.part or dtype
  local rank_type = ordering.bits_type(part)
  local lines = {
    ("typedef %s rank_t;\n"):format(rank_type),
    ("#define RANK_BITS %d\n#define PAIR %s2\n"):format(8 * part.size, rank_type),
    "#define SIGN_BIT ((rank_t)1 << (RANK_BITS - 1))\n",
    ("#define FLIP %d\n"):format(is_descending and 255 or 0),
  }
  if part.kind == "real" then
    table.insert(lines, ("#define INFINITY_BITS %s\n"):format(INFINITY_OF_SIZE[part.size]))
  end

  table.insert(lines, RANKS[part.kind])
  table.insert(lines, dtype.kind == "complex" and COMPLEX_DIGIT or SCALAR_DIGIT)
  return table.concat(lines)
end

---How many digits a key has.
function ordering.digit_count(dtype)
  if dtype.kind == "complex" then return dtype.size + 1 end
  return dtype.size
end

return ordering
