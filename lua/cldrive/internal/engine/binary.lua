-- `--emit-binary`: saves what the device's compiler made of a source.
local core = require "opencl.core"
local check = require "opencl.check"
local programs = require "cldrive.internal.engine.program"

local binary = {}

-- A worker's reply is JSON, so the binary comes as hexadecimal digits.
local BYTE_OF_DIGITS = {}
for byte = 0, 255 do BYTE_OF_DIGITS[("%02x"):format(byte)] = string.char(byte) end

---Has the worker send the plain build's binary, and writes it to a file.
---@param built cldrive.Program One that has built.
---@param path string
---@param timeout number?
function binary.save(built, path, timeout)
  local request = programs.request(built, "build")
  request.binary = true
  local reply = built.session:ask(request, timeout ~= 0 and timeout or nil)
  if reply.error then error(reply.error) end
  if reply.binary == "" then check.fail("unsupported", "the driver of %s gives no binary", built.device.name) end

  core.write_file(path, (reply.binary:gsub("..", BYTE_OF_DIGITS)))
end

return binary
