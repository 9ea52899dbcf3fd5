-- What the specs of searches share.
local cldrive = require "cldrive"
local drivers = require "spec.support.drivers"
local merge = require("cldrive.internal.options").merge

local tune = {}

-- Searches a source in this process, as quickly as possible unless the options say otherwise.
function tune.run(source, options)
  return cldrive.tune(merge({ source = source, platform = drivers.quick_platform, runs = 1, leaders = 0, jobs = 1,
    check_winner = false, size = 8, gsize = 8 }, options))
end

-- The outcome of each variant, in the order of their values.
function tune.outcomes(result)
  local variants = table.move(result.variants, 1, #result.variants, 1, {})
  table.sort(variants, function(a, b) return a.number < b.number end)

  local outcomes = {}
  for position, variant in ipairs(variants) do outcomes[position] = variant.outcome end
  return table.concat(outcomes, " ")
end

-- The message of the variant that has this number.
function tune.message(result, number)
  for _, variant in ipairs(result.variants) do
    if variant.number == number then return variant.message end
  end
end

function tune.notes(result) return table.concat(result.notes, "\n") end

return tune
