-- Runs a generated batch on Oclgrind, in which one kernel in twenty crashes, hangs or overruns. The
-- batch is killed and resumed, and then each record is checked against a result that is computed here.
local batch = require "spec.support.batch"
local command = require "spec.support.command"
local core = require "opencl.core"
local support = require "spec.support"

local KERNELS_PER_FILE = 10
local BUFFER_SIZE = 8
-- Each group of this many kernels has one faulty kernel.
local GROUP_SIZE = 20
-- How far that kernel's place moves from one group to the next. It shares no factor with GROUP_SIZE,
-- so every place in a file gets a fault.
local FAULT_STRIDE = 7

-- Oclgrind checks buffers but not a vector's lanes, so a wild lane crashes it.
local FAULTS = {
  { "CRASH", "int4 v = (int4)(a[0], a[1], a[2], a[3]); a[0] = v[a[1] * 2000000000];" },
  { "OUT_OF_BOUNDS", "a[i + 1] = 0;" },
  { "TIMEOUT", "while (!*a) {}" },
}

-- The expected outcome and the body of the kernel with that number.
local function outcome_and_body(number)
  local group = number // GROUP_SIZE
  if number % GROUP_SIZE == group * FAULT_STRIDE % GROUP_SIZE then
    return table.unpack(FAULTS[group % #FAULTS + 1])
  end
  return "PASS", ("a[i] = 3 * a[i] + %d;"):format(number)
end

local function generate(count)
  local files = {}
  for number = 0, count - 1 do
    local name = ("k/%05d.cl"):format(number // KERNELS_PER_FILE)
    local _, body = outcome_and_body(number)
    files[name] = (files[name] or "") .. batch.kernel("k" .. number, body)
  end
  return batch.folder(files)
end

local function count_lines(path)
  local file <close> = io.open(path)
  if not file then return 0 end
  local _, count = file:read("a"):gsub("\n", "")
  return count
end

-- A file of a process in /proc, or "" if the process has ended.
local function read_proc(pid, name)
  local ok, text = pcall(support.read, ("/proc/%s/%s"):format(pid, name))
  if not ok then return "" end
  return text
end

local function children(pid) return read_proc(pid, ("task/%s/children"):format(pid)):gmatch("%d+") end

-- Raises `peak` to the memory and descriptors that a process has now. Returns false if it has ended.
local function measure(peak, pid)
  local kib = tonumber(read_proc(pid, "status"):match("VmRSS:%s*(%d+)"))
  local listed, descriptors = pcall(core.list_folder, ("/proc/%s/fd"):format(pid))
  if not (kib and listed) then return false end

  peak.kib = math.max(peak.kib, kib)
  peak.descriptors = math.max(peak.descriptors, #descriptors)
  return true
end

local function zero_usage()
  return { command = { kib = 0, descriptors = 0 }, worker = { kib = 0, descriptors = 0 } }
end

-- What the command and its largest worker use now, and the number of records so far. Each worker is
-- the child of a supervisor. Returns nil if the command has ended.
local function take_sample(pid, output_path)
  local sample = zero_usage()
  for supervisor in children(pid) do
    for worker in children(supervisor) do measure(sample.worker, worker) end
  end
  sample.records = count_lines(output_path)

  if not measure(sample.command, pid) then return nil end
  return sample
end

-- Runs the command until it ends, or kills it at `limit` records. Returns its samples, and whether it
-- was killed.
local function run_until(folder, options, limit)
  local pipe = assert(io.popen(("cd %s && echo $$ && exec %s batch k -p oclgrind --sizes %d -j %d -t %s %s"):format(
    support.quote(folder.path), support.quote(command.path), BUFFER_SIZE, options.jobs, options.timeout,
    "--no-cache -o out --resume 2>messages")))
  local pid = tonumber(pipe:read("l"))

  local samples = {}
  while true do
    local sample = take_sample(pid, folder.path .. "/out")
    if not sample then break end
    samples[#samples + 1] = sample
    if sample.records >= limit then
      os.execute("kill -KILL " .. pid)
      break
    end
    os.execute("sleep " .. options.interval)
  end

  local ok, how = pipe:close()
  assert(ok or how == "signal", folder:read("messages"))
  return samples, not ok
end

local function expected_digest(number)
  local expected = core.array("int", BUFFER_SIZE)
  for i = 1, BUFFER_SIZE do expected[i] = 3 * (i - 1) + number end
  return expected:digest()
end

-- Asserts that each kernel has one record, and that it is right. Returns the count of each outcome.
local function verify(folder, count)
  local seen, counts = {}, {}
  for _, record in ipairs(batch.decode(folder:read("out"))) do
    local number = assert(tonumber((record.kernel or ""):sub(2)), record.message)
    assert(not seen[number], record.kernel .. " has two records")
    assert(record.outcome == outcome_and_body(number),
      ("%s: %s: %s"):format(record.kernel, record.outcome, record.message))
    if record.outcome == "PASS" then
      assert(record.args[1].digest == expected_digest(number), record.kernel .. " has wrong results")
    end

    seen[number] = true
    counts[record.outcome] = (counts[record.outcome] or 0) + 1
  end

  for number = 0, count - 1 do assert(seen[number], ("k%d has no record"):format(number)) end
  return counts
end

-- Divides one run into thirds by its records, and returns the most memory and descriptors in each.
local function peaks_by_third(samples, count)
  local peaks, first = {}, samples[1].records
  for _, sample in ipairs(samples) do
    local third = math.min(3, 3 * (sample.records - first) // math.max(1, count - first) + 1)
    peaks[third] = peaks[third] or zero_usage()
    for process, peak in pairs(peaks[third]) do
      for resource, most in pairs(peak) do peak[resource] = math.max(most, sample[process][resource]) end
    end
  end
  return peaks
end

-- Options: count (of kernels), kills (spread over the first half), jobs, timeout, and the interval
-- between samples. Raises unless every record is right and there once. Returns the count of each
-- outcome, the peaks of the last run, and the number of kills.
return function(options)
  local folder <close> = generate(options.count)

  local kills = 0
  for kill = 1, options.kills do
    local _, was_killed = run_until(folder, options, kill * options.count // (2 * options.kills))
    if was_killed then kills = kills + 1 end
  end

  local samples = run_until(folder, options, math.huge)
  return verify(folder, options.count), peaks_by_third(samples, options.count), kills
end
