local drivers = require "spec.support.drivers"
local support = require "spec.support"

-- Runs Lua source in the host of spec/c/fork.c, and returns what it printed.
local function in_host(source, env)
  -- A forked child frees nothing that is the driver's, on purpose, so a sanitized build must not look for leaks.
  env = drivers.with(env or {}, { ASAN_OPTIONS = (os.getenv("ASAN_OPTIONS") or "") .. ":detect_leaks=0" })
  local folder <close> = support.folder()
  local prelude = ('package.cpath = %q; local cl = require "opencl"\n'):format(support.build .. "/spec/fake_icd/?.so")
  local result = support.run({ support.build .. "/spec/c/fork", folder:write("script.lua", prelude .. source) },
    { env = env, timeout = 60 })
  assert.equal(0, result.status, result.stderr)
  return result.stdout .. result.stderr
end

describe("a child that a host forks", function()
  it("gets errors where the driver has started, exits cleanly, and leaves the parent's work alone", function()
    local output = in_host [[
      local context = cl.create_some_context()
      local queue, buffer = context:create_command_queue(), context:create_buffer("int", 2)
      local kernel = context:create_program_with_source("kernel void k(global int *a) { a[0] = 7; }"):build().k
      local earlier, gate = queue:read(buffer), context:create_user_event()
      local launch = kernel(queue, 1, buffer, { event_wait_list = gate })
      local array = queue:read(buffer, { blocking = false })

      print(in_child(function()
        for _, call in ipairs {
          function() kernel(queue, 1, buffer) end,
          function() return array[1] end,
          function() return launch.status end,
          function() gate:set_status() end,
          function() queue:finish() end,
          cl.create_some_context,
          cl.poll,
        } do
          local _, failure = pcall(call)
          assert(failure.kind == "unsupported" and failure.message:find("forked"), failure)
        end
        print(earlier)
      end))

      gate:set_status()
      print(array)]]
    -- rusticl's own exit handler can crash in a child, whatever the library does.
    local exit_status = support.driver == "rusticl" and "%d+" or "0"
    assert.matches("^%[0 0%]\n" .. exit_status .. "\n%[7 0%]\n$", output)
  end)

  it("reaches the driver through no call, query or release", function()
    local output = in_host([[
      local fake, scene = require "fake_icd", require "spec.stress.scene"
      local results = scene.play()
      results.view = select(2, results.queue:enqueue_map_buffer(results.other, "read"))

      print(in_child(function()
        local calls, references, refused = fake.calls(), fake.references(), 0
        for _, row in ipairs(scene.calls) do
          local ok, failure = pcall(function()
            local action, arguments = scene.prepare(row, results)
            action(table.unpack(arguments, 1, arguments.n))
          end)
          if not ok and tostring(failure):find("forked") then refused = refused + 1 end
          assert(fake.calls() == calls, row[3])
        end
        for _, object in pairs(results) do
          for _, query in ipairs(require("opencl.core").queries()) do
            pcall(function() return object[query.name](object) end)
          end
          pcall(tostring, object)
        end
        for name in pairs(results) do results[name] = nil end
        collectgarbage()
        print(refused > 40, fake.calls() - calls, fake.references() - references)
      end))]], drivers.watch(support.driver == "oclgrind" and "oclgrind" or "pocl"))
    assert.equal("true\t0\t0\n0\n", output)
  end)

  it("can use the driver if the host had not", function()
    assert.equal("[0 0]\n0\n", in_host [[
      print(in_child(function()
        local context = cl.create_some_context()
        print(context:create_command_queue():read(context:create_buffer("int", 2)))
      end))]])
  end)
end)
