---@meta

-- Gaussian process regression, for the guided search. bindings/model/gaussian_process.h defines the process.

---@class opencl.core
local core = {}

---How well a process explains some scores, as the logarithm of their likelihood, apart from a constant.
---@param weights number[] One for each feature.
---@param noise number The variance of a score's error, as a fraction of that of the process.
---@param points string The features of up to 256 points, as packed floats.
---@param scores number[] Those of the first points. The other points are still being measured.
---@return number
function core.log_likelihood(weights, noise, points, scores) end

---For each candidate, the mean amount by which its score will exceed its target, where falling short counts as 0.
---@param weights number[]
---@param noise number
---@param points string
---@param scores number[]
---@param candidates string Packed as the points are.
---@param targets number[] One for each candidate.
---@return number[]
function core.expected_improvements(weights, noise, points, scores, candidates, targets) end

return core
