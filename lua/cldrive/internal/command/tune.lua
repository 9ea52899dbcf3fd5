-- `cldrive tune FILE`: searches for the fastest variant of a kernel, and prints a chart of the variants.
local core = require "opencl.core"
local chart = require "cldrive.internal.tune.chart"
local options = require "cldrive.internal.options"
local outcome = require "cldrive.internal.record.outcome"
local progress = require "cldrive.internal.jobs.progress"
local records = require "cldrive.internal.record"
local report = require "cldrive.internal.record.report"
local tune = require "cldrive.internal.tune"

-- The width of the chart where stdout is not a terminal.
local DEFAULT_WIDTH = 80

-- In the JSON output, these keys come first and in this order.
local KEY_ORDER = { "format", "device", "parameters", "best", "number", "params", "outcome", "message" }

---Prints the notes and the count of each outcome to stderr, or else why the reference failed.
---@param result cldrive.TuneResult
---@return integer status
local function summarize(result)
  local reference, count = result.reference, #result.variants
  if reference and reference.outcome ~= "PASS" then
    report.notes(result.notes)
    report.failure { message = ("%s: the reference failed: %s"):format(reference.outcome, reference.message),
      log = reference.log }
    return outcome.status(reference.outcome)
  end

  -- The result has the note about the clock already.
  for _, note in ipairs(reference and reference.notes or {}) do
    if note ~= records.HOST_CLOCK_NOTE then report.notes { note } end
  end
  report.notes(result.notes)
  core.write("messages", progress.tally("variant", count, result.resumed, result.counts))
  return result.best and outcome.EXIT.passed or outcome.EXIT.failed
end

---The size options that were given more than once. They tell variants apart, so the chart shows them.
---@param given table
---@return string[]
local function varied_sizes(given)
  local names = {}
  for _, name in ipairs { "gsize", "lsize" } do
    if given[name] and #given[name] > 1 then table.insert(names, name) end
  end
  return names
end

local function main(given, streams)
  local format = given.format
  given.format = nil
  if given.file == "-" then given.file, given.source = nil, core.read_source() end

  local result = tune.run(given)
  if format == "json" then
    streams.write(core.json_encode(result, { order = KEY_ORDER }) .. "\n")
  elseif result.variants[1] then
    streams.write(chart.draw(result, core.terminal_width("output") or DEFAULT_WIDTH, varied_sizes(given)))
  end
  streams.flush()
  return summarize(result)
end

---@type cldrive.Command
return {
  description = "Searches a kernel's macros and local sizes for the fastest variant whose results are right.\n"
    .. "Example: cldrive tune k.cl --param TILE=4,8,16 -g 'round_up(1000,TILE)' -l TILE",
  operand = { name = "file", value = "FILE", count = 1, help = "the OpenCL C source; - is stdin" },
  options = options.join(require("cldrive.internal.tune.options").rows, {
    { name = "format", flags = "--format", kind = "choice", choices = { "text", "json" }, default = "text",
      group = "Output", help = "a bar chart, or the whole result on one line" },
  }),
  main = main,
}
