-- The signature of a failure: a short text that is the same for all the failures that one bug causes.
local signature = {}

local MAX_CHARACTERS = 200

---Removes what differs from one kernel to the next: its name, the names of values, places and numbers.
local function generalize(text, kernel)
  if kernel then text = text:gsub("%f[%w_]" .. kernel:gsub("%p", "%%%0") .. "%f[^%w_]", "KERNEL") end
  return (text:gsub("%S+:%d+:%d+:%s*", ""):gsub("%f[%S]/%S+", "PATH"):gsub("[%%@][%w_.]+", "%%V")
    :gsub("0x%x+", "N"):gsub("%f[%w_]%d+", "N"):gsub("%f[%w]t%d+", "tN"))
end

---The assertion or fatal error in a driver's messages.
local function assertion_in(log, kernel)
  for line in log:gmatch("[^\n]+") do
    local assertion = line:match("[Aa]ssertion.*failed.*")
    local place = line:match("([%w_.+-]+%.%a+:%d+):")
    if assertion then return place and place .. ": " .. assertion or assertion end

    local unreachable = line:match("UNREACHABLE executed at .-([^/]+:%d+)")
    if unreachable then return "UNREACHABLE at " .. unreachable end
    if line:find("LLVM ERROR:", 1, true) then return generalize(line:match("LLVM ERROR:.*"), kernel) end
  end
  return nil
end

---@param record cldrive.Record
local function of_crash(record)
  local log, message = record.log or "", record.message
  local assertion = assertion_in(log, record.kernel)
  if assertion then return assertion end

  local cause = message:match("SIG%u+") or message:match("exit status %d+")
  if not cause then return generalize(message, record.kernel) end

  local last_words = message:match("SIG%u+ %b(): (.*)") or message:match("exit status %d+: (.*)")
  if last_words and not last_words:find(" generated%.$") then
    return cause .. ": " .. generalize(last_words, record.kernel)
  end

  -- POCL compiles each kernel into a library of its name.
  local library, place = log:match("worker: crashed in ([^\n]-)(%+[^\n]*)")
  if not library or library == (record.kernel or "") .. ".so" then return cause end
  return ("%s in %s%s"):format(cause, library, place)
end

---@param record cldrive.Record
local function of_build_failure(record)
  local text = record.message .. "\n" .. (record.log or "")
  local first_error = text:match("error: ([^\n]+)") or record.message:match("[^\n]*")
  return generalize(first_error, record.kernel)
end

---@param record cldrive.Record One of a failure.
---@return string
function signature.of(record)
  local text
  if record.outcome == "CRASH" then
    text = of_crash(record)
  elseif record.outcome == "PROGRAM_COMPILATION_FAILURE" then
    text = of_build_failure(record)
  elseif record.outcome == "CL_ERROR" then
    text = generalize(record.message, record.kernel)
  else
    text = record.outcome
  end
  return (text:gsub("[%c|]", " "):gsub("%s+", " "):sub(1, MAX_CHARACTERS))
end

return signature
