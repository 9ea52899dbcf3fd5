-- Puts a kernel's counts beside its time and the device's peaks, and says what limits it.
local median = require "cldrive.internal.record.median"
local units = require "cldrive.internal.record.units"

---How fast a kernel is, and why. The rates are missing where there is no time to go by.
---@class cldrive.Performance
---@field time_ns integer The median time of the plain build.
---@field runs integer How many runs were timed.
---@field host_clock? boolean The host timed them, as the device's timer is false.
---@field gb_per_second? number The bytes that it read and wrote in global memory, over that time.
---@field gflops? number
---@field peaks? cldrive.Peaks
---@field limit cldrive.Limit
---@field sentence string What limits the kernel, and how sure that is.

---@alias cldrive.Limit
---| "memory" # The bandwidth of global memory.
---| "arithmetic"
---| "launch" # It is too short to measure.
---| "groups" # Starting its work-groups takes most of its time.
---| "parallelism" # This and the next three are likely causes, which the counts cannot prove.
---| "stride"
---| "atomics"
---| "cache"
---| "unknown"

---What is known about a launch.
---@class cldrive.Observation
---@field counts opencl.Counts
---@field kernel_ns integer[]
---@field gsize integer[]
---@field lsize? integer[]
---@field parameters { space: string, type: string }[]
---@field device cldrive.DeviceFacts
---@field host_clock? boolean

local performance = {}

-- From this share of a peak on, the kernel is taken to be limited by it.
local NEAR_PEAK = 0.6
-- A peak is itself a measurement, so a kernel may pass it by a little.
local ABOVE_PEAK = 1.25
-- A kernel must take this many times as long as an empty one for its time to tell something.
local MIN_LAUNCHES = 4
-- A kind of access is named as the likely cause if it makes up this share of them all.
local LARGE_SHARE = 0.25

local CACHE_LINE_BYTES = 64
-- On most devices, a work-group needs this many work-items to hide its own cost.
local USUAL_GROUP_SIZE = 64

---@param sizes integer[]
---@return integer
local function product(sizes)
  local result = 1
  for _, size in ipairs(sizes) do result = result * size end
  return result
end

