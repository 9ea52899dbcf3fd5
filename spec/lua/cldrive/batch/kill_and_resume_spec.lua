local drivers = require "spec.support.drivers"
local support = require "spec.support"

describe("a batch full of faults", function()
  it("has every record right and once, however often it is killed", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    -- Each 60 kernels have one fault of each kind.
    local faults, kills = support.rounds(1, 2), support.rounds(2, 3)
    local counts, _, killed = require "spec.support.kill_and_resume" { count = 60 * faults, kills = kills, jobs = 3,
      timeout = 4, interval = 0.02 }
    assert.same({ PASS = 57 * faults, CRASH = faults, OUT_OF_BOUNDS = faults, TIMEOUT = faults }, counts)
    assert.equal(kills, killed)
  end)
end)
