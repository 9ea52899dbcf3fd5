-- Compares the results of answers by value, and finds the majority.
local mismatch = require "cldrive.internal.record.mismatch"
local recipes = require "cldrive.internal.plan.recipe"

local results = {}

-- OpenCL allows its functions errors of up to 16 ULP, and a kernel adds up several.
local DEFAULT_ULP, DEFAULT_HALF_ULP = 128, 4
-- A difference of large numbers has their error, however small it is itself. So an error also passes if it is within
-- the same number of ULP of a typical result. These are the sizes of one ULP, relative to a number.
local EPSILONS = { half = 2 ^ -11, float = 2 ^ -24, double = 2 ^ -53 }
-- A device may flush numbers below this to zero, unless they are doubles.
local SMALLEST_NORMAL_FLOAT = 2 ^ -126
local MAX_SAMPLES = 1024

---The median magnitude of some of the finite numbers other than zero that a kernel has written, or else 0.
---@param output opencl.Array
---@param input opencl.Array?
local function typical_magnitude(output, input)
  local scalar = output.type.scalar --[[@as string]]
  local after <close> = output:as(scalar)
  local before <close> = input and input:as(scalar)

  local magnitudes = {}
  for index = 1, #after, #after // MAX_SAMPLES | 1 do
    local magnitude = math.abs(after[index])
    local is_written = not before or before[index] ~= after[index]
    if is_written and magnitude > 0 and magnitude < math.huge then table.insert(magnitudes, magnitude) end
  end
  table.sort(magnitudes)
  return magnitudes[(#magnitudes + 1) // 2] or 0
end

---The tolerance for one argument of an answer that passed: the user's, or else the default.
---@param answer cldrive.Answer
---@param position integer
---@return cldrive.Tolerances
function results.tolerance(answer, position)
  local settings = answer.voter.settings --[[@as cldrive.Tolerances]]
  if settings.ulp or settings.rtol or settings.atol then
    return { ulp = settings.ulp, rtol = settings.rtol, atol = settings.atol }
  end

  local record = answer.record --[[@as cldrive.Record]]
  local output = record.args[position].values --[[@as opencl.Array]]
  local scalar = output.type.scalar
  if not scalar then return { ulp = DEFAULT_ULP, atol = SMALLEST_NORMAL_FLOAT } end
  if not EPSILONS[scalar] then return {} end

  local plan, ulp = record.plan, scalar == "half" and DEFAULT_HALF_ULP or DEFAULT_ULP
  local input = recipes.array(plan.args[position], answer.voter:kernel(plan.kernel).args[position], plan.seed, position)
  local absolute = ulp * EPSILONS[scalar] * typical_magnitude(output, input)
  if scalar == "float" then absolute = math.max(absolute, SMALLEST_NORMAL_FLOAT) end
  return { ulp = ulp, atol = absolute }
end

---Returns an entry for each argument in which an answer's results are beyond the tolerance of a reference's.
---@param answer cldrive.Answer
---@param reference cldrive.Answer
---@return cldrive.Mismatch[]
function results.mismatches(answer, reference)
  local labels, found = { answer.voter.configuration.label, reference.voter.configuration.label }, {}
  for position, arg in ipairs(answer.record.args) do
    local expected = reference.record.args[position]
    if arg.digest ~= expected.digest then
      found[#found + 1] = mismatch.find(arg, expected.values --[[@as opencl.Array]],
        results.tolerance(reference, position), labels)
    end
  end
  return found
end

---Finds the answer that the most others agree with, and gives each of the rest its `mismatches` and the vote "differs".
---Agreement within a tolerance is not transitive, so each answer is tried as the centre.
---@param passed cldrive.Answer[] At least one.
---@return cldrive.Answer[] agreeing The centre comes first.
---@return cldrive.Answer[] differing
function results.split(passed)
  local best, best_mismatches
  for _, centre in ipairs(passed) do
    local agreeing, mismatches = { centre }, {}
    for _, answer in ipairs(passed) do
      if answer ~= centre then
        local found = results.mismatches(answer, centre)
        if found[1] then mismatches[answer] = found else table.insert(agreeing, answer) end
      end
    end

    if not best or #agreeing > #best then best, best_mismatches = agreeing, mismatches end
    if #best == #passed then break end
  end

  local differing = {}
  for _, answer in ipairs(passed) do
    answer.mismatches = best_mismatches[answer]
    if answer.mismatches then
      answer.vote = "differs"
      table.insert(differing, answer)
    end
  end
  return best, differing
end

return results
