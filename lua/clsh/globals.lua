-- The prompt's global variables. Some are worked out each time that they are read.
local check = require "opencl.check"
local clsh = require "clsh"
local session = require "clsh.session"
local watch = require "clsh.watch"

local globals = {}

---The variables that are computed when they are read.
---@type table<string, fun(): any>
local lazy = {
  device = session.device,
  context = session.context,
  queue = session.queue,
  cldrive = function() return (require "cldrive") end,
  nd = function() return (require "opencl.ndarray") end,
}

---The variables that hold a kernel of an opened file. Each function gives the kernel's latest version.
---@type table<string, fun(): opencl.Kernel>
local kernels = {}

---The locals of earlier entries that a function has captured. Their values live in that function's upvalues.
---@type table<string, { closure: function, index: integer }>
local shared = {}

local scope = session.scope

local RIDX_GLOBALS = 2 -- Where Lua's registry holds the globals that newly loaded code gets.

---Gives the user a copy of the globals, so that `type = "float"` cannot break our modules.
local function separate_scope()
  local registry = debug.getregistry()
  for name, value in pairs(_G) do scope[name] = value end
  scope._G, package.loaded._G, registry[RIDX_GLOBALS] = scope, scope, scope

  -- Those of our modules that are loaded later must get the original globals too.
  for name, loader in pairs(package.preload) do
    package.preload[name] = function(...)
      local outer = registry[RIDX_GLOBALS]
      local _ <close> = setmetatable({}, { __close = function() registry[RIDX_GLOBALS] = outer end })
      registry[RIDX_GLOBALS] = _G
      return loader(...)
    end
  end
end

---Arrays use the prompt's queue. The prompt's checks are for the user's code, so the library's own kernels get them
---only if the environment asks for checks.
local function set_up_arrays()
  require("opencl.ndarray.queues").set_default(session.queue)
  local is_asked = os.getenv("CLOBJ_CHECK_BOUNDS") == "1" or os.getenv("CLOBJ_CHECK_RACES") == "1"
  require("opencl.runtime.session").checks_own_kernels = is_asked
end

---Sets up the prompt's globals. Call it once, before any entry is compiled.
function globals.install()
  separate_scope()
  scope.cl = require "opencl"
  set_up_arrays()
  for _, name in ipairs { "explain", "help", "open", "run", "show", "time" } do scope[name] = clsh[name] end

  setmetatable(scope, {
    __index = function(_, name)
      if shared[name] then return (select(2, debug.getupvalue(shared[name].closure, shared[name].index))) end
      local get = kernels[name] or lazy[name]
      return get and get()
    end,
    __newindex = function(_, name, value)
      local cell = shared[name]
      if cell then debug.setupvalue(cell.closure, cell.index, value) else globals.define(name, value) end
    end,
  })
end

---Makes a new variable, in place of any with that name.
---@param name any
---@param value any
function globals.define(name, value)
  kernels[name], shared[name] = nil, nil
  rawset(scope, name, value)
end

---Makes a function's upvalues the globals of those names, so that an assignment to either shows in both.
---Objects stay plain globals, where the session and the opened files look for them.
---@param closure function
function globals.share_upvalues(closure)
  for index = 1, debug.getinfo(closure, "u").nups do
    local name, value = debug.getupvalue(closure, index)
    if name ~= "_ENV" and not lazy[name] and type(value) ~= "userdata" then
      globals.define(name, nil)
      shared[name] = { closure = closure, index = index }
    end
  end
end

---Makes each global that holds a kernel of an opened file keep up with that file.
function globals.follow_kernels()
  for name, value in next, scope do
    local get_latest = name ~= "_" and watch.follow(value)
    if get_latest then kernels[name], scope[name] = get_latest, nil end
  end
end

---The names of the globals that are not keys of the scope, since they are computed.
---@return string[]
function globals.lazy_names()
  local names = {}
  for _, group in ipairs { lazy, kernels, shared } do
    for _, name in ipairs(check.keys(group)) do names[#names + 1] = name end
  end
  return names
end

return globals
