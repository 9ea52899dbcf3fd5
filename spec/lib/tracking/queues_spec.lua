-- Commands that depend on another queue, and long lines of commands.
local cl = require "opencl"
local fixture = require "spec.support.opencl"
local support = require "spec.support"
local context = fixture.context

describe("a command on a queue that nobody flushes", function()
  local first, second, buffer, event
  before_each(function()
    first, second = context:create_command_queue(), context:create_command_queue()
    buffer = context:create_buffer("int", 2)
    event = first:enqueue_fill_buffer(buffer, 7)
  end)

  -- The deadline only keeps a failure from hanging.
  local function poll_until(is_done)
    local deadline = os.time() + 20
    repeat cl.poll() until is_done() or os.time() > deadline
    assert.is_true(is_done())
  end

  it("runs for a wait list on another queue", function()
    local read, array = second:enqueue_read_buffer(buffer, nil, { blocking = false, event_wait_list = event })
    poll_until(function() return read.status == "complete" end)
    assert.same({ 7, 7 }, array:totable())
  end)

  it("runs for a callback at the end of a chain of queues", function()
    local called = false
    local middle = second:enqueue_barrier_with_wait_list(event)
    context:create_command_queue():enqueue_marker_with_wait_list(middle):set_callback(function() called = true end)
    poll_until(function() return called end)
  end)

  it("runs for a script that only looks at its status", function()
    poll_until(function() return event.status == "complete" end)
  end)

  it("is complete, and its callback has run, once a later command has been waited for", function()
    local calls = 0
    for round = 1, 50 do
      event = first:enqueue_fill_buffer(buffer, round):set_callback(function() calls = calls + 1 end)
      if round % 2 == 0 then first:read(buffer) else first:finish() end
      assert.same({ round, "complete" }, { calls, event.status })
    end
  end)
end)

describe("a chain of 50,000 commands", function()
  -- `chain(first)` gives the last event. A small stack makes any recursion over the chain overflow.
  local function run(source)
    local folder <close> = support.folder()
    local script = folder:write("script.lua", [[
      local context = require("opencl").create_some_context()
      local queue, gate = context:create_command_queue(), context:create_user_event()
      local function chain(last)
        for _ = 1, 50000 do last = queue:enqueue_marker { event_wait_list = last } end
        return last
      end
    ]] .. source)
    local result = support.run { "sh", "-c", 'ulimit -s 1024 && exec "$@"', "sh", support.build .. "/bin/clsh", script }
    assert.equal(0, result.status, result.stderr)
    return result.stdout
  end

  it("runs", function()
    assert.equal("complete\n", run "print(chain():wait().status)")
  end)

  if support.driver == "rusticl" then
    it("is refused behind an open user event, with the limit", function()
      assert.matches("limited to 2048 commands", run "print(pcall(chain, gate))")
    end)
    return
  end

  it("fails with the user event that it is behind", function()
    assert.equal("opencl\n",
      run "local last = chain(gate); gate:set_status(-5); print(select(2, pcall(last.wait, last)).kind)")
  end)

  it("runs once that event is complete", function()
    assert.equal("complete\n", run "local last = chain(gate); gate:set_status(); print(last:wait().status)")
  end)

  it("lets the script exit while that event is open", function()
    assert.equal("done\n", run "chain(gate); print 'done'")
  end)
end)
