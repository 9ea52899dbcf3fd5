-- Finds the layer, and says what an application's environment needs for it. See lib/layer/store.h.
local core = require "opencl.core"
local check = require "opencl.check"

local layer = {}

local NEEDED_LOADER = "layers need ocl-icd 2.3 or Khronos's loader of 2021, or newer"

---The layer is beside the library, or in a statically linked program's ../lib.
---@return string
local function find_library()
  local named = core.getenv("CLOBJ_LAYER")
  local candidates = { named }
  if not named or named == "" then
    local own = core.real_path(core.library_paths() or "") or ""
    local program = core.real_path("/proc/self/exe") or ""
    candidates = { (own:gsub("[^/]*$", "clobj/layer.so", 1)),
      (program:gsub("[^/]*$", "../lib/clobj/layer.so", 1)) }
  end

  local path
  for _, candidate in ipairs(candidates) do path = path or core.real_path(candidate) end
  if not path then
    check.fail("io", "the layer %s is missing; set CLOBJ_LAYER to its path", candidates[1])
  elseif path:find(":") then
    check.fail("io", "a loader cannot load %s, as its path has a colon; copy it and set CLOBJ_LAYER", path)
  end
  return path --[[@as string]]
end

---The variables to add to the application's environment, apart from the one for the spool.
---@param settings cldrive.CaptureSettings
---@return string[]
function layer.variables(settings)
  -- The last layer is the closest to the application.
  local layers, others = find_library(), core.getenv("OPENCL_LAYERS") or ""
  if others ~= "" and not others:find(layers, 1, true) then layers = others .. ":" .. layers end

  local ranges = {}
  for position, range in ipairs(settings.launch_ranges) do ranges[position] = ("%d-%d,"):format(range[1], range[2]) end
  return {
    "OPENCL_LAYERS=" .. layers,
    "CLOBJ_CAPTURE_LIMIT=" .. settings.limit_bytes,
    "CLOBJ_CAPTURE_KERNELS=" .. table.concat(settings.kernels --[[@as string[] ]] or { "*" }, "\n") .. "\n",
    "CLOBJ_CAPTURE_LAUNCHES=" .. table.concat(ranges),
    "CLOBJ_CAPTURE_TRACE=" .. (settings.trace and "1" or "0"),
  }
end

---Says why nothing is known of an application in which the layer was never loaded.
---@return string
function layer.why_not_loaded()
  -- A loader with layers has the name of their variable in it.
  local _, loader = core.library_paths()
  local ok, bytes = pcall(core.read_file, loader or "")
  if ok and not bytes:find("OPENCL_LAYERS", 1, true) then
    return ("nothing could be seen, because the OpenCL loader %s has no layers; %s"):format(loader, NEEDED_LOADER)
  end

  return "nothing could be seen, because the layer was never loaded. Either the program did not start OpenCL or found "
    .. "no driver, or its own OpenCL loader has no layers, or OPENCL_LAYERS did not reach it; " .. NEEDED_LOADER
end

return layer
