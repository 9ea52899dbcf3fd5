-- usage: clsh spec/proofs/counts/compare.lua PLUGIN FOLDER FILE...
-- Runs each kernel of the files with counts on the default driver. One that passes runs again on Oclgrind, without
-- counts or any optimization, where the plugin adds up its bytes. This prints each disagreement, and then the figures.
-- Each file's results stay in FOLDER, so that a run can be resumed.
local core = require "opencl.core"
local engine = require "cldrive.internal.engine"
local options = require "cldrive.internal.options"
local sessions = require "cldrive.internal.engine.session"
local support = require "spec.support"

local plugin, folder = core.real_path(arg[1]), core.real_path(arg[2])

local KEYS = { "global_read_bytes", "global_written_bytes", "local_read_bytes", "local_written_bytes" }
local MIN_SHARE = 0.99
-- These leave out the kernels that would take Oclgrind long.
local MAX_ITERATIONS, TIMEOUT_SECONDS = 4096, 30

-- Contraction would change some values, and so the branches that depend on them.
local exact = support.write(folder .. "/exact.h", "#pragma OPENCL FP_CONTRACT OFF\n")
local log = folder .. "/bytes.log"
local COMMON = { build_options = "-include " .. exact, timeout = TIMEOUT_SECONDS }
local COUNTED = options.resolve(options.run, options.merge(COMMON, { counts = true, max_iterations = MAX_ITERATIONS }))
local SIMULATED = options.resolve(options.run, options.merge(COMMON, { optimizations = false,
  driver = ("%s/icd/oclgrind/oclgrind.icd,OCLGRIND_PLUGINS=%s,BYTES_LOG=%s"):format(support.build, plugin, log) }))

local counted_session <close> = sessions.open(COUNTED)
local simulated_session <close> = sessions.open(SIMULATED)

local function bytes_of(counts)
  local bytes = {}
  for _, key in ipairs(KEYS) do bytes[key] = counts[key] end
  return bytes
end

-- Returns a row for each kernel that builds. It has `ours` and `theirs` if both runs pass, and otherwise `outcome`.
local function measure(file)
  local counted = engine.build(counted_session, options.merge(COUNTED, { file = file }))
  if counted.failure then return {} end

  local rows, simulated = {}, nil
  for position, kernel in ipairs(counted.kernels) do
    local ours = engine.run(counted, kernel.name, COUNTED)
    local row = { kernel = kernel.name, outcome = ours.outcome }
    if ours.outcome == "PASS" then
      simulated = simulated or engine.build(simulated_session, options.merge(SIMULATED, { file = file }))
      os.remove(log)
      row.outcome = engine.run(simulated, kernel.name, SIMULATED).outcome
      if row.outcome == "PASS" then
        row.ours, row.theirs = bytes_of(ours.counts), core.json_decode(support.read(log):match("[^\n]*"))
      else
        row.outcome = row.outcome .. " without counts"
      end
    end
    rows[position] = row
  end
  return rows
end

local function differences(row)
  local parts = {}
  for _, key in ipairs(KEYS) do
    if row.ours[key] ~= row.theirs[key] then
      table.insert(parts, ("%s %d, Oclgrind %d"):format(key, row.ours[key], row.theirs[key]))
    end
  end
  return parts[1] and table.concat(parts, "; ")
end

local function moves_bytes(row)
  for _, key in ipairs(KEYS) do
    if row.theirs[key] > 0 then return true end
  end
  return false
end

local figures = { kernels = 0, compared = 0, equal = 0, moving = 0, left_out = {} }

local function add_row(label, row)
  figures.kernels = figures.kernels + 1
  if not row.ours then
    figures.left_out[row.outcome] = (figures.left_out[row.outcome] or 0) + 1
    return
  end

  figures.compared = figures.compared + 1
  if moves_bytes(row) then figures.moving = figures.moving + 1 end
  local difference = differences(row)
  if difference then
    print(("%s %s: %s"):format(label, row.kernel, difference))
    io.stdout:flush()
  else
    figures.equal = figures.equal + 1
  end
end

for position = 3, #arg do
  local label = arg[position]:match("[^/]*/[^/]*$")
  local path = ("%s/%s.json"):format(folder, label:gsub("/", "-"))
  if not core.file_info(path) then core.write_file(path, core.json_encode(measure(arg[position]))) end
  for _, row in ipairs(core.json_decode(support.read(path))) do add_row(label, row) end
end

for outcome, count in pairs(figures.left_out) do print(("%d left out: %s"):format(count, outcome)) end
print(("Of %d kernels, %d pass both runs, and %d of those use a buffer or local memory. %d have Oclgrind's bytes.")
  :format(figures.kernels, figures.compared, figures.moving, figures.equal))
os.exit(figures.compared > 0 and figures.equal >= MIN_SHARE * figures.compared, true)
