-- The options of a search, and their defaults.
local check = require "opencl.check"
local journal = require "cldrive.internal.jobs.journal"
local operand = require "cldrive.internal.replay.operand"
local options = require "cldrive.internal.options"
local paired_run = require "cldrive.internal.compare.paired_run"
local pool = require "cldrive.internal.jobs.pool"
local progress = require "cldrive.internal.jobs.progress"
local space = require "cldrive.internal.tune.space"
local strategies = require "cldrive.internal.tune.strategies"

---What `cldrive.tune` takes: the options of a run, and these. Without a tolerance, `rtol` is 1e-5.
---@class cldrive.TuneOptions: cldrive.RunOptions, cldrive.Tolerances

local tune = {}

-- Variants often add floats in different orders, so by default their results need not be exactly equal.
local DEFAULT_RTOL = 1e-5

-- The options that a search with `measure` takes. The others are about a kernel.
local GOES_WITH_MEASURE = { measure = true, params = true, constraints = true, search = true, budget = true,
  time_budget = true, seed = true, leaders = true, metrics = true, output = true, resume = true, progress = true }

---Returns a single run's option with some of its attributes replaced.
local function changed(name, changes) return options.merge(options.find(options.run, name), changes) end

---@type cldrive.Option[]
tune.rows = options.join({
  { name = "params", flags = "--param", kind = "parameters", value = "NAME=VALUES", group = "Search",
    help = "a macro and its values: 4,8,16 or a range such as 1..5, 0..12+4 or 4..64*2",
    doc = 'the macros to vary: `{ TILE = { 4, 8, 16 } }` or `{ "TILE=4..16*2" }`', resume = "elsewhere" },
  { name = "constraints", flags = "--constraint", kind = "conditions", value = "EXPR", group = "Search",
    help = "try only the variants for which this C expression of the parameters holds",
    doc = "try only the variants for which these hold: C expressions of the parameters, or functions of their table",
    resume = "ignored" },
  { name = "measure", kind = "callback", type = "fun(params: table): number?, string?",
    help = "in place of a kernel: runs a variant, and returns its time in seconds, or nil and why it failed",
    resume = "ignored" },
  { name = "search", flags = "--search", kind = "choice", choices = check.keys(strategies), group = "Search",
    help = "how to choose the variants (default: guided with a budget, else exhaustive)", resume = "ignored" },
  { name = "budget", flags = "--budget", kind = "integer", value = "N", min = 1, max = space.MAX_VARIANTS,
    group = "Search", help = "try at most N variants", resume = "ignored" },
  { name = "time_budget", flags = "--time-budget", kind = "amount", value = "SECONDS", group = "Search",
    help = "start no variant after this long", resume = "ignored" },
  { name = "leaders", flags = "--leaders", kind = "integer", value = "N", max = 100, default = 5, group = "Search",
    help = "time this many of the fastest again, with nothing else running",
    doc = "time this many of the fastest again, with nothing else running; with `measure`, none unless this is given",
    resume = "ignored" },
  { name = "metrics", flags = "--metric", kind = "parameters", value = "NAME=EXPR", group = "Search",
    help = "add a column: a Lua expression of the time ns, the parameters, -D macros and scalar arguments",
    doc = 'figures to compute for each variant: `{ GFLOPs = "2*N^3/ns" }`, or by a `function(params, ns)`',
    resume = "ignored" },
  { name = "verify", flags = "--verify", kind = "expression", value = "EXPR", group = "Reference",
    help = "compare this Lua expression of the outputs, such as sum(sums), and not the outputs; or none",
    doc = 'what to compare in place of the outputs: a `function(outputs, params)`, a Lua expression, or "none"',
    resume = "elsewhere" },
  { name = "check_winner", flags = "--no-check-winner", kind = "switch", default = true, group = "Reference",
    help = "do not run the fastest variant with bounds and races checked", resume = "ignored" },
  { name = "reference", flags = "--reference", kind = "text", value = "FILE", group = "Reference",
    help = "the source whose results are right (default: those of the majority)", resume = "elsewhere" },
  { name = "reference_kernel", flags = "--reference-kernel", kind = "text", value = "NAME", group = "Reference",
    help = "the kernel whose results are right", resume = "elsewhere" },
  { name = "reference_params", flags = "--reference-param", kind = "assignments", value = "NAME=VALUE",
    group = "Reference", help = "a parameter's value for the reference (default: the first variant's)",
    resume = "elsewhere" },
  { name = "reference_gsize", flags = "--reference-gsize", kind = "formula", value = "X[,Y[,Z]]", group = "Reference",
    help = "its global size (default: as -g says)", resume = "elsewhere" },
  { name = "reference_lsize", flags = "--reference-lsize", kind = "formula", value = "X[,Y[,Z]]", group = "Reference",
    help = "its local size", resume = "elsewhere" },
}, paired_run.options, options.run, {
  changed("gsize", { kind = "several", of = "formula", help = "the global size, as expressions of the parameters" }),
  changed("lsize", { kind = "several", of = "formula", help = "the local size, likewise; repeat it to try several" }),
  changed("args", { help = options.find(options.run, "args").help .. "; a number may be an expression, as for -g" }),
  changed("runs", { default = 5 }),
  changed("seed", { help = "the seed of rand, and of a guided or random search" }),
  changed("save", { help = "write the outputs of the fastest variant there" }),
}, pool.options, journal.options, progress.options, {
  options.merge(options.find(journal.options, "output"),
    { help = "write the records there, as CSV if its name ends so; it must not exist, unless you resume" }),
})

local function has_several(list) return list ~= nil and #list > 1 end

---@param given table
local function resolve_for_measure(given)
  local rows = {}
  for _, row in ipairs(tune.rows) do
    if GOES_WITH_MEASURE[row.name] then
      table.insert(rows, row)
    elseif given[row.name] ~= nil then
      check.fail("value", "'%s' does not go with 'measure', which runs each variant itself", row.name)
    end
  end

  -- The function is called once for each variant, unless the user asks for more.
  return options.resolve(rows, options.merge({ leaders = 0 }, given))
end

---@param given table?
local function resolve_for_kernel(given)
  local settings = operand.resolve(tune.rows, given)
  if not (settings.ulp or settings.rtol or settings.atol) then settings.rtol = DEFAULT_RTOL end
  return settings
end

---Checks the options that the user gave, and fills in the defaults.
---@param given cldrive.TuneOptions
---@return cldrive.TuneOptions
function tune.resolve(given)
  local has_measure = type(given) == "table" and given.measure ~= nil
  local settings = has_measure and resolve_for_measure(given) or resolve_for_kernel(given)

  -- A search that stops early should look at the whole space, and not only at its beginning.
  if not settings.search then
    local may_stop_early = settings.budget or settings.time_budget
    settings.search = may_stop_early and "guided" or "exhaustive"
  end

  local has_parameters = next(settings.params or {}) ~= nil
  if not (has_parameters or has_several(settings.lsize) or has_several(settings.gsize)) then
    check.fail("value", "there is nothing to vary: give --param NAME=VALUES, or -l more than once")
  end

  journal.check(settings)
  return settings
end

return tune
