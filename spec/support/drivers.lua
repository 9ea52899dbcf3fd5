-- Environments that put a child process on a chosen driver.
local support = require "spec.support"

local FAKE = support.build .. "/icd/fake"

local function library(name)
  return support.read(("%s/icd/%s/%s.icd"):format(support.build, name, name:match("%a+"))):match("[^\n]*")
end

local drivers = { fake = { OCL_ICD_VENDORS = FAKE, FAKE_ICD_DRIVER = library("oclgrind") } }

-- A driver as it is, but for the failures and counts of the module `fake_icd`.
function drivers.watch(name)
  return { OCL_ICD_VENDORS = FAKE, FAKE_ICD_DRIVER = library(name), FAKE_ICD_PLAIN = 1 }
end
drivers.watched = drivers.watch("oclgrind")

-- A copy of one of those, with more variables.
function drivers.with(env, more)
  for name, value in pairs(env) do more[name] = value end
  return more
end

local PRELUDE = ('package.cpath = %q .. package.cpath; local cl = require "opencl"; '):format(
  support.build .. "/spec/fake_icd/?.so;")

-- Runs Lua source, which may use `cl` and `require "fake_icd"`, and returns what it printed.
function drivers.output(env, source)
  local result = support.script(PRELUDE .. source, { env = env })
  assert(result.status == 0, ("status %d: %s"):format(result.status, result.stderr))
  return result.stdout
end

-- Runs spec/stress/faults.lua on a driver, and returns how many steps it failed.
function drivers.fail_each(name, injector, ...)
  local env = drivers.watch(name)
  env.LD_PRELOAD = injector == "failing_allocator" and support.build .. "/spec/stress/failing_allocator.so" or nil
  local result = support.run({ support.build .. "/bin/clsh", "spec/stress/faults.lua", injector, ... }, { env = env })
  local failures, left = result.stdout:match("(%d+) failures, (%S+) references left")
  assert(result.status == 0 and left == "0", result.stdout .. result.stderr:sub(-3000))
  return tonumber(failures)
end

return drivers
