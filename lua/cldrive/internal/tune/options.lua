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
---@field params? table The macros to vary: `{ TILE = { 4, 8, 16 } }` or `{ "TILE=4..16*2" }`.
---@field constraints? string|string[] Such as "TILE * TILE <= 256".
---@field gsize? any A size, or expressions such as "round_up(100, TILE), 64", or a list of either to try.
---@field lsize? any Likewise. Two lists go in step.
---@field search? "exhaustive"|"random" "random" where there is a budget.
---@field budget? integer The most variants to try.
---@field time_budget? number Start no variant after this many seconds.
---@field runs? integer Timed runs of each variant: 5.
---@field leaders? integer How many of the fastest are timed again: 5.
---@field reference? string The file whose results are right. By default, those of the first variant that runs.
---@field reference_kernel? string The kernel whose results are right.
---@field reference_params? table<string, string|number> The parameters that the reference has.
---@field reference_gsize? any
---@field reference_lsize? any
---@field jobs? integer How many workers: one for each processor, up to 16.
---@field timeout? number Seconds for building and running each variant: 30.
---@field output? string A file for the record of each variant: JSON Lines, or CSV if its name ends so.
---@field resume? boolean Continue that file.
---@field progress? boolean False draws no bar on the terminal.

local tune = {}

-- Variants often add in another order.
local USUAL_RTOL = 1e-5

local function changed(name, changes) return options.merge(options.select(options.run, name)[1], changes) end

---@type cldrive.Option[]
tune.rows = options.join({
  { name = "params", flags = "--param", kind = "parameters", value = "NAME=VALUES", group = "Search",
    help = "a macro and its values: 4,8,16 or a range such as 1..5, 0..12+4 or 4..64*2" },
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
  options.merge(options.select(journal.options, "output")[1],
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
