-- The files that a release wrote replay and resume today.
local core = require "opencl.core"
local releases = require "spec.compat.releases"
local support = require "spec.support"

local FILES = {
  ["fill.h"] = "#define FILL 3\n",
  ["plain.cl"] = [[
    #include "fill.h"
    kernel void add(global int *a, int n) { a[get_global_id(0)] += n + FILL; }
    kernel void overrun(global int *a) { a[get_global_id(0) + 100000] = 1; }]],
  ["types.cl"] = [[
    typedef struct { float3 position; uchar alive; } particle;
    kernel void move(global particle *all, local float *scratch, float2 step) {
      scratch[get_local_id(0)] = step.y;
      all[get_global_id(0)].position.x += scratch[get_local_id(0)];
    }
    kernel void paint(read_only image2d_t image, sampler_t sampler, global float4 *out) {
      out[get_global_id(0)] = read_imagef(image, sampler, (int2)(0, 0));
    }]],
  ["broken.cl"] = "kernel void broken(global int *a) { a[0] = missing; }",
  ["empty.cl"] = "int helper(void) { return 1; }",
  ["tuned.txt"] = "kernel void scale(global int *a) { a[get_global_id(0)] *= STEP == 3 ? 5 : 2; }",
}

-- Each is the flags of one run, with the exit status that it has.
local RUNS = {
  { "plain.cl -k add -s 4 -g 4 --arg n=7 -D UNUSED=1", 0 },
  { "plain.cl -k add -s 4 -g 4 --arg a=@saved/a.npy --runs 2", 0 },
  { "types.cl -k move -i rand --seed 5 -s 8 -g 8 -l 4", 0 },
  { "types.cl -k paint --fit", 0 },
  { "plain.cl -k overrun", 1 },
  { "broken.cl", 1 },
  { "missing.cl", 2 },
}

local RESUMED = {
  ["batch.jsonl"] = "batch . --sizes 4,8 -j 2",
  ["batch.csv"] = "batch . --sizes 4,8 -j 2 --runs 2 --save outputs",
  ["fitted.jsonl"] = "batch types.cl --fit",
  ["tuning.jsonl"] = "tune tuned.txt --param STEP=1..3 -s 8 -g 8 --runs 1 --leaders 1",
  ["tuning.csv"] = "tune tuned.txt --param STEP=1..2 -s 8 -g 8 --runs 1 --leaders 1",
}

local function project()
  local folder = support.folder()
  for name, text in pairs(FILES) do folder:write(name, text) end
  return folder
end

local function cldrive(build, folder, flags, stdin)
  local words = { build .. "/bin/cldrive" }
  for word in flags:gmatch("%S+") do words[#words + 1] = word end
  return support.run(words, { cwd = folder.path, stdin = stdin })
end

local function succeeds(...)
  local result = cldrive(...)
  assert.equal(0, result.status, result.stderr)
  return result
end

local function results(record)
  local digests = {}
  for _, arg in ipairs(record.args) do digests[arg.name] = arg.digest end
  return { outcome = record.outcome, gsize = record.gsize, digests = digests }
end

releases.describe(describe, "the files", function(release)
  for _, run in ipairs(RUNS) do
    local flags, status = table.unpack(run)
    it("replay with the same results and exit status: " .. flags, function()
      local folder <close> = project()
      succeeds(release.build, folder, "plain.cl -k add -s 4 -g 4 --save saved")
      local old = cldrive(release.build, folder, flags .. " --format json")
      local new = cldrive(releases.today, folder, "replay - --format json", old.stdout)
      assert.same({ status, status }, { old.status, new.status }, old.stderr .. new.stderr)
      assert.same(results(core.json_decode(old.stdout)), results(core.json_decode(new.stdout)))
    end)
  end

  for file, flags in pairs(RESUMED) do
    -- Each record holds its own times, so one that ran again would differ.
    it("resume without running anything again: " .. file, function()
      local folder <close> = project()
      succeeds(release.build, folder, flags .. " -o " .. file)
      local written = support.read(folder.path .. "/" .. file)
      succeeds(releases.today, folder, flags .. " --resume -o " .. file)
      assert.equal(written, support.read(folder.path .. "/" .. file))
      assert.is_nil(core.file_info(folder.path .. "/" .. file .. ".old"))
    end)
  end

  it("take more rows in a CSV file, which stays one table", function()
    local folder <close> = project()
    succeeds(release.build, folder, "batch plain.cl --sizes 4 -o batch.csv")
    local written = support.read(folder.path .. "/batch.csv")
    succeeds(releases.today, folder, "batch plain.cl --sizes 4,8 -o batch.csv --resume")
    assert.equal(written, support.read(folder.path .. "/batch.csv"):sub(1, #written))
    local widths = releases.output({ "/usr/bin/python3", "-c",
      "import csv; rows = list(csv.reader(open('batch.csv'))); print(len(rows), len(set(map(len, rows))))" },
      { cwd = folder.path })
    assert.equal("5 1\n", widths)
  end)

  it("replay from a batch", function()
    local folder <close> = project()
    local old = succeeds(release.build, folder, "batch types.cl -s 8 -g 8").stdout
    local next_new = succeeds(releases.today, folder, "replay - --format json", old).stdout:gmatch("[^\n]+")
    assert.matches("paint", old)
    for line in old:gmatch("[^\n]+") do
      assert.same(results(core.json_decode(line)), results(core.json_decode(next_new())))
    end
  end)
end)
