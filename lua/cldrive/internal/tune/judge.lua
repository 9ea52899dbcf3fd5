-- Gives the variants of a kernel their outcomes, `PASS` or `MISMATCH`, and says in the result how that was decided.
--
-- A record is written when its variant has run, with the outcome that the majority gives it so far. If another group
-- is the largest in the end, the outcomes are revised.
local check = require "opencl.check"
local jobs = require "cldrive.internal.jobs.job"
local majorities = require "cldrive.internal.tune.majority"
local outputs = require "cldrive.internal.tune.outputs"
local paired_run = require "cldrive.internal.compare.paired_run"
local tags = require "cldrive.internal.tune.tags"

local judge = {}

---@class cldrive.Judge
---@field search cldrive.Search
---@field majority cldrive.Majority
---@field read_outputs cldrive.ReadOutputs
---@field run_again fun(index: integer): cldrive.Record
---@field compared_with table<integer, string> By index: the id of the leader when each variant got its outcome.
local Judge = {}
Judge.__index = Judge

local function reject(record, mismatches)
  record.outcome, record.message, record.mismatches = "MISMATCH", mismatches[1].message, mismatches
end

---Returns the outputs of a variant that ran to its end. If `verify` rejects them, it makes the record a `MISMATCH`.
---@param record cldrive.Record
---@return cldrive.Outputs?
function Judge:outputs_of(record)
  -- `verify` has worked for the baseline, so any error is about this variant's outputs.
  return (outputs.read_or_reject(self.read_outputs, record))
end

---Counts a variant that has run to its end, and makes its record a `MISMATCH` unless it is right so far.
---@param index integer
---@param record cldrive.Record
---@return string group For its tag.
function Judge:vote(index, record)
  local found = self:outputs_of(record)
  if not found then return tags.NO_GROUP end

  local _, mismatches = self.majority:vote(index, found, record)
  if mismatches[1] then reject(record, mismatches) end
  self.compared_with[index] = self.majority.leader.id
  return self:group_for_tag(index)
end

---Makes the record of a later run a `MISMATCH` unless it is right.
---@param record cldrive.Record
function Judge:check_again(record)
  local found = record.outcome == "PASS" and self:outputs_of(record)
  local mismatches = found and self.majority:mismatches(found) or {}
  if mismatches[1] then reject(record, mismatches) end
end

---Returns the group of a record from an earlier release, which compared each variant with the baseline alone.
local function infer_group(index, record)
  if record.outcome == "PASS" then return majorities.FIRST_GROUP end
  if record.outcome ~= "MISMATCH" then return tags.NO_GROUP end

  -- A row of CSV has no digests, so nothing is known to agree with it.
  local ok, found = pcall(outputs.of_arguments, record)
  if ok then return found.digest end
  check.raise_if_interrupted(found)
  return ("%x"):format(index + 1)
end

---Counts a variant from the resumed file.
---@param index integer
---@param record table
---@param group string? From its tag.
function Judge:restore(index, record, group)
  group = group or infer_group(index, record)
  if group == tags.NO_GROUP or not self.search.times[index] then return end

  local id, other_id = group:match("^([^-]*)%-(.*)$")
  self.majority:restore(index, id or group, other_id)
  self.compared_with[index] = other_id or majorities.FIRST_GROUP

  -- Any other outcome of a variant that has a group comes from the check of the winner.
  local was_passed_over = record.outcome ~= "PASS" and record.outcome ~= "MISMATCH"
  if was_passed_over and not self.search.settings.check_winner then
    self.search:revise(index, { outcome = "PASS", message = "", group = group })
  end
end

---@return cldrive.Rerun
function Judge:rerun()
  return function(index)
    local record = self.run_again(index)
    local found = record.outcome == "PASS" and self:outputs_of(record)
    local copy = found and outputs.copy(found) or nil
    jobs.release_outputs(record)
    return copy, record
  end
end

---Call this when the resumed file has been read. If the baseline is not right, it runs a variant that is.
function Judge:finish_restoring() self.majority:fetch_outputs(self.majority.leader, self:rerun()) end

---Whether a variant agrees with those that are right so far.
---@param index integer
---@return boolean
function Judge:is_right(index) return self.majority.group_of[index] == self.majority.leader end

