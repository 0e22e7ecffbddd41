#include "util/task/session.h"

#include <inttypes.h>

#include "util/base/log.h"

#define OPTIONS struct reader_options
const struct option_spec reader_option_table[] = {
	OPT_VALUE('i', "input", "file", path,
		  "the recording, or - for standard input (default: perf.data)"),
	OPT_FLAG('f', "force", force, FORCE_HELP),
	{},
};
#undef OPTIONS

#define OPTIONS struct symbol_options
const struct option_spec symbol_option_table[] = {
	OPT_VALUE(0, "symfs", "folder", symfs, "look for files with symbols under this folder"),
	OPT_VALUE(0, "kallsyms", "file", kallsyms,
		  "take kernel symbols from this copy of /proc/kallsyms"),
	OPT_FLAG(0, "no-demangle", no_demangle, "leave C++ and Rust names mangled"),
	{},
};

const struct option_spec vmlinux_option_table[] = {
	OPT_VALUE('k', "vmlinux", "file", vmlinux, "take kernel symbols from this ELF file"),
	OPT_ACTION(0, "demangle-kernel", ARG_NONE, NULL, option_set_nothing,
		   "accepted; the kernel's names are demangled like any other"),
	{},
};
#undef OPTIONS

#define OPTIONS struct session_options
const struct option_spec session_option_table[] = {
	OPT_GROUP(reader, reader_option_table),
	OPT_GROUP(symbols, symbol_option_table),
	{},
};

struct error *session_open(struct session *session, const struct session_options *options)
{
	struct symbol_options symbols = options->symbols;

	symbols.force = options->reader.force;
	TRY(reader_open(&options->reader, &session->reader));
	session->recording = reader_recording(session->reader);
	TRY(objects_create(&symbols, recording_string(session->recording, FEATURE_OSRELEASE),
			   &session->objects));
	objects_use_stored_names(session->objects, session->recording->features[FEATURE_NAMES]);
	tasks_init(&session->tasks, session->recording, session->objects);
	return NULL;
}

void session_close(struct session *session)
{
	tasks_deinit(&session->tasks);
	if (session->objects)
		objects_destroy(session->objects);
	reader_close(session->reader);
}

void session_apply(struct session *session, const struct record *record)
{
	if (record->type == PERF_RECORD_LOST)
		session->lost_records += record->lost.count;
	else if (record->type == PERF_RECORD_LOST_SAMPLES)
		session->lost_samples += record->lost.count;
	else
		tasks_apply(&session->tasks, record);
}

void session_absorb(struct session *session, const struct session *other, u32 recording)
{
	tasks_absorb(&session->tasks, &other->tasks, recording);
	session->sample_count += other->sample_count;
	session->lost_samples = session_lost(session) + session_lost(other);
	session->lost_records += other->lost_records;
}

void session_warn(struct session *session)
{
	u64 lost = session_lost(session);

	/* Only a LOST record shows that a ring was full. */
	if (lost)
		log_warning("%" PRIu64 " samples (%.2f%%) were lost while recording%s", lost,
			    100.0 * (double)lost / ((double)lost + (double)session->sample_count),
			    session->lost_records ? "; a larger -m or a lower -F avoids that" : "");
	objects_warn(session->objects);
}
