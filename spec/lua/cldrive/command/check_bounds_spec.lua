local batch = require "spec.support.batch"
local command = require "spec.support.command"
local drivers = require "spec.support.drivers"

local PRIVATE_OVERRUN = [=[
kernel void A(global int* a) {
  int table[4] = { 1, 2, 3, 4 };
  a[get_global_id(0)] = table[a[get_global_id(0)]];
}
]=]

local function real() return { driver = drivers.real } end

describe("cldrive --check-bounds", function()
  it("reports an overrun of a private array with its line, and the record replays", function()
    local record, result = command.record(PRIVATE_OVERRUN, "--check-bounds", real())
    assert.equal(1, result.status)
    assert.equal("OUT_OF_BOUNDS", record.outcome)
    assert.matches("table[4], but table has 4 elements", record.message, 1, true)
    assert.same({ {
      kind = "out_of_bounds", message = record.message, file = "<stdin>", line = 3,
      code = "a[get_global_id(0)] = table[a[get_global_id(0)]];",
      name = "table", index = 4, size = 4, write = false, work_item = { 4, 0, 0 },
    } }, record.findings)

    local folder = batch.folder { ["record.json"] = result.stdout }
    command.fails(1, folder:run("replay record.json", real()), "OUT_OF_BOUNDS: " .. record.message)
  end)

  it("gives the same outputs for a correct kernel, and times it", function()
    local plain = command.record(command.DOUBLE, "", real())
    assert.same(plain.args, command.record(command.DOUBLE, "--check-bounds", real()).args)

    local timed = command.record(command.DOUBLE, "--check-bounds --runs 3", real())
    assert.same(plain.args, timed.args)
    assert.equal(3, #timed.kernel_ns)
  end)

  it("checks a kernel whose plain build is in the cache", function()
    for _ = 1, 2 do command.output(PRIVATE_OVERRUN, "-i zeros", real()) end
    local record = command.record(PRIVATE_OVERRUN, "--check-bounds --runs 2", real())
    assert.equal("table", record.findings[1].name)
  end)

  it("gives each kernel of a batch its outcome, and counts for resuming", function()
    local folder = batch.folder {
      ["k.cl"] = batch.kernel("A", "a[i + 1] = 0;") .. batch.kernel("B", "a[i] = 8 / a[i];")
        .. batch.kernel("C", "for (int n = 0; n < 20000; n++) a[i]++;") .. batch.kernel("D", "a[i]++;"),
    }
    local function outcomes(limit)
      folder:run("batch k.cl -j 1 -o out.jsonl --resume --check-bounds --max-iterations " .. limit, real())
      local found = {}
      for _, record in ipairs(batch.decode(folder:read("out.jsonl"))) do found[record.kernel] = record.outcome end
      return found
    end

    assert.same({ A = "OUT_OF_BOUNDS", B = "CRASH", C = "TIMEOUT", D = "PASS" }, outcomes(5000))
    assert.equal("PASS", outcomes(50000).C)
  end)

  it("refuses a source that cannot be checked, with the reason", function()
    local source = [[kernel void A(global int* a) { switch (get_local_id(0)) { case 0: barrier(0); } }]]
    command.fails(1, command.run(source, "--check-bounds"),
      "UNSUPPORTED_ARGUMENTS", "cannot be checked", "a barrier in a switch")
  end)

  it("refuses flags that do not go together", function()
    command.fails(2, command.run(command.DOUBLE, "--check-bounds --sanitize"), "either --check-bounds or --sanitize")
    command.fails(2, command.run(command.DOUBLE, "--max-iterations 5"), "--max-iterations needs --check-bounds")
  end)
end)

describe("cldrive --check-races", function()
  local REVERSE = [=[
kernel void A(global int* a) {
  local int tile[4];
  tile[get_local_id(0)] = a[get_global_id(0)];
  WAIT;
  a[get_global_id(0)] = tile[3 - get_local_id(0)];
}
]=]
  local function run(wait)
    return command.record((REVERSE:gsub("WAIT", wait)), "-s 4 -g 4 -l 4 --check-races")
  end

  it("names both lines of a race, and passes the kernel once it has its barrier", function()
    local record, result = run ""
    local race = record.findings[1]
    assert.same({ 1, "DATA_RACE", "local", "tile" }, { result.status, record.outcome, race.space, race.name })
    assert.same({ 3, 5 }, { math.min(race.line, race.other_line), math.max(race.line, race.other_line) })
    assert.equal(3, race.work_item[1] + race.other_work_item[1])

    assert.same({ 3, 2, 1, 0 }, run("barrier(CLK_LOCAL_MEM_FENCE)").args[1].values)
  end)

  it("reports a barrier that only some work-items reach", function()
    assert.equal("BARRIER_DIVERGENCE", run("if (get_local_id(0)) barrier(CLK_LOCAL_MEM_FENCE)").outcome)
  end)
end)
