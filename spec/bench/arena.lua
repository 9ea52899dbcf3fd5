-- Where the contestants run: a temporary folder with their kernels and caches.
local core = require "opencl.core"

local TURN_SECONDS = 300

local Arena = {}
Arena.__index = Arena

-- The number never matches an id, so all these kernels give one result, and no cache knows a new one.
local KERNEL = [[
kernel void saxpy(global float *y, global const float *x, float a, int n) {
  int i = get_global_id(0);
  if (i < n && i != -%d)
    y[i] += a * x[i];
}
]]

local function quote(word) return "'" .. tostring(word):gsub("'", "'\\''") .. "'" end

-- Nested lists of words, as one line for the shell.
local function line(words)
  if type(words) ~= "table" then return quote(words) end
  local quoted = {}
  for i, word in ipairs(words) do quoted[i] = line(word) end
  return table.concat(quoted, " ")
end

-- Returns what the command printed, or nil and its messages.
function Arena:try(words)
  local messages = self.path .. "/messages"
  local command = line { "env", self.environment, "timeout", "--foreground", "--verbose", TURN_SECONDS, words }
  local pipe = assert(io.popen(command .. " 2>" .. quote(messages)))
  local output = pipe:read("a")
  if pipe:close() then return (output:gsub("\n$", "")) end
  return nil, ("%s failed:\n%s"):format(line(words):sub(1, 300), core.read_file(messages))
end

function Arena:run(words)
  local output, message = self:try(words)
  return output or error(message, 0)
end

-- The figure that a contestant prints of itself.
function Arena:figure(words) return assert(tonumber(self:run(words))) end

-- A whole command's "time" or "memory". Its stdout is dropped, or goes to the file `output`.
function Arena:measure(what, words, output)
  return self:figure { self.build .. "/spec/bench/measure", what, output or "/dev/null", words }
end

-- A command's seconds, provided that `pattern` occurs `count` times in what it prints.
function Arena:time_checked(words, pattern, count)
  local output = self.path .. "/output"
  local seconds = self:measure("time", words, output)
  local _, found = core.read_file(output):gsub(pattern, "")
  if found ~= count then error(("%s gave %d right results of %d"):format(line(words):sub(1, 300), found, count), 0) end
  return seconds
end

-- A path at which there is nothing yet.
function Arena:new_path()
  self.paths = self.paths + 1
  return ("%s/path-%d"):format(self.path, self.paths)
end

function Arena:new_kernel()
  self.kernels = self.kernels + 1
  local path = ("%s/%d.cl"):format(self.path, self.kernels)
  core.write_file(path, KERNEL:format(self.kernels))
  return path
end

function Arena:new_kernels(count)
  local paths = {}
  for i = 1, count do paths[i] = self:new_kernel() end
  return paths
end

-- A command that runs `words` on new kernels, `each` to a process and `jobs` processes at once.
function Arena:spread(words, count, each, jobs)
  local list = self.path .. "/list"
  core.write_file(list, table.concat(self:new_kernels(count), "\0"))
  return { "xargs", "-0", "-a", list, "-n", each, "-P", jobs, words }
end

function Arena:__close() os.execute("rm -rf " .. quote(self.path)) end

-- `build` is the build folder, and `folder` this one.
return function(build, folder, python)
  local pipe <close> = assert(io.popen("mktemp -d"))
  local path = assert(pipe:read("l"))
  local self = setmetatable({
    path = path,
    build = build,
    kernels = 0,
    paths = 0,
    cldrive = build .. "/bin/cldrive",
    product = { build .. "/bin/clsh", folder .. "/product.lua" },
    product_arrays = { build .. "/bin/clsh", folder .. "/arrays.lua" },
    plain = build .. "/spec/bench/plain",
    peer = { python, folder .. "/peer.py" },
    peer_arrays = { python, folder .. "/arrays.py" },
    environment = {
      "-u", "POCL_CACHE_DIR", "XDG_CACHE_HOME=" .. path, "CUDA_CACHE_PATH=" .. path .. "/nvidia",
      -- conda-forge's loader would not look in the system's folder of drivers.
      "OCL_ICD_VENDORS=" .. (os.getenv("OCL_ICD_VENDORS") or "/etc/OpenCL/vendors"),
    },
  }, Arena)
  self.kernel = self:new_kernel()
  return self
end
