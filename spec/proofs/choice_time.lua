-- Measures the CPU time that a guided search takes to choose a variant, in spaces of a million variants or more.
local cldrive = require "cldrive"

local BUDGET = 300
local MS_PER_SECOND = 1000

local SPACES = {
  { name = "6 parameters of 10 values", count = 6, values = "1..10" },
  { name = "2 parameters of 1,000 values", count = 2, values = "1..1000" },
  { name = "20 parameters of 2 values", count = 20, values = "0,1" },
  { name = "9 parameters of 10 values, one in 1,000 allowed", count = 9, values = "1..10",
    constraints = { "P1 == P2", "P3 == P4", "P5 == P6" } },
}

---A rugged function of all the parameters.
local function seconds_of(params, count)
  local seconds = 1
  for number = 1, count do
    local value = params["P" .. number]
    seconds = seconds + (7 * value + number) % 11 / 11 + math.abs(value - 3) / 100
  end
  return seconds
end

---Returns the mean and the longest time between two calls of `measure`, or before the first.
local function time_choices(space)
  local params = {}
  for number = 1, space.count do params[number] = ("P%d=%s"):format(number, space.values) end

  local sum, longest, previous = 0, 0, os.clock()
  local function measure(variant)
    local elapsed = os.clock() - previous
    sum, longest, previous = sum + elapsed, math.max(longest, elapsed), os.clock()
    return seconds_of(variant, space.count)
  end
  cldrive.tune { params = params, constraints = space.constraints, measure = measure, budget = BUDGET,
    progress = false }
  return sum / BUDGET, longest
end

print("   mean  longest")
for _, space in ipairs(SPACES) do
  local mean, longest = time_choices(space)
  print(("%4.1f ms  %4.1f ms  %s"):format(mean * MS_PER_SECOND, longest * MS_PER_SECOND, space.name))
end
