---@meta

---@class opencl.core
local core = {}

---Chooses whether programs are built with `check_bounds` unless they say otherwise. One that cannot be
---checked is then built without checks.
---@param bounds boolean
---@param races? boolean Whether they have `check_races` too.
function core.set_default_checks(bounds, races) end

---Why the program's last build lacks the default checks.
---@param program opencl.Program
---@return string?
function core.unchecked_reason(program) end

---Makes a checked kernel's later launches use the plain build, or the checked one again.
---@param kernel opencl.Kernel
---@param paused boolean
function core.pause_checks(kernel, paused) end

---The limit on iterations for a kernel's launches, or nil if it was built without checks.
---@param kernel opencl.Kernel
---@return integer?
function core.max_iterations_of(kernel) end

---Whether a checked kernel may write through that argument although it points to const.
---@param kernel opencl.Kernel
---@param position integer
---@return boolean
function core.may_write_const(kernel, position) end

---Waits for the checked launches that nothing has waited for, and raises the first fault.
function core.wait_for_checks() end

---@class opencl.Kernel
---@field checked boolean Whether its launches have [checks](checks.md).
local Kernel = {}

---Waits for the latest launch of a kernel that was built with `counts`, and returns
---[what it did](explain.md#the-counts). A fault of that launch is left for the next wait.
---@return opencl.Counts
function Kernel:counts() end

---@alias opencl.FaultKind
---| "out_of_bounds"
---| "null_pointer"
---| "misaligned"
---| "division_by_zero"
---| "endless_loop"
---| "barrier_divergence"
---| "data_race"

---@class opencl.Error
---@field fault? opencl.FaultKind For the kind `fault`.
---@field kernel? string The kernel that has the fault.
---@field file? string The fault's place in the kernel's source.
---@field line? integer
---@field work_item? integer[] The global id of the lowest work-item with a fault, with ids from 0.
---@field index? integer The element that is outside `name`, from 0.
---@field size? integer How many elements `name` has.
---@field write? boolean Whether the faulty access was a write.
---@field space? "global"|"local" Where a race is.
---@field other_file? string This and the next three describe the other access of a race.
---@field other_line? integer
---@field other_work_item? integer[]
---@field other_write? boolean

---What a launch, or one line, did in all of its work-items.
---@class opencl.CountTotals
---@field global_read_bytes integer
---@field global_written_bytes integer
---@field local_read_bytes integer
---@field local_written_bytes integer
---@field constant_read_bytes integer
---@field image_read_bytes integer
---@field image_written_bytes integer
---@field flops integer
---@field barriers integer
---@field atomics integer

---@class opencl.Counts: opencl.CountTotals
---@field branches integer How many outcomes the conditions have.
---@field branches_taken integer How many of those occurred.
---@field blocks integer How many stretches of straight code there are.
---@field blocks_run integer
---@field lines opencl.CountedLine[] Each line with code that the kernel can reach, in order.
---@field conditions opencl.CountedCondition[]
---@field accesses opencl.CountedAccess[]
---@field ranges opencl.CountedRange[] One for each pointer argument that was accessed.
---@field local_ranges { read?: integer[], written?: integer[] }[] The same for each `local` variable.
---@field comparisons opencl.CountedComparison[] One for each comparison of scalars that ran.

---@class opencl.CountedLine: opencl.CountTotals
---@field file string
---@field line integer
---@field runs integer

---@class opencl.CountedCondition
---@field file string
---@field line integer
---@field kind "if"|"loop"|"?:"|"&&"|"||"|"switch"
---@field taken integer[] How often it held and how often not; for a switch, each case and then the default.

---@class opencl.CountedAccess
---@field file string
---@field line integer
---@field space "global"|"local"|"constant"
---@field read boolean
---@field write boolean
---@field atomic boolean
---@field size integer In bytes.
---@field runs integer
---@field bytes integer
---@field stride? integer The usual distance in bytes between the first accesses of neighbours in the first dimension.
---@field irregular? boolean Neighbours have no usual distance.
---@field distance? integer With `irregular`: the median of their distances in bytes, without the sign.

---Each range is the first byte and the end, from 0, with attempts out of bounds. They are clamped to 32 bits.
---@class opencl.CountedRange
---@field argument integer Its position.
---@field read? integer[]
---@field written? integer[]

---@class opencl.CountedComparison
---@field file string
---@field line integer
---@field operator string It is "[]" for the index into a row of an array of arrays, and the row's length.
---@field left number[] The least and the greatest value, clamped to 32 bits.
---@field right number[]
