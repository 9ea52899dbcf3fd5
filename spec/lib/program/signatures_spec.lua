-- A kernel's types are those that the device's compiler sees, whatever libclang makes of the source.
local drivers = require "spec.support.drivers"
local fixture = require "spec.support.opencl"
local support = require "spec.support"

local context, queue = fixture.context, fixture.queue

-- The kernel stores 7 in a T, and says how large a T is on the device.
local STORE = "\nkernel void store(global T *a, global int *size) { a[0] = 7; *size = sizeof(T); }"

local function assert_stores_seven(kernel)
  local type = assert(kernel.args[1].type, "the type is not known")
  local a, size = context:create_buffer(type, 1), context:create_buffer("int", 1)
  kernel(queue, 1, a, size)
  assert.same({ 7, type.size }, { fixture.read(a)[1], fixture.read(size)[1] })
end

local function choose(condition)
  return ("#if %s\ntypedef long T;\n#else\ntypedef float T;\n#endif"):format(condition)
end

-- Each makes libclang, left to itself, take another branch than some driver does.
local DIFFERENT = "defined(__linux__) + defined(__AVX2__) + defined(__NV_CL_C_VERSION) == 1"

-- Conditions that no search for names can follow. libclang has __linux__ and no __AVX2__; a driver
-- has both or neither.
local PASTED = [[
#define JOIN(a, b) a##b
#define UNDER(name) JOIN(_, name)
#if (UNDER(_linux__) + 0) != (UNDER(_AVX2__) + 0)
]]

local function has_avx2_or_no_linux()
  local kernel = fixture.build([[kernel void f(global int *a) {
    #if defined(__linux__) == defined(__AVX2__)
      a[0] = 1;
    #endif
    }]]).f
  local a = context:create_buffer("int", { 0 })
  kernel(queue, 1, a)
  return fixture.read(a)[1] == 1
end

describe("a parameter's type", function()
  for what, source in pairs {
    ["a macro's value"] = choose "__clang_major__ % 2 + __OPENCL_C_VERSION__ / 100 % 2 + __SSE2__ == 2",
    ["several macros"] = choose(DIFFERENT),
    ["a macro inside another"] = "#define FAST (__AVX2__ || __SPIR__ || __NVPTX__)\n" .. choose "FAST",
    ["a default"] = "#ifndef __SSE2__\n#define __SSE2__ 0\n#endif\n" .. choose "__SSE2__",
    ["what looks like a guard"] = "#ifndef __SSE2__\n#define __SSE2__\n#define NO_SSE\n#endif\n"
      .. choose "defined NO_SSE",
    ["a built-in function"] = "#define HAS(name) __has_builtin(name)\n"
      .. choose "HAS(__builtin_ia32_pause) != HAS(__builtin_ia32_permvarsf256)",
    ["a macro outside of any condition"] = "typedef __INTMAX_TYPE__ wide; typedef __WCHAR_TYPE__ T;",
    ["a name that is pasted together"] = PASTED .. "typedef long T;\n#else\ntypedef float T;\n#endif",
    ["the size of size_t"] = "typedef size_t T;",
  } do
    it("follows " .. what, function() assert_stores_seven(fixture.build(source .. STORE).store) end)
  end

  it("follows a macro that the options lead to", function()
    assert_stores_seven(fixture.build(choose "FLAG" .. STORE, { options = "-DFLAG=__SSE2__+__AVX2__==1" }).store)
  end)

  it("follows the device's macros through compiling and linking", function()
    local object = context:create_program_with_source(choose(DIFFERENT) .. STORE):compile()
    assert_stores_seven(context:link_program({ object }).store)
  end)

  it("has the device's alignment, and each kind of member passes the device's check", function()
    local kernel = fixture.build([[
      #if ]] .. DIFFERENT .. [[

      #define ALIGN
      #else
      #define ALIGN __attribute__((aligned(64)))
      #endif
      enum colour { RED, GREEN };
      typedef struct ALIGN node {
        const signed char tiny; volatile uint3 lanes; enum colour colour; bool flag; size_t count;
        global struct node *next;
        union { float length; struct { short low, high; } parts[2]; };
        int size;
      } node;
      kernel void f(global node *all) { all[get_global_id(0)].size = sizeof(node); }
      #define size not a member
    ]]).f
    local type = assert(kernel.args[1].type)
    local all = context:create_buffer(type, 2)
    kernel(queue, 2, all)
    assert.equal(type.size, fixture.read(all)[2].size)
  end)

  it("has a member that a pasted condition adds, even where it fits in padding", function()
    local kernel = fixture.build([[
      #define HAS(name) __##name##__
      typedef struct __attribute__((aligned(16))) {
        float x, y, z;
      #if 0
      #elif HAS(linux) /* a comment
        of two lines */ == \
        HAS(AVX2)
        float w;
      #endif
      } S;
      kernel void f(global S *s) {
        #pragma unroll
        for (int i = 0; i < 1; i++) s->x = 7;
      }]]).f
    assert.equal(has_avx2_or_no_linux() and 4 or 3, #kernel.args[1].type.fields)
  end)

  it("is refused, and never guessed, where the device and libclang cannot be made to agree", function()
    if not has_avx2_or_no_linux() then return pending("this device's compiler sees what libclang sees") end
    -- The length of a macro's text tells whether it is defined, and needs no condition.
    local program = fixture.build([[
      #define JOIN(a, b) a##b
      #define TEXT(tokens) #tokens
      #define QUOTE(tokens) TEXT(tokens)
      typedef struct { float x; char tail[sizeof QUOTE(JOIN(_, _AVX2__)) + 2 * sizeof QUOTE(JOIN(_, _linux__))]; } S;
      typedef struct { int x; } plain;
      kernel void f(global S *s) { s->x = 7; }
      kernel void by_value(S s) {}
      kernel void other(global plain *p) { p->x = 7; }]])
    assert.is_nil(program.f.args[1].type)
    support.raises("type", function() program.f(queue, 1, context:create_buffer("int", 1)) end,
      "the layout of S is not known", "disagree")
    support.raises("type", function() program.by_value(queue, 1, { x = 1 }) end, "the layout of S is not known")

    local bytes = context:create_buffer(64)
    program.f(queue, 1, bytes)
    assert.same({ 7 }, { (string.unpack("f", queue:read(bytes):bytes())) })
    assert.equal(4, program.other.args[1].type.size)
  end)
end)

describe("asking the device", function()
  -- How many calls of the driver each build takes, when they are made one after another by one process.
  local function calls(...)
    local lines = { [[local fake, context = require "fake_icd", cl.create_some_context()]], 'collectgarbage "stop"' }
    for _, source in ipairs { ... } do
      lines[#lines + 1] = ([[
        local before = fake.calls()
        program = context:create_program_with_source(%q):build()
        print(fake.calls() - before)]]):format(source .. STORE)
    end
    local counts = {}
    for count in drivers.output(drivers.watched, table.concat(lines, "\n")):gmatch("%d+") do
      counts[#counts + 1] = tonumber(count)
    end
    return table.unpack(counts)
  end

  it("costs nothing for a source that tests no macro of the device's, and less the second time", function()
    local _, plain, guarded, first, second = calls("typedef int T;", "typedef int T;",
      "#ifndef T_H\n#define T_H\n#define N 2\n" .. choose "N > 1" .. "\n#endif", choose "__AVX2__", choose "!__AVX2__")
    assert.equal(plain, guarded)
    assert.is_true(plain < second and second < first, table.concat({ plain, first, second }, " "))
  end)
end)
