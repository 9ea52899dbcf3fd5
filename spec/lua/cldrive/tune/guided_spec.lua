-- Guided search, `measure`, and what mattered. Most of these need no device.
local batch = require "spec.support.batch"
local chart = require "cldrive.internal.tune.chart"
local cldrive = require "cldrive"
local core = require "opencl.core"
local merge = require("cldrive.internal.options").merge
local schedules = require "cldrive.internal.tune.schedule"
local spaces = require "cldrive.internal.tune.space"
local support = require "spec.support"
local tune = require "spec.support.tune"

local PARAMS = { "X=1..12", "Y=1..12", "Z=1..12", "MODE=a,b,c" }

-- The best of the 5,184 variants takes a second. A third of them fail.
local function bowl(p)
  if p.MODE == "a" then return nil, "mode a" end
  return 1 + ((p.X - 9) ^ 2 + (p.Y - 4) ^ 2) / 10 + (p.MODE == "b" and 1 or 0)
end

-- Returns the result, and the variants in the order in which they were measured.
local function search(options)
  local order = {}
  local function measure(p)
    table.insert(order, ("%d %d %d %s"):format(p.X, p.Y, p.Z, p.MODE))
    return bowl(p)
  end
  return cldrive.tune(merge({ params = PARAMS, measure = measure }, options)), order
end

describe("the Gaussian process", function()
  it("gives the likelihood and the improvement that follow from its definition", function()
    -- Two points with correlation r and scores 1 and -1 have the mean 0 and the variance 1 / (1 - r).
    local points, r = string.pack("ff", 0, 0.5), math.exp(-1)
    assert.near(math.log(1 - r) - math.log(1 - r * r) / 2, core.log_likelihood({ 2 }, 0, points, { 1, -1 }), 1e-5)

    -- Half way between them, each has the correlation sqrt(r).
    local deviation = math.sqrt((1 - 2 * r / (1 + r)) / (1 - r))
    local found = core.expected_improvements({ 2 }, 0, points, { 1, -1 }, string.pack("ff", 0.25, 0), { 0, 0.25 })
    assert.near(deviation / math.sqrt(2 * math.pi), found[1], 1e-5)
    assert.near(0.75, found[2], 1e-5)
  end)

  it("refuses points that do not fit", function()
    support.raises("value", function() core.log_likelihood({ 1, 1 }, 0, string.pack("f", 0), { 1 }) end, "2 floats")
    support.raises("value", function() core.log_likelihood({ 1 }, 0, string.pack("f", 0), { 1, 2 }) end, "scores")
    support.raises("value", function() core.log_likelihood({ 1 }, 0, string.pack("ff", 0, 0), { 1, 2 }) end, "alike")
  end)
end)

