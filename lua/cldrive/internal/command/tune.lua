local core = require "opencl.core"
local chart = require "cldrive.internal.tune.chart"
local options = require "cldrive.internal.options"
local outcome = require "cldrive.internal.record.outcome"
local progress = require "cldrive.internal.jobs.progress"
local report = require "cldrive.internal.record.report"
local tune = require "cldrive.internal.tune"

local KEY_ORDER = { "format", "device", "parameters", "best", "number", "params", "outcome", "message" }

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
  report.notes(reference and reference.notes)
  report.notes(result.notes)
  core.write("messages", progress.tally("variant", count, result.resumed, result.counts))
  return result.best and 0 or 1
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
  main = function(given, streams)
    local format, with_sizes = given.format, {}
    given.format = nil
    if given.file == "-" then given.file, given.source = nil, core.read_source() end
    for _, name in ipairs { "gsize", "lsize" } do
      with_sizes[#with_sizes + 1] = #(given[name] or {}) > 1 and name or nil
    end
    local result = tune.run(given)
    if format == "json" then
      streams.write(core.json_encode(result, { order = KEY_ORDER }) .. "\n")
    elseif result.variants[1] then
      streams.write(chart.draw(result, core.terminal_width("output") or 80, with_sizes))
    end
    streams.flush()
    return summarize(result)
  end,
}
