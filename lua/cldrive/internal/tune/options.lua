-- The options of a search, and their defaults.
local check = require "opencl.check"
local journal = require "cldrive.internal.jobs.journal"
local options = require "cldrive.internal.options"
local paired_run = require "cldrive.internal.compare.paired_run"
local pool = require "cldrive.internal.jobs.pool"
local progress = require "cldrive.internal.jobs.progress"
local space = require "cldrive.internal.tune.space"

---What `cldrive.tune` takes: the options of a run, and these. Without a tolerance, `rtol` is 1e-5.
---@class cldrive.TuneOptions: cldrive.RunOptions, cldrive.Tolerances

local tune = {}

-- Variants often add floats in different orders, so by default their results need not be exactly equal.
local DEFAULT_RTOL = 1e-5

---Returns a single run's option with some of its attributes replaced.
local function changed(name, changes) return options.merge(options.find(options.run, name), changes) end

---@type cldrive.Option[]
tune.rows = options.join({
  { name = "params", flags = "--param", kind = "parameters", value = "NAME=VALUES", group = "Search",
    help = "a macro and its values: 4,8,16 or a range such as 1..5, 0..12+4 or 4..64*2",
    doc = 'the macros to vary: `{ TILE = { 4, 8, 16 } }` or `{ "TILE=4..16*2" }`', resume = "elsewhere" },
  { name = "constraints", flags = "--constraint", kind = "texts", value = "EXPR", group = "Search",
    help = "try only the variants for which this C expression of the parameters holds", resume = "ignored" },
  { name = "search", flags = "--search", kind = "choice", choices = { "exhaustive", "random" }, group = "Search",
    help = "the order, which is random where there is a budget", resume = "ignored" },
  { name = "budget", flags = "--budget", kind = "integer", value = "N", min = 1, max = space.MAX_VARIANTS,
    group = "Search", help = "try at most N variants", resume = "ignored" },
  { name = "time_budget", flags = "--time-budget", kind = "amount", value = "SECONDS", group = "Search",
    help = "start no variant after this long", resume = "ignored" },
  { name = "leaders", flags = "--leaders", kind = "integer", value = "N", max = 100, default = 5, group = "Search",
    help = "time this many of the fastest again, with nothing else running", resume = "ignored" },
  { name = "reference", flags = "--reference", kind = "text", value = "FILE", group = "Reference",
    help = "the source whose results are right (default: the first variant that runs)", resume = "elsewhere" },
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
  changed("runs", { default = 5 }),
  changed("seed", { help = "the seed of rand, and of a random search" }),
  changed("save", { help = "write the outputs of the fastest variant there" }),
}, pool.options, journal.options, progress.options, {
  options.merge(options.find(journal.options, "output"),
    { help = "write the records there, as CSV if its name ends so; it must not exist, unless you resume" }),
})

local function has_several(list) return list ~= nil and #list > 1 end

---Checks the options that the user gave, and fills in the defaults.
---@param given cldrive.TuneOptions
---@return cldrive.TuneOptions
function tune.resolve(given)
  local settings = options.resolve(tune.rows, given)
  if not (settings.ulp or settings.rtol or settings.atol) then settings.rtol = DEFAULT_RTOL end

  -- A search that stops early should sample the whole space, and not only its beginning.
  if not settings.search then
    local may_stop_early = settings.budget or settings.time_budget
    settings.search = may_stop_early and "random" or "exhaustive"
  end

  local has_parameters = next(settings.params or {}) ~= nil
  if not (has_parameters or has_several(settings.lsize) or has_several(settings.gsize)) then
    check.fail("value", "there is nothing to vary: give --param NAME=VALUES, or -l more than once")
  end

  journal.check(settings)
  return settings
end

return tune
