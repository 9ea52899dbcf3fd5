-- A session owns one worker process, and sends it one request at a time. It blocks until the reply comes, unless it
-- was given a `wait` function that lets other coroutines run meanwhile, as in a batch.
local core = require "opencl.core"

---@class cldrive.Session
---@field worker opencl.Worker
---@field wait? fun(worker: opencl.Worker)
---@field debug? boolean Whether `log` prints.
---@field cache? boolean
---@field driver? string The value of `--driver`. Without it, the worker sees the installed drivers.
---@field others table<string, cldrive.Session> The sessions that this one has opened, which end with it.
local Session = {}
Session.__index = Session

local sessions = {}

-- The stock interpreter acts on Ctrl-C only while Lua code runs, so a wait returns to Lua this often.
local POLL_SECONDS = 0.1
-- The key in `others` of the session that `second` opens. No driver's name has this character.
local SECOND = "\0"

-- Only `--driver` needs this module, so a plain run does not load it.
local function drivers() return require "cldrive.internal.options.drivers" end

---Starts a worker, which ends when the session is closed.
---@param settings { cache?: boolean, debug?: boolean, driver?: string|string[] } Of several drivers, the first counts.
---@param wait? fun(worker: opencl.Worker) Called after a request is sent; may yield until the reply is ready.
---@return cldrive.Session
function sessions.open(settings, wait)
  local driver = settings.driver
  if type(driver) == "table" then driver = driver[1] end

  local worker = core.create_worker { cache = settings.cache }
  if driver then
    for name, value in pairs(drivers().environment(driver)) do worker:set_variable(name, value) end
  end
  worker:start()
  return setmetatable({ worker = worker, wait = wait, debug = settings.debug, cache = settings.cache, driver = driver,
    others = {} }, Session)
end

function Session:close()
  self.worker:release()
  for _, other in pairs(self.others) do other:close() end
end
Session.__close = Session.close

---Returns the session for a driver: this one, or another with a worker of its own. Two drivers may not work in one
---process.
---@param driver string? Nil stands for the installed drivers.
---@return cldrive.Session
function Session:for_driver(driver)
  if driver == self.driver then return self end

  local key = driver or ""
  if not self.others[key] then
    self.others[key] = sessions.open({ cache = self.cache, debug = self.debug, driver = driver }, self.wait)
  end
  return self.others[key]
end

---Returns another session on the same driver, for work on a second device. A worker may have to start a new process
---to change its device, and would then lose its builds.
---@return cldrive.Session
function Session:second()
  if not self.others[SECOND] then self.others[SECOND] = sessions.open(self, self.wait) end
  return self.others[SECOND]
end

---Notes that the parent was blocked during a request. See `Session.stalled` in jobs/job.lua.
function Session:mark_stalled()
  if self.worker.busy then self.stalled = true end
  for _, other in pairs(self.others) do other:mark_stalled() end
end

---@class opencl.Error
---@field no_device? boolean From `cldrive`: there is no device to use, which the command tells by its exit status.

---Raises a reply's error if the machine caused it: no device, no memory, or a file that cannot be used.
---Any kernel would meet such an error, so it must not be recorded as this kernel's outcome.
---@param reply opencl.WorkerReply
local function raise_machine_error(reply)
  local err = reply.error
  if not err or err.kind == "timeout" then return end
  if err.kind == "io" then error(err) end

  if reply.stage == "starting" then err.no_device = true end
  if err.no_device or err.kind == "memory" then error(err) end
end

---Sends a request and returns the reply. Raises for trouble with the machine; any other error is in the reply.
---@param request opencl.WorkerRequest
---@param timeout? number
---@return opencl.WorkerReply
function Session:ask(request, timeout)
  self.worker:send(request, timeout)
  if self.wait then self.wait(self.worker) end
  repeat
    local has_reply = core.wait_workers({ self.worker }, POLL_SECONDS)
  until has_reply

  local reply = self.worker:receive()
  if reply.diagnostics ~= "" then self:log("driver: %s", reply.diagnostics) end
  if self.driver then drivers().reword(reply, self.driver) end
  raise_machine_error(reply)
  return reply
end

---Prints a line if the user asked for `debug`.
---@param format string
---@param ... any
function Session:log(format, ...)
  if self.debug then core.write("messages", "[cldrive] " .. format:format(...):gsub("\n$", "") .. "\n") end
end

---The part of a request that chooses the device. It is empty where the settings leave the choice open.
---@param settings { platform?: string, device?: string, devtype?: string, driver?: string }
---@return opencl.DeviceChoice
function sessions.choice(settings)
  local choice = { platform = settings.platform, device = settings.device }
  if settings.devtype ~= "all" then choice.type = settings.devtype end
  if settings.driver and drivers().is_oclgrind(settings.driver) then choice.name = "oclgrind" end
  return choice
end

---The device that the settings choose. Raises where there is none.
---@param settings cldrive.RunOptions
---@return opencl.WorkerDevice
function Session:device(settings)
  return self:ask { action = "choose", device = sessions.choice(settings), sanitize = settings.sanitize }.device
end

---Every device. The list is empty where no driver is installed.
---@return opencl.WorkerDevice[]
function Session:devices()
  local ok, reply = pcall(self.ask, self, { action = "devices" })
  if ok then return reply.devices end

  local err = reply --[[@as opencl.Error]]
  if err.kind ~= "lookup" then error(err, 0) end
  return {}
end

return sessions
