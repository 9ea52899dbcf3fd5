-- usage: clsh spec/conformance/summary.lua RESULTS
-- Counts what run.lua printed. Fails on any failure that is not known, or on too few passes.
local LEAST_PASSES = 1247

-- By file and test.
local DIVISION = "piglit expects nan for 4 / 0, and its own comparison lets inf pass"
local KNOWN = {
  ["fdiv-modifiers-f32.cl: fdiv 4.0, y"] = DIVISION,
  ["fdiv-modifiers-f64.cl: fdiv 4.0, y"] = DIVISION,
}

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
os.exit(unknown == 0 and tests.PASS >= LEAST_PASSES)
