#include "util/capture/off_cpu/blocked.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/uio.h>

#include "util/base/log.h"
#include "util/event/obstacle.h"

/* PF_KTHREAD, in the flags of /proc/PID/stat, which are the sixth field after the state. */
#define KERNEL_THREAD_FLAG 0x200000
#define FLAGS_FIELD 6
/* In /proc/PID/syscall, after the number: six arguments, sp and ip. */
#define CALL_WORDS 8

/* Returns 0 or an errno. */
static int read_line(s32 pid, s32 tid, const char *file, char *line, size_t size)
{
	snprintf(line, size, "/proc/%d/task/%d/%s", pid, tid, file);

	AUTO_CLOSE int fd = open(line, O_RDONLY | O_CLOEXEC);
	ssize_t length = fd < 0 ? -1 : read(fd, line, size - 1);

	line[MAX(length, 0)] = '\0';
	return length < 0 ? errno : 0;
}

static enum look failure(int errnum)
{
	return errnum == EACCES || errnum == EPERM ? LOOK_REFUSED : LOOK_GONE;
}

enum look blocked_read_state(s32 pid, s32 tid, bool *is_kernel_thread)
{
	char line[256];
	char *at = read_line(pid, tid, "stat", line, sizeof(line)) ? NULL : strrchr(line, ')');
	u64 flags = 0;

	if (!at || !at[1] || strchr("ZX", at[2]))
		return LOOK_GONE;
	if (at[2] == 'R')
		return LOOK_RUNNING;
	at += strlen(") S");
	for (int field = 0; field < FLAGS_FIELD; field++)
		flags = strtoull(at, &at, 10);
	*is_kernel_thread = flags & KERNEL_THREAD_FLAG;
	return LOOK_BLOCKED;
}

enum look blocked_read_stack(s32 pid, s32 tid, struct call *call, struct user_stack *stack,
			     u8 *buffer)
{
	char line[256];
	int errnum = read_line(pid, tid, "syscall", line, sizeof(line));
	u64 words[CALL_WORDS] = {};
	char *at;

	if (errnum)
		return failure(errnum);

	s64 number = strtoll(line, &at, 10);
	size_t count = number < 0 ? 2 : CALL_WORDS;

	if (at == line)
		return LOOK_RUNNING;
	for (size_t i = 0; i < count; i++)
		words[i] = strtoull(at, &at, 16);
	/* The kernel's threads have no stack, and 32-bit programs number their calls otherwise. */
	if (words[count - 2] <= UINT32_MAX)
		return LOOK_BLOCKED;
	call->number = MAX(number, CALL_NONE);
	memcpy(call->arguments, words, sizeof(call->arguments));
	stack->sp = words[count - 2];
	stack->ip = words[count - 1];

	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the address is another process's. */
	struct iovec from = { (void *)(uintptr_t)stack->sp, stack->size };
	/* It copies up to the first page that is not mapped. */
	ssize_t size =
		process_vm_readv(tid, &(struct iovec){ buffer, stack->size }, 1, &from, 1, 0);

	stack->bytes = buffer;
	stack->size = (size_t)MAX(size, 0) / sizeof(u64) * sizeof(u64);
	return size < 0 && failure(errno) == LOOK_REFUSED ? LOOK_REFUSED : LOOK_BLOCKED;
}

void blocked_explain_refusal(s32 pid)
{
	struct obstacle obstacle = obstacle_to_tracing(false);

	log_warning("the waits of process %d have no stacks, because %s\n%s", pid, obstacle.cause,
		    obstacle.remedy);
}
