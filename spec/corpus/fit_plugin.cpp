/* A plug-in for Oclgrind, with which fit_measure.lua judges a launch without the library's own
 * counting. When a kernel ends, it writes these lines to the file that FIT_REPORT names:
 *
 *   blocks RUN ALL      the basic blocks of the kernel and of the functions that it calls
 *   ceiling MOST        how many of them one launch can run at most
 *   missed LINE         for each block that did not run
 *   used INDEX BYTES    for each pointer argument, from 0: where its furthest access ended
 */
#include "fit_ceiling.hpp"

#include <oclgrind/Context.h>
#include <oclgrind/Kernel.h>
#include <oclgrind/KernelInvocation.h>
#include <oclgrind/Memory.h>
#include <oclgrind/Plugin.h>
#include <oclgrind/WorkGroup.h>
#include <oclgrind/WorkItem.h>

#include <llvm/IR/CFG.h>
#include <llvm/IR/Instructions.h>

#include <fstream>
#include <unordered_set>

namespace {
using namespace oclgrind;
using Blocks = std::unordered_set<const llvm::BasicBlock *>;

/* Adds a function's blocks, and those of the functions that it calls. */
void add_blocks(const llvm::Function &function, Blocks &blocks) {
  if (function.isDeclaration() || !blocks.insert(&function.getEntryBlock()).second)
    return;

  for (const llvm::BasicBlock &block : function) {
    blocks.insert(llvm::succ_begin(&block), llvm::succ_end(&block));
    for (const llvm::Instruction &instruction : block) {
      const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (call && call->getCalledFunction())
        add_blocks(*call->getCalledFunction(), blocks);
    }
  }
}

unsigned line_of(const llvm::BasicBlock &block) {
  for (const llvm::Instruction &instruction : block)
    if (instruction.getDebugLoc() && instruction.getDebugLoc().getLine() > 0)
      return instruction.getDebugLoc().getLine();
  return 0;
}

class Judge : public Plugin {
public:
  using Plugin::memoryLoad;
  using Plugin::memoryStore;
  using Plugin::Plugin;

  bool isThreadSafe() const override { return false; }

  void kernelBegin(const KernelInvocation *invocation) override {
    kernel = invocation->getKernel();
    run.clear();
    used.clear();
  }

  void workGroupBegin(const WorkGroup *group) override {
    arguments.clear();
    for (auto value = kernel->values_begin(); value != kernel->values_end(); ++value) {
      const auto *argument = llvm::dyn_cast<llvm::Argument>(value->first);
      if (!argument || !argument->getType()->isPointerTy() || argument->hasByValAttr())
        continue;

      const Memory *memory = m_context->getGlobalMemory();
      size_t address;
      if (argument->getType()->getPointerAddressSpace() == AddrSpaceLocal) {
        memory = group->getLocalMemory();
        address = group->getLocalMemoryAddress(argument);
      } else {
        address = value->second.getPointer();
      }
      arguments[{memory, memory->extractBuffer(address)}] = argument->getArgNo();
    }
  }

  void instructionExecuted(const WorkItem *, const llvm::Instruction *instruction,
                           const TypedValue &) override {
    if (instruction->isTerminator())
      run.insert(instruction->getParent());
  }

  void memoryLoad(const Memory *memory, const WorkItem *, size_t address, size_t size) override {
    note(memory, address, size);
  }
  void memoryLoad(const Memory *memory, const WorkGroup *, size_t address, size_t size) override {
    note(memory, address, size);
  }
  void memoryStore(const Memory *memory, const WorkItem *, size_t address, size_t size,
                   const uint8_t *) override {
    note(memory, address, size);
  }
  void memoryStore(const Memory *memory, const WorkGroup *, size_t address, size_t size,
                   const uint8_t *) override {
    note(memory, address, size);
  }
  void memoryAtomicLoad(const Memory *memory, const WorkItem *, AtomicOp, size_t address,
                        size_t size) override {
    note(memory, address, size);
  }

  void kernelEnd(const KernelInvocation *) override {
    const char *path = getenv("FIT_REPORT");
    if (!path)
      return;

    Blocks blocks;
    add_blocks(*kernel->getFunction(), blocks);
    std::ofstream out(path);
    size_t count = 0;
    for (const llvm::BasicBlock *block : blocks) {
      if (run.count(block))
        count++;
      else
        out << "missed " << line_of(*block) << '\n';
    }

    out << "blocks " << count << ' ' << blocks.size() << '\n';
    out << "ceiling " << most_blocks_in_one_launch(*kernel->getFunction()) << '\n';
    for (const auto &[index, bytes] : used)
      out << "used " << index << ' ' << bytes << '\n';
  }

private:
  const Kernel *kernel = nullptr;
  Blocks run;
  /* Each pointer argument's index, by its memory and its buffer's number there. */
  std::map<std::pair<const Memory *, size_t>, unsigned> arguments;
  std::map<unsigned, size_t> used;

  void note(const Memory *memory, size_t address, size_t size) {
    if (memory->getAddressSpace() == AddrSpacePrivate)
      return;
    auto argument = arguments.find({memory, memory->extractBuffer(address)});
    if (argument != arguments.end())
      used[argument->second] =
          std::max(used[argument->second], memory->extractOffset(address) + size);
  }
};

std::map<const Context *, std::unique_ptr<Judge>> judges;
} // namespace

extern "C" bool initializePlugins(Context *context) {
  judges[context] = std::make_unique<Judge>(context);
  context->registerPlugin(judges[context].get());
  return true;
}

extern "C" void releasePlugins(Context *context) {
  context->unregisterPlugin(judges[context].get());
  judges.erase(context);
}
