local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local build = core.real_path(support.build)

describe("no script crashes the host:", function()
  for driver, calls in pairs { oclgrind = support.rounds(4000, 20000), pocl = support.rounds(1000, 4000) } do
    it(("%d random calls on %s raise only errors #%s"):format(calls, driver, driver), function()
      if driver == "oclgrind" and not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
      local folder <close> = support.folder()
      local result = support.run({ build .. "/bin/clsh", core.real_path("spec/stress/random_calls.lua"), 1, calls },
        { cwd = folder.path, env = { OCL_ICD_VENDORS = build .. "/icd/" .. driver } })
      assert.equal(0, result.status, result.stderr:sub(-3000))
      assert.is_true(tonumber(result.stderr:match("of which (%d+) succeeded")) > calls // 5)
    end)
  end

  for injector, least in pairs { fake_icd = 200, failing_allocator = 300 } do
    it("each step that " .. injector .. " fails gives a clear error and leaves nothing behind", function()
      assert.is_true(drivers.fail_each(drivers.quick, injector) > least)
    end)
  end
end)
