/* Checking signed arithmetic, and conversions from floating point to integers. */

/* Each of these computes without undefined behaviour, and notes a result that `int`, or `long` if
 * `is_long`, cannot hold. Operands of `int` cannot overflow a `long`. */
CLOBJ_INLINE long clobj_signed_result(clobj_state *state, long result, bool overflows, bool is_long,
                                      uint site) {
  clobj_note(state, is_long ? overflows : result != (int)result, site, CLOBJ_OBJECT_NULL, 0, 0);
  return result;
}

CLOBJ_INLINE long clobj_sum(clobj_state *state, long a, long b, bool is_long, uint site) {
  long result = (long)((ulong)a + (ulong)b);
  return clobj_signed_result(state, result, ((a ^ result) & (b ^ result)) < 0, is_long, site);
}

CLOBJ_INLINE long clobj_difference(clobj_state *state, long a, long b, bool is_long, uint site) {
  long result = (long)((ulong)a - (ulong)b);
  return clobj_signed_result(state, result, ((a ^ b) & (a ^ result)) < 0, is_long, site);
}

CLOBJ_INLINE long clobj_product(clobj_state *state, long a, long b, bool is_long, uint site) {
  long result = (long)((ulong)a * (ulong)b);
  bool overflows = is_long && a != 0 && (a == -1 ? b == LONG_MIN : result / a != b);
  return clobj_signed_result(state, result, overflows, is_long, site);
}

#define CLOBJ_SIGNED(operation, type, left, right, site)                                           \
  ((type)clobj_##operation(clobj, left, right, sizeof(type) == sizeof(long), site))

/* For `+=` and the like. The place is evaluated once. */
#define CLOBJ_SIGNED_UPDATE(operation, type, place, right, site)                                   \
  ({                                                                                               \
    type clobj_operand = right;                                                                    \
    __auto_type clobj_target = &place;                                                             \
    *clobj_target = CLOBJ_SIGNED(operation, type, *clobj_target, clobj_operand, site);             \
  })

/* For `++` and `--`. */
#define CLOBJ_SIGNED_STEP(operation, type, place, is_postfix, site)                                \
  ({                                                                                               \
    __auto_type clobj_target = &place;                                                             \
    type clobj_before = *clobj_target;                                                             \
    type clobj_after = CLOBJ_SIGNED(operation, type, clobj_before, 1, site);                       \
    *clobj_target = clobj_after;                                                                   \
    is_postfix ? clobj_before : clobj_after;                                                       \
  })

/* Notes a zero in any lane. `any` looks at the highest bit, which the shift sets for a scalar too. */
#define CLOBJ_LANES_DIVISOR(divisor, site)                                                         \
  ({                                                                                               \
    __auto_type clobj_lanes = divisor;                                                             \
    clobj_note(clobj, any(!clobj_lanes << 31), site, CLOBJ_OBJECT_NULL, 0, 0);                     \
    clobj_lanes;                                                                                   \
  })

/* Gives the value if its whole part is at least `low` and below `end`, and else 0. */
#define CLOBJ_IN_RANGE(value, type, low, end, site)                                                \
  ({                                                                                               \
    type clobj_real = value;                                                                       \
    bool clobj_fits = (clobj_real > (type)low - 1 || clobj_real == low) && clobj_real < end;       \
    clobj_note(clobj, !clobj_fits, site, CLOBJ_OBJECT_NULL, 0, 0);                                 \
    clobj_fits ? clobj_real : 0;                                                                   \
  })

/* For `+=` and the like, where the place is an integer and the right side a float. */
#define CLOBJ_REAL_UPDATE(symbol, place, right, type, low, end, site)                              \
  ({                                                                                               \
    type clobj_operand = right;                                                                    \
    __auto_type clobj_target = &place;                                                             \
    *clobj_target = CLOBJ_IN_RANGE(*clobj_target symbol clobj_operand, type, low, end, site);      \
  })
