-- The first guess, which comes from clang's tree alone. No kernel runs here.
local Space = require "cldrive.internal.fit.space"
local drivers = require "spec.support.drivers"
local options = require "cldrive.internal.options"
local planner = require "cldrive.internal.plan.planner"
local programs = require "cldrive.internal.engine.program"
local sessions = require "cldrive.internal.engine.session"
local support = require "spec.support"
local tree = require "cldrive.internal.fit.tree"
local trials = require "cldrive.internal.engine.trials"
local walk = require "cldrive.internal.fit.walk"

describe("the first guess of --fit", function()
  local session

  lazy_setup(function() session = sessions.open { driver = support.build .. "/icd/" .. drivers.quick } end)
  lazy_teardown(function() session:close() end)

  -- Returns a function that gives a kernel's guessed sizes and scalars as text.
  local function guesser(source)
    local settings = options.resolve(options.run, { source = source })
    local built = programs.build(programs.read(settings), session, settings)
    assert.is_nil(built.failure)

    return function(name)
      local kernel = programs.kernel(built, name)
      local runner = trials.create(built, kernel, settings)
      local roles = walk.find_roles(tree.functions(runner.listing.text), kernel)
      local space = Space.create(planner.make(built, kernel, settings), runner, roles)
      return (planner.flags(space:plan(space:origin())):gsub(" %-%-arg [^ ]*:[^ ]*", ""):gsub("%-%-arg ", ""))
    end
  end

  it("follows each argument to its role", function()
    local guess = guesser(support.read("spec/lua/cldrive/fit/fit_kernels.cl"))
    assert.equal("-g 32,32 -l 8,8 m=32 n=32 k=32", guess("matmul"))
    assert.equal("-g 32,32 -l 16,16 n=32", guess("tiled"))
    assert.equal("-g 64 -l 32 rows=64 columns=8", guess("matvec"))
    assert.equal("-g 8,8,8 -l 4,4,4 nx=8 ny=8 nz=8", guess("stencil"))
    assert.equal("-g 32,32 -l 8,8 size=32,32 radius=2", guess("convolve"))
    assert.equal("-g 64 -l 32 width=8 height=8", guess("flattened"))
    assert.equal("-g 32,32 -l 8,8 r=32,32,0,0,0.5", guess("settings"))
  end)

  it("sees through macros, constants and helpers", function()
    local guess = guesser [[
      #define BELOW(a, b) ((a) < (b))
      enum { AXIS = 3 - 2 };
      constant int STEP = 2 * sizeof(double);
      int place(int row, int pitch) { return mad24(row, pitch, (int)get_global_id(0)); }
      kernel void A(global int *a, int quads, int pitch, int tiles) {
        if (BELOW(get_global_id(AXIS) << 2, quads))
          for (int i = 0; i < tiles; i += STEP * 2) a[place(get_global_id(AXIS), pitch)] += i;
      }]]
    assert.equal("-g 32,32 -l 8,8 quads=128 pitch=32 tiles=64", guess())
  end)

  it("shapes the groups by the ids that the kernel asks for", function()
    local guess = guesser [[
      kernel void groups(global int *a) { a[get_group_id(0)] = 1; }
      kernel void items(global int *a) { a[get_local_id(0)] = 1; }
      kernel void rows(global int *a) {
        local int row[130];
        row[get_local_id(0) + 2] = a[get_global_id(1)];
        barrier(CLK_LOCAL_MEM_FENCE);
        a[get_group_id(0)] = row[2];
      }]]
    assert.equal("-g 64 -l 1", guess("groups"))
    assert.equal("-g 64 -l 64", guess("items"))
    assert.equal("-g 64,32 -l 32,1", guess("rows"))
  end)

  it("takes the side of a group from the step of a loop that starts at the local id", function()
    local guess = guesser [[
      kernel void strided(global int *a) {
        for (int i = get_local_id(0); i < 1024; i += 128) a[get_group_id(0) * 1024 + i] = 1;
      }
      kernel void rows(global int *a) {
        int x = get_group_id(0) * 32 + get_local_id(0), y = get_local_id(1);
        for (int i = 0; i < 8; i++) a[(get_group_id(1) * 32 + (y + i * 4)) * 1024 + x] = 1;
      }]]
    assert.equal("-g 256 -l 128", guess("strided"))
    assert.equal("-g 64,32 -l 32,4", guess("rows"))
  end)
end)
