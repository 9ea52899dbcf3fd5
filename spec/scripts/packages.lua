-- `make test-install` runs these, which each build the project afresh from the tarball.
-- They build without optimization, which is quicker.
local embed = require "spec.support.embed"
local support = require "spec.support"

local NAME = "clobj-" .. require "opencl".version
local KERNEL = "kernel void twice(global int *a) { a[get_global_id(0)] *= 2; }"
local SCRIPT = [[
  local cl = require "opencl"
  local context = cl.create_some_context()
  local queue, buffer = context:create_command_queue(), context:create_buffer("int", { 1, 2 })
  context:create_program_with_file("twice.cl"):build().twice(queue, 2, buffer)
  print(queue:read(buffer))]]

-- A folder with the unpacked tarball, a kernel and a script, and a way to run shell there.
local function unpack_tarball()
  local folder = support.folder()
  folder:write("twice.cl", KERNEL)
  folder:write("twice.lua", SCRIPT)
  local env = { HOME = folder.path, N = NAME, MAKEFLAGS = "-j" .. require "opencl.core".processors() }
  local function shell(line) return embed.shell(line, { cwd = folder.path, env = env, timeout = 1800 }) end
  shell("tar xf " .. support.quote(("%s/%s.tar.gz"):format(support.build, NAME)))
  return folder, shell
end

local function assert_runs_kernels(shell, prefix)
  local set_up = ([[P="$PWD/%s"; export LUA_CPATH="$P/lib/lua/5.4/?.so"; ]]):format(prefix)
  assert.equal("a: [0 2]\n", shell(set_up .. '"$P/bin/cldrive" twice.cl -s 2 -g 2'))
  assert.equal("[2 4]\n", shell(set_up .. '"$P/bin/clsh" twice.lua'))
  assert.equal("[2 4]\n", shell(set_up .. "lua5.4 twice.lua"))
  assert.equal("PASS\n", shell(set_up .. [[lua5.4 -e 'print(require "cldrive".run { file = "twice.cl" }.outcome)']]))
  assert.matches("^%[2 4%]\n.*wrote 1 record",
    shell(set_up .. 'rm -rf cap; "$P/bin/cldrive" capture -o cap -- lua5.4 twice.lua 2>&1'))
end

describe("the tarball", function()
  it("builds without libclang, and with it installs what outlives the sources #tarball", function()
    local folder <close>, shell = unpack_tarball()
    shell "make -C $N CFLAGS=-O0 LLVM_PREFIX=/nonexistent"
    assert.equal("[2 4]\n", shell "$N/build/bin/clsh twice.lua")
    assert.matches("needs libclang.*install", shell "! $N/build/bin/cldrive twice.cl 2>&1")

    shell 'make -C $N CFLAGS=-O0 install PREFIX="$PWD/tools" LDCONFIG=true; rm -rf $N'
    assert_runs_kernels(shell, "tools")
    folder:write("host.sh", [[
      export PKG_CONFIG_PATH=tools/lib/pkgconfig
      cc tools/share/doc/clobj/examples/host.c $(pkg-config --cflags --libs clobj-lua) -o host && ./host]])
    assert.equal("1 4 9 16\n", shell "sh host.sh")
  end)
end)

describe("luarocks", function()
  it("installs from a git URL what outlives the repository, and removes it #luarocks", function()
    local folder <close>, shell = unpack_tarball()
    local rockspec = support.read(("%s/%s/%s-1.rockspec"):format(folder.path, NAME, NAME))
    folder:write(NAME .. "-1.rockspec", (rockspec:gsub('url = "[^"]*"', function()
      return ('url = "git+file://%s/%s"'):format(folder.path, NAME)
    end)))
    shell [[
      git -C $N init -q; git -C $N add .
      git -C $N -c user.name=test -c user.email=test@localhost commit -qm Release
      luarocks --lua-version=5.4 --tree=rocks install --deps-mode=none $N-1.rockspec CFLAGS=-O0
      rm -rf $N]]
    assert_runs_kernels(shell, "rocks")
    shell "luarocks --lua-version=5.4 --tree=rocks remove clobj"
    assert.equal("", shell "find rocks -type f ! -name manifest")
  end)
end)
