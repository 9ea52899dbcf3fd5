require "clsh"
local api = require "clsh.api"
local core = require "opencl.core"

-- Classes of opencl.core that users never hold.
local PRIVATE = { Source = true, Worker = true }

local function assert_none(what, names)
  table.sort(names)
  assert(#names == 0, what .. ": " .. table.concat(names, ", "))
end

describe("the reference", function()
  it("has every public module", function()
    for _, name in ipairs(api.MODULES) do assert.equal(require(name), api.topics()[name].module) end
  end)

  it("says what each function does, and gives the type of each parameter and field", function()
    local gaps = {}
    for _, topic in ipairs(api.topics()) do
      for _, member in ipairs(topic.type and {} or topic.members) do
        if member.params and member.doc == "" or not (member.params or member.type) then
          gaps[#gaps + 1] = member.title
        end
        for _, param in ipairs(member.params or {}) do
          if not param.type then gaps[#gaps + 1] = ("%s(%s)"):format(member.title, param.name) end
        end
      end
    end
    assert_none("undocumented", gaps)
  end)

  it("lists no member of a module that does not exist", function()
    local absent = {}
    for _, topic in ipairs(api.topics()) do
      for _, member in ipairs(topic.module and topic.members or {}) do
        if member.value == nil and member.name:match("^%a") then absent[#absent + 1] = member.title end
      end
    end
    assert_none("documented but absent", absent)
  end)

  it("lists exactly the methods and fields that each class has", function()
    local faults = {}
    for class, methods in pairs(core.classes) do
      local topic, actual = api.topics()[api.type_name(class)], {}
      for name, method in pairs(methods) do actual[name] = type(method) == "function" and "method" or nil end
      -- A Value has no table of fields, since those of its struct come first.
      for name in pairs(core.fields[class] or { type = true, value = true }) do actual[name] = "field" end
      if not topic and not PRIVATE[class] then faults[#faults + 1] = class .. " is out of reach" end
      for _, member in ipairs(topic and api.members(topic) or {}) do
        if member.name:match("^%a") and actual[member.name] ~= (member.params and "method" or "field") then
          faults[#faults + 1] = ("%s.%s is absent"):format(class, member.name)
        end
        actual[member.name] = nil
      end
      for name in pairs(topic and actual or {}) do
        faults[#faults + 1] = ("%s.%s is undocumented"):format(class, name)
      end
    end
    assert_none("mismatches", faults)
  end)
end)
