-- The public functions of the shell. Each loads the module that does its work on first use, so that clsh starts fast.
local check = require "opencl.check"
local core = require "opencl.core"

---The prompt's tools, which are globals there. A script, a host or the stock `lua5.4 -i` gets them
---with `require "clsh"`, once it has required `opencl`.
---@class clsh
local clsh = {}

---Prints the documentation of a module, class, object or function. A string is looked up as a name,
---such as "Kernel" or "device.name", and failing that is searched for.
---@param ... any The subject; without one, an overview of the prompt.
function clsh.help(...)
  local help = require "clsh.help"
  if select("#", ...) == 0 then
    core.write("output", help.overview() .. "\n")
  else
    core.write("output", help.page((...)) .. "\n")
  end
end

---The text that the prompt prints for a value.
---@param value any
---@return string
function clsh.describe(value)
  return require("clsh.display").value(value)
end

---@class clsh.OpenOptions
---@field options? string Build options, such as "-DN=4".
---@field defines? string[]|table<string, string|number|boolean> Macros: `{ N = 4 }` or `{ "N=4" }`.
---@field include_dirs? string[] Where includes are sought, after the file's own folder.
---@field context? opencl.Context By default the prompt's.
---@field check_bounds? boolean This and the rest are as for `Program:build`.
---@field check_races? boolean
---@field counts? boolean
---@field max_iterations? integer
---@field kernel? string For a file of several records: takes the first of this kernel.
---@field record? integer Likewise: takes the one at this position.
---@field source? string For a record: a file to build in place of the recorded source.

---Builds a file. The result acts as its program. Each use of it builds the file again if the
---file or one of its includes has changed. Its field `current` is the program itself.
---
---Given a record or a capture's folder, it makes [that launch](capture.md#at-the-prompt) with its buffers.
---@param path string
---@param options? clsh.OpenOptions
---@return opencl.Program|clsh.Launch
function clsh.open(path, options)
  if require("cldrive.internal.replay.operand").is_record(path) then
    return require("clsh.launch").open(path, options)
  end
  return require("clsh.watch").open(path, options)
end

---A recorded launch stands for its kernel, sizes and arguments.
local function unpack_launch(subject, ...)
  if check.class_of(subject) ~= "Launch" then return subject, ... end
  if select("#", ...) > 0 then check.fail("value", "a recorded launch has its sizes and arguments; give it alone") end
  return subject:unpack()
end

---Times a kernel on the device's clock. After one run to warm up, it runs for half a second, but
---at least 5 and at most 1000 times. Buffers are not restored between runs.
---
---Given a function and its arguments, it times each kernel that the function launches. The function is called once
---with checks, once to warm up, and then for half a second, but at least once and at most 1000 times.
---@param subject opencl.Kernel|clsh.Launch|function
---@param ... any For a kernel: the global size, the arguments and the options, as for `kernel:enqueue_with_args`.
---@return clsh.Timing
function clsh.time(subject, ...)
  return require "clsh.time"(unpack_launch(subject, ...))
end

---Shows a kernel's source with what each line did, its speed against the device's peaks, and
---[what limits it](explain.md). Afterwards the buffers hold what one launch would have left in them.
---@param kernel opencl.Kernel|clsh.Launch A recorded launch needs nothing more.
---@param ... any The global size, the arguments and then the options, as for `kernel:enqueue_with_args`.
---@return cldrive.Explanation
function clsh.explain(kernel, ...)
  return require "clsh.explain"(unpack_launch(kernel, ...))
end

---`cldrive.run`: runs a kernel in a process of its own, where it may crash or hang. Unless the options
---choose a device, it is the prompt's. The first item, `kernel` or `source` may be a Kernel or a Program, and `args`
---may hold Buffers, Images and shared memory. The kernel gets copies of them, and its outputs are in the record.
---@param options cldrive.RunOptions|table
---@return cldrive.Record
function clsh.run(options)
  return require "clsh.run"(options)
end

---Draws numbers as a sparkline or, given a width, as a heat map. Where there are more of them than
---fit the terminal, each cell shows a mean; `!` marks a cell with a nan or an infinity.
---@param data opencl.Array|opencl.Buffer|opencl.Image|opencl.Pointer|opencl.NDArray|number[] Vectors count as their
---lanes, or in a map as their mean.
---@param width? integer The elements in a row. An image and a matrix have their own.
function clsh.show(data, width)
  core.write("output", require "clsh.show"(data, width) .. "\n")
end

return clsh
