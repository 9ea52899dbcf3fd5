local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local embed = require "spec.support.embed"
local fixture = require "spec.support.opencl"
local nd = require "opencl.ndarray"
require "spec.support.ndarray"

local BYTES = { type = "uchar" }

describe("the pool", function()
  local baseline
  local function used() return core.memory_use() - baseline end

  before_each(function()
    nd.free_memory()
    baseline = core.memory_use()
  end)

  it("gives the memory of a dropped array to the next one of its size", function()
    nd.empty(1000, BYTES)
    collectgarbage()
    assert.is_true(core.pool_has_idle(fixture.queue, 1000))

    local kept = nd.empty(1000, BYTES)
    assert.equal(kept.nbytes, used())
  end)

  it("holds little in a loop that drops arrays of one size or of many", function()
    local SIZE = 1 << 20
    for _, growth in ipairs { 0, 1 } do
      local most = 0
      for i = 1, 200 do
        nd.empty(SIZE + i * growth, BYTES)
        most = math.max(most, used())
        if i % 4 == 0 then collectgarbage() end
      end
      assert.is_true(most < 16 * SIZE, most)
    end
  end)

  it("is emptied by nd.free_memory", function()
    nd.empty(1000, BYTES)
    nd.free_memory()
    assert.equal(0, used())
  end)
end)

describe("arrays in a host with a cap on memory, and without io, os or debug,", function()
  it("stay within it, and give way to buffers", function()
    embed.passes("guest", [[
      local nd, CAP, COUNT = require "opencl.ndarray", 4000, 100
      host.limit_memory(CAP)

      -- Unless it were computed on the way, the sum would keep all its terms alive.
      local total = nd.zeros(COUNT)
      for i = 1, 40 do total = total + nd.full(COUNT, i) end
      for _, value in ipairs(total:slice(1, 2)) do assert(value == 820) end

      -- The same goes for small parts of large arrays.
      local parts = {}
      for i = 1, 20 do parts[i] = nd.full(COUNT, i):slice(1, 2) + 1 end
      assert(parts[1][1] == 2 and parts[20][1] == 21)
      parts = nil

      local ok, err = pcall(nd.zeros, CAP // 4)
      assert(not ok and err.kind == "memory")
      assert(total[-1] == 820)

      local context = total.context
      total = nil
      context:create_buffer(CAP)]], drivers.on(drivers.quick))
  end)
end)