---Gives each variant its final outcome.
function Judge:settle()
  local majority, search = self.majority, self.search
  majority:settle(self:rerun())

  local mismatches_of = {}
  for index, group in pairs(majority.group_of) do
    local outcome = search.variants[index].outcome
    if group == majority.leader then
      if outcome == "MISMATCH" then search:revise(index, { outcome = "PASS", message = "", group = group.id }) end
    elseif outcome == "PASS" or (outcome == "MISMATCH" and self.compared_with[index] ~= majority.leader.id) then
      local mismatches = mismatches_of[group] or majority:mismatches(group.outputs)
      if not mismatches[1] then mismatches = majority:mismatches(nil) end
      mismatches_of[group] = mismatches
      search:revise(index, { outcome = "MISMATCH", message = mismatches[1].message, mismatches = mismatches,
        group = self:group_for_tag(index) })
    end
  end
end

---Returns a variant's group as tags.lua takes it. The variant must have been compared with the present leader.
---@param index integer
---@return string
function Judge:group_for_tag(index)
  local group, leader = self.majority.group_of[index], self.majority.leader
  if group == leader or leader.id == majorities.FIRST_GROUP then return group.id end
  return group.id .. "-" .. leader.id
end

---Says why agreeing with the results that count as right proves little, if that is so.
---@param reference cldrive.Record
---@return string?
function Judge:find_doubt(reference)
  local majority = self.majority
  if paired_run.changed_nothing(reference) then
    return "the reference changed no argument, so agreeing with it says little; try --fit or other inputs"
  end

  local not_finite = majority.leader.outputs and outputs.find_not_finite(majority.leader.outputs)
  if not_finite then
    return ("%s is mostly NaN or infinite in the reference, so agreeing with it says little; try other inputs, such "
      .. "as -i rand, or give --expect if that is right"):format(not_finite)
  end

  local settings = self.search.settings
  if majority.total == 1 and not majority.is_fixed and not settings.verify then
    return "only one variant gave results, so they were compared with no others"
  end
  return nil
end

---Returns the names of the arguments that a run has changed, but of which nothing was expected.
---@param record cldrive.Record
---@return string[]
local function unexpected_outputs(record)
  local expected, names = record.options.expect, {}
  for position, arg in ipairs(record.args) do
    local is_expected = expected[arg.name] or expected[tostring(position)]
    if (arg.changed or 0) > 0 and not is_expected then table.insert(names, arg.name) end
  end
  return names
end

---Says which results were not verified, where the variants are not compared with each other.
function Judge:note_unverified()
  local search = self.search
  if not search.settings.expect then return search:note("the results were not verified, because of --verify none") end

  local names = table.concat(unexpected_outputs(search.result.reference), ", ")
  if names ~= "" then search:note("the results in %s were not verified, as no --expect covers them", names) end
end

---Says in the result how the variants were verified, and warns where that proves little.
function Judge:report()
  local search, majority = self.search, self.majority
  local result, leader = search.result, majority.leader
  result.reference = leader.record or result.reference

  if not outputs.are_compared(search.settings) then
    result.verification = search.settings.expect and "expect" or "none"
    return self:note_unverified()
  end

  local doubt = self:find_doubt(result.reference)
  if doubt then search:note("%s", doubt) end

  if not majority.is_fixed and not majority:exists() then
    result.verification = "no majority"
    search:note("there is no majority: at most %d of %d variants agree, and those that passed may be wrong; "
      .. "choose a --reference, give --expect, or say with --verify, --rtol or --atol what must agree",
      leader.size, majority.total)
  elseif doubt then
    result.verification = "inconclusive"
    if leader.size < majority.total and not majority.is_fixed then
      search:note("the variants that differ from this majority may be the right ones; if so, choose one of them "
        .. "with --reference-param")
    end
  else
    result.verification = majority.is_fixed and "reference" or "majority"
  end
end

function Judge:__close() local _ <close> = self.majority end

---@param search cldrive.Search
---@param found cldrive.BaselineSearch Its baseline must have passed.
---@param read_outputs cldrive.ReadOutputs
---@param run_again fun(index: integer): cldrive.Record
---@return cldrive.Judge
function judge.create(search, found, read_outputs, run_again)
  return setmetatable({
    search = search,
    majority = majorities.create(found.outputs, found.record, found.index, search.settings),
    read_outputs = read_outputs,
    run_again = run_again,
    compared_with = {},
  }, Judge)
end

return judge
