local cl = require "opencl"
local command = require "spec.support.command"
local support = require "spec.support"

local THIRDS = "kernel void A(global float *a, int n) { a[get_global_id(0)] /= 3; }"

describe("--expect", function()
  it("passes on the right list, number or file", function()
    local folder <close> = support.folder()
    cl.array("int", { 0, 2, 4, 6 }):save(folder.path .. "/right.npy")

    assert.equal("a: [0 2 4 6]\n", (command.output(command.DOUBLE, "-s 4 -g 4 --expect a=0,2,4,6")))
    command.output(command.DOUBLE, "-s 4 -g 4 -i ones --expect 1=2")
    command.output(command.DOUBLE, "-s 4 -g 4 --expect a=@" .. folder.path .. "/right.npy")
  end)

  it("gives MISMATCH and status 1, with the first element that differs", function()
    local record, result = command.record(command.DOUBLE, "-s 4 -g 4 --expect a=0,2,5,7")
    assert.equal(1, result.status)
    assert.equal("MISMATCH", record.outcome)
    assert.matches("a[2] is 4 in the result and 5 in what was expected; 2 of 4", result.stderr, 1, true)
    assert.same({ 4, 5 }, record.mismatches[1].values)

    -- The record keeps what was expected.
    command.fails(1, command.run(result.stdout, "replay -"), "MISMATCH")
  end)

  it("compares floats exactly, or within compare's tolerances", function()
    local flags = "-s 2 -g 2 --expect a=0,0.333 "
    command.fails(1, command.run(THIRDS, flags), "MISMATCH")
    command.fails(1, command.run(THIRDS, flags .. "--rtol 1e-4"), "MISMATCH")
    command.output(THIRDS, flags .. "--rtol 1e-2")
    command.output(THIRDS, flags .. "--atol 1e-3")
    command.fails(2, command.run(THIRDS, "--ulp 1"), "--ulp needs --expect")
  end)

  it("checks an image in its own format", function()
    local source = "kernel void A(write_only image2d_t o) { write_imagef(o, (int2)(get_global_id(0), 0), 1.0f); }"
    command.output(source, "-g 1 --arg o=rgba/unorm_int8:zeros:2x1 --expect o=255,255,255,255,0,0,0,0")
    command.fails(1, command.run(source, "-g 1 --arg o=rgba/unorm_int8:zeros:2x1 --expect o=255"), "o[1].s0 is 0")
  end)

  it("refuses what cannot be compared", function()
    command.fails(2, command.run(THIRDS, "-s 4 -g 4 --expect b=1"), "--expect: kernel A has no argument 'b'")
    command.fails(2, command.run(THIRDS, "-s 4 -g 4 --expect a=1,2"), "a has 4 elements of float, but 2")
    command.fails(2, command.run(THIRDS, "-s 4 -g 4 --expect n=4"), "n is no buffer or image")
    command.fails(2, command.run(THIRDS, "-s 4 -g 4 --expect a=@missing.npy"), "missing.npy")
  end)
end)

describe("--strict", function()
  it("makes a batch exit with 1 if a kernel fails, also in a resumed one", function()
    local folder <close> = support.folder()
    folder:write("a.cl", command.DOUBLE)
    local function batch(flags)
      return command.run("", "batch a.cl -s 2 -g 2 " .. flags, { cwd = folder.path }).status
    end

    assert.equal(0, batch "--strict --expect a=0,2")
    assert.equal(0, batch "--expect a=0,3 -o out.jsonl")
    assert.equal(1, batch "--expect a=0,3 -o out.jsonl --resume --strict")
    assert.equal(0, batch "--expect a=0,2 -o out.jsonl --resume --strict")
  end)

  it("makes a replay exit with 1 if a result differs", function()
    local folder <close> = support.folder()
    local path = folder:write("a.cl", command.DOUBLE)
    local record = command.output("", { path, "--format", "json" })
    command.output(record, "replay - --strict")

    folder:write("a.cl", (command.DOUBLE:gsub("2", "3")))
    command.output(record, "replay -")
    local result = command.run(record, "replay - --strict")
    assert.equal(1, result.status)
    assert.matches("the results differ from the recorded ones in a", result.stderr)
  end)
end)
