local args = require "cldrive.args"
local core = require "opencl.core"
local support = require "spec.support"

-- The type that T has for the parser once `text` has been prepared.
local function type_of_t(text, name, options)
  local unit = core.prepare_source(text .. "\nkernel void A(global T *a) {}", { name = name, options = options })
  return args.extract_args(unit.text, { build_options = unit.options })[1].type.name, unit
end

describe("reading a kernel file", function()
  it("gives the same text whatever the line ends and byte-order mark", function()
    local folder <close> = support.folder()
    for _, saved in ipairs { "a\r\nb\r\n", "a\rb\r", "\xEF\xBB\xBFa\nb\n", "a\nb" } do
      assert.equal("a\nb\n", core.read_source(folder:write("k.cl", saved)))
    end
  end)

  it("lets Latin-1 stand in a comment", function()
    assert.equal("int", (type_of_t("// caf\xE9\n/* \xFC */ typedef int T;")))
  end)

  it("names what is wrong with a file that is no source", function()
    local folder <close> = support.folder()
    for saved, cause in pairs {
      ["\xFF\xFEk\0e\0"] = "UTF-16", ["\0k\0e\0r"] = "UTF-16", ["\xFF\xFE\0\0k\0\0\0"] = "UTF-32",
      ["one\ntwo\0"] = "NUL byte on line 2", [""] = "is empty", ["\xEF\xBB\xBF\r\n"] = "is empty",
    } do
      support.raises("value", function() core.read_source(folder:write("k.cl", saved)) end, "k.cl", cause)
    end
    support.raises("io", function() core.read_source(folder.path) end, "is a folder")
    support.raises("io", function() core.read_source(folder.path .. "/no.cl") end, "no.cl", "No such file")
  end)

  it("refuses more than 64 MiB", function()
    local folder <close> = support.folder()
    support.run { "truncate", "-s", "65M", folder:write("k.cl", "") }
    support.raises("value", function() core.read_source(folder.path .. "/k.cl") end, "64 MiB")
  end)
end)

