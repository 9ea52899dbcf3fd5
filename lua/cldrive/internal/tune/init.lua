-- `cldrive tune`: searches for the fastest variant whose results are right.
--
-- kernel.lua searches a kernel's macros and sizes, and measure.lua anything that a Lua function can time. Both keep
-- their results in a search (search.lua), whose schedule asks a strategy (strategies/) what to try next.
local options = require "cldrive.internal.tune.options"
local searches = require "cldrive.internal.tune.search"

---@class cldrive.Variant
---@field number integer Its position among all the combinations, from 1.
---@field params table<string, cldrive.ParameterValue>
---@field args? table<string, string> If it passed: its value of each input that is an expression of the parameters.
---@field gsize? integer[] With as many numbers as the launch has dimensions.
---@field lsize? integer[]
---@field outcome cldrive.Outcome
---@field message string
---@field time_ns? integer The median time, if it passed.
---@field metrics? table<string, number> By name, if it passed.
---@field rounds_ns? integer[] For a leader, which is timed again: the median of each round, in rising order.
---@field tied? boolean For each leader but the best: true if its time is too close to the best's to tell them apart.

---What decided which variants are right.
---@alias cldrive.Verification
---| "reference" # The one that you chose.
---| "expect" # The known answers alone.
---| "majority" # More than half of the variants that gave results agree.
---| "no majority" # The largest group of variants that agree was taken, but it is half of them at most.
---| "inconclusive" # The reference changed nothing, is mostly NaN or infinite, or was the only variant with results.
---| "none" # `verify` was "none".

---@class cldrive.TuneResult
---@field format integer 1.
---@field device? string Nil with `measure`.
---@field parameters string[] Their names, in order.
---@field metrics string[] Their names, in order.
---@field best? cldrive.Variant Nil if none passed.
---@field variants cldrive.Variant[] The leaders by time, then the others that passed, then the failures.
---@field importance cldrive.Importance[] Which parameters mattered, the most important first.
---@field verification? cldrive.Verification Nil with `measure`, or if no variant ran to its end.
---@field winner_checked? boolean True if the best variant has run with bounds and races checked.
---@field reference? cldrive.Record A run whose results count as right, without its values. If a reference that you
---chose fails, no variant is tried.
---@field counts table<cldrive.Outcome, integer>
---@field resumed integer How many variants had a valid record in the resumed file.
---@field notes string[] What else the user should know.

local tune = {}

---@param given cldrive.TuneOptions
---@return cldrive.TuneResult
function tune.run(given)
  local settings = options.resolve(given)
  local search <close> = searches.create(settings)

  if settings.measure then
    require("cldrive.internal.tune.measure").run(search)
  else
    require("cldrive.internal.tune.kernel").run(search)
  end
  return search.result
end

return tune
