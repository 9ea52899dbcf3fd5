-- Counts how often each claim of a proof holds, and prints the cases where it does not.
local tally = {}

local claims = {}

function tally.count(claim, holds, case, detail)
  if not claims[claim] then
    claims[claim] = { held = 0, all = 0 }
    table.insert(claims, claim)
  end

  claims[claim].all = claims[claim].all + 1
  if holds then
    claims[claim].held = claims[claim].held + 1
  else
    print(("not %s: %s: %s"):format(claim, case, detail))
  end
end

function tally.print()
  for _, claim in ipairs(claims) do
    local held, all = claims[claim].held, claims[claim].all
    print(("%4d of %4d (%5.1f%%) %s"):format(held, all, 100 * held / all, claim))
  end
end

return tally
