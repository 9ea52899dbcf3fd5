-- The value of `--driver`, PATH[,NAME=VALUE...], and the environment in which a worker sees only that driver.
local core = require "opencl.core"
local check = require "opencl.check"

local drivers = {}

local DEFAULT_VENDORS = "/etc/OpenCL/vendors"
local BYTE_ORDER_MARK = "\u{feff}"
local MAX_ICD_BYTES = 1 << 16
-- A comma begins a setting only if a name and an equals sign follow it, so a value may hold other commas.
local SETTING = ",[%a_][%w_]*="

---@class cldrive.Driver
---@field path string An .icd file, a folder of them, a library, or "oclgrind".
---@field settings string The rest of the text, from its first comma.
---@field label? string What `label=` gives.
---@field variables table<string, string>

---@param text string
---@return cldrive.Driver
function drivers.parse(text)
  local start = not core.file_info(text) and text:find(SETTING) or #text + 1
  local driver = { path = text:sub(1, start - 1), settings = text:sub(start), variables = {} }
  if driver.path == "" then check.fail("value", "--driver takes PATH[,NAME=VALUE...], not '%s'", text) end

  while start <= #text do
    local stop = text:find(SETTING, start + 1) or #text + 1
    local name, value = text:sub(start + 1, stop - 1):match("^([^=]*)=(.*)$")
    if name == "label" then
      driver.label = value
    else
      driver.variables[name] = value
    end
    start = stop
  end
  return driver
end

local function vendors_folder()
  local folder = core.getenv("OPENCL_VENDOR_PATH")
  if folder and folder ~= "" then return folder end
  return DEFAULT_VENDORS
end

local function is_folder(path)
  local info = core.file_info(path)
  return info ~= nil and info.kind == "folder"
end

---The .icd files in a folder, in order.
local function icd_files(folder)
  local paths = {}
  for _, name in ipairs(core.list_folder(folder)) do
    if name:find("%.icd$") then table.insert(paths, (folder:gsub("/*$", "/", 1)) .. name) end
  end
  table.sort(paths)
  return paths
end

---Returns the library that an .icd file names. An editor may have added a byte-order mark, spaces or a carriage return.
local function read_icd(path)
  local text = core.read_file(path, MAX_ICD_BYTES):gsub("^" .. BYTE_ORDER_MARK, "")
  local library = text:match("^%s*([^\r\n]*[^%s])")
  if not library or library:find("\0", 1, true) then
    check.fail("value", "%s names no library; an .icd file is one line of UTF-8 with a library's path", path)
  end
  return library
end

---Returns what the ICD loader should be given: a library, or a folder of .icd files.
local function resolve_path(path)
  local is_bare_name = not path:find("/", 1, true) and not core.file_info(path)
  if is_bare_name and path:find("%.so[.%d]*$") then return path end

  local registered = vendors_folder() .. "/" .. path:gsub("%.icd$", "") .. ".icd"
  if is_bare_name and core.file_info(registered) then return read_icd(registered) end

  local real_path = core.real_path(path)
  if not real_path then
    check.fail("io", "there is no driver '%s'; --driver takes an .icd file or a library, as PATH[,NAME=VALUE...]", path)
  end
  if path:find("%.icd$") and not is_folder(path) then return read_icd(path) end
  return real_path
end

---Whether a driver is Oclgrind by its name alone, which the worker finds wherever it is installed.
---@param text string?
---@return boolean
function drivers.is_oclgrind(text)
  return text ~= nil and drivers.parse(text).path == "oclgrind" and not core.file_info("oclgrind")
end

---Returns the variables that a worker for this driver gets. Raises if the driver's file is missing.
---@param text string
---@return table<string, string>
function drivers.environment(text)
  local driver = drivers.parse(text)
  local variables = { OPENCL_DEVICE = "" }

  -- Two drivers may report one name and version, as two builds of a compiler do. The worker's cache tells them apart by
  -- this variable.
  local identity = { driver.variables }
  if not drivers.is_oclgrind(text) then
    -- ocl-icd reads a library's name from the first variable, and Khronos's loader from the second.
    local target = resolve_path(driver.path) --[[@as string]]
    variables.OCL_ICD_VENDORS = target
    variables.OCL_ICD_FILENAMES = is_folder(target) and "" or target
    variables.CLOBJ_DRIVER_IS_NAMED = "1"
    table.insert(identity, { target, core.file_info(target) })
  end
  variables.CLOBJ_DRIVER_IDENTITY = core.digest(core.json_encode(identity))

  for name, value in pairs(driver.variables) do variables[name] = value end
  return variables
end

---A worker's messages about a driver that does not start name the variables above. This makes them name the driver.
---@param reply opencl.WorkerReply
---@param text string
function drivers.reword(reply, text)
  local function reworded(message)
    local without_repeats = message:gsub("\n[^\n]*OCL_ICD_FILENAMES[^\n]*", "")
    return (without_repeats:gsub("in OCL_ICD_VENDORS ", ""):gsub("OCL_ICD_VENDORS names", "it names"))
  end

  local err = reply.error
  if err and err.kind == "lookup" then
    local heading = ("the driver %s gives no device"):format(drivers.parse(text).path)
    err.message = reworded((err.message:gsub("^no OpenCL platform was found[^\n]*", function() return heading end)))
  end

  if not reply.problems then return end
  local problems = {}
  for _, problem in ipairs(reply.problems) do
    if not problem:find("OCL_ICD_FILENAMES", 1, true) then table.insert(problems, reworded(problem)) end
  end
  reply.problems = problems
end

---A digest that changes when a driver's library or variables do.
---@param text string
---@return string
function drivers.identity(text) return drivers.environment(text).CLOBJ_DRIVER_IDENTITY end

---Returns a driver, or for a folder one driver for each .icd file in it.
---@param text string
---@return string[]
function drivers.expand(text)
  local driver = drivers.parse(text)
  if not is_folder(driver.path) then return { text } end

  local list = icd_files(driver.path)
  if not list[1] then check.fail("value", "the folder %s has no .icd file", driver.path) end
  for position, path in ipairs(list) do list[position] = path .. driver.settings end
  return list
end

---The drivers that the ICD loader would load, each as a value of `--driver`.
---@return string[]
function drivers.installed()
  local list = {}
  for library in (core.getenv("OCL_ICD_FILENAMES") or ""):gmatch("[^:]+") do table.insert(list, library) end

  local vendors = core.getenv("OCL_ICD_VENDORS") or ""
  if vendors == "" then vendors = vendors_folder() end
  if is_folder(vendors) then
    for _, path in ipairs(icd_files(vendors)) do table.insert(list, path) end
  elseif vendors ~= vendors_folder() and vendors ~= list[1] then
    table.insert(list, vendors)
  end
  return list
end

return drivers
