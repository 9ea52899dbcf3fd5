-- Running the embedding tests' C hosts.
local assert = require "luassert"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local embed = {}

-- Flags with which the libraries were built, and which a host must then have too.
embed.instrument = os.getenv("INSTRUMENT") or ""

-- Runs a command that must succeed, and returns its stdout.
function embed.output(words, options)
  local result = support.run(words, options)
  assert.equal(0, result.status, result.stdout .. result.stderr)
  return result.stdout
end

-- The same for a line of shell.
function embed.shell(line, options) return embed.output({ "sh", "-ec", line }, options) end

embed.on = drivers.on

-- The environment for finding leaks: Oclgrind, under LeakSanitizer. POCL leaks by itself, and the
-- suppressions that it needs would hide a leaked cl_mem.
-- Without Oclgrind it is POCL and leaks go unchecked, so a test that is only about leaks must skip.
function embed.leak_checked()
  if not drivers.has_oclgrind then return drivers.on("pocl") end

  local env = embed.on("oclgrind")
  env.OCLGRIND_NUM_THREADS = "1" -- LeakSanitizer can crash where one thread starts while another runs
  env.LSAN_OPTIONS = "detect_leaks=1"
  env.ASAN_OPTIONS = (os.getenv("ASAN_OPTIONS") or "") .. ":detect_leaks=1"
  if not embed.instrument:find("sanitize") then
    env.LD_PRELOAD = embed.output({ "cc", "-print-file-name=liblsan.so" }):match("[^\n]*")
  end
  return env
end

-- Runs spec/c/embed_NAME.c with one argument.
function embed.host(name, argument, env)
  return support.run({ support.build .. "/spec/c/embed_" .. name, argument }, { env = env })
end

-- Asserts that such a host succeeds, and that nothing reaches stdout or stderr.
function embed.passes(name, argument, env)
  assert.same({ status = 0, stdout = "", stderr = "" }, embed.host(name, argument, env))
end

return embed
