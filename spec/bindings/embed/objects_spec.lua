local drivers = require "spec.support.drivers"
local embed = require "spec.support.embed"

describe("a host", function()
  local promises = {
    { "round_trip", "hands an object of each class to a script, and gets the same one back" },
    { "references", "has its reference counts back after release, collection or closing" },
    { "take_back", "keeps a script's buffer and user event beyond the state, and shares its kernel" },
    { "given_memory", "gives memory without a copy, and is told once when it is free" },
    { "lent_memory", "takes lent memory back after its transfers, and the script's arrays then raise" },
  }
  for _, promise in ipairs(promises) do
    it(promise[2], function()
      embed.passes("objects", promise[1], embed.leak_checked())
      embed.passes("objects", promise[1])
    end)
  end

  it("has its buffer wrapped as an ndarray, and takes an ndarray for a buffer", function()
    embed.passes("objects", "ndarrays", embed.leak_checked())
  end)

  it("would be caught leaking one buffer", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    assert.matches("LeakSanitizer: detected memory leaks", embed.host("objects", "leak", embed.leak_checked()).stderr)
  end)

  -- Oclgrind has OpenCL 1.2 only, and there the host's own call of clSVMAlloc never returns.
  it("shares virtual memory", function() embed.passes("objects", "shared_memory", drivers.on(drivers.real)) end)

  it("hands over a pipe", function() embed.passes("objects", "pipes", drivers.fake) end)

  it("is told of its mistakes and a script's through the print hook, and is never aborted", function()
    local result = embed.host("objects", "mistakes", embed.leak_checked())
    assert.equal(table.concat({
      "this cl_mem is of class Buffer, not Image",
      "the host names the type 'flaot', which is not one of OpenCL C's",
      "this Context belongs to another owner; push its handle, or make it with clobj_lua_owner",
      "scripts have no class Owner",
      "the host gives NULL for 1 elements",
      "the host needs an object of class Buffer here, not nil",
      "the host needs elements of float here, not of int",
      "the host needs whole elements of int8 here, not 16 bytes",
      "this Buffer has been released",
      "the host needs an object of class CommandQueue here, not a Buffer",
      "",
    }, "\n"), result.stderr)
    assert.equal(0, result.status)
  end)
end)
