-- The built-in functions that a tree may call. Each has these fields:
--   arity      the number of arguments
--   family     how its arguments and result are typed; see FAMILIES in opencl.ir.expressions
--   for_reals  its name when the arguments are real, if that differs
local builtins = {}

local NAMES_FOR_REALS = { abs = "fabs", min = "fmin", max = "fmax" }

local function add(family, arity, list)
  for name in list:gmatch("%S+") do
    builtins[name] = { family = family, arity = arity, for_reals = NAMES_FOR_REALS[name] }
  end
end

add("real", 1, [[acos acosh acospi asin asinh asinpi atan atanh atanpi cbrt ceil cos cosh cospi degrees erf erfc exp
  exp2 exp10 expm1 fabs floor lgamma log log2 log10 log1p logb normalize radians rint round rsqrt sign sin sinh sinpi
  sqrt tan tanh tanpi tgamma trunc]])
add("real", 2, "atan2 atan2pi copysign cross fdim fmax fmin fmod hypot maxmag minmag nextafter pow powr remainder step")
add("real", 3, "fma mad mix smoothstep")
add("number", 1, "abs")
add("number", 2, "min max")
add("number", 3, "clamp")
add("integer", 1, "clz popcount")
add("integer", 2, "add_sat sub_sat hadd rhadd mul_hi rotate")
add("integer", 3, "mad_hi mad_sat")
add("geometric", 1, "length")
add("geometric", 2, "distance dot")
add("predicate", 1, "isfinite isinf isnan isnormal signbit")
add("mask", 1, "all any")
add("work_item", 1, [[get_global_id get_global_offset get_global_size get_group_id get_local_id get_local_size
  get_num_groups]])
add("atomic", 1, "atomic_dec atomic_inc")
add("atomic", 2, "atomic_add atomic_sub atomic_min atomic_max atomic_and atomic_or atomic_xor atomic_xchg")
add("atomic", 3, "atomic_cmpxchg")

return builtins
