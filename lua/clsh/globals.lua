-- The prompt's global variables. Some are worked out each time that they are read.
local check = require "opencl.check"
local clsh = require "clsh"
local session = require "clsh.session"
local watch = require "clsh.watch"

local globals = {}

---@type table<string, fun(): any>
local lazy = {
  device = session.device,
  context = session.context,
  queue = session.queue,
  cldrive = function() return (require "cldrive") end,
  run = function() return require("cldrive").run end,
}
---@type table<string, fun(): opencl.Kernel>
local kernels = {}

local scope = session.scope

---Gives the user a copy of the globals, so that `type = "float"` cannot break our modules, which keep
---the original even when they are loaded later.
local function separate_scope()
  local registry, RIDX_GLOBALS = debug.getregistry(), 2
  for name, value in pairs(_G) do scope[name] = value end
  scope._G, package.loaded._G, registry[RIDX_GLOBALS] = scope, scope, scope
  for name, loader in pairs(package.preload) do
    package.preload[name] = function(...)
      local outer = registry[RIDX_GLOBALS]
      local _ <close> = setmetatable({}, { __close = function() registry[RIDX_GLOBALS] = outer end })
      registry[RIDX_GLOBALS] = _G
      return loader(...)
    end
  end
end

function globals.install()
  separate_scope()
  scope.cl = require "opencl"
  for _, name in ipairs { "help", "open", "show", "time" } do scope[name] = clsh[name] end
  setmetatable(scope, {
    __index = function(_, name)
      local get = kernels[name] or lazy[name]
      return get and get()
    end,
    __newindex = function(_, name, value)
      kernels[name] = nil
      rawset(scope, name, value)
    end,
  })
end

---Makes each global that holds a kernel of an opened file keep up with that file.
function globals.follow_kernels()
  for name, value in next, scope do
    local follow = name ~= "_" and watch.follow(value)
    if follow then kernels[name], scope[name] = follow, nil end
  end
end

---@return string[]
function globals.lazy_names()
  local names, followed = check.keys(lazy), check.keys(kernels)
  return table.move(followed, 1, #followed, #names + 1, names)
end

return globals
