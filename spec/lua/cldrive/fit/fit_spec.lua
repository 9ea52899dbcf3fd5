-- The search of --fit. `make fit-sample` runs it on many more kernels.
local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local KERNELS = support.read("spec/lua/cldrive/fit/fit_kernels.cl")
-- Oclgrind is too slow for a search with many runs or many work-items.
local COMPILED = { driver = drivers.real }
-- With this timeout, the machine's load cannot end a search.
local FIT = "--fit -t 600 "

-- Returns the record of a fitted run, with its recipes by name, its totals, its flags and its messages.
local function run(source, flags, options)
  local record, result = command.record(source, FIT .. (flags or ""), options)
  record.flags, record.stderr = result.stderr:match("fitted: ([^\n]*)"), result.stderr
  assert.is_not_nil(record.flags, result.stderr)

  record.items, record.changed, record.recipes = record.gsize[1] * record.gsize[2] * record.gsize[3], 0, {}
  for position, arg in ipairs(record.args) do
    record.changed, record.recipes[arg.name] = record.changed + (arg.changed or 0), record.plan.args[position]
  end
  return record
end

local function fit(...)
  local record = run(...)
  assert.equal("PASS", record.outcome, record.stderr)
  return record
end

describe("--fit", function()
  it("prints flags that repeat the run, and chooses the same each time", function()
    local record = fit(KERNELS, "-k window")
    assert.same(record.args, command.record(KERNELS, "-k window " .. record.flags).args)
    assert.equal(record.flags, fit(KERNELS, "-k window").flags)
  end)

  it("counts the same in a run that it stops, whichever work-item came first", function()
    local record = fit([[kernel void A(global int *a, int n) {
      int id = get_global_id(0);
      if (id > 0) for (int i = 0; i < 40 * n; i++) { if (i == 200) a[id] = -1; }
      else for (int i = 0; i < 100000 * n; i++) a[0] = -i; }]], "-g 1024 -l 1 --debug", COMPILED)
    assert.matches("^[^\n]*TIMEOUT, 7 of 8 branches", record.stderr:match("tried .*"))
  end)

  it("keeps what the user fixed", function()
    local record = fit(KERNELS, "-k matvec -g 30 -l 5 --arg columns=3 --arg x=ones:7 -i ones")
    assert.same({ { 30, 1, 1 }, { 5, 1, 1 } }, { record.gsize, record.lsize })
    assert.same({ { 3 }, 7 }, { record.recipes.columns.values, record.recipes.x.count })
    assert.same({ "ones", 90 }, { record.recipes.a.generator, record.recipes.a.count })
  end)

  it("fits the launch to a buffer that the user gave", function()
    assert.equal(10, fit(command.DOUBLE, "--arg a=ones:10").changed)
  end)

  it("keeps an explicit -i arange, and the size of -s where the kernel can do with it", function()
    local recipes = fit(KERNELS, "-k halving -s 16 -i arange").recipes
    assert.same({ "arange", 16 }, { recipes.a.generator, recipes.a.count })
  end)

  it("works at real sizes, and keeps the extents that -g suggests", function()
    local record = fit(KERNELS, "-k settings -g 1024,768", COMPILED)
    assert.same({ 1024, 768 }, { table.unpack(record.recipes.r.values, 1, 2) })
    assert.equal(1024 * 768, record.recipes.pixels.count)
    assert.matches("in a launch of %d+ work%-items", record.stderr)
  end)

  it("says so where nothing fits, or nothing changes", function()
    local before_start = "kernel void A(global int *a) { a[(int)get_global_id(0) - 1] = 1; }"
    command.fails(1, command.run(before_start, FIT .. "-g 2 -l 2 -i zeros"), "found no inputs that fit", "a[-1]")
    assert.matches("changes an output", fit("kernel void A(global int *a) {}", "-g 2 -l 2 -i zeros").stderr)
  end)

  it("keeps its checks for a source with inline functions, which need optimization to link", function()
    local record = fit([[inline int twice(int x) { return 2 * x; }
      __inline int thrice(int x) { return 3 * x; }
      kernel void A(global int *a) { if (get_global_id(0) > 5) a[twice(thrice(get_global_id(0)))] = -1; }]],
      "", COMPILED)
    assert.matches("these inputs reach 2 of 2 branches", record.stderr)
  end)

  it("says so where there is no checked build, and still sizes the buffers", function()
    local source = "kernel void A(global int *a) { a[3 * get_global_id(0)] = -1; }"
    local record = fit(source, "", { env = { CLOBJ_CLANG = "/no/such/clang" } })
    assert.matches("--fit ran without checks, so it cannot see races", record.stderr, 1, true)
    assert.not_matches("these inputs reach", record.stderr)
    assert.equal(64, record.changed)
  end)

  it("shares a file's kernels out among the jobs of a batch, with the same choices", function()
    local folder <close>, kernels = support.folder(), {}
    for step = 1, 6 do
      kernels[step] = ("kernel void k%d(global int *a) { a[get_global_id(0) * %d] = -1; }"):format(step, step + 1)
    end
    folder:write("many.cl", table.concat(kernels, "\n"))

    local counts = {}
    for line in command.output("", "batch many.cl -j 2 -g 16 -s 1 --format json " .. FIT, { cwd = folder.path })
      :gmatch("[^\n]+") do
      local record = core.json_decode(line)
      counts[record.kernel] = record.plan.args[1].count
    end
    assert.same({ k1 = 31, k2 = 46, k3 = 61, k4 = 76, k5 = 91, k6 = 106 }, counts)
  end)
end)

