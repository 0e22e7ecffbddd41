#include "util/capture/off_cpu/wait_cause.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "util/base/text.h"

/* Nothing is mapped below this, so a smaller argument is a count or an id. */
#define LOWEST_POINTER 65536

/* clang-format off */
#define CALL(name, kind) { #name, SYS_##name, kind }
static const struct known_call {
	const char *name;
	s64 number;
	enum wait_kind kind;
} calls[] = {
	CALL(futex, WAIT_CONDITION), CALL(restart_syscall, WAIT_SLEEP),
	CALL(read, WAIT_IO), CALL(write, WAIT_IO), CALL(readv, WAIT_IO), CALL(writev, WAIT_IO),
	CALL(pread64, WAIT_IO), CALL(pwrite64, WAIT_IO), CALL(preadv, WAIT_IO),
	CALL(pwritev, WAIT_IO), CALL(preadv2, WAIT_IO), CALL(pwritev2, WAIT_IO),
	CALL(recvfrom, WAIT_IO), CALL(recvmsg, WAIT_IO), CALL(recvmmsg, WAIT_IO),
	CALL(sendto, WAIT_IO), CALL(sendmsg, WAIT_IO), CALL(sendmmsg, WAIT_IO),
	CALL(connect, WAIT_IO), CALL(splice, WAIT_IO), CALL(vmsplice, WAIT_IO), CALL(tee, WAIT_IO),
	CALL(copy_file_range, WAIT_IO), { "sendfile64", SYS_sendfile, WAIT_IO },
	CALL(fsync, WAIT_IO), CALL(fdatasync, WAIT_IO), CALL(sync, WAIT_IO), CALL(syncfs, WAIT_IO),
	CALL(msync, WAIT_IO), CALL(fallocate, WAIT_IO), CALL(ftruncate, WAIT_IO),
	CALL(openat, WAIT_IO), CALL(close, WAIT_IO), CALL(getdents64, WAIT_IO),
	CALL(statx, WAIT_IO), CALL(unlinkat, WAIT_IO), CALL(mkdirat, WAIT_IO),
	CALL(renameat2, WAIT_IO), CALL(io_getevents, WAIT_IO), CALL(io_submit, WAIT_IO),
	CALL(io_uring_enter, WAIT_IO), CALL(mq_timedsend, WAIT_IO), CALL(mq_timedreceive, WAIT_IO),
	CALL(msgsnd, WAIT_IO), CALL(msgrcv, WAIT_IO),
	CALL(flock, WAIT_LOCK), CALL(fcntl, WAIT_LOCK), CALL(mmap, WAIT_LOCK),
	CALL(munmap, WAIT_LOCK), CALL(mprotect, WAIT_LOCK), CALL(mremap, WAIT_LOCK),
	CALL(brk, WAIT_LOCK),
	CALL(nanosleep, WAIT_SLEEP), CALL(clock_nanosleep, WAIT_SLEEP),
	CALL(rt_sigsuspend, WAIT_SLEEP), CALL(rt_sigtimedwait, WAIT_SLEEP),
	CALL(semop, WAIT_CONDITION), CALL(semtimedop, WAIT_CONDITION),
	CALL(ppoll, WAIT_POLL), CALL(pselect6, WAIT_POLL), CALL(epoll_pwait, WAIT_POLL),
	CALL(accept, WAIT_POLL), CALL(accept4, WAIT_POLL),
	CALL(wait4, WAIT_JOIN), CALL(waitid, WAIT_JOIN),
	/* These block for as long as a child borrows the memory, as in posix_spawn. */
	CALL(clone, WAIT_JOIN), CALL(clone3, WAIT_JOIN),
	CALL(sched_yield, WAIT_CPU),
#ifdef SYS_futex_waitv
	CALL(futex_waitv, WAIT_CONDITION), CALL(epoll_pwait2, WAIT_POLL),
#endif
#ifdef SYS_newfstatat
	CALL(newfstatat, WAIT_IO),
#endif
#ifdef __x86_64__
	CALL(open, WAIT_IO), CALL(unlink, WAIT_IO), CALL(rename, WAIT_IO), CALL(mkdir, WAIT_IO),
	CALL(pause, WAIT_SLEEP), CALL(poll, WAIT_POLL), CALL(select, WAIT_POLL),
	CALL(epoll_wait, WAIT_POLL), CALL(vfork, WAIT_JOIN),
#endif
};
/* clang-format on */

