---@meta

---@class opencl.Context
local Context = {}

---Kernels, as source or built. `program.NAME` is its kernel of that name, the same one each time.
---@class opencl.Program: opencl.Object
---@field kernels table<string|integer, opencl.Kernel> As a list and by name. Use it for a kernel called `build`, say.
---@field kernel_names string[] Empty until it is built.
---@field source? string Without a byte-order mark, and with each line ended by "\n".
---@field binaries string[] One for each of `devices`; empty where nothing is built for it.
---@field devices opencl.Device[]
---@field context opencl.Context
---@field platform opencl.Platform
---@field [string] opencl.Kernel
local Program = {}

---Makes a program from OpenCL C, from a list of its pieces, or from a tree of `opencl.ir`.
---@param source string|table
---@param options? { name?: string } What messages call it. Includes are sought beside that path.
---@return opencl.Program
function Context:create_program_with_source(source, options) end

---Makes a program from a file of OpenCL C.
---@param path string
---@return opencl.Program
function Context:create_program_with_file(path) end

---Makes a program, yet to be built, from what `program.binaries` gave. The driver trusts a binary:
---a damaged one can end the process.
---@param devices opencl.Device|opencl.Device[]
---@param binaries string|string[]
---@return opencl.Program
function Context:create_program_with_binary(devices, binaries) end

---Makes a program from the bytes of a SPIR-V module.
---@param il string
---@return opencl.Program
function Context:create_program_with_il(il) end

---Makes a program of kernels from `device.built_in_kernels`. It needs no build.
---@param devices? opencl.Device|opencl.Device[] All of the context's by default.
---@param names string|string[]
---@return opencl.Program
function Context:create_program_with_built_in_kernels(devices, names) end

---@class opencl.LinkOptions
---@field options? string For the compiler, such as "-DN=4 -cl-fast-relaxed-math".
---@field devices? opencl.Device|opencl.Device[] All by default.

---@class opencl.BuildOptions: opencl.LinkOptions
---@field defines? string[]|table<string, string|number|boolean> Macros: `{ N = 4 }` or `{ "N=4" }`.
---@field include_dirs? string[] Where includes are sought, after the source's own folder.
---@field headers? table<string, string|opencl.Program> The text of includes that are not files, by name.
---@field check_bounds? boolean For `build`: compiles [checks](checks.md) into the kernels. It is on at the prompt.
---@field check_races? boolean For `build`: as `check_bounds`, and also finds data races.
---@field counts? boolean For `build`: as `check_bounds`, and also counts what a launch does; see `Kernel:counts`.
---@field max_iterations? integer For `build` with checks: the limit on one work-item's iterations, 1e9 by default.

---Builds the program, or raises an error of kind `build` with the compiler's `log`. Kernels from an
---earlier build keep their old code.
---@param options? opencl.BuildOptions
---@return opencl.Program self
function Program:build(options) end

---Compiles the program for `link_program`.
---@param options? opencl.BuildOptions
---@return opencl.Program self
function Program:compile(options) end

---Links compiled programs into a built one or, with the option "-create-library", into a library.
---@param programs opencl.Program|opencl.Program[]
---@param options? opencl.LinkOptions
---@return opencl.Program
function Context:link_program(programs, options) end

---Sets a constant of a SPIR-V program, before its build.
---@param id integer
---@param value boolean|opencl.Value
---@return opencl.Program self
function Program:set_specialization_constant(id, value) end

---The binary for one device.
---@param device? opencl.Device The program's first by default.
---@return string
function Program:binary(device) end

---A new kernel, with arguments of its own.
---@param name string
---@return opencl.Kernel
function Program:create_kernel(name) end

---A new kernel object for each of the program's kernels.
---@return opencl.Kernel[]
function Program:create_kernels() end
