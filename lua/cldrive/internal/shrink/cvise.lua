-- Runs C-Vise on a source, and answers its questions in this process.
--
-- C-Vise asks a program whether each candidate is interesting. Starting cldrive and a driver for each would take most
-- of the time. So that program only passes the candidate's folder here, through the pipes of the shell that runs
-- C-Vise, and waits for the answer. The workers then stay warm.
local core = require "opencl.core"
local check = require "opencl.check"

local cvise = {}

local POLL_SECONDS = 0.1
local LAST_LOG_BYTES = 2000
local FILE = "kernel.cl"

-- The shell names its folder, waits until that has been filled, and removes it at the end. C-Vise gives paths to other
-- shells without quotes, so the folder's path must be absolute and need none.
local SHELL = [[
case $TMPDIR in [!/]* | *[!A-Za-z0-9_./+-]*) unset TMPDIR ;; esac
work=$(mktemp -d) || exit
exec 2>/dev/null
trap 'wait; rm -rf "$work"' EXIT
trap exit TERM
echo "$work"
read -r start && cd "$work" && mkdir tmp && chmod +x test.sh || exit
CLDRIVE_SHELL=$$ TMPDIR=$work/tmp CVISE_LIBCLC_INCLUDE_PATH=$work \
  cvise --n 1 --tidy --shaddap --skip-key-off --timeout 1000000 --pass-group-file passes.json test.sh kernel.cl \
  </dev/null >log 2>&1 &
wait $!
echo "ended $?"
read -r stop
]]

-- If cldrive has gone, as after Ctrl-C, this ends the shell's own process group, to which C-Vise belongs.
local TEST = [[
#!/bin/sh
trap '' PIPE
pwd >/proc/$CLDRIVE_SHELL/fd/1 && read -r status </proc/$CLDRIVE_SHELL/fd/0 || kill 0
exit $status
]]

---Passes of C-Vise. Each entry is a pass, and the arguments with which it runs.
---@alias cldrive.Passes string[]

-- C-Vise's own list for OpenCL has three times as many passes, and repeats them all until none helps. Each try costs a
-- build here. So the passes are in stages, from those that remove the most in one try to those that remove the least.
---@type cldrive.Passes[]
cvise.STAGES = {
  { "comments", "unifdef", "lines 0", "clangbinarysearch remove-unused-function", "lines 1 2 10",
    "balanced curly2 curly3 curly-only", "ternary b c", "indent regular", "lines None" },
  { "clex define", "clang callexpr-to-value simplify-if simplify-comma-expr return-void simple-inliner",
    "balanced curly-only", "clang copy-propagation remove-unused-field replace-simple-typedef",
    "balanced parens-to-zero", "clang remove-unused-function", "clangbinarysearch remove-unused-var", "lines 10" },
  { "clex rm-toks-2 rm-toks-3 rm-toks-4 rm-toks-5 rm-toks-6 rm-toks-1", "balanced parens-only" },
}

---The passes that lay the result out for a reader.
---@type cldrive.Passes
cvise.LAYOUT = { "clang combine-local-var", "indent final" }

-- Each pass costs C-Vise several processes, so these are left out unless the source has their pattern.
local NEEDS = { comments = "/[/*]", unifdef = "#", define = "#", ternary = "%?", curly3 = "=%s*{",
  ["simplify-if"] = "%f[%w]if%f[%W]", ["return-void"] = "return", ["remove-unused-field"] = "struct",
  ["replace-simple-typedef"] = "typedef" }

---@param passes cldrive.Passes
---@param text string
local function passes_json(passes, text)
  local list = {}
  local function add(pass, argument)
    if text:find(NEEDS[pass] or NEEDS[argument] or "") then table.insert(list, { pass = pass, arg = argument }) end
  end

  for _, entry in ipairs(passes) do
    local pass, arguments = entry:match("^(%S+)(.*)")
    if arguments == "" then add(pass) end
    for argument in arguments:gmatch("%S+") do add(pass, argument) end
  end
  return ('{"first": %s, "main": [], "last": []}'):format(core.json_encode(list))
end

---C-Vise parses OpenCL C with libclc's header, which few machines have. This declares the part that its passes need.
local function clc_header()
  local lines = { "typedef unsigned char uchar; typedef unsigned short ushort; typedef unsigned int uint;",
    "typedef unsigned long ulong; typedef __SIZE_TYPE__ size_t;",
    "enum { CLK_LOCAL_MEM_FENCE = 1, CLK_GLOBAL_MEM_FENCE }; void barrier(uint);" }
  for scalar in ("char uchar short ushort int uint long ulong float double"):gmatch("%S+") do
    for _, lanes in ipairs { 2, 3, 4, 8, 16 } do
      local name = scalar .. lanes
      table.insert(lines, ("typedef %s %s __attribute__((ext_vector_type(%d)));"):format(scalar, name, lanes))
    end
  end
  for name in ("global_id local_id group_id global_size local_size num_groups"):gmatch("%S+") do
    table.insert(lines, ("size_t get_%s(uint);"):format(name))
  end
  return table.concat(lines, "\n") .. "\n"
end

---Raises unless C-Vise is installed.
function cvise.check_installed()
  for folder in (core.getenv("PATH") or ""):gmatch("[^:]+") do
    if core.file_info(folder .. "/cvise") then return end
  end
  check.fail("unsupported", "shrinking needs C-Vise, and there is no cvise on PATH; install it (on Debian: cvise)")
end

---Returns a function that gives the shell's next line, or nil once `on_tick` has returned true.
local function line_reader(shell, on_tick)
  local pending = ""
  return function()
    while not on_tick() do
      local line, rest = pending:match("^([^\n]*)\n(.*)")
      if line then
        pending = rest
        return line
      end
      local text = shell:read(POLL_SECONDS)
      if not text then check.fail("io", "cannot run C-Vise in a temporary folder; check TMPDIR") end
      pending = pending .. text
    end
    return nil
  end
end

-- C-Vise reads its file as UTF-8. Other bytes can only be in comments and strings.
local function as_utf8(text)
  if utf8.len(text) then return text end
  return (text:gsub("[\128-\255]", "_"))
end

---Runs each of some passes once. C-Vise goes on from each candidate that is interesting, which may be a longer one.
---@param text string It must be interesting.
---@param passes cldrive.Passes
---@param is_interesting fun(candidate: string): boolean
---@param on_tick fun(): boolean? Is called several times a second, and stops the reduction by returning true.
function cvise.reduce(text, passes, is_interesting, on_tick)
  local shell <close> = core.start_shell(SHELL)
  local next_line = line_reader(shell, on_tick)
  local work = next_line()
  if not work then return end

  core.make_folder(work .. "/clc")
  core.write_file(work .. "/clc/clc.h", clc_header())
  core.write_file(work .. "/passes.json", passes_json(passes, text))
  core.write_file(work .. "/test.sh", TEST)
  core.write_file(work .. "/" .. FILE, as_utf8(text))
  shell:write("start\n")

  for line in next_line do
    if line:find("^ended ") then
      local log = core.read_file(work .. "/log")
      if log:find("= done =", 1, true) then return end
      check.fail("io", "C-Vise has stopped early, and said:\n%s", log:sub(-LAST_LOG_BYTES))
    end
    shell:write(is_interesting(core.read_file(line .. "/" .. FILE)) and "0\n" or "1\n")
  end
end

return cvise
