-- usage: clsh spec/conformance/summary.lua RESULTS
-- Counts what run.lua printed. Fails on any failure that is not known, or on too few passes.
local least_passes = 1247

-- By file and test.
local DIVISION = "piglit expects nan for 4 / 0, and its own comparison lets inf pass"
local KNOWN = {
  ["fdiv-modifiers-f32.cl: fdiv 4.0, y"] = DIVISION,
  ["fdiv-modifiers-f64.cl: fdiv 4.0, y"] = DIVISION,
}

-- These leave their buffers, which Oclgrind reports too. So they fail where bounds are checked.
if os.getenv "CLOBJ_CHECK_BOUNDS" == "1" then
  for _, test in ipairs { "bswap.cl: v_bswap_v2u16", "clz-optimizations.cl: v_clz_u16",
    "clz-optimizations.cl: v_firstbit_u16", "constant-load.cl: constant load global write int" } do
    KNOWN[test] = "the test does leave its buffer"
    least_passes = least_passes - 1
  end
end

local tests, files, unknown = { PASS = 0, FAIL = 0, SKIP = 0 }, {}, 0
for line in io.lines(arg[1]) do
  local result, file, name = line:match("^(%u+)\t([^\t]*)\t([^\t]*)")
  if result then
    tests[result] = tests[result] + 1
    files[file] = files[file] ~= "FAIL" and result or "FAIL"
    local known = KNOWN[file .. ": " .. name]
    if result ~= "PASS" then print(line .. (known and " (known: " .. known .. ")" or "")) end
    if result == "FAIL" and not known then unknown = unknown + 1 end
  end
end

local counts = { PASS = 0, FAIL = 0, SKIP = 0 }
for _, result in pairs(files) do counts[result] = counts[result] + 1 end
print(("Files: %d pass, %d fail, %d are skipped. Tests: %d pass, %d fail (%d of them not known)."):format(
  counts.PASS, counts.FAIL, counts.SKIP, tests.PASS, tests.FAIL, unknown))
os.exit(unknown == 0 and tests.PASS >= least_passes)
