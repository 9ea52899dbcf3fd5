-- Whether results differ only as far as OpenCL allows.
--
-- A driver may fuse a multiplication with an addition, its functions may be off by a few ULP, and some of them may
-- return anything for some arguments. No tolerance covers what a kernel can make of that. So the kernel runs again in
-- variants that are just as correct, on drivers that have voted. An element is not judged if such a variant moves it
-- about as far as the drivers are apart.
local core = require "opencl.core"
local check = require "opencl.check"
local launch = require "cldrive.internal.engine.launch"
local plans = require "cldrive.internal.plan"
local recipes = require "cldrive.internal.plan.recipe"
local results = require "cldrive.internal.vote.results"
local samplers = require "cldrive.internal.vote.samplers"

local sensitivity = {}

-- The variants move each number by about 4 ULP, and explain a difference of up to this many times their own.
local MARGIN = 16
-- No more than this many of the elements that differ are looked at.
local MAX_ELEMENTS = 4096
local BLOCK_ELEMENTS = 256

local function set_of(names)
  local set = {}
  for name in names:gmatch("%S+") do set[name] = true end
  return set
end

local INEXACT = set_of [[acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt cos cosh cospi erf
  erfc exp exp2 exp10 expm1 hypot lgamma log log2 log10 log1p pow pown powr rootn rsqrt sin sincos sinh sinpi sqrt tan
  tanh tanpi tgamma mad mix smoothstep degrees radians dot cross length distance normalize]]
local GEOMETRIC = set_of "dot cross length distance normalize"
-- The parameters of the functions whose arguments a rewriting needs one by one.
local PARAMETERS = { min = "a, b", max = "a, b", mul24 = "a, b", clamp = "a, b, c", mad = "a, b, c", mad24 = "a, b, c",
  remquo = "a, b, c", dot = "a, b", cross = "a, b", distance = "a, b", length = "a", normalize = "a" }
local FLOAT_WORDS = { "float", "double", "half", "imagef", "%d%.", "%.%d" }
-- These options let a compiler reorder sums, use coarser functions, or assume that no number is infinite or a NaN.
local RELAXES_MATH = set_of [[-cl-fast-relaxed-math -cl-unsafe-math-optimizations -cl-finite-math-only
  -cl-no-signed-zeros -cl-mad-enable -cl-denorms-are-zero]]

---Whether a function's accuracy, and its range of arguments, are for the driver to choose.
local function is_approximate(name) return name:find("^native_") or name:find("^half_") or name:find("^fast_") end

---Splits the arguments of a call at the commas that are in no brackets.
local function split_arguments(text)
  local arguments, depth, start = {}, 0, 1
  for at, character in text:gmatch("()([][(){},])") do
    if character == "," and depth == 0 then
      table.insert(arguments, text:sub(start, at - 1))
      start = at + 1
    elseif character ~= "," then
      depth = depth + (character:find("[[({]") and 1 or -1)
    end
  end
  table.insert(arguments, text:sub(start))
  return arguments
end

