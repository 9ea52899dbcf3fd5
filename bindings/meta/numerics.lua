---@meta

---@class opencl.core
local core = {}

---Multiplies stacks of matrices with CLBlast. Each stack is given as three values: its buffer, whether its matrices
---are stored column by column, and whether one matrix serves for all.
---@param queue opencl.CommandQueue
---@param product opencl.Buffer
---@param count integer
---@param rows integer
---@param inner integer
---@param columns integer
---@param ... opencl.Buffer|boolean The two stacks.
function core.matmul(queue, product, count, rows, inner, columns, ...) end

---Transforms each run of `length` complex numbers in place, with clFFT. The inverse is not divided by the length.
---@param queue opencl.CommandQueue
---@param buffer opencl.Buffer
---@param length integer A product of 2, 3, 5 and 7.
---@param inverse boolean
function core.fft(queue, buffer, length, inverse) end

---Whether `core.fft` takes that length.
---@param length integer
---@return boolean
function core.fft_takes_length(length) end
