-- A best-first search over plans. It keeps the results that may lead somewhere, and each step makes one move from the
-- most promising of them. A result loses promise with each move that is made from it.
--
-- The budget is counted in work and not in time, so that the choices are the same on every run.
local Space = require "cldrive.internal.fit.space"
local merge = require("cldrive.internal.options").merge
local moves = require "cldrive.internal.fit.moves"
local races = require "cldrive.internal.fit.races"
local results = require "cldrive.internal.fit.results"
local sizes = require "cldrive.internal.plan.sizes"
local sizing = require "cldrive.internal.fit.sizing"

---A result that moves are made from.
---@class cldrive.fit.Lead
---@field result cldrive.fit.Result
---@field promise number
---@field moves? cldrive.fit.Move[] Made when they are first needed.
---@field next integer The first of them that has not been looked at.
---@field postponed cldrive.fit.Move[] Those that had already failed from another result.
---@field steps integer How many moves have been made from it.

---@class cldrive.fit.SearchOptions
---@field is_checked boolean
---@field guards_images? boolean Whether each checked run that ends is followed by a plain one between guard pages.
---@field shrunk? integer To search on a small launch in place of the user's large one; see `Space:plan`.
---@field accepts? fun(result: cldrive.fit.Result): boolean The search stops when its best result is one of these.
---@field evaluate? fun(search: cldrive.fit.Search, point: cldrive.fit.Point, plan: cldrive.Plan): cldrive.fit.Result
---To use in place of `Search:run`.
---@field has_high_limits? boolean
---@field clock cldrive.fit.Clock

---@class cldrive.fit.Search: cldrive.fit.SearchOptions
---@field space cldrive.fit.Space
---@field first cldrive.Plan The first guess.
---@field best cldrive.fit.Result
---@field busiest_race? cldrive.fit.Result Of the plans that race, that which reaches most.
---@field capped? cldrive.fit.Result The best result that failed only by a limit that can be raised.
---@field leads cldrive.fit.Lead[]
---@field seen_races cldrive.fit.Race[] The first on each pair of lines, and the first that is not avoidable.
---@field sound cldrive.fit.Result[] Those that were sound when they were found.
---@field tried table<string, true> The keys of the plans that have run.
---@field failed table<string, true> The names of moves that did not help, and the aims that are not worth another.
---@field reached table<string, true> The branches that some plan has taken.
---@field promises table<string, number> The most promise that a result with each kind of trouble has had.
---@field spent number The work so far, in small runs.
---@field progress number What was spent when the search last found something.
---@field random integer
local Search = {}
Search.__index = Search

-- ---- The budget. Its unit is one run of a small kernel. ----

local BUDGET = 900
-- How long the search goes on without finding anything, where it has a sound plan and where it has none.
local PATIENCE, DESPERATE_PATIENCE = 150, 300
-- It stops sooner if no guided move is left, and sooner still if only more output is to be gained.
local UNGUIDED_PATIENCE, OUTPUT_PATIENCE = 70, 30
-- It goes on this much longer for each branch that is missed.
local PATIENCE_FOR_BRANCH = 8
local BYTES_IN_UNIT = 1 << 19
-- Oclgrind runs a checked kernel about this many times slower than a CPU.
local SIMULATOR_SLOWDOWN = 200
local UNCHECKED_COST = 10
-- These take a new worker, which has to build again.
local RESTART_COSTS = { CRASH = 150, TIMEOUT = BUDGET / 2, CL_ERROR = 150 }

-- Most plans that need more than these limits are bad ones, so the limits are raised only if nothing else works.
-- Those on iterations are shared out among the work-items.
local LOW_ITERATIONS, HIGH_ITERATIONS = 1 << 18, 1 << 21
local LEAST_ITERATIONS_EACH, USUAL_ITERATIONS_EACH = 256, 4096
local LOW_BYTES, LOW_BYTES_EACH = 4 << 20, 64

-- ---- Promise. Its unit is that of a score. ----

local RANK_PENALTIES = { [results.FAULTY] = 0.12, [results.IDLE] = 0.1, [results.EVASIVE] = 0.3,
  [results.RACY] = 0.04, [results.SOUND] = 0 }
local DISTANCE_PENALTY, DEPTH_PENALTY, HEAVINESS_PENALTY = 0.002, 0.002, 0.003
local STEP_PENALTY, UNGUIDED_PENALTY = 0.002, 0.006
local NOVELTY_BONUS = 0.01

