-- Corrects a worker's reply where it blames a kernel for a limit of Oclgrind's.
local core = require "opencl.core"

local oclgrind = {}

-- What Oclgrind prints when it cannot make a kernel. The second line has the reason.
local REFUSAL = "OCLGRIND FATAL ERROR[^\n]*\n([^\n]*)\nWhen creating kernel"
-- LLVM numbers its kinds of types, and half is the first.
local HALF_CONSTANT = "Unsupported constant type: 0"

---@param reason string In Oclgrind's words.
---@return opencl.ErrorKind kind
---@return string explanation
local function explain_reason(reason)
  if reason == HALF_CONSTANT then return "unsupported", "it lacks half arithmetic" end

  local name = reason:match("^Undefined external function: (.*)")
  if not name then return "unsupported", reason end
  if name:find("^llvm%.") then return "unsupported", "it lacks the compiler's built-in function " .. name end
  return "build", ("neither the source nor Oclgrind defines the function %s"):format(name)
end

---If Oclgrind could not make the kernel, puts its reason into the reply's error.
---@param request opencl.WorkerRequest
---@param reply opencl.WorkerReply
function oclgrind.explain_refusal(request, reply)
  if not reply.error or reply.error.kind ~= "build" then return end

  -- A worker that had to build again has tried every kernel of the program first, so the last reason counts.
  local reason
  for found in reply.diagnostics:gmatch(REFUSAL) do reason = found end
  if not reason then return end

  local kind, explanation = explain_reason(reason)
  local message = ("Oclgrind cannot run kernel %s: %s"):format(request.kernel, explanation)
  reply.error = core.make_error { kind = kind, message = message }
end

return oclgrind
