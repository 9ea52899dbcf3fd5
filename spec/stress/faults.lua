-- usage: clsh faults.lua fake_icd|failing_allocator [optional]
-- Within each call of the scene, fails each driver call, or each allocation, in turn. Every failure
-- must be one of our errors, the call must work afterwards, and no driver object may be left.
-- With `optional`, only the calls that some devices lack are failed.
local build = os.getenv("CLOBJ_BUILD")
package.path = "./?.lua;" .. package.path
package.cpath = ("%s/spec/fake_icd/?.so;%s/spec/stress/?.so;"):format(build, build) .. package.cpath
local cl = require "opencl"
local scene = require "spec.stress.scene"
local driver, injector = require "fake_icd", require(arg[1])
local only_optional = arg[2]

-- Collects all garbage, and returns the driver's references. A released queue keeps its own until the
-- driver has run its last command, so this waits until their number has stayed the same for a while.
local STEADY_SECONDS = 0.5
local function count_references()
  local clock = require "opencl.core".clock
  local count, since
  repeat
    collectgarbage()
    cl.poll()
    if driver.references() ~= count then count, since = driver.references(), clock() end
  until clock() - since > STEADY_SECONDS
  return count
end

-- Returns what the injector failed, if anything.
local function attempt(row, results, nth)
  local action, arguments = scene.prepare(row, results)
  local function run()
    injector.fail(nth)
    return action(table.unpack(arguments, 1, arguments.n))
  end
  local ok, first, second = pcall(run)
  local failed = injector.failed()
  injector.fail(0)
  assert(ok or cl.is_error(first) and #first.message > 0 or first == "not enough memory",
    ("%s, with %s failing: %s"):format(row[3], failed, first))
  assert(ok or failed, ("%s no longer works: %s"):format(row[3], first))
  return failed, ok, getmetatable(first) == "Event" and second or first
end

-- A call that cannot be repeated needs the rows that lead up to it again.
local REPLAY = { set_status = 3, enqueue_unmap_mem_object = 1, enqueue_svm_unmap = 1, build = 1, compile = 1 }

local function replay(index, results)
  for earlier = index - (REPLAY[scene.calls[index][3]] or 0), index - 1 do
    scene.perform(scene.calls[earlier], results)
  end
end

local function fail_each_step(index, results)
  local row = scene.calls[index]
  for nth = 1, math.huge do
    local failed, ok, result = attempt(row, results, nth)
    if not failed and ok then
      results[row[1]] = result
      return nth - 1
    end
    if row[3] == "set_status" and not ok then results.gate:set_status() end
    replay(index, results)
  end
end

local function fail_everything()
  local results, failures = {}, 0
  for index, row in ipairs(scene.calls) do
    if row.optional and scene.perform(row, results) then
      replay(index, results)
      failures = failures + fail_each_step(index, results)
    elseif not row.optional and only_optional then
      scene.perform(row, results)
    elseif not row.optional then
      failures = failures + fail_each_step(index, results)
    end
  end
  return failures
end

scene.play()
local references = count_references()
local failures = fail_everything()
print(("%d failures, %d references left"):format(failures, count_references() - references))
