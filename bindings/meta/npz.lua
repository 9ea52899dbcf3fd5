---@meta

---@class opencl.core
local core = {}

---The arrays of a .npz file: for each name, the bytes of its .npy file.
---@param path string
---@return table<string, integer>
function core.list_npz(path) end

---Reads a .npy file, or one array of a .npz file. The shape of a single number is empty.
---@param path string
---@param name string? The array's name in a .npz file.
---@param type? opencl.TypeLike As for `load_array`.
---@return opencl.Array array
---@return integer[] shape
function core.load_npy(path, name, type) end

---Writes a .npy file. float2 and double2 become complex numbers.
---@param path string
---@param entry table `{ name, array, shape }`, whose name is not used.
function core.save_npy(path, entry) end

---Writes a .npz file.
---@param path string
---@param entries table[] Each is as for `save_npy`.
---@param compress boolean
function core.save_npz(path, entries, compress) end
