-- Runs the samples of the manual: each ```lua and ```sh block, and each ```c block with a main().
-- A ```text block right after one is its exact output.
local core = require "opencl.core"
local drivers = require "spec.support.drivers"
local support = require "spec.support"

local root, build = core.real_path("."), core.real_path(support.build)

local function blocks_of(path)
  local blocks, open, number, after_block = {}, nil, 0, false
  for line in io.lines(path) do
    number = number + 1
    local indent, language = line:match("^( *)```(%S*)")
    if open and language == "" then
      open, after_block = nil, true
    elseif open then
      open.text = open.text .. line:sub(open.indent + 1) .. "\n"
    elseif language then
      open = { language = language, indent = #indent, line = number, text = "" }
      if language == "text" and after_block then blocks[#blocks].output = open end
      blocks[#blocks + 1] = open
    elseif line:match("%S") then
      after_block = false
    end
  end
  assert(not open, path .. " ends inside a block")
  return blocks
end

-- A stand-in for the project's root, so that what a sample writes stays out of the checkout.
local function scratch_root()
  local folder = support.folder()
  assert.equal(0, support.run({ "sh", "-ec", [[
    cp -R "$0/examples" "$0/scripts" .
    mkdir build && ln -s "$1"/* build/
    for entry in "$0"/*; do [ -e "${entry##*/}" ] || ln -s "$entry" .; done
  ]], root, build }, { cwd = folder.path }).status)
  return folder
end

-- For each language, the command that runs a sample's file.
local runners = {
  lua = { "clsh", "sample.lua" },
  sh = { "sh", "-e", "sample.sh" },
  c = { "sh", "-ec", [[
    cc -std=c11 -Wall -Werror $INSTRUMENT -Ilib/include -Ibindings/include sample.c -o sample -L"$0" -Wl,-rpath,"$0" \
      -lclobj-lua -lclobj $(pkg-config --cflags --libs ${LUA_PACKAGE:-lua5.4} OpenCL) -lm
    ./sample]], build .. "/lib" },
}

-- Oclgrind gets this long for a sample.
local SIMULATOR_SECONDS = 4

local function run_on(driver, block, timeout)
  local folder <close> = scratch_root()
  folder:write("sample." .. block.language, block.text)
  local env = drivers.with(drivers.on(driver), { PATH = build .. "/bin:" .. os.getenv("PATH") })
  return support.run(runners[block.language], { cwd = folder.path, env = env, timeout = timeout })
end

-- The samples are written for a real driver. Most also work on Oclgrind, which builds far sooner. When that is the
-- driver under test, a sample that does not work there is judged on the real one.
local function run(block)
  if support.driver == "oclgrind" then
    local simulated = run_on("oclgrind", block, SIMULATOR_SECONDS)
    if simulated.status == 0 and (not block.output or block.output.text == simulated.stdout) then return end
  end

  local result = run_on(drivers.real, block)
  assert.equal(0, result.status, result.stderr)
  if block.output then assert.equal(block.output.text, result.stdout) end
end

local pages = { core.file_info("README.md") and "README.md" or nil }
for _, name in ipairs(core.list_folder("docs")) do pages[#pages + 1] = name:match("%.md$") and "docs/" .. name end
table.sort(pages)

for _, page in ipairs(pages) do
  describe(page, function()
    for _, block in ipairs(blocks_of(page)) do
      if runners[block.language] and (block.language ~= "c" or block.text:find("int main(", 1, true)) then
        it(("has a working sample at line %d"):format(block.line), function()
          local needs_oclgrind = block.text:find("%-%-sanitize") or block.text:lower():find("oclgrind")
          if needs_oclgrind and not drivers.has_oclgrind then return pending(drivers.NO_OCLGRIND) end
          run(block)
        end)
      end
    end

    it("links only to files that exist", function()
      for target in support.read(page):gsub("```.-```", ""):gsub("%b``", ""):gmatch("%]%(([^#):]+)[#)]") do
        assert(core.file_info(page:match("^(.-)[^/]*$") .. target), "no such file: " .. target)
      end
    end)
  end)
end
