-- Tunes gemm.cl with a guided and a random search of equal budgets, for one seed after another.
local argparse = require "argparse"
local cldrive = require "cldrive"
local core = require "opencl.core"
local spaces = require "cldrive.internal.tune.space"

local parser = argparse("guided_search.lua", "Compares guided and random search on a matrix product.")
parser:option("--size", "the side of the matrices", "1024"):convert(tonumber)
parser:option("--budget", "the variants of each search", "100"):convert(tonumber)
parser:option("--seeds", "how many pairs of searches", "10"):convert(tonumber)
parser:option("--first-seed", "the seed of the first pair", "1"):convert(tonumber)
parser:option("--jobs", "the workers", "8"):convert(tonumber)
parser:option("--seconds", "start no pair after this long", "inf"):convert(core.parse_number)
parser:flag("--checked", "check bounds and races in every variant of one random search, and compare nothing")
local options = parser:parse()

local PARAMS = { "ITEMS_X=4..32*2", "ITEMS_Y=4..32*2", "WORK_X=1..8*2", "WORK_Y=1..8*2", "DEPTH=4..32*2", "STAGE_A=0,1",
  "STAGE_B=0,1", "PAD=0,1", "STRIDE_X=0,1", "STRIDE_Y=0,1", "UNROLL=0,1" }

local CONSTRAINTS = {
  "ITEMS_X * ITEMS_Y >= 32 && ITEMS_X * ITEMS_Y <= 512",
  "N % (ITEMS_X * WORK_X) == 0 && N % (ITEMS_Y * WORK_Y) == 0 && N % DEPTH == 0",
  "4 * DEPTH * (STAGE_A * (ITEMS_Y * WORK_Y + PAD) + STAGE_B * ITEMS_X * WORK_X) <= 32768",
  -- Otherwise these would change nothing.
  "PAD <= STAGE_A && STRIDE_X < WORK_X && STRIDE_Y < WORK_Y",
}

local function settings(changes)
  local all = { file = "spec/proofs/gemm.cl", params = PARAMS, constraints = CONSTRAINTS,
    defines = { "N=" .. options.size }, gsize = "N / WORK_X, N / WORK_Y", lsize = "ITEMS_X, ITEMS_Y",
    size = options.size * options.size, generator = "rand", metrics = { GFLOPs = "2 * N^3 / ns" }, runs = 3,
    leaders = 2, check_winner = false, budget = options.budget, jobs = options.jobs }
  for name, value in pairs(changes) do all[name] = value end
  return all
end

local function describe(result)
  local parts = {}
  for _, name in ipairs(result.parameters) do table.insert(parts, name .. "=" .. result.best.params[name]) end
  return table.concat(parts, " ") .. " " .. core.json_encode(result.counts)
end

if options.checked then
  local result = cldrive.tune(settings { search = "random", check_races = true, runs = 1, leaders = 0 })
  for _, variant in ipairs(result.variants) do assert(variant.outcome == "PASS", variant.message) end
  print(("%d variants agree, and have no fault, on %s"):format(#result.variants, result.device))
  return
end

local space = spaces.create { params = PARAMS, constraints = CONSTRAINTS, defines = settings({}).defines }
print(("%d variants"):format(#space:choose()))

local started, sums, pairs_run, device = core.clock(), { guided = 0, random = 0 }, 0, nil
while pairs_run < options.seeds and core.clock() - started < options.seconds do
  local seed = options.first_seed + pairs_run
  pairs_run = pairs_run + 1
  for _, search in ipairs { "guided", "random" } do
    local result = cldrive.tune(settings { search = search, seed = seed })
    local speed = assert(result.best, "no variant passed").metrics.GFLOPs
    sums[search], device = sums[search] + speed, result.device
    print(("seed %d, %s: %.0f GFLOP/s with %s"):format(seed, search, speed, describe(result)))
    io.stdout:flush()
  end
end

print(("On %s, in %.0f s, the mean of %d seeds: guided %.0f GFLOP/s, random %.0f GFLOP/s"):format(device,
  core.clock() - started, pairs_run, sums.guided / pairs_run, sums.random / pairs_run))