/* By <asm/perf_regs.h>: di, si and dx, or x0 to x2. */
#ifdef __x86_64__
static const u8 argument_bits[CALL_ARGUMENTS] = { 5, 4, 3 };
#else
static const u8 argument_bits[CALL_ARGUMENTS] = { 0, 1, 2 };
#endif

s64 call_of_function(const char *name)
{
	/* An entry point that ends in a jump leaves only the function that it jumps to. */
	static const char *const prefixes[] = { "__x64_sys_", "__arm64_sys_", "__se_sys_",
						"__do_sys_",  "__sys_",	      "ksys_",
						"do_" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		if (!starts_with(name, prefixes[i]))
			continue;

		const char *rest = name + strlen(prefixes[i]);
		/* The compiler's copies have names such as do_poll.constprop.0. */
		size_t length = strcspn(rest, ".");

		for (size_t j = 0; j < ARRAY_SIZE(calls); j++)
			if (!strncmp(rest, calls[j].name, length) && !calls[j].name[length])
				return calls[j].number;
	}
	return CALL_UNKNOWN;
}

void call_read_arguments(struct call *call, const struct registers *registers)
{
	for (size_t i = 0; i < CALL_ARGUMENTS; i++) {
		u64 below = registers->mask & ((UINT64_C(1) << argument_bits[i]) - 1);

		call->arguments[i] = registers->values[__builtin_popcountll(below)];
	}
}

static bool is_thread_of(const struct tasks *tasks, s32 tid, s32 pid)
{
	u32 known = intern_find(&tasks->tids, tid);

	return known != NO_ID && tasks->thread_of_tid.items[known]->pid == pid;
}

/*
 * The kernel clears a thread's tid when it ends, with a wakeup that is not private. The locks of
 * glibc, musl, Rust and Go mark a contended word as 2 or 3, or with its top bit. -1 is a parked
 * thread.
 */
static enum wait_kind futex_kind(const struct call *call, const struct tasks *tasks, s32 pid)
{
	int operation = (int)call->arguments[1];
	int command = operation & FUTEX_CMD_MASK;
	s32 expected = (s32)call->arguments[2];

	if (command == FUTEX_WAIT_REQUEUE_PI)
		return WAIT_CONDITION;
	if (command != FUTEX_WAIT && command != FUTEX_WAIT_BITSET)
		return WAIT_LOCK;
	if (!(operation & FUTEX_PRIVATE_FLAG) && is_thread_of(tasks, expected, pid))
		return WAIT_JOIN;
	return expected == 2 || expected == 3 || expected < -1 ? WAIT_LOCK : WAIT_CONDITION;
}

/* A sleep, a poll or a timed futex wait goes on after a stop, with its arguments still in place. */
static s64 restarted_call(const struct call *call)
{
	u64 second = call->arguments[1];
	u64 operation = second & ~(u64)FUTEX_CLOCK_REALTIME;

	if ((s64)call->arguments[0] < LOWEST_POINTER)
		return SYS_clock_nanosleep;
	if (operation == FUTEX_WAIT_PRIVATE || operation == FUTEX_WAIT_BITSET_PRIVATE ||
	    second == (FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME))
		return SYS_futex;
	return second && second < LOWEST_POINTER ? SYS_ppoll : SYS_nanosleep;
}

static bool watches_nothing(const char *name, const struct call *call)
{
	if (!strcmp(name, "poll") || !strcmp(name, "ppoll"))
		return !(u32)call->arguments[1];
	return strstr(name, "select") && !(u32)call->arguments[0];
}

struct wait_cause call_cause(const struct call *call, const struct tasks *tasks, s32 pid,
			     bool has_children)
{
	s64 number = call->number == SYS_restart_syscall ? restarted_call(call) : call->number;

	if (number == SYS_futex)
		return (struct wait_cause){ futex_kind(call, tasks, pid), call->arguments[0] };
	/* This is how dash and zsh wait for theirs. */
	if (number == SYS_rt_sigsuspend && has_children)
		return (struct wait_cause){ WAIT_JOIN, 0 };
	for (const struct known_call *known = calls; known < calls + ARRAY_SIZE(calls); known++) {
		if (known->number != number)
			continue;
		if (known->kind == WAIT_POLL && watches_nothing(known->name, call))
			return (struct wait_cause){ WAIT_SLEEP, 0 };
		return (struct wait_cause){ known->kind, 0 };
	}
	return (struct wait_cause){ number == CALL_NONE ? WAIT_IO : WAIT_OTHER, 0 };
}