---Rewrites the calls in a source. `rewrite` gets a function's name and its arguments, and returns the new call or nil.
---@param text string
---@param rewrite fun(name: string, arguments: string): string?
---@return string
local function rewrite_calls(text, rewrite)
  local function replace(before, name, space, parentheses)
    local arguments = rewrite_calls(parentheses:sub(2, -2), rewrite)
    local is_definition = before:find("define%s+$") or before:find("^float%d*%s+$") or before:find("^double%d*%s+$")
    local call = not is_definition and rewrite(name, arguments)
    return before .. (call or ("%s%s(%s)"):format(name, space, arguments))
  end

  local pieces, start = {}, 1
  while true do
    local first, last, name, space, parentheses = text:find("%f[%w_]([%a_][%w_]*)([ \t]*)(%b())", start)
    if not first then return table.concat(pieces) .. text:sub(start) end

    local gap = text:sub(start, first - 1)
    local word_before = gap:sub(-32):match("[%w_]+%s+$") or ""
    table.insert(pieces, gap:sub(1, #gap - #word_before) .. replace(word_before, name, space, parentheses))
    start = last + 1
  end
end

---Rewrites the calls in a source, and also those that a macro makes of a bare name, as with `#define EXP native_exp`.
---Such a name becomes that of a new macro. A variable of the same name is only renamed.
---@param text string
---@param rewrite fun(name: string, arguments: string): string?
---@return string
local function rewrite_source(text, rewrite)
  local is_macro, definitions = {}, {}
  for name in text:gmatch("#%s*%l*def%l*%s+([%w_]+)") do is_macro[name] = true end

  local rewritten = rewrite_calls(text, rewrite):gsub("%f[%w_]([%a_][%w_]*)([ \t]*%(?)", function(name, after)
    if is_macro[name] or after:find("(", 1, true) then return nil end
    local call = rewrite(name, PARAMETERS[name] or "__VA_ARGS__")
    if not call then return nil end

    definitions[name] = ("#define clobj_%s(%s) %s\n"):format(name, PARAMETERS[name] or "...", call)
    return "clobj_" .. name .. after
  end)

  local lines = {}
  for position, name in ipairs(check.keys(definitions)) do lines[position] = definitions[name] end
  return table.concat(lines) .. rewritten
end

---Returns a rewriting that makes each inexact function's result a little larger or smaller.
---@param sign_of fun(name: string): string "+" or "-".
---@param search cldrive.SensitivitySearch
local function with_errors(sign_of, search)
  return function(name, arguments)
    local is_coarse = is_approximate(name) or (name == "read_imagef" and search.samplers.any.is_linear)
    local is_inexact = INEXACT[name] or (name == "read_imagef" and search.has_normalized_pixels)
    if not is_coarse and not is_inexact then return nil end

    local sign = sign_of(name)
    if is_coarse then return ("(%s(%s) * (1 %s 0x1p-12f) %s 0x1p-14f)"):format(name, arguments, sign, sign) end
    return ("(%s(%s) * (1 %s 0x1p-21f))"):format(name, arguments, sign)
  end
end

local function sign_by_name(name) return core.digest(name):find("^[0-7]") and "+" or "-" end

---Returns a read of an image that gives another color where OpenCL defines none: at coordinates that are not finite or
---that no `int` holds, where a linear filter meets a pixel that is not finite, and with an unsuitable sampler.
---@param sampler cldrive.SamplerFacts
local function with_other_color(name, list, sampler)
  local call = ("%s(%s)"):format(name, table.concat(list, ","))
  if sampler.is_invalid or (sampler.is_linear and name ~= "read_imagef") then return ("(1 ? 37 : %s)"):format(call) end
  if sampler.is_linear then call = ("select((float4)(0.37f), %s, isfinite(%s))"):format(call, call) end

  local is_undefined = ("!((%s) < 0x40000000 && (%s) > -0x40000000)"):format(list[3], list[3])
  -- Half of 1 is 0 only for integer coordinates, which may be neither filtered nor normalized.
  if sampler.is_linear or sampler.is_normalized then
    is_undefined = ("%s || ((%s) * 0 + 1) / 2 == 0"):format(is_undefined, list[3])
  end
  -- `any` looks at the highest bit, which the shift sets for a scalar too.
  return ("(any((%s) << 31) ? 37 : %s)"):format(is_undefined, call)
end

---Returns a call of a geometric function that gives `other` where a product of its arguments may overflow or underflow.
---A driver may or may not compute those in a wider type.
local function with_other_extreme(name, list, other)
  local tests = {}
  for position, argument in ipairs(list) do
    tests[position] = ("!(fabs(%s) < 0x1p60f) || (fabs(%s) < 0x1p-60f && (%s) != 0)")
      :format(argument, argument, argument)
  end
  return ("(any((%s) << 31) ? %s : %s(%s))"):format(table.concat(tests, " || "), other, name, table.concat(list, ","))
end

---Returns a rewriting that changes a call's result only where OpenCL leaves it undefined, as for the minimum of a NaN.
---@param is_mirrored boolean Chooses between two such results.
---@param has_hard_inputs boolean Whether arguments may be outside of what an approximate function takes.
---@param known cldrive.Samplers
local function with_other_undefined(is_mirrored, has_hard_inputs, known)
  return function(name, arguments)
    local list = split_arguments(arguments)
    if (name == "min" or name == "max") and #list == 2 then
      local first, second = list[is_mirrored and 2 or 1], list[is_mirrored and 1 or 2]
      return ("((%s) %s (%s) ? (%s) : (%s))"):format(first, name == "min" and "<" or ">", second, first, second)
    end
    if name == "clamp" and #list == 3 then
      local form = is_mirrored and "max(min(%s, %s), %s)" or "min(max(%s, %s), %s)"
      return form:format(list[1], list[is_mirrored and 3 or 2], list[is_mirrored and 2 or 3])
    end
    if (name == "mul24" or name == "mad24") and list[2] then
      local form = is_mirrored and "((%s) * (%s) + (%s))" or "(((%s) << 8 >> 8) * ((%s) << 8 >> 8) + (%s))"
      return form:format(list[1], list[2], list[3] or "0")
    end

    if name:find("^read_image") and #list == 3 then return with_other_color(name, list, known:of(list[2])) end
    if GEOMETRIC[name] then return with_other_extreme(name, list, is_mirrored and "NAN" or "37") end
    -- Of two zeros, these may return either. The sum makes a negative zero positive.
    if name == "fmin" or name == "fmax" then return ("(%s(%s) + 0)"):format(name, arguments) end
    -- Only the lowest seven bits of the quotient are defined.
    if name == "remquo" and #list == 3 then
      local change = is_mirrored and "^= 128" or "%= 128"
      return ("(remquo(%s), *(%s) %s, remainder(%s, %s))"):format(arguments, list[3], change, list[1], list[2])
    end

    local target, rounding = name:match("^convert_(%l+%d*)(_?r?t?%l?)$")
    if target and not target:find("^[fdh]") and not is_mirrored then
      return ("convert_%s_sat%s(%s)"):format(target, rounding, arguments)
    end
    if has_hard_inputs and (is_approximate(name) or name == "smoothstep" or name == "mix") then
      if is_mirrored then return ("(%s(%s) * NAN)"):format(name, arguments) end
      return ("fmin(fmax(%s(%s), 0.25f), 0.5f)"):format(name, arguments)
    end
    return nil
  end
end

local function without_fusing(name, arguments)
  local list = split_arguments(arguments)
  if name == "mad" and #list == 3 then return ("((%s) * (%s) + (%s))"):format(table.unpack(list)) end
  return nil
end

-- Ways to change one float of the inputs. Each gets the number, its position, and the relative size of one step.
local INPUT_CHANGES = {
  function(value, _, step) return value * (1 + step) end,
  function(value, _, step) return value * (1 - step) end,
  function(value, index, step) return value * (1 + ((index * 2654435761 >> 13) % 3 - 1) * step) end,
  function(value) return math.abs(value) < 2 ^ -126 and value * 0 or value end,
}
local STEPS = { half = 2 ^ -10, float = 2 ^ -22, double = 2 ^ -51 }
local LARGEST = { half = 65504, float = 0x1.fffffep127, double = math.huge }

---Returns a plan whose float inputs are changed a little, or nil if it has none.
local function with_changed_inputs(original, kernel, change)
  local plan, has_floats = plans.copy(original), false
  for position, recipe in ipairs(plan.args) do
    local input = recipes.array(recipe, kernel.args[position], plan.seed, position)
    local scalar = input and input.type.scalar
    if input and STEPS[scalar] then
      local copy = input:copy()
      local numbers <close> = copy:as(scalar --[[@as string]])
      for index = 1, #numbers do
        local changed = change(numbers[index], index + position, STEPS[scalar])
        if math.abs(changed) <= LARGEST[scalar] then numbers[index] = changed end
      end
      recipe.values, recipe.generator, recipe.file, recipe.limit, has_floats = copy, nil, nil, nil, true
    end
  end
  return has_floats and plan or nil
end

---An element in which an answer differs from the majority.
---@class cldrive.Disputed
---@field position integer Of the argument.
---@field index integer From 1.
---@field error number
---@field is_explained? boolean

local function compare_range(a, b, first, last, tolerance)
  local part_of_a <close> = a:slice(first, last)
  local part_of_b <close> = b:slice(first, last)
  return part_of_a:compare(part_of_b, tolerance)
end

---@return cldrive.Disputed[]
local function disputed_elements(answer, reference)
  local elements = {}
  for position, arg in ipairs(answer.record.args) do
    local expected = reference.record.args[position]
    if arg.digest ~= expected.digest then
      local given = results.tolerance(reference, position)
      local tolerance = { ulp = given.ulp, relative = given.rtol, absolute = given.atol }
      local values <close> = arg.values:as(expected.values.type)

      for first = 1, #values, BLOCK_ELEMENTS do
        local last = math.min(first + BLOCK_ELEMENTS - 1, #values)
        if #elements < MAX_ELEMENTS and compare_range(values, expected.values, first, last, tolerance) then
          for index = first, last do
            local difference = compare_range(values, expected.values, index, index, tolerance)
            elements[#elements + 1] = difference and { position = position, index = index, error = difference.absolute }
          end
        end
      end
    end
  end
  return elements
end

---@class cldrive.SensitivitySearch
---@field disputed cldrive.Disputed[]
---@field explained integer How many of them a variant has explained.
---@field plan cldrive.Plan
---@field samplers cldrive.Samplers
---@field has_normalized_pixels boolean
local Search = {}
Search.__index = Search

---A few elements may stay unexplained by chance, so it is enough to explain half of them.
function Search:is_done() return 2 * self.explained >= #self.disputed end

---Runs a variant, and notes the elements that it moves far enough from the results of an answer.
---@param answer cldrive.Answer
---@param built cldrive.Program
---@param plan cldrive.Plan
function Search:run(answer, built, plan)
  if built.failure or not built.facts[plan.kernel] then return end
  local result = launch.run(built, plan, answer.voter.settings)
  if not result.outputs then return end

  for _, element in ipairs(self.disputed) do
    local usual = answer.record.args[element.position].values --[[@as opencl.Array]]
    local varied = result.outputs[element.position]
    if not element.is_explained then
      local retyped <close> = varied:as(usual.type)
      local moved = compare_range(usual, retyped, element.index, element.index)
      if moved and moved.absolute * MARGIN >= element.error then
        element.is_explained, self.explained = true, self.explained + 1
      end
    end
  end
  launch.discard(result)
end

---Builds and runs a variant of the source, unless the search is done or the variant is no different.
---@param answer cldrive.Answer
---@param variant { rewrite?: function, prelude?: string, options?: string } The options replace the source's.
function Search:try_source(answer, variant)
  if self:is_done() then return end

  local original = answer.voter.job.unbuilt.unit.text
  local text = (variant.prelude or "") .. (variant.rewrite and rewrite_source(original, variant.rewrite) or original)
  if text == original and not variant.options then return end
  self:run(answer, answer.voter:build_variant { text = text, options = variant.options }, self.plan)
end

---@param reference cldrive.Answer
---@param answer cldrive.Answer
---@param kernel cldrive.Kernel
function Search:try_rounding(reference, answer, kernel)
  for _, change in ipairs(INPUT_CHANGES) do
    local plan = not self:is_done() and with_changed_inputs(self.plan, kernel, change)
    if plan then self:run(reference, reference.voter.job.built, plan) end
  end

  for _, sign_of in ipairs { function() return "+" end, function() return "-" end, sign_by_name } do
    self:try_source(reference, { rewrite = with_errors(sign_of, self) })
  end

  for _, side in ipairs { reference, answer } do
    self:try_source(side, { prelude = "#pragma OPENCL FP_CONTRACT OFF\n", rewrite = without_fusing })
  end
  self:try_source(answer, { options = answer.voter.job.unbuilt.unit.options
    .. " -cl-fp32-correctly-rounded-divide-sqrt" })

  for _, side in ipairs { reference, answer } do
    local options = side.voter.job.unbuilt.unit.options
    local strict = options:gsub("%S+", function(word) return RELAXES_MATH[word] and "" end)
    if strict ~= options then self:try_source(side, { options = strict }) end
  end
end

---@param reference cldrive.Answer
---@param answer cldrive.Answer
---@param code string
---@param facts { has_hard_inputs: boolean, uses_floats: boolean }
function Search:try_undefined(reference, answer, code, facts)
  for _, side in ipairs { reference, answer } do
    for _, is_mirrored in ipairs { false, true } do
      local rewrite = with_other_undefined(is_mirrored, facts.has_hard_inputs, self.samplers)
      self:try_source(side, { rewrite = function(name, arguments)
        -- A conversion between integers is defined for every value.
        if not code:find(name, 1, true) or (name:find("^convert_") and not facts.uses_floats) then return nil end
        return rewrite(name, arguments)
      end })
    end
  end

  -- With this mode, a read outside the image may give anything.
  if not code:find("read_image") or not reference.voter.job.unbuilt.unit.text:find("CLK_ADDRESS_NONE") then return end
  for _, mode in ipairs { "CLK_ADDRESS_CLAMP", "CLK_ADDRESS_CLAMP_TO_EDGE" } do
    self:try_source(reference, { prelude = ("#undef CLK_ADDRESS_NONE\n#define CLK_ADDRESS_NONE %s\n"):format(mode) })
  end
end

---Whether a launch has an image whose integers are read as fractions, which a driver may round in either direction.
---@param plan cldrive.Plan
---@return boolean
local function has_normalized_pixels(plan)
  for _, recipe in ipairs(plan.args) do
    if recipe.format and recipe.format.type:find("norm") then return true end
  end
  return false
end

---Whether some code computes with floats.
---@param code string
---@return boolean
local function has_float_code(code)
  for _, word in ipairs(FLOAT_WORDS) do
    if code:find(word) then return true end
  end
  return false
end

---Returns what explains the differences between an answer and a reference, if anything does.
---@param answer cldrive.Answer
---@param reference cldrive.Answer
---@param analysis cldrive.StaticAnalysis
---@param has_hard_inputs boolean
---@return "rounding"|"undefined"|nil
function sensitivity.explain(answer, reference, analysis, has_hard_inputs)
  local plan = reference.record.plan
  local kernel = reference.voter:kernel(plan.kernel) --[[@as cldrive.Kernel]]
  local self = setmetatable({ disputed = disputed_elements(answer, reference), explained = 0, plan = plan,
    samplers = samplers.find(analysis, plan),
    has_normalized_pixels = has_normalized_pixels(plan) }, Search)

  local code = analysis:code_of(plan.kernel)
  local uses_floats = has_float_code(code)
  for _, parameter in ipairs(kernel.args) do
    for _, span in ipairs(parameter.type and recipes.spans(parameter.type) or {}) do
      uses_floats = uses_floats or STEPS[span.scalar] ~= nil
    end
  end
  if uses_floats then self:try_rounding(reference, answer, kernel) end
  if self:is_done() then return "rounding" end

  self:try_undefined(reference, answer, code, { has_hard_inputs = has_hard_inputs, uses_floats = uses_floats })
  return self:is_done() and "undefined" or nil
end

return sensitivity
