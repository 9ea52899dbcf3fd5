local batch = require "spec.support.batch"
local cldrive = require "cldrive"
local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"
local terminal = require "spec.support.terminal"

local kernel, lines = batch.kernel, batch.lines
local DOUBLE, TRIPLE = kernel("double_it", "a[i] *= 2;"), kernel("triple_it", "a[i] *= 3;")

describe("a batch", function()
  it("has a record for each kernel, and one for each file that has none to run", function()
    local folder <close> = batch.folder { ["k/two.cl"] = DOUBLE .. TRIPLE, ["k/deep/broken.cl"] = "kernel void (",
      ["k/helper.cl"] = "int f(void) { return 1; }", ["k/empty.cl"] = "", ["k/notes.txt"] = "x", ["k/.#two.cl"] = "x" }
    support.run({ "sh", "-c", "ln -s .. k/deep/loop && mkfifo k/pipe.cl" }, { cwd = folder.path })
    local stdout, stderr = folder:output("batch k/ k/two.cl missing.cl -j 2")
    assert.same({ "k/deep/broken.cl - PROGRAM_COMPILATION_FAILURE 0", "k/empty.cl - UNREADABLE 1",
      "k/helper.cl - NO_KERNELS_IN_PROGRAM 2", "k/pipe.cl - UNREADABLE 3", "k/two.cl double_it PASS 4",
      "k/two.cl triple_it PASS 4", "missing.cl - UNREADABLE 5" },
        lines(batch.decode(stdout), "file kernel outcome instance"))
    assert.matches("^%[cldrive%] 7 records\n +3 UNREADABLE\n +2 PASS\n", stderr)
  end)

  it("gives the digests of a single run in place of values, and its records replay", function()
    local folder <close> = batch.folder { ["a.cl"] = DOUBLE }
    local line = folder:output("batch a.cl -s 4 -g 4")
    local arg = core.json_decode(line).args[1]
    assert.same({ core.array("int", { 0, 2, 4, 6 }):digest(), 3 }, { arg.digest, arg.changed, arg.values })
    assert.equal("a: [0 2 4 6]\n", (folder:output("replay -", { stdin = line })))
  end)

  it("goes on after crashes, hangs and overruns, and blames no other kernel", function()
    local folder <close> = batch.folder { ["a.cl"] = kernel("crash", "*(global int *)(ulong)(a[1] * 16) = 1;")
      .. DOUBLE .. kernel("overrun", "a[i + 1] = 0;") .. TRIPLE }
    assert.same({ "crash CRASH", "double_it PASS", "overrun OUT_OF_BOUNDS", "triple_it PASS" },
      lines(folder:records("batch a.cl -t 200", { driver = "pocl" }), "kernel outcome"))
    folder:write("a.cl", DOUBLE .. kernel("hang", "while (!*a) {}") .. TRIPLE)
    assert.same({ "double_it PASS", "hang TIMEOUT", "triple_it PASS" },
      lines(folder:records("batch a.cl -g 1 -t 2"), "kernel outcome"))
  end)

  it("has a default timeout, and builds a file once for all its kernels and sizes", function()
    local folder <close> = batch.folder { ["a.cl"] = DOUBLE .. TRIPLE }
    local stdout, stderr = folder:output("batch a.cl --sizes 4,8 --debug --no-cache")
    assert.equal(30, batch.decode(stdout)[1].options.timeout)
    assert.same({ 1, 4 }, { select(2, stderr:gsub("build options", "")), select(2, stderr:gsub("running", "")) })
  end)

  it("takes sizes in step", function()
    local folder <close> = batch.folder { ["a.cl"] = DOUBLE }
    assert.same({ "4 4,1,1", "8 8,1,1" }, lines(folder:records("batch a.cl --sizes 4,8,4"), "size gsize"))
    assert.same({ "16 4,2,1 2,1,1", "8 8,1,1 2,1,1" },
      lines(folder:records("batch a.cl -s 8 -g 8 -s 16 -g 4,2 -l 2"), "size gsize lsize"))
    command.fails(2, folder:run("batch a.cl -s 1,2,3 -g 1 -g 2"), "gsize has 2 values and size has 3")
  end)

  it("runs on several devices", function()
    local folder <close> = batch.folder { ["a.cl"] = DOUBLE }
    local two = { driver = "pocl", env = { POCL_DEVICES = "pthread basic" } }
    assert.same({ "- UNREADABLE", "0:0 PASS", "0:1 PASS" },
      lines(folder:records("batch a.cl none.cl --all-devices -t 200", two), "device_id outcome"))
    command.fails(3, folder:run("batch a.cl -d nothing -o out"), "nothing")
    assert.is_nil(core.file_info(folder.path .. "/out"))
  end)

  it("runs on Oclgrind beside a registered device, and once on a device that is named twice", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    local folder <close> = batch.folder { ["a.cl"] = DOUBLE }
    local two = { driver = "pocl", env = { POCL_DEVICES = "pthread basic" } }
    assert.same({ "0:1 PASS", "oclgrind PASS" },
      lines(folder:records("batch a.cl -d 0:1 -d oclgrind -d 0:1 -j 1 -t 200", two), "device_id outcome"))
  end)

  it("takes the flags of a single run", function()
    local folder <close> = batch.folder { ["a.cl"] = kernel("idle", "") .. kernel("far", "a[4 * i] += N;")
      .. "kernel void scale(global int *b, int by) { b[get_global_id(0)] *= by; }" }
    assert.same({ "far OUT_OF_BOUNDS", "idle NO_OUTPUT", "scale PASS" },
      lines(folder:records("batch a.cl -D N=1 --check"), "kernel outcome"))
    assert.same({ "far PASS" }, lines(folder:records("batch a.cl -D N=1 -k far --fit"), "kernel outcome"))
    assert.same({ "- NO_KERNELS_IN_PROGRAM" }, lines(folder:records("batch a.cl -D N=1 -k near"), "kernel outcome"))
    local stdout, stderr = folder:output("batch a.cl -D N=1 -j 1 -g 2 --arg by=5 --arg typo=1 --runs 3 --save saved")
    local scale = batch.decode(stdout)[3]
    assert.same({ "far PASS", "idle PASS", "scale PASS" }, lines(batch.decode(stdout), "kernel outcome"))
    assert.same({ 3, 5 }, { #scale.kernel_ns, core.load_array(folder.path .. "/" .. scale.saved .. "/b.npy")[2] })
    assert.matches("no kernel has an argument 'typo'", stderr)
    assert.matches(",saved/0%-scale%-%x+,", (folder:output("batch a.cl -D N=1 -k scale --save saved --format csv")))
  end)

  it("reads lists as people save them", function()
    local folder <close> = batch.folder { ["é a.cl"] = DOUBLE, ["b.txt"] = TRIPLE,
      list = "\239\187\191é a.cl\r\n\r\nb.txt" }
    assert.same({ "b.txt PASS", "é a.cl PASS" }, lines(folder:records("batch --from list"), "file outcome"))
    assert.same({ "b.txt PASS" }, lines(folder:records("batch --from -", { stdin = "b.txt\n" }), "file outcome"))
    command.fails(2, folder:run("batch --from -", { stdin = "b\0.\0" }), "NUL")
    command.fails(2, folder:run("batch --from none"), "cannot read none")
    command.fails(2, folder:run("batch"), "name some files")
    command.fails(2, folder:run("batch --from -"), "no file to run")
  end)

  it("splits into shards that make up the whole, and that more files do not disturb", function()
    local folder <close> = batch.folder()
    for number = 1, 12 do folder:write(number .. ".cl", DOUBLE) end
    local fields, shards = "instance file tag", {}
    for part = 1, 3 do shards[part] = folder:output(("batch . --shard %d/3"):format(part)) end
    assert.same(lines(folder:records("batch ."), fields), lines(batch.decode(table.concat(shards)), fields))
    assert.is_true(#batch.decode(shards[1]) > 0 and #batch.decode(shards[1]) < 12)
    folder:write("0.cl", "")
    local again = folder:output("batch . --shard 1/3"):gsub('[^\n]*"./0.cl"[^\n]*', "")
    assert.same(lines(batch.decode(shards[1]), "file"), lines(batch.decode(again), "file"))
    command.fails(2, folder:run("batch . --shard 0/3"), "K from 1 to N")
  end)

  it("draws its progress on a terminal", function()
    local folder <close> = batch.folder { ["a.cl"] = DOUBLE, ["b.cl"] = kernel("hang", "while (!*a) {}") }
    local screen <close> = terminal { command.path, "batch", folder.path, "-p", drivers.quick_platform,
      "-j1", "-g1", "-t1", "-o", "out" }
    screen:expect("%[#+%.+%] 1/2 files, %d+:%d%d left")
    screen:expect("2 records")
    assert.equal(0, screen:status())
  end)

  it("is a function too", function()
    local folder <close> = batch.folder { ["a.cl"] = DOUBLE .. TRIPLE }
    local mine = core.array("int", { 1, 2 })
    local result = cldrive.batch { paths = folder.path, platform = drivers.quick_platform, gsize = { { 1 }, { 2 } },
      args = { a = mine } }
    assert.same({ { PASS = 4 }, 4, { 1, 2 } }, { result.counts, #result.records, mine:totable() })
    assert.equal(core.array("int", { 3, 6 }):digest(), result.records[4].args[1].digest)
    assert.error_matches(function()
      cldrive.batch { paths = folder.path, platform = drivers.quick_platform,
        on_record = function() error("enough") end }
    end, "enough")
    support.raises("value", function() cldrive.batch { path = "a.cl" } end, "unknown option 'path'")
  end)
end)

describe("the results", function()
  local NAMES = { "=SUM(1).cl", 'a,"b";.cl', "line\nbreak.cl", "caf\233.cl", "@x.cl", " +y.cl" }

  it("load in pandas whatever names and messages hold, and no cell is a formula", function()
    local folder <close> = batch.folder()
    for position, name in ipairs(NAMES) do folder:write(name,
      position % 2 == 0 and DOUBLE or '#error "\255",\t=1\n') end
    folder:output { "batch", "-DN=1", "--runs", "3", "-o", "out.csv", "--", table.unpack(NAMES) }
    folder:output { "batch", "-o", "out.jsonl", "--", table.unpack(NAMES) }
    local result = support.run({ "/usr/bin/python3", "-c", [[
import csv, pandas, statistics
table, records = pandas.read_csv("out.csv"), pandas.read_json("out.jsonl", lines=True)
print(",".join(table.columns[:12]))
assert len(table) == len(records) == 6 and 'a,"b";.cl' in set(table.file) & set(records.file)
assert not [cell for row in csv.reader(open("out.csv")) for cell in row if cell.lstrip()[:1] in tuple("=+-@")]
passed = table[table.outcome == "PASS"]
assert len(passed) == 3 and set(passed.global_size) == {64} and set(passed.transferred_bytes) == {512}
assert all(row.kernel_time_ns == statistics.median(map(int, row.kernel_ns.split())) for row in passed.itertuples())
]] }, { cwd = folder.path })
    assert.equal("instance,device,build_opts,kernel,work_item_local_mem_size,work_item_private_mem_size,global_size,"
      .. "local_size,outcome,transferred_bytes,transfer_time_ns,kernel_time_ns\n", result.stdout, result.stderr)
    assert.equal(0, result.status, result.stderr)
    local _, stderr = folder:output { "batch", "-DN=1", "--runs", "3", "-o", "out.csv", "--resume", "--",
      table.unpack(NAMES) }
    assert.matches("6 records, 6 of them from before", stderr)
  end)
end)

describe("a timeout", function()
  it("counts at once in a new process, and only the second time after another kernel or a stall", function()
    local settings = require("cldrive.internal.options").resolve(require("cldrive.internal.options").run,
      { source = DOUBLE, platform = drivers.quick_platform })
    local host <close> = require("cldrive.internal.engine.session").open(settings)
    local work = require("cldrive.internal.jobs.job").start(host,
      require("cldrive.internal.engine.program").read(settings), settings)
    -- Stands in for a kernel that has these outcomes in turn; a timeout ends the process.
    local function final(...)
      local outcomes = { ... }
      return work:run("double_it", settings, function()
        if outcomes[1] == "TIMEOUT" then host.worker:stop() end
        return { outcome = table.remove(outcomes, 1) }
      end).outcome
    end
    assert.equal("TIMEOUT", final("TIMEOUT", "PASS"))
    assert.equal("PASS", final("PASS"))
    assert.equal("PASS", final("TIMEOUT", "PASS"))
    assert.equal("TIMEOUT", final("TIMEOUT", "TIMEOUT", "PASS"))
    final("PASS")
    host.used_process, host.stalled = nil, true
    assert.equal("PASS", final("TIMEOUT", "PASS"))
  end)
end)
