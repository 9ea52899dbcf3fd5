local drivers = require "spec.support.drivers"
local embed = require "spec.support.embed"
local support = require "spec.support"

local CYCLES = support.rounds("few_cycles", "cycles")

describe("Lua states", function()
  it("close with work in flight and open again, many times", function() embed.passes("states", CYCLES) end)

  it("leak nothing in doing so", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    embed.passes("states", CYCLES, embed.leak_checked())
  end)

  it("run on several threads at once, with their own contexts and with the host's", function()
    embed.passes("states", "threads")
  end)

  it("take turns on Oclgrind, which would lose work-groups", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    embed.passes("states", "groups", embed.on("oclgrind"))
  end)

  it("leave plain names in the registry to the host", function()
    embed.passes("states", "names", drivers.on(drivers.quick))
  end)
end)
