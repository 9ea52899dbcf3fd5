-- `--check`: fails a kernel whose timing would mean nothing, because it writes nothing, writes the same whatever
-- its inputs are, or writes different results from the same inputs.
local launch = require "cldrive.internal.engine.launch"
local plans = require "cldrive.internal.plan"
local recipes = require "cldrive.internal.plan.recipe"

local kernel_check = {}

-- How many more times a plan is run to see whether its results vary.
local REPETITIONS = 2

-- Results are compared this many elements at a time, so that equal stretches are skipped quickly.
local BLOCK_ELEMENTS = 1024

-- Other inputs can send a kernel into an endless loop. So a run with them may take only the build's time, these
-- seconds, and this multiple of the first run's time.
local GRACE_SECONDS, SLOWDOWN = 5, 10

local GENERATORS = { "rand", "ones", "zeros", "arange" }

-- Writing the value that an element already has changes nothing that can be seen. Kernels often write 0 or 1, so
-- buffers are also filled with this number.
local UNLIKELY_RESULT = 3

-- The generators give no negative or large numbers, so a kernel that tests for those would seem to ignore its inputs.
-- Both of these are within the range of a half.
local EXTREMES = { -3, 30001 }

---@return cldrive.StepResult
local function failure_of(outcome, format, ...) return { outcome = outcome, message = format:format(...) } end

---@param parameter cldrive.KernelArg
local function is_mutable(parameter)
  if parameter.kind == "image" then return parameter.access ~= "read_only" end
  return parameter.kind == "pointer" and parameter.address_space == "global" and not parameter.is_const
end

---Fails a kernel whose signature alone shows that it can have no output.
---@param kernel cldrive.Kernel
---@return cldrive.StepResult? failure
function kernel_check.signature(kernel)
  if #kernel.args == 0 then return failure_of("NO_ARGUMENTS", "kernel %s has no arguments", kernel.name) end
  for _, parameter in ipairs(kernel.args) do
    if is_mutable(parameter) then return nil end
  end
  return failure_of("NO_MUTABLE_ARGUMENTS", "kernel %s has no argument that it could write to", kernel.name)
end

---A copy of a plan with other contents in its buffers and images.
---@param original cldrive.Plan
---@param content string|integer A generator, or the number to fill them with.
---@return cldrive.Plan
local function refilled(original, content)
  local plan = plans.copy(original)
  -- The original may use "rand" too, so the copy gets another seed.
  plan.seed = plan.seed ~ 1

  for _, recipe in ipairs(plan.args) do
    if (recipe.kind == "buffer" or recipe.kind == "image") and not recipe.same_as then
      recipe.generator, recipe.values, recipe.file = nil, nil, nil
      if type(content) == "string" then
        recipe.generator = content
      else
        recipe.values = { content }
      end
    end
  end
  return plan
end

---Divides a scalar. Where that would leave it as it is, as for 0, the result is 1.
local function divide(value, divisor)
  local quotient = math.type(value) == "integer" and value // divisor or value / divisor
  if quotient == value then return 1 end
  return quotient
end

-- Ways to change the k-th of n scalars. A scalar may be a size or a bound, so it is made smaller and not larger.
-- The first two ways give each scalar its own divisor, so that an expression such as `a - b` changes too.
local RESCALINGS = {
  function(value, k) return divide(value, k + 1) end,
  function(value, k, n) return divide(value, n - k + 2) end,
  function() return 1 end,
}

