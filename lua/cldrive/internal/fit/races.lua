-- Tells inputs that mend a race from inputs that only hide it.
--
-- A race can be the inputs' fault, as when a pitch is so small that rows overlap. But any race also goes away if few
-- enough work-items get to it. So a plan without races is compared with each race that the search has seen: it must
-- still do the work that raced.
local merge = require("cldrive.internal.options").merge
local sizes = require "cldrive.internal.plan.sizes"

---A race that the search has seen.
---@class cldrive.fit.Race
---@field finding opencl.Finding
---@field plan cldrive.Plan
---@field is_avoidable? boolean Whether a sound plan was known before it.
---@field reads_unset boolean Whether its plan read local memory that was never written.
---@field written_local_bytes number
---@field global_accesses integer
---@field index_numbers cldrive.fit.NumberKnob[]
---@field runs table<string, integer> How often each access on its two lines ran.

local races = {}

-- Groups of fewer work-items than this can be free of races by chance.
races.LEAST_GROUP = 16
-- The share of a racing access's runs that must remain: where local memory passes values on, and elsewhere.
local LOCAL_SHARE, FAIR_SHARE = 0.7, 0.25
-- An access that each work-item makes this often can race with its own next iteration. More runs show nothing new.
local ENOUGH_RUNS = 2
-- A work-item that makes this many accesses to global memory does real work.
local ENOUGH_ACCESSES = 4

---@param counts opencl.Counts
---@param finding opencl.Finding
---@return table<string, integer>
local function runs_at(counts, finding)
  local runs, numbers = {}, {}
  for _, access in ipairs(counts.accesses) do
    if access.line == finding.line or access.line == finding.other_line then
      local kind = ("%d %s %s "):format(access.line, access.space, access.write)
      numbers[kind] = (numbers[kind] or 0) + 1
      if access.space == finding.space then runs[kind .. numbers[kind]] = access.runs end
    end
  end
  return runs
end

local function global_accesses(counts)
  local runs = 0
  for _, access in ipairs(counts.accesses) do
    if access.space == "global" then runs = runs + access.runs end
  end
  return runs
end

---The bytes from the first to the last that a run wrote in each piece of local memory, for each work-item of a group.
local function written_local_bytes(result)
  local bytes = 0
  local function add(range)
    if range.written then bytes = bytes + range.written[2] - range.written[1] end
  end

  for _, range in ipairs(result.trial.counts.local_ranges) do add(range) end
  for _, range in ipairs(result.trial.counts.ranges) do
    if result.plan.args[range.argument].kind == "local" then add(range) end
  end
  return bytes / sizes.product(result.plan.lsize)
end

---The integer scalars that the indexes on a race's lines depend on.
---@return cldrive.fit.NumberKnob[]
local function index_numbers(space, finding)
  local found = {}
  for _, knob in ipairs(races.related_knobs(space, finding)) do
    if knob.kind == "number" then
      ---@cast knob cldrive.fit.NumberKnob
      if not knob.is_float then table.insert(found, knob) end
    end
  end
  return found
end

---The knobs that the indexes on a race's lines depend on.
---@param space cldrive.fit.Space
---@param finding opencl.Finding
---@return cldrive.fit.Knob[]
function races.related_knobs(space, finding)
  local accesses = space.roles.accesses
  return space:knobs_of(merge(accesses[finding.line] or {}, accesses[finding.other_line] or {}))
end

---@param space cldrive.fit.Space
---@param result cldrive.fit.Result One that races.
---@return cldrive.fit.Race
function races.of(space, result)
  local finding = result.trial.finding --[[@as opencl.Finding]]
  local counts = result.trial.counts --[[@as opencl.Counts]]
  return { finding = finding, plan = result.plan, global_accesses = global_accesses(counts),
    runs = runs_at(counts, finding), index_numbers = index_numbers(space, finding),
    reads_unset = result.local_flaw == "unset", written_local_bytes = written_local_bytes(result) }
end

