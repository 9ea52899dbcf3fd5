local batch = require "spec.support.batch"
local command = require "spec.support.command"
local core = require "opencl.core"

local kernel, lines = batch.kernel, batch.lines
local FILES = {
  ["k/a.cl"] = '#include "n.h"\n' .. kernel("one", "a[i] += N;") .. kernel("two", "a[i] -= N;"),
  ["k/n.h"] = "#define N 1\n", ["k/b.cl"] = kernel("three", "a[i] = 3;"), ["k/c.cl"] = "broken",
}

local function count(text) return select(2, text:gsub("\n", "")) end

describe("resuming", function()
  for _, name in ipairs { "out.jsonl", "out.csv" } do
    it("continues " .. name .. " from wherever it was cut, and keeps its whole lines", function()
      local folder <close> = batch.folder(FILES)
      local flags = "batch k -j 1 --sizes 4,8 --resume -o " .. name
      folder:output(flags)
      local whole = folder:read(name)
      local second = whole:find("\n", whole:find("\n") + 1)
      for _, cut in ipairs { "", whole:sub(1, 5), whole:sub(1, second), whole:sub(1, second + 40) .. "\0\0\0",
        whole:sub(1, -2), whole } do
        folder:write(name, cut)
        assert.matches("7 records", select(2, folder:output(flags)))
        local now, kept, tags = folder:read(name), cut:match("^.*\n") or "", {}
        assert.same({ kept, count(whole) }, { now:sub(1, #kept), count(now) })
        for tag in now:gmatch("%x+%-%w+%-%w+%-%x+%-%d/%d") do
          tags[tag] = assert(not tags[tag] and whole:find(tag, 1, true))
        end
      end
    end)
  end

  it("builds nothing that is done", function()
    local folder <close> = batch.folder(FILES)
    folder:output("batch k -o out")
    assert.not_matches("build", select(2, folder:output("batch k -o out --resume --debug -j 3")))
  end)

  it("runs again what has changed, and moves the outdated records aside", function()
    local folder <close> = batch.folder(FILES)
    local function resume(flags) return select(2, folder:output("batch k -o out --resume " .. (flags or ""))) end
    resume()
    folder:write("k/n.h", "#define N 2\n")
    folder:write("k/c.cl", kernel("four", "a[i] = 4;"))
    assert.matches("3 outdated records moved to out.old\n.*4 records, 1 of them from before", resume())
    assert.same({ "four", "one", "three", "two" }, lines(batch.decode(folder:read("out")), "kernel"))
    assert.same({ "-", "one", "two" }, lines(batch.decode(folder:read("out.old")), "kernel"))
    assert.matches("4 outdated", resume("--seed 1"))
    assert.matches("4 outdated", resume("--seed 1 -D X"))
    folder:write("input", ("\0"):rep(256))
    resume("--arg a=@input")
    assert.matches("4 of them from before", resume("--arg a=@input"))
    folder:write("input", ("\1"):rep(256))
    assert.matches("4 outdated", resume("--arg a=@input"))
    assert.equal(4, count(folder:read("out")))
  end)

  it("leaves the records of other files and sizes, and runs only a new size", function()
    local folder <close> = batch.folder(FILES)
    folder:output("batch k/a.cl --sizes 4 -o out")
    folder:output("batch k/b.cl --sizes 8 -o out --resume")
    assert.matches("6 records, 3 of them from before",
      select(2, folder:output("batch k/a.cl k/b.cl --sizes 4,8 -o out --resume")))
    assert.equal(6, count(folder:read("out")))
  end)
end)

describe("the output file", function()
  it("is never overwritten, nor resumed when it is something else", function()
    local folder <close> = batch.folder(FILES)
    local record = folder:output("batch k/b.cl")
    for _, text in ipairs { "my notes", '{"mine": 1}', "1,2\n", '{"format":1}\n',
      record:sub(1, 30) .. "\n" .. record, (record:rep(2):gsub("\n", "\r")) } do
      folder:write("out", text)
      command.fails(2, folder:run("batch k -o out"), "out exists", "--resume")
      command.fails(2, folder:run("batch k -o out --resume"), "cannot resume out: line 1")
      command.fails(2, folder:run("batch k -o out --resume --format csv"), "cannot resume out: line 1")
      assert.equal(text, folder:read("out"))
    end
    command.fails(2, folder:run("batch k --resume"), "-o")
  end)

  it("has one writer at a time", function()
    local folder <close> = batch.folder(FILES)
    local held <close> = core.open_file(folder.path .. "/out", "w")
    held:lock()
    command.fails(2, folder:run("batch k -o out --resume"), "another process is writing out")
  end)

  it("on a full disk is an error", function()
    local folder <close> = batch.folder(FILES)
    command.fails(2, folder:run("batch k -o /dev/full"), "No space left on device")
    command.fails(2, folder:run("batch k -o none/out"), "cannot write none/out")
  end)
end)
