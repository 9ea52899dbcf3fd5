-- A launch plan as one C file.
local core = require "opencl.core"
local literal = require "cldrive.internal.cgen.literal"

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

local LONGEST_TIMEOUT = 1e8

local function job_members(plan, options)
  local members = { ".source = source" }
  local function add(name, value) members[#members + 1] = value and (".%s = %s"):format(name, value) or nil end
  local function add_text(name, text) add(name, text and literal.string(text, " ")) end
  local function add_sizes(name, sizes) add(name, "{" .. table.concat(sizes, ", ") .. "}") end
  add_text("options", plan.build_options)
  add_text("kernel", (not options.compile_only or options.create_kernel) and plan.kernel)
  add_text("wanted.platform", options.choice.platform)
  add_text("wanted.device", options.choice.device)
  add_text("wanted.name", options.choice.type)
  add("timeout_us", (options.timeout or 0) > 0 and math.ceil(math.min(options.timeout, LONGEST_TIMEOUT) * 1e6))
  add("profiling", options.profiling and 1)
  add("debug", options.debug and 1)
  if not options.compile_only then
    add("dimensions", plan.dimensions)
    add_sizes("global_size", plan.gsize)
    add_sizes("local_size", plan.lsize)
  end
  return table.concat(members, ",\n    ")
end

---@class cldrive.cgen.PlanOptions
---@field text string The source, with its includes written in.
---@field kernel? cldrive.Kernel Needed unless `compile_only`.
---@field choice opencl.DeviceChoice The device that the program prefers.
---@field timeout? number
---@field profiling? boolean
---@field debug? boolean
---@field compile_only? boolean
---@field create_kernel? boolean

---The C program for a launch plan.
---@param plan cldrive.Plan
---@param options cldrive.cgen.PlanOptions
---@return string
return function(plan, options)
  local pasted = require "cldrive.internal.cgen.pasted"
  local parts = { OPENING:format(core.version, literal.string(options.text, "\n    ")),
    pasted.selector, pasted.selection, pasted.host }
  if not options.compile_only then
    for name in ("scalar generator notation print launch"):gmatch("%S+") do parts[#parts + 1] = pasted[name] end
    parts[#parts + 1] = "/* This launch. */\n\n" .. require("cldrive.internal.cgen.arguments")(plan, options.kernel)
  end
  parts[#parts + 1] = MAIN:format(job_members(plan, options),
    options.compile_only and "set_timeout(0)" or "launch(&the_job, &host, arguments)")
  return table.concat(parts, "\n")
end
