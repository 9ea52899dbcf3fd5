local cl = require "opencl"
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local nd = require "opencl.ndarray"
local support = require "spec.support"
require "opencl.assertions"

-- Asserts that an assertion fails, with that text in its message.
local function fails(fragment, assertion, ...)
  local ok, message = pcall(assertion, ...)
  assert.is_false(ok)
  assert.matches(fragment, tostring(message), 1, true)
end

local function equal(...) assert.array_equal(...) end
local function near(...) assert.array_near(...) end

describe("assert.array_equal", function()
  it("takes a list, a number or another array as what is expected", function()
    equal({ 0.1, 0 / 0 }, cl.array("float", { 0.1, 0 / 0 }))
    equal(7, cl.array("int2", { 7, 7, 7, 7 }))
    equal(cl.array("double", { 0.1, 2 }), cl.array("float2", { 0.1, 2 }))
    assert.is_not.array_equal({ 1, 2 }, cl.array("int", { 1, 3 }))
  end)

  it("names the first element that differs, and how many do", function()
    local actual = cl.array("int", { 1, 2, 3, 4 })
    fails("element 2 is 2, but 5 was expected; 2 of 4 elements differ, by 6 at most", equal, { 1, 5, 9, 4 }, actual)
    fails("element 2 is [3 4], but [3 5] was expected", equal, { { 1, 2 }, { 3, 5 } }, actual:as "int2")
    fails("there are 4 elements, but 2 were expected", equal, { 1, 2 }, actual)
    fails("after the blur", equal, 0, actual, "after the blur")
    fails("but they agree", function() assert.is_not.array_equal(actual, actual) end)
  end)

  it("never passes on a mistake in its arguments, not even when negated", function()
    local actual = cl.array("int", { 1 })
    fails("the actual value, which comes second, must be", function() assert.is_not.array_equal(actual, { 2 }) end)
    fails("use array_near", equal, { 1 }, actual, { atol = 1 })
    fails("1.5", equal, { 1.5 }, actual)
  end)

  it("reads device memory after the commands of every queue", function()
    local context = cl.create_some_context()
    local queue, buffer = context:create_command_queue(), context:create_buffer("int", 1 << 20)
    for value = 1, 8 do queue:enqueue_fill_buffer(buffer, value) end
    equal(8, buffer)
    equal({ 1, 2, 3, 4 }, context:create_image({ "rgba", "unsigned_int8" }, { width = 1 }, { data = { 1, 2, 3, 4 } }))
  end)

  it("compares the shapes of ndarrays too", function()
    local matrix = nd.array { { 1, 2, 3 }, { 4, 5, 6 } }
    equal({ { 1, 2, 3 }, { 4, 5, 6 } }, matrix)
    fails("the shape is { 2, 3 }, but { 3, 2 } was expected", equal, { { 1, 2 }, { 3, 4 }, { 5, 6 } }, matrix)
  end)
end)

describe("assert.array_near", function()
  it("takes the tolerances of compare", function()
    local third = cl.array("float", { 1 / 3 })
    near({ 0.333 }, third, { rtol = 1e-2 })
    near({ 0.333 }, third, { atol = 1e-3 })
    near({ 0.3333334 }, third, { ulp = 2 })
    fails("element 1 is 0.33333334, but 0.333 was expected", near, { 0.333 }, third, { rtol = 1e-4 })
    fails("unknown option 'tol'", near, { 0.333 }, third, { tol = 1 })
    fails("the tolerances", near, { 0.333 }, third)
  end)
end)

describe("the example of a spec", function()
  local function junit(source)
    local folder <close> = support.folder()
    folder:write("pipeline_spec.lua", source)
    local script = '"$0" "$(command -v busted)" --output junit pipeline_spec.lua'
    local env = { OCL_ICD_VENDORS = core.real_path(support.build .. "/icd/" .. drivers.quick) }
    return support.run({ "sh", "-c", script, core.real_path(support.build .. "/bin/clsh") },
      { cwd = folder.path, env = env })
  end

  it("reports a wrong kernel in JUnit's format", function()
    local result = junit((support.read("examples/testing/pipeline_spec.lua"):gsub("/= total", "*= total")))
    assert.equal(1, result.status, result.stderr)
    assert.matches("<testsuites [^>]*tests=.2.", result.stdout)
    assert.matches("<failure.*element 1 is 14, but 0.071428575 was expected", result.stdout)
  end)
end)