---@param observation cldrive.Observation
---@return integer? groups Nil where the driver chose the local size.
local function count_groups(observation)
  if not observation.lsize then return nil end

  local groups = 1
  for axis, size in ipairs(observation.gsize) do
    local group_size = observation.lsize[axis] or 1
    groups = groups * ((size + group_size - 1) // group_size)
  end
  return groups
end

---An upper bound on the different bytes that the kernel read in global memory, plus those that it wrote.
---@param observation cldrive.Observation
---@return integer
local function distinct_bytes(observation)
  local counts, read, written = observation.counts, 0, 0
  for _, range in ipairs(counts.ranges) do
    if observation.parameters[range.argument].space == "global" then
      if range.read then read = read + range.read[2] - range.read[1] end
      if range.written then written = written + range.written[2] - range.written[1] end
    end
  end
  return math.min(read, counts.global_read_bytes) + math.min(written, counts.global_written_bytes)
end

---Whether the distance between neighbouring work-items makes an access slow.
---@param observation cldrive.Observation
---@param access opencl.CountedAccess
---@return boolean
local function is_strided(observation, access)
  if access.space ~= "global" or access.atomic then return false end
  -- A CPU runs a loop of one work-item before the next one's, so there the loop's own order may be what matters.
  if observation.device.type == "cpu" and access.runs > product(observation.gsize) then return false end

  -- A few accesses side by side, as to the fields of a struct, fill each other's gaps within a cache line.
  return math.abs(access.stride or access.distance or 0) >= math.max(CACHE_LINE_BYTES, 2 * access.size)
end

---@param observation cldrive.Observation
---@return integer bytes Of all the strided accesses.
---@return opencl.CountedAccess? largest The one that moved the most.
local function strided_accesses(observation)
  local bytes, largest = 0, nil
  for _, access in ipairs(observation.counts.accesses) do
    if is_strided(observation, access) then
      bytes = bytes + access.bytes
      if not largest or access.bytes > largest.bytes then largest = access end
    end
  end
  return bytes, largest
end

---What the counts leave out, with the likeliest for this kernel first.
---@param observation cldrive.Observation
---@return string
local function uncounted_causes(observation)
  local counts, causes, has_doubles = observation.counts, {}, false
  for _, parameter in ipairs(observation.parameters) do
    if parameter.type:find("^double") then has_doubles = true end
  end

  if observation.lsize and product(observation.lsize) < USUAL_GROUP_SIZE then
    table.insert(causes, "its small work-groups")
  end
  if counts.image_read_bytes + counts.image_written_bytes > 0 then table.insert(causes, "its images") end
  if has_doubles then table.insert(causes, "double precision") end
  if counts.local_read_bytes + counts.local_written_bytes > 0 then table.insert(causes, "local memory") end
  if counts.barriers > 0 then table.insert(causes, "barriers") end
  table.insert(causes, "latency, integer arithmetic or costly built-in functions")
  return table.concat(causes, ", ")
end

---For a kernel that is near neither peak.
---@param observation cldrive.Observation
---@param peak_bytes number How many bytes global memory can move in the kernel's time.
---@return cldrive.Limit
---@return string
local function likely_limit(observation, peak_bytes)
  local counts, groups, compute_units = observation.counts, count_groups(observation), observation.device.compute_units
  if groups and 2 * groups <= compute_units then
    return "parallelism", ("It has work-groups for only %d of the device's %d compute units, and that probably "
      .. "limits it."):format(groups, compute_units)
  end

  local bytes = counts.global_read_bytes + counts.global_written_bytes
  local strided_bytes, largest = strided_accesses(observation)
  -- Each such access may fetch a whole cache line. If even that is little for the kernel's time, the cause is another.
  local fetched_bytes = largest and strided_bytes * math.max(1, CACHE_LINE_BYTES / largest.size)
  if largest and strided_bytes >= LARGE_SHARE * bytes and fetched_bytes >= LARGE_SHARE * peak_bytes then
    local distance = largest.stride and ("%d bytes apart"):format(math.abs(largest.stride)) or "at scattered places"
    return "stride", ("Its pattern of access probably limits it, though the counts cannot prove that: at %s:%d "
      .. "neighbouring work-items %s %d bytes each, %s."):format(largest.file, largest.line,
        largest.write and "write" or "read", largest.size, distance)
  end

  local accesses = 0
  for _, access in ipairs(counts.accesses) do accesses = accesses + access.runs end
  if counts.atomics > 0 and counts.atomics >= LARGE_SHARE * accesses then
    return "atomics", ("Its %d atomic operations probably limit it, though the counts do not tell how often they "
      .. "meet at one address."):format(counts.atomics)
  end

  local image_bytes = counts.image_read_bytes + counts.image_written_bytes
  if image_bytes > 0 and bytes + image_bytes >= NEAR_PEAK * peak_bytes then
    return "cache", ("With its images it moves data at %s of global memory's peak, which may limit it, but the counts "
      .. "do not tell how much of that the caches serve."):format(units.percent((bytes + image_bytes) / peak_bytes))
  elseif bytes >= NEAR_PEAK * peak_bytes then
    return "cache", ("It accesses each byte of global memory %s times or more, so the caches serve much of it; "
      .. "their speed may limit it, but the counts do not tell.")
      :format(units.digits(bytes / math.max(1, distinct_bytes(observation))))
  end

  return "unknown", ("It is near neither peak, and the counts do not tell what limits it: that may be %s.")
    :format(uncounted_causes(observation))
end

---@param observation cldrive.Observation
---@param result cldrive.Performance With its rates and peaks.
---@return cldrive.Limit
---@return string
local function find_limit(observation, result)
  local peaks = result.peaks --[[@as cldrive.Peaks]]
  if result.time_ns < MIN_LAUNCHES * peaks.launch_ns then
    return "launch", ("The launch is too short to tell what limits the kernel, as an empty one takes %s; "
      .. "use larger sizes."):format(units.duration(peaks.launch_ns / 1e9))
  end

  local arithmetic_share = result.gflops / peaks.gflops
  local distinct_share = distinct_bytes(observation) / result.time_ns / peaks.gb_per_second
  if arithmetic_share > ABOVE_PEAK then
    return "unknown", "The source has more arithmetic than the device can do in that time, so the compiler has "
      .. "removed some, and the counts do not tell what limits the rest."
  elseif arithmetic_share >= NEAR_PEAK and arithmetic_share >= distinct_share then
    return "arithmetic", ("Arithmetic limits it, at %s of the device's peak."):format(units.percent(arithmetic_share))
  elseif distinct_share > ABOVE_PEAK then
    return "cache", "It moves data faster than global memory can, so the data fits in a cache, and the counts do not "
      .. "tell what limits it at larger sizes."
  elseif distinct_share >= NEAR_PEAK then
    return "memory", ("Memory bandwidth limits it: moving its data just once takes %s of its time at the device's "
      .. "peak."):format(units.percent(math.min(1, distinct_share)))
  end

  local groups = count_groups(observation) or 0
  local group_share = groups * peaks.group_ns / result.time_ns
  if group_share >= NEAR_PEAK then
    return "groups", ("Its %d work-groups limit it, as so many empty ones take %s of its time; "
      .. "use a larger local size."):format(groups, units.percent(math.min(1, group_share)))
  end
  return likely_limit(observation, peaks.gb_per_second * result.time_ns)
end

---@param observation cldrive.Observation
---@param find_peaks fun(): cldrive.Peaks? Called only if there is a time to compare them with.
---@return cldrive.Performance
function performance.of(observation, find_peaks)
  local counts, time_ns = observation.counts, math.max(1, median(observation.kernel_ns) or 0)
  local result = { time_ns = time_ns, runs = #observation.kernel_ns, host_clock = observation.host_clock or nil,
    limit = "unknown" }
  if observation.device.simulator then
    result.sentence = "This device is a simulator, so its time does not tell what limits the kernel."
    return result
  end

  result.gb_per_second = (counts.global_read_bytes + counts.global_written_bytes) / time_ns
  result.gflops = counts.flops / time_ns
  result.peaks = find_peaks()
  if result.peaks then
    result.limit, result.sentence = find_limit(observation, result)
  else
    result.sentence = "Without the device's peaks, the counts do not tell what limits the kernel."
  end
  return result
end

return performance
