-- What the user is told about a search.
local results = require "cldrive.internal.fit.results"
local sizes = require "cldrive.internal.plan.sizes"

local notes = {}

local function reached(best)
  local counts = best.trial.counts
  if not counts or counts.branches == 0 then return nil end

  local note = ("these inputs reach %d of %d branches"):format(counts.branches_taken, counts.branches)
  if not best.small_plan then return note end
  return ("%s, in a launch of %d work-items"):format(note, sizes.product(best.small_plan.gsize))
end

---A race is always told: that of the chosen inputs, or else one that they avoid by doing less.
local function race(best, busiest_race)
  if best.rank == results.RACY then
    return "found no inputs that do real work without a data race; with these, " .. best.trial.finding.message
  end
  if not busiest_race then return nil end

  local message = busiest_race.trial.finding.message
  if best.plan.gsize[1] == best.plan.lsize[1] and sizes.product(best.plan.gsize) == sizes.product(best.plan.lsize) then
    if sizes.product(busiest_race.plan.gsize) > sizes.product(busiest_race.plan.lsize) then
      return "the launch has one work-group, since with more there is a data race: " .. message
    end
  end

  local counts, racing = best.trial.counts, busiest_race.trial.counts
  if counts and racing.blocks_run > counts.blocks_run then
    return "other inputs reach more of the kernel, but have a data race: " .. message
  end
  return nil
end

local function missing_axes(plan, roles)
  local axes = 1
  for axis in pairs(roles.uses) do axes = math.max(axes, axis) end
  if not plan.fixed.gsize or axes <= plan.dimensions then return nil end
  return ("the kernel uses %d dimensions, but -g gives %d"):format(axes, plan.dimensions)
end

---@class cldrive.fit.Findings
---@field best cldrive.fit.Result
---@field busiest_race? cldrive.fit.Result
---@field unchecked_reason? string
---@field has_run_out? boolean

---@param found cldrive.fit.Findings
---@param roles cldrive.fit.Roles
---@return string[]
function notes.of(found, roles)
  local best, list = found.best, {}
  if found.unchecked_reason then
    table.insert(list, "--fit ran without checks, so it cannot see races, branches, or overruns of local and private "
      .. "memory: " .. found.unchecked_reason)
  end
  if found.has_run_out then
    table.insert(list, "--fit ran out of time, so another run may choose other inputs; a higher -t gives it more")
  end

  if best.rank == results.FAULTY then return list end
  if best.rank == results.IDLE then table.insert(list, "found no inputs with which the kernel changes an output") end
  if best.rank == results.EVASIVE then
    table.insert(list, "found only inputs with which too few work-items work together for a data race to show")
  end
  if best.rank == results.SOUND and best.local_flaw == "unset" then
    table.insert(list, "with these inputs the kernel reads local memory that it never wrote, so its outputs may vary")
  end
  list[#list + 1] = missing_axes(best.plan, roles)
  list[#list + 1] = race(best, found.busiest_race)
  list[#list + 1] = reached(best)
  return list
end

return notes
