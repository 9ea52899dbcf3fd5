local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

describe("The device's peaks", function()
  it("are measured once, and are the same for the command and the prompt", function()
    local function explain(flags)
      local output, messages = command.output(command.DOUBLE, "explain --format json " .. flags,
        { driver = drivers.real })
      return core.json_decode(output).performance, messages:find("measuring the peaks") ~= nil
    end

    local first, measured = explain "--measure-peaks"
    assert.is_true(measured)
    for _, key in ipairs { "gb_per_second", "gflops", "launch_ns", "group_ns" } do
      assert.is_true(first.peaks[key] > 0 and first.peaks[key] < math.huge, key)
    end
    assert.near(2 * 64 * 4 / first.time_ns, first.gb_per_second, 1e-9)

    local second, measured_again = explain ""
    assert.same({ first.peaks, false }, { second.peaks, measured_again })

    local prompt = support.run({ support.build .. "/bin/clsh", "-e", ([[
      k = context:create_program_with_source(%q):build().A
      print(("%%.17g"):format(explain(k, 64, context:create_buffer("int", 64)).performance.peaks.gflops))]])
      :format(command.DOUBLE) }, { env = drivers.on(drivers.real) })
    assert.equal(first.peaks.gflops, tonumber(prompt.stdout), prompt.stderr)
  end)
end)
