-- `--check`: whether a kernel is worth timing.
local launch = require "cldrive.internal.engine.launch"
local plans = require "cldrive.internal.plan"
local recipes = require "cldrive.internal.plan.recipe"

local worth = {}

local REPEATS, BLOCK = 2, 1024
-- A write of the value that is there already goes unseen, and kernels often write 0 or 1.
local UNLIKELY_RESULT = 3
-- No generator's numbers are negative or large, so a test of sign or size would seem constant. A half holds both.
local EXTREMES = { -3, 30001 }

local function verdict(name, format, ...) return { outcome = name, message = format:format(...) } end

---@param parameter cldrive.KernelArg
local function is_mutable(parameter)
  if parameter.kind == "image" then return parameter.access ~= "read_only" end
  return parameter.kind == "pointer" and parameter.address_space == "global" and not parameter.is_const
end

---What the signature alone shows.
---@param kernel cldrive.Kernel
---@return cldrive.StepResult? failure
function worth.of_signature(kernel)
  if #kernel.args == 0 then return verdict("NO_ARGUMENTS", "kernel %s has no arguments", kernel.name) end
  for _, parameter in ipairs(kernel.args) do
    if is_mutable(parameter) then return nil end
  end
  return verdict("NO_MUTABLE_ARGUMENTS", "kernel %s has no argument that it could write to", kernel.name)
end

---A plan with other contents in its buffers and images.
---@param plan cldrive.Plan
---@param content string|integer A generator, or the number to fill them with.
---@return cldrive.Plan
local function refilled(plan, content)
  plan = plans.copy(plan)
  plan.seed = plan.seed ~ 1
  for _, recipe in ipairs(plan.args) do
    if recipe.kind == "buffer" or recipe.kind == "image" then
      recipe.generator, recipe.values, recipe.file = nil, nil, nil
      if type(content) == "string" then recipe.generator = content else recipe.values = { content } end
    end
  end
  return plan
end

-- Ways to change the k-th of n scalars. They make it smaller, since it may be a size or a bound, and
-- each by another factor, since `a - b` would not notice otherwise.
local function divide(value, divisor)
  local quotient = math.type(value) == "integer" and value // divisor or value / divisor
  return quotient ~= value and quotient or 1
end
local RESCALINGS = {
  function(value, k) return divide(value, k + 1) end,
  function(value, k, n) return divide(value, n - k + 2) end,
  function() return 1 end,
}

---The plan of a launch with other scalars, or nil where it has none.
---@param base cldrive.Launch
---@param rescale fun(value: number, k: integer, n: integer): number
---@return cldrive.Plan?
local function rescaled(base, rescale)
  local plan, positions = plans.copy(base.plan) --[[@as cldrive.Plan]], {}
  for position, recipe in ipairs(plan.args) do
    if recipe.kind == "value" then positions[#positions + 1] = position end
  end
  for k, position in ipairs(positions) do
    local recipe = plan.args[position]
    local value = tonumber(base.inputs[position][1]) or recipes.constant(recipe)
    recipe.values = { rescale(type(value) == "number" and value or 0, k, #positions) }
    recipe.generator, recipe.file = nil, nil
  end
  return positions[1] and plan
end

-- A kernel may write just one field of each element, so this looks at bytes.
local function either_wrote_otherwise(a0, a1, b0, b1)
  for at = 1, #a1 do
    local a, b = a1:byte(at), b1:byte(at)
    if a ~= b and (a ~= a0:byte(at) or b ~= b0:byte(at)) then return true end
  end
end

-- A smaller bound makes a kernel write fewer elements, which is not to write other results.
local function both_wrote_otherwise(a0, a1, b0, b1, size)
  for at = 1, #a1, size do
    local last = at + size - 1
    local a, b = a1:sub(at, last), b1:sub(at, last)
    if a ~= b and a ~= a0:sub(at, last) and b ~= b0:sub(at, last) then return true end
  end
end

---Applies one of the two tests above to an argument before and after two runs, a block at a time.
local function writes_differ(first, second, position, test)
  local before1, after1 = first.inputs[position], first.outputs[position]
  local before2, after2 = second.inputs[position], second.outputs[position]
  if after1:changed(after2) == 0 or before1:changed(after1) + before2:changed(after2) == 0 then return false end
  for start = 1, #after1, BLOCK do
    local function block(array) return array:slice(start, math.min(start + BLOCK - 1, #array)):bytes() end
    local a0, a1, b0, b1 = block(before1), block(after1), block(before2), block(after2)
    if a1 ~= b1 and (a0 ~= a1 or b0 ~= b1) and test(a0, a1, b0, b1, after1.type.size) then return true end
  end
  return false
end

local function any_output(result, test)
  for position in pairs(result.reply.outputs) do
    if test(position) then return true end
  end
  return false
end

local function has_output(result)
  return any_output(result, function(position) return launch.changed(result, position) > 0 end)
end

---@return cldrive.StepResult? failure
local function repeat_run(built, plan, settings, first)
  for _ = 1, REPEATS do
    local again = launch.run(built, plan, settings)
    if not again.outputs then return again end
    for position, recipe in ipairs(plan.args) do
      local output = again.outputs[position]
      local difference = output and output:compare(first.outputs[position])
      if difference then
        return verdict("NONDETERMINISTIC", "kernel %s left %s and then %s in %s[%d], from the same inputs",
          plan.kernel, difference.b_text, difference.a_text, recipe.name, difference.index - 1)
      end
    end
    launch.discard(again)
  end
end

---Runs a plan again, and with other inputs.
---@param built cldrive.Program
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions
---@param first cldrive.Launch The plan's own run, which passed.
---@param seconds number How long that took.
---@return cldrive.StepResult? failure
function worth.of_runs(built, plan, settings, first, seconds)
  local failure = repeat_run(built, plan, { timeout = settings.timeout, guard = settings.guard }, first)
  if failure then return failure end
  -- Inputs of our choosing may send the kernel out of bounds, or round a loop for ever.
  local limit = settings.timeout ~= 0 and settings.timeout or math.huge
  local careful = { timeout = math.min(limit, built.seconds + 5 + 10 * seconds) }
  local writes = has_output(first)
  -- Returns the run of a variant whose results are not those of `base`. One that faults proves nothing.
  local function differing(base, variant, test)
    local other = variant and launch.run(built, variant, careful)
    if not other or not other.outputs then return nil end
    writes = writes or has_output(other)
    if any_output(other, function(position) return writes_differ(base, other, position, test) end) then return other end
    launch.discard(other)
  end
  local other
  for _, content in ipairs { "rand", "ones", "zeros", "arange" } do
    other = other or differing(first, refilled(plan, content), either_wrote_otherwise)
  end
  local bases = other and {} or { first, launch.run(built, refilled(plan, UNLIKELY_RESULT), careful) }
  for _, base in ipairs(bases) do
    for _, rescale in ipairs(base.outputs and RESCALINGS or {}) do
      other = other or differing(base, rescaled(base, rescale), both_wrote_otherwise)
    end
  end
  for _, content in ipairs(writes and EXTREMES or {}) do
    other = other or differing(first, refilled(plan, content), either_wrote_otherwise)
  end
  if other then return repeat_run(built, other.plan, careful, other) end
  if not writes then return verdict("NO_OUTPUT", "kernel %s changed none of its arguments", plan.kernel) end
  return verdict("INPUT_INSENSITIVE", "kernel %s wrote the same results whatever its inputs were", plan.kernel)
end

return worth
