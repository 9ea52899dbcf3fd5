-- Draws the result of a search as text: a bar for each of the fastest variants, then the failures, the best, and which
-- parameters mattered.
local core = require "opencl.core"
local check = require "opencl.check"
local planner = require "cldrive.internal.plan.planner"

local chart = {}

local MAX_BARS = 20
local MAX_FAILURES = 10
local MIN_BAR_WIDTH, MAX_BAR_WIDTH = 10, 40
-- The columns that a line needs for the time, the mark, the spaces between the parts and a margin.
local FIXED_COLUMNS = 22

-- A parameter whose values differ by less than this ratio did not matter.
local NEGLIGIBLE_RATIO = 1.02

-- What the chart says below the best variant, where its results may be wrong.
local WARNINGS = {
  none = "its results were not verified",
  inconclusive = "its results were not verified, as the comparison proves little",
  ["no majority"] = "there is no majority, so its results may be wrong",
}

local UNITS = { { ns = 1000000000, name = "s" }, { ns = 1000000, name = "ms" }, { ns = 1000, name = "us" } }
-- The last character of a bar, by how many eighths of it are filled.
local EIGHTHS = { [0] = "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" }

---Formats a time with two decimals. It avoids `%f`, which prints a decimal comma in some locales.
local function format_time(ns)
  for _, unit in ipairs(UNITS) do
    if ns >= unit.ns then
      local hundredths = ns % unit.ns * 100 // unit.ns
      return ("%d.%02d %2s"):format(ns // unit.ns, hundredths, unit.name)
    end
  end
  return ns .. " ns"
end

---Formats a metric with four significant digits, or as a whole number if it has more than those before the point.
local function format_metric(value)
  local is_large = math.abs(value) >= 1000 and math.abs(value) < 1e12
  return ((is_large and "%.0f" or "%.4g"):format(value):gsub(",", "."))
end

local function locale_is_utf8()
  for _, name in ipairs { "LC_ALL", "LC_CTYPE", "LANG" } do
    local value = core.getenv(name) or ""
    if value ~= "" then return value:lower():find("utf%-?8") ~= nil end
  end
  return false
end

local function round(number) return math.floor(number + 0.5) end

---@param length number In columns. However short the bar is, it stays visible.
local function draw_bar(length)
  if not locale_is_utf8() then return ("#"):rep(math.max(1, round(length))) end

  local eighths = math.max(1, round(length * 8))
  return ("█"):rep(eighths // 8) .. EIGHTHS[eighths % 8]
end

local function pad(text, width) return text .. (" "):rep(width - (utf8.len(text) or #text)) end

---Returns the text that tells a variant from the others, such as "TILE=4 -l 8,8".
local function label_of(result, variant, varied_sizes)
  local parts = {}
  for position, name in ipairs(result.parameters) do parts[position] = name .. "=" .. variant.params[name] end

  -- A variant that failed before it was planned has no sizes.
  if variant.gsize then
    for _, name in ipairs(varied_sizes) do
      local flag = name == "gsize" and "-g" or "-l"
      if variant[name] then table.insert(parts, flag .. " " .. table.concat(variant[name], ",")) end
    end
  end

  if #parts == 0 then return "variant " .. variant.number end
  return table.concat(parts, " ")
end

---Returns the flags with which a single run repeats a variant.
local function flags_of(result, variant)
  local flags = {}
  for position, name in ipairs(result.parameters) do
    flags[position] = "-D " .. planner.shell_quote(name .. "=" .. variant.params[name])
  end
  table.insert(flags, "-g " .. table.concat(variant.gsize, ","))
  if variant.lsize then table.insert(flags, "-l " .. table.concat(variant.lsize, ",")) end

  for _, name in ipairs(check.keys(variant.args or {})) do
    table.insert(flags, "--arg " .. planner.shell_quote(name .. "=" .. variant.args[name]))
  end
  return table.concat(flags, " ")
end

---Returns the word beside a variant's time. "once" means that the leaders were timed again, and this variant was not.
local function mark_of(variant, best)
  if variant == best then return "best" end
  if variant.tied then return "tied" end
  if best.rounds_ns and not variant.rounds_ns then return "once" end
  return ""
end

---Returns the columns of the metrics for each of the first variants, such as "  41.5 GFLOPs". They are equally wide.
local function metric_columns(names, passed, shown)
  local texts = {}
  for position = 1, shown do texts[position] = "" end

  for _, name in ipairs(names) do
    local numbers, width = {}, 0
    for position = 1, shown do
      numbers[position] = format_metric(passed[position].metrics[name])
      width = math.max(width, #numbers[position])
    end
    for position, number in ipairs(numbers) do
      texts[position] = ("%s  %s%s %s"):format(texts[position], (" "):rep(width - #number), number, name)
    end
  end
  return texts
end

local function add_bars(lines, result, passed, labels, label_width, columns)
  local shown = math.min(#passed, MAX_BARS)
  local metrics = metric_columns(result.metrics, passed, shown)
  local longest_time = 1
  for position = 1, shown do longest_time = math.max(longest_time, passed[position].time_ns) end
  local free_columns = columns - label_width - #(metrics[1] or "") - FIXED_COLUMNS
  local bar_width = math.max(MIN_BAR_WIDTH, math.min(MAX_BAR_WIDTH, free_columns))

  for position = 1, shown do
    local variant = passed[position]
    table.insert(lines, ("%s  %9s%s  %-4s  %s"):format(pad(labels[variant], label_width), format_time(variant.time_ns),
      metrics[position], mark_of(variant, passed[1]), draw_bar(variant.time_ns / longest_time * bar_width)))
  end
  if #passed > shown then table.insert(lines, ("and %d slower"):format(#passed - shown)) end
end

local function add_failures(lines, failed, labels, label_width)
  local shown = math.min(#failed, MAX_FAILURES)
  for position = 1, shown do
    local variant = failed[position]
    local first_line = variant.message:match("^[^\n]*")
    table.insert(lines, ("%s  %s: %s"):format(pad(labels[variant], label_width), variant.outcome, first_line))
  end
  if #failed > shown then table.insert(lines, ("and %d more that failed"):format(#failed - shown)) end
end

local function add_best(lines, result, passed, labels)
  local best, second = passed[1], passed[2]
  table.insert(lines, "\nbest: " .. flags_of(result, best))
  lines[#lines + 1] = WARNINGS[result.verification]

  local ties = {}
  for _, variant in ipairs(passed) do
    if variant.tied then table.insert(ties, labels[variant]) end
  end

  if #ties > 0 then
    table.insert(lines, "it ties with " .. table.concat(ties, "; "))
  elseif second and second.rounds_ns then
    local percent = (second.time_ns - best.time_ns) * 100 // math.max(1, best.time_ns)
    table.insert(lines, ("the next takes %d%% longer"):format(percent))
  end
end

local function add_importance(lines, importance)
  if #importance == 0 then return end
  table.insert(lines, "\nwhat mattered, as the time with the slowest value over that with the fastest:")

  local width, undetermined = 0, {}
  for _, entry in ipairs(importance) do width = math.max(width, #entry.name) end
  for _, entry in ipairs(importance) do
    local ratio = ("%6.2fx"):format(entry.ratio):gsub(",", ".")
    local values = ("fastest with %s, slowest with %s"):format(entry.fastest, entry.slowest)
    if entry.ratio < NEGLIGIBLE_RATIO then values = "it hardly mattered" end

    if entry.undetermined then
      table.insert(undetermined, entry.name)
    else
      table.insert(lines, ("%s  %s  %s"):format(pad(entry.name, width), ratio, values))
    end
  end

  if undetermined[1] then
    table.sort(undetermined)
    table.insert(lines, ("unknown for %s: too few variants passed, or parameters changed together"):format(
      table.concat(undetermined, ", ")))
  end
end

---Returns the length of the longest label among the first `limit` variants of a list.
local function longest_label(variants, limit, labels)
  local width = 0
  for position = 1, math.min(#variants, limit) do width = math.max(width, #labels[variants[position]]) end
  return width
end

---@param result cldrive.TuneResult
---@param columns integer The terminal's width.
---@param varied_sizes string[] Those of "gsize" and "lsize" that the search varied, which the labels then show.
---@return string
function chart.draw(result, columns, varied_sizes)
  local passed, failed, labels = {}, {}, {}
  for _, variant in ipairs(result.variants) do
    table.insert(variant.outcome == "PASS" and passed or failed, variant)
    labels[variant] = label_of(result, variant, varied_sizes)
  end
  local label_width = math.max(longest_label(passed, MAX_BARS, labels), longest_label(failed, MAX_FAILURES, labels))

  local lines = {}
  add_bars(lines, result, passed, labels, label_width, columns)
  add_failures(lines, failed, labels, label_width)
  if #passed > 0 then add_best(lines, result, passed, labels) end
  add_importance(lines, result.importance)
  return table.concat(lines, "\n") .. "\n"
end

return chart
