-- What the specs share.
local assert = require "luassert"
local core = require "opencl.core"

local support = {
  build = os.getenv("CLOBJ_BUILD") or "build",
  driver = os.getenv("CLOBJ_DRIVER") or "pocl",
  lua = os.getenv("LUA") or "lua5.4", -- the stock interpreter, as given to make
}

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

function support.quote(word)
  return "'" .. tostring(word):gsub("'", "'\\''") .. "'"
end

-- A new folder, removed when the value is closed: `local folder <close> = support.folder()`.
-- `folder.path` is its name, and `folder:write(name, content)` returns the new file's.
function support.folder()
  local pipe <close> = assert(io.popen("mktemp -d"))
  return setmetatable({
    path = pipe:read("l"),
    write = function(self, name, content) return support.write(self.path .. "/" .. name, content) end,
  }, { __close = function(self) os.execute("rm -rf " .. support.quote(self.path)) end })
end

-- Runs a command, given as a list of words, and returns { status, stdout, stderr }. Options: stdin
-- (text), env (a table), cwd, and timeout in seconds, after which the status is 124.
function support.run(words, options)
  options = options or {}
  local folder <close> = support.folder()
  local line = { "cd", support.quote(options.cwd or "."), "&& timeout -k 5", options.timeout or 300, "env" }
  for name, value in pairs(options.env or {}) do line[#line + 1] = support.quote(name .. "=" .. value) end
  for _, word in ipairs(words) do line[#line + 1] = support.quote(word) end
  folder:write("in", options.stdin or "")
  local _, how, status = os.execute(table.concat(line, " ") .. (" <@/in >@/out 2>@/err"):gsub("@", folder.path))
  return {
    status = how == "exit" and status or 128 + status,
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
