/* A value is *fixed* if it is computed from the kernel's arguments and from constants alone, so
 * that it is the same for every work-item and iteration. A branch on a fixed value goes one way in
 * a whole launch. Every other branch is taken to go both ways, and different fixed values are taken
 * to be independent, so the count can only be too high.
 */
#include "fit_ceiling.hpp"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <algorithm>
#include <map>
#include <queue>
#include <set>
#include <vector>

namespace {
/* Equal fixed values have the same number. */
using Number = size_t;
constexpr Number NOT_FIXED = 0;
/* A null pointer stands for any value that no branch names. */
using Case = const llvm::ConstantInt *;

/* The search for the best values stops after this many steps, with the bound that it has. */
constexpr int MOST_STEPS = 2000;

/* It can be taken if `subject` is one of `cases`, or with `is_default` if it is none of them. */
struct Edge {
  size_t target;
  Number subject;
  std::set<Case> cases;
  bool is_default;
};

/* A block, in one call of its function. */
struct Node {
  const llvm::BasicBlock *block;
  std::vector<Edge> edges;
};

using Numbers = std::map<const llvm::Value *, Number>;
using Choices = std::map<Number, Case>;

/* What a variable holds, if it is stored once and its address goes nowhere else. */
const llvm::Value *only_value(const llvm::Value *variable) {
  if (!llvm::isa<llvm::AllocaInst>(variable))
    return nullptr;

  const llvm::Value *value = nullptr;
  for (const llvm::User *user : variable->users()) {
    const auto *store = llvm::dyn_cast<llvm::StoreInst>(user);
    if (store && !value && store->getPointerOperand() == variable)
      value = store->getValueOperand();
    else if (!llvm::isa<llvm::LoadInst>(user))
      return nullptr;
  }
  return value;
}

class Graph {
public:
  explicit Graph(const llvm::Function &kernel) : layout(kernel.getParent()->getDataLayout()) {
    Numbers numbers;
    for (const llvm::Argument &argument : kernel.args())
      numbers[&argument] = number_of({reinterpret_cast<size_t>(&argument)}, nullptr);
    add_call(kernel, numbers);
  }

  /* A best-first search. Each choice can only lower the count, so the first complete set is best.
   */
  size_t most_blocks() const {
    std::priority_queue<std::pair<size_t, std::pair<size_t, Choices>>> queue;
    Number open = NOT_FIXED;
    queue.push({reach({}, open), {0, {}}});

    for (int step = 0; step < MOST_STEPS; step++) {
      Choices choices = queue.top().second.second;
      reach(choices, open);
      if (open == NOT_FIXED)
        break;

      queue.pop();
      const Number subject = open;
      for (Case value : cases.at(subject)) {
        choices[subject] = value;
        queue.push({reach(choices, open), {choices.size(), choices}});
      }
    }
    return queue.top().first;
  }

private:
  const llvm::DataLayout &layout;
  std::vector<Node> nodes;
  std::map<std::vector<size_t>, Number> known;
  /* By number, the value where it is a constant. */
  std::vector<llvm::Constant *> constants{nullptr};
  std::map<Number, std::set<Case>> cases;

  Number number_of(const std::vector<size_t> &key, llvm::Constant *constant) {
    const auto [entry, is_new] = known.insert({key, constants.size()});
    if (is_new)
      constants.push_back(constant);
    return entry->second;
  }

  Number number_of(const llvm::Constant *constant) {
    return number_of({reinterpret_cast<size_t>(constant)}, const_cast<llvm::Constant *>(constant));
  }

  Number evaluate(const llvm::Value *value, Numbers &numbers) {
    if (const auto *constant = llvm::dyn_cast<llvm::Constant>(value))
      return number_of(constant);

    /* A variable that is computed from itself finds this entry. */
    const auto [entry, is_new] = numbers.insert({value, NOT_FIXED});
    const auto *instruction = llvm::dyn_cast<llvm::Instruction>(value);
    if (is_new && instruction)
      entry->second = evaluate_instruction(*instruction, numbers);
    return entry->second;
  }

  Number evaluate_instruction(const llvm::Instruction &instruction, Numbers &numbers) {
    if (const auto *load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
      const llvm::Value *stored = only_value(load->getPointerOperand());
      return stored ? evaluate(stored, numbers) : NOT_FIXED;
    }
    if (!llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CmpInst, llvm::CastInst,
                   llvm::SelectInst, llvm::ExtractElementInst>(instruction))
      return NOT_FIXED;

    const auto *comparison = llvm::dyn_cast<llvm::CmpInst>(&instruction);
    std::vector<size_t> key{instruction.getOpcode(),
                            reinterpret_cast<size_t>(instruction.getType())};
    if (comparison)
      key.push_back(comparison->getPredicate());

    std::vector<llvm::Constant *> operands;
    for (const llvm::Value *operand : instruction.operands()) {
      const Number number = evaluate(operand, numbers);
      if (number == NOT_FIXED)
        return NOT_FIXED;
      key.push_back(number);
      operands.push_back(constants[number]);
    }
    if (std::count(operands.begin(), operands.end(), nullptr) > 0)
      return number_of(key, nullptr);

    const llvm::Constant *folded;
    if (comparison)
      folded = llvm::ConstantFoldCompareInstOperands(comparison->getPredicate(), operands[0],
                                                     operands[1], layout);
    else
      folded = llvm::ConstantFoldInstOperands(const_cast<llvm::Instruction *>(&instruction),
                                              operands, layout);
    return folded ? number_of(folded) : number_of(key, nullptr);
  }

