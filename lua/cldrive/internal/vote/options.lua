-- The options of a vote.
local batch_options = require "cldrive.internal.batch.options"
local harder = require "cldrive.internal.plan.harder"
local journal = require "cldrive.internal.jobs.journal"
local options = require "cldrive.internal.options"
local paired_run = require "cldrive.internal.compare.paired_run"
local fault_finders = require "cldrive.internal.vote.fault_finder"
local vote_records = require "cldrive.internal.vote.record"

---What `cldrive.vote` takes.
---@class cldrive.VoteOptions

local vote = {}

local function rows_named(rows, names)
  local chosen = {}
  for name in names:gmatch("%S+") do table.insert(chosen, options.find(rows, name)) end
  return chosen
end

---@type cldrive.Option[]
vote.rows = options.join(
  rows_named(batch_options.rows, "paths from shard kernel defines include_dirs build_options cache"),
  rows_named(batch_options.rows, "driver platform device devtype"),
  rows_named(options.run, "size generator scalar_val seed args gsize lsize clsmith"),
  {
    options.merge(options.find(batch_options.rows, "driver"), {
      help = "a driver that votes: an .icd file or a library, with environment variables of its own and perhaps "
        .. "label=NAME; may be repeated (default: all that are installed)" }),
    { name = "opts", flags = "--opts", kind = "choice", choices = { "on", "off", "both" }, default = "on",
      group = "Device", help = "whether each device votes with optimization, without it, or once each way",
      resume = "elsewhere" },
    { name = "fit", flags = "--no-fit", kind = "switch", default = true, group = "Inputs",
      help = "take the default sizes and inputs, and do not search for ones that fit" },
    { name = "trials", flags = "--trials", kind = "integer", value = "N", min = 1, max = harder.MAX_TRIALS, default = 5,
      group = "Inputs", help = "try N kinds of input: the fitted ones, and then normal, edge, full and more",
      resume = "always" },
    { name = "max_iterations", flags = "--max-iterations", kind = "integer", value = "N", min = 1,
      default = fault_finders.DEFAULT_MAX_ITERATIONS, group = "Running",
      help = "a checked work-item that makes more loop iterations counts as endless" },
  },
  rows_named(batch_options.rows, "jobs timeout"),
  paired_run.options,
  rows_named(batch_options.rows, "output resume progress debug"),
  {
    { name = "format", flags = "--format", kind = "choice", choices = { "json", "csv" }, group = "Output",
      help = "the format of the records, which without -o go to stdout", resume = "ignored" },
    { name = "on_record", kind = "callback", type = "fun(record: cldrive.VoteRecord, is_new: boolean)",
      help = "gets each new record, and false if it only repeats an earlier record's crash", resume = "ignored" },
  })

---Returns the format that `--format` names, or else the one that the output file's name suggests.
---@param settings { format?: string, output?: string }
---@return cldrive.LineFormat
function vote.format(settings)
  return batch_options.format(settings) == journal.json and journal.json or vote_records.csv
end

return vote
