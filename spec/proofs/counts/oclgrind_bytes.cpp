// A plugin for Oclgrind. After each launch it appends a line of JSON, with the bytes that the
// kernel moved, to the file that BYTES_LOG names.
#include <oclgrind/Context.h>
#include <oclgrind/Memory.h>
#include <oclgrind/Plugin.h>
#include <oclgrind/WorkItem.h>

#include <llvm/IR/Instructions.h>

#include <fstream>

namespace {
using namespace oclgrind;

// Oclgrind keeps images and constant memory in its global memory, so the instruction must tell.
bool is_of_buffer(const WorkItem *item) {
  const auto *call = llvm::dyn_cast<llvm::CallInst>(item->getCurrentInstruction());
  if (!call)
    return true;

  const llvm::StringRef name = call->getCalledOperand()->getName();
  return !name.contains("_image") && name != "printf";
}

bool reads_constant(const WorkItem *item) {
  for (const llvm::Value *operand : item->getCurrentInstruction()->operands()) {
    const llvm::Type *type = operand->getType();
    if (type->isPointerTy() && type->getPointerAddressSpace() == AddrSpaceConstant)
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
