local check = require "opencl.check"
local fields = require "cldrive.internal.option_fields"
local options = require "cldrive.internal.options"

describe("a new option whose row says nothing about resuming", function()
  local rows = options.join(options.run, { { name = "novel", kind = "integer", default = 0 } })
  local function compared(given) return options.for_resume(rows, options.resolve(rows, given)) end

  it("is compared on resuming", function()
    assert.equal(4, compared({ novel = 4 }).novel)
  end)

  it("leaves stored results valid while it has its default", function()
    assert.same({ seed = 0, guard = true }, compared { novel = 0 })
  end)
end)

describe("the options of a run", function()
  local everything = {}
  for _, row in ipairs(options.run) do everything[row.name] = "given" end

  it("that a record keeps are those of format 1, and those for checks", function()
    assert.same({ "atol", "check", "check_bounds", "check_races", "clsmith", "counts", "driver", "expect", "guard",
      "max_iterations", "rtol", "runs", "sanitize", "timeout", "ulp" },
      check.keys(options.for_record(everything, true)))
    assert.same({ "args", "atol", "check", "check_bounds", "check_races", "clsmith", "counts", "driver", "expect",
      "fit", "generator", "gsize", "guard", "lsize", "max_iterations", "offset", "rtol", "runs", "sanitize",
      "scalar_val", "size", "timeout", "ulp" },
      check.keys(options.for_record(everything, false)))
  end)
end)

describe("the annotation of an option", function()
  local function field(class, name) return options.find(fields[class], name) end

  it("has its type, help, default and flag from its row", function()
    assert.same({ name = "devtype", optional = true, type = '"all"|"cpu"|"gpu"',
      doc = 'The type of device. The default is `"all"`. (`--devtype`)' }, field("cldrive.RunOptions", "devtype"))
    assert.matches("^If false, do not look", field("cldrive.DriveOptions", "guard").doc)
  end)

  it("is repeated in a subclass only where that changes the option", function()
    assert.equal("integer|integer[]", field("cldrive.BatchOptions", "size").type)
    assert.has_error(function() field("cldrive.BatchOptions", "seed") end)
  end)
end)
