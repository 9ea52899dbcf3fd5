-- What the samplers of a kernel may be, as far as its source and its launch say.
local samplers = {}

---Each field is true if any of the samplers that are meant is so.
---@class cldrive.SamplerFacts
---@field is_linear? boolean
---@field is_normalized? boolean
---@field is_invalid? boolean It repeats the image, but its coordinates are not normalized.

---@class cldrive.Samplers
---@field any cldrive.SamplerFacts Of all those that the kernel may use.
---@field named table<string, cldrive.SamplerFacts> By the name of a variable or a parameter.
local Samplers = {}
Samplers.__index = Samplers

---@param facts cldrive.SamplerFacts It is changed.
---@param sampler { normalized: boolean, addressing: string, filter: string }
local function add_facts(facts, sampler)
  facts.is_linear = facts.is_linear or sampler.filter == "linear"
  facts.is_normalized = facts.is_normalized or sampler.normalized
  facts.is_invalid = facts.is_invalid or (sampler.addressing:find("repeat") ~= nil and not sampler.normalized)
end

---The sampler that a printed constant such as "1 | 4 | 32" stands for. The numbers are those of clang's header.
---@param constant string
---@return { normalized: boolean, addressing: string, filter: string }
local function decode(constant)
  local NORMALIZED, ADDRESSING, REPEAT, MIRRORED_REPEAT, LINEAR = 1, 0xe, 6, 8, 0x20
  local bits = 0
  for digits in constant:gmatch("%d+") do bits = bits | (math.tointeger(tonumber(digits)) or 0) end

  local repeats = bits & ADDRESSING == REPEAT or bits & ADDRESSING == MIRRORED_REPEAT
  return { normalized = bits & NORMALIZED ~= 0, addressing = repeats and "repeat" or "other",
    filter = bits & LINEAR ~= 0 and "linear" or "nearest" }
end

---@param name string
---@param sampler { normalized: boolean, addressing: string, filter: string }
function Samplers:add(name, sampler)
  self.named[name] = self.named[name] or {}
  add_facts(self.named[name], sampler)
  add_facts(self.any, sampler)
end

---What the sampler in a call may be. One that comes through a helper's parameter or a macro may be any of them.
---@param expression string
---@return cldrive.SamplerFacts
function Samplers:of(expression) return self.named[expression:match("^%s*(.-)%s*$")] or self.any end

---@param analysis cldrive.StaticAnalysis
---@param plan cldrive.Plan
---@return cldrive.Samplers
function samplers.find(analysis, plan)
  local self = setmetatable({ any = {}, named = {} }, Samplers)
  for _, recipe in ipairs(plan.args) do
    if recipe.sampler then self:add(recipe.name, recipe.sampler) end
  end

  local code = analysis:code_of(plan.kernel)
  if not analysis:is_valid() then
    self.any.is_linear = self.any.is_linear or code:find("CLK_FILTER_LINEAR", 1, true) ~= nil
    return self
  end

  -- A header may declare many samplers. Where a kernel uses one of them, its value is printed in place of its name.
  for name, constant in (analysis.printed --[[@as string]]):gmatch("sampler_t ([%w_]+) = ([^;,]*)") do
    if code:find(constant, 1, true) then self:add(name, decode(constant)) end
  end
  for constant in code:gmatch("read_image%l+%([^,]*, ([%d%s|()U]+),") do add_facts(self.any, decode(constant)) end
  return self
end

return samplers
