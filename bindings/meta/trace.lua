---@meta

---@class opencl.core
local core = {}

---Follows the user's Lua code, in this coroutine and those that it creates, until the result is closed. It calls
---those of these handlers that exist, just before the code does each thing:
---
---- `compare(a, b)`: `==` or `~=` on a watched value. A constant number is given as 0, and a constant boolean as false.
---- `test(value, idiom, parameter)`: `if`, `while`, `and`, `or` or `not` on a watched value. `parameter` is its
---  position among the function's parameters, or nil. `idiom` is nil, unless the test only asks whether there is
---  a value:
---  - "default": `p = p or f()` for a parameter, `value or true`, or `value or false`.
---  - "choice": the value is the `b` of `a and b or c`.
---  - "guard": the code that runs only if the value is true reads it again, as in `value and f(value)`.
---- `subscript(holder, key)`: a watched value is the key of something that is not watched.
---- `loop(value)`: a watched value is a bound of `for`.
---- `call(f, ...)`: a tracked C function is called.
---- `read(holder, key)`, `length(holder)`: something that is not watched is indexed, or given to `#`.
---- `read_upvalue(f, index, key)`: an upvalue is read; or, if there is a `key`, that field of it.
---- `write(holder, name)`: a field of a table or userdata, or an upvalue of a function, is assigned. `name` is given
---  for a global, or a named field of another upvalue.
---- `create(table)`: a table constructor has just begun.
---
---It raises an error of kind "unsupported" if the host's Lua differs inside from the standard Lua 5.4.
---@param handlers table<string, function>
---@param watched table Its keys are the watched values.
---@param tracked table Its keys are the tracked C functions.
---@return table trace A userdata for a `<close>` variable.
function core.trace(handlers, watched, tracked) end
