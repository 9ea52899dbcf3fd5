-- What --resume runs again, apart from changes to a source and its options.
local batch = require "spec.support.batch"
local command = require "spec.support.command"
local support = require "spec.support"

local STRINGIFY = "#define S(x) #x\n#define XS(x) S(x)\n#define PASTE(a, b) a##b\n"
local KERNEL = batch.kernel("A", "a[i] = N;")

-- Resumes, and returns how many records that moved aside.
local function outdated(folder, flags, env)
  local _, messages = folder:output(flags .. " --resume", { env = env })
  return tonumber(messages:match("(%d+) outdated")) or 0
end

describe("a header that only the driver finds", function()
  for _, case in ipairs {
    { "is named by a macro", "#include XS(NAME.h)", "k/fast.h", "-D NAME=fast" },
    { "has a pasted name, in an include folder", "#include XS(PASTE(fa, st).h)", "inc/fast.h", "-I inc" },
    { "is in another folder", "#include XS(../inc/NAME.h)", "inc/fast.h", "-DNAME=fast" },
    { "differs between branches",
      '#if 1\n#define H "one-a.inc"\n#else\n#define H "two.inc"\n#endif\n#include H', "k/one-a.inc", "" },
  } do
    it("outdates a record where it " .. case[1], function()
      local folder <close> = batch.folder { ["k/a.cl"] = STRINGIFY .. case[2] .. "\n" .. KERNEL,
        [case[3]] = '#include "inner.h"\n', [case[3]:match("^.*/") .. "inner.h"] = "#define N 1\n" }
      -- The output's name is a word of the source.
      local flags = "batch k -o kernel " .. case[4]
      folder:output(flags)
      assert.matches('"PASS"', folder:read("kernel"))

      folder:write("k/unrelated.h", "#define N 5\n")
      assert.equal(0, outdated(folder, flags))
      folder:write(case[3]:match("^.*/") .. "inner.h", "#define N 2\n")
      assert.equal(1, outdated(folder, flags))
      assert.not_equal(batch.decode(folder:read("kernel.old"))[1].args[1].digest,
        batch.decode(folder:read("kernel"))[1].args[1].digest)
    end)
  end

  it("outdates a search in which a parameter names it", function()
    local folder <close> = batch.folder { ["a.cl"] = STRINGIFY .. "#include XS(NAME.h)\n" .. KERNEL,
      ["fast.h"] = "#define N 1\n", ["slow.h"] = "#define N 1\n" }
    local flags = "tune a.cl --param NAME=fast,slow --runs 1 -o out"
    folder:output(flags)
    assert.equal(0, outdated(folder, flags))
    folder:write("slow.h", "#define N (2 - 1)\n")
    assert.equal(2, outdated(folder, flags))
  end)
end)

describe("the environment", function()
  for _, flags in ipairs { "batch a.cl -o out", "tune a.cl --param X=1 --runs 1 -o out" } do
    it("outdates what it changes the build of, in " .. flags:match("%a+"), function()
      local folder <close> = batch.folder { ["a.cl"] = command.DOUBLE }
      folder:output(flags)
      assert.equal(0, outdated(folder, flags, { POCL_MAX_PTHREAD_COUNT = "1", EDITOR = "ed" }))
      assert.equal(1, outdated(folder, flags, { POCL_EXTRA_BUILD_FLAGS = "-DUNUSED" }))
      assert.equal(0, outdated(folder, flags, { POCL_EXTRA_BUILD_FLAGS = "-DUNUSED" }))
      assert.equal(1, outdated(folder, flags))
    end)
  end
end)

describe("saved outputs that are gone", function()
  for _, name in ipairs { "out.jsonl", "out.csv" } do
    it("are made again for " .. name, function()
      local folder <close> = batch.folder { ["a.cl"] = command.DOUBLE, ["b.cl"] = command.DOUBLE, ["c.cl"] = "broken" }
      local flags = "batch a.cl b.cl c.cl --save =a,b -o " .. name
      local function shell(line) return support.run({ "sh", "-c", line }, { cwd = folder.path }).stdout end
      folder:output(flags)
      assert.equal(0, outdated(folder, flags))

      shell("rm =a,b/0-*/a.npy")
      assert.equal(1, outdated(folder, flags))
      shell("rm -r =a,b")
      assert.equal(2, outdated(folder, flags))
      assert.equal("2\n", shell("ls =a,b/*/a.npy | wc -l"))
    end)
  end
end)
