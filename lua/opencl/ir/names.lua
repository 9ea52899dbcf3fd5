-- Checks the names and other text that a user gives, before they are written into C source.
local check = require "opencl.check"

local names = {}

-- Returns a function that tells whether a name is in a list. A word of the list may be a Lua pattern.
local function word_list(list)
  local words, patterns = {}, {}
  for word in list:gmatch("%S+") do
    if word:find("^[%w_]+$") then words[word] = true else patterns[#patterns + 1] = "^" .. word .. "$" end
  end
  return function(name)
    for _, pattern in ipairs(patterns) do
      if name:find(pattern) then return true end
    end
    return words[name] or false
  end
end

-- Keywords, types and macros: nothing may have these names.
local is_reserved = word_list [=[
  asm auto bool break case const constant continue default defined do else enum extern false for generic global
  goto if inline kernel local pipe private read_only read_write register restrict return signed sizeof static struct
  switch true typedef typeof union unsigned vec_step void volatile while write_only
  size_t ptrdiff_t u?intptr_t event_t sampler_t image[123]d[%l_]*_t
  u?char%d* u?short%d* u?int%d* u?long%d* half%d* float%d* double%d*
  NULL NAN INFINITY MAXFLOAT HUGE_VALF? M_E M_E_F M_PI.* M_[12]_.* M_LN.* M_LOG.* M_SQRT.*
  FLT_.* DBL_.* FP_.* [SU]?CHAR_%u+ U?SHRT_%u+ U?INT_M%u+ U?LONG_M%u+ CLK?_.* cl_.* _[_%u].*
  HALF_DIG HALF_EPSILON HALF_MANT_DIG HALF_MAX HALF_MIN HALF_M[AI][XN]_[%d_]*EXP HALF_RADIX M_E_H ATOMIC_FLAG_INIT
  MAX_WORK_DIM CLANG_MAJOR CLANG_HAS_RW_IMAGES IMG_[RW][OW]_AQ INTTYPE LLVM_%d+_0 POCL_[%u_]+
]=]

-- OpenCL C's functions and other declared names. A variable may hide one, but a kernel cannot redefine it.
names.is_function = word_list [=[
  main printf a?cosh? a?sinh? a?tanh? a?cospi a?sinpi a?tanpi atan2 atan2pi sincos cbrt ceil copysign erfc? exp
  exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod fract frexp hypot ilogb ldexp lgamma lgamma_r log log2 log10
  log1p logb mad maxmag minmag modf nan nextafter pow[nr]? remainder remquo rint rootn round r?sqrt tgamma trunc
  abs abs_diff add_sat r?hadd clamp clz ctz mad_hi mad_sat max min mul_hi rotate sub_sat upsample popcount mad24 mul24
  degrees mix radians step smoothstep sign cross dot distance length normalize fast_distance fast_length
  fast_normalize isequal isnotequal isgreater isgreaterequal isless islessequal islessgreater isfinite isinf isnan
  isnormal isordered isunordered signbit any all bitselect select shuffle2? barrier mem_fence read_mem_fence
  write_mem_fence prefetch wait_group_events async_work_group_.* get_work_dim get_global_.* get_local_.*
  get_group_id get_num_groups get_image_.* read_image.* write_image.* vload.* vstore.* atomic_.* atom_%l+
  native_%w+ half_a?sin half_cos half_tan half_exp%d* half_log%d* half_powr half_r?sqrt half_recip half_divide
  convert_%l+%d* convert_%l+%d*_sat convert_%l+%d*_rt[enpz] convert_%l+%d*_sat_rt[enpz] as_%l+%d*
  work_group_.* sub_group_.* get_sub_group_.* get_max_sub_group_size get_num_sub_groups get_enqueued_.* get_fence
  to_global to_local to_private enqueue_kernel enqueue_marker read_pipe write_pipe
  memory_order memory_order_%l+ memory_scope memory_scope_.* queue_t clk_event_t ndrange_t reserve_id_t
]=]

---Raises unless `name` is an identifier that OpenCL C leaves free.
---@param name any
---@param what string
---@return string
function names.identifier(name, what)
  check.type(name, "string", what)
  if not name:find("^[A-Za-z_][A-Za-z0-9_]*$") then
    check.fail("value", "%s must be a C identifier (ASCII letters, digits and _), not %q", what, name)
  elseif is_reserved(name) then
    check.fail("value", "%s cannot be '%s', which OpenCL C reserves", what, name)
  end
  return name
end

---Raises unless `text` stays on a #pragma's line: no line break, continuation, trigraph or comment.
---@param text any
---@param what string
---@return string
function names.pragma_text(text, what)
  check.type(text, "string", what)
  if not text:find("[^ ]") or text:find("[^ -~]") or text:find("\\") or text:find("%?%?") or text:find("/[*/]") then
    check.fail("value", "%s must be one line of ASCII text without a backslash, ?? or a comment, not %q", what, text)
  end
  return text
end

---Whether a #pragma with this text must be followed by a loop.
---@param text string
---@return boolean
function names.is_loop_pragma(text)
  return (text:find("^ *unroll%f[^%w_]") or text:find("^ *nounroll%f[^%w_]") or text:find("^ *clang +loop ")) ~= nil
end

return names
