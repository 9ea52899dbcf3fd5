-- A session is the engine's hold on one worker. It blocks while the worker works, unless its hooks
-- let something else run, as a batch's coroutines do.
local core = require "opencl.core"

---@class cldrive.SessionHooks
---@field wait? fun(worker: opencl.Worker) Called after a request is sent; may yield until the reply is ready.
---@field alone? fun(device: opencl.WorkerDevice, action: function): any Runs timed work, and returns its result.

---@class cldrive.Session
---@field worker opencl.Worker
---@field hooks cldrive.SessionHooks
---@field debug? boolean
local Session = {}
Session.__index = Session

local sessions = {}

---Starts a worker, which ends when the session is closed.
---@param settings { cache?: boolean, debug?: boolean }
---@param hooks? cldrive.SessionHooks
---@return cldrive.Session
function sessions.open(settings, hooks)
  local worker = core.create_worker { cache = settings.cache }
  worker:start()
  return setmetatable({ worker = worker, hooks = hooks or {}, debug = settings.debug }, Session)
end

function Session:close() self.worker:release() end
Session.__close = Session.close

---@param request opencl.WorkerRequest
---@param timeout? number
---@return opencl.WorkerReply
function Session:ask(request, timeout)
  self.worker:send(request, timeout)
  if self.hooks.wait then self.hooks.wait(self.worker) end
  -- The stock interpreter acts on Ctrl-C only while Lua code runs.
  while not core.wait_workers({ self.worker }, 0.1) do end
  local reply = self.worker:receive()
  if reply.diagnostics ~= "" then self:note("driver: %s", reply.diagnostics) end
  return reply
end

---Runs `action` while nothing else is being timed on the device.
---@generic T
---@param device opencl.WorkerDevice
---@param action fun(): T
---@return T
function Session:alone(device, action)
  if self.hooks.alone then return self.hooks.alone(device, action) end
  return action()
end

---Prints a line if the user asked for `debug`.
---@param format string
---@param ... any
function Session:note(format, ...)
  if self.debug then core.write("messages", "[cldrive] " .. format:format(...):gsub("\n$", "") .. "\n") end
end

---@param settings { platform?: string, device?: string, devtype?: string }
---@return opencl.DeviceChoice
function sessions.choice(settings)
  local devtype = settings.devtype ~= "all" and settings.devtype or nil
  return { platform = settings.platform, device = settings.device, type = devtype }
end

---@class opencl.Error
---@field no_device? boolean From `cldrive`: there is no device to use.

---Raises an error that means there is no device to use, which the command tells by its exit status.
---@param err opencl.Error
function sessions.fail_for_device(err)
  err.no_device = true
  error(err)
end

---The device that the settings choose. Raises where there is none.
---@param settings cldrive.RunOptions
---@return opencl.WorkerDevice
function Session:device(settings)
  local reply = self:ask { action = "choose", device = sessions.choice(settings), sanitize = settings.sanitize }
  if reply.error then sessions.fail_for_device(reply.error) end
  return reply.device
end

---@return opencl.WorkerDevice[]
function Session:devices()
  local reply = self:ask { action = "devices" }
  if reply.error and reply.error.kind ~= "lookup" then sessions.fail_for_device(reply.error) end
  return reply.devices or {}
end

return sessions
