// A plugin for Oclgrind. After each launch it appends a line of JSON, with the bytes that the
// kernel moved, to the file that BYTES_LOG names.
#include <oclgrind/Context.h>
#include <oclgrind/Memory.h>
#include <oclgrind/Plugin.h>
#include <oclgrind/WorkItem.h>

#include <fstream>
#include <string_view>

// From the C interface of the LLVM that Oclgrind has loaded, whose headers need not be installed.
extern "C" {
const void *LLVMIsACallInst(const void *value);
const void *LLVMGetCalledValue(const void *call);
const char *LLVMGetValueName2(const void *value, size_t *length);
int LLVMGetNumOperands(const void *value);
const void *LLVMGetOperand(const void *value, unsigned index);
const void *LLVMTypeOf(const void *value);
int LLVMGetTypeKind(const void *type);
unsigned LLVMGetPointerAddressSpace(const void *type);
}

namespace {
using namespace oclgrind;

constexpr int POINTER_TYPE_KIND = 12;

// Oclgrind keeps images and constant memory in its global memory, so the instruction must tell.
bool is_of_buffer(const WorkItem *item) {
  const void *instruction = item->getCurrentInstruction();
  if (!LLVMIsACallInst(instruction))
    return true;

  size_t length = 0;
  std::string_view name = LLVMGetValueName2(LLVMGetCalledValue(instruction), &length);
  return name.find("_image") == std::string_view::npos && name != "printf";
}

bool reads_constant(const WorkItem *item) {
  const void *instruction = item->getCurrentInstruction();
  for (int i = 0; i < LLVMGetNumOperands(instruction); i++) {
    const void *type = LLVMTypeOf(LLVMGetOperand(instruction, i));
    if (LLVMGetTypeKind(type) == POINTER_TYPE_KIND &&
        LLVMGetPointerAddressSpace(type) == AddrSpaceConstant)
      return true;
  }
  return false;
}

class ByteCounter : public Plugin {
public:
  using Plugin::Plugin;

  bool isThreadSafe() const override { return false; }

  void kernelBegin(const KernelInvocation *) override { read = written = {}; }

  void memoryLoad(const Memory *memory, const WorkItem *item, size_t, size_t size) override {
    if (memory->getAddressSpace() != AddrSpaceGlobal ||
        (is_of_buffer(item) && !reads_constant(item)))
      read.add(memory, size);
  }

  void memoryStore(const Memory *memory, const WorkItem *item, size_t, size_t size,
                   const uint8_t *) override {
    if (memory->getAddressSpace() != AddrSpaceGlobal || is_of_buffer(item))
      written.add(memory, size);
  }

  // These two are for async copies.
  void memoryLoad(const Memory *memory, const WorkGroup *, size_t, size_t size) override {
    read.add(memory, size);
  }

  void memoryStore(const Memory *memory, const WorkGroup *, size_t, size_t size,
                   const uint8_t *) override {
    written.add(memory, size);
  }

  // An atomic operation counts as a read and a write, also a compare-and-exchange that fails.
  void memoryAtomicLoad(const Memory *memory, const WorkItem *, AtomicOp, size_t,
                        size_t size) override {
    read.add(memory, size);
    written.add(memory, size);
  }

  void kernelEnd(const KernelInvocation *) override {
    std::ofstream(std::getenv("BYTES_LOG"), std::ios::app)
        << R"({"global_read_bytes":)" << read.global << R"(,"global_written_bytes":)"
        << written.global << R"(,"local_read_bytes":)" << read.local << R"(,"local_written_bytes":)"
        << written.local << "}\n";
  }

private:
  struct Bytes {
    uint64_t global = 0, local = 0;

    void add(const Memory *memory, size_t size) {
      if (memory->getAddressSpace() == AddrSpaceGlobal)
        global += size;
      else if (memory->getAddressSpace() == AddrSpaceLocal)
        local += size;
    }
  };
  Bytes read, written;
};
} // namespace

// The plugin lasts as long as the process.
extern "C" __attribute__((visibility("default"))) bool initializePlugins(Context *context) {
  context->registerPlugin(new ByteCounter(context));
  return true;
}
