/* How many of a kernel's basic blocks one launch can run at most, whatever its inputs. */
#pragma once

#include <llvm/IR/Function.h>

/* Counts the blocks of the functions that the kernel calls too. The result is never too low. */
size_t most_blocks_in_one_launch(const llvm::Function &kernel);
