---@meta

---What the clsh program gives to its Lua side.
---@class clsh.Host
local host = {}

---@class clsh.Options
---@field code string[] The text of each `-e`.
---@field interactive boolean
---@field terminal boolean Whether stdin is one.
---@field script? string

---As xpcall, but Ctrl-C can end it. Returns the outcome, and then the results or the error.
---@param handler function
---@param action function
---@param ... any
---@return "done"|"failed"|"interrupted" outcome
---@return any ...
function host.call(handler, action, ...) end

---From now on Ctrl-C never ends the process, and it reaches into coroutines.
function host.protect_session() end

---Whether any queue has work that has not ended.
---@return boolean
function host.busy() end

---@param history_file string?
function host.start_editor(history_file) end

---@param prompt string What takes no room on the screen stands between two "\1" bytes.
---@param complete fun(before_cursor: string): string?, string? Gives text to insert, and a listing.
---@return string? line
---@return boolean? interrupted Where there is no line, whether Ctrl-C was the cause.
function host.read_line(prompt, complete) end

---@param entry string
---@param history_file string?
function host.remember(entry, history_file) end
