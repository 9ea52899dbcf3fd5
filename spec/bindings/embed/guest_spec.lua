local drivers = require "spec.support.drivers"
local embed = require "spec.support.embed"
local support = require "spec.support"

local PRELUDE = [==[
  assert(io == nil and os == nil and debug == nil)
  local cldrive = require "cldrive"
  local source = "typedef float real; kernel void scale(global real *a, real s) { a[get_global_id(0)] *= s; }"
  local function scale_here(values, factor)
    local context = cl.create_some_context()
    local queue, buffer = context:create_command_queue(), context:create_buffer("float", values)
    context:create_program_with_source(source):build().scale(queue, #values, buffer, factor)
    return queue:read(buffer)
  end
  local function scale_in_worker(values, factor, options)
    return cldrive.drive(cldrive.make_env(), source, { values, factor }, #values, 1, options)[1]
  end
  local function equal(expected, actual)
    if expected ~= tostring(actual) then error(("%s is not %s"):format(actual, expected), 2) end
  end
]==]

local function passes(script, env) embed.passes("guest", PRELUDE .. script, env or drivers.on(drivers.quick)) end

describe("the library, as a guest in a host without io or os,", function()
  it("loads every public module with no file on disk, and starts no driver to do so", function()
    passes([[for _, name in ipairs { "clinfo", "ir", "writer", "elementwise", "reduce" } do assert(cl[name]) end
      assert(cldrive.cgen)]], { OCL_ICD_VENDORS = "/nonexistent" })
  end)

  it("sees a kernel's Lua variables without the debug library", function()
    passes [[
      local queue, factor = cl.create_some_context():create_command_queue(), 2
      local buffer, scale = queue.context:create_buffer("int", { 1 }), cl.elementwise(function(x) return x * factor end)
      scale(queue, buffer, buffer)
      factor = 10
      scale(queue, buffer, buffer)
      equal("[20]", queue:read(buffer))]]
  end)

  it("leaves the signal handlers in place, but for POCL's SIGFPE", function()
    local script = [[
      equal("[2 4]", scale_here({ 1, 2 }, 2))
      equal("[3 6]", scale_in_worker({ 1, 2 }, 3))
      equal(%q, table.concat(host.lost_signals(), " "))]]
    if drivers.has_oclgrind then passes(script:format(""), drivers.on("oclgrind")) end
    passes(script:format("FPE"), drivers.on("pocl"))
    passes(script:format(""), { POCL_SIGFPE_HANDLER = 0 })
  end)

  it("prints only through the hook, and nothing without one", function()
    passes [[
      local function talk()
        local talker = 'kernel void k(global int *a) { printf("driven\\n"); }'
        equal("PASS", cldrive.run { source = talker, gsize = 1 }.outcome)
        cldrive.drive(cldrive.make_env(), talker, { { 1 } }, 1, 1)
        scale_in_worker({ 1 }, 2, { debug = true, profiling = true })
        cldrive.clinfo()
      end
      talk()
      host.listen()
      talk()
      assert(host.listen():find("driven\n") and host.listen():find("Platform 0: "), host.listen())]]
  end)

  it("outlives a worker's crash and its compiler's errors, in silence", function()
    passes([[
      equal("PROGRAM_COMPILATION_FAILURE", cldrive.run { source = "kernel void k() { oops; }" }.outcome)
      local _, err = pcall(cldrive.drive, cldrive.make_env(), "kernel void k(global int *a) { a[1 << 28] = 1; }",
        { { 1 } }, 1, 1)
      equal("crash", err.kind)]], drivers.on("pocl"))
  end)

  it("adds nothing to the one line that POCL's own compiler writes about a failed build", function()
    local result = embed.host("guest", [[
      local program = cl.create_some_context():create_program_with_source("kernel void k() { oops; }")
      assert(select(2, pcall(program.build, program)).log:find("oops"))]])
    assert.same({ status = 0, stdout = "", stderr = "" },
      { status = result.status, stdout = result.stdout, stderr = result.stderr:gsub("^1 error generated%.\n", "") })
  end)

  it("keeps within the cap on device memory, collecting what it can first", function()
    passes [[
      host.limit_memory(1000)
      local context = cl.create_some_context()
      local kept = context:create_buffer(600)
      equal("600", host.memory_used())
      for _, make in ipairs {
        function() return context:create_buffer(401) end,
        function() return cl.create_some_context():create_buffer("int", 101) end,
        function() return context:create_image_2d({ "rgba", "float" }, 8, 8) end,
        function() return context:create_pinned_array("int", 101) end,
      } do equal("memory", select(2, pcall(make)).kind) end
      collectgarbage("stop")
      for _ = 1, 10 do context:create_buffer(400) end
      kept:release()
      context:create_buffer(1000)]]
  end)

  it("holds a worker's arguments to the cap too", function()
    passes [[
      host.limit_memory(1000)
      equal("[2]", scale_in_worker({ 1 }, 2))
      equal("memory", select(2, pcall(scale_in_worker, cl.array("float", 1000), 2)).kind)]]
  end)

  it("ends a wait when the host says so", function()
    passes [[
      local env = cldrive.make_env()
      host.interrupt()
      local endless = "kernel void k(volatile global int *a) { while (a[0]); }"
      equal("interrupted", select(2, pcall(cldrive.drive, env, endless, { { 1 } }, 1, 1)).kind)]]
  end)

  it("runs the worker that the host names", function()
    passes(([[
      host.set_worker("/nonexistent/worker")
      local _, err = pcall(scale_in_worker, { 1 }, 2)
      assert(tostring(err):find("/nonexistent/worker", 1, true), tostring(err))
      host.set_worker(%q)
      equal("[2]", scale_in_worker({ 1 }, 2))]]):format(support.build .. "/lib/clobj/worker"),
      { CLOBJ_WORKER = "/nonexistent/other" })
  end)

  it("reads and writes decimal points where the host's locale has commas", function()
    local locales <close> = support.folder()
    embed.output { "localedef", "--inputfile=de_DE", "--charmap=ISO-8859-1", locales.path .. "/de_DE" }
    local env = drivers.on(drivers.quick)
    env.LOCPATH, env.LC_ALL = locales.path, "de_DE"
    passes([[
      equal("0,5", ("%.1f"):format(0.5))
      equal("[0.75 3.75]", scale_here({ 0.5, 2.5 }, 1.5))
      equal("[0.75]", scale_in_worker({ 0.5 }, 1.5, { timeout = 99.5 }))
      local record = cldrive.run {
        source = "kernel void k(global float *a, float s) { a[get_global_id(0)] *= s * K; }",
        defines = { K = 0.5 }, args = { a = "0.5,1.5" }, scalar_val = 2.5, gsize = 2, runs = 2,
      }
      local json = cldrive.to_json(record)
      assert(json:find("%[0%.625, ?1%.875%]"), json)
      equal("[0.625 1.875]", cldrive.replay(json).args[1].values)
      local ir = cl.ir
      local half = ir.kernel("half_of", { ir.array("a", "float", 1) }, { "i" }, function(a, i) a[i] = a[i] * 0.5 end)
      assert(cl.writer.new()(half):find("0.5", 1, true))
      assert(select(2, pcall(cl.array, "int", { 2.5 })).message:find("2.5", 1, true))]], env)
  end)
end)
