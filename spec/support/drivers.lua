-- Environments that put a child process on a chosen driver.
local support = require "spec.support"

local drivers = {
  fake = { OCL_ICD_VENDORS = support.build .. "/icd/fake" },
  -- Oclgrind as it is, but for the failures and counts of the module `fake_icd`.
  watched = { OCL_ICD_VENDORS = support.build .. "/icd/fake", FAKE_ICD_PLAIN = 1 },
}

local PRELUDE = ('package.cpath = %q .. package.cpath; local cl = require "opencl"; '):format(
  support.build .. "/spec/fake_icd/?.so;")

-- Runs Lua source, which may use `cl` and `require "fake_icd"`, and returns what it printed.
function drivers.output(env, source)
  local result = support.script(PRELUDE .. source, { env = env })
  assert(result.status == 0, ("status %d: %s"):format(result.status, result.stderr))
  return result.stdout
end

return drivers
