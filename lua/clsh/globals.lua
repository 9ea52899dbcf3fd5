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
  cldrive = function() return require "cldrive" end,
  run = function() return require("cldrive").run end,
}
---@type table<string, fun(): opencl.Kernel>
local kernels = {}

function globals.install()
  session.scope = _G
  _G.cl = require "opencl"
  for _, name in ipairs { "help", "open", "show", "time" } do _G[name] = clsh[name] end
  setmetatable(_G, {
    __index = function(_, name)
      local get = kernels[name] or lazy[name]
      return get and get()
    end,
    __newindex = function(_, name, value)
      kernels[name] = nil
      rawset(_G, name, value)
    end,
  })
end

---Makes each global that holds a kernel of an opened file keep up with that file.
function globals.follow_kernels()
  for name, value in next, _G do
    local follow = name ~= "_" and watch.follow(value)
    if follow then kernels[name], _G[name] = follow, nil end
  end
end

---@return string[]
function globals.lazy_names()
  local names, followed = check.keys(lazy), check.keys(kernels)
  return table.move(followed, 1, #followed, #names + 1, names)
end

return globals
