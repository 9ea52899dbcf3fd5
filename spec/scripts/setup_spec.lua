-- scripts/setup.sh on made-up systems: PATH holds only the tools that each test puts there.
local support = require "spec.support"

local function system(programs)
  local folder = support.folder()
  for name, body in pairs(programs) do folder:write(name, "#!/bin/sh\n" .. body) end
  assert.equal(0, support.run({ "sh", "-ec", [[chmod +x ./*
    for tool in sh sed cut grep head dirname printenv env ls; do ln -s "$(command -v $tool)" .; done]] },
    { cwd = folder.path }).status)
  return folder
end

local function set_up(folder, variables, ...)
  local env = { PATH = folder.path, CC = "", CXX = "", LUA = "", LUA_PACKAGE = "", LLVM_PREFIX = "" }
  for name, value in pairs(variables) do env[name] = value end
  return support.run({ "scripts/setup.sh", ... }, { env = env })
end

-- A Debian on which nothing is installed and apt offers `available`. apt-get prints what it would install.
local function debian(available, programs)
  programs["id"] = "echo 0"
  programs["dpkg-query"] = "exit 1"
  programs["apt-cache"] = ('case " %s " in *" $2 "*) echo "Candidate: 1" ;; esac'):format(available)
  programs["apt-get"] = 'case $1 in indextargets) echo list ;; install) shift 6; echo "apt installs $*" ;; esac'
  return system(programs)
end

describe("the set-up", function()
  local LUA = ('exec %s "$@"'):format(support.run({ "sh", "-c", "command -v " .. support.lua }).stdout:match("[^\n]*"))

  it("looks for the interpreter, its package and the compilers by the names that make was given", function()
    local folder <close> = system { lua = LUA, clang = "", ["clang++"] = "",
      ["pkg-config"] = '[ "$2" = "lua >= 5.4" ]' }
    local packages = { "lua5.4", "liblua5.4-dev", "gcc", "g++" }
    local chosen = { LUA = "lua", LUA_PACKAGE = "lua", CC = "clang", CXX = "clang++" }
    assert.same({ status = 0, stdout = "", stderr = "" }, set_up(folder, chosen, table.unpack(packages)))

    local result = set_up(folder, {}, table.unpack(packages))
    assert.equal(1, result.status)
    assert.matches("LUA=lua5.4\n.*LUA_PACKAGE=lua5.4\n.*CC=cc\n.*CXX=g%+%+\n", result.stderr)
  end)

  it("installs nothing on Debian in place of the user's own choice", function()
    local folder <close> = debian("lua5.4 gcc clinfo", { lua = LUA, clang = "" })
    local result = set_up(folder, { LUA = "lua", CC = "clang" }, "lua5.4", "gcc", "clinfo")
    assert.equal(0, result.status, result.stderr)
    assert.matches("\napt installs clinfo\n$", result.stdout)
  end)

  it("takes the release's own libclang where there is no version 15, and does without Oclgrind", function()
    for available, installed in pairs { ["libclang-dev"] = "libclang-dev",
      ["libclang-dev libclang-15-dev oclgrind"] = "libclang-15-dev oclgrind" } do
      local folder <close> = debian(available, {})
      local result = set_up(folder, { LLVM_PREFIX = folder.path }, "libclang-15-dev", "oclgrind")
      assert.matches("\napt installs " .. installed .. "\n", result.stdout, 1, true)
      assert.matches("LLVM_PREFIX=" .. folder.path, result.stderr, 1, true)
    end
  end)
end)
