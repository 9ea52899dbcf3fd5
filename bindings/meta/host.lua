---@meta

---What the clsh program gives to its Lua side.
---@class clsh.Host
local host = {}

---@class clsh.Options
---@field code string[] The text of each `-e`.
---@field check_bounds? boolean What `--check-bounds` or `--no-check-bounds` says.
---@field check_races? boolean
---@field interactive boolean
---@field terminal boolean Whether stdin is a terminal.
---@field script? string

---As xpcall, but Ctrl-C can end it. Returns the outcome, and then the results or the error.
---@param handler function
---@param action function
---@param ... any
---@return "done"|"failed"|"interrupted" outcome
---@return any ...
function host.call(handler, action, ...) end

---From now on Ctrl-C ends only the running `call`, and not the process. It also interrupts coroutines.
function host.protect_session() end

---Whether any queue has work that has not ended.
---@return boolean
function host.busy() end

---Sets up line editing, and loads the history. Call it before `read_line` and `remember`.
---@param history_file string?
function host.start_editor(history_file) end

---Reads a line from the terminal.
---@param prompt string Each colour code in it must have a "\1" byte on both sides.
---@param complete fun(before_cursor: string): string?, string? Gives text to insert, and a listing.
---@return string? line
---@return boolean? interrupted Where there is no line, whether Ctrl-C was the cause.
function host.read_line(prompt, complete) end

---Adds an entry to the history, and to its file.
---@param entry string
---@param history_file string?
function host.remember(entry, history_file) end
