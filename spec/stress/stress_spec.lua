local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local build = core.real_path(support.build)

describe("no script crashes the host:", function()
  for driver, calls in pairs { oclgrind = 20000, pocl = 4000 } do
    it(("%d random calls on %s raise only errors #%s"):format(calls, driver, driver), function()
      local folder <close> = support.folder()
      local result = support.run({ build .. "/bin/clsh", core.real_path("spec/stress/random_calls.lua"), 1, calls },
        { cwd = folder.path, env = { OCL_ICD_VENDORS = build .. "/icd/" .. driver } })
      assert.equal(0, result.status, result.stderr:sub(-3000))
      assert.is_true(tonumber(result.stderr:match("of which (%d+) succeeded")) > calls // 5)
    end)
  end

  local function survives(injector, env, least)
    local result = support.run({ build .. "/bin/clsh", "spec/stress/faults.lua", injector }, { env = env })
    assert.equal(0, result.status, result.stderr:sub(-3000))
    local failures, left = result.stdout:match("(%d+) failures, (%S+) references left")
    assert.equal("0", left)
    assert.is_true(tonumber(failures) > least, result.stdout)
  end

  it("each driver call may fail, with a clear error and nothing left behind", function()
    survives("fake_icd", drivers.watched, 200)
  end)

  it("each allocation may fail, likewise", function()
    local env = drivers.with(drivers.watched, { LD_PRELOAD = build .. "/spec/stress/failing_allocator.so" })
    survives("failing_allocator", env, 300)
  end)
end)