---In `tile[(id + distance) % size]`, some distances make each work-item read only what it wrote itself. A number that
---mends an overlap differs from those in that more memory is written.
local function may_read_own_writes(race, result)
  if written_local_bytes(result) > race.written_local_bytes then return false end

  for _, knob in ipairs(race.index_numbers) do
    local value, is_distance = knob.value(result.plan), knob.roles.offset and knob.roles.offset.is_local
    if value ~= knob.value(race.plan) and (value == 0 or is_distance) then return true end
  end
  return false
end

---In local memory, each work-item must make the racing accesses about as often as before.
local function keeps_local_work(race, result)
  -- Work-items that read past each other do not race.
  if result.local_flaw == "unset" and not race.reads_unset then return false end

  local is_overlap = race.finding.write and race.finding.other_write
  if not is_overlap and may_read_own_writes(race, result) then return false end

  -- Where writes overlapped, a group of another shape may share them out differently.
  local share = is_overlap and FAIR_SHARE or LOCAL_SHARE
  local old_items, items = sizes.product(race.plan.gsize), sizes.product(result.plan.gsize)
  local old_groups, groups = old_items // sizes.product(race.plan.lsize), items // sizes.product(result.plan.lsize)
  local runs = runs_at(result.trial.counts, race.finding)
  for site, old_runs in pairs(race.runs) do
    if (runs[site] or 0) / items < math.min(share * old_runs / old_items, ENOUGH_RUNS) then return false end

    -- A single busy work-item is a fair share of a small group, but has none to race with.
    if (runs[site] or 0) / groups < FAIR_SHARE * math.min(old_runs / old_groups, races.LEAST_GROUP) then
      return false
    end
  end
  return true
end

---In global memory, each group must make them as often as before, or in a fair share of its work-items, and the
---launch must not be nearly idle. A kernel that changes many elements in another way does real work too.
local function keeps_global_work(race, result)
  local items, group = sizes.product(result.plan.gsize), sizes.product(result.plan.lsize)
  if result.changed >= math.max(races.LEAST_GROUP, FAIR_SHARE * items) then return true end

  local old_accesses = math.min(race.global_accesses / sizes.product(race.plan.gsize), ENOUGH_ACCESSES)
  if global_accesses(result.trial.counts) / items < FAIR_SHARE * old_accesses then return false end

  local old_groups = sizes.product(race.plan.gsize) // sizes.product(race.plan.lsize)
  local runs = runs_at(result.trial.counts, race.finding)
  for site, old_runs in pairs(race.runs) do
    local runs_in_group = (runs[site] or 0) / (items // group)
    if runs_in_group < math.min(old_runs / old_groups, FAIR_SHARE * group) then return false end
  end
  return true
end

local function reaches(race, result)
  local runs = runs_at(result.trial.counts, race.finding)
  for site, old_runs in pairs(race.runs) do
    if old_runs > 0 and runs[site] == 0 then return false end
  end
  return true
end

---Whether a plan may lack a race in local memory only because the search has cut a loop short. The race must have
---shown with loops that are no longer than those of the first guess, since longer ones may be the cause of it.
---@param space cldrive.fit.Space
---@param race cldrive.fit.Race
---@param plan cldrive.Plan
---@param first cldrive.Plan The first guess.
---@return boolean
function races.is_cut_short(space, race, plan, first)
  if race.finding.space ~= "local" or (race.finding.write and race.finding.other_write) then return false end

  local is_shorter = false
  for _, knob in ipairs(space.knobs) do
    ---@cast knob cldrive.fit.NumberKnob
    if knob.kind == "number" and knob.roles.span then
      local racing = knob.value(race.plan)
      if racing > knob.value(first) then return false end
      if knob.value(plan) < racing then is_shorter = true end
    end
  end
  return is_shorter
end

---Whether a plan is free of a race only because it does too little of the work that raced.
---@param race cldrive.fit.Race
---@param result cldrive.fit.Result One without a race.
---@return boolean
function races.is_hidden(race, result)
  -- A kernel that does real work without the racing code need not run it. The user is told of such a race.
  if race.is_avoidable and not reaches(race, result) then return false end

  if sizes.product(result.plan.lsize) < math.min(races.LEAST_GROUP, sizes.product(race.plan.lsize)) then return true end
  if race.finding.space == "local" then return not keeps_local_work(race, result) end
  return not keeps_global_work(race, result)
end

return races
