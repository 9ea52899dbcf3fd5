local cl = require "opencl"
local fixture = require "spec.support.opencl"
local support = require "spec.support"
local raises = support.raises

describe("an object", function()
  it("is released once, by release, <close> or collection, and raises afterwards", function()
    local kept
    do
      local buffer <close> = fixture.context:create_buffer(4)
      kept = buffer
    end
    kept:release()
    assert.equal("#<OpenCL::Buffer: released>", tostring(kept))
    raises("value", function() return kept.nbytes end, "Buffer has been released")
    raises("value", function() fixture.queue:read(kept) end, "Buffer has been released")
  end)

  it("keeps its parents, and a kernel its arguments", function()
    local context = cl.create_some_context()
    local queue, program = context:create_command_queue(), context:create_program_with_source(fixture.SAXPY):build()
    local x, y = context:create_buffer("float", { 1, 2, 3, 4 }), context:create_buffer("float", 4)
    local kernel = program:create_kernel("saxpy"):set_args(y, x, 2)
    for _, object in ipairs { x, program, context } do object:release() end
    collectgarbage()
    queue:enqueue_ndrange_kernel(kernel, 4)
    assert.same({ 2, 4, 6, 8 }, queue:read(y):totable())
    assert.same({ "saxpy" }, kernel.program.kernel_names)
  end)

  it("names a wrong class, a missing colon and an unknown member", function()
    raises("type", function() fixture.queue:enqueue_read_buffer(fixture.context) end, "Buffer", "Context")
    raises("type", function() fixture.queue.finish() end, "colon")
    raises("lookup", function() return fixture.queue.finnish end, "finnish")
    raises("type", function() return fixture.context:create_buffer(4)[1] end, "queue:read")
    raises("type", function() fixture.queue.device = 1 end, "cannot be set")
  end)

  it("may be released by a finalizer in the middle of a call that uses it", function()
    local buffer = fixture.context:create_buffer("int", 1 << 20)
    setmetatable({}, { __gc = function() buffer:release() end })
    local ok, result = pcall(function()
      while true do assert.equal(1 << 20, #fixture.queue:read(buffer)) end
    end)
    assert.same({ false, "this Buffer has been released" }, { ok, result.message })
  end)
end)

describe("a context", function()
  it("is made from a device, a list, a type or nothing", function()
    local device = fixture.device
    for _, context in ipairs { cl.create_context { device, device }, cl.create_context_from_type(device.type) } do
      assert.equal(device, context.devices[1])
      assert.equal(device.platform, context.platform)
    end
    assert.equal(device, cl.create_some_context(device.name).devices[1])
    raises("value", function() cl.create_context {} end, "empty")
    raises("lookup", function() cl.create_context_from_type("custom") end)
  end)

  it("is not made on the default device when the one asked for is missing", function()
    raises("lookup", function() cl.create_context(cl.device "no such") end, "matches 'no such'")
    raises("lookup", function() cl.create_some_context "no such" end, "matches 'no such'")
    raises("lookup", function() cl.clinfo.info(cl.clinfo.gpus { platform = "no such" }) end, "'no such'")
    raises("type", function() cl.create_context(nil) end, "not nil")
    raises("type", function() cl.create_context(fixture.device, fixture.device) end, "list")
  end)

  it("shares programs and buffers between two devices", function()
    if not support.driver:find("^pocl") then return pending("only POCL offers two devices here") end
    local result = support.script(([[
      local cl = require "opencl"
      local context = cl.create_context(cl.devices())
      local program = context:create_program_with_source(%q):build()
      local x, y = context:create_buffer("float", { 1, 2 }), context:create_buffer("float", 2)
      local queue
      for _, device in ipairs(context.devices) do
        queue = context:create_command_queue(device)
        program.saxpy(queue, 2, y, x, 1):wait()
        assert(program:build_status(device) == "success" and #program:binary(device) > 0)
      end
      print(#program.binaries, queue:read(y))
      print(pcall(function() cl.create_context(context.devices[1]):create_command_queue(context.devices[2]) end))
    ]]):format(fixture.SAXPY), { env = { POCL_DEVICES = "pthread basic" } })
    assert.matches("^2\t%[2 4%]\nfalse.*not one of this context's devices", result.stdout .. result.stderr)
  end)
end)

describe("a queue", function()
  it("keeps host memory until its transfer ends, and is let go without blocking", function()
    local context = fixture.context
    local gate, queue = context:create_user_event(), context:create_command_queue()
    local buffer = context:create_buffer("int", 4096)
    local array = cl.array("int", 4096):fill(7)
    local event = queue:write(buffer, array, { blocking = false, event_wait_list = gate })
    queue:release()
    array:release()
    collectgarbage()
    cl.array("int", 4096):fill(1)
    gate:set_status()
    event:wait()
    assert.equal(7, fixture.read(buffer)[4096])
  end)

  it("survives the failure of commands whose events nobody holds", function()
    local buffer = fixture.context:create_buffer("int", 1)
    for _ = 1, 200 do
      local gate, queue = fixture.context:create_user_event(), fixture.context:create_command_queue()
      for _ = 1, 3 do queue:enqueue_fill_buffer(buffer, 1, { event_wait_list = gate, event = false }) end
      queue:release()
      gate:set_status(-1)
    end
    assert.same({ 0 }, fixture.read(buffer))
  end)

  -- With these settings glibc overwrites freed memory, so that a driver that uses it crashes every time.
  local POISON_FREED_MEMORY = { MALLOC_PERTURB_ = "165", GLIBC_TUNABLES = "glibc.malloc.tcache_count=0" }

  for name, ending in pairs {
    ["alone"] = "queue:release() second:set_status() first:set_status(-1)",
    ["while another is open"] = "queue:release() first:set_status(-1) second:set_status()",
  } do
    it("outlives its commands, when it is released and their user event fails " .. name, function()
      local result = support.script([[
        local context = require("opencl").create_some_context()
        local queue, buffer = context:create_command_queue(), context:create_buffer("int", 1)
        local first, second = context:create_user_event(), context:create_user_event()
        for _ = 1, 2 do
          queue:enqueue_fill_buffer(buffer, 1, { event_wait_list = { first, second }, event = false })
        end
      ]] .. ending .. [[

        context:create_command_queue():finish()
      ]], { env = POISON_FREED_MEMORY, timeout = 60 })
      assert.equal(0, result.status, result.stderr)
    end)
  end

  it("holds no command once it has finished behind a failed user event", function()
    if support.driver ~= "oclgrind" then return pending("only on Oclgrind does the count show what is pending") end
    local context = fixture.context
    local start, queue = context:create_user_event(), context:create_command_queue()
    local buffer, references = context:create_buffer("int", 1), queue.reference_count
    for _ = 1, 5 do queue:enqueue_fill_buffer(buffer, 1, { event_wait_list = start, event = false }) end
    start:set_status(-1)
    queue:finish()
    assert.equal(references, queue.reference_count)
  end)

  it("is drained when the state closes, and open user events fail", function()
    local result = support.script([[
      local context = require("opencl").create_some_context()
      queue, gate = context:create_command_queue(), context:create_user_event()
      local buffer = context:create_buffer("int", 1 << 20)
      queue:read(buffer, { blocking = false, event_wait_list = gate }):release()
      local released = context:create_command_queue()
      released:enqueue_fill_buffer(buffer, 1, { event_wait_list = gate, event = false })
      released:release()
      print("leaving")
    ]], { timeout = 60 })
    assert.same({ 0, "leaving\n" }, { result.status, result.stdout }, result.stderr)
  end)
end)

describe("device memory", function()
  for _, mode in ipairs { "incremental", "generational" } do
    it("is charged to the " .. mode .. " collector, so dropped buffers do not pile up", function()
      local before = collectgarbage(mode)
      finally(function() collectgarbage(before) end)
      local alive, most = setmetatable({}, { __mode = "k" }), 0
      for _ = 1, 40 do
        -- The first outlives the collections that the others bring on, and so grows old.
        local held = {}
        for i = 1, 4 do held[i] = fixture.context:create_buffer(8 << 20) end
        alive[held[1]] = true
        local count = 0
        for _ in pairs(alive) do count = count + 1 end
        most = math.max(most, count)
      end
      assert.is_true(most < 10, most .. " were alive at once")
    end)
  end
end)