describe("a guided search", function()
  it("is the default with a budget, beats a random one, and learns to avoid failures", function()
    local times, failures = { guided = 0, random = 0 }, { guided = 0, random = 0 }
    for seed = 1, 5 do
      for name, options in pairs { guided = {}, random = { search = "random" } } do
        local result, order = search(merge(options, { budget = 40, seed = seed }))
        assert.same({ 40, 40 }, { #order, #result.variants })
        times[name], failures[name] = times[name] + result.best.time_ns, failures[name] + result.counts.FAILED
      end
    end
    assert.is_true(times.guided <= 5.3e9 and times.random > 6e9)
    assert.is_true(failures.guided < failures.random / 2)
  end)

  it("tries each variant that the constraints allow once, and then ends", function()
    local constraints = { "Z == 1 && X < 5", function(p) return p.Y <= p.X end }
    local _, order = search { constraints = constraints, budget = 100 }
    local _, all = search { constraints = constraints }
    table.sort(order)
    assert.same({ 30, all }, { #order, order })
  end)

  it("finds its way in a large space of which the constraints allow little", function()
    local result = cldrive.tune { params = { "A=1..30", "B=1..30", "C=1..30", "D=1..30" }, budget = 30,
      constraints = "A == B && C == D", measure = function(p) return 1 + math.abs(p.A - 8) + math.abs(p.C - 16) end }
    assert.same({ PASS = 30 }, result.counts)
    assert.equal(1e9, result.best.time_ns)
  end)

  it("repeats its choices for a seed, also across a resume", function()
    local _, whole = search { budget = 24, seed = 5 }
    assert.not_same(whole, select(2, search { budget = 24, seed = 6 }))

    for _, name in ipairs { "t.jsonl", "t.csv" } do
      local folder <close> = support.folder()
      local options = { seed = 5, output = folder.path .. "/" .. name, resume = true }
      local _, first = search(merge(options, { budget = 15 }))
      local result, rest = search(merge(options, { budget = 24 }))
      assert.same({ whole, 15 }, { table.move(rest, 1, #rest, #first + 1, first), result.resumed })
    end
  end)

  it("counts the variants of a random search against its budget, and learns from them", function()
    local folder <close> = support.folder()
    local options = { output = folder.path .. "/t", resume = true, budget = 40 }
    search(merge(options, { search = "random" }))
    assert.same({}, select(2, search(options)))

    local result, order = search(merge(options, { budget = 60 }))
    assert.same({ 20, 60 }, { #order, #result.variants })
    assert.is_true(result.best.time_ns <= 1.1e9)
  end)

  it("makes the same choices with several workers, however early their results come", function()
    local function choices(finishes_at_once)
      local space = spaces.create { params = PARAMS }
      local schedule = schedules.create(space, { search = "guided", budget = 20, seed = 1 })
      local function time_of(index) return (bowl(space:point(index).params)) end
      schedule:start { workers = 4, stored = {}, time_of = time_of }

      for _ in schedule.next, schedule do
        if finishes_at_once or #schedule.running == 4 then schedule:finish(schedule.running[1]) end
      end
      return schedule.chosen, #schedule.taught
    end
    assert.same({ choices(true) }, { choices(false) })
    assert.equal(16, select(2, choices(true)))
  end)

  it("takes the results of a kernel's variants in the order of its choices", function()
    local source = "kernel void k(global int *a) { for (volatile int j = 0; j < (A == 1) * 20000; j++) {} *a = 1; }"
    local folder <close> = support.folder()
    local function order(name, options)
      tune.run(source, merge(options, { params = { "A=1..4" }, gsize = 1, budget = 4, output = folder.path .. name }))
      local values = {}
      for position, record in ipairs(batch.decode(support.read(folder.path .. name))) do
        values[position] = record.params.A
      end
      return values
    end
    assert.same(order("/random", { search = "random" }), order("/guided", { jobs = 3 }))
  end)
end)

describe("measure", function()
  it("gets values as Lua has them, and marks a failure by nil or by an error of the library", function()
    local result = cldrive.tune { params = { "SCALE=0.5,2", FUSED = { true, false } }, metrics = { rate = "SCALE/ns" },
      measure = function(p)
        if p.SCALE == 2 then return p.FUSED and core.array("no such type", 1) or nil end
        return p.SCALE * (p.FUSED and 1 or 3)
      end }
    assert.equal("PASS PASS FAILED FAILED", tune.outcomes(result))
    assert.matches("no such type", tune.message(result, 3))
    assert.same({ { SCALE = 0.5, FUSED = true }, 5e8, { rate = 1e-9 } },
      { result.best.params, result.best.time_ns, result.best.metrics })
  end)

  it("times the leaders again only if asked", function()
    local result, order = search { budget = 8, leaders = 2 }
    assert.same({ 8 + 2 * 7, 7 }, { #order, #result.best.rounds_ns })
  end)

  it("ends the search for a mistake", function()
    assert.error_matches(function() search { measure = function() error("oops") end } end, "oops")
    support.raises("type", function() search { measure = function() return "1" end } end, "result of measure")
    support.raises("value", function() search { measure = function() return -1 end } end, "returned -1")
    support.raises("value", function() search { gsize = 8 } end, "'gsize' does not go with 'measure'")
    support.raises("value", function() search { constraints = "X > 12", budget = 1 } end, "no variant")
  end)
end)

describe("what mattered", function()
  it("is each parameter's own factor, although a constraint ties the parameters together", function()
    local result = cldrive.tune { params = { "A=1..4", "B=1..4", "C=x,y", "ONLY=1" }, constraints = "B <= A",
      measure = function(p) return p.A ^ 2 / p.B end }
    local lines = {}
    for position, it in ipairs(result.importance) do lines[position] = ("%s %.2f"):format(it.name, it.ratio) end
    assert.same({ "A 16.00", "B 4.00", "C 1.00" }, lines)
    assert.same({ "4", "1" }, { result.importance[2].fastest, result.importance[2].slowest })
  end)

  it("is unknown where the variants do not tell the parameters apart", function()
    local function undetermined(options)
      options.params, options.measure = { "A=1..3", "B=1..3", "C=1..3" }, function(p) return p.B * p.C end
      local result, names = cldrive.tune(options), {}
      for _, it in ipairs(result.importance) do names[#names + 1] = it.undetermined and it.name or nil end
      table.sort(names)
      return table.concat(names, " "), result
    end
    assert.equal("", (undetermined {}))
    assert.equal("A B C", (undetermined { constraints = "A == B && B == C && C < 3" }))

    local names, result = undetermined { constraints = "A == B" }
    assert.equal("A B", names)
    result.best.gsize = { 1 }
    assert.matches("\nC +3.00x [^\n]*\nunknown for A, B: [^\n]*\n$", chart.draw(result, 80, {}))
  end)

  it("is not put down to a parameter merely because each of its values was tried once", function()
    local result = cldrive.tune { params = { "NOISE=1..9999", "REAL=1..9999" }, search = "random", budget = 60,
      measure = function(p) return 1 + p.REAL / 1000 end }
    assert.equal("REAL", result.importance[1].name)
    assert.is_true(result.importance[2].ratio < 1.5)
  end)
end)
