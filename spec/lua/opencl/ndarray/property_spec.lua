-- A small part of `make arrays-proof`.
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local LONGEST_AXIS = 63

local function run(driver, first_seed, count, env)
  local result = support.run({ support.build .. "/bin/clsh", "spec/proofs/arrays/programs.lua", first_seed, count,
    LONGEST_AXIS }, { env = drivers.with(drivers.on(driver), env or {}) })
  assert.equal(0, result.status, result.stdout .. result.stderr)
  assert.matches(("^%d programs with %%d%%d+ results"):format(count), result.stdout)

  -- This is how Oclgrind reports an access out of bounds.
  assert.is_nil(result.stderr:find("Invalid"), result.stderr)
end

describe("random programs of array operations", function()
  it("give numpy's results", function()
    run(drivers.quick, 1, drivers.quick == "oclgrind" and 12 or 2)
  end)

  it("do so in the kernels for a CPU", function()
    if not support.rounds(false, true) then return pending("POCL builds slowly; CLOBJ_FULL_TESTS=1 runs this") end
    run(drivers.real, 100, 1)
  end)

  it("pass the checks of bounds and races", function()
    if not support.rounds(false, true) then return pending("checked builds are slow; CLOBJ_FULL_TESTS=1 runs this") end
    run(drivers.quick, 200, 1, { CLOBJ_CHECK_BOUNDS = 1, CLOBJ_CHECK_RACES = 1 })
  end)
end)
