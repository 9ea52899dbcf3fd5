-- `--check`: whether a kernel is worth timing.
local launch = require "cldrive.launch"
local plans = require "cldrive.plan"

local worth = {}

local REPEATS, BLOCK = 2, 4096

local function verdict(name, format, ...) return { outcome = name, message = format:format(...) } end

---@param parameter cldrive.KernelArg
local function is_mutable(parameter)
  if parameter.kind == "image" then return parameter.access ~= "read_only" end
  return parameter.kind == "pointer" and parameter.address_space == "global" and not parameter.is_const
end

---What the signature alone shows.
---@param kernel cldrive.Kernel
---@return cldrive.Verdict? failure
function worth.of_signature(kernel)
  if #kernel.args == 0 then return verdict("NO_ARGUMENTS", "kernel %s has no arguments", kernel.name) end
  for _, parameter in ipairs(kernel.args) do
    if is_mutable(parameter) then return nil end
  end
  return verdict("NO_MUTABLE_ARGUMENTS", "kernel %s has no argument that it could write to", kernel.name)
end

local function refill(generator)
  return function(recipe)
    if recipe.kind == "buffer" or recipe.kind == "image" then
      recipe.generator, recipe.values, recipe.file, recipe.digest = generator, nil, nil, nil
    end
  end
end

-- Halving keeps a size or a bound within what worked.
local function halve(recipe, array)
  if recipe.kind ~= "value" then return end
  local value = array[1]
  if type(value) ~= "number" then value = type(recipe.values) == "table" and tonumber(recipe.values[1]) or 0 end
  local half = math.type(value) == "integer" and value // 2 or value / 2
  recipe.values, recipe.generator, recipe.file = { half ~= value and half or 1 }, nil, nil
end

-- Other inputs to try. One with which the kernel faults proves nothing, and is passed over.
---@type fun(recipe: cldrive.Recipe, input: opencl.Array?)[]
local VARIANTS = { refill "rand", refill "ones", refill "zeros", refill "arange", halve }

local function block(array, start)
  return array:as("uchar"):slice(start, math.min(start + BLOCK - 1, array.nbytes)):bytes()
end

---Whether two runs left different bytes where one of them wrote. Bytes, since a kernel may write just
---one field of each element. With `both`, only what both wrote counts.
local function writes_differ(first, second, position, both)
  local before1, after1, before2, after2 = first.inputs[position], first.outputs[position], second.inputs[position],
    second.outputs[position]
  if after1:changed(after2) == 0 or before1:changed(after1) + before2:changed(after2) == 0 then return false end
  for start = 1, after1.nbytes, BLOCK do
    local a0, a1, b0, b1 = block(before1, start), block(after1, start), block(before2, start), block(after2, start)
    for at = 1, a1 ~= b1 and (a0 ~= a1 or b0 ~= b1) and #a1 or 0 do
      local wrote1, wrote2 = a0:byte(at) ~= a1:byte(at), b0:byte(at) ~= b1:byte(at)
      if a1:byte(at) ~= b1:byte(at) and (wrote1 and wrote2 or not both and (wrote1 or wrote2)) then return true end
    end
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

---@return cldrive.Verdict? failure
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
---@return cldrive.Verdict? failure
function worth.of_runs(built, plan, settings, first, seconds)
  local failure = repeat_run(built, plan, { timeout = settings.timeout, guard = settings.guard }, first)
  if failure then return failure end
  -- Inputs of our choosing may send the kernel out of bounds, or round a loop for ever.
  local careful = { timeout = built.seconds + 5 + 10 * seconds }
  local writes = has_output(first)
  for _, vary in ipairs(VARIANTS) do
    local variant = plans.copy(plan)
    variant.seed = plan.seed ~ 1
    for position, recipe in ipairs(variant.args) do vary(recipe, first.inputs[position]) end
    local other = launch.run(built, variant, careful)
    if other.outputs then
      writes = writes or has_output(other)
      if any_output(other, function(position) return writes_differ(first, other, position, vary == halve) end) then
        return repeat_run(built, variant, careful, other)
      end
      launch.discard(other)
    end
  end
  if not writes then return verdict("NO_OUTPUT", "kernel %s changed none of its arguments", plan.kernel) end
  return verdict("INPUT_INSENSITIVE", "kernel %s wrote the same results whatever its inputs were", plan.kernel)
end

return worth
