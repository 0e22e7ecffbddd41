/*
 * What keeps this user from measuring something, and the smallest change that would allow it. Error
 * messages and perf doctor both take their words from here. Each function is for after an attempt
 * has failed: it looks at the machine for the cause, and changes nothing.
 */
#pragma once

#include "util/base/error.h"

#define USUAL_TRACEFS "/sys/kernel/tracing"

struct obstacle {
	/* Empty where there is no obstacle. */
	char cause[192];
	/* A sentence, which ends with the command if there is one. */
	char remedy[320];
	/* Empty where no command helps. */
	char command[256];
};

/* Each is the highest kernel.perf_event_paranoid that allows it. */
enum access {
	ACCESS_TRACEPOINTS = -1,
	ACCESS_CPUS,
	ACCESS_KERNEL,
	ACCESS_OWN_TASKS,
};

/* What this process is, as far as the kernel's checks go. */
struct standing {
	long paranoid;
	/* Bits by CAP_* number. None count outside the first user namespace. */
	u64 capabilities;
	/* It has pids or uids of its own. Marker files would outlive it, in its image. */
	bool in_container;
	bool has_seccomp_filter;
};

struct standing standing_of_self(void);
/* Whether the paranoid level does not bind it. */
bool standing_is_privileged(const struct standing *self);
/* A number in /proc/sys/kernel, or `fallback` where it cannot be read. */
long kernel_setting(const char *name, long fallback);
bool in_first_pid_namespace(void);

/* The cause, and the remedy on a line of its own. */
NEW_ERROR struct error *obstacle_error(struct obstacle obstacle);

/* These two may find none. The first is what stops every event, the second the paranoid level. */
struct obstacle obstacle_to_any_event(void);
struct obstacle obstacle_to_access(enum access access);
/* One of those two, or else a security module. */
struct obstacle obstacle_of_denial(enum access access);
struct obstacle obstacle_of_no_pmu(void);
struct obstacle obstacle_of_counting_pmu(void);
struct obstacle obstacle_to_kernel_addresses(void);
/* `root` is where it is mounted, or NULL. */
struct obstacle obstacle_to_tracefs(const char *root);
/* `size` is the bytes of all the rings together. */
struct obstacle obstacle_to_locking(size_t size);
struct obstacle obstacle_of_file_limit(void);
struct obstacle obstacle_of_stack_limit(u32 frames);
/* To reading the registers and memory of a process. */
struct obstacle obstacle_to_tracing(bool is_known_descendant);
