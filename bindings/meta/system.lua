---@meta

-- The operating system, for modules that may use neither `io` nor `os`. Failures raise kind "io".

---@class opencl.core
local core = {}

---An open file. `<close>` and collection close it without reporting errors.
---@class opencl.core.File
local File = {}

---@param count integer
---@return string? bytes Up to `count` of them; nil at the end.
function File:read(count) end

---@return string? line With its newline, which an unfinished last line lacks; nil at the end.
function File:line() end

---Writes the strings, and flushes them.
---@param ... string
function File:write(...) end

---@param size integer
function File:truncate(size) end

---Syncs the file to the disk, and then renames it atomically, replacing any file at `path`. It stays open.
---@param path string
function File:move(path) end

---Locks the file until it is closed.
---@return boolean locked False where another process holds it.
function File:lock() end

function File:close() end

---@param path string
---@param mode "r"|"w"|"x"|"a" "x" refuses a file that exists.
---@return opencl.core.File
function core.open_file(path, mode) end

---@param path string? Nil is standard input.
---@param limit? integer A longer file raises kind "value". The default is 2 GiB.
---@return string
function core.read_file(path, limit) end

---@param path string
---@param ... string
function core.write_file(path, ...) end

---The kind, the size and the time of the last change of what is at a path. It follows symbolic links.
---@param path string
---@return { kind: "file"|"folder"|"other", size: integer, modified: integer }? info Nil where there is nothing.
function core.file_info(path) end

---@param path string
---@return string? path Absolute and free of links; nil where there is nothing.
function core.real_path(path) end

---Makes a folder and those above it, unless they exist.
---@param path string
function core.make_folder(path) end

---@param path string
---@return string[] names In no order.
function core.list_folder(path) end

---A shell that runs in a session of its own. `<close>` and collection close it.
---@class opencl.core.Shell
local Shell = {}

---@param seconds number How long to wait.
---@return string? text What it has written to its stdout, which may be nothing yet; nil at the end.
function Shell:read(seconds) end

---Writes a short text to its stdin.
---@param text string
function Shell:write(text) end

---Sends SIGTERM to it and to its children, and waits for it.
function Shell:close() end

---@param script string For /bin/sh.
---@return opencl.core.Shell
function core.start_shell(script) end

---Removes a file or an empty folder, if there is one.
---@param path string
function core.remove(path) end

---Runs a program with this process's streams, and waits for it. Meanwhile Ctrl-C and its like end only the program.
---@param command string[] The program, which is sought on PATH, and its arguments.
---@param variables string[] Each NAME=VALUE. They are added to this process's environment.
---@return integer status The exit status, or minus the signal that ended it.
function core.run_program(command, variables) end

---Ends this process by a signal, without a core dump. It returns if that signal ends no process.
---@param number integer
function core.end_by_signal(number) end

---@return string? own The file that holds these bindings: a library, or a statically linked program.
---@return string? loader The file of the OpenCL loader.
function core.library_paths() end

---@return number seconds On a clock that never steps back.
function core.clock() end

---@param name string
---@return string?
function core.getenv(name) end

---@return string system
---@return string release
---@return string machine
function core.uname() end

---@return integer count Of the processors that this process may use.
function core.processors() end

---@param stream "input"|"output"|"messages"
---@return integer? columns Nil where the process's stdin, stdout or stderr is no terminal.
function core.terminal_width(stream) end