---A copy of a launch's plan with other scalars, or nil where the kernel has no scalar.
---@param base cldrive.Launch
---@param rescale fun(value: number, k: integer, n: integer): number
---@return cldrive.Plan?
local function rescaled(base, rescale)
  local plan = plans.copy(base.plan) --[[@as cldrive.Plan]]
  local positions = {}
  for position, recipe in ipairs(plan.args) do
    if recipe.kind == "value" then table.insert(positions, position) end
  end
  if not positions[1] then return nil end

  for k, position in ipairs(positions) do
    local recipe = plan.args[position]
    local value = tonumber(base.inputs[position][1]) or recipes.constant(recipe)
    if type(value) ~= "number" then value = 0 end
    recipe.values = { rescale(value, k, #positions) }
    recipe.generator, recipe.file = nil, nil
  end
  return plan
end

---Says whether two runs wrote different results, given the bytes of one block before and after each of them.
---`size` is that of an element.
---@alias cldrive.WriteTest
---| fun(before1: string, after1: string, before2: string, after2: string, size: integer): boolean

---True if the runs left different values in a byte that at least one of them changed. This compares bytes, because a
---kernel may write only one field of each element.
---@type cldrive.WriteTest
local function differ_where_either_wrote(before1, after1, before2, after2)
  for at = 1, #after1 do
    local byte1, byte2 = after1:byte(at), after2:byte(at)
    if byte1 ~= byte2 and (byte1 ~= before1:byte(at) or byte2 ~= before2:byte(at)) then return true end
  end
  return false
end

---True if the runs left different values in an element that both of them changed. This is the test for smaller
---scalars: a smaller bound makes a kernel write fewer elements, but that does not make its results different.
---@type cldrive.WriteTest
local function differ_where_both_wrote(before1, after1, before2, after2, size)
  for first = 1, #after1, size do
    local last = first + size - 1
    local element1, element2 = after1:sub(first, last), after2:sub(first, last)
    if element1 ~= element2 and element1 ~= before1:sub(first, last) and element2 ~= before2:sub(first, last) then
      return true
    end
  end
  return false
end

---Applies a test to one argument of two runs, a block at a time.
---@param first cldrive.Launch
---@param second cldrive.Launch
---@param position integer
---@param test cldrive.WriteTest
---@return boolean
local function writes_differ(first, second, position, test)
  local input1, output1 = first.inputs[position], first.outputs[position]
  local input2, output2 = second.inputs[position], second.outputs[position]
  if output1:changed(output2) == 0 then return false end
  if input1:changed(output1) == 0 and input2:changed(output2) == 0 then return false end

  for start = 1, #output1, BLOCK_ELEMENTS do
    local function block(array) return array:slice(start, math.min(start + BLOCK_ELEMENTS - 1, #array)):bytes() end
    local before1, after1, before2, after2 = block(input1), block(output1), block(input2), block(output2)
    local is_written = before1 ~= after1 or before2 ~= after2
    if is_written and after1 ~= after2 and test(before1, after1, before2, after2, output1.type.size) then
      return true
    end
  end
  return false
end

---Whether a run changed any of its arguments.
---@param result cldrive.Launch
---@return boolean
local function has_output(result)
  for position in pairs(result.reply.outputs) do
    if launch.changed(result, position) > 0 then return true end
  end
  return false
end

---Runs a launch's plan again, and fails if the results are not the same.
---@param built cldrive.Program
---@param settings cldrive.RunOptions
---@param first cldrive.Launch One that passed.
---@return cldrive.StepResult? failure
local function check_deterministic(built, settings, first)
  local plan = first.plan --[[@as cldrive.Plan]]
  for _ = 1, REPETITIONS do
    local again = launch.run(built, plan, settings)
    if not again.outputs then return again end

    for position, recipe in ipairs(plan.args) do
      local output = again.outputs[position]
      local difference = output and output:compare(first.outputs[position])
      if difference then
        return failure_of("NONDETERMINISTIC", "kernel %s left %s and then %s in %s[%d], from the same inputs",
          plan.kernel, difference.b_text, difference.a_text, recipe.name, difference.index - 1)
      end
    end
    launch.discard(again)
  end
  return nil
end

---A search for inputs that make a kernel write other results than in its first run.
---@class cldrive.InputSearch
---@field built cldrive.Program
---@field plan cldrive.Plan
---@field first cldrive.Launch The run of that plan.
---@field settings cldrive.RunOptions For the runs of the search.
---@field has_written boolean Whether any run so far has changed an argument.
local Search = {}
Search.__index = Search

---Runs a plan, and returns that run if its results differ from those of `base`. A run that fails is ignored, because
---the inputs that the search chooses may be invalid for a correct kernel.
---@param base cldrive.Launch
---@param plan cldrive.Plan
---@param test cldrive.WriteTest
---@return cldrive.Launch?
function Search:try(base, plan, test)
  local other = launch.run(self.built, plan, self.settings)
  if not other.outputs then return nil end

  self.has_written = self.has_written or has_output(other)
  for position in pairs(other.reply.outputs) do
    if writes_differ(base, other, position, test) then return other end
  end
  launch.discard(other)
  return nil
end

---Tries each of some contents in the buffers and images.
---@param contents (string|integer)[]
---@return cldrive.Launch?
function Search:try_contents(contents)
  for _, content in ipairs(contents) do
    local other = self:try(self.first, refilled(self.plan, content), differ_where_either_wrote)
    if other then return other end
  end
  return nil
end

---Tries smaller scalars, with the first run's buffers and then with buffers that hold UNLIKELY_RESULT.
---@return cldrive.Launch?
function Search:try_scalars()
  local bases = { self.first }
  local filled = launch.run(self.built, refilled(self.plan, UNLIKELY_RESULT), self.settings)
  if filled.outputs then table.insert(bases, filled) end

  for _, base in ipairs(bases) do
    for _, rescale in ipairs(RESCALINGS) do
      local plan = rescaled(base, rescale)
      local other = plan and self:try(base, plan, differ_where_both_wrote)
      if other then return other end
    end
  end
  return nil
end

---Runs a plan again, and then with other inputs.
---@param built cldrive.Program
---@param plan cldrive.Plan
---@param settings cldrive.RunOptions
---@param first cldrive.Launch The plan's own run, which passed.
---@param seconds number How long that took.
---@return cldrive.StepResult? failure
function kernel_check.runs(built, plan, settings, first, seconds)
  local failure = check_deterministic(built, { timeout = settings.timeout, guard = settings.guard }, first)
  if failure then return failure end

  local timeout = built.seconds + GRACE_SECONDS + SLOWDOWN * seconds
  if settings.timeout and settings.timeout ~= 0 then timeout = math.min(timeout, settings.timeout) end
  local search = setmetatable({ built = built, plan = plan, first = first, settings = { timeout = timeout },
    has_written = has_output(first) }, Search)

  local other = search:try_contents(GENERATORS) or search:try_scalars()
  if not other and search.has_written then other = search:try_contents(EXTREMES) end

  -- Other results show a dependence on the inputs only if the kernel gives them every time.
  if other then return check_deterministic(built, search.settings, other) end
  if not search.has_written then
    return failure_of("NO_OUTPUT", "kernel %s changed none of its arguments", plan.kernel)
  end
  return failure_of("INPUT_INSENSITIVE", "kernel %s wrote the same results whatever its inputs were", plan.kernel)
end

return kernel_check
