/*
 * The variables of programs and libraries, by their addresses at run time. Data mappings are seldom
 * recorded and most of .bss is anonymous, so an address is placed by the code that is mapped near
 * it. Names come from the recording's FEATURE_DATA_NAMES, or else from the files that ran.
 */
#pragma once

#include "util/symbol/stored_names.h"
#include "util/task/session.h"

/*
 * The variable at an address of the thread's process, as it is mapped now: "hot_lock" or
 * "table+0x40", demangled and safe to print. NULL for the heap, a stack or stripped data. Unless
 * it is NULL, *object gets the program or library that holds the variable, or NULL. The name lasts
 * as long as the session. It may read files, so ask once for each address.
 */
const char *data_name(struct session *session, const struct thread *thread, u64 runtime_addr,
		      const struct object **object);

/* Marks an address as one whose name a new recording must carry. */
void data_names_note(struct tasks *tasks, const struct thread *thread, u64 runtime_addr);
/* Appends FEATURE_DATA_NAMES for the noted addresses. `rewriter` may be NULL. */
void data_names_encode(struct output *out, const struct data_names *names,
		       const struct path_rewriter *rewriter);
void data_names_destroy(struct data_names *names);
