-- The result of a search as text: a bar for each of the fastest variants, the failures, and the verdict.
local core = require "opencl.core"
local planner = require "cldrive.internal.plan.planner"

local chart = {}

local MOST_BARS, MOST_FAILURES, WIDEST_BAR, NARROWEST_BAR = 20, 10, 40, 10
local UNITS = { { 1000000000, "s" }, { 1000000, "ms" }, { 1000, "us" } }
local EIGHTHS = { [0] = "", "▏", "▎", "▍", "▌", "▋", "▊", "▉" }

-- In integers, since a host's locale may write a decimal comma.
local function duration(ns)
  for _, unit in ipairs(UNITS) do
    if ns >= unit[1] then return ("%d.%02d %2s"):format(ns // unit[1], ns % unit[1] * 100 // unit[1], unit[2]) end
  end
  return ns .. " ns"
end

local function has_unicode()
  for _, name in ipairs { "LC_ALL", "LC_CTYPE", "LANG" } do
    local value = core.getenv(name) or ""
    if value ~= "" then return value:lower():find("utf%-?8") ~= nil end
  end
  return false
end

local function bar(length)
  if not has_unicode() then return ("#"):rep(math.max(1, math.floor(length + 0.5))) end
  local eighths = math.max(1, math.floor(length * 8 + 0.5))
  return ("█"):rep(eighths // 8) .. EIGHTHS[eighths % 8]
end

local function pad(text, width) return text .. (" "):rep(width - (utf8.len(text) or #text)) end

local function label(result, variant, with_sizes)
  local words = {}
  for position, name in ipairs(result.parameters) do words[position] = name .. "=" .. variant.params[name] end
  for _, size in ipairs(variant.gsize and with_sizes or {}) do
    words[#words + 1] = ("-%s %s"):format(size:sub(1, 1), table.concat(variant[size], ","))
  end
  return words[1] and table.concat(words, " ") or "variant " .. variant.number
end

---The flags with which a single run repeats a variant.
local function flags(result, variant)
  local words = {}
  for position, name in ipairs(result.parameters) do
    words[position] = "-D " .. planner.shell_quote(name .. "=" .. variant.params[name])
  end
  words[#words + 1] = ("-g %s -l %s"):format(table.concat(variant.gsize, ","), table.concat(variant.lsize, ","))
  return table.concat(words, " ")
end

local function add_bars(lines, passed, labels, width, columns)
  local longest = 1
  for position = 1, math.min(#passed, MOST_BARS) do longest = math.max(longest, passed[position].time_ns) end
  local room = math.max(NARROWEST_BAR, math.min(WIDEST_BAR, columns - width - 22))
  for position = 1, math.min(#passed, MOST_BARS) do
    local it = passed[position]
    local mark = position == 1 and "best" or it.tied and "tied" or passed[1].rounds_ns and not it.rounds_ns and "once"
    lines[#lines + 1] = ("%s  %9s  %-4s  %s"):format(pad(labels[it], width), duration(it.time_ns), mark or "",
      bar(it.time_ns / longest * room))
  end
  if #passed > MOST_BARS then lines[#lines + 1] = ("and %d slower"):format(#passed - MOST_BARS) end
end

local function add_verdict(lines, result, passed, labels)
  local best, ties = passed[1], {}
  for _, it in ipairs(passed) do ties[#ties + 1] = it.tied and labels[it] or nil end
  lines[#lines + 1] = ("\nbest: %s"):format(flags(result, best))
  if ties[1] then
    lines[#lines + 1] = "it ties with " .. table.concat(ties, "; ")
  elseif passed[2] and passed[2].rounds_ns then
    local slower = (passed[2].time_ns - best.time_ns) * 100 // math.max(1, best.time_ns)
    lines[#lines + 1] = ("the next takes %d%% longer"):format(slower)
  end
end

---@param result cldrive.TuneResult
---@param columns integer
---@param with_sizes string[] Which of "gsize" and "lsize" tell the variants apart.
---@return string
function chart.draw(result, columns, with_sizes)
  local lines, passed, failed, labels, width = {}, {}, {}, {}, 0
  for _, it in ipairs(result.variants) do
    local list = it.outcome == "PASS" and passed or failed
    list[#list + 1], labels[it] = it, label(result, it, with_sizes)
    if #list <= (list == passed and MOST_BARS or MOST_FAILURES) then width = math.max(width, #labels[it]) end
  end
  add_bars(lines, passed, labels, width, columns)
  for position = 1, math.min(#failed, MOST_FAILURES) do
    local it = failed[position]
    lines[#lines + 1] = ("%s  %s: %s"):format(pad(labels[it], width), it.outcome, it.message:match("^[^\n]*"))
  end
  if #failed > MOST_FAILURES then lines[#lines + 1] = ("and %d more that failed"):format(#failed - MOST_FAILURES) end
  if passed[1] then add_verdict(lines, result, passed, labels) end
  return table.concat(lines, "\n") .. "\n"
end

return chart
