-- Reproducers: a launch as one C file that needs only OpenCL.
local core = require "opencl.core"
local check = require "opencl.check"
local literal = require "cldrive.cgen.literal"

---@class cldrive.cgen
local cgen = {}

---Quotes any bytes as C string literals, one to a line, that compile back to exactly those bytes.
---@param s string
---@return string
function cgen.escape_c_string(s) return literal.string(check.type(s, "string", "the text")) end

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
  add_text("platform", options.platform)
  add_text("device", options.device)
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
---@field platform? string
---@field device? string
---@field timeout? number
---@field profiling? boolean
---@field debug? boolean
---@field compile_only? boolean
---@field create_kernel? boolean

---The C program for a launch plan.
---@param plan cldrive.Plan
---@param options cldrive.cgen.PlanOptions
---@return string
function cgen.from_plan(plan, options)
  check.type(plan, "table", "the plan")
  local text = check.type(check.type(options, "table", "the options").text, "string", "the source")
  local pasted = require "cldrive.cgen.pasted"
  local parts = { OPENING:format(core.version, literal.string(text, "\n    ")), pasted.host }
  if not options.compile_only then
    for name in ("scalar generator notation print launch"):gmatch("%S+") do parts[#parts + 1] = pasted[name] end
    parts[#parts + 1] = "/* This launch. */\n\n" .. require("cldrive.cgen.arguments")(plan, options.kernel)
  end
  parts[#parts + 1] = MAIN:format(job_members(plan, options),
    options.compile_only and "set_timeout(0)" or "launch(&the_job, &host, arguments)")
  return table.concat(parts, "\n")
end

---@class cldrive.EmitOptions: cldrive.DriveOptions
---@field compile_only? boolean The program only builds the source, so inputs and sizes may be nil.
---@field create_kernel? boolean With `compile_only`, false leaves out creating the kernel.

---Writes a C program that does what `drive` would, and prints the outputs as the command does. It
---needs only `-lOpenCL`, and takes `-p` and `-d` for another device.
---@param env cldrive.Env
---@param src string|table OpenCL C, or a tree from `opencl.ir`.
---@param inputs (opencl.Array|table|number)[]? As for `drive`.
---@param gsize (cldrive.NDRange|integer[]|integer)?
---@param lsize (cldrive.NDRange|integer[]|integer)?
---@param options? cldrive.EmitOptions
---@return string
function cgen.emit_c(env, src, inputs, gsize, lsize, options)
  return require("cldrive.reproducer").for_inputs(env, src, inputs, gsize, lsize, options)
end

return cgen
