-- Decides when a worker that has no file left joins another worker in running one file's kernels.

---One file on one device.
---@class cldrive.BatchTask
---@field file cldrive.BatchFile
---@field device cldrive.BatchDevice
---@field taken integer How many of its kernels have been begun.
---@field workers integer How many workers have built it.
---@field program? cldrive.Program This and the next two are set from the first build until the task is done.
---@field source_digest? string
---@field kernels? cldrive.Kernel[]
---@field is_done? boolean

local sharing = {}

-- Another worker has to build the file again, which pays only if each gets this many kernels.
local LEAST_KERNELS_EACH = 3

---How many kernels each worker would get if one more joined. A task that is not yet built may have any number.
---@param task cldrive.BatchTask
---@return number
local function kernels_each(task)
  if task.is_done then return 0 end
  if not task.kernels then return math.huge end
  return (#task.kernels - task.taken) / (task.workers + 1)
end

---The task that has most use for another worker, if any has.
---@param running table<integer, cldrive.BatchTask>
---@return cldrive.BatchTask?
function sharing.busiest(running)
  local busiest
  for _, task in pairs(running) do
    local each = kernels_each(task)
    if each >= LEAST_KERNELS_EACH and (not busiest or each > kernels_each(busiest)) then busiest = task end
  end
  return busiest
end

---Counts one more worker in for a task that has been built, unless there is too little left for it.
---@param task cldrive.BatchTask
---@return boolean joined
function sharing.join(task)
  if kernels_each(task) < LEAST_KERNELS_EACH then return false end
  task.workers = task.workers + 1
  return true
end

return sharing
