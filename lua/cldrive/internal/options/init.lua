-- The one table of options. It yields the keys of cldrive.run, the command's flags and its help.
local check = require "opencl.check"
local kinds = require "cldrive.internal.options.kinds"

---@class cldrive.Option
---@field name string The key in Lua.
---@field flags? string Such as "-s --size". A switch whose flag begins with "--no-" is turned off by it.
---@field kind string A key of cldrive.options.kinds.
---@field group? string The heading in the help.
---@field value? string What the help calls the flag's value.
---@field help? string
---@field default? any
---@field choices? string[]
---@field min? integer
---@field max? integer
---@field joined? boolean The flag may be repeated, and its texts are joined with spaces.

---What `cldrive.run` takes. Each key is a flag of the command.
---@class cldrive.RunOptions
---@field file? string The source's path.
---@field source? string|table Or the source itself, as text or as a tree from `opencl.ir`.
---@field kernel? string Which one, where the source has several.
---@field defines? string[]|table<string, string|number|boolean> `{ "N=4" }` or `{ N = 4 }`.
---@field include_dirs? string[] Where includes are sought, after the file's own folder.
---@field build_options? string More options for the compiler.
---@field optimizations? boolean False builds with `-cl-opt-disable`.
---@field cache? boolean False neither reads nor writes the cache of built programs.
---@field platform? string A whole name or, in any case, a part.
---@field device? string Likewise, or numbers such as "0:1".
---@field devtype? "all"|"cpu"|"gpu"
---@field size? integer The elements of each generated buffer: 64.
---@field generator? "rand"|"arange"|"zeros"|"ones" What fills them: "arange".
---@field scalar_val? number|string The value of each scalar: the size.
---@field seed? integer For "rand": 0.
---@field args? table<string, string|number|table|opencl.Array> Inputs of your own, by parameter name.
---@field gsize? integer|integer[]|string The global size: 64, 1, 1.
---@field lsize? integer|integer[]|string The local size: what the kernel requires, else up to 32.
---@field fit? boolean Search for sizes and inputs with which the kernel does real work in bounds.
---@field timeout? number Seconds for building and running; 0 or less is for ever.
---@field runs? integer Time this many runs, after a warm-up.
---@field guard? boolean False stops looking for overruns.
---@field check? boolean Judge whether the kernel is worth timing.
---@field sanitize? boolean Run on Oclgrind, and report what it finds.
---@field profiling? boolean Print the times of the transfers and the kernel.
---@field debug? boolean Print the device, the plan and the compiler's log.
---@field save? string A folder to write each output to.

local options = {}

local function group(heading, rows)
  for _, row in ipairs(rows) do row.group = heading end
  return rows
end

---Joins lists of options. A later row takes the place of an earlier one with its name.
---@param ... cldrive.Option[]
---@return cldrive.Option[]
function options.join(...)
  local rows, positions = {}, {}
  for _, list in ipairs { ... } do
    for _, row in ipairs(list) do
      positions[row.name] = positions[row.name] or #rows + 1
      rows[positions[row.name]] = row
    end
  end
  return rows
end

