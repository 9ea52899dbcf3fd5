-- What the specs of arrays, files and reproducers share.
local assert = require "luassert"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local data = {}

data.SCALARS = { "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double" }

-- A struct with padding, a vector of three, a union and a fixed array.
data.number = core.type({ { "i", "int" }, { "f", "float" } }, { union = true, name = "union number" })
data.particle = core.type({ { "tag", "char" }, { "at", "float3" }, { "n", data.number }, { "m", "short", 2 } },
  { name = "struct particle" })

local function succeed(result)
  assert.equal(0, result.status, result.stderr)
  return result.stdout
end

-- Runs Python in a folder with numpy as np, and returns what it printed. CLOBJ_PYTHON names another
-- interpreter, as for another version of numpy.
function data.python(folder, code)
  return succeed(support.run({ os.getenv("CLOBJ_PYTHON") or "/usr/bin/python3", "-c", "import numpy as np\n" .. code },
    { cwd = folder.path }))
end

data.on = drivers.on

-- Runs the command on a source, with flags given as one string.
function data.command(source, flags, options)
  options = options or {}
  local words = { support.build .. "/bin/cldrive" }
  for word in flags:gmatch("%S+") do words[#words + 1] = word end
  return support.run(words, { stdin = source, cwd = options.cwd, env = data.on(options.driver or drivers.quick) })
end

-- The same for a run that must pass. Returns its stdout.
function data.output(source, flags, options) return succeed(data.command(source, flags, options)) end

-- Compiles C as strictly as the manual promises, and returns the program's path.
function data.compile(folder, text, ...)
  local program = folder.path .. "/program"
  succeed(support.run { "cc", "-Wall", "-Wextra", "-Werror", folder:write("program.c", text), "-o", program,
    "-lOpenCL", ... })
  return program
end

return data
