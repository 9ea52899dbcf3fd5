-- usage: clsh votes.lua FOLDER
-- Checks the accusations in FOLDER/votes.jsonl against the known bugs, and shrinks one of them into FOLDER/report.
local cldrive = require "cldrive"
local core = require "opencl.core"

local MAX_FALSE_SHARE = 0.01
local SHRUNK_KERNEL, MAX_SHRUNK_LINES, SHRINK_SECONDS = "binning_2d", 14, 300

-- The bugs that docs/voting.md lists. Each is known by its signature, or by a pattern for the names of its kernels.
local KNOWN_BUGS = {
  { label = "pocl7", vote = "compiler_crash", signature = "Could not find a dominating alternative variable" },
  { label = "pocl7", vote = "runtime_crash", kernel = "^draw_metaballs$" },
  { label = "pocl7", vote = "wrong_result", kernel = "^reduce_1M_" },
  { label = "intel", vote = "build_failure", signature = "chained comparison" },
}

local IS_ACCUSATION = { wrong_result = true, build_failure = true, compiler_crash = true, runtime_crash = true,
  timeout = true }

local function is_known(record, vote)
  for _, bug in ipairs(KNOWN_BUGS) do
    if bug.label == vote.label and bug.vote == vote.vote then
      if bug.signature and vote.signature:find(bug.signature, 1, true) then return true end
      if bug.kernel and tostring(record.kernel):find(bug.kernel) then return true end
    end
  end
  return false
end

local folder = assert(arg[1], "name the folder of votes.jsonl")
local kernels, accused, unconfirmed, to_shrink = 0, 0, 0, nil
for line in io.lines(folder .. "/votes.jsonl") do
  local record, is_confirmed = core.json_decode(line), true
  for _, vote in ipairs(record.votes) do
    if IS_ACCUSATION[vote.vote] and not is_known(record, vote) then
      print(("not a known bug: %s, %s: %s on %s"):format(record.file, record.kernel, vote.vote, vote.label))
      is_confirmed = false
    end
  end

  if type(record.kernel) == "string" then kernels = kernels + 1 end
  if record.accused[1] then accused = accused + 1 end
  if not is_confirmed then unconfirmed = unconfirmed + 1 end
  if record.kernel == SHRUNK_KERNEL then to_shrink = record end
end

print(("%d of %d kernels lead to an accusation, and %d to one that is no known bug"):format(
  accused, kernels, unconfirmed))
assert(unconfirmed <= MAX_FALSE_SHARE * kernels, "too many accusations may be false")
assert(to_shrink and to_shrink.verdict == "COMPILER_CRASH", "the crash on " .. SHRUNK_KERNEL .. " was not found")

local started = core.clock()
local result = cldrive.shrink { file = to_shrink, output = folder .. "/report", time_budget = SHRINK_SECONDS }
print(("%s went from %d lines to %d in %d tries and %.0f s:\n%s"):format(
  SHRUNK_KERNEL, result.original_lines, result.lines, result.tries, core.clock() - started, result.source))
assert(result.lines <= MAX_SHRUNK_LINES, "it is still too long")