---The rows that have the given names or, with `keep` false, the others.
---@param rows cldrive.Option[]
---@param names string With spaces between.
---@param keep? boolean
---@return cldrive.Option[]
function options.select(rows, names, keep)
  local selected = {}
  for _, row in ipairs(rows) do
    local named = (" " .. names .. " "):find(" " .. row.name .. " ", 1, true) ~= nil
    if named == (keep ~= false) then selected[#selected + 1] = row end
  end
  return selected
end

---The options of a single run.
---@type cldrive.Option[]
options.run = options.join(
  group("Source", {
    { name = "file", kind = "text" },
    { name = "source", kind = "source" },
    { name = "kernel", flags = "-k --kernel", kind = "text", value = "NAME",
      help = "the kernel to run, where the source has several" },
    { name = "defines", flags = "-D --define", kind = "defines", value = "NAME[=VALUE]", help = "define a macro" },
    { name = "include_dirs", flags = "-I --include-dir", kind = "texts", value = "DIR",
      help = "look for includes here too, after the file's own folder" },
    { name = "build_options", flags = "--build-options", kind = "text", joined = true, value = "TEXT",
      help = "more options for the OpenCL compiler" },
    { name = "optimizations", flags = "--no-opts", kind = "switch", default = true,
      help = "build without optimizations" },
    { name = "cache", flags = "--no-cache", kind = "switch", default = true,
      help = "neither read nor write the cache of built programs" },
  }),
  group("Device", {
    { name = "platform", flags = "-p --platform", kind = "text", value = "NAME",
      help = "the platform: its whole name or, in any case, a part" },
    { name = "device", flags = "-d --device", kind = "text", value = "NAME",
      help = "the device: its whole name, a part, or numbers such as 0:1" },
    { name = "devtype", flags = "--devtype", kind = "choice", choices = { "all", "cpu", "gpu" }, default = "all",
      help = "the type of device" },
  }),
  group("Inputs", {
    { name = "size", flags = "-s --size", kind = "integer", value = "N", min = 1, max = 1 << 36, default = 64,
      help = "the elements of each generated buffer" },
    { name = "generator", flags = "-i --generator", kind = "choice", choices = { "rand", "arange", "zeros", "ones" },
      help = "what fills the buffers, in place of arange" },
    { name = "scalar_val", flags = "--scalar-val", kind = "number", value = "NUMBER",
      help = "the value of each scalar (default: the size)" },
    { name = "seed", flags = "--seed", kind = "integer", value = "N", default = 0, help = "the seed of rand" },
    { name = "args", flags = "--arg", kind = "assignments", value = "NAME=VALUE",
      help = "one argument: a number, a comma list, GENERATOR:COUNT (WxH for an image), "
        .. "@FILE (.npy, PNG or raw) or null" },
    { name = "gsize", flags = "-g --gsize", kind = "sizes", value = "X[,Y[,Z]]",
      help = "the global size (default: 64,1,1)" },
    { name = "lsize", flags = "-l --lsize", kind = "sizes", value = "X[,Y[,Z]]",
      help = "the local size (default: what the kernel requires, else 32,1,1 or the nearest that fits)" },
    { name = "fit", flags = "--fit", kind = "switch",
      help = "find sizes and inputs with which the kernel does real work in bounds, and print them as flags" },
  }),
  group("Running", {
    { name = "timeout", flags = "-t --timeout", kind = "seconds", value = "SECONDS",
      help = "give up when building and running take longer (default: never)" },
    { name = "runs", flags = "--runs", kind = "integer", value = "N", min = 1, max = 1000000,
      help = "time N runs after a warm-up, each from the same inputs" },
    { name = "guard", flags = "--no-guard", kind = "switch", default = true,
      help = "do not look for accesses out of bounds" },
    { name = "check", flags = "--check", kind = "switch",
      help = "fail a kernel that is not worth timing: no output, the same output for any input, or a varying one" },
    { name = "sanitize", flags = "--sanitize", kind = "switch",
      help = "run on Oclgrind, and report invalid accesses, data races, barrier divergence and uninitialized values" },
  }),
  group("Output", {
    { name = "profiling", flags = "--profiling", kind = "switch",
      help = "print the times of the transfers and the kernel to stderr" },
    { name = "debug", flags = "--debug", kind = "switch",
      help = "print the device, the plan and the compiler's log to stderr" },
    { name = "save", flags = "--save", kind = "text", value = "DIR",
      help = "write each output there as .npy, and 2-D images as PNG too" },
  }))

---A copy of some settings or of a row, with changes.
---@generic T: table
---@param settings T
---@param ... table
---@return T
function options.merge(settings, ...)
  local copy = {}
  for _, layer in ipairs { settings, ... } do
    for name, value in pairs(layer) do copy[name] = value end
  end
  return copy
end

---Checks options and returns a copy with the defaults filled in. Unknown keys are refused.
---@param rows cldrive.Option[]
---@param given table?
---@return table settings
function options.resolve(rows, given)
  local known = {}
  for _, row in ipairs(rows) do known[row.name] = "any" end
  local settings = check.options(given, known)
  for _, row in ipairs(rows) do
    local value = settings[row.name]
    if value == nil then value = row.default end
    if value ~= nil then settings[row.name] = kinds[row.kind].check(value, row.name, row) end
  end
  return settings
end

---An option's long flag, such as "--size".
---@param row cldrive.Option
---@return string
function options.flag(row) return row.flags:match("%S+$") end

---The one text of a flag that does not take a list. No text that the user gave is ever dropped.
---@param row cldrive.Option
---@param texts string[]
---@return string
local function single_text(row, texts)
  if row.joined then
    local parts = {}
    for _, text in ipairs(texts) do
      if text ~= "" then parts[#parts + 1] = text end
    end
    return table.concat(parts, " ")
  end

  for _, text in ipairs(texts) do
    if text ~= texts[1] then
      check.fail("value", "%s is given twice, as '%s' and as '%s'; give it once", options.flag(row), texts[1], text)
    end
  end
  return texts[1]
end

---The compiler would keep the last of two definitions.
---@param defines string[]
local function check_defined_once(defines)
  local earlier = {}
  for _, define in ipairs(defines) do
    local name = define:match("^[%w_]*")
    if earlier[name] and earlier[name] ~= define then
      check.fail("value", "--define gives %s twice, as '%s' and as '%s'; give it once", name, earlier[name], define)
    end
    earlier[name] = define
  end
end

---Turns what the command line gave for an option into its value in Lua.
---@param row cldrive.Option
---@param texts string[]|true One for each time that the flag was given; true for a switch.
---@return any
function options.from_flag(row, texts)
  local kind, flag = kinds[row.kind], options.flag(row)
  if texts == true then return not flag:find("^%-%-no%-") end
  ---@cast texts string[]
  if row.kind == "defines" then check_defined_once(texts) end

  local value = kind.many and texts or single_text(row, texts)
  if kind.parse then value = kind.parse(value, flag) end
  return kind.check(value, flag, row)
end

return options
