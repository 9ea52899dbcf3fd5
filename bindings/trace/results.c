#include "trace/results.h"

#include "trace/vm.h"

bool bind_results_are_dropped(lua_State *L) {
  lua_Debug running;
  if (vm_check_layout(NULL) != CLOBJ_OK || !lua_getstack(L, 0, &running))
    return false;

  const vm_frame *frame = vm_frame_of(&running), *caller = frame->caller;
  if (!vm_prototype_of(caller))
    return false;

  /* A CALL has the function in register A, and wants C - 1 results. A debug hook also makes calls
   * while its Lua function stands at a CALL, but from another place on the stack. */
  vm_instruction call = caller->next_instruction[-1];
  return vm_op(call) == VM_CALL && vm_c(call) == 1 &&
         frame->function == caller->function + 1 + vm_a(call);
}
