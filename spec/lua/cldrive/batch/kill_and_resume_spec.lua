local drivers = require "spec.support.drivers"

describe("a batch full of faults", function()
  it("has every record right and once, however often it is killed", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    local counts, _, killed = require "spec.support.kill_and_resume" { count = 120, kills = 3, jobs = 3, timeout = 4,
      interval = 0.02 }
    assert.same({ PASS = 114, CRASH = 2, OUT_OF_BOUNDS = 2, TIMEOUT = 2 }, counts)
    assert.equal(3, killed)
  end)
end)
