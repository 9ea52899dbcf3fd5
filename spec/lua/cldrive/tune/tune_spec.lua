local batch = require "spec.support.batch"
local cldrive = require "cldrive"
local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local expression = require "cldrive.internal.tune.expression"
local leaders = require "cldrive.internal.tune.leaders"
local support = require "spec.support"

-- Oclgrind checks pointers but not a vector's lanes. A compiler may mask the lane, but not the pointer.
local CRASH = "*(volatile global int *)(ulong)(a[1] * 16) = 1;"
if drivers.quick == "oclgrind" then CRASH = "int4 v = (int4)(a[0], a[1], a[2], a[3]); a[0] = v[a[1] * 2000000000];" end

-- MODE 1 is right. The others do not build, crash, hang, overrun, and are wrong.
local FILES = {
  ["modes.cl"] = "#if MODE == 2\n#error no\n#endif\n" .. batch.kernel("k", "if (MODE == 3) { " .. CRASH .. " }" .. [[
    if (MODE == 4) while (!*a) {}
    a[i + (MODE == 5)] += MODE == 6 ? 2 : 1;]]),
  ["steps.cl"] = [[kernel void k(global int *a) { for (int n = 0; n < STEP; n++) a[get_global_id(0) * STEP + n] += 1; }
    kernel void plain(global int *a) { a[get_global_id(0)] += 1; }]],
  ["stage.cl"] = [[kernel void k(local int *stage, global int *a) {
    stage[get_local_id(0)] = 1; a[get_global_id(0)] += stage[get_local_id(0)]; }]],
  ["right.cl"] = batch.kernel("right", "a[i] += 1;"),
}

-- Lines of each variant's value of a parameter and its outcome, and the whole result.
local function search(folder, flags, name)
  local stdout, stderr = folder:output("tune --format json --runs 1 --leaders 0 --no-check-winner " .. flags)
  local result, lines = core.json_decode(stdout), {}
  for position, it in ipairs(result.variants) do
    lines[position] = (name and it.params[name] or table.concat(it.lsize, ",")) .. " " .. it.outcome
  end
  table.sort(lines)
  return lines, result, stderr
end

