/*
 * A recording with switch records as trace events: a track for each thread with its runs and waits,
 * and one for each CPU. Without samples of waits, the gaps between runs stand for them.
 */
#include "util/data/chain.h"
#include "util/task/activity.h"
#include "util/view/export/export.h"
#include "util/view/export/trace_events.h"

#define DEFAULT_FRAMES 16

struct thread_track {
	struct trace_name comm;
	bool has_slices;
	/* Set for a main thread: one of its process's threads has slices. */
	bool process_has_slices;
	/* The wait that is not yet written, if it has a start. A gap has no end yet. */
	struct span wait;
	u64 futex;
	const char *stack;
	/* The wakeup that its next run follows, or NULL. */
	const struct thread *waker;
	struct point woken;
};

struct tracer {
	struct trace trace;
	struct activity activity;
	struct tasks *tasks;
	bool has_waits;
	u32 max_frames;
	const char *state_names[STATE_COUNT];
	/* By thread index. */
	VEC(struct thread_track) threads;
	/* Each is an address space's stamp and then user addresses. Their JSON is by id. */
	struct strings stacks;
	VEC(const char *) stack_texts;
	chain_buffer key;
	chain_buffer chain;
	struct output scratch;
};

static void tracer_deinit(struct tracer *tracer)
{
	trace_deinit(&tracer->trace);
	activity_deinit(&tracer->activity);
	vec_deinit(&tracer->threads);
	strings_deinit(&tracer->stacks);
	vec_deinit(&tracer->stack_texts);
	vec_deinit(&tracer->key);
	vec_deinit(&tracer->chain);
	output_deinit(&tracer->scratch);
}

/* The pointer lasts until a call for a newer thread. */
static struct thread_track *find_thread(struct tracer *tracer, const struct thread *thread)
{
	return vec_at_grown(&tracer->threads, thread->index);
}

static struct track track_of(const struct thread *thread)
{
	return (struct track){ thread->leader->tid, thread->tid };
}

static const struct identity *identity_of(const struct tracer *tracer, const struct thread *thread)
{
	return &tracer->tasks->identities.items[thread->identity];
}

static bool is_shown(const struct tracer *tracer, const struct thread *thread)
{
	return filter_keeps_task(tracer->trace.filter, identity_of(tracer, thread));
}

static void print_frame(struct output *out, struct address_space *space, u64 ip, bool is_return)
{
	const struct map *map = address_space_find(space, ip);

	if (!map) {
		output_str(out, ip == CHAIN_TRUNCATED ? TRUNCATED_NAME : "[unknown]");
		return;
	}

	const struct symbol *symbol = is_return ? object_find_caller(map->object, ip - map->bias)
						: object_find_symbol(map->object, ip - map->bias);

	if (symbol)
		output_str(out, object_symbol_name(map->object, symbol));
	else
		output_printf(out, "[%s]", map->object->short_name);
}

/* The innermost user frames of a wait, as JSON, or NULL if they were not caught. */
static const char *name_stack(struct tracer *tracer, const struct record *sample,
			      struct thread *thread)
{
	struct address_space *space = tasks_space(tracer->tasks, thread, PERF_RECORD_MISC_USER);
	struct chain chain = sample_chain(sample, &tracer->chain);
	chain_buffer *key = &tracer->key;
	bool is_user = true;

	key->count = 0;
	vec_push(key, space->stamp);
	for (size_t i = 0; i < chain.count && key->count <= tracer->max_frames; i++) {
		if (chain_is_marker(chain.ips[i]))
			is_user = chain_marker_cpumode(chain.ips[i]) == PERF_RECORD_MISC_USER;
		else if (is_user && chain.ips[i] != CHAIN_UNCAUGHT)
			vec_push(key, chain.ips[i]);
	}
	if (key->count == 1)
		return NULL;

	u32 id = strings_intern_bytes(&tracer->stacks, key->items, key->count * sizeof(u64));

	if (id < tracer->stack_texts.count)
		return tracer->stack_texts.items[id];
	output_clear(&tracer->scratch);
	for (size_t i = 1; i < key->count; i++) {
		output_str(&tracer->scratch, i > 1 ? " <- " : "");
		print_frame(&tracer->scratch, space, key->items[i], i > 1);
	}
	return *vec_push(&tracer->stack_texts,
			 trace_quote(&tracer->trace, output_string(&tracer->scratch)));
}

static bool print_span(struct tracer *tracer, const struct span *span, const char *arguments)
{
	struct trace_slice slice = { tracer->state_names[span->state],
				     { span->start_ns, span->cpu },
				     span->end_ns,
				     arguments };

	if (!is_shown(tracer, span->thread) ||
	    !trace_state(&tracer->trace, track_of(span->thread), &slice))
		return false;
	find_thread(tracer, span->thread)->has_slices = true;
	find_thread(tracer, span->thread->leader)->process_has_slices = true;
	return true;
}

/* Writes a thread's pending wait. A gap ends at `now_ns`. */
static void flush_wait(struct tracer *tracer, const struct thread *thread, u64 now_ns)
{
	struct thread_track *track = find_thread(tracer, thread);
	struct output *arguments = &tracer->scratch;
	struct span wait = track->wait;

	if (!wait.start_ns)
		return;
	output_clear(arguments);
	if (track->futex) {
		output_str(arguments, "\"futex\":\"0x");
		output_hex(arguments, track->futex, 0);
		output_str(arguments, track->stack ? "\"," : "\"");
	}
	if (track->stack) {
		output_str(arguments, "\"stack\":");
		output_str(arguments, track->stack);
	}
	track->wait.start_ns = 0;
	track->futex = 0;
	track->stack = NULL;
	wait.end_ns = wait.end_ns ?: now_ns;
	print_span(tracer, &wait, output_size(arguments) ? output_string(arguments) : NULL);
}

