-- Where a device's timer is plainly false, the times are the host's, and each command says so once.
local batch = require "spec.support.batch"
local command = require "spec.support.command"
local data = require "spec.support.data"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

-- No driver takes less for a launch.
local SHORTEST_LAUNCH_NS = 200

local function with_timer(ns) return { env = drivers.with(drivers.watched, { FAKE_ICD_DURATION = ns }) } end

local function count_notes(text) return select(2, text:gsub("the times are by the host's clock", "")) end

describe("a false timer", function()
  it("is replaced if it says 1 ns, goes backwards, or says more than has passed", function()
    for _, ns in ipairs { 1, -5, 1 << 50 } do
      local record = command.record(command.DOUBLE, "", with_timer(ns))
      assert.is_true(record.host_clock)
      assert.equal(1, count_notes(record.notes[1]))
      assert.is_true(record.kernel_ns[1] > SHORTEST_LAUNCH_NS and record.kernel_ns[1] < 1 << 40)
      assert.is_true(record.upload_ns > SHORTEST_LAUNCH_NS and record.upload_ns < 1 << 40)
    end
  end)

  it("is not suspected of a time that is possible", function()
    local record = command.record(command.DOUBLE, "--runs 2", with_timer(50))
    assert.same({ { 50, 50 } }, { record.kernel_ns, record.host_clock })
  end)

  it("is mentioned once wherever times are asked for", function()
    local folder <close> = batch.folder { ["k.cl"] = command.DOUBLE }
    for flags, count in pairs {
      ["k.cl"] = 0, ["k.cl --profiling"] = 1, ["k.cl --runs 2 --profiling"] = 1, ["batch k.cl --sizes 4,8 -j 1"] = 1,
      ["compare k.cl k.cl --runs 1"] = 1,
    } do
      assert.equal(count, count_notes(select(2, folder:output(flags, with_timer(1)))), flags)
    end
  end)

  it("is replaced in a reproducer too", function()
    local folder <close> = support.folder()
    local program = data.compile(folder, data.output(command.DOUBLE, "--profiling --emit-c"))
    for ns, is_false in pairs { [1] = true, [-5] = true, [50] = false } do
      local stderr = support.run({ program }, { env = drivers.for_plain_program(with_timer(ns).env) }).stderr
      local kernel_ns = tonumber(stderr:match("Kernel execution time: (%S+) ms")) * 1e6
      assert.equal(is_false and 1 or 0, count_notes(stderr))
      assert.equal(is_false, kernel_ns > SHORTEST_LAUNCH_NS and kernel_ns < 1 << 40)
    end
  end)
end)
