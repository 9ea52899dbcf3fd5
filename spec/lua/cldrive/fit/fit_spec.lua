local command = require "spec.support.command"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local KERNELS = support.read("spec/lua/cldrive/fit/fit_kernels.cl")
local POCL = { driver = "pocl" }

-- Returns the record of a fitted run that passed, with its recipes by name, its totals and its flags.
local function fit(source, flags, options)
  local record, result = command.record(source, "--fit " .. (flags or ""), options)
  assert.equal("PASS", record.outcome, result.stderr)
  record.items, record.changed, record.recipes = record.gsize[1] * record.gsize[2] * record.gsize[3], 0, {}
  for position, arg in ipairs(record.args) do
    record.changed, record.recipes[arg.name] = record.changed + (arg.changed or 0), record.plan.args[position]
  end
  record.flags, record.stderr = result.stderr:match("fitted: ([^\n]*)"), result.stderr
  return record
end

describe("--fit", function()
  for name in KERNELS:gmatch("kernel void (%w+)") do
    it("makes a kernel work in bounds: " .. name, function()
      local record = fit(KERNELS, "-k " .. name)
      assert.is_true(record.items >= 64, record.flags)
      assert.is_true(2 * record.changed >= record.items, record.flags)
    end)
  end

  it("gives extents the global size, and buffers just what they need", function()
    local recipes = fit(KERNELS, "-k matmul -g 24,40").recipes
    assert.same({ { 40 }, { 24 }, 24 * 40 }, { recipes.m.values, recipes.n.values, recipes.c.count })
    assert.equal(40 * recipes.k.values[1], recipes.a.count)
  end)

  it("takes the dimensions and the group size from the source", function()
    assert.same({ 16, 16, 1 }, fit(KERNELS, "-k tiled").lsize)
    assert.equal(3, fit(KERNELS, "-k stencil").plan.dimensions)
    local record = fit("__attribute__((reqd_work_group_size(5, 3, 1))) "
      .. "kernel void A(global float *a) { a[get_global_id(1) * get_global_size(0) + get_global_id(0)] = 2; }")
    assert.same({ { 5, 3, 1 }, record.items }, { record.lsize, record.changed })
  end)

  it("prints flags that repeat the run, and chooses the same each time", function()
    for _, name in ipairs { "convolve", "settings", "enlarge" } do
      local record = fit(KERNELS, "-k " .. name)
      assert.same(record.args, command.record(KERNELS, ("-k %s %s"):format(name, record.flags)).args)
      assert.equal(record.flags, fit(KERNELS, "-k " .. name).flags)
    end
  end)

  it("keeps what the user fixed", function()
    local record = fit(KERNELS, "-k matvec -g 100 -l 5 --arg columns=3 --arg x=ones:7 -i ones")
    assert.same({ { 100, 1, 1 }, { 5, 1, 1 } }, { record.gsize, record.lsize })
    assert.same({ { 3 }, 7 }, { record.recipes.columns.values, record.recipes.x.count })
    assert.same({ "ones", 300 }, { record.recipes.a.generator, record.recipes.a.count })
  end)

  it("fits the rest to a fixed width or a fixed buffer", function()
    assert.same({ 48, 20, 1 }, fit(KERNELS, "-k matmul --arg n=48 --arg m=20").gsize)
    assert.equal(10, fit(command.DOUBLE, "--arg a=ones:10").changed)
  end)

  it("keeps an explicit -i arange, and the size of -s where the kernel can do with it", function()
    local recipes = fit(KERNELS, "-k halving -s 16 -i arange").recipes
    assert.same({ "arange", 16 }, { recipes.a.generator, recipes.a.count })
  end)

  it("leaves a reduction its groups, though smaller ones would change more", function()
    local record = fit [[kernel void A(global const float *in, global float *sums, local float *part) {
      part[get_local_id(0)] = in[get_global_id(0)];
      for (int half_size = get_local_size(0) / 2; half_size > 0; half_size /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) < half_size) part[get_local_id(0)] += part[get_local_id(0) + half_size];
      }
      if (get_local_id(0) == 0) sums[get_group_id(0)] = part[0]; }]]
    assert.same({ { 32, 1, 1 }, 2 }, { record.lsize, record.changed })
  end)

  it("does not let a window around the work-item be empty", function()
    local record = fit [[kernel void A(global const float *in, global float *out, int reach) {
      int x = get_global_id(0), to = min(63, x + reach);
      out[x] = 0;
      for (int i = max(0, x - reach); i < to; i++) out[x] += in[i]; }]]
    assert.is_true(record.recipes.reach.values[1] > 0)
  end)

  it("gives the work-items room for all that they append", function()
    assert.equal(65, fit([[kernel void A(global int *count, global float *list, int capacity) {
      int place = atomic_inc(count);
      if (place < capacity) list[place] = -1; }]]).changed)
  end)

  it("does not skip a kernel's only loop", function()
    local record = fit [[kernel void A(global const float *in, global float *out, int n) {
      float sum = 0;
      for (int tile = 0; tile < n / get_local_size(0); tile++) sum += in[tile];
      out[get_global_id(0)] = sum; }]]
    assert.is_true(record.recipes.n.values[1] >= record.lsize[1], record.flags)
  end)

  it("prefers groups whose local memory every device has", function()
    local record = fit([[kernel void A(global int *out, local uchar *bins) {
      bins[get_local_id(0) * 256] = 1;
      out[get_group_id(0) * 256 + get_local_id(0)] = -bins[get_local_id(0) * 256]; }]], "", POCL)
    assert.is_true(record.recipes.bins.count <= 32768, record.flags)
  end)

  it("shows a race to --sanitize, and does not hide it with idle inputs", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    local source = "kernel void A(global int *sum, int n) { if (get_global_id(0) < n) *sum += 1; }"
    assert.equal("DATA_RACE", command.record(source, "--fit --sanitize").outcome)
  end)

  it("follows work-items that signal through a local scalar", function()
    for _, name in ipairs { "claim", "converge" } do assert.equal(32, fit(KERNELS, "-k " .. name).lsize[1]) end
  end)

  it("sizes local memory, which no guard sees", function()
    local record = fit(KERNELS, "-k scan -g 256 -l 128", POCL)
    assert.equal(256, record.recipes.part.count)
  end)

  it("learns from a real run what the sampled work-items do not show", function()
    local source = [[kernel void A(global float *a, global const float *b) {
      a[get_global_id(0)] = b[(b[0] < 2 && get_global_id(0) == 1234) * 300]; }]]
    local count = fit(source, "-g 4096", POCL).recipes.b.count
    assert.is_true(count > 300 and count // 2 <= 300, count)
  end)

  it("works at real sizes", function()
    for flags, items in pairs { ["-k matvec -g 1048576"] = 1 << 20, ["-k settings -g 1024,1024"] = 1 << 20 } do
      local result = command.run(KERNELS, "--fit --format json " .. flags, POCL)
      assert.equal(0, result.status, result.stderr)
      local changed = 0
      for count in result.stdout:gmatch('"changed": ?(%d+)') do changed = changed + tonumber(count) end
      assert.is_true(changed > 0.9 * items, result.stderr)
    end
  end)

  it("fills the widest image where -g is wider, and says that a dimension is missing", function()
    local record = fit([[kernel void A(write_only image2d_t out, int width, int height) {
      int2 at = (int2)(get_global_id(0), get_global_id(1));
      if (at.x < width && at.y < height) write_imagef(out, at, 2); }]], "-g 65536", POCL)
    assert.equal(8192, record.changed)
    assert.matches("uses 2 dimensions, but -g gives 1", record.stderr, 1, true)
  end)

  it("goes by real runs alone where it cannot follow the source", function()
    local record = fit("kernel void A(global int *a, int n) { a[({ get_global_id(0) * 3; }) + n - 1] = -1; }")
    assert.equal(64, record.changed)
  end)

  it("says so where nothing fits, or nothing changes", function()
    command.fails(1, command.run("kernel void A(global int *a) { a[(int)get_global_id(0) - 1] = 1; }", "--fit"),
      "found no inputs that fit", "a[-1]")
    assert.matches("changes an output", fit("kernel void A(global int *a, int n) {}").stderr)
  end)
end)
