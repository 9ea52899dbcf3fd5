-- usage: clsh spec/proofs/counts/compare.lua PLUGIN FOLDER FILE...
-- Runs each kernel of the files twice with default inputs: with counts on the default driver, and without them or any
-- optimization on Oclgrind, where the plugin adds up the bytes. It prints each disagreement, and then the figures.
-- The results stay in FOLDER, so that a run can be resumed.
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local plugin, folder = core.real_path(arg[1]), core.real_path(arg[2])

local KEYS = { "global_read_bytes", "global_written_bytes", "local_read_bytes", "local_written_bytes" }
local MIN_SHARE = 0.99
local FILE_TIMEOUT_SECONDS = 3600

-- Contraction would change some values, and so the branches that depend on them.
local exact = support.write(folder .. "/exact.h", "#pragma OPENCL FP_CONTRACT OFF\n")

local function by_kernel(path)
  local found = {}
  if not core.file_info(path) then return found end
  for line in io.lines(path) do
    local entry = core.json_decode(line)
    if type(entry.kernel) == "string" then found[entry.kernel] = entry end
  end
  return found
end

local function batch(file, output, env, ...)
  local result = support.run({ support.build .. "/bin/cldrive", "batch", file, "-j", "1", "--resume", "-o", output,
    "--build-options=-include " .. exact, ... }, { env = env, timeout = FILE_TIMEOUT_SECONDS })
  assert(result.status == 0, result.stderr)
  return by_kernel(output)
end

local function differences(ours, theirs)
  local parts = {}
  for _, key in ipairs(KEYS) do
    if ours[key] ~= theirs[key] then table.insert(parts, ("%s %d, Oclgrind %d"):format(key, ours[key], theirs[key])) end
  end
  return parts[1] and table.concat(parts, "; ")
end

local compared, moving, equal = 0, 0, 0

local function compare_kernel(label, record, theirs)
  if record.outcome ~= "PASS" then
    print(("%s: not compared: %s: %s"):format(label, record.outcome, record.message:match("[^\n]*")))
    return
  end

  compared = compared + 1
  for _, key in ipairs(KEYS) do
    if theirs[key] > 0 then
      moving = moving + 1
      break
    end
  end

  local difference = differences(record.counts, theirs)
  if difference then print(("%s: %s"):format(label, difference)) else equal = equal + 1 end
end

local function compare_file(file)
  local label = file:match("[^/]*/[^/]*$")
  local stem = folder .. "/" .. label:gsub("/", "-")
  local env = drivers.with(drivers.on "oclgrind", { OCLGRIND_PLUGINS = plugin, BYTES_LOG = stem .. ".bytes.jsonl" })
  local simulated = batch(file, stem .. ".oclgrind.jsonl", env, "--no-opts", "-t", "3")

  local names = {}
  for name, record in pairs(simulated) do
    if record.outcome == "PASS" then table.insert(names, name) end
  end
  if not names[1] then return end
  table.sort(names)

  local bytes = by_kernel(env.BYTES_LOG)
  local counted = batch(file, stem .. ".counted.jsonl", {}, "--counts", "--max-iterations", "1000000", "-t", "120")
  for _, name in ipairs(names) do
    if counted[name] then compare_kernel(label .. " " .. name, counted[name], bytes[name]) end
  end
end

for position = 3, #arg do compare_file(arg[position]) end

print(("%d of %d kernels have Oclgrind's bytes; %d of them all move some in buffers or local memory.")
  :format(equal, compared, moving))
os.exit(compared > 0 and equal >= MIN_SHARE * compared)
