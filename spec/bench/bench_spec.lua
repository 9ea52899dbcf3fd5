-- That the benchmark runs and reports. No figure is judged here.
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local function bench(...)
  return support.run({ support.build .. "/bin/clsh", "spec/bench/run.lua", "--rounds", 1, "--python", "false", ... },
    { env = drivers.on(drivers.quick) })
end

describe("the benchmark", function()
  it("runs the chosen rows, and says what it left out for want of PyOpenCL", function()
    local result = bench("new", "garbage")
    assert.equal(0, result.status, result.stderr)
    assert.matches("\nPyOpenCL +left out", result.stdout)
    assert.matches("\n  C +[%d.]+ +[%d.]+ to [%d.]+ +[%d.]+ +at most 1.15: %a+\n  PyOpenCL +left out\n", result.stdout)
    assert.matches("\n  ours +0 +0 to 0 +at most 0: met\n", result.stdout)
    assert.not_matches("launch:", result.stdout)
  end)

  it("lists its rows when asked for an unknown one", function()
    local result = bench("nonsense")
    assert.equal(1, result.status)
    assert.matches("no row 'nonsense'; use: launch no-event", result.stderr, 1, true)
  end)
end)
