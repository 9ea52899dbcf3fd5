-- Keeps fusion invisible. An expression that has not been computed yet must still see the elements that its operands
-- had when it was written. So before a storage is written, the nodes that read it are moved to a copy.
--
-- Computing those expressions instead would often cost more. Most of them are temporaries that nothing will ask
-- for, and that Lua has just not collected yet.
local graph = require "opencl.runtime.graph"
local storages = require "opencl.runtime.storage"

local hazards = {}

-- The set of the memory nodes through which the storage is read, and how many elements they have in all.
local function find_leaves(storage)
  local leaves, count = {}, 0
  for reader in pairs(storage.readers) do
    for _, node in ipairs(reader.operands or { reader }) do
      if node.storage == storage and not leaves[node] then leaves[node], count = true, count + node.size end
    end
  end
  return leaves, count
end

local function move_leaves(leaves, copy)
  for leaf in pairs(leaves) do leaf.storage = copy end
end

local function copy_whole(storage)
  local session = storage.session
  local copy = graph.new_storage(session, storage.dtype, storage.count)
  session:keep_order()
  session.queue:enqueue_copy_buffer(storage.buffer, copy.buffer, { size = storage.bytes, event = false })
  session:keep_order()
  return copy
end

local function is_worth_collecting(storage)
  local _, count = find_leaves(storage)
  return math.min(count, storage.count) * storage.dtype.size > storage.session:collection_cost()
end

---Call this before anything writes to a storage.
---@param storage opencl.runtime.Storage
function hazards.before_write(storage)
  if storage.borrowers then storages.reclaim(storage) end
  if not storage.readers then return end
  if is_worth_collecting(storage) then storage.session:collect() end

  local leaves, count = find_leaves(storage)
  if count > 0 and count >= storage.count then
    move_leaves(leaves, copy_whole(storage))
  else
    for leaf in pairs(leaves) do graph.evaluate(leaf) end
  end
  storage.readers, storage.last_node = nil, nil
end

---Sets every element of a storage. If nodes read it, they keep its buffer and it gets a new one, which saves a copy.
---@param storage opencl.runtime.Storage
---@param write fun(target: opencl.runtime.Storage) It must read the old elements through nodes only.
function hazards.overwrite(storage, write)
  local leaves = storage.readers and not storage.is_pinned and find_leaves(storage)
  if not leaves or not next(leaves) then
    hazards.before_write(storage)
    return write(storage)
  end

  -- The buffers are exchanged last, so that the array keeps its elements if the write fails or is interrupted.
  local other = graph.new_storage(storage.session, storage.dtype, storage.count)
  write(other)
  other.buffer, storage.buffer = storage.buffer, other.buffer
  move_leaves(leaves, other)
  storage.readers, storage.last_node = nil, nil
end

return hazards
