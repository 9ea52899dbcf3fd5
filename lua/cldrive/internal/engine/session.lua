-- A session is the engine's hold on one worker. It blocks while the worker works, unless its `wait`
-- lets something else run, as a batch's coroutines do.
local core = require "opencl.core"

---@class cldrive.Session
---@field worker opencl.Worker
---@field wait? fun(worker: opencl.Worker)
---@field debug? boolean
local Session = {}
Session.__index = Session

local sessions = {}

---Starts a worker, which ends when the session is closed.
---@param settings { cache?: boolean, debug?: boolean }
---@param wait? fun(worker: opencl.Worker) Called after a request is sent; may yield until the reply is ready.
---@return cldrive.Session
function sessions.open(settings, wait)
  local worker = core.create_worker { cache = settings.cache }
  worker:start()
  return setmetatable({ worker = worker, wait = wait, debug = settings.debug }, Session)
end

function Session:close() self.worker:release() end
Session.__close = Session.close

---@class opencl.Error
---@field no_device? boolean From `cldrive`: there is no device to use, which the command tells by its exit status.

---Raises for trouble with the machine. It would befall any kernel, so no record may blame one for it.
---@param reply opencl.WorkerReply
local function check_machine(reply)
  local err = reply.error
  if not err or err.kind == "timeout" then return end
  if err.kind == "io" then error(err) end

  if reply.stage == "starting" then err.no_device = true end
  if err.no_device or err.kind == "memory" then error(err) end
end

---The reply has an error only where the request itself failed.
---@param request opencl.WorkerRequest
---@param timeout? number
---@return opencl.WorkerReply
function Session:ask(request, timeout)
  self.worker:send(request, timeout)
  if self.wait then self.wait(self.worker) end
  -- The stock interpreter acts on Ctrl-C only while Lua code runs.
  while not core.wait_workers({ self.worker }, 0.1) do end
  local reply = self.worker:receive()
  if reply.diagnostics ~= "" then self:note("driver: %s", reply.diagnostics) end
  check_machine(reply)
  return reply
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

---The device that the settings choose. Raises where there is none.
---@param settings cldrive.RunOptions
---@return opencl.WorkerDevice
function Session:device(settings)
  return self:ask { action = "choose", device = sessions.choice(settings), sanitize = settings.sanitize }.device
end

---@return opencl.WorkerDevice[]
function Session:devices()
  local ok, reply = pcall(self.ask, self, { action = "devices" })
  if ok then return reply.devices end
  return (reply --[[@as opencl.Error]]).kind == "lookup" and {} or error(reply, 0)
end

return sessions