describe("the sizes of --fit", function()
  it("come from what the device computes", function()
    local recipes = fit([[kernel void A(global int *after_nul, global int *braces, global int *built_in) {
      int id = get_global_id(0), m[2][2] = { 1, 2, 3, 4 };
      after_nul[id + 100 + '\0'] = -1;
      braces[m[1][1] * id] = -1;
      built_in[rotate(id, 3)] = -1; }]], "-g 64").recipes
    assert.same({ 164, 253, 505 }, { recipes.after_nul.count, recipes.braces.count, recipes.built_in.count })
  end)

  it("give local memory all that it needs", function()
    local source = [[kernel void A(global int *out, local int *t) {
      int at = upsample((uchar)get_local_id(0), (uchar)0);
      t[at] = -1;
      out[get_global_id(0)] = t[at]; }]]
    local count = fit(source, "-l 32").recipes.t.count
    assert.is_true(count >= 7937 and count <= 8192, count)
  end)

  it("keep a sampler without an addressing mode from reading far outside an image", function()
    fit([[constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_FILTER_NEAREST;
      kernel void A(read_only image2d_t in, write_only image2d_t out, int step) {
        int2 at = (int2)(get_global_id(0), get_global_id(1));
        write_imagef(out, at, read_imagef(in, nearest, at * step)); }]], "", COMPILED)
  end)

  it("count every axis in a linear id", function()
    local record = fit([[kernel void A(global int *out, local int *t) {
      t[get_local_linear_id()] = -1;
      out[get_global_linear_id()] = t[get_local_linear_id()]; }]],
      "-g 32,16 -l 16,16 --build-options=-cl-std=CL3.0", COMPILED)
    assert.same({ 256, 512 }, { record.recipes.t.count, record.recipes.out.count })
  end)

  it("prefer groups whose local memory every device has", function()
    local record = fit([[kernel void A(global int *out, local uchar *bins) {
      bins[get_local_id(0) * 256] = 1;
      out[get_group_id(0) * 256 + get_local_id(0)] = -bins[get_local_id(0) * 256]; }]], "", COMPILED)
    assert.same({ 128, 32768 }, { record.lsize[1], record.recipes.bins.count })
  end)

  it("leave no local memory to be read that was never written", function()
    local record = fit [[kernel void A(global int *out, int n) {
      local int t[64];
      t[get_local_id(0)] = -1;
      barrier(CLK_LOCAL_MEM_FENCE);
      out[get_global_id(0)] = t[n + 40]; }]]
    assert.is_true(record.recipes.n.values[1] + 40 < record.lsize[1], record.flags)
    assert.not_matches("never wrote", record.stderr)
  end)

  it("come with a note where the kernel still reads local memory that it never wrote", function()
    local record = fit([[kernel void A(global int *out) {
      local int t[64];
      t[get_local_id(0)] = -1;
      out[get_global_id(0)] = t[get_local_id(0)] + (t[63] & 1) - 2; }]], "-g 32 -l 32 -i ones", COMPILED)
    assert.matches("reads local memory that it never wrote", record.stderr)
  end)
end)

