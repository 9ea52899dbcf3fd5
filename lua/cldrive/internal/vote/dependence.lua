-- Looks in a kernel's source for a reason why correct drivers may give different results.
local dependence = {}

-- Atomic operations of one kind give the same result in any order.
local ATOMIC_KINDS = { add = "sum", sub = "sum", inc = "sum", dec = "sum", min = "min", max = "max", xor = "xor",
  ["and"] = "and", ["or"] = "or" }

---The names of two atomic functions in some code that give another result in the other order, if it has such.
---@param code string
---@return string?
local function mixed_atomics(code)
  local first_name, first_kind
  for name in code:gmatch("%f[%w_](atomi?c?_[%l_]+)%(") do
    local kind = ATOMIC_KINDS[name:gsub("_explicit$", ""):match("%l*$")]
    if kind and first_kind and kind ~= first_kind then return first_name .. " and " .. name end
    if kind then first_name, first_kind = name, kind end
  end
  return nil
end

---Whether some code has a vector of three lanes.
local function has_three_lanes(code)
  for scalar in ("char short int long half float double"):gmatch("%S+") do
    if code:find(scalar .. "3%f[^%w_]") then return true end
  end
  return code:find("%.[xyzw][xyzw][xyzw]%f[^%w_]") ~= nil or code:find("%.[sS]%x%x%x%f[^%w_]") ~= nil
end

---@param context cldrive.TrialContext
---@param plan cldrive.Plan
---@return cldrive.Exclusion?
function dependence.find(context, plan)
  local code = context.analysis:code_of(context.kernel.name)
  local exchange = code:match("atomi?c?_%l*xchg") or code:match("atomic_[%l_]*exchange") or mixed_atomics(code)
  local used_result = code:match("[^%s;{}][ (]*%f[%w_](atomi?c?_[%l_]+)%(")
  if (exchange or used_result) and not context.trusts_atomics then
    return { reason = "nondeterministic",
      message = ("its results may depend on the order in which work-items call %s"):format(exchange or used_result) }
  end

  local uses_groups = code:find("get_local_") or code:find("get_group_id") or code:find("get_num_groups")
  if plan.auto_lsize and uses_groups then
    return { reason = "device_dependent", message = "each driver chooses its own local size; give one with -l" }
  end

  local fourth_lane = code:match("%.hi%f[^%w_]") or code:match("%.odd%f[^%w_]")
  local reinterpreted = code:match("__builtin_astype%(%b(), (%l+4)%)")
  if (fourth_lane or reinterpreted) and has_three_lanes(code) then
    return { reason = "undefined",
      message = "it may read the fourth lane of a vector of three, by " .. (fourth_lane or ("as_" .. reinterpreted)) }
  end

  local name = code:match("[%w_]*sub_group_[%w_]*") or code:match("get_num_sub_groups")
    or context.analysis:device_macro(context.kernel.name)
  if not name then return nil end
  return { reason = "device_dependent", message = "its code depends on the device, by " .. name }
end

return dependence
