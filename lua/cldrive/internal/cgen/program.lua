-- Writes a launch plan as one C file.
local core = require "opencl.core"
local arguments = require "cldrive.internal.cgen.arguments"
local literal = require "cldrive.internal.cgen.literal"
-- The build generates this module. It holds the text of the library's C files that go into every reproducer.
local pasted = require "cldrive.internal.cgen.pasted"

local program = {}

local OPENING = [[
/* Made by cldrive %s. The kernel's source comes first, and how it is launched comes last.
 *
 *   cc this.c -lOpenCL && ./a.out [-p PLATFORM] [-d DEVICE]
 */
static const char source[] =
    %s;

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
]]

local MAIN = [[
static const job the_job = {
    %s};

int main(int argc, char **argv) {
  host host = build(&the_job, argc, argv);
  %s;
  return finish(host);
}
]]

-- The pasted files that every program needs, and those that only a launch needs. Each may use those before it.
local BUILD_PARTS = { "selector", "selection", "host" }
local LAUNCH_PARTS = { "scalar", "draw", "generator", "notation", "print", "launch" }

-- A longer timeout is cut to this, about three years, so that its microseconds fit in an integer.
local MAX_TIMEOUT_SECONDS = 1e8
local MICROSECONDS_PER_SECOND = 1e6

---@class cldrive.cgen.PlanOptions
---@field text string The source, with its includes written in.
---@field kernel? cldrive.Kernel Needed unless `compile_only` is set.
---@field choice opencl.DeviceChoice The device that the program prefers.
---@field timeout? number
---@field profiling? boolean
---@field debug? boolean
---@field compile_only? boolean The program builds the source and launches nothing.
---@field create_kernel? boolean With `compile_only`: the program also creates the kernel.

---Returns the initializers for the members of `the_job`.
---@param plan cldrive.Plan
---@param options cldrive.cgen.PlanOptions
---@return string
local function job_members(plan, options)
  local members = { ".source = source" }
  local function add(name, value) table.insert(members, (".%s = %s"):format(name, value)) end
  local function add_text(name, text)
    if text then add(name, literal.string(text, " ")) end
  end

  add_text("options", plan.build_options)
  if options.create_kernel or not options.compile_only then add_text("kernel", plan.kernel) end
  add_text("wanted.platform", options.choice.platform)
  add_text("wanted.device", options.choice.device)
  add_text("wanted.name", options.choice.type)

  if options.timeout and options.timeout > 0 then
    add("timeout_us", math.ceil(math.min(options.timeout, MAX_TIMEOUT_SECONDS) * MICROSECONDS_PER_SECOND))
  end
  if options.profiling then add("profiling", 1) end
  if options.debug then add("debug", 1) end

  if not options.compile_only then
    add("dimensions", plan.dimensions)
    add("global_size", "{" .. table.concat(plan.gsize, ", ") .. "}")
    add("local_size", "{" .. table.concat(plan.lsize, ", ") .. "}")
  end
  return table.concat(members, ",\n    ")
end

---@param plan cldrive.Plan
---@param options cldrive.cgen.PlanOptions
---@return string
function program.to_c(plan, options)
  local parts = { OPENING:format(core.version, literal.string(options.text, "\n    ")) }
  for _, name in ipairs(BUILD_PARTS) do table.insert(parts, pasted[name]) end

  local after_build = "set_timeout(0)"
  if not options.compile_only then
    for _, name in ipairs(LAUNCH_PARTS) do table.insert(parts, pasted[name]) end
    table.insert(parts, "/* This launch. */\n\n" .. arguments.to_c(plan, options.kernel))
    after_build = "launch(&the_job, &host, arguments)"
  end

  table.insert(parts, MAIN:format(job_members(plan, options), after_build))
  return table.concat(parts, "\n")
end

return program
