#include "util/sched/step_log.h"

#include <errno.h>
#include <fcntl.h>

struct error *step_log_create(struct step_log **log)
{
	const char *chosen = getenv("TMPDIR");
	const char *folder = chosen && *chosen ? chosen : "/tmp";
	AUTO_FREE char *path = xasprintf("%s/perf-sched-XXXXXX", folder);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		return error_errno(errno, "cannot make a temporary file in %s (set TMPDIR)",
				   folder);
	unlink(path);
	*log = xmalloc(sizeof(**log));
	(*log)->file = output_for_fd(fd);
	return NULL;
}

void step_log_destroy(struct step_log *log)
{
	if (log) {
		close(log->file.fd);
		output_deinit(&log->file);
	}
	free(log);
}

static ALWAYS_INLINE void add(struct step_log *log, struct logged_step step)
{
	output_bytes(&log->file, &step, sizeof(step));
}

static void add_wakeup(struct step_log *log, u64 time_ns, const struct task_atoms *task)
{
	const struct work_atom *atom = &task->atom;

	add(log,
	    (struct logged_step){ time_ns, task->index, atom->waker ? atom->waker->index : NO_ID,
				  (u16)atom->cpu, LOGGED_WAKEUP, false });
}

void step_log_add(struct step_log *log, const struct sched_step *step)
{
	const struct work_atom *left = &step->current->atom;

	if (step->kind == STEP_SWITCH) {
		u8 kind = step->task->atom.has_delay && step->selected ? LOGGED_SWITCH_AFTER_WAIT
								       : LOGGED_SWITCH;

		add(log,
		    (struct logged_step){ step->time_ns, step->task->index, step->current->index,
					  (u16)step->cpu, kind, left->preempted });
		/* Unless another wakeup comes, one that came early makes it wait from here. */
		if (left->state == ATOM_SLEEPING && left->wakeup)
			add_wakeup(log, step->time_ns, step->current);
	} else if (step->kind == STEP_MIGRATE) {
		add(log, (struct logged_step){ step->time_ns, step->task->index, NO_ID,
					       (u16)step->to_cpu, LOGGED_MIGRATION, false });
	} else if (step->starts_wait) {
		add_wakeup(log, step->time_ns, step->task);
	}
}

struct error *step_log_replay(struct step_log *log,
			      void (*visit)(void *context, const struct logged_step *step),
			      void *context)
{
	TRY(error_context(output_flush(&log->file), "a temporary file (set TMPDIR)"));
	for (off_t offset = 0;;) {
		ssize_t got = pread(log->file.fd, log->batch, sizeof(log->batch), offset);
		size_t count = got < 0 ? 0 : (size_t)got / sizeof(*log->batch);

		if (!count)
			return got < 0 ? error_errno(errno, "cannot read a temporary file") : NULL;
		for (size_t i = 0; i < count; i++)
			visit(context, &log->batch[i]);
		offset += (off_t)(count * sizeof(*log->batch));
	}
}
