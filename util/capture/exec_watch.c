#include "util/capture/exec_watch.h"

#include <fcntl.h>
#include <stdio.h>

#include "util/base/clock.h"
#include "util/capture/origin.h"
#include "util/capture/synthesis.h"
#include "util/task/cmdlines.h"

#define COMM_SIZE 16
/* A static program causes no record once it has its arguments, so nothing else would wake us. */
#define RETRY_MS 1
/* An exec may have to wait for a disk. */
#define PATIENCE_NS (2 * NSEC_PER_SEC)
/* Between two passes, so that the rings don't fill while a whole machine's processes are read. */
#define MAX_READS 64

enum exec_state {
	EXEC_SETTLED,
	EXEC_UNREAD,
	/* Read, and waiting for the next pass to show that they are the right ones. */
	EXEC_READ,
};

/* The last that was heard of a pid. */
struct process {
	/* Its time is that of the last exec, or fork, or 0. */
	struct exec_key key;
	enum exec_state state;
	bool is_listed;
	u64 exit_ns;
	u64 give_up_ns;
	char comm[COMM_SIZE];
	char *arguments;
	size_t size;
};

struct exec_watch {
	struct output *section;
	u64 sample_type;
	INTERN(u32) pids;
	VEC(struct process) processes;
	/* Indexes of the processes that may not be settled, the most urgent last. */
	VEC(u32) open;
	bool wants_pass;
};

static struct process *process_of(struct exec_watch *watch, u32 pid)
{
	u32 index = intern(&watch->pids, pid);
	struct process *process = vec_at_grown(&watch->processes, index);

	process->key.pid = pid;
	return process;
}

static void settle(struct process *process)
{
	process->state = EXEC_SETTLED;
	free(TAKE(process->arguments));
}

static void want(struct exec_watch *watch, struct process *process)
{
	process->state = EXEC_UNREAD;
	if (!process->is_listed)
		vec_push(&watch->open, (u32)(process - watch->processes.items));
	process->is_listed = true;
}

struct exec_watch *exec_watch_create(const struct capture *capture)
{
	if (!capture->arguments)
		return NULL;

	struct exec_watch *watch = xcalloc(1, sizeof(*watch));
	AUTO_VEC number_set pids = {};

	watch->section = capture->arguments;
	watch->sample_type = capture->options->events.items[capture->tracker].attr.sample_type;
	cmdlines_put_start(watch->section);
	if (!capture->measured_pid)
		list_running_processes(&capture->options->target, &pids);
	vec_for_each(pid, &pids)
		want(watch, process_of(watch, *pid));
	watch->wants_pass = pids.count;
	return watch;
}

void exec_watch_destroy(struct exec_watch *watch)
{
	if (!watch)
		return;
	vec_for_each(process, &watch->processes)
		free(process->arguments);
	intern_deinit(&watch->pids);
	vec_deinit(&watch->processes);
	vec_deinit(&watch->open);
	free(watch);
}

/* Each ring is a run of its own, so a pid's records may come in any order. */
static void follow_task(struct exec_watch *watch, const struct perf_event_header *record)
{
	const struct comm_fields *comm = (const void *)(record + 1);
	const struct task_fields *task = (const void *)(record + 1);
	bool is_comm = record->type == PERF_RECORD_COMM;
	bool is_exec = is_comm && record->misc & PERF_RECORD_MISC_COMM_EXEC;
	u32 pid = is_comm ? comm->pid : task->pid;
	u32 tid = is_comm ? comm->tid : task->tid;
	u64 time_ns = record_origin(record, watch->sample_type).time_ns;

	if (!tid || tid != pid)
		return;

	struct process *process = process_of(watch, tid);

	if (time_ns < process->key.time_ns)
		return;
	if (record->type == PERF_RECORD_EXIT)
		process->exit_ns = time_ns;
	if (is_comm)
		snprintf(process->comm, sizeof(process->comm), "%s", comm->name);
	if (is_exec || record->type == PERF_RECORD_FORK) {
		settle(process);
		process->key.time_ns = time_ns;
	}
	if (is_exec) {
		want(watch, process);
		process->give_up_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
	}
}

/* Returns false if records were lost, among which there may have been an exec. */
static bool follow_records(struct exec_watch *watch, const struct output *records)
{
	bool is_whole = true;

	for_each_live_record(record, records) {
		if (record->type == PERF_RECORD_COMM || record->type == PERF_RECORD_FORK ||
		    record->type == PERF_RECORD_EXIT)
			follow_task(watch, record);
		is_whole &= record->type != PERF_RECORD_LOST;
	}
	return is_whole;
}

/* One read, so that all of it is from one program. Negative if the process has gone. */
static ssize_t read_proc(const struct process *process, const char *file, char *bytes, size_t size)
{
	AUTO_FREE char *path = xasprintf("/proc/%u/%s", (u32)process->key.pid, file);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -1 : read(fd, bytes, size);
}

/* The exec of a set-user-ID program ends a task's counters, and so has no record. */
static bool has_its_name(const struct process *process)
{
	char comm[COMM_SIZE];
	size_t length = strlen(process->comm);

	return !process->key.time_ns ||
	       (read_proc(process, "comm", comm, sizeof(comm)) == (ssize_t)length + 1 &&
		!memcmp(comm, process->comm, length));
}

static void read_arguments(struct process *process)
{
	/* Arguments that just fit are followed by a NUL, and longer ones by more. */
	char bytes[CMDLINE_MAX_BYTES + 2];
	ssize_t size = process->exit_ns > process->key.time_ns
			       ? -1
			       : read_proc(process, "cmdline", bytes, sizeof(bytes));

	if (size > 0 && has_its_name(process)) {
		/* A process that gives itself a title pads it with NULs. */
		while (size && !bytes[size - 1])
			size--;
		process->size = (size_t)size;
		process->arguments = memcpy(xcalloc(process->size + 1, 1), bytes, process->size);
		process->state = EXEC_READ;
	} else if (size < 0 || clock_ns(CLOCK_MONOTONIC) > process->give_up_ns) {
		settle(process);
	}
}

static void store(struct exec_watch *watch, struct process *process)
{
	struct arguments arguments = {
		cursor_over(process->arguments, MIN(process->size, CMDLINE_MAX_BYTES), false),
		process->size > CMDLINE_MAX_BYTES,
	};

	cmdlines_put(watch->section, process->key, arguments);
	settle(process);
}

void exec_watch_pass(struct exec_watch *watch, const struct output *records)
{
	bool is_whole = follow_records(watch, records);
	size_t reads = 0;
	size_t kept = 0;

	watch->wants_pass = false;
	for (size_t i = watch->open.count; i--;) {
		struct process *process = &watch->processes.items[watch->open.items[i]];

		if (!is_whole)
			settle(process);
		else if (process->state == EXEC_READ)
			store(watch, process);
		else if (process->state == EXEC_UNREAD && reads++ < MAX_READS)
			read_arguments(process);
		watch->wants_pass |= process->state == EXEC_READ || reads > MAX_READS;
		process->is_listed = process->state != EXEC_SETTLED;
	}
	vec_for_each(index, &watch->open)
		if (watch->processes.items[*index].is_listed)
			watch->open.items[kept++] = *index;
	watch->open.count = kept;
}

int exec_watch_wait_ms(const struct exec_watch *watch, int wait_ms)
{
	if (!watch || !watch->open.count)
		return wait_ms;
	return watch->wants_pass ? 0 : MIN(wait_ms, RETRY_MS);
}
