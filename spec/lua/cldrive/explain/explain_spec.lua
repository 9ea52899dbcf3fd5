-- `cldrive explain`, as a user runs it. spec/lib/checks/counts_spec.lua tests the counting itself.
local command = require "spec.support.command"
local core = require "opencl.core"
local support = require "spec.support"

local CLIP = [[
kernel void clip(global const float *in, global float *out, int n) {
  int i = get_global_id(0);
  if (i >= n)
    return;
  float x = in[4 * i];
  if (x < 0)
    x = 0;
  out[i] = 2 * x + in[i / 2];
}
]]
local CLIP_FLAGS = "-s 64 -g 16 -l 8 --arg n=12"

local function explain(source, flags, options) return command.run(source, "explain " .. flags, options) end

local function explained(source, flags, options)
  return core.json_decode((command.output(source, "explain --format json " .. flags, options)))
end

local function listing_of(report) return report:match("\n\n([^\n]* |\n.*)") end

describe("cldrive explain", function()
  it("shows what each line did, and marks the lines and branches that never ran", function()
    local report = command.output(CLIP, "explain " .. CLIP_FLAGS)
    assert.matches("^clip on [^\n]*, global size 16, local size 8\n\nTime +[%d.]+ %S*s %(the plain build, median of 5",
      report)
    assert.matches("96 B read, 48 B written\nArithmetic [^\n]*24 flops\nReached +6 of 7 lines, 3 of 4 branches\n",
      report)
    assert.equal([[
             global   global                   |
line   runs    read  written     stride  flops |
                                               | // <stdin>
   1                                           | kernel void clip(global const float *in, global float *out, int n) {
   2     16                                    |   int i = get_global_id(0);
   3     16                                    |   if (i >= n)
   4      4                                    |     return;
   5     12      48                  16        |   float x = in[4 * i];
   6     12                                    |   if (x < 0)
                                               |   ^ the condition of this if was never true
   7  never                                    |     x = 0;
   8     12      48       48  4, varies     24 |   out[i] = 2 * x + in[i / 2];
   9                                           | }
]], listing_of(report))
  end)

  it("gives the closed forms of the example's matrix product", function()
    local n, tile = 16, 4
    local record = explained(nil, ("examples/matmul.cl -D TILE=%d -s %d -g %d,%d -l %d,%d --arg n=%d,%d,%d"):format(
      tile, n * n, n, n, tile, tile, n, n, n))
    local counts, steps = record.counts, n * n * n
    assert.same({ 8 * steps // tile, 4 * n * n, 8 * steps, 8 * steps // tile, 2 * steps, 2 * steps // tile, 0 },
      { counts.global_read_bytes, counts.global_written_bytes, counts.local_read_bytes, counts.local_written_bytes,
        counts.flops, counts.barriers, counts.atomics })
    assert.same({ "PASS", 5, 5 }, { record.outcome, #record.kernel_ns, record.performance.runs })
  end)

  it("counts flops by the manual's rule, and constant and image bytes apart", function()
    local record = explained([[
      kernel void k(global float4 *v, constant float *c, read_only image2d_t image) { float4 a = *v, b;
        b = a * a - c[1];
        b = mad(a, a, b);
        b = mix(a, b, 0.5f);
        b.x = dot(a, b);
        b = cross(a, b);
        b = sqrt(b);
        b = clamp(fabs(-b), min(a, b), 2 * 3.0f) + convert_float4(convert_int4(a) * 2);
        *v = read_imagef(image, (int2)(0, 0)) / b; }]], "-g 1")

    local flops = {}
    for position, line in ipairs(record.counts.lines) do flops[position] = line.flops end
    assert.same({ 0, 8, 8, 12, 7, 9, 4, 4, 4 }, flops)
    assert.same({ 16, 4, 16 },
      { record.counts.global_read_bytes, record.counts.constant_read_bytes, record.counts.image_read_bytes })
  end)

  it("shows the lines that #line and includes name, from files as people save them", function()
    local folder <close> = support.folder()
    folder:write("h.h", "/* caf\xe9\r\n #9 */ int twice(int x) {\r\n\treturn 2 * x; }\r\n")
    folder:write("a b.cl", '\u{feff}#include "h.h"\r\nkernel void k(global int *a) {\r\n#line 100\r\n'
      .. 'int x = twice(1);\r\n#line 7 "made.in"\r\n*a = x; }\r\n')
    local report = command.output(nil, { "explain", "a b.cl", "-g", "1", "--lcov", "k.info" }, { cwd = folder.path })
    assert.matches("\n 100 +1 +| int x = twice%(1%);\n", report)
    assert.matches("// h.h\n.*\n +3 +1 +|         return 2 %* x; }\n", report)
    assert.matches("// made.in\n +7 +1 +4 | %*a = x; }\n", report)

    local result = support.run({ "genhtml", "k.info", "-o", "html" }, { cwd = folder.path })
    assert.matches("lines%.*: 100.0%% %(3 of 3 lines%)", result.stdout, nil, nil, result.stderr)
    assert.equal(("\n"):rep(6) .. "*a = x; }\n", support.read(folder.path .. "/k.info.2.cl"))
  end)

  it("shows the source whatever its file's name, and past a #line that is skipped", function()
    local folder <close> = support.folder()
    folder:write("caf\xe9??-.cl", "#if 0\n#line 50\n#endif\nkernel void k(global int *a) {\n*a = 1; }\n")
    local report = command.output(nil, { "explain", "caf\xe9??-.cl", "-g", "1" }, { cwd = folder.path })
    assert.matches("\n +5 +1 +4 | %*a = 1; }\n", report)
  end)

  it("writes coverage that genhtml reads, and the binary", function()
    local folder <close> = support.folder()
    folder:write("clip.cl", CLIP)
    local summary = command.output(nil, "explain clip.cl -q --lcov clip.info --emit-binary clip.bin " .. CLIP_FLAGS,
      { cwd = folder.path })
    assert.not_matches("|", summary)
    assert.is_true(#support.read(folder.path .. "/clip.bin") > 100)
    assert.matches("/clip.cl\nBRDA:3,0,0,4\nBRDA:3,0,1,12\nBRDA:6,0,0,0\nBRDA:6,0,1,12\n.*\nDA:7,0\n",
      support.read(folder.path .. "/clip.info"))

    local result = support.run({ "genhtml", "--branch-coverage", "clip.info", "-o", "html" }, { cwd = folder.path })
    assert.equal(0, result.status, result.stderr)
    assert.matches("%(6 of 7 lines%).*%(3 of 4 branches%)", result.stdout)
  end)

  it("takes a record, with its sizes and inputs", function()
    local folder <close> = support.folder()
    local clip = command.output(CLIP, "--format json " .. CLIP_FLAGS)
    local path = folder:write("records.jsonl", command.output(command.DOUBLE, "--format json") .. clip)
    assert.equal(4 * 12, explained(nil, path .. " -k clip").counts.global_written_bytes)
    assert.equal(4 * 5, explained(nil, path .. " -k clip --arg n=5").counts.global_written_bytes)
  end)

  it("reports a fault as a run does, and refuses what it cannot do before it runs", function()
    command.fails(1, explain(CLIP, "-s 8 -g 8 --arg n=8"), "OUT_OF_BOUNDS", "<stdin>:5")
    command.fails(2, explain(CLIP, "--sanitize"), "--check-races")
    command.fails(2, explain(CLIP, "--lcov no/such/folder.info"), "there is no folder")

    local folder <close> = support.folder()
    local path = folder:write("clip.cl", CLIP)
    command.fails(2, explain(nil, ("%s --lcov %s"):format(path, path)), "would overwrite the source")
    assert.equal(CLIP, support.read(path))
  end)
end)

describe("cldrive batch --counts", function()
  it("puts the counts in each record, and in columns of CSV, which resumes", function()
    local folder <close> = support.folder()
    folder:write("clip.cl", CLIP)
    folder:write("wild.cl", "kernel void wild(global int *a) { a[-1] = 1; }")
    local flags, options = "batch clip.cl wild.cl -j 1 --counts " .. CLIP_FLAGS, { cwd = folder.path }

    local record = core.json_decode(command.output(nil, flags, options):match("[^\n]*"))
    assert.same({ 96, 24, 3, 7 },
      { record.counts.global_read_bytes, record.counts.flops, record.counts.branches_taken, #record.counts.lines })

    command.output(nil, flags .. " -o out.csv", options)
    local csv = support.read(folder.path .. "/out.csv")
    assert.matches("^instance,[^\n]*,global_read_bytes,global_written_bytes,[^\n]*,blocks,blocks_run\n"
      .. "[^\n]*,PASS,[^\n]*,96,48,0,0,0,0,0,24,0,0,4,3,%d+,%d+\n"
      .. "[^\n]*,OUT_OF_BOUNDS,[^\n]*,,,,,,,,,,,,,,\n$", csv)

    command.output(nil, flags .. " -o out.csv --resume", options)
    command.fails(2, command.run(nil, "batch clip.cl -o out.csv --resume", options), "out.csv")
    assert.equal(csv, support.read(folder.path .. "/out.csv"))
  end)
end)
