local cl = require "opencl"
local cldrive = require "cldrive"
local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local DOUBLE, run, output, record, fails = command.DOUBLE, command.run, command.output, command.record, command.fails
local DEVICE = cldrive.make_env { platform = drivers.quick_platform }.device
local STORED = "spec/lua/cldrive/replay/format1.jsonl"

local function timeless(run_record)
  run_record.build_ns, run_record.kernel_ns, run_record.upload_ns, run_record.download_ns = nil, nil, nil, nil
  return run_record
end

describe("a record", function()
  it("holds the run, on one line", function()
    local made, result = record("kernel void A(global int* a, local int* l) { a[get_global_id(0)] *= 2; }", "-s 2 -g 2")
    assert.matches('^{"format": ?1,', result.stdout)
    assert.same({ "A", DEVICE, "PASS", "", 0, { 2, 1, 1 }, { 2, 1, 1 }, 1, "integer" },
      { made.kernel, made.device, made.outcome, made.message, made.seed, made.gsize, made.lsize, #made.kernel_ns,
        math.type(made.build_ns) })
    assert.same({
      { name = "a", type = "int", space = "global", count = 2, changed = 1, values = { 0, 2 },
        digest = cl.array("int", { 0, 2 }):digest() },
      { name = "l", type = "int", space = "local", count = 2 },
    }, made.args)
    assert.equal(core.digest(made.plan.source), made.plan.digest)
  end)

  it("has null for what a failed run never learned", function()
    assert.matches('^{"format":1,"file":null,"kernel":null,"device":"%a.*"lsize":null',
      run("nonsense", "--format json").stdout)
  end)

  it("is valid JSON with exact numbers, whatever the source's bytes", function()
    local text = output("// caf\233\ntypedef struct { int i; float f; } S;"
      .. 'kernel void A(global ulong* u, global S* s) { *u = -1; s->f = -INFINITY; printf("\\xff"); }',
      "-s 1 -g 1 --format json")
    local result = support.run({ "/usr/bin/python3", "-c", "import json, sys\n"
      .. "print([a['values'] for a in json.loads(sys.stdin.buffer.read().decode())['args']])" }, { stdin = text })
    assert.equal("[[18446744073709551615], [{'i': 0, 'f': '-inf'}]]\n", result.stdout, result.stderr)
    assert.equal("u: [18446744073709551615]", output(text, "replay -"):match("[^\n]*"))
  end)
end)

