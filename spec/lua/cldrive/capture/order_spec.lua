-- A capture has each launch's own inputs, however the application orders its commands.
local capture = require "spec.support.capture"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"

local function first_input(place, record) return core.load_array(place.path .. "/cap/" .. record.plan.args[1].file) end

describe("capturing", function()
  local place
  setup(function() place = capture.place(drivers.real) end)
  teardown(function() local _ <close> = place end)

  -- Asserts that each launch began with what the one before it left, the first with 0.
  local function assert_chain(records, total)
    local steps = {}
    for _, record in ipairs(records) do steps[first_input(place, record)[1]] = record.plan.args[2].values[1] end

    local value = 0
    for _ in ipairs(records) do value = value + assert(steps[value], "no launch began with " .. value) end
    assert.equal(total, value)
  end

  it("keeps apart the launches of threads that share a queue and a buffer", function()
    assert_chain(place:round_trip("threads", "--launch all", "50 51 52 53 54 55 56 57\n", 20), 50)
  end)

  it("follows events from one queue to another", function()
    assert_chain(place:round_trip("two_queues", "--launch all", "10 11 12 13 14 15 16 17\n", 4), 10)
  end)

  it("does not wait for a user event that the application has yet to set, on an out-of-order queue", function()
    local record = place:round_trip("user_event", "", "-1 -1 51 51 51 51 51 51\n", 1)[1]
    assert.equal("[50 50 50 50 50 50 50 50]", first_input(place, record):format())
  end)

  it("lets a failed user event fail the commands behind it, and makes no record of them", function()
    local result = place:capture "failed_event"
    assert.same({ 0, "failed\n" }, { result.status, result.stdout }, result.stderr)
    assert.same({}, place:records())
  end)

  it("does not deadlock a launch from the driver's own thread", function()
    if drivers.real == "rusticl" then return pending "rusticl deadlocks in this scene by itself" end
    place:round_trip("callback", "", "2 3 4 5 6 7 8 9\n", 1)
  end)

  it("sees child processes that run at once, and takes one first launch among them", function()
    local script = '"$0" two_queues >/dev/null & "$0" two_queues >/dev/null & "$0" released_parent >/dev/null; wait'
    place:round_trip({ "sh", "-c", script, capture.APPLICATION }, "", "", 1)

    local summary = place:summary()
    assert.same({ 3, 9, 1 }, { summary.processes, summary.kernels[1].launches, summary.kernels[1].builds })
  end)
end)
