local check = require "opencl.check"
local support = require "spec.support"

describe("an error", function()
  it("prints the caller's file and line first", function()
    local line = debug.getinfo(1, "l").currentline + 1
    local err = support.raises("value", function() check.fail("value", "%d is odd", 3) end)
    assert.equal(("spec/lua/opencl/error_spec.lua:%d: 3 is odd"):format(line), tostring(err))
  end)

  it("names an unknown option and the known ones", function()
    support.raises("value", function() check.options({ sise = 1 }, { size = "integer" }) end, "sise", "size")
  end)
end)
