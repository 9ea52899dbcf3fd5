local drivers = require "spec.support.drivers"
local support = require "spec.support"

local SCRIPT = [[
local core, helper = require "opencl.core", require "spec.support.worker"
local settings = core.json_decode(os.getenv("SETTINGS"))
local worker <close> = core.create_worker { cache = settings.cache }
local request = { action = "build", name = settings.name, options = settings.options, device = settings.device,
  source = '#include "n.h"\nkernel void k(global real *a) { a[0] = N; }' .. (settings.more or "") }
local built = helper.good(helper.ask(worker, request))
request.action, request.kernel, request.gsize, request.lsize = "run", "k", { 1 }, { 1 }
request.args = { { array = core.array(built.source.kernels[1].args[1].type, 1) } }
local value = helper.good(helper.ask(worker, request)).outputs[1][1]
io.write(value, built.from_binary and " binary" or built.cached and " signature" or " new")
]]

describe("the cache", function()
  local core = require "opencl.core"
  local folder
  before_each(function()
    folder = support.folder()
    folder:write("n.h", "typedef int real;\n#ifndef N\n#define N 1\n#endif\n")
  end)
  after_each(function() local _ <close> = folder end)

  -- Builds and runs in a new process, and tells the result and what the cache had.
  local function visit(settings, env)
    settings, env = settings or {}, env or {}
    settings.name = folder.path .. "/k.cl"
    settings.device = { name = settings.device or drivers.quick_platform }
    env.SETTINGS, env.XDG_CACHE_HOME = core.json_encode(settings), env.XDG_CACHE_HOME or folder.path
    local result = support.script(SCRIPT, { env = env })
    assert.equal(0, result.status, result.stderr)
    return result.stdout
  end

  local function entries()
    local paths = {}
    for path in support.run({ "find", folder.path, "-path", "*/clobj/[0-9][0-9]/*" }).stdout:gmatch("[^\n]+") do
      paths[#paths + 1] = path
    end
    return paths
  end

  it("spares libclang the second time, and the compiler the third", function()
    local function on_pocl(env) return visit({ device = "cpu" }, env) end
    assert.same({ "1 new", "1 signature", "1 binary" }, { on_pocl(), on_pocl(), on_pocl() })
    -- POCL crashes on a binary that is cut short.
    local path = entries()[1]
    support.write(path, support.read(path):sub(1, -1000))
    assert.equal("1 new", on_pocl())
    if drivers.has_oclgrind then assert.equal("1 new", visit { device = "oclgrind" }) end
    assert.equal("3 new", on_pocl { POCL_EXTRA_BUILD_FLAGS = "-DN=3" })
  end)

  it("never gives a stale result", function()
    assert.same({ "1 new", "1 signature" }, { visit(), visit() })
    assert.equal("2 new", visit { options = "-DN=2" })
    folder:write("n.h", "typedef float real;\n#define N 0.5f\n")
    assert.equal("0.5 new", visit())
    for _ = 1, 2 do assert.equal("0.5 new", visit { more = "constant char t[] = __TIME__;" }) end
  end)

  it("ignores an entry that is damaged, or is another's", function()
    visit { options = "-DN=2" }
    local other = entries()[1]
    local others_bytes = support.read(other)
    os.remove(other)
    visit()
    local path = entries()[1]
    local whole = support.read(path)
    for _, bytes in ipairs { "", whole:sub(1, 40), (whole:gsub("int", "any")), others_bytes } do
      support.write(path, bytes)
      assert.equal("1 new", visit())
    end
  end)

  it("drops its oldest entries, and the driver's oldest programs", function()
    visit()
    local path = entries()[1]
    os.rename(support.write(path, ("x"):rep(4 << 20)), path .. "-old")
    local programs = folder.path .. "/clobj/driver/AB"
    for i = 1, 12 do core.make_folder(programs .. "/" .. i .. "/kernel") end
    os.execute("touch -d yesterday " .. path .. "-old")
    visit()
    assert.same({ path }, entries())
    assert.equal(8, #core.list_folder(programs))
  end)

  it("can be turned off", function()
    assert.equal("1 new", visit { cache = false })
    assert.is_nil(core.file_info(folder.path .. "/clobj"))
    visit()
    assert.equal("1 new", visit { cache = false })
  end)

  it("is done without where its folder cannot be written", function()
    assert.equal("1 new", visit({ device = "cpu" }, { XDG_CACHE_HOME = "/dev/null/cache" }))
  end)
end)