static void follow_wait(struct tracer *tracer, const struct span *span, const struct record *sample)
{
	if (span->since_ns == span->start_ns)
		flush_wait(tracer, span->thread, span->start_ns);

	struct thread_track *track = find_thread(tracer, span->thread);

	if (!track->wait.start_ns)
		track->wait = *span;
	track->wait.end_ns = span->end_ns;
	track->futex = track->futex ?: sample->sample.extras.addr;
	if (!track->stack && is_shown(tracer, span->thread))
		track->stack = name_stack(tracer, sample, span->thread);
}

static void begin_gap(struct tracer *tracer, struct thread *thread, u32 state, struct point start)
{
	if (!tracer->has_waits)
		find_thread(tracer, thread)->wait = (struct span){ .thread = thread,
								   .state = state,
								   .cpu = start.cpu,
								   .start_ns = start.time_ns };
}

static void print_run(struct tracer *tracer, const struct span *span)
{
	bool is_printed = print_span(tracer, span, NULL);
	struct thread_track *track = find_thread(tracer, span->thread);
	const struct thread *waker = track->waker;
	struct trace *trace = &tracer->trace;

	track->waker = NULL;
	if (!is_printed)
		return;
	trace_cpu_run(trace, span->thread->tid,
		      &(struct trace_slice){
			      .name = trace_rename(trace, &track->comm,
						   thread_comm(tracer->tasks, span->thread)),
			      .start = { span->start_ns, span->cpu },
			      .end_ns = span->end_ns });
	if (waker)
		trace_arrow(trace, track_of(waker), track->woken, track_of(span->thread),
			    (struct point){ MAX(span->start_ns, track->woken.time_ns), span->cpu });
}

static void follow_waker(struct tracer *tracer, const struct record *sample)
{
	const struct thread *waker = tracer->activity.session->thread;
	s32 tid = (s32)sample->sample.extras.weight;

	if (tid <= 0 || waker->tid <= 0 || !is_shown(tracer, waker))
		return;

	struct thread_track *woken = find_thread(tracer, tasks_thread(tracer->tasks, -1, tid));

	woken->waker = waker;
	woken->woken = (struct point){ sample->id.time_ns, sample->id.cpu };
}

static void follow(struct tracer *tracer, const struct record *record)
{
	struct point now = { record->id.time_ns, record->id.cpu };
	struct span span;
	bool has_span = activity_follow(&tracer->activity, record, &span);

	if (has_span && span.state != STATE_RUNNING) {
		follow_wait(tracer, &span, record);
	} else if (has_span) {
		print_run(tracer, &span);
		if (record->type == PERF_RECORD_SWITCH ||
		    record->type == PERF_RECORD_SWITCH_CPU_WIDE)
			begin_gap(tracer, span.thread, span.preempted ? WAIT_CPU : WAIT_OTHER, now);
	} else if (record->type == PERF_RECORD_FORK && (s64)now.time_ns > 0) {
		begin_gap(tracer, tasks_thread(tracer->tasks, record->task.pid, record->task.tid),
			  WAIT_CPU, now);
	} else if (record->type == PERF_RECORD_SAMPLE && event_role(record->event) == ROLE_WAKER) {
		follow_waker(tracer, record);
	}
	if (tracer->activity.started)
		flush_wait(tracer, tracer->activity.started, now.time_ns);
}

/* A new thread that never ran may not have been recorded, so nothing is said of it. */
static void finish(struct tracer *tracer)
{
	struct trace *trace = &tracer->trace;

	for (struct span span; activity_drain(&tracer->activity, &span);)
		print_run(tracer, &span);
	for (size_t i = 0; i < tracer->activity.threads.count; i++) {
		const struct thread_activity *known = &tracer->activity.threads.items[i];

		if (tracer->has_waits || known->state_ns[STATE_RUNNING])
			flush_wait(tracer, tracer->tasks->threads.items[i],
				   known->exit_ns ?: tracer->activity.last_ns);
	}
	for (size_t i = 0; i < tracer->threads.count; i++) {
		const struct thread *thread = tracer->tasks->threads.items[i];
		const struct identity *identity = identity_of(tracer, thread);
		struct thread_track *track = &tracer->threads.items[i];

		if (track->has_slices)
			trace_name_thread(trace, track_of(thread),
					  trace_rename(trace, &track->comm, identity->comm));
		if (track->process_has_slices)
			trace_name_process(trace, thread->tid,
					   trace_quote(trace, identity->cmdline ?: identity->comm));
	}
	trace_end(trace);
}

struct error *export_activity_trace(struct output *out, struct session *session,
				    const struct filter *filter, u32 max_stack)
{
	CLEANUP(tracer_deinit)
	struct tracer tracer = {
		.trace = trace_begin(out, filter),
		.activity.session = session,
		.tasks = &session->tasks,
		.has_waits = activity_has_waits(session->recording),
		.max_frames = max_stack ?: DEFAULT_FRAMES,
		.scratch = output_for_memory(),
	};

	for (u32 state = 0; state < STATE_COUNT; state++)
		tracer.state_names[state] = trace_quote(&tracer.trace, state_name(state));
	while (!out->errnum) {
		const struct record *record;

		TRY(session_next(session, &record));
		if (!record)
			break;
		follow(&tracer, record);
	}
	finish(&tracer);
	return NULL;
}
