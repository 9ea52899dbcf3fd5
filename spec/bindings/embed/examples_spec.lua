local cl = require "opencl"
local embed = require "spec.support.embed"
local support = require "spec.support"

describe("the minimal host", function()
  it("prints what its script's kernel made", function()
    assert.equal("1 4 9 16\n", embed.output({ support.build .. "/examples/host" }, { env = embed.leak_checked() }))
  end)
end)

describe("the particle simulation", function()
  local function simulate(script, folder, frames, env)
    local result = support.run({ support.build .. "/examples/particles", script, folder.path, frames }, { env = env })
    assert.equal(0, result.status, result.stderr)
    local pictures = {}
    for frame = 1, frames do pictures[frame] = cl.load_png(("%s/%04d.png"):format(folder.path, frame), "uchar4") end
    return pictures, result
  end

  it("writes frames in which the particles move", function()
    local folder <close> = support.folder()
    local pictures, result = simulate("examples/particles.lua", folder, 3)
    assert.equal("", result.stderr)
    assert.is_true(pictures[1]:changed(cl.array("uchar4", 128 * 128):fill { 0, 0, 0, 255 }) > 1000)
    assert.is_true(pictures[3]:changed(pictures[2]) > 1000)
  end)

  it("reloads an edited script, and goes on with the last good one after any error", function()
    local folder <close> = support.folder()
    local path = folder.path .. "/script.lua"
    -- Each frame's red is the version and its green the frame. The first version edits the file.
    local pipeline = [[
      local world = ...
      return function()
        frame = (frame or 0) + 1
        world.queue:write(world.canvas, require "opencl".array("uchar4", #world.canvas):fill { %d, frame, 0, 255 })
        local file <close> = edits[frame] and io.open(%q, "w")
        if file then file:write(edits[frame]) end
      end]]
    folder:write("script.lua", ("edits = { %q, %q, %q, %q }\n"):format(
      "this is no Lua",
      "(...).queue.context:create_program_with_source('no OpenCL'):build()",
      "return function() error('no frame') end",
      pipeline:format(2, path)) .. pipeline:format(1, path))
    local pictures, result = simulate(path, folder, 6, embed.leak_checked())
    for frame, version in ipairs { 1, 1, 1, 1, 2, 2 } do
      assert.same({ version, frame, 0, 255 }, pictures[frame]:slice(1, 1):totable()[1])
    end
    assert.matches("frame 2: .*syntax error.*frame 3: .*does not build.*frame 4: .*no frame", result.stderr)
    assert.matches("frame 5: loaded", result.stdout)
  end)
end)
