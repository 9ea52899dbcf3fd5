-- `--fit`: finds sizes and inputs with which a kernel stays in bounds, has no races, and reaches as many of its
-- branches as it can. The roles of the arguments in clang's tree give a first guess, and a search improves it by
-- running the checked, counting build.
local Clock = require "cldrive.internal.fit.clock"
local Roles = require "cldrive.internal.fit.roles"
local Search = require "cldrive.internal.fit.search"
local Space = require "cldrive.internal.fit.space"
local large = require "cldrive.internal.fit.large"
local notes = require "cldrive.internal.fit.notes"
local results = require "cldrive.internal.fit.results"
local sizes = require "cldrive.internal.plan.sizes"
local tree = require "cldrive.internal.fit.tree"
local walk = require "cldrive.internal.fit.walk"

local fit = {}

-- The search for a launch with more work-items than this is made on a smaller one.
local LARGE_LAUNCH, LARGE_SIMULATED_LAUNCH = 4096, 1024

-- A listing is divided into functions once, for all kernels of its program.
local functions_of = setmetatable({}, { __mode = "k" })

---@param runner cldrive.TrialRunner
---@return cldrive.fit.Roles
local function find_roles(runner)
  local functions = functions_of[runner.listing] or tree.functions(runner.listing.text)
  functions_of[runner.listing] = functions

  if not functions[runner.kernel.name] then return Roles.unknown(runner.text) end
  return walk.find_roles(functions, runner.kernel)
end

---Whether a first run may have failed because of the checks, as when the driver refuses the kernel with them.
---@param trial cldrive.Trial
---@return boolean
local function lacks_checks(trial)
  if not trial.error then return false end
  return trial.error.kind ~= "timeout" or trial.error.in_compiler == true
end

---Whether the plain build reads outside of an image with a search's best plan, which the checked build may hide.
---@param search cldrive.fit.Search
---@return boolean
local function overruns_image(search)
  local runner, reads_image = search.space.runner, false
  for _, parameter in ipairs(runner.kernel.args) do
    if parameter.kind == "image" and parameter.access ~= "write_only" then reads_image = true end
  end
  if not reads_image or not runner.clamps_image_reads or search.best.fault or search.clock:is_up() then return false end

  local trial = search.clock:run(function(timeout)
    return runner.try(search.best.plan, { is_checked = false, timeout = timeout })
  end)
  return trial.outcome == "OUT_OF_BOUNDS" or trial.outcome == "CRASH"
end

---Searches with checks if they can be had, and between guard pages if not.
---@return cldrive.fit.Search search
---@return string? unchecked_reason
local function first_search(space, clock, shrunk)
  local reason = space.runner.unchecked_reason
  if not reason then
    local search = Search.start(space, space:origin(), { is_checked = true, clock = clock, shrunk = shrunk })
    if not lacks_checks(search.best.trial) then
      search:finish()
      if overruns_image(search) then
        search = Search.start(space, space:origin(),
          { is_checked = true, guards_images = true, clock = clock, shrunk = shrunk })
        search:finish()
      end
      return search, nil
    end
    reason = search.best.trial.message
  end

  local search = Search.start(space, space:origin(), { is_checked = false, clock = clock, shrunk = shrunk })
  search:finish()
  return search, reason
end

---A loop that is too long for the checked build may still end. Returns a search of one run of the plain build.
---@param search cldrive.fit.Search
---@return cldrive.fit.Search?
local function try_long_loop(search)
  local capped = search.capped
  if search.best.rank > results.IDLE or not capped or capped.trial.outcome ~= "TIMEOUT" then return nil end
  return Search.start(search.space, capped.point, { is_checked = false, clock = search.clock, shrunk = search.shrunk },
    capped.needs)
end

---@param space cldrive.fit.Space
---@param clock cldrive.fit.Clock
---@return cldrive.fit.Findings
local function find(space, clock)
  local most_items = space.runner.is_simulated and LARGE_SIMULATED_LAUNCH or LARGE_LAUNCH
  local is_large = space.is_size_given and sizes.product(space:plan(space:origin()).gsize) > most_items
  local search, unchecked_reason = first_search(space, clock, is_large and 1 or nil)
  local busiest_race = search.busiest_race

  local plain = try_long_loop(search)
  if plain and plain.best.rank > search.best.rank then
    search, unchecked_reason = plain, "its loops take too long with them"
  elseif plain and plain.best.trial.outcome == "TIMEOUT" and search.best.trial.outcome == "TIMEOUT" then
    local fault = search.best.fault --[[@as cldrive.fit.Fault]]
    local ending = "does not leave this loop, and " .. plain.best.trial.message
    fault.message = fault.message:gsub("was stopped in this loop.*", ending)
  end

  if is_large and search.best.rank > results.FAULTY then search = large.search(search) end
  return { best = search.best, busiest_race = busiest_race, unchecked_reason = unchecked_reason,
    has_run_out = clock.has_run_out }
end

---Changes what the user left open in a plan.
---@param plan cldrive.Plan
---@param runner cldrive.TrialRunner
---@return cldrive.Plan? fitted Nil where every plan that was tried failed.
---@return string[] notes What the user should know.
---@return cldrive.StepResult? failure Where the plan as it came should not be run instead, as it may never end.
function fit.search(plan, runner)
  local roles = find_roles(runner)
  local found = find(Space.create(plan, runner, roles), Clock.create(runner.settings.timeout, runner.started))
  local best, list = found.best, notes.of(found, roles)
  if not best.fault then return best.plan, list end

  local note = "found no inputs that fit; with the most promising ones, " .. best.fault.message
  if best.trial.outcome == "TIMEOUT" then
    return nil, {}, { outcome = "TIMEOUT", message = note .. "; if the kernel needs longer, give a higher -t" }
  end

  table.insert(list, note)
  return nil, list
end

return fit
