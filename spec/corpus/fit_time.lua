-- usage: clsh fit_time.lua STEP [FILE...]
-- Prints what --fit costs in processor time, with empty caches. With files, it compares a fitted run with a plain one
-- for every STEP-th of their kernels. Without, it compares a batch of STEP kernels in one file with one of four times
-- as many.
local options = require "cldrive.internal.options"
local programs = require "cldrive.internal.engine.program"
local support = require "spec.support"

local TICKS_PER_SECOND = 100
local TIMEOUT = 3600
local KERNEL = "kernel void k%d(global float *a, int n) { if (get_global_id(0) < n) a[get_global_id(0)] += %d; }"

-- The processor time of the children that have ended.
local function child_seconds()
  local user, system = support.read("/proc/self/stat"):match("%) " .. ("%S+ "):rep(13) .. "(%d+) (%d+)")
  return (user + system) / TICKS_PER_SECOND
end

local function seconds_of(...)
  local cache <close> = support.folder()
  local before = child_seconds()
  local result = support.run({ support.build .. "/bin/cldrive", ... },
    { env = { XDG_CACHE_HOME = cache.path }, timeout = TIMEOUT })
  return child_seconds() - before, result
end

local function compare_runs(step, files)
  local ratios, longest, number = {}, 0, 0
  for _, file in ipairs(files) do
    local program = programs.parse(programs.read(options.resolve(options.run, { file = file })))
    for _, kernel in ipairs(program.kernels or {}) do
      number = number + 1
      if number % step == 0 then
        local plain = seconds_of(file, "-k", kernel.name, "-t", "60")
        local fitted = seconds_of(file, "-k", kernel.name, "-t", "300", "--fit")
        print(("%s %s: %.2f s plain, %.2f s fitted"):format(file, kernel.name, plain, fitted))
        table.insert(ratios, fitted / plain)
        longest = math.max(longest, fitted)
      end
    end
  end

  table.sort(ratios)
  local median = (ratios[(#ratios + 1) // 2] + ratios[#ratios // 2 + 1]) / 2
  print(("%d kernels: the median takes %.2f times a plain run, the longest %.1f s"):format(#ratios, median, longest))
end

local function batch_seconds(count)
  local folder <close>, kernels = support.folder(), {}
  for number = 1, count do
    kernels[number] = KERNEL:format(number, number)
  end
  folder:write("many.cl", table.concat(kernels, "\n"))

  local seconds, result = seconds_of("batch", folder.path .. "/many.cl", "--fit", "-j", "1", "-t", "300")
  assert(result.status == 0, result.stderr)
  return seconds
end

local step = assert(math.tointeger(tonumber(arg[1])), "usage: clsh fit_time.lua STEP [FILE...]")
if arg[2] then
  compare_runs(step, table.move(arg, 2, #arg, 1, {}))
else
  local few, many = batch_seconds(step), batch_seconds(4 * step)
  print(("%d kernels take %.1f s, and %d take %.1f s: a ratio of %.2f"):format(step, few, 4 * step, many, many / few))
end