describe("includes", function()
  it("are sought beside the including file, then in each -I folder", function()
    local folder <close> = support.folder()
    local odd = "my \"caf\u{E9}\" it's"
    support.run { "mkdir", "-p", folder.path .. "/" .. odd .. "/sub" }
    folder:write(odd .. "/sub/outer.h", '\xEF\xBB\xBF#include "t.h"\r\n')
    folder:write(odd .. "/sub/t.h", "typedef short T;")
    folder:write(odd .. "/t.h", "typedef long T;")
    local main, options = folder.path .. "/k.cl", "-I " .. core.quote_option(folder.path .. "/" .. odd)
    local name, unit = type_of_t("#include <sub/outer.h>", main, options)
    assert.same({ "short", "", 2, true }, { name, unit.options, #unit.includes, unit.repeatable })
    assert.equal("long", (type_of_t('#include "t.h"', main, options)))
    folder:write("t.h", "typedef char T;")
    assert.equal("char", (type_of_t('#include "t.h"', main, options)))
    assert.equal("long", (type_of_t("#include <t.h>", main, options)))
  end)

  it("keep the user's files and lines in messages, also after a skipped one", function()
    local folder <close> = support.folder()
    local file = folder.path .. "/k.cl"
    folder:write("good.h", "\n\n\n\n")
    folder:write("b\u{E4}d.h", "\nnonsense n;")
    support.raises("syntax", function() args.parse('#include "b\u{E4}d.h"', { file = file }) end, "b\u{E4}d.h:2:")
    support.raises("syntax", function()
      args.parse('#include /*\n*/ \\\n"good.h"\n#if 0\n#include "good.h"\n#endif\nnonsense n;', { file = file })
    end, "k.cl:7:")
  end)

  it("work in a folder whose name is Latin-1", function()
    local folder <close> = support.folder()
    support.run { "mkdir", folder.path .. "/caf\xE9" }
    folder:write("caf\xE9/t.h", "typedef short T;")
    assert.equal("short", (type_of_t('#include "t.h"', folder.path .. "/caf\xE9/k.cl")))
  end)

  it("are not looked for in comments, and may be missing or unreadable where they are skipped", function()
    local folder <close> = support.folder()
    folder:write("wide.h", "\xFF\xFEa\0")
    local main = folder.path .. "/k.cl"
    assert.equal("int", (type_of_t('/*\n#include "wide.h"\n*/\n#if 0\n#include "wide.h"\n#include "no.h"\n#endif\n'
      .. "typedef int T;", main)))
    support.raises("preprocess", function() type_of_t('#include "wide.h"', main) end, "wide.h", "UTF-16")
  end)

  it("honour guards and #pragma once, whichever branch is taken", function()
    local folder <close> = support.folder()
    folder:write("once.h", '#pragma once\n#include "guard.h"\nstruct a { int i; };')
    folder:write("guard.h", '#ifndef G\n#define G\n#include "once.h"\nenum { B }; typedef uint T;\n#endif')
    for _, options in ipairs { "", "-DFIRST" } do
      assert.equal("uint", (type_of_t('#ifdef FIRST\n#include "once.h"\n#endif\n#include "once.h"\n#include "guard.h"',
        folder.path .. "/k.cl", options)))
    end
  end)

  it("read a header again that has no guard, or whose guard was undefined", function()
    local folder <close> = support.folder()
    folder:write("plain.h", "kernel void NAME() {}")
    folder:write("guard.h", "#ifndef G\n#define G\nkernel void NAME() {}\n#endif")
    for _, header in ipairs { "plain.h", "guard.h" } do
      local text = ('#define NAME A\n#include %q\n#undef NAME\n#undef G\n#define NAME B\n#include %q')
        :format(header, header)
      assert.equal(2, #args.parse(text, { file = folder.path .. "/k.cl" }))
    end
  end)

  it("do not multiply when every header includes every other", function()
    local folder <close> = support.folder()
    local all = {}
    for i = 1, 40 do all[i] = ('#include "%d.h"\n'):format(i) end
    for i = 1, 40 do
      folder:write(i .. ".h", ("#if !defined(H%d)\n#define H%d\n%s#endif"):format(i, i, table.concat(all)))
    end
    local _, unit = type_of_t(all[1] .. "typedef int T;", folder.path .. "/k.cl")
    assert.is_true(#unit.text < 200000)
  end)

  it("may be named by a macro, and are left to the compiler where that has no one meaning", function()
    local folder <close> = support.folder()
    folder:write("t.h", "typedef ulong T;")
    folder:write("u.h", "typedef uchar T;")
    local main = folder.path .. "/k.cl"
    local name, unit = type_of_t("#include HEADER", main, [[-DHEADER=\"t.h\"]])
    assert.same({ "ulong", true }, { name, unit.repeatable })
    name, unit = type_of_t('#if 0\n#define H "t.h"\n#else\n#define H "u.h"\n#endif\n#include H', main)
    assert.same({ "uchar", false }, { name, unit.repeatable })
    assert.equal("uchar", (type_of_t('#ifndef H\n#define H "t.h"\n#endif\n#include H', main,
      "-DH=<u.h> -I" .. folder.path)))
  end)
end)

describe("build options", function()
  it("keep what quotes hold together, and reach the driver without quotes", function()
    local name, unit = type_of_t("", nil, [[-DT=int -U T -D "T=unsigned short" -cl-mad-enable]])
    assert.same({ "ushort", "-cl-mad-enable" }, { name, unit.options })
    assert.equal("-DT=int -w", select(2, type_of_t("", nil, " -D T=int\t-w ")).options)
  end)

  it("are refused with a quote left open", function()
    support.raises("value", function() core.prepare_source("", { options = '-D"A' }) end, "quote")
  end)
end)

describe("a prepared source", function()
  it("is not repeatable if it reads the clock", function()
    assert.is_false(core.prepare_source("char t[] = __TIME__;").repeatable)
    assert.is_false(core.prepare_source("", { options = "-DWHEN=__DATE__" }).repeatable)
    assert.is_true(core.prepare_source("// __TIME__").repeatable)
  end)
end)
