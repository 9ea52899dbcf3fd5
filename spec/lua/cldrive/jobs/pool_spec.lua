local drivers = require "spec.support.drivers"

describe("the pool", function()
  it("overlaps its workers", function()
    local taken, active, most = 0, 0, 0
    require("cldrive.internal.jobs.pool").run({ jobs = 4 }, function()
      taken = taken + 1
      return taken <= 12 and function(session)
        active = active + 1
        most = math.max(most, active)
        session:device { platform = drivers.quick_platform }
        active = active - 1
      end or nil
    end, function() end)
    assert.equal(4, most)
  end)
end)
