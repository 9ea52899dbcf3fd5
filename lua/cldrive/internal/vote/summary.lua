-- Counts the verdicts of a vote, and writes them for a reader: a line for each kernel of interest, a line for each
-- group of crashes, and a table by configuration.
local check = require "opencl.check"

local summary = {}

---Crashes or failed builds that have one stage and one signature, and so are probably one bug.
---@class cldrive.FailureGroup
---@field vote "compiler_crash"|"runtime_crash"|"build_failure"
---@field signature string
---@field labels string[] The configurations in which it happens.
---@field kernels integer How many kernels have it.
---@field example { file: string, kernel?: string } The first of them.

-- The table's columns. The votes "differs" and "abstains" share the last.
local COLUMNS = {
  { heading = "agrees", votes = { "agrees" } },
  { heading = "wrong result", votes = { "wrong_result" } },
  { heading = "build failure", votes = { "build_failure" } },
  { heading = "compiler crash", votes = { "compiler_crash" } },
  { heading = "run-time crash", votes = { "runtime_crash" } },
  { heading = "timeout", votes = { "timeout" } },
  { heading = "not judged", votes = { "differs", "abstains" } },
}

local function increment(counts, key) counts[key] = (counts[key] or 0) + 1 end

local function contains(list, wanted)
  for _, item in ipairs(list) do
    if item == wanted then return true end
  end
  return false
end

---Adds a record to the counts and the groups of a result.
---@param result cldrive.VoteResult
---@param record cldrive.VoteRecord
---@param groups table<string, cldrive.FailureGroup> Those of the result, by their stage and signature.
---@return boolean is_new False if all that it shows is a failure that an earlier record has shown.
function summary.add(result, record, groups)
  increment(result.counts, record.verdict)
  if record.reason then increment(result.reasons, record.reason) end

  local is_counted, has_group, has_new_failure = {}, false, false
  for _, vote in ipairs(record.votes) do
    result.votes[vote.label] = result.votes[vote.label] or {}
    increment(result.votes[vote.label], vote.vote)
    has_new_failure = has_new_failure or vote.vote == "wrong_result" or vote.vote == "timeout"

    if vote.signature then
      local key = vote.vote .. " " .. vote.signature
      if not groups[key] then
        local kind = vote.vote --[[@as "compiler_crash"|"runtime_crash"|"build_failure"]]
        groups[key] = { vote = kind, signature = vote.signature, labels = {}, kernels = 0,
          example = { file = record.file, kernel = record.kernel } }
        table.insert(result.groups, groups[key])
        has_new_failure = true
      end

      local group = groups[key]
      if not contains(group.labels, vote.label) then table.insert(group.labels, vote.label) end
      if not is_counted[key] then group.kernels = group.kernels + 1 end
      is_counted[key], has_group = true, true
    end
  end
  return has_new_failure or not has_group
end

local function title_of(file, kernel) return table.concat({ file or "<stdin>", kernel }, ", ") end

---Returns the lines about one record; none where all agree, or where there is no kernel to vote on.
---@param record cldrive.VoteRecord
---@return string
function summary.lines(record)
  if record.verdict == "AGREE" or record.reason == "no_kernel" then return "" end

  local verdict = record.reason and ("%s (%s)"):format(record.verdict, record.reason) or record.verdict
  local title = title_of(record.file, record.kernel)
  local lines = { ("%s: %s: %s"):format(title, verdict, record.explanation:match("[^\n]*")) }
  for _, vote in ipairs(record.votes) do
    if vote.vote:upper() ~= record.verdict and contains(record.accused, vote.label) then
      table.insert(lines, ("    and %s: %s: %s"):format(vote.vote:upper(), vote.label, vote.message:match("[^\n]*")))
    end
  end
  if record.flags and not record.reason then table.insert(lines, "    with " .. record.flags) end
  return table.concat(lines, "\n") .. "\n"
end

local function plural(count, unit) return ("%d %s%s"):format(count, unit, count == 1 and "" or "s") end

---Returns "N KEY" for each key, the most frequent first.
local function by_frequency(counts)
  local keys = check.keys(counts)
  table.sort(keys, function(a, b)
    if counts[a] ~= counts[b] then return counts[a] > counts[b] end
    return a < b
  end)
  for position, key in ipairs(keys) do keys[position] = ("%d %s"):format(counts[key], key) end
  return table.concat(keys, ", ")
end

---@param result cldrive.VoteResult
---@return string[]
local function table_lines(result)
  local width = #"configuration"
  for _, configuration in ipairs(result.configurations) do width = math.max(width, #configuration.label) end

  local function row(label, cell_of, rest)
    local cells = { label .. (" "):rep(width - #label) }
    for _, column in ipairs(COLUMNS) do
      local text = tostring(cell_of(column))
      table.insert(cells, (" "):rep(#column.heading - #text) .. text)
    end
    return table.concat(cells, "  ") .. "  " .. rest
  end

  local lines = { row("configuration", function(column) return column.heading end, "device") }
  for _, configuration in ipairs(result.configurations) do
    local counts = result.votes[configuration.label] or {}
    table.insert(lines, row(configuration.label, function(column)
      return (counts[column.votes[1]] or 0) + (counts[column.votes[2]] or 0)
    end, ("%s (driver %s)"):format(configuration.device, configuration.version)))
  end
  return lines
end

---Returns the text with which a vote ends.
---@param result cldrive.VoteResult
---@return string
function summary.text(result)
  local lines = {}
  for _, group in ipairs(result.groups) do
    table.insert(lines, ("%s on %s in %s, such as %s: %s"):format(group.vote:upper(), table.concat(group.labels, ", "),
      plural(group.kernels, "kernel"), title_of(group.example.file, group.example.kernel), group.signature))
  end
  if lines[1] then table.insert(lines, "") end

  local total = plural(result.written + result.resumed, "kernel")
  if result.resumed > 0 then total = ("%s, %d of them from before"):format(total, result.resumed) end
  table.insert(lines, next(result.counts) and ("%s: %s"):format(total, by_frequency(result.counts)) or total)
  if next(result.reasons) then table.insert(lines, "set aside: " .. by_frequency(result.reasons)) end

  table.insert(lines, "")
  return table.concat(lines, "\n") .. "\n" .. table.concat(table_lines(result), "\n") .. "\n"
end

return summary
