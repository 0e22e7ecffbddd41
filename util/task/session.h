/* A recording being read, with the objects and tasks that its records have described so far. */
#pragma once

#include "util/base/options.h"
#include "util/data/reader.h"
#include "util/task/tasks.h"

struct session_options {
	struct reader_options reader;
	struct symbol_options symbols;
};

#define FORCE_HELP "trust files that belong to another user"

/* Where symbols come from, for a struct symbol_options. */
extern const struct option_spec symbol_option_table[];
/* -k and --demangle-kernel, for the same. */
extern const struct option_spec vmlinux_option_table[];
/* -i and -f, for a struct reader_options. */
extern const struct option_spec reader_option_table[];
/* Both, for a struct session_options. */
extern const struct option_spec session_option_table[];

struct session {
	struct reader *reader;
	const struct recording *recording;
	struct objects *objects;
	struct tasks tasks;
	/* The thread of the last sample. */
	struct thread *thread;
	u64 sample_count;
	/* As LOST records and as LOST_SAMPLES records count them. One loss can be in both. */
	u64 lost_records;
	u64 lost_samples;
};

/* The session must be zeroed beforehand, and closed even if this fails. */
MUST_CHECK struct error *session_open(struct session *session,
				      const struct session_options *options);
void session_close(struct session *session);

/* For the records that are not samples. */
void session_apply(struct session *session, const struct record *record);

/* Takes a record into account. */
static ALWAYS_INLINE void session_follow(struct session *session, const struct record *record)
{
	if (LIKELY(record->type == PERF_RECORD_SAMPLE)) {
		session->thread = tasks_sampled_thread(&session->tasks, record);
		session->sample_count++;
	} else {
		session_apply(session, record);
	}
}

/* As reader_next. The record has been applied to session->tasks. */
static ALWAYS_INLINE MUST_CHECK struct error *session_next(struct session *session,
							   const struct record **result)
{
	TRY(reader_next(session->reader, result));

	if (LIKELY(*result))
		session_follow(session, *result);
	return NULL;
}

static inline u64 session_lost(const struct session *session)
{
	return MAX(session->lost_records, session->lost_samples);
}

/* Takes in the tasks and the counts of another. Both have been read to their ends. */
void session_absorb(struct session *session, const struct session *other, u32 recording);

/* Says what makes the result incomplete: lost samples, and files that have changed. */
void session_warn(struct session *session);