---@param plan cldrive.Plan
---@param trial cldrive.Trial
---@return number
function Search:cost(plan, trial)
  local runner, bytes = self.space.runner, 0
  for position, recipe in ipairs(plan.args) do
    if recipe.kind ~= "local" then bytes = bytes + (recipe.count or 0) * sizes.element(runner.kernel.args[position]) end
  end
  if not trial.counts then return (RESTART_COSTS[trial.outcome] or UNCHECKED_COST) + bytes / BYTES_IN_UNIT end

  local work = results.work(plan, trial.counts)
  if runner.is_simulated then work = work * SIMULATOR_SLOWDOWN end
  return 1 + work + bytes / BYTES_IN_UNIT
end

---@param plan cldrive.Plan
---@return integer iterations For one work-item.
---@return integer bytes For one buffer.
function Search:limits(plan)
  local items = sizes.product(plan.gsize)
  if self.has_high_limits then
    return math.max(USUAL_ITERATIONS_EACH, HIGH_ITERATIONS // items), sizing.most_bytes(plan)
  end

  local iterations = math.min(math.max(LEAST_ITERATIONS_EACH, LOW_ITERATIONS // items), USUAL_ITERATIONS_EACH)
  if self.evaluate then iterations = USUAL_ITERATIONS_EACH end
  return iterations, math.max(LOW_BYTES, LOW_BYTES_EACH * items)
end

---Runs a plan, with as many runs as its sizes take.
---@param point cldrive.fit.Point
---@param plan cldrive.Plan
---@param hints table<integer, integer>?
---@param is_checked boolean
---@return cldrive.fit.Result
function Search:run(point, plan, hints, is_checked)
  local iterations, most_bytes = self:limits(plan)
  local function try_build(sized, has_checks)
    local trial = self.clock:run(function(timeout)
      return self.space.runner.try(sized, { is_checked = has_checks, max_iterations = iterations, timeout = timeout })
    end)
    if has_checks == is_checked then self.spent = self.spent + self:cost(sized, trial) end
    return trial
  end
  local function try(sized)
    local trial = try_build(sized, is_checked)
    if not (is_checked and self.guards_images and results.has_ended(trial)) then return trial end

    local plain = try_build(sized, false)
    if plain.outcome == "PASS" then return trial end
    self.spent = self.spent + self:cost(sized, plain)
    return plain
  end
  local trial, needs, is_capped = sizing.run(self.space, plan,
    { try = try, is_checked = is_checked, most_bytes = most_bytes, hints = hints })

  local result = { point = point, plan = plan, trial = trial, needs = needs }
  results.judge(result, self.first, self.seen_races, self.space.runner)
  result.is_capped = result.fault ~= nil and (is_capped or result.fault.kind == "endless_loop")
  return result
end

---@param point cldrive.fit.Point
---@param plan cldrive.Plan
---@param hints table<integer, integer>?
---@return cldrive.fit.Result
function Search:result_of(point, plan, hints)
  if self.evaluate then return self:evaluate(point, plan) end
  return self:run(point, plan, hints, self.is_checked)
end

---Notes the branches that a run took, and returns whether any of them is new.
---@param counts opencl.Counts?
---@return boolean
function Search:note_branches(counts)
  local is_new = false
  for number, condition in ipairs(counts and counts.conditions or {}) do
    for outcome, times in ipairs(condition.taken) do
      local branch = times > 0 and moves.branch(number, outcome)
      if branch and not self.reached[branch] then self.reached[branch], is_new = true, true end
    end
  end
  return is_new
end

---Takes their rank from the results that seemed sound before a race showed, and that only hide it.
---@param race cldrive.fit.Race
function Search:demote(race)
  for _, result in ipairs(self.sound) do
    if races.is_hidden(race, result) then result.rank = results.EVASIVE end
  end
  for _, result in ipairs(self.sound) do
    if results.is_better(result, self.best) then self.best = result end
  end
end

---@param result cldrive.fit.Result
function Search:note_race(result)
  if not self.busiest_race or result.score > self.busiest_race.score then self.busiest_race = result end

  local race = races.of(self.space, result)
  race.is_avoidable = self.best ~= nil and self.best.rank == results.SOUND
  if race.is_avoidable and races.is_cut_short(self.space, race, self.best.plan, self.first) then
    race.is_avoidable = false
    self:demote(race)
  end

  for _, seen in ipairs(self.seen_races) do
    local is_same = seen.finding.line == race.finding.line and seen.finding.other_line == race.finding.other_line
    if is_same and (race.is_avoidable or not seen.is_avoidable) then return end
  end
  table.insert(self.seen_races, race)
end

---@param result cldrive.fit.Result
---@return number
function Search:promise(result)
  local promise = result.score - RANK_PENALTIES[result.rank] - HEAVINESS_PENALTY * results.heaviness(result)
  if result.fault then promise = promise - DISTANCE_PENALTY * math.log(1 + result.fault.distance, 2) end
  if result.rank == results.SOUND then return promise end

  for index, knob in ipairs(self.space.knobs) do
    if result.point[index] ~= knob.choices[1] then promise = promise - DEPTH_PENALTY end
  end
  return promise
end

---What is wrong with a result, as text that is the same for the same trouble.
local function trouble_of(result)
  local trouble = result.fault or result.trial.finding or {}
  return ("%d %s %s %s"):format(result.rank, trouble.kind, trouble.line, trouble.name)
end

---Takes a result in, and returns whether it is the best so far, or the best with its kind of trouble.
---@param result cldrive.fit.Result
---@return boolean
function Search:add(result)
  if result.rank == results.RACY then self:note_race(result) end
  if result.rank == results.SOUND then table.insert(self.sound, result) end
  if result.is_capped and (not self.capped or result.score > self.capped.score) then self.capped = result end

  local promise, trouble = self:promise(result), trouble_of(result)
  local is_best = not self.best or results.is_better(result, self.best)
  local has_new_branch = self:note_branches(result.trial.counts)
  local is_nearer = promise > (self.promises[trouble] or -math.huge) + DEPTH_PENALTY / 2
  if is_nearer then self.promises[trouble] = promise end

  -- Beside a sound plan, trouble is worth mending only where it would gain something.
  if self.best and self.best.rank == results.SOUND and result.score <= self.best.score then is_nearer = false end
  if is_best then self.best = result end
  if is_best or has_new_branch then self.progress = self.spent end

  if is_best or is_nearer or has_new_branch then
    if has_new_branch then promise = promise + NOVELTY_BONUS end
    table.insert(self.leads, { result = result, promise = promise, next = 1, postponed = {}, steps = 0 })
  end
  return is_best or is_nearer
end

---A number from 1 to `count`, from a generator that starts the same in each search.
function Search:draw(count)
  self.random = self.random * 6364136223846793005 + 1442695040888963407
  return (self.random >> 33) % count + 1
end

---Two or three moves at once, for what no single one achieves. The likelier moves are drawn more often.
---@param list cldrive.fit.Move[]
---@return cldrive.fit.Move
function Search:mixed_move(list)
  local changes = {}
  for _ = 1, 1 + self:draw(2) do changes = merge(changes, list[self:draw(self:draw(#list))].changes) end
  return { changes = changes, name = "mixed", aim = "mixed", order = math.huge, is_guided = false }
end

---The next move from a lead, or nil if it has none. Those that have not failed from another lead come first.
---@param lead cldrive.fit.Lead
---@return cldrive.fit.Move?
function Search:next_move(lead)
  lead.moves = lead.moves or moves.from(self.space, lead.result)
  local list = lead.moves --[[@as cldrive.fit.Move[] ]]
  if not list[1] then return nil end

  while list[lead.next] and (self.failed[list[lead.next].name] or self.failed[list[lead.next].aim]) do
    table.insert(lead.postponed, list[lead.next])
    lead.next = lead.next + 1
  end

  lead.steps = lead.steps + 1
  local move = list[lead.next]
  if move and (move.is_guided or lead.steps % 3 ~= 0) then
    lead.next = lead.next + 1
    return move
  end
  if lead.postponed[1] and lead.steps % 2 == 0 then
    return merge(table.remove(lead.postponed, 1), { is_guided = false })
  end
  return self:mixed_move(list)
end

---Whether a run took the branch that a move aimed at.
local function has_reached(result, move)
  local number, outcome = move.aim:match("^(%d+)/(%d+)$")
  local condition = result.trial.counts and result.trial.counts.conditions[tonumber(number)]
  return condition ~= nil and condition.taken[tonumber(outcome)] > 0
end

---Makes one move from the most promising lead.
function Search:step()
  local position = 1
  for other, lead in ipairs(self.leads) do
    if lead.promise > self.leads[position].promise then position = other end
  end
  local lead = self.leads[position]

  local move = self:next_move(lead)
  if not move then
    table.remove(self.leads, position)
    return
  end
  lead.promise = lead.promise - (move.is_guided and STEP_PENALTY or UNGUIDED_PENALTY)

  local point = merge(lead.result.point, move.changes)
  local plan = self.space:plan(point, self.shrunk)
  local key = Space.key(plan)
  local most_items = math.max(moves.MOST_ITEMS, sizes.product(self.first.gsize))
  if self.tried[key] or sizes.product(plan.gsize) > most_items then
    -- This costs a little too, so that a search with few plans ends.
    self.spent = self.spent + 0.25
    return
  end
  self.tried[key] = true

  local result = self:result_of(point, plan, lead.result.needs)
  if self:add(result) then return end
  self.failed[move.name] = true
  -- Any other way to turn a uniform condition round would lose what this one lost.
  if move.is_uniform and result.rank == results.SOUND and has_reached(result, move) then
    self.failed[move.aim] = true
  end
end

---The move that would be made next from the best result.
---@return cldrive.fit.Move?
function Search:upcoming_move()
  for _, lead in ipairs(self.leads) do
    if lead.result == self.best then
      lead.moves = lead.moves or moves.from(self.space, lead.result)
      return lead.moves[lead.next]
    end
  end
  return nil
end

function Search:is_done()
  local best, waited = self.best, self.spent - self.progress
  if not self.leads[1] or self.spent >= BUDGET or self.clock:is_up() then return true end
  if self.accepts and self.accepts(best) then return true end
  if best.rank < results.SOUND then return waited >= DESPERATE_PATIENCE end
  if best.local_flaw then return waited >= PATIENCE end

  local counts = best.trial.counts
  local missed = counts and counts.branches - counts.branches_taken or 0
  local move = self:upcoming_move()
  if missed == 0 and best.is_busy then return not move or move.aim ~= moves.LESS_WORK or waited >= PATIENCE end
  if missed == 0 then return waited >= OUTPUT_PATIENCE end

  local patience = move and move.is_guided and PATIENCE or UNGUIDED_PATIENCE
  return waited >= patience + PATIENCE_FOR_BRANCH * missed
end

---Turns each knob back to the first guess where that loses nothing. A search leaves many at odd values.
function Search:simplify()
  local changed = {}
  for index, knob in ipairs(self.space.knobs) do
    if self.best.point[index].name ~= knob.choices[1].name then table.insert(changed, index) end
  end
  if self.accepts or self.best.fault or #changed < 2 then return end

  local limit = self.spent + UNGUIDED_PATIENCE
  for _, index in ipairs(changed) do
    if self.spent >= limit or self.clock:is_up() then return end
    local point = merge(self.best.point, { [index] = self.space.knobs[index].choices[1] })
    local plan = self.space:plan(point, self.shrunk)
    if not self.tried[Space.key(plan)] then
      self.tried[Space.key(plan)] = true
      local result = self:result_of(point, plan, self.best.needs)
      if not results.is_better(self.best, result) then self.best = result end
    end
  end
end

---Where heavy runs have used up the budget and none stayed in bounds, starts again from the lightest plan.
function Search:restart_small()
  if self.best.rank > results.FAULTY or self.spent < DESPERATE_PATIENCE or self.clock:is_up() then return end

  local point = moves.lightest(self.space)
  local plan = self.space:plan(point, self.shrunk)
  if self.tried[Space.key(plan)] then return end
  self.tried[Space.key(plan)] = true

  self.spent = math.min(self.spent, BUDGET / 2)
  self.progress, self.leads, self.promises, self.failed = self.spent, {}, {}, {}
  self:add(self:result_of(point, plan))
  while not self:is_done() do self:step() end
end

---Tries the best plan that met a limit again with higher ones, if it may be better than the best that did not.
function Search:raise_limits()
  local capped = self.capped
  if not capped or self.clock:is_up() or (self.accepts and self.accepts(self.best)) then return end
  if self.best.rank > results.IDLE and capped.coverage <= self.best.coverage and not self.best.local_flaw then
    return
  end

  self.has_high_limits, self.spent = true, math.min(self.spent, BUDGET / 2)
  self.progress = self.spent
  local result = self:result_of(capped.point, self.space:plan(capped.point, self.shrunk), capped.needs)
  self.leads, self.promises = {}, {}
  if result.is_capped then
    self.capped = result
    return
  end

  self.capped = nil
  self:add(result)
  while not self:is_done() do self:step() end
end

---Runs the first plan of a search.
---@param space cldrive.fit.Space
---@param point cldrive.fit.Point
---@param options cldrive.fit.SearchOptions
---@param hints? table<integer, integer> About how many elements its pointer arguments need.
---@return cldrive.fit.Search
function Search.start(space, point, options, hints)
  local self = setmetatable(merge(options, { space = space, leads = {}, seen_races = {}, sound = {}, tried = {},
    failed = {}, reached = {}, promises = {}, spent = 0, progress = 0, random = 1 }), Search)
  ---@cast self cldrive.fit.Search
  self.first = space:plan(space:origin(), self.shrunk)

  local plan = space:plan(point, self.shrunk)
  self.tried[Space.key(plan)] = true
  self:add(self:result_of(point, plan, hints))
  return self
end

---Searches until nothing is left to gain, or the budget is spent.
function Search:finish()
  while not self:is_done() do self:step() end
  self:restart_small()
  self:raise_limits()
  self:simplify()
end

return Search
