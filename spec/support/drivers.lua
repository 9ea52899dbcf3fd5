-- Environments that put a child process on a chosen driver.
local support = require "spec.support"

local FAKE = support.build .. "/icd/fake"
local OCLGRIND = support.read(support.build .. "/icd/oclgrind/oclgrind.icd"):match("[^\n]*")

local drivers = {
  fake = { OCL_ICD_VENDORS = FAKE, FAKE_ICD_OCLGRIND = OCLGRIND },
  -- Oclgrind as it is, but for the failures and counts of the module `fake_icd`.
  watched = { OCL_ICD_VENDORS = FAKE, FAKE_ICD_OCLGRIND = OCLGRIND, FAKE_ICD_PLAIN = 1 },
}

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

return drivers
