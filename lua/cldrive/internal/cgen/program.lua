-- Writes a launch plan as one C file, which holds only what that launch needs.
local core = require "opencl.core"
local arguments = require "cldrive.internal.cgen.arguments"
local definitions = require "cldrive.internal.cgen.definitions"
local literal = require "cldrive.internal.cgen.literal"

local program = {}

local OPENING = [[
/* Made by cldrive %s. To run it: cc this.c -lOpenCL && %s./a.out [-p PLATFORM] [-d DEVICE] */
static const char source[] =
    %s;

#define _GNU_SOURCE 1
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <err.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
]]

-- A longer timeout is cut to this, about three years, so that its microseconds fit in an integer.
local MAX_TIMEOUT_SECONDS = 1e8
local MICROSECONDS_PER_SECOND = 1e6

---What a reproducer compares an output with.
---@class cldrive.cgen.Expected
---@field values opencl.Array Of the argument's type and count.
---@field tolerances cldrive.Tolerances

---@class cldrive.cgen.PlanOptions
---@field text string The source, with its includes written in.
---@field kernel? cldrive.Kernel Needed unless `compile_only` is set.
---@field choice opencl.DeviceChoice The device that the program prefers.
---@field environment? string Assignments of variables with which to run it, for the opening comment.
---@field timeout? number
---@field profiling? boolean
---@field debug? boolean
---@field expected? table<integer, cldrive.cgen.Expected> By position. The program fails if an output differs.
---@field compile_only? boolean The program builds the source and launches nothing.
---@field create_kernel? boolean With `compile_only`: the program also creates the kernel.

local function quoted(text) return literal.string(text or "", " ") end

local function append(list, items) table.move(items, 1, #items, #list + 1, list) end

local function has_timeout(options) return options.timeout ~= nil and options.timeout > 0 end

---Whether a source may declare an array, as in `float x[8]` or `float y, x[N]`. Any doubt counts as yes.
local function may_declare_array(text)
  return text:find("[%w_)]%s+%**[%w_]+%s*%[") ~= nil or text:find("[,*]%s*[%w_]+%s*%[[^%l%]]+%]") ~= nil
end

---Returns the statements that choose the device, build the source and create the kernel.
---@param plan cldrive.Plan
---@param options cldrive.cgen.PlanOptions
---@return string[]
local function build_statements(plan, options)
  local statements, choice = {}, options.choice
  if not options.compile_only and may_declare_array(options.text) then table.insert(statements, "enlarge_stacks();") end
  table.insert(statements, ("choose_device(argc, argv, %s, %s);"):format(
    quoted(choice.platform or choice.name), quoted(choice.device or choice.type)))

  if has_timeout(options) then
    local microseconds = math.ceil(math.min(options.timeout, MAX_TIMEOUT_SECONDS) * MICROSECONDS_PER_SECOND)
    table.insert(statements, ("set_timeout(%d);"):format(microseconds))
  end
  table.insert(statements, ("build(source, %s, %d);"):format(quoted(plan.build_options), options.debug and 1 or 0))
  if options.create_kernel or not options.compile_only then
    table.insert(statements, ("CREATE(kernel, clCreateKernel, program, %s);"):format(quoted(plan.kernel)))
  end
  return statements
end

---Returns the statements that enqueue the kernel and wait for it.
---@param plan cldrive.Plan|table
---@param options cldrive.cgen.PlanOptions
---@return string[]
local function launch_statements(plan, options)
  local function sizes(list)
    if not list then return "NULL" end
    return ("(size_t[]){%s}"):format(table.concat(list, ", ", 1, plan.dimensions))
  end

  local statements = {
    ("CALL(clEnqueueNDRangeKernel, queue, kernel, %d, %s, %s, %s, 0, NULL, &event);"):format(
      plan.dimensions, sizes(plan.offset), sizes(plan.gsize), sizes(not plan.auto_lsize and plan.lsize)),
    "CALL(clFinish, queue);",
  }
  if options.profiling then
    table.insert(statements, 1, "started = host_time();")
    table.insert(statements, "add_time(execution, started);")
  end
  if (options.text .. plan.build_options):find("printf", 1, true) then
    table.insert(statements, 1, "int output = redirect_output(STDERR_FILENO); /* for what the kernel prints */")
    table.insert(statements, "redirect_output(output);")
  end
  return statements
end

---Returns the statements from the queue's creation to the printing of the results.
---@param plan cldrive.Plan
---@param options cldrive.cgen.PlanOptions
---@param parts cldrive.cgen.Parts
---@return string[]
local function run_statements(plan, options, parts)
  local properties = options.profiling and "CL_QUEUE_PROFILING_ENABLE" or "0"
  local statements = { ("CREATE(queue, clCreateCommandQueue, context, device, %s);\n"):format(properties) }
  if options.profiling then
    table.insert(statements, "double started, upload[2] = {0}, execution[2] = {0}, download[2] = {0};")
  end

  append(statements, parts.before)
  statements[#statements] = statements[#statements] .. "\n"
  append(statements, launch_statements(plan, options))
  append(statements, parts.reads)

  if has_timeout(options) then table.insert(statements, "set_timeout(0);") end
  if options.profiling then table.insert(statements, "print_times(upload, execution, download);") end
  append(statements, parts.after)
  return statements
end

---Returns text that can stand inside a C comment.
local function as_comment(text) return (text:gsub("[^ -~]", "_"):gsub("%*", "_"):gsub("%?%?", "?_")) end

---@param plan cldrive.Plan
---@param options cldrive.cgen.PlanOptions
---@return string
function program.to_c(plan, options)
  local statements, constants, printers = build_statements(plan, options), "", ""
  local status = "0"
  if not options.compile_only then
    local parts = arguments.to_c(plan, options)
    append(statements, run_statements(plan, options, parts))
    constants, printers = table.concat(parts.constants), table.concat(parts.printers)

    status = "fflush(stdout) != 0 || ferror(stdout)"
    if options.expected and next(options.expected) then status = status .. " || mismatches > 0" end
  end

  local main = ("int main(int argc, char **argv) {\n  %s\n  return %s;\n}\n"):format(
    table.concat(statements, "\n  "), status)
  local environment = options.environment and as_comment(options.environment) .. " " or ""
  local opening = OPENING:format(core.version, environment, literal.string(options.text, "\n    "))
  return table.concat({ opening, definitions.used_by(printers .. main) .. printers, constants .. main }, "\n")
end

return program
