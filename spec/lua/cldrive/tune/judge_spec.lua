-- Which variants count as right: the majority, known answers, and the check of the winner.
local batch = require "spec.support.batch"
local cells = require "cldrive.internal.record.cells"
local chart = require "cldrive.internal.tune.chart"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local majorities = require "cldrive.internal.tune.majority"
local outputs = require "cldrive.internal.tune.outputs"
local support = require "spec.support"
local tune = require "spec.support.tune"

-- The variants of one tens digit agree.
local TENS = "kernel void k(global int *a) { a[get_global_id(0)] += V / 10; }"

describe("without a reference", function()
  it("the majority is right, also in the output file and after resuming", function()
    for _, name in ipairs { "t.jsonl", "t.csv" } do
      local folder <close> = batch.folder()
      local function search(values)
        return tune.run(TENS, { params = { "V=" .. values }, output = folder.path .. "/" .. name, resume = true })
      end
      local function stored_outcomes()
        local outcomes = {}
        for line in folder:read(name):gmatch("[^\n]+") do
          local outcome = name == "t.csv" and cells.decode(line)[4] or core.json_decode(line).outcome
          if outcome ~= "outcome" then table.insert(outcomes, outcome) end
        end
        return table.concat(outcomes, " ")
      end

      local tied = search("10,20")
      assert.same({ "PASS MISMATCH", "no majority" }, { tune.outcomes(tied), tied.verification })
      assert.matches("there is no majority: at most 1 of 2", tune.notes(tied))

      for _, resumed in ipairs { 2, 3 } do
        local result = search("10,20,21")
        assert.same({ "MISMATCH PASS PASS", "majority", resumed, "PASS" },
          { tune.outcomes(result), result.verification, result.resumed, result.reference.outcome })
        assert.matches("^a%[0%] is 2 in the reference and 1 in this variant", tune.message(result, 1))
        assert.equal("MISMATCH PASS PASS", stored_outcomes())
      end
    end
  end)

  it("a file whose tags have no groups, as earlier releases wrote, is resumed whole", function()
    local folder <close> = batch.folder()
    local options = { params = { "V=10,20,21" }, output = folder.path .. "/t", resume = true }
    options.reference_params = { V = 10 }
    tune.run(TENS, options)
    folder:write("t", (folder:read("t"):gsub('("tag":"%x+%-%x+%-%x+%-%x+)%-%w+', "%1")))

    options.reference_params = nil
    local result = tune.run(TENS, options)
    assert.same({ "MISMATCH PASS PASS", 3 }, { tune.outcomes(result), result.resumed })
  end)

  it("variants that agree within the tolerance are joined, if the resumed file compared them only with a wrong one",
    function()
      local source = "kernel void k(global float *a) { a[get_global_id(0)] = V < 0 ? -V : 1 + V / 2 * 2e-7f; }"
      for values, outcomes in pairs {
        ["V=-5,0,2,4"] = "MISMATCH PASS PASS PASS",
        ["V=-5,0,1,2,-6"] = "MISMATCH PASS PASS PASS MISMATCH",
      } do
        local folder <close> = batch.folder()
        local options = { params = { values }, output = folder.path .. "/t.csv", resume = true }
        options.reference_params = { V = -5 }
        tune.run(source, options)

        options.reference_params = nil
        local result = tune.run(source, options)
        assert.same({ outcomes, "majority", #result.variants },
          { tune.outcomes(result), result.verification, result.resumed })

        assert.equal(outcomes, tune.outcomes(tune.run(source, options)))
      end
    end)

  it("agreement verifies nothing where the results are mostly NaN, or nothing is written", function()
    local source = "kernel void k(global float *a) { int i = get_global_id(0); if (i < WRITTEN) a[i] = VALUE; }"
    local function search(written, value)
      return tune.run(source, { params = { "V=1..3" }, defines = { WRITTEN = written, VALUE = value } })
    end
    assert.equal("inconclusive", search(8, "i?INFINITY:1").verification)
    assert.equal("inconclusive", search(2, "NAN").verification)
    assert.equal("inconclusive", search(0, "V").verification)
    assert.equal("majority", search(8, "i?1:NAN").verification)

    local outvoted = search(8, "V<3?NAN:1")
    assert.equal("inconclusive", outvoted.verification)
    assert.matches("differ from this majority may be the right ones", tune.notes(outvoted))
    assert.matches("\nits results were not verified", chart.draw(outvoted, 80, {}))
  end)

  it("known answers outweigh the majority", function()
    local result = tune.run(TENS, { params = { "V=10,11,20" }, generator = "zeros", expect = { a = 2 } })
    assert.same({ "MISMATCH MISMATCH PASS", "expect" }, { tune.outcomes(result), result.verification })
    assert.not_matches("not verified", tune.notes(result))
  end)

  it("an output that has no known answer is named", function()
    local result = tune.run("kernel void k(global int *a, global int *b, global int *c) { *a = 5; *b = V + *c; }",
      { params = { "V=1,2" }, gsize = 1, size = 1, expect = { a = 5 } })
    assert.matches("the results in b were not verified", tune.notes(result))
  end)
end)

describe("the majority", function()
  local function outputs_of(number)
    local values = core.array("float", { number })
    return outputs.of_arguments { args = { { name = "a", values = values, digest = values:digest(), changed = 1 } } }
  end

  it("keeps few outputs, but runs a variant again before calling it wrong unseen", function()
    local numbers = { [0] = 1, 50.01, 2, 3, 4, 5, 6, 7, 8, 50.02, 50.03, 49.99 }
    local majority <close> = majorities.create(outputs_of(numbers[0]), {}, 0, { atol = 0.1 })
    for index = 0, #numbers do
      majority:vote(index, outputs_of(numbers[index]), {})
      assert.is_true(#majority.held <= 6)
    end
    assert.not_equal(majority.leader, majority.group_of[1])

    majority:settle(function(index) return outputs_of(numbers[index]), {} end)
    local right = {}
    for index = 0, #numbers do
      if majority.group_of[index] == majority.leader then table.insert(right, index) end
    end
    assert.same({ { 1, 9, 10, 11 }, 4, 12 }, { right, majority.leader.size, majority.total })
  end)

  it("runs a resumed variant again only if it has not been compared with the reference", function()
    local majority <close> = majorities.create(outputs_of(0), {}, 0, {})
    for index = 1, 4 do majority:restore(index, "right") end
    majority:restore(5, "compared", "right")
    majority:restore(6, "unseen")
    majority:fetch_outputs(majority.leader, function() return outputs_of(1), {} end)

    local runs = {}
    majority:settle(function(index)
      table.insert(runs, index)
      return outputs_of(index), {}
    end)
    assert.same({ 6 }, runs)
  end)
end)

describe("the winner", function()
  -- All the variants give the same results. The two fast ones have a race and a stray read that guards cannot see.
  local SOURCE = [[kernel void k(global int *a) {
    local int stage[8];
    int i = get_local_id(0), table[2] = { a[i], a[i] };
    stage[i] = 1;
    #if FAULT == 1
      volatile int unused = ((volatile local int *)stage)[7 - i];
    #elif FAULT == 2
      if (a[i] == 7) a[i] += 0 * table[a[i] - 5];
    #else
      for (volatile int j = 0; j < SLOW; j++) {}
    #endif
    a[i] += stage[i];
  }]]

  local function search(options)
    local slow = drivers.quick == "oclgrind" and 2000 or 2000000
    options.defines, options.lsize, options.guard = { SLOW = slow }, 8, false
    options.params = options.params or { "FAULT=0..2" }
    return tune.run(SOURCE, options)
  end

  it("is run with bounds and races checked, and a faulty one is passed over", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/t"
    local result = search { check_winner = true, leaders = 1, output = path }
    assert.same({ "PASS DATA_RACE OUT_OF_BOUNDS", true }, { tune.outcomes(result), result.winner_checked })
    assert.same({ 0, 7 }, { result.best.params.FAULT, #result.best.rounds_ns })
    assert.matches("the 2 fastest variants were passed over", tune.notes(result))
    assert.same({ "DATA_RACE", "OUT_OF_BOUNDS", "PASS" }, batch.lines(batch.decode(support.read(path)), "outcome"))

    local unchecked = search { output = path, resume = true }
    assert.same({ "PASS PASS PASS", false, 3 },
      { tune.outcomes(unchecked), unchecked.winner_checked, unchecked.resumed })
  end)

  it("has its bounds checked where there is too little memory to find races", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    local folder <close> = batch.folder { ["k.cl"] = SOURCE }
    local env = drivers.with(drivers.on "oclgrind", { OCLGRIND_GLOBAL_MEM_SIZE = 1000000 })
    local text, stderr = folder:output("tune k.cl --param FAULT=0,2 -D SLOW=2000 -s 200000 -g 8 -l 8 --no-guard "
      .. "--runs 1 --leaders 0 -j 1", { env = env })
    assert.matches("\nFAULT=2 +OUT_OF_BOUNDS", text)
    assert.matches("was checked for bounds, but could not be for races: finding races", stderr)
  end)

  it("is kept, with a note, if it cannot be checked", function()
    local folder <close> = batch.folder { ["k.cl"] = TENS }
    local _, stderr = folder:output("tune k.cl --param V=10 --runs 1 --leaders 0 --no-cache",
      { env = { CLOBJ_CLANG = folder.path .. "/missing" } })
    assert.matches("the best variant could not be checked", stderr)
  end)
end)
