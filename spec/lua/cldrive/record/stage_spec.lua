-- A record says in which stage a crash or a timeout happened.
local batch = require "spec.support.batch"
local command = require "spec.support.command"
local drivers = require "spec.support.drivers"

local WILD = "kernel void wild(global ulong* a) { *(volatile global int*)(a[1] * 16) = 1; }"

describe("a record's stage", function()
  it("is run where the kernel crashed", function()
    local record = command.record(WILD, "-g 1", { driver = drivers.real })
    assert.same({ "CRASH", "run" }, { record.outcome, record.stage })
  end)

  it("is build where the time ran out in the build", function()
    local record = command.record(command.DOUBLE, "--no-cache -t 0.000001")
    assert.same({ "TIMEOUT", "build" }, { record.outcome, record.stage })
  end)

  it("is left out for other outcomes", function()
    assert.is_nil(command.record(command.DOUBLE).stage)
    assert.is_nil(command.record("broken").stage)
  end)

  it("follows the tag in CSV", function()
    local folder <close> = batch.folder { ["k.cl"] = command.DOUBLE }
    local text = folder:output("batch k.cl --format csv --no-cache -t 0.000001")
    assert.matches(",tag,stage,refused_by\n.*,TIMEOUT,.*%-1/1,build,\n$", text)
  end)
end)

describe("a CSV file whose columns end at the tag", function()
  it("is continued with those columns", function()
    local folder <close> = batch.folder { ["a.cl"] = command.DOUBLE, ["b.cl"] = command.DOUBLE }
    local earlier = folder:output("batch a.cl --format csv"):gsub(",[%a_]*,[%a_]*\n", "\n")
    folder:write("out.csv", earlier)

    local _, messages = folder:output("batch a.cl b.cl -o out.csv --resume")
    assert.matches("2 records, 1 of them from before", messages)
    local text = folder:read("out.csv")
    assert.equal(earlier, text:sub(1, #earlier))
    assert.matches("^[^\n]*,b%.cl,[^\n]*%-1/1\n$", text:sub(#earlier + 1))
  end)
end)
