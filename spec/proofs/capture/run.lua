-- Captures real applications, and replays every record on the same device. See `make capture-proof`.
-- usage: run.lua FOLDER APPLICATION...
local core = require "opencl.core"
local support = require "spec.support"

local HERE = "spec/proofs/capture/"
local PYTHON = os.getenv("PYTHON") or "/usr/bin/python3"
local APPLICATIONS = {
  opencv = { PYTHON, HERE .. "opencv.py" },
  ffmpeg = { HERE .. "ffmpeg.sh" },
  pyopencl = { PYTHON, HERE .. "scan_and_sort.py" },
  clblast = { PYTHON, HERE .. "blas.py" },
  clfft = { PYTHON, HERE .. "fft.py" },
}

-- The applications' own caches of binaries are off. clFFT has one only where CLFFT_CACHE_PATH is set.
local ENVIRONMENT = { OPENCV_OPENCL_CACHE_ENABLE = 0, OPENCV_OPENCL_DEVICE = ":ALL:0", PYOPENCL_NO_CACHE = 1,
  PYTHONDONTWRITEBYTECODE = 1 }
local TARGET = 0.98
local TIMEOUT_SECONDS = 3600

local function run(...) return support.run({ ... }, { env = ENVIRONMENT, timeout = TIMEOUT_SECONDS }) end
local function cldrive(...) return run(support.build .. "/bin/cldrive", ...) end

local function decode_lines(text)
  local records = {}
  for line in text:gmatch("[^\n]+") do table.insert(records, core.json_decode(line)) end
  return records
end

local function has_same_results(captured, replayed)
  if captured.outcome ~= "PASS" or replayed.outcome ~= "PASS" then return false end
  for position, arg in ipairs(captured.args) do
    if arg.digest ~= replayed.args[position].digest then return false end
  end
  return true
end

-- Tries a launch that did not replay in other ways, to tell whose fault that is.
local function explain(file, number, captured, replayed)
  local function again(flag)
    return core.json_decode(cldrive("replay", file, "--record", number, "-q", "--format", "json", flag).stdout)
  end

  if replayed.outcome == "OUT_OF_BOUNDS" then
    local verdict = has_same_results(captured, again "--no-guard") and "has" or "does not have"
    return ("%s; with --no-guard it %s the captured digests"):format(replayed.message, verdict)
  end
  if replayed.outcome ~= "PASS" then return replayed.outcome .. ": " .. replayed.message end

  for _, flag in ipairs { "--check-bounds", "--check-races", "--check", "--sanitize" } do
    local checked = again(flag)
    if checked.outcome ~= "PASS" then return ("other digests, and %s says: %s"):format(flag, checked.message) end
  end
  return "other digests, for no reason that the checks find"
end

-- Returns how many distinct launches the application has, and how many of them replay.
local function prove(name, folder)
  local command = assert(APPLICATIONS[name], "there is no such application")
  run("rm", "-rf", folder)
  local captured = cldrive("capture", "-o", folder, "--", table.unpack(command))
  assert(captured.status == 0, captured.stderr)
  local alone = run(table.unpack(command)).stdout
  assert(alone == captured.stdout, ("%s prints\n%s\nbut when it is captured\n%s"):format(name, alone, captured.stdout))

  local summary = core.json_decode(support.read(folder .. "/summary.json"))
  local distinct = 0
  for _, kernel in ipairs(summary.kernels) do distinct = distinct + kernel.builds end
  assert(distinct > 0, name .. " launched nothing")

  local file = folder .. "/records.jsonl"
  local replays = decode_lines(cldrive("replay", file, "-q", "--format", "json").stdout)
  local same, problems = 0, {}
  for number, record in ipairs(decode_lines(support.read(file))) do
    if has_same_results(record, replays[number]) then
      same = same + 1
    else
      table.insert(problems, ("record %d, %s: %s"):format(number, record.kernel,
        explain(file, number, record, replays[number])))
    end
  end
  for _, skipped in ipairs(summary.skipped) do table.insert(problems, skipped.kernel .. ": " .. skipped.reason) end

  print(("%-10s %3d of %3d distinct launches replay to the captured digests"):format(name, same, distinct))
  for _, problem in ipairs(problems) do print("  " .. problem) end
  return distinct, same
end

io.stdout:setvbuf("line")
local distinct, same = 0, 0
for position = 2, #arg do
  local own_distinct, own_same = prove(arg[position], arg[1] .. "/" .. arg[position])
  distinct, same = distinct + own_distinct, same + own_same
end

print(("in all     %3d of %3d: %.1f%%, and the target is %.0f%%"):format(
  same, distinct, 100 * same / distinct, 100 * TARGET))
os.exit(same >= TARGET * distinct)
