#include "util/capture/parts/prelude.h"

#include <stdio.h>

#include "util/capture/exits.h"
#include "util/data/decode.h"

#define FIRST_TIDY 16384

struct map_key {
	u64 type;
	u64 start;
	u64 size;
};

/* The start of a KSYMBOL record. */
struct ksymbol_fields {
	u64 start;
	u32 size;
	u16 type;
	u16 flags;
};

void prelude_deinit(struct prelude *prelude)
{
	vec_for_each(thread, &prelude->threads)
		output_deinit(&thread->maps.records);
	output_deinit(&prelude->kernel.records);
	vec_deinit(&prelude->threads);
	intern_deinit(&prelude->tids);
}

static struct map_key key_of(const struct perf_event_header *record)
{
	const struct ksymbol_fields *symbol = (const void *)(record + 1);
	const struct mmap2_fields *map = (const void *)(record + 1);

	if (record->type == PERF_RECORD_MMAP2)
		return (struct map_key){ record->type, map->start, map->size };
	/* A CGROUP record has its id where a symbol has its address. */
	return (struct map_key){ record->type, symbol->start, 0 };
}

static bool is_unloading(const struct perf_event_header *record)
{
	const struct ksymbol_fields *symbol = (const void *)(record + 1);

	return record->type == PERF_RECORD_KSYMBOL &&
	       symbol->flags & PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER;
}

/* Keeps the last record for each range of addresses. */
static void tidy(struct kept_maps *maps)
{
	CLEANUP(output_deinit) struct output old = output_take(&maps->records);
	AUTO_VEC VEC(const struct perf_event_header *) latest = {};
	INTERN(struct map_key) keys = {};

	for_each_live_record(record, &old)
		*vec_at_grown(&latest, intern(&keys, key_of(record))) = record;
	for_each_live_record(record, &old)
		if (*vec_at_grown(&latest, intern(&keys, key_of(record))) == record &&
		    !is_unloading(record))
			output_bytes(&maps->records, record, record->size);
	maps->tidy_at = 2 * output_size(&maps->records);
	intern_deinit(&keys);
}

static void keep(struct kept_maps *maps, const void *records, size_t size)
{
	if (!maps->records.start)
		maps->records = output_for_memory();
	output_bytes(&maps->records, records, size);
	if (output_size(&maps->records) > MAX(maps->tidy_at, FIRST_TIDY))
		tidy(maps);
}

static void forget_maps(struct kept_thread *thread)
{
	output_deinit(&thread->maps.records);
	thread->maps = (struct kept_maps){};
}

/* The pointer lasts until the next call. */
static struct kept_thread *meet(struct prelude *prelude, u32 pid, u32 tid)
{
	struct kept_thread *thread = vec_at_grown(&prelude->threads, intern(&prelude->tids, tid));

	thread->pid = pid;
	thread->tid = tid;
	return thread;
}

static bool is_gone(const struct prelude *prelude, const struct kept_thread *thread)
{
	return thread->exit_ns && thread->exit_ns + AFTERLIFE_NS < prelude->newest_ns;
}

/* A main thread stays for as long as any other of its process, since it has their maps. */
static void sweep(struct prelude *prelude)
{
	INTERN(u32) live_pids = {};
	size_t kept = 0;

	vec_for_each(thread, &prelude->threads)
		if (!is_gone(prelude, thread))
			(void)intern(&live_pids, thread->pid);
	intern_deinit(&prelude->tids);
	memset(&prelude->tids, 0, sizeof(prelude->tids));
	vec_for_each(thread, &prelude->threads) {
		if (is_gone(prelude, thread) && intern_find(&live_pids, thread->tid) == NO_ID) {
			forget_maps(thread);
			continue;
		}
		(void)intern(&prelude->tids, thread->tid);
		prelude->threads.items[kept++] = *thread;
	}
	prelude->threads.count = kept;
	prelude->sweep_at = 2 * kept;
	intern_deinit(&live_pids);
}

static void follow_fork(struct prelude *prelude, const struct task_fields *fork)
{
	struct kept_thread parent = *meet(prelude, fork->parent_pid, fork->parent_tid);
	struct output maps = meet(prelude, fork->parent_pid, fork->parent_pid)->maps.records;
	struct kept_thread *child = meet(prelude, fork->pid, fork->tid);

	/* Tasks outside our pid namespace all have the number 0. */
	if (!fork->tid || fork->tid == fork->parent_pid)
		return;
	forget_maps(child);
	child->exit_ns = 0;
	memcpy(child->name, parent.name, sizeof(child->name));
	if (fork->pid == fork->tid)
		keep(&child->maps, maps.start, output_size(&maps));
	if (prelude->threads.count > MAX(prelude->sweep_at, FIRST_SWEEP))
		sweep(prelude);
}

static void follow_name(struct prelude *prelude, const struct perf_event_header *record)
{
	const struct comm_fields *comm = (const void *)(record + 1);
	struct kept_thread *thread = meet(prelude, comm->pid, comm->tid);

	snprintf(thread->name, sizeof(thread->name), "%s", comm->name);
	if (record->misc & PERF_RECORD_MISC_COMM_EXEC) {
		forget_maps(thread);
		thread->exit_ns = 0;
	}
}

void prelude_follow(struct prelude *prelude, const struct perf_event_header *record)
{
	const struct task_fields *task = (const void *)(record + 1);
	bool is_kernel = (record->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;

	if (!is_kernel_record(record->type))
		return;
	prelude->newest_ns = record_origin(record, prelude->tracker->sample_type).time_ns;
	if (record->type == PERF_RECORD_COMM)
		follow_name(prelude, record);
	else if (record->type == PERF_RECORD_FORK)
		follow_fork(prelude, task);
	else if (record->type == PERF_RECORD_EXIT)
		meet(prelude, task->pid, task->tid)->exit_ns = prelude->newest_ns;
	else if (record->type == PERF_RECORD_MMAP2 && !is_kernel)
		keep(&meet(prelude, task->pid, task->pid)->maps, record, record->size);
	else if (record->type == PERF_RECORD_MMAP2 || record->type == PERF_RECORD_KSYMBOL ||
		 record->type == PERF_RECORD_CGROUP)
		keep(&prelude->kernel, record, record->size);
}

/* They keep their times, since that of a jitdump's map relates its clock to the samples'. */
static void put_maps(struct output *out, const struct kept_thread *owner)
{
	const u32 ids[] = { owner->pid, owner->pid };

	/* After a fork they still name the parent. */
	for_each_live_record(record, &owner->maps.records) {
		const size_t head = sizeof(*record) + sizeof(ids);

		output_bytes(out, record, sizeof(*record));
		output_bytes(out, ids, sizeof(ids));
		output_bytes(out, (const u8 *)record + head, record->size - head);
	}
}

struct output prelude_records(struct prelude *prelude)
{
	CLEANUP(synthesis_deinit)
	struct synthesis synthesis = { .records = output_for_memory(),
				       .tracker = prelude->tracker };

	sweep(prelude);
	output_bytes(&synthesis.records, prelude->kernel.records.start,
		     output_size(&prelude->kernel.records));
	vec_for_each(thread, &prelude->threads)
		if (*thread->name)
			synthesize_name(&synthesis, thread->pid, thread->tid, thread->name);
	vec_for_each(thread, &prelude->threads)
		put_maps(&synthesis.records, thread);
	return output_take(&synthesis.records);
}