  /* A switch, and a branch as a switch with one case, so that `m == 1` excludes `m == 2`. */
  struct Switch {
    const llvm::Value *subject = nullptr;
    std::map<Case, const llvm::BasicBlock *> targets;
    const llvm::BasicBlock *otherwise = nullptr;
  };

  static Switch switch_of(const llvm::Instruction &end) {
    if (const auto *choice = llvm::dyn_cast<llvm::SwitchInst>(&end)) {
      Switch result{choice->getCondition(), {}, choice->getDefaultDest()};
      for (const auto &item : choice->cases())
        result.targets[item.getCaseValue()] = item.getCaseSuccessor();
      return result;
    }

    const auto *branch = llvm::dyn_cast<llvm::BranchInst>(&end);
    if (!branch || branch->isUnconditional())
      return {};

    const auto *test = llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition());
    if (test && test->isEquality() && llvm::isa<llvm::ConstantInt>(test->getOperand(1))) {
      const unsigned equal = test->getPredicate() == llvm::CmpInst::ICMP_EQ ? 0 : 1;
      return {test->getOperand(0),
              {{llvm::cast<llvm::ConstantInt>(test->getOperand(1)), branch->getSuccessor(equal)}},
              branch->getSuccessor(1 - equal)};
    }
    return {branch->getCondition(),
            {{llvm::ConstantInt::getTrue(end.getContext()), branch->getSuccessor(0)}},
            branch->getSuccessor(1)};
  }

  std::vector<Edge> exits(const llvm::BasicBlock &block, Numbers &numbers,
                          const std::map<const llvm::BasicBlock *, size_t> &places) {
    const Switch choice = switch_of(*block.getTerminator());
    const Number subject = choice.subject ? evaluate(choice.subject, numbers) : NOT_FIXED;
    std::vector<Edge> edges;
    if (subject == NOT_FIXED) {
      for (const llvm::BasicBlock *successor : llvm::successors(&block))
        edges.push_back({places.at(successor), NOT_FIXED, {}, true});
      return edges;
    }

    Edge otherwise{places.at(choice.otherwise), subject, {}, true};
    for (const auto &[value, target] : choice.targets) {
      edges.push_back({places.at(target), subject, {value}, false});
      otherwise.cases.insert(value);
    }
    edges.push_back(otherwise);

    if (const auto *constant = llvm::dyn_cast_or_null<llvm::ConstantInt>(constants[subject])) {
      cases[subject] = {constant};
    } else {
      cases[subject].insert(otherwise.cases.begin(), otherwise.cases.end());
      cases[subject].insert(nullptr);
    }
    return edges;
  }

  /* Returns the node at which the call starts. OpenCL C has no recursion. */
  size_t add_call(const llvm::Function &function, Numbers &numbers) {
    std::map<const llvm::BasicBlock *, size_t> places;
    for (const llvm::BasicBlock &block : function) {
      places[&block] = nodes.size();
      nodes.push_back({&block, {}});
    }

    for (const llvm::BasicBlock &block : function) {
      std::vector<Edge> edges = exits(block, numbers, places);
      for (const llvm::Instruction &instruction : block) {
        const auto *call = llvm::dyn_cast<llvm::CallInst>(&instruction);
        const llvm::Function *callee = call ? call->getCalledFunction() : nullptr;
        if (!callee || callee->isDeclaration())
          continue;

        Numbers inner;
        for (const llvm::Argument &argument : callee->args())
          inner[&argument] = evaluate(call->getArgOperand(argument.getArgNo()), numbers);
        edges.push_back({add_call(*callee, inner), NOT_FIXED, {}, true});
      }
      nodes[places[&block]].edges = edges;
    }
    return places[&function.getEntryBlock()];
  }

  /* Counts the blocks that can run. `open` gets a value that decides a branch and is not chosen. */
  size_t reach(const Choices &choices, Number &open) const {
    std::set<const llvm::BasicBlock *> blocks;
    std::vector<bool> is_seen(nodes.size());
    std::queue<size_t> waiting({0});
    open = NOT_FIXED;

    for (; !waiting.empty(); waiting.pop()) {
      const Node &node = nodes[waiting.front()];
      blocks.insert(node.block);
      for (const Edge &edge : node.edges) {
        const auto chosen = choices.find(edge.subject);
        const bool is_chosen = chosen != choices.end();
        if (!is_chosen && open == NOT_FIXED)
          open = edge.subject;

        const bool is_closed =
            is_chosen && (edge.cases.count(chosen->second) > 0) == edge.is_default;
        if (!is_closed && !is_seen[edge.target]) {
          is_seen[edge.target] = true;
          waiting.push(edge.target);
        }
      }
    }
    return blocks.size();
  }
};
} // namespace

size_t most_blocks_in_one_launch(const llvm::Function &kernel) {
  return Graph(kernel).most_blocks();
}