describe("a search", function()
  local folder
  setup(function() folder = batch.folder(FILES) end)
  teardown(function() local _ <close> = folder end)

  it("records and passes over variants that do not build, crash, hang, overrun or are wrong", function()
    -- The timeout holds for the builds too, which only Oclgrind is sure to finish in four seconds.
    local seconds = drivers.quick == "oclgrind" and 4 or 12
    local lines, result = search(folder, "modes.cl --param MODE=2,1,3..6 -g 8 -s 8 -o modes -t " .. seconds, "MODE")
    assert.same({ "1 PASS", "2 PROGRAM_COMPILATION_FAILURE", "3 CRASH", "4 TIMEOUT", "5 OUT_OF_BOUNDS",
      "6 MISMATCH" }, lines)
    assert.same({ 1, 1 }, { result.best.params.MODE, result.reference.params.MODE })
    assert.equal(6, #batch.decode(folder:read("modes")))
    local none = folder:run("tune modes.cl --param MODE=2,5")
    assert.equal(1, none.status)
    assert.matches("MODE=2  PROGRAM_COMPILATION_FAILURE.*MODE=5  OUT_OF_BOUNDS", none.stdout)
  end)

  it("checks against the reference that the user chooses", function()
    for _, reference in ipairs { "--reference right.cl", "--reference-param MODE=7" } do
      assert.same({ "1 PASS", "6 MISMATCH" }, (search(folder, "modes.cl --param MODE=6,1 " .. reference, "MODE")))
    end
    assert.same({ "2 PASS", "3 MISMATCH" },
      (search(folder, "steps.cl -k k --param STEP=3,2 -g 64/STEP --reference-kernel plain --reference-gsize 64",
        "STEP")))
    command.fails(1, folder:run("tune modes.cl --param MODE=1,6 --reference-param MODE=5"), "the reference failed")
    command.fails(2, folder:run("tune modes.cl --param MODE=1 --reference none.cl"), "cannot read none.cl")
  end)

  it("takes constraints and sizes as expressions", function()
    assert.same({ "1 PASS", "128 INVALID_DYNAMIC_PARAMS", "4 PASS" },
      (search(folder, "steps.cl -k k --param STEP=1..4,128 --constraint 128%STEP==0&&STEP!=2 -g 64/STEP", "STEP")))
    assert.same({ "16 PASS", "8 PASS" }, (search(folder, "right.cl -g 64 -l 8 -l 16")))
  end)

  it("takes local memory as an expression", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    assert.same({ "2 PASS", "4 PASS", "8 OUT_OF_BOUNDS" },
      (search(folder, "stage.cl --param L=2..8*2 -l L --arg stage=min(L,4) -i rand --reference right.cl", "L")))
  end)

  it("draws at random within a budget, the same for a seed", function()
    local flags = "right.cl --param A=1..1000 --param B=1..1000 --param C=1..1000 --constraint A<B --budget 3 --seed "
    local first, result, stderr = search(folder, flags .. 1, "A")
    assert.equal(3, #first)
    for _, it in ipairs(result.variants) do assert.is_true(it.params.A < it.params.B) end
    assert.matches("neither the source nor a size mentions C", stderr)
    assert.same(first, (search(folder, flags .. 1, "A")))
    assert.not_same(first, (search(folder, flags .. 2, "A")))
    assert.same({ "1 PASS", "2 PASS", "3 PASS" }, (search(folder, "right.cl --param A=1..3 --budget 9", "A")))
    assert.equal(1, #search(folder, "right.cl --param A=1..9 --time-budget 0", "A"))
  end)

  it("resumes, and tries again what has changed", function()
    local flags = "steps.cl -k k -g 64/STEP -o steps --resume --param STEP=1,2"
    search(folder, flags)
    folder:write("steps", folder:read("steps"):sub(1, -20))
    local lines, result = search(folder, flags .. ",4", "STEP")
    assert.same({ { "1 PASS", "2 PASS", "4 PASS" }, 1 }, { lines, result.resumed })
    assert.equal(3, select(2, search(folder, flags .. ",4")).resumed)
    assert.equal(0, select(2, search(folder, flags .. ",4 -i ones")).resumed)
    assert.equal(3, #batch.decode(folder:read("steps")))
    assert.matches("^a: %[2 2 ", (folder:output("replay steps")))
  end)

  it("times the leaders again, and draws a chart whose flags repeat the best", function()
    local flags = "tune steps.cl -k k --param STEP=1,2,4 -g 64/STEP --runs 1 --leaders 2"
    local text = folder:output(flags .. " --save best", { env = { LC_ALL = "C" } })
    assert.matches("^STEP=%d +[%d.]+ .s  best  #+\nSTEP=%d[^\n]+#\nSTEP=%d[^\n]+once  #+\n\nbest: %-D STEP=", text)
    assert.is_truthy(text:find("\nit ties with STEP=%d\n\n") or text:find("\nthe next takes %d+%% longer\n\n"))
    assert.matches("\nwhat mattered[^\n]*\nSTEP +%d+%.%d%dx  [^\n]+\n$", text)
    assert.matches("^a: %[1 2 3 ", (folder:output("steps.cl -k k " .. text:match("best: ([^\n]*)"))))
    assert.equal(64, core.load_array(folder.path .. "/best/a.npy")[64])
    assert.matches("█", (folder:output(flags, { env = { LC_ALL = "C.UTF-8" } })))
  end)

  it("refuses what cannot be searched", function()
    for flags, message in pairs {
      [""] = "nothing to vary", ["--param A"] = "NAME=VALUE", ["--param A=1,,2"] = "empty value",
      ["--param A=8..1"] = "one that rises", ["--param A=1 --param A=2"] = "twice",
        ["--param A=1..99999999999"] = "10000",
      ["--param A=1,2 -l B"] = "no parameter 'B'", ["--param A=x,y -l A"] = "whole numbers",
      ["--param A=1 -l A+"] = "not the end", ["--param A=1 --constraint A>1"] = "no variant satisfies",
      ["--param A=1..9999 --param B=1..9999"] = "--budget", ["--param A=1 -k none"] = "no kernel named 'none'",
      ["--param A=1,2 --build-options -DA=1"] = "defines it too", ["--param A=1,2 -D A=3"] = "defines it too",
    } do
      command.fails(2, folder:run("tune right.cl " .. flags), message)
    end
    local fixed = "#define A 1\n" .. FILES["right.cl"]
    command.fails(2, folder:run("tune - --param A=1,2", { stdin = fixed }), "#ifndef A")
    command.fails(2, folder:run("tune none.cl --param A=1"), "cannot read none.cl")
  end)

  it("is a function too, and tunes the matrix product", function()
    local result = cldrive.tune { file = "examples/matmul.cl", platform = drivers.quick_platform,
      params = { TILE = { 2, 4 } },
      gsize = "round_up(6, TILE), round_up(6, TILE)", lsize = "TILE, TILE", size = 36, generator = "rand",
      args = { n = { rows = 6, inner = 6, columns = 6 } }, runs = 1 }
    assert.same({ { PASS = 2 }, 7 }, { result.counts, #result.best.rounds_ns })
    assert.equal(result.best.rounds_ns[4], result.best.time_ns)
    assert.is_true(result.best.time_ns <= result.variants[2].time_ns)
  end)
end)

describe("leaders", function()
  it("tie where their rounds overlap or their medians are within 2%", function()
    local function leader(...) return { rounds_ns = { ... }, time_ns = select(4, ...) } end
    local sorted = { leader(90, 99, 100, 100, 100, 101, 900), leader(102, 102, 102, 102, 102, 102, 102),
      leader(95, 101, 105, 110, 110, 110, 110), leader(95, 102, 105, 111, 111, 111, 111), { time_ns = 100 } }
    leaders.mark_ties(sorted)
    assert.same({ true, true, false }, { sorted[2].tied, sorted[3].tied, sorted[4].tied, sorted[5].tied })
  end)
end)

describe("an expression", function()
  it("means what it does in C", function()
    local text = "1 + 2 * N, (1 + 2) * N, -7 / 2, -7 % N, 1 << N - 1, N > 2 == 1, !N || 0, 0 && 1 / 0, 10 - 3 - 2,"
      .. "ceil_div(7, N), round_up(7, N), max(N, 0x10), N == 3 and N != 4"
    assert.same({ 7, 9, -3, -1, 4, 1, 0, 0, 5, 3, 9, 16, 1 }, expression.list(text, { N = true }) { N = 3 })
    support.raises("value", function() expression.list("1 / N", { N = true }) { N = 0 } end, "divides by zero")
    for _, bad in ipairs { "", "1 2", "1.5", "(1", "min(1)", "1 = 1", "os.exit()", ("("):rep(10000) } do
      support.raises("value", function() expression.list(bad, {}) end)
    end
  end)
end)
