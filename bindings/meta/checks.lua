---@meta

---@class opencl.core
local core = {}

---Chooses whether programs are built with `check_bounds` unless they say otherwise. One that cannot be
---checked is then built without checks.
---@param bounds boolean
function core.set_default_checks(bounds) end

---Why the program's last build lacks the default checks.
---@param program opencl.Program
---@return string?
function core.unchecked_reason(program) end

---Makes a checked kernel's later launches use the plain build, or the checked one again.
---@param kernel opencl.Kernel
---@param paused boolean
function core.pause_checks(kernel, paused) end

---Waits for the checked launches that nothing has waited for, and raises the first fault.
function core.wait_for_checks() end

---@class opencl.Kernel
---@field checked boolean Whether its launches have [checks](checks.md).

---@class opencl.Error
---@field fault? "out_of_bounds"|"null_pointer"|"misaligned"|"division_by_zero"|"endless_loop" For the kind `fault`.
---@field kernel? string The kernel that has the fault.
---@field file? string The fault's place in the kernel's source.
---@field line? integer
---@field work_item? integer[] The global id of the lowest work-item with a fault, with ids from 0.
---@field index? integer The element that is outside `name`, from 0.
---@field size? integer How many elements `name` has.
---@field write? boolean Whether the faulty access was a write.
