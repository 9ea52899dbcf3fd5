-- Writes the files of a capture's folder, within the limit on its size.
local core = require "opencl.core"
local check = require "opencl.check"

local folder = {}

-- File systems allow 255 bytes in a name, and a digest must fit beside this.
local MAX_NAME_BYTES = 64
-- A .npy header of plain numbers is no longer than this.
local NPY_HEADER_BYTES = 128

---@class cldrive.CaptureFolder
---@field path string
---@field spool cldrive.Spool
---@field limit integer
---@field bytes integer How many have been written.
---@field is_full? boolean Whether a file has been refused for the limit.
---@field written table<string, boolean> By the path inside the folder.
---@field holders table<string, string> By the digest of some memory: a .npy file that begins with those bytes.
---@field sources table<string, string> By a source's text: its file.
local Folder = {}
Folder.__index = Folder

---A kernel's or a type's name as part of a file's name.
---@param name string
---@return string
function folder.safe_name(name) return (name:sub(1, MAX_NAME_BYTES):gsub("[^%w_]", "_")) end

---@param path string
---@param spool cldrive.Spool
---@param limit integer
---@return cldrive.CaptureFolder
function folder.open(path, spool, limit)
  local self = setmetatable({ path = path, spool = spool, limit = limit, bytes = 0, written = {}, holders = {},
    sources = {} }, Folder)

  -- An earlier attempt to finish may have moved some data here already.
  if core.file_info(path .. "/data") then
    for _, name in ipairs(core.list_folder(path .. "/data")) do self.holders[name:match("^%x*")] = "data/" .. name end
  end
  return self
end

---Counts bytes against the limit, and raises if they pass it.
---@param bytes integer
function Folder:take_room(bytes)
  if self.bytes + bytes > self.limit then
    self.is_full = true
    check.fail("io", "there is no room for it within --limit")
  end
  self.bytes = self.bytes + bytes
end

---@param name string A path inside the folder.
---@return string
function Folder:locate(name) return self.path .. "/" .. name end

---Writes a file, and makes the folders above it.
---@param name string A path inside the folder.
---@param content string
function Folder:write(name, content)
  if self.written[name] then return end
  self:take_room(#content)
  core.make_folder(self:locate(name:match("^(.*)/")))
  core.write_file(self:locate(name), content)
  self.written[name] = true
end

---The bytes of some memory that the layer has stored, followed by zeros up to `padded_size`.
---@param digest string
---@param size integer
---@param padded_size integer
---@return opencl.Array? bytes Nil if they were not stored.
function Folder:memory(digest, size, padded_size)
  local bytes = self.spool:data(digest)
  if not bytes and self.holders[digest] then
    local stored <close> = core.load_array(self:locate(self.holders[digest]))
    bytes = stored:bytes():sub(1, size)
    if core.digest(bytes) ~= digest then check.fail("io", "%s is damaged", self:locate(self.holders[digest])) end
  end
  if not bytes then return nil end

  if #bytes ~= size then check.fail("io", "the journal is damaged: some data has another size than it says") end
  if padded_size > size then bytes = bytes .. ("\0"):rep(padded_size - size) end
  return core.array("uchar", bytes)
end

---The array as it goes into a .npy file. A vector of three keeps its fourth lane, which a kernel can read.
local function as_stored(array)
  if array.type.scalar then return array:as(array.type.scalar) end
  return array
end

---On a full disk, the layer's copy of the same bytes has to make room first.
function Folder:save(array, name, axes, digest)
  core.make_folder(self:locate("data"))
  if not pcall(array.save, array, self:locate(name), axes) then
    core.remove(self.spool:data_path(digest))
    local ok, err = pcall(array.save, array, self:locate(name), axes)
    if not ok then
      core.remove(self:locate(name))
      error(err, 0)
    end
  end
end

---Stores an argument's input as a .npy file, unless an equal one is there.
---@param array opencl.Array
---@param digest string That of its bytes, without any zeros that were added.
---@param shape? integer[] An image's.
---@return string name The path inside the folder.
---@return string digest That of the file's elements.
function Folder:store(array, digest, shape)
  local stored, axes = as_stored(array), nil
  local kind = folder.safe_name(stored.type.name) .. "-" .. #stored
  if shape then
    axes = { array.type.count }
    for _, side in ipairs(shape) do table.insert(axes, 1, side) end
    kind = stored.type.name .. "-" .. table.concat(axes, "x")
  end

  local name = ("data/%s-%s.npy"):format(digest, kind)
  if not self.written[name] then
    self:take_room(array.nbytes + NPY_HEADER_BYTES)
    self:save(stored, name, axes, digest)
    self.written[name] = true
  end

  -- A struct is read back, since numpy's types cannot express every layout. Such a one is stored as its bytes.
  if not stored.type.scalar then
    local ok, loaded = pcall(core.load_array, self:locate(name))
    if not ok or loaded:bytes() ~= array:bytes() then
      core.remove(self:locate(name))
      self.written[name], self.bytes = nil, self.bytes - array.nbytes - NPY_HEADER_BYTES
      return self:store(array:as("uchar"), digest)
    end
    stored = loaded
  end

  self.holders[digest] = name
  core.remove(self.spool:data_path(digest))
  return name, stored:digest()
end

return folder
