/* What a blocked thread of this machine waits for, by its system call. */
#pragma once

#include "util/data/off_cpu.h"
#include "util/task/tasks.h"

#define CALL_ARGUMENTS 3
/* In place of a system call's number, as in /proc/PID/syscall: the thread is in a page fault. */
#define CALL_NONE (-1)
#define CALL_UNKNOWN (-2)

struct call {
	s64 number;
	u64 arguments[CALL_ARGUMENTS];
};

struct wait_cause {
	enum wait_kind kind;
	/* 0 unless it waits on one. */
	u64 futex;
};

/* The system call that a kernel function, such as __x64_sys_read, serves; or CALL_UNKNOWN. */
s64 call_of_function(const char *name);
/* Takes the arguments from a sample's user registers, which must be all the general ones. */
void call_read_arguments(struct call *call, const struct registers *registers);
struct wait_cause call_cause(const struct call *call, const struct tasks *tasks, s32 pid,
			     bool has_children);
