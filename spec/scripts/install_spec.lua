local drivers = require "spec.support.drivers"
local embed = require "spec.support.embed"
local support = require "spec.support"
local version = require "opencl".version

local function make(target, ...) return support.run { "make", target, "LDCONFIG=true", ... } end

local function files_in(folder) return embed.output({ "find", ".", "!", "-type", "d" }, { cwd = folder }) end

describe("an installation", function()
  local folder, prefix

  -- It is staged and then moved into place, as a package is.
  setup(function()
    folder = support.folder()
    prefix = folder.path .. "/my tools"
    local result = make("install", "PREFIX=" .. prefix, "DESTDIR=" .. folder.path .. "/stage")
    assert.equal(0, result.status, result.stderr)
    embed.output { "mv", folder.path .. "/stage" .. prefix, prefix }
    assert.equal("", files_in(folder.path .. "/stage"))
  end)

  teardown(function() local _ <close> = folder end)

  local function shell(line)
    local env = drivers.on(drivers.quick)
    env.P, env.PKG_CONFIG_PATH = prefix, prefix .. "/lib/pkgconfig"
    env.PATH = prefix .. "/bin:" .. os.getenv("PATH")
    return embed.shell(line, { cwd = folder.path, env = env })
  end

  -- pkg-config escapes the space, so its output is read a second time.
  local function compile(command) return shell(('eval "%s %s"'):format(command, embed.instrument)) end

  it("has both commands, which use its own libraries", function()
    assert.equal("y: [0 3]\nx: [0 1]\na: [2]\n", shell 'cldrive "$P/share/doc/clobj/examples/saxpy.cl" -s 2 -g 2')
    assert.equal("[1 2]\n", shell [[clsh -e 'print(cl.array("int", { 1, 2 }))']])
    assert.matches(prefix .. "/bin/../lib/libclobj.so.0", shell 'ldd "$P/bin/clsh"', 1, true)
  end)

  it("has the layer, with which it captures an application", function()
    assert.equal("y: [0 3]\nx: [0 1]\na: [2]\n", shell [[
      cldrive capture -o cap -- cldrive "$P/share/doc/clobj/examples/saxpy.cl" -s 2 -g 2 -q && cldrive cap]])
  end)

  it("has both modules for the stock interpreter", function()
    if embed.instrument:find("sanitize") then return pending("lua5.4 is not built with the sanitizer") end
    assert.equal("PASS\tArray\n", shell [[LUA_CPATH="$P/lib/lua/5.4/?.so" ${LUA:-lua5.4} -e '
      local record = require "cldrive".run { source = "kernel void k(global int *a) {}" }
      print(record.outcome, getmetatable(require "opencl".array("int", record.args[1].values)))']])
  end)

  it("lets the stock interpreter require any public module first", function()
    if embed.instrument:find("sanitize") then return pending("lua5.4 is not built with the sanitizer") end
    assert.equal(("table\n"):rep(9), shell [[
      for m in opencl.assertions opencl.clinfo opencl.ir opencl.writer \
        cldrive.args cldrive.cgen cldrive.data cldrive.driver cldrive.env
      do LUA_CPATH="$P/lib/lua/5.4/?.so" ${LUA:-lua5.4} -e "print(type((require '$m')))"; done]])
  end)

  it("has versioned libraries that export the headers' functions and nothing else", function()
    local declared, exported = {}, {}
    local headers = shell [[cd "$P/include"; cc -E -P -I. $(pkg-config --cflags ${LUA_PACKAGE:-lua5.4}) \
      clobj/clobj.h clobj/lua.h]]
    for _, prefixed in ipairs { "clobj_", "luaopen_" } do
      for name in headers:gmatch("[ *](" .. prefixed .. "[%w_]+)%([^*]") do declared[name] = true end
    end
    for name in headers:gmatch("static inline [^(]-([%w_]+)%(") do declared[name] = nil end
    local symbols = shell 'cd "$P/lib"; nm -Dj --defined-only libclobj.so libclobj-lua.so; nm -gj --defined-only *.a'
    for name in symbols:gmatch("%S+") do
      if not name:find("^_") and not name:find(":$") then exported[name] = (exported[name] or 0) + 1 end
    end
    for name in pairs(declared) do assert.equal(2, exported[name], name .. " is not exported") end
    for name in pairs(exported) do assert(declared[name], name .. " is exported") end
    assert.not_matches("%f[%S]_Z", symbols)
    assert.matches("SONAME +libclobj.so.0\n", shell 'objdump -p "$P/lib/libclobj.so"')
    assert.matches("SONAME +libclobj%-lua.so.0\n", shell 'objdump -p "$P/lib/libclobj-lua.so"')
    assert.equal(version .. "\n", shell "pkg-config --modversion clobj-lua")
  end)

  it("never calls a function that exits, or that prints by itself", function()
    local needed = shell 'nm -j --undefined-only "$P/lib/libclobj.a"'
    for name in ("exit _exit _Exit abort __assert_fail printf puts perror stdout stderr signal"):gmatch("%S+") do
      assert(not needed:find("\n" .. name .. "\n", 1, true), "libclobj uses " .. name)
    end
  end)

  it("has headers that each compile alone, and that clobj.h gathers", function()
    shell [[for header in "$P"/include/clobj/*.h; do
      case $header in *_queries.h | */lua.h | */clobj.h) continue ;; esac
      cc -std=c11 -pedantic -Wall -Wextra -Werror -fsyntax-only -I"$P/include" -x c "$header"
      grep -q "clobj/${header##*/}" "$P/include/clobj/clobj.h" || { echo "clobj.h lacks $header"; exit 1; }
    done]]
  end)

  local HOST = [[
    #define CL_TARGET_OPENCL_VERSION 120
    #include <clobj/lua.h>
    #ifdef __cplusplus
    #include <lua.hpp>
    #else
    #include <lauxlib.h>
    #include <lualib.h>
    #endif
    int bind_open_state, libclang; /* private names of the libraries' */
    int main(void) {
      int values[] = {1, 2};
      lua_State *L = luaL_newstate();
      luaL_openlibs(L);
      clobj_lua_open(L);
      luaL_loadstring(L, "local cldrive = require 'cldrive'; print(cldrive.drive(cldrive.make_env(),"
                         "'kernel void k(global int *a) { a[get_global_id(0)] *= 2; }', { ... }, 2, 1)[1])");
      clobj_lua_push_array(L, values, "int", 2, NULL);
      if (lua_pcall(L, 1, 0, 0) != LUA_OK) puts(luaL_tolstring(L, -1, NULL));
      lua_close(L);
      return 0;
    }]]
  local STATIC = "$(pkg-config --cflags clobj-lua) -l:libclobj-lua.a -l:libclobj.a "
    .. "-Wl,--as-needed $(pkg-config --static --libs clobj-lua)"

  for _, compiler in ipairs { "cc -std=c11 -x c", "c++ -std=c++11 -x c++" } do
    for _, linking in ipairs { { "shared", "$(pkg-config --cflags --libs clobj-lua)" }, { "static", STATIC } } do
      it(("serves a %s host built with %s, which finds the worker"):format(linking[1], compiler), function()
        folder:write("host.txt", HOST)
        compile(("%s -pedantic -Wall -Wextra -Werror host.txt -o host %s"):format(compiler, linking[2]))
        assert.equal("[2 4]\n", shell "./host")
        assert.equal(linking[1], shell("ldd host"):find("libclobj") and "shared" or "static")
      end)
    end
  end

  it("lets a static host ship its own copy of the worker", function()
    shell "mkdir -p app/bin app/lib/clobj"
    folder:write("host.txt", HOST)
    folder:write("app/lib/clobj/worker", '#!/bin/sh\ntouch "$0.used"; exec "$P/lib/clobj/worker" "$@"')
    compile("cc -x c host.txt -o app/bin/host " .. STATIC)
    assert.equal("[2 4]\n", shell "chmod +x app/lib/clobj/worker; app/bin/host; test -f app/lib/clobj/worker.used")
  end)

  it("serves a host whose Lua is compiled as C++, and so throws its errors", function()
    local symbols = shell [[nm -D "$(c++ -print-file-name=liblua5.4-c++.so)" || true]]
    if not symbols:find(" lua_newstate") then return pending("this system has no C++ build of Lua with C names") end
    folder:write("host.txt", HOST:gsub("local cldrive", "assert(not pcall(require('opencl').array)) %0"))
    compile [[c++ -x c++ host.txt -o host -I'$P/include' -L'$P/lib' -Wl,-rpath,'$P/lib' -lclobj-lua -lclobj \
      $(pkg-config --cflags --libs lua5.4-c++)]]
    assert.equal("[2 4]\n", shell "./host")
  end)

  it("serves a C program that has no Lua", function()
    folder:write("plain.c", "#include <clobj/clobj.h>\n#include <stdio.h>\nint main(void) { puts(clobj_version()); }")
    compile "cc plain.c -o plain $(pkg-config --cflags --libs clobj)"
    assert.equal(version .. "\n", shell "./plain")
    assert.not_matches("lua", shell "pkg-config --static --cflags --libs clobj")
  end)

  local function complete(line)
    folder:write("complete.bash", ([[
      COMP_WORDS=(%s); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
      . "$P/share/bash-completion/completions/$COMP_WORDS"
      _$COMP_WORDS "$COMP_WORDS" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
      echo " ${COMPREPLY[*]} "]]):format(line))
    return (shell("bash complete.bash"):gsub("\n", ""))
  end

  it("has a man page and completion for each flag of each command", function()
    local commands = { "clsh", "cldrive" }
    for _, row in ipairs(require "cldrive.internal.command") do commands[#commands + 1] = "cldrive " .. row.name end
    for _, command in ipairs(commands) do
      local page = shell(('groff -man -ww -Tascii -rHY=0 -P-cbou "$P/share/man/man1/%s.1" 2>&1'):format(
        command:match("%S+")))
      assert.not_matches("warning:", page)
      assert.matches(command, page, 1, true)
      local offered, count = complete(command .. " --"), 0
      for flag in shell(command .. " --help"):gmatch("\n  ? ? ?%-?%a?,? ?(%-%-[%w-]+)") do
        assert.matches(flag, page, 1, true)
        assert.matches(" " .. flag .. " ", offered, 1, true)
        count = count + 1
      end
      assert.is_true(count >= 5)
    end
  end)

  it("completes subcommands and a flag's choices", function()
    assert.equal(" replay ", complete "cldrive rep")
    assert.equal(" rand arange zeros ones normal edge full ", complete "cldrive k.cl -i ''")
    assert.equal(" json ", complete "cldrive replay --format = j")
    assert.equal("  ", complete "cldrive --scalar-val -")
  end)

  it("has annotations for editors", function()
    assert.matches("@class opencl.Kernel", shell 'cat "$P"/share/clobj/annotations/meta/*.lua')
    assert.matches("@class opencl", shell 'cat "$P/share/clobj/annotations/opencl/init.lua"')
  end)

  it("is removed by make uninstall, and nothing else is", function()
    support.write(prefix .. "/lib/libother.so", "")
    assert.equal(0, make("uninstall", "PREFIX=" .. prefix).status)
    assert.equal("./lib/libother.so\n", files_in(prefix))
  end)

  it("is refused at a relative path", function()
    local result = make("install", "PREFIX=~/tools")
    assert.not_equal(0, result.status)
    assert.matches("give an absolute path", result.stderr)
  end)
end)

describe("the rockspec", function()
  it("has the library's version", function()
    local rock = {}
    assert(loadfile(("clobj-%s-1.rockspec"):format(version), "t", rock))()
    assert.equal(version .. "-1", rock.version)
    assert.matches(version, rock.source.url, 1, true)
  end)
end)