describe("replay", function()
  it("gives the same record again", function()
    local first, result = record(
      "kernel void A(global float* a, global int* b, float x, local int* l) { *a += x + N; }",
      "-i rand --seed 5 -g 2,1 -s 3 -DN=2 --arg b=1,2 --scalar-val 0.1 --no-opts")
    local again, messages = output(result.stdout, "replay - --format json")
    assert.same(timeless(first), timeless(core.json_decode(again)))
    assert.equal("", messages)
  end)

  it("repeats failures too", function()
    for outcome, case in pairs {
      OUT_OF_BOUNDS = { DOUBLE, "-s 1" },
      PROGRAM_COMPILATION_FAILURE = { "nonsense" },
      NO_OUTPUT = { DOUBLE:gsub("2", "1"), "--check" },
      NO_ARGUMENTS = { "kernel void A() {}", "--check" },
      TIMEOUT = drivers.can_hang and { command.ENDLESS, "-t 0.3" } or nil,
    } do
      local _, result = record(case[1], case[2])
      fails(1, run(result.stdout, "replay -"), outcome)
    end
  end)

  it("says which files have changed", function()
    local folder <close> = support.folder()
    local here = { cwd = folder.path }
    local source = '#include "k.h"\nkernel void A(global uchar* a) { *a += N; }'
    folder:write("k.cl", source)
    folder:write("k.h", "#define N 1\n")
    folder:write("in.raw", "\1\2")
    folder:write("run.json", output("", "k.cl -g 1 --arg a=@in.raw --format json", here))
    assert.same({ "a: [2 2]\n", "" }, { output("", "replay run.json", here) })

    folder:write("k.cl", source .. "// edited")
    folder:write("k.h", "#define N 2\n")
    folder:write("in.raw", "\1\2\3")
    local text, messages = output("", "replay run.json", here)
    assert.equal("a: [3 2 3]\n", text)
    for _, fragment in ipairs { "k.cl has changed", "k.h has changed", "in.raw has changed", "results differ" } do
      assert.matches(fragment, messages, 1, true)
    end

    folder:write("k.cl", "kernel void A(global float* a) {}")
    fails(2, run("", "replay run.json", here), "k.cl has changed", "do not suit A(global float * a)")
    fails(2, run("", "replay " .. folder.path .. "/run.json"), "k.cl", "the folder where it was made")
  end)

  it("keeps to the recorded device unless told otherwise", function()
    local _, result = record(DOUBLE, "-s 2 -g 2")
    local moved = result.stdout:gsub(DEVICE:gsub("%p", "%%%0"), "Another Device")
    fails(3, run(moved, "replay -"), "Another Device", "with -d")
    assert.equal("a: [0 2]\n", (output(moved, { "replay", "-", "-d", DEVICE })))
  end)

  it("is a function too, of a record or its JSON", function()
    local first = cldrive.run { source = DOUBLE, platform = drivers.quick_platform, gsize = 2,
      args = { a = cl.array("int", { 4, 5 }) } }
    assert.same({ 8, 10 }, cldrive.replay(first).args[1].values:totable())
    assert.same({ 8, 10 }, cldrive.replay(cldrive.to_json(first)).args[1].values:totable())
  end)

  -- Never write this file anew: records that users have kept must go on working.
  it("gives the recorded results of stored format 1 records", function()
    local replayed = run("", { "replay", STORED, "--format", "json", "-p", drivers.quick_platform })
    local again, count = replayed.stdout:gmatch("[^\n]+"), 0
    for line in io.lines(STORED) do
      local was, now = core.json_decode(line), core.json_decode(again())
      assert.same({ was.outcome, was.args }, { now.outcome, now.args })
      count = count + 1
    end
    assert.equal(3, count)
  end)

  it("reads a record that has been indented, or saved by Windows", function()
    local indented = support.run({ "/usr/bin/python3", "-m", "json.tool" },
      { stdin = output(DOUBLE, "-s 2 -g 2 --format json") }).stdout
    assert.equal("a: [0 2]\n", (output("\239\187\191" .. indented:gsub("\n", "\r\n"), "replay -")))
  end)

  it("says what is wrong with a file that is no record", function()
    local good = io.lines(STORED)()
    fails(2, run("", "replay -"), "is empty")
    fails(2, run("", "replay missing.json"), "missing.json")
    fails(2, run(DOUBLE, "replay -"), "JSON")
    fails(2, run("{}", "replay -"), "no record")
    fails(2, run('{"format": 2}', "replay -"), "format 2")
    fails(2, run(good .. "\n" .. good:sub(1, 99), "replay -"), "<stdin>:2")
    fails(2, run((good:gsub('"dimensions": ?%d', '"dimensions": "x"')), "replay -"), "plan.dimensions")
  end)

  it("ends in a record or one of our errors, however a record is damaged", function()
    local replay, stored = require "cldrive.internal.replay", require "cldrive.internal.record.reader"
    local ODD = { -1, 0, 2, 1.5, 1 << 62, math.mininteger, "", "x", "\0", "nan", "image", "local", "rand", true, {},
      { {} }, { 0 }, { "x" }, { 1, 2, 3, 4 }, { x = 1 }, core.json_null }
    local function places(value, list)
      for _, key in ipairs(require("opencl.check").keys(value)) do
        key = math.tointeger(tonumber(key)) or key
        list[#list + 1] = { value, key }
        if type(value[key]) == "table" then places(value[key], list) end
      end
      return list
    end
    local lines = {}
    for line in io.lines(STORED) do lines[#lines + 1] = line end
    local given = { timeout = 2 }
    if drivers.quick ~= "oclgrind" then given.platform = drivers.quick_platform end
    local host <close> = require("cldrive.internal.engine.session").open {}
    local ran = 0
    math.randomseed(tonumber(os.getenv("FUZZ_SEED")) or 1)
    for _ = 1, tonumber(os.getenv("FUZZ_COUNT")) or 300 do
      local damaged = core.json_decode(lines[math.random(#lines)])
      local list = places(math.random(4) > 1 and damaged.plan or damaged, {})
      local place = list[math.random(#list)]
      if math.random(8) > 1 then
        place[1][place[2]] = ODD[math.random(#ODD)]
      elseif type(place[2]) == "number" then
        table.remove(place[1], place[2])
      else
        place[1][place[2]] = nil
      end
      local text = core.json_encode(damaged)
      if math.random(10) == 1 then text = text:sub(1, math.random(#text)) .. text:sub(math.random(#text)) end
      local ok, result = pcall(function()
        return cldrive.to_json(replay.run(host, stored.read(text, "damaged")[1], given))
      end)
      assert(ok or core.is_error(result), tostring(result) .. " from " .. text)
      ran = ran + (ok and 1 or 0)
    end
    assert.is_true(ran > 0)
  end)
end)

describe("a replay of several records", function()
  local batch = require "spec.support.batch"
  local TWO = batch.kernel("first", "a[i] += 1;") .. batch.kernel("second", "a[i] += 2;")

  it("takes them spread over lines, and saves each one's outputs apart", function()
    local folder <close> = batch.folder { ["k.cl"] = TWO }
    local spread = folder:output("batch k.cl --sizes 1"):gsub(',"', ',\r\n  "'):gsub("}\n", "\r\n}\r\n")
    local stdout, stderr = folder:output("replay - --save out", { stdin = spread })
    assert.equal("a: [1]\na: [2]\n", stdout)
    assert.equal("[cldrive] record 1: k.cl, first\n[cldrive] record 2: k.cl, second\n", stderr)
    for number = 1, 2 do assert.equal(number, core.load_array(("%s/out/%d/a.npy"):format(folder.path, number))[1]) end
  end)

  it("goes on past one whose kernel has gone", function()
    local folder <close> = batch.folder { ["k.cl"] = TWO }
    local records = folder:output("batch k.cl --sizes 1")
    folder:write("k.cl", (TWO:gsub("first", "other")))
    local result = folder:run("replay -", { stdin = records })
    assert.same({ 2, "a: [2]\n" }, { result.status, result.stdout })
    assert.matches("no kernel named 'first'", result.stderr)
  end)

  it("says that CSV will not do", function()
    local folder <close> = batch.folder { ["k.cl"] = TWO }
    fails(2, folder:run("replay -", { stdin = (folder:output("batch k.cl --format csv")) }), "CSV")
  end)
end)
