-- The module `opencl`. It gathers the public parts of opencl.core, which is written in C, and adds the Lua ones.
local build_options = require "opencl.build_options"
local check = require "opencl.check"
local core = require "opencl.core"
local devices = require "opencl.devices"

---OpenCL's object model. Each class is here under its name, with its constants
---(`cl.Kernel.FUNCTION_NAME`), and so is every other constant (`cl.INVALID_VALUE`).
---@class opencl
---@field version string The library's version.
---@field null lightuserdata A null pointer, as a kernel's argument.
---@field clinfo opencl.clinfo Finding devices, and reporting on them.
---@field ir opencl.ir Kernels as trees, and as Lua functions.
---@field ndarray opencl.ndarray Arrays on the device, in the manner of numpy.
---@field writer opencl.writer Turns a tree into OpenCL C.
---@field elementwise function Makes a kernel that maps buffers, from a Lua function of their elements.
---@field reduce function Makes a kernel that combines a buffer's elements, from a Lua function of two.
local cl = {}

cl.version = core.version
cl.null = core.null
cl.is_error = core.is_error

cl.platforms = devices.platforms
cl.devices = devices.devices
cl.device = devices.device

cl.create_context = core.create_context
cl.create_context_from_type = core.create_context_from_type
cl.wait_for_events = core.wait_for_events
cl.poll = core.poll

cl.type = core.type
cl.array = core.array
cl.value = core.value
cl.load_png = core.load_png
cl.local_memory = core.local_memory
cl.sized = core.sized

---Reads a .npy file of any version, byte order and memory order, or any other file as raw bytes. Where
---those look like text or another format, and the type is wider than a byte, it prints a note.
---@param path string "data.npz:name" is one array of a .npz file. The name may be left out if it has only one.
---@param type? opencl.TypeLike A dtype is converted to it, unless a value would change. Without it
---the dtype is kept, and raw bytes are uchar.
---@return opencl.Array array In C's order.
---@return integer[]? shape That of a .npy file, the slowest axis first.
function cl.load_array(path, type)
  local files = require "opencl.files"
  local array, shape = files.load_array(path, type)
  if shape then return array, shape end

  local note = array.type.size > 1 and files.note(path, array)
  if note then core.write("messages", "[opencl] " .. note .. "\n") end
  return array
end

---Makes a context on the device that `cl.device(selector)` finds, and raises where there is none.
---@param selector? string|opencl.Selector
---@return opencl.Context
function cl.create_some_context(selector)
  return core.create_context(core.find_device(selector))
end

-- These members are modules, which are loaded on first use.
local MODULES = { clinfo = true, ir = true, ndarray = true, writer = true, elementwise = true, reduce = true }

core.classes.Kernel.Arg = core.classes["Kernel.Arg"]
build_options.install(core.classes.Program, core.classes.Context)

return setmetatable(cl, {
  __index = function(_, name)
    if MODULES[name] then return (require("opencl." .. name)) end

    local member = core.classes[name] or core.constants[name]
    if member == nil and type(name) == "string" and name:find("^%u") then
      check.fail("lookup", "opencl has no class or constant '%s'", name)
    end
    return member
  end,
})