describe("the branches of --fit", function()
  it("are reached by the values that their comparisons meet", function()
    local record = fit [[kernel void A(global float *a, int mode) {
      int id = get_global_id(0);
      if (mode + 5 == 4242) {
        if (a[id] > 70000) a[id] = 1; else a[id] = 2;
      } }]]
    assert.same({ 4237 }, record.recipes.mode.values)
    assert.matches("these inputs reach 3 of 4 branches", record.stderr)
  end)

  it("are reached where the kernel scales its data before it compares them", function()
    local record = fit [[kernel void A(global float *a) {
      int id = get_global_id(0);
      if (a[id] / 1e7f < 1) a[id] = -1; else a[id] = -2; }]]
    assert.matches("these inputs reach 2 of 2 branches", record.stderr)
  end)

  it("include the longest case of a switch that has many", function()
    local cases = {}
    for mode = 1, 40 do cases[mode] = ("case %d: a[id] = -%d; break;"):format(7 * mode, mode) end
    cases[37] = "case 259: if (id & 1) a[id] = -1; else a[id] = -2; break;"
    local record = fit("kernel void A(global int *a, int mode) { int id = get_global_id(0); switch (mode) {"
      .. table.concat(cases, "\n") .. "} }", "", COMPILED)
    assert.same({ 259 }, record.recipes.mode.values)
  end)
end)

describe("the races of --fit", function()
  it("are mended where the inputs cause them, as when the rows of 4 x 4 tiles overlap", function()
    local record = fit([[kernel void A(global float *a, global float *b, global float *c, int n, int width) {
      int x = 4 * get_global_id(0), y = 4 * get_global_id(1);
      for (int row = y; row < y + 4; row++)
        for (int column = x; column < x + 4; column++) {
          float sum = 0;
          for (int i = 0; i < n; i++) sum += a[row * n + i] * b[i * width + column];
          c[row * width + column] = sum;
        } }]], "-g 8,8", COMPILED)
    assert.is_true(record.recipes.width.values[1] >= 32, record.flags)
    assert.equal(16 * record.items, record.changed)
    assert.not_matches("race", record.stderr)
  end)

  it("are mended where each index in a buffer starts a run of elements", function()
    local record = fit([[kernel void A(global const int *starts, global float *out) {
      for (int i = 0; i < 3; i++) out[starts[get_global_id(0)] + i] = -1.0f - get_global_id(0); }]], "", COMPILED)
    assert.equal(3 * record.items, record.changed)
    assert.not_matches("race", record.stderr)
  end)

  it("are reported where a tile's last barrier is missing, though the search has cut the loop to one tile", function()
    local record = fit([[kernel void A(global float *a, int length) {
      local float tile[32];
      float sum = 1;
      int done = 0;
      do {
        tile[get_local_id(0)] = a[get_global_id(0)] + done;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < 160; i++) sum += tile[i % 32];
        done += 32;
      } while (done < length);
      a[get_global_id(0)] = sum; }]], "-g 1024 -l 32", COMPILED)
    assert.matches("found no inputs that do real work without a data race", record.stderr)
  end)

  it("are reported though one busy work-item in a small group would hide them", function()
    local record = fit([[kernel void A(global float *a, local float *t, uint length) {
      int id = get_local_id(0), offset = 1;
      t[2 * id] = a[2 * id], t[2 * id + 1] = a[2 * id + 1];
      for (int busy = length >> 1; busy > 0; busy >>= 1, offset *= 2)
        if (id < busy) t[offset * (2 * id + 2) - 1] += t[offset * (2 * id + 1) - 1];
      for (int busy = 1; busy < length; busy *= 2) barrier(CLK_LOCAL_MEM_FENCE);
      a[2 * id] = 1 + t[2 * id], a[2 * id + 1] = 1 + t[2 * id + 1]; }]], "", COMPILED)
    assert.matches("found no inputs that do real work without a data race", record.stderr)
  end)

  it("are reported where a barrier is missing, though a small group or a distance of 0 would hide them", function()
    local record = fit([[kernel void A(global float *a, local float *t, int distance) {
      int id = get_local_id(0);
      t[id] = a[get_global_id(0)];
      a[get_global_id(0)] = 1 + t[(id + distance) % get_local_size(0)]; }]], "", COMPILED)
    assert.matches("found no inputs that do real work without a data race; with these, <stdin>:%d", record.stderr)
    assert.is_true(record.lsize[1] >= 16 and record.recipes.distance.values[1] ~= 0, record.flags)
  end)

  it("are not hidden by idle work-items, so that a checked run finds them", function()
    local source = "kernel void A(global int *sum, int n) { if (get_global_id(0) < n) *sum += 1; }"
    local flags = drivers.has_oclgrind and "--sanitize" or "--check-races"
    assert.equal("DATA_RACE", run(source, flags, COMPILED).outcome)
  end)
end)
