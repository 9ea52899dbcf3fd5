-- A generated batch on Oclgrind in which one kernel in twenty crashes, hangs or overruns. It is
-- killed and resumed, and then each record is checked against a result that is computed here.
local batch = require "spec.support.batch"
local command = require "spec.support.command"
local core = require "opencl.core"
local support = require "spec.support"

local PER_FILE, SIZE = 10, 8
-- Oclgrind checks buffers, but not a vector's lanes.
local FAULTS = {
  { "CRASH", "int4 v = (int4)(a[0], a[1], a[2], a[3]); a[0] = v[a[1] * 2000000000];" },
  { "OUT_OF_BOUNDS", "a[i + 1] = 0;" },
  { "TIMEOUT", "while (!*a) {}" },
}

-- The outcome and the body of a kernel. The faults move through the places in a file.
local function design(number)
  local score = number // 20
  if number % 20 == score * 7 % 20 then return table.unpack(FAULTS[score % #FAULTS + 1]) end
  return "PASS", ("a[i] = 3 * a[i] + %d;"):format(number)
end

local function generate(count)
  local files = {}
  for number = 0, count - 1 do
    local name = ("k/%05d.cl"):format(number // PER_FILE)
    files[name] = (files[name] or "") .. batch.kernel("k" .. number, select(2, design(number)))
  end
  return batch.folder(files)
end

local function count_lines(path)
  local file <close> = io.open(path)
  return file and select(2, file:read("a"):gsub("\n", "")) or 0
end

local function proc(pid, name)
  local ok, text = pcall(support.read, ("/proc/%s/%s"):format(pid, name))
  return ok and text or ""
end

local function children(pid) return proc(pid, ("task/%s/children"):format(pid)):gmatch("%d+") end

-- Raises a peak to what a process has now. False once that has ended.
local function measure(peak, pid)
  local kib = tonumber(proc(pid, "status"):match("VmRSS:%s*(%d+)"))
  local listed, descriptors = pcall(core.list_folder, ("/proc/%s/fd"):format(pid))
  if not (kib and listed) then return false end
  peak.kib, peak.descriptors = math.max(peak.kib, kib), math.max(peak.descriptors, #descriptors)
  return true
end

local function nothing()
  return { command = { kib = 0, descriptors = 0 }, worker = { kib = 0, descriptors = 0 } }
end

-- Of the command and of its largest worker, which is the child of a supervisor. Nil once the command has ended.
local function sample(pid, path)
  local now = nothing()
  for supervisor in children(pid) do
    for worker in children(supervisor) do measure(now.worker, worker) end
  end
  now.records = count_lines(path)
  return measure(now.command, pid) and now or nil
end

-- Runs the command until it ends, or kills it at `limit` records. Returns its samples.
local function live(folder, options, limit)
  local pipe = assert(io.popen(("cd %s && echo $$ && exec %s batch k -p oclgrind --sizes %d -j %d -t %s %s"):format(
    support.quote(folder.path), support.quote(command.path), SIZE, options.jobs, options.timeout,
    "--no-cache -o out --resume 2>messages")))
  local pid, samples = tonumber(pipe:read("l")), {}
  for now in function() return sample(pid, folder.path .. "/out") end do
    samples[#samples + 1] = now
    if now.records >= limit then
      os.execute("kill -KILL " .. pid)
      break
    end
    os.execute("sleep " .. options.interval)
  end
  local ok, how = pipe:close()
  assert(ok or how == "signal", folder:read("messages"))
  return samples, not ok
end

local function verify(folder, count)
  local seen, counts = {}, {}
  for _, record in ipairs(batch.decode(folder:read("out"))) do
    local number = assert(tonumber((record.kernel or ""):sub(2)), record.message)
    assert(not seen[number], record.kernel .. " has two records")
    assert(record.outcome == design(number), ("%s: %s: %s"):format(record.kernel, record.outcome, record.message))
    local expected = core.array("int", SIZE)
    for i = 1, SIZE do expected[i] = 3 * (i - 1) + number end
    assert(record.outcome ~= "PASS" or record.args[1].digest == expected:digest(),
      record.kernel .. " has wrong results")
    seen[number], counts[record.outcome] = true, (counts[record.outcome] or 0) + 1
  end
  for number = 0, count - 1 do assert(seen[number], ("k%d has no record"):format(number)) end
  return counts
end

-- The most memory and descriptors in each third of the records of the command's last life.
local function thirds(samples, count)
  local peaks, first = {}, samples[1].records
  for _, it in ipairs(samples) do
    local third = math.min(3, 3 * (it.records - first) // math.max(1, count - first) + 1)
    peaks[third] = peaks[third] or nothing()
    for who, peak in pairs(peaks[third]) do
      for what, most in pairs(peak) do peak[what] = math.max(most, it[who][what]) end
    end
  end
  return peaks
end

-- Options: count, kills (spread over the first half), jobs, timeout, and the interval between samples.
-- Raises unless every record is right and there once. Returns the counts, the peaks and the number of kills.
return function(options)
  local folder <close>, killed = generate(options.count), 0
  for kill = 1, options.kills do
    if select(2, live(folder, options, kill * options.count // (2 * options.kills))) then killed = killed + 1 end
  end
  local samples = live(folder, options, math.huge)
  return verify(folder, options.count), thirds(samples, options.count), killed
end
