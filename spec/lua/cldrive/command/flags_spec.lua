local batch = require "spec.support.batch"
local command = require "spec.support.command"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local SUM = "kernel void A(global int *a) { a[get_global_id(0)] = X + Y; }"
local FILES = { ["k.cl"] = command.DOUBLE }

-- POCL with two devices. Their names differ between its versions.
local function two_devices(env)
  return { driver = "pocl", env = drivers.with({ POCL_DEVICES = "basic pthread" }, env or {}) }
end

describe("a flag that is given twice", function()
  it("takes the last value, and names the one that it drops", function()
    local result = command.run(command.DOUBLE, "-s 8 --size=2 -g 2")
    assert.same({ 0, "a: [0 2]\n" }, { result.status, result.stdout })
    assert.equal("[cldrive] --size is given more than once; using '2' and not '8'\n", result.stderr)
  end)

  it("takes the last definition of a macro, and names the one that it drops", function()
    local result = command.run(SUM, "-s 1 -g 1 -D X=1 -D Y=10 -DX=2")
    assert.same({ 0, "a: [12]\n" }, { result.status, result.stdout })
    assert.matches("--define is given more than once; using 'X=2' and not 'X=1'", result.stderr, 1, true)
  end)

  it("is refused where it gives one argument two inputs", function()
    command.fails(2, command.run(command.DOUBLE, "--arg a=1 --arg a=2"), "--arg gives 'a' twice")
  end)

  it("adds to the build options, and may repeat a value without a note", function()
    local result = command.run(SUM, "-s 2 -g 2 -s 2 --build-options -DX=1 --build-options -DY=2")
    assert.same({ "a: [3 3]\n", "" }, { result.stdout, result.stderr })
  end)

  it("gives a batch several platforms", function()
    if not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
    local folder <close> = batch.folder(FILES)
    local records = folder:records("batch k.cl -j 1 -p portable -p oclgrind", { driver = "pocl" })
    assert.same({ "Oclgrind PASS", "Portable Computing Language PASS" }, batch.lines(records, "platform outcome"))
  end)
end)

describe("a choice that fits several devices", function()
  local NOTE = "several devices match; using 0:0 %(%a[^\n]* and not 0:1 %(%a[^\n]*%-d 0:0\n"

  local function count_notes(folder, flags, env)
    return select(2, folder:run(flags, two_devices(env)).stderr:gsub(NOTE, ""))
  end

  it("gets one note in every command", function()
    -- A source that does not build gives an answer soonest.
    local folder <close> = batch.folder { ["bad.cl"] = "#error no\n", ["k.cl"] = command.DOUBLE }
    for _, flags in ipairs { "bad.cl -p portable", "bad.cl --devtype cpu", "batch bad.cl -j 1 -p portable",
      "compare k.cl k.cl -p portable", "tune bad.cl --param X=1 -j 1 -p portable", "k.cl --emit-c -p portable" } do
      assert.equal(1, count_notes(folder, flags), flags)
    end
    assert.equal(1, count_notes(folder, "bad.cl", { OPENCL_DEVICE = "portable" }))
  end)

  it("gets none where it fits one, asks for nothing, or asks for all", function()
    local folder <close> = batch.folder { ["bad.cl"] = "#error no\n" }
    for _, flags in ipairs { "bad.cl", "bad.cl -d 0:1", "batch bad.cl -j 1 -p portable --all-devices" } do
      assert.equal(0, count_notes(folder, flags), flags)
    end
  end)
end)

describe("--clinfo", function()
  it("says why each driver gives no device, and so does a failure to find one", function()
    local folder <close> = batch.folder { ["absent.icd"] = "libabsent.so\n", ["blank.icd"] = "",
      ["other.icd"] = "libm.so.6\n", ["pocl.icd"] = support.read(support.build .. "/icd/pocl/pocl.icd") }
    local env = { OCL_ICD_VENDORS = folder.path }
    local listed = command.output("", "--clinfo", { env = env })
    assert.matches("Device 0: ", listed)
    assert.same({
      "the driver in ./absent.icd does not load: libabsent.so: cannot open shared object file: "
        .. "No such file or directory",
      "./blank.icd names no library",
      "./other.icd names libm.so.6, which is no OpenCL driver",
    }, { listed:gsub(folder.path:gsub("%p", "%%%0"), "."):match(("\nUnavailable: ([^\n]*)"):rep(3) .. "\n$") })
    command.fails(3, command.run(command.DOUBLE, "-p absent", { env = env }), "absent.icd does not load")

    env.POCL_DEVICES = "nothing"
    local result = command.run("", "--clinfo", { env = env })
    assert.equal(3, result.status)
    assert.matches("Unavailable: [^\n]*Portable Computing Language, has no device; check POCL_DEVICES", result.stdout)
  end)
end)

describe("--quiet", function()
  it("leaves out the values, and nothing else", function()
    local stdout, stderr = command.output(command.DOUBLE, "--quiet --profiling")
    assert.equal("", stdout)
    assert.matches("Kernel execution time", stderr)

    local arg = command.record(command.DOUBLE, "-q").args[1]
    assert.is_nil(arg.values)
    assert.equal(command.record(command.DOUBLE).args[1].digest, arg.digest)
    command.fails(1, command.run(command.DOUBLE, "-q -s 4"), "OUT_OF_BOUNDS")
    command.fails(2, command.run(command.DOUBLE, "-q -b"), "--binary or --quiet")
  end)
end)

describe("a search's file that is named .csv", function()
  local SOURCE = { ["k.cl"] = '#if tag == 3\n#error no, "never"\n#endif\n' .. command.DOUBLE }
  local TUNE = "tune k.cl -g 8,2 -l 4,1 --arg a=zeros:8 --runs 2 --leaders 0 --no-check-winner -j 1 --format json "
    .. "--param N=-1 "

  local function tune(folder, flags) return core.json_decode((folder:output(TUNE .. flags))) end

  it("is CSV with a column for each parameter, and resumes after a torn line", function()
    local folder <close> = batch.folder(SOURCE)
    local first = tune(folder, "--param tag=1,3 -o t.csv")
    local text = folder:read("t.csv")
    assert.matches("^N,param:tag,gsize,lsize,outcome,kernel_time_ns,message,", text)
    assert.matches("\n%-1,1,8x2,4x1,PASS,%d+,,%d+ %d+,", text)
    assert.matches('\n%-1,3,,,PROGRAM_COMPILATION_FAILURE,,"[^\n]*no, ""never""', text)

    folder:write("t.csv", text .. "-1,2,8x")
    local again = tune(folder, "--param tag=1,3 -o t.csv --resume")
    assert.equal(2, again.resumed)
    assert.same(first.variants, again.variants)
    assert.equal(text, folder:read("t.csv"))

    command.fails(2, folder:run(TUNE .. "-o t.csv --resume"), "other parameters")
    assert.equal(text, folder:read("t.csv"))
  end)

  it("is continued as JSON Lines where it holds those", function()
    local folder <close> = batch.folder(SOURCE)
    tune(folder, "--param tag=1 -o t.jsonl")
    folder:write("t.csv", folder:read("t.jsonl"))
    assert.equal(1, tune(folder, "--param tag=1,2 -o t.csv --resume").resumed)
    assert.same({ "PASS", "PASS" }, batch.lines(batch.decode(folder:read("t.csv")), "outcome"))
  end)
end)
