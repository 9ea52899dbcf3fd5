-- The tags by which `--resume` recognizes the records of a search:
--
--   VARIANT-CONTENT-BASELINE_PLAN-BASELINE_OUTPUTS[-GROUP[-OTHER_GROUP]]
--
-- VARIANT says which variant it is, of which kernel and on which device. CONTENT covers the source and the options.
-- The next two describe the baseline, whose inputs the variant got. GROUP is the same for variants whose outputs agree
-- (see majority.lua). Records of earlier releases have none, and nor have those of variants that gave no outputs.
-- A mismatch was found by comparing with the baseline's group, or else with OTHER_GROUP. Where the functions here take
-- or return a group, that text includes OTHER_GROUP.
local check = require "opencl.check"
local fingerprint = require "cldrive.internal.jobs.fingerprint"

local tags = {}

-- The GROUP of a variant that is wrong whatever the other variants do.
tags.NO_GROUP = "none"

local PATTERN = "^((%x+)%-(%x+)%-(%x+)%-(%x+))%-?([%w-]*)$"

---@class cldrive.TagDigests The digests that are the same for all the variants of a search.
---@field kernel string
---@field content string
---@field baseline_plan string
---@field baseline_outputs string

---@class cldrive.Tags
---@field space cldrive.Space
---@field digests cldrive.TagDigests
local Tags = {}
Tags.__index = Tags

function Tags:variant_digest(index)
  local point, sizes = self.space:point(index), {}
  for name, size_of in pairs(point.sizes) do
    -- A variant whose size is invalid gets a record too, and so needs a digest.
    local ok, size = pcall(size_of, point.params)
    if not ok then check.raise_if_interrupted(size) end
    sizes[name] = ok and size or {}
  end
  return fingerprint.of { self.digests.kernel, point.params, sizes }
end

---@param index integer
---@param group string?
---@return string
function Tags:format(index, group)
  local digests = self.digests
  return table.concat(
    { self:variant_digest(index), digests.content, digests.baseline_plan, digests.baseline_outputs, group }, "-")
end

---Returns a tag with another group.
---@param tag string
---@param group string?
---@return string
function tags.with_group(tag, group) return table.concat({ tag:match(PATTERN) or tag, group }, "-") end

---Finds the variant that a stored record is of.
---@param record { tag: string, params?: table }
---@param accepts fun(index: integer): any Whether a combination is one of those that are looked for.
---@return integer? index Nil if it is none of those.
---@return boolean? is_current False if the source, the options or the baseline have changed since.
---@return string? group
function Tags:read(record, accepts)
  local _, variant, content, baseline_plan, baseline_outputs, group = record.tag:match(PATTERN)
  local first = variant and type(record.params) == "table" and self.space:index_of(record.params)
  if not first then return nil end

  -- The baseline counts as unchanged if it has the same outputs. It also does if it is the same launch, since the
  -- outputs of one launch may vary within the tolerance.
  local digests = self.digests
  local has_same_baseline = baseline_plan == digests.baseline_plan or baseline_outputs == digests.baseline_outputs

  for index = first, first + #self.space.sizes - 1 do
    if accepts(index) and self:variant_digest(index) == variant then
      return index, content == digests.content and has_same_baseline, group ~= "" and group or nil
    end
  end
  return nil
end

---@param space cldrive.Space
---@param digests cldrive.TagDigests
---@return cldrive.Tags
function tags.create(space, digests) return setmetatable({ space = space, digests = digests }, Tags) end

return tags
