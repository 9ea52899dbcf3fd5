-- The options of a search.
local check = require "opencl.check"
local journal = require "cldrive.internal.jobs.journal"
local options = require "cldrive.internal.options"
local pool = require "cldrive.internal.jobs.pool"
local progress = require "cldrive.internal.jobs.progress"
local space = require "cldrive.internal.tune.space"
local twin = require "cldrive.internal.compare.paired_run"

---What `cldrive.tune` takes: the options of a run, and these. Without a tolerance, `rtol` is 1e-5.
---@class cldrive.TuneOptions: cldrive.RunOptions, cldrive.Tolerances

local tune = {}

-- Variants often add in another order.
local USUAL_RTOL = 1e-5

local function changed(name, changes) return options.merge(options.find(options.run, name), changes) end

---@type cldrive.Option[]
tune.rows = options.join({
  { name = "params", flags = "--param", kind = "parameters", value = "NAME=VALUES", group = "Search",
    help = "a macro and its values: 4,8,16 or a range such as 1..5, 0..12+4 or 4..64*2",
    doc = 'the macros to vary: `{ TILE = { 4, 8, 16 } }` or `{ "TILE=4..16*2" }`' },
  { name = "constraints", flags = "--constraint", kind = "texts", value = "EXPR", group = "Search",
    help = "try only the variants for which this C expression of the parameters holds" },
  { name = "search", flags = "--search", kind = "choice", choices = { "exhaustive", "random" }, group = "Search",
    help = "the order, which is random where there is a budget" },
  { name = "budget", flags = "--budget", kind = "integer", value = "N", min = 1, max = space.MAX_VARIANTS,
    group = "Search", help = "try at most N variants" },
  { name = "time_budget", flags = "--time-budget", kind = "amount", value = "SECONDS", group = "Search",
    help = "start no variant after this long" },
  { name = "leaders", flags = "--leaders", kind = "integer", value = "N", max = 100, default = 5, group = "Search",
    help = "time this many of the fastest again, with nothing else running" },
  { name = "reference", flags = "--reference", kind = "text", value = "FILE", group = "Reference",
    help = "the source whose results are right (default: the first variant that runs)" },
  { name = "reference_kernel", flags = "--reference-kernel", kind = "text", value = "NAME", group = "Reference",
    help = "the kernel whose results are right" },
  { name = "reference_params", flags = "--reference-param", kind = "assignments", value = "NAME=VALUE",
    group = "Reference", help = "a parameter's value for the reference (default: the first variant's)" },
  { name = "reference_gsize", flags = "--reference-gsize", kind = "formula", value = "X[,Y[,Z]]", group = "Reference",
    help = "its global size (default: as -g says)" },
  { name = "reference_lsize", flags = "--reference-lsize", kind = "formula", value = "X[,Y[,Z]]", group = "Reference",
    help = "its local size" },
}, twin.options, options.run, {
  changed("gsize", { kind = "several", of = "formula", help = "the global size, as expressions of the parameters" }),
  changed("lsize", { kind = "several", of = "formula", help = "the local size, likewise; repeat it to try several" }),
  changed("runs", { default = 5 }),
  changed("seed", { help = "the seed of rand, and of a random search" }),
  changed("save", { help = "write the outputs of the fastest variant there" }),
}, pool.options, journal.options, progress.options, {
  options.merge(options.find(journal.options, "output"),
    { help = "write the records there, as CSV if its name ends so; it must not exist, unless you resume" }),
})

---@param given cldrive.TuneOptions
---@return cldrive.TuneOptions
function tune.settle(given)
  local settings = options.resolve(tune.rows, given)
  if not (settings.ulp or settings.rtol or settings.atol) then settings.rtol = USUAL_RTOL end
  settings.search = settings.search or (settings.budget or settings.time_budget) and "random" or "exhaustive"
  if not next(settings.params or {}) and #(settings.lsize or {}) < 2 and #(settings.gsize or {}) < 2 then
    check.fail("value", "there is nothing to vary: give --param NAME=VALUES, or -l more than once")
  end
  journal.check(settings)
  return settings
end

return tune
