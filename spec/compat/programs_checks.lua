-- Programs that were written for a release work with today's build.
local core = require "opencl.core"
local releases = require "spec.compat.releases"
local support = require "spec.support"

local LIBRARIES = { "libclobj.so", "libclobj-lua.so" }

-- The release's own specs that run its manual's samples, its examples and its C programs.
local RELEASE_SPECS = {
  "spec/docs_spec.lua", "spec/opencl/examples_spec.lua", "spec/embed/examples_spec.lua", "spec/embed/guest_spec.lua",
  "spec/embed/objects_spec.lua", "spec/embed/states_spec.lua", "spec/discovery/host_spec.lua",
}

-- This sample prints the inputs that --fit chose, which are no promise.
local OLD_FIT = "^docs/fitting.md has a working sample at line 6$"

-- A build folder with today's commands and libraries, and the release's compiled C programs. Those
-- look for the libraries in ../lib, so they are copied and not linked.
local function mixed_build(release)
  local folder = support.folder()
  releases.output({ "sh", "-ec", [[
    ln -s "$0/bin" "$0/lib" "$1/icd" .
    cp -R "$1/examples" "$1/spec" .
  ]], releases.today, release.build }, { cwd = folder.path })
  return folder
end

-- The names in a reference: "SECTION NAME" for each field and function. A field may become optional, for a new feature.
local function documented_names(path)
  local names, section = {}, ""
  for line in io.lines(path) do
    section = line:match("^## (.*)") or section
    local name = line:match("^| `([^`]+)`") or line:match("^### `([^`(]+)")
    if name then names[section .. " " .. name:gsub("%?$", "")] = true end
  end
  return names
end

local function flags_in_help(program, ...)
  local flags = {}
  for flag in releases.output { program, ... }:gmatch("[%s,](%-%-?%a[%w-]*)") do flags[flag] = true end
  return flags
end

-- What abidiff may pass over: structs whose members no public header shows, and the value that counts
-- an enum's values, which moves when more are added at the end. Its own option for public headers
-- cannot serve, as it goes by file names, and private headers have the same ones.
local function allowed_changes(release)
  local headers = releases.output({ "sh", "-c", "cat lib/include/clobj/*.h bindings/include/clobj/*.h" },
    { cwd = release.root })
  local structs, rules = {}, {}
  for name in headers:gmatch("struct (clobj_[%w_]+) {") do structs[#structs + 1] = name end
  rules[1] = ("[suppress_type]\ntype_kind = struct\nname_not_regexp = ^(%s)$\n"):format(table.concat(structs, "|"))

  for name, values in headers:gmatch("enum (clobj_[%w_]+) (%b{})") do
    local count = values:match("CLOBJ_[%u_]+_COUNT")
    if count then
      rules[#rules + 1] = ("[suppress_type]\ntype_kind = enum\nname = %s\nchanged_enumerators = %s\n")
        :format(name, count)
    end
  end
  return table.concat(rules)
end

local function assert_all_kept(old, new)
  assert.is_not_nil(next(old))
  local lost = {}
  for name in pairs(old) do
    if not new[name] then lost[#lost + 1] = name end
  end
  assert.same({}, lost)
end

releases.describe(describe, "the programs", function(release)
  it("load today's libraries, in the checks that follow", function()
    local build <close> = mixed_build(release)
    local path = releases.output { "ldd", build.path .. "/examples/saxpy" }:match("libclobj%.so%.%d+ => (%S+)")
    assert.equal(core.real_path(releases.today .. "/lib/libclobj.so"), core.real_path(path))
  end)

  for _, spec in ipairs(RELEASE_SPECS) do
    it("still pass its " .. spec, function()
      local build <close> = mixed_build(release)
      local busted = releases.output { "sh", "-c", "command -v busted" }:match("[^\n]*")
      local report = releases.output({ releases.today .. "/bin/clsh", busted, "--filter-out=" .. OLD_FIT, spec },
        { cwd = release.root, env = { CLOBJ_BUILD = build.path }, timeout = 900 })
      assert.matches("\n[1-9]%d* passed, 0 failed, 0 skipped", report)
    end)
  end

  for _, library in ipairs(LIBRARIES) do
    it("find every function and layout of " .. library .. " unchanged", function()
      local folder <close> = support.folder()
      local allowed = folder:write("allowed", allowed_changes(release))
      releases.output { "abidiff", "--no-added-syms", "--fail-no-debug-info", "--leaf-changes-only",
        "--suppressions", allowed, release.build .. "/lib/" .. library,
        releases.today .. "/lib/" .. library }
    end)
  end

  it("find every Lua function and field", function()
    local folder <close> = support.folder()
    local reference = releases.output { releases.today .. "/bin/clsh", "scripts/reference.lua", "manual" }
    assert_all_kept(documented_names(release.root .. "/docs/reference.md"),
      documented_names(folder:write("reference.md", reference)))
  end)

  for _, command in ipairs { { "clsh" }, { "cldrive" }, { "cldrive", "batch" }, { "cldrive", "compare" },
    { "cldrive", "tune" }, { "cldrive", "replay" } } do
    it("find every flag of " .. table.concat(command, " "), function()
      local words = { table.unpack(command, 2) }
      words[#words + 1] = "--help"
      assert_all_kept(flags_in_help(release.build .. "/bin/" .. command[1], table.unpack(words)),
        flags_in_help(releases.today .. "/bin/" .. command[1], table.unpack(words)))
    end)
  end
end)
