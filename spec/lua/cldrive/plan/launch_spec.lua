-- What applications' launches need: a global offset, an image's format, and one buffer for two arguments.
local cl = require "opencl"
local command = require "spec.support.command"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

describe("--offset", function()
  local IDS = "kernel void A(global int *a) { a[get_global_id(0)] = 10 * get_work_dim() + get_global_id(1); }"

  it("moves the global ids, and is replayed", function()
    local record, result = command.record(IDS, "-s 4 -g 2 -i zeros --offset 1,3")
    assert.same({ 0, 23, 23, 0 }, record.args[1].values)
    assert.same({ 1, 3, 0 }, record.plan.offset)
    assert.equal("a: [0 23 23 0]\n", (command.output(result.stdout, "replay - --strict")))
  end)

  it("refuses what is no offset", function()
    command.fails(2, command.run(IDS, "--offset -1"), "--offset")
    command.fails(2, command.run(IDS, "--offset 1,2,3,4"), "one to three numbers")
  end)
end)

describe("same:", function()
  local SHIFT = "kernel void A(global uchar *b, global int *a) { a[0] = 7; a[1] = b[0] + 1; }"

  it("gives two arguments one buffer, whatever their types", function()
    for _, driver in ipairs { drivers.quick, drivers.real } do
      assert.equal("b: [7 0 0 0 8 0 0 0]\na: [7 8]\n",
        (command.output(SHIFT, "-s 2 -g 1 --arg b=same:a", { driver = driver })))
    end
  end)

  it("gives a part of a buffer", function()
    local source = "kernel void A(global int *a, global int *b) { b[1] = -a[1024]; }"
    local record, result = command.record(source, "-g 1 --arg a=arange:1030 --arg b=same:a:4096:2")
    assert.same({ 1024, -1024 }, record.args[2].values)
    assert.equal(-1024, record.args[1].values[1026])
    command.output(result.stdout, "replay - --strict -q")
  end)

  it("refuses an owner that is missing, too small or an alias itself", function()
    command.fails(2, command.run(SHIFT, "--arg b=same:c"), "the kernel has no such argument")
    command.fails(2, command.run(SHIFT, "-s 2 --arg b=same:a:0:9"), "b does not fit in the 8 bytes of a")
    command.fails(2, command.run(SHIFT, "--arg b=same:a --arg a=same:b"), "no buffer with contents of its own")
  end)
end)

describe("an image's format", function()
  local READ = [[kernel void A(read_only image2d_t in, global float4 *out) {
    out[get_global_id(0)] = read_imagef(in, (int2)(get_global_id(0), 0));
  }]]

  it("says how the pixels are stored", function()
    local record, result = command.record(READ, "-s 1 -g 1 --arg in=bgra/unorm_int8:255,0,0,255:1x1")
    assert.same({ 0, 0, 1, 1 }, record.args[2].values)
    assert.same({ order = "bgra", type = "unorm_int8" }, record.args[1].image_format)
    command.output(result.stdout, "replay - --strict -q")
  end)

  it("takes a PNG's channels in its own order, and a .npy file's numbers as they are", function()
    local folder <close> = support.folder()
    cl.array("uchar4", { 255, 0, 0, 255, 0, 0, 255, 255 }):save_png(folder.path .. "/in.png", 2)
    cl.array("uchar", { 0, 0, 255, 255, 255, 0, 0, 255 }):save(folder.path .. "/in.npy", { 1, 2, 4 })

    for _, name in ipairs { "in.png", "in.npy" } do
      local record = command.record(READ, "-s 2 -g 2 --arg in=bgra/unorm_int8:@" .. name, { cwd = folder.path })
      assert.same({ 1, 0, 0, 1, 0, 0, 1, 1 }, record.args[2].values)
    end
  end)

  it("refuses a name that OpenCL does not have", function()
    command.fails(2, command.run(READ, "--arg in=rgba/byte:zeros:2x2"), "unorm_int8")
  end)
end)
