-- usage: clsh fit_measure.lua FILE [FLAG...]
-- Fits each kernel of a file through the command, checks the result by other means, and prints a
-- line of JSON for it. fit_table.lua adds these up.
local core = require "opencl.core"
local support = require "spec.support"

local file, extra = arg[1], { table.unpack(arg, 2) }
local OCLGRIND = { OCL_ICD_VENDORS = support.build .. "/icd/oclgrind" }
local DEFAULT_COUNT = 64

local function cldrive(flags, ...)
  local words = { support.build .. "/bin/cldrive", file, ... }
  return support.run(table.move(flags, 1, #flags, #words + 1, words), { timeout = 1200 })
end

local function first_line(text) return text:match("[^\n]+") or "" end

-- Compiles the emitted C and runs it on Oclgrind. Returns what went wrong, if anything did.
local function fault_on_oclgrind(name, flags, no_opts)
  local folder <close> = support.folder()
  local emitted = cldrive(flags, "-k", name, "--emit-c", no_opts)
  local program = folder.path .. "/run"
  local compiled = support.run { "cc", folder:write("run.c", emitted.stdout), "-o", program, "-lOpenCL" }
  if emitted.status ~= 0 or compiled.status ~= 0 then return first_line(emitted.stderr .. compiled.stderr) end
  local log = folder:write("log", "")
  local run = support.run({ "env", "OCLGRIND_LOG=" .. log, program, "-p", "0", "-d", "0" },
    { env = OCLGRIND, timeout = 1200 })
  -- Oclgrind lacks some of the intrinsics that its own optimizer makes.
  if not no_opts and run.stderr:find("Undefined external function: llvm") then
    return fault_on_oclgrind(name, flags, "--no-opts")
  end
  if support.read(log):find("%S") then return "on Oclgrind: " .. first_line(support.read(log)) end
  return run.status ~= 0 and ("on Oclgrind: status %d: %s"):format(run.status, first_line(run.stderr)) or nil
end

-- The name of an enlarged buffer that the kernel does not overrun at half its size.
local function slack_buffer(name, flags, plan)
  for _, recipe in ipairs(plan.args) do
    if (recipe.kind == "buffer" or recipe.kind == "local") and recipe.count > DEFAULT_COUNT then
      local halved = {}
      for i, word in ipairs(flags) do
        local own = word:sub(1, #recipe.name + 1) == recipe.name .. "="
        local count = (recipe.kind == "local" and "(=)" or "(:)") .. recipe.count
        halved[i] = own and word:gsub(count, "%1" .. recipe.count // 2, 1) or word
      end
      halved[#halved + 1] = recipe.kind == "local" and "--sanitize" or nil
      if not cldrive(halved, "-k", name, "--format", "json").stdout:find('"OUT_OF_BOUNDS"') then return recipe.name end
    end
  end
end

local function measure(name)
  local result = cldrive(extra, "-k", name, "--fit", "--format", "json")
  local row = { file = file:match("[^/]*$"), kernel = name }
  local ok, record = pcall(core.json_decode, result.stdout)
  row.flags = result.stderr:match("fitted: ([^\n]*)")
  if ok and record.outcome == "PROGRAM_COMPILATION_FAILURE" then return nil end
  if not ok or record.outcome ~= "PASS" or not row.flags then
    row.fault = first_line(result.stderr):gsub("^%[cldrive%] ", "")
    return row
  end
  local flags = {}
  for word in row.flags:gmatch("%S+") do flags[#flags + 1] = word end
  row.items, row.changed = record.gsize[1] * record.gsize[2] * record.gsize[3], 0
  for _, argument in ipairs(record.args) do row.changed = row.changed + (argument.changed or 0) end
  row.fault, row.slack = fault_on_oclgrind(name, flags), slack_buffer(name, flags, record.plan)
  return row
end

for name in cldrive({}, "--signature").stdout:gmatch("([%w_]+)%([^\n]*") do
  local row = measure(name)
  if not row then break end
  print(core.json_encode(row))
end
