-- What to try next from a result: the changes that might mend its fault or its race, or reach a branch that it missed.
-- The roles tell which knobs matter to a line, and the values that its comparisons met tell how far to turn them.
local List = require "cldrive.internal.fit.moves.list"
local mending = require "cldrive.internal.fit.moves.mending"
local reaching = require "cldrive.internal.fit.moves.reaching"
local results = require "cldrive.internal.fit.results"

local moves = { LESS_WORK = mending.LESS_WORK, MOST_ITEMS = List.MOST_ITEMS, branch = reaching.branch,
  lightest = mending.lightest }

---Returns the moves from a result, the likeliest first.
---@param space cldrive.fit.Space
---@param result cldrive.fit.Result
---@return cldrive.fit.Move[]
function moves.from(space, result)
  local list = List.create(space, result)
  local fault, finding, counts = result.fault, result.trial.finding, result.trial.counts

  list.delays_growth = fault ~= nil or finding ~= nil or result.local_flaw ~= nil
  if results.heaviness(result) > 1 or (fault and fault.kind == "endless_loop") then mending.lighten(list) end
  if fault then
    list.aim = ("%s at %s"):format(fault.kind, fault.line)
    mending.fault(list, fault)
  elseif finding then
    list.aim = ("race at %s"):format(finding.line)
    mending.race(list, finding)
  else
    list.keeps_size = space.is_size_given and result.rank == results.SOUND and result.is_busy
    if result.local_flaw then mending.local_flaw(list) end
    list.delays_growth = false
    if counts then reaching.branches(list, counts) end
    if not result.is_busy then reaching.output(list) end
  end

  table.sort(list.moves, function(a, b) return a.order < b.order end)
  return list.moves
end

return moves
