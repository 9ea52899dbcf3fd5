-- Tells whether a failed build is the driver's fault.
local excuses = {}

-- A compiler's error that has one of these is about a feature that a device need not have.
local OPTIONAL_FEATURES = { "cl_%l+_", "__opencl_c_", "extension", "requires .* support", "not supported",
  "unsupported", "'half", "'double", "OpenCL C version", "cl%-std", "unknown argument" }
local REFUSES_OPTIONS = "the compiler refuses the options"

local function lacks_optional_feature(record)
  for line in (record.message .. "\n" .. (record.log or "")):gmatch("error[^\n]*") do
    for _, pattern in ipairs(OPTIONAL_FEATURES) do
      if line:find(pattern) then return true end
    end
  end
  return false
end

---Whether a build has failed for its options: one that a driver need not know, or -Werror with a warning of its own.
local function fails_for_options(answer)
  if answer.record.message:find(REFUSES_OPTIONS, 1, true) then return true end

  local options = answer.voter.job.unbuilt.unit.options
  if not options:find("-Werror", 1, true) then return false end
  return not answer.voter:build_variant({ options = options:gsub("%-Werror%S*", "") }).failure
end

---Whether a correct driver may refuse the source as this one did.
---@param answer cldrive.Answer A build failure.
---@param analysis cldrive.StaticAnalysis
---@return boolean
function excuses.may_refuse(answer, analysis)
  return lacks_optional_feature(answer.record) or not analysis:is_valid() or fails_for_options(answer)
end

return excuses
