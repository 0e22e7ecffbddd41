/* The variables of programs and libraries, by their addresses at run time. */
#pragma once

#include "util/task/session.h"

/*
 * The variable at an address of the thread's process, as it is mapped now: "hot_lock" or
 * "table+0x40", demangled and safe to print. NULL for the heap, a stack or stripped data. Unless
 * it is NULL, *object gets the program or library that holds the variable, or NULL. The name lasts
 * as long as the session. It may read files, so ask once for each address.
 */
const char *data_name(struct session *session, const struct thread *thread, u64 runtime_addr,
		      const struct object **object);
