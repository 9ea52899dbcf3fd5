-- Environments that put a child process on a chosen driver.
local support = require "spec.support"

local FAKE = support.build .. "/icd/fake"

-- For each driver, a part of its platform's name.
local PLATFORMS = { oclgrind = "oclgrind", pocl = "portable", pocl7 = "portable", intel = "intel",
  rusticl = "rusticl", nvidia = "nvidia" }

-- A driver's library, or nil if it is not installed.
local function library(name)
  local file <close> = io.open(("%s/icd/%s/%s.icd"):format(support.build, name, name:match("%a+")))
  return file and file:read("l")
end

local drivers = {}

-- Some systems have no Oclgrind. A test that needs it begins with:
--   if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
drivers.has_oclgrind = library("oclgrind") ~= nil
drivers.NO_OCLGRIND = "Oclgrind is not installed"

-- The driver for tests that need compiled code: guard pages, signals or a second compiler.
drivers.real = support.driver
if support.driver == "oclgrind" then drivers.real = "pocl" end

-- The driver for tests that any driver can run. Oclgrind stands in for POCL where it can, since it
-- builds a hundred times faster. `quick_platform` is what -p takes to select it.
drivers.quick = drivers.real
if drivers.real == "pocl" and drivers.has_oclgrind then drivers.quick = "oclgrind" end
drivers.quick_platform = PLATFORMS[drivers.quick]
drivers.real_platform = PLATFORMS[drivers.real]

-- rusticl's software device leaves a loop after 65,535 iterations, so no kernel hangs there.
drivers.can_hang = drivers.quick ~= "rusticl"
drivers.NO_HANG = "rusticl ends every loop after 65,535 iterations"

-- The environment in which a driver is the only platform.
function drivers.on(name) return { OCL_ICD_VENDORS = support.build .. "/icd/" .. name } end

-- The driver to which the fake one passes its calls.
local base = "pocl"
if drivers.has_oclgrind then base = "oclgrind" end

-- The environment of the fake driver, which poses as devices that this machine does not have.
drivers.fake = { OCL_ICD_VENDORS = FAKE, FAKE_ICD_DRIVER = library(base) }

-- The environment in which a driver keeps its own devices, while the module `fake_icd` can fail its
-- calls and count its references.
function drivers.watch(name)
  return { OCL_ICD_VENDORS = FAKE, FAKE_ICD_DRIVER = library(name), FAKE_ICD_PLAIN = 1 }
end
drivers.watched = drivers.watch(base)

-- Values of --driver: the fake driver's base under a label, and the same with the bugs of spec/fake_icd/planted.c.
function drivers.sound(label) return ("%s,label=%s"):format(library(base), label) end
drivers.planted = ("%s/fake.icd,FAKE_ICD_DRIVER=%s,FAKE_ICD_PLAIN=1,FAKE_ICD_PLANTED=1,label=planted"):format(
  FAKE, library(base))

-- Adds the variables of `env` to the table `more`, and returns that table.
function drivers.with(env, more)
  for name, value in pairs(env) do more[name] = value end
  return more
end

-- The environment for a program that a spec compiles, and that loads the fake driver. Where that driver is built with
-- a sanitizer, the program needs the sanitizer's library.
function drivers.for_plain_program(env)
  return drivers.with(env, { LD_PRELOAD = os.getenv("CLOBJ_PRELOAD") })
end

local PRELUDE = ('package.cpath = %q .. package.cpath; local cl = require "opencl"; '):format(
  support.build .. "/spec/fake_icd/?.so;")

-- Runs Lua source, which may use `cl` and `require "fake_icd"`, and returns what it printed.
function drivers.output(env, source)
  local result = support.script(PRELUDE .. source, { env = env })
  assert(result.status == 0, ("status %d: %s"):format(result.status, result.stderr))
  return result.stdout
end

-- The answer of a driver's device to a query whose value is a number, such as "local_mem_size".
function drivers.query(name, query)
  return math.tointeger(tonumber(drivers.output(drivers.on(name), ("print(cl.device().%s)"):format(query))))
end

-- Runs spec/stress/faults.lua on a driver, and returns how many steps it made fail. `injector` is
-- "fake_icd" to fail driver calls, or "failing_allocator" to fail allocations.
function drivers.fail_each(name, injector, ...)
  local env = drivers.watch(name)
  if injector == "failing_allocator" then env.LD_PRELOAD = support.build .. "/spec/stress/failing_allocator.so" end

  local result = support.run({ support.build .. "/bin/clsh", "spec/stress/faults.lua", injector, ... }, { env = env })
  local failures, left = result.stdout:match("(%d+) failures, (%S+) references left")
  assert(result.status == 0 and left == "0", result.stdout .. result.stderr:sub(-3000))
  return tonumber(failures)
end

return drivers
