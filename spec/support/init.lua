-- Helpers for every spec: expected errors, files, temporary folders and child processes.
local assert = require "luassert"
local core = require "opencl.core"

local DEFAULT_TIMEOUT_SECONDS = 300
-- A shell reports the end by a signal as this plus the signal's number.
local SIGNAL_STATUS_BASE = 128

local support = {
  build = os.getenv("CLOBJ_BUILD") or "build", -- the folder of the build under test
  driver = os.getenv("CLOBJ_DRIVER") or "pocl", -- make's DRIVER
  lua = os.getenv("LUA") or "lua5.4", -- the stock interpreter, as given to make
}

-- Chooses the size of a long test: `usual` in `make test`, and `full` under CLOBJ_FULL_TESTS=1, as in CI.
function support.rounds(usual, full)
  if os.getenv("CLOBJ_FULL_TESTS") == "1" then return full end
  return usual
end

-- Asserts that `action` raises our error of that kind, whose message holds each fragment.
function support.raises(kind, action, ...)
  local ok, err = pcall(action)
  assert(not ok, "expected an error of kind " .. kind)
  assert(core.is_error(err), "not one of our errors: " .. tostring(err))
  assert.equal(kind, err.kind, err.message)
  for _, fragment in ipairs { ... } do assert.matches(fragment, err.message, 1, true) end
  return err
end

function support.read(path)
  local file <close> = assert(io.open(path, "rb"))
  return file:read("a")
end

function support.write(path, content)
  local file <close> = assert(io.open(path, "wb"))
  assert(file:write(content))
  return path
end

-- Quotes text so that a shell takes it as one argument.
function support.quote(word)
  return "'" .. tostring(word):gsub("'", "'\\''") .. "'"
end

-- A new folder, removed when the value is closed: `local folder <close> = support.folder()`.
-- `folder.path` is its name, and `folder:write(name, content)` returns the new file's path.
function support.folder()
  local pipe <close> = assert(io.popen("mktemp -d"))
  return setmetatable({
    path = pipe:read("l"),
    write = function(self, name, content) return support.write(self.path .. "/" .. name, content) end,
  }, { __close = function(self) os.execute("rm -rf " .. support.quote(self.path)) end })
end

-- Runs a command, given as a list of arguments, and returns { status, stdout, stderr }. Options: stdin
-- (text), env (a table), cwd, and timeout in seconds, after which the status is 124.
function support.run(words, options)
  options = options or {}
  local timeout = options.timeout or DEFAULT_TIMEOUT_SECONDS
  local line = { "cd", support.quote(options.cwd or "."), "&& timeout -k 5", timeout, "env" }
  for name, value in pairs(options.env or {}) do line[#line + 1] = support.quote(name .. "=" .. value) end
  for _, word in ipairs(words) do line[#line + 1] = support.quote(word) end

  local folder <close> = support.folder()
  folder:write("in", options.stdin or "")
  local redirections = (" <@/in >@/out 2>@/err"):gsub("@", folder.path)
  local _, how, status = os.execute(table.concat(line, " ") .. redirections)
  if how == "signal" then status = SIGNAL_STATUS_BASE + status end

  return {
    status = status,
    stdout = support.read(folder.path .. "/out"),
    stderr = support.read(folder.path .. "/err"),
  }
end

-- Runs Lua source in a clsh of its own.
function support.script(source, options)
  local folder <close> = support.folder()
  return support.run({ support.build .. "/bin/clsh", folder:write("script.lua", source) }, options)
end

return support
