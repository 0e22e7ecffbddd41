#include "util/profile/counter.h"

#define BRANCH_FLAGS_MASK 0xfffff
#define BLOCK_GROWTH 100
#define CHAIN_FIELDS                                                                 \
	(PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_STACK_USER | \
	 PERF_SAMPLE_REGS_USER)

struct sample_counter *counter_create(struct profile *profile)
{
	struct sample_counter *counter = xcalloc(1, sizeof(*counter));

	counter->profile = profile;
	counter->uncaught = counter->outermost = NO_ID;
	counter->focus.function = profile->options.only_function;
	counter->locations.objects = profile->session->objects;
	counter->locations.objects_only = !(profile->options.detail & DETAIL_SYMBOL);

	counter->callers = (struct callers){
		.tasks = &profile->session->tasks,
		.locations = &counter->locations,
		.stacks = &counter->builder,
		.truncated = profile->truncated,
		.limit = (profile->options.max_stack ?: SIZE_MAX) - 1,
	};
	stack_builder_init(&counter->builder);
	counter->builder.lists_tips = profile->options.detail & DETAIL_TIPS;
	if (profile->options.detail & DETAIL_TIME)
		counter->builder.timeline = &profile->timeline;
	leaves_init(&counter->leaves, &counter->locations, &counter->builder);
	return counter;
}

void counter_destroy(struct sample_counter *counter)
{
	locations_deinit(&counter->locations);
	stack_builder_deinit(&counter->builder);
	vec_deinit(&counter->root_of_context);
	vec_deinit(&counter->stand_ins);
	intern_deinit(&counter->comms);
	vec_deinit(&counter->identity_of_comm);
	callers_deinit(&counter->callers);
	leaves_deinit(&counter->leaves);
	chains_deinit(&counter->chains);
	intern_deinit(&counter->topped_roots);
	vec_deinit(&counter->ticket_of_topped);
	free(counter->dropped_threads);
	free(counter);
}

/* The first identity with the thread's name, so that a build's many compilers share one tree. */
static u32 find_stand_in(struct sample_counter *counter, const struct thread *thread)
{
	const struct profile *profile = counter->profile;

	/* A thread without a name may still get one. */
	if (profile->options.detail & DETAIL_TASK || !thread->named)
		return thread->identity;

	u32 *stand_in = vec_at_grown(&counter->stand_ins, thread->identity);

	if (UNLIKELY(!*stand_in)) {
		u32 comm = intern(&counter->comms, thread_comm(&profile->session->tasks, thread));

		if (comm == counter->identity_of_comm.count)
			vec_push(&counter->identity_of_comm, thread->identity);
		*stand_in = counter->identity_of_comm.items[comm] + 1;
	}
	return *stand_in - 1;
}

static u32 find_root(struct sample_counter *counter, struct context context)
{
	u32 id = intern(&counter->profile->contexts, context);

	if (id == counter->root_of_context.count)
		vec_push(&counter->root_of_context, stack_builder_root(&counter->builder, id));
	return counter->root_of_context.items[id];
}

static u32 find_topped_root(struct sample_counter *counter, u32 root)
{
	u32 id = intern(&counter->topped_roots, (u64)root << 32 | counter->outermost);

	if (id == counter->ticket_of_topped.count)
		vec_push(&counter->ticket_of_topped,
			 stack_builder_extend(&counter->builder, root, 0, &counter->outermost, 1));
	return counter->ticket_of_topped.items[id];
}

u32 counter_marker(struct sample_counter *counter, const char *name)
{
	return locations_intern(&counter->locations,
				(struct location){ 0, profile_marker(counter->profile, name)->id,
						   PERF_RECORD_MISC_USER, false });
}

static NOINLINE void change_context(struct sample_counter *counter, const struct thread *thread,
				    const struct recorded_event *event, u32 cpu)
{
	struct channels *channels = &counter->profile->channels;

	if (event->index >= channels->of_event.count)
		channels_update(channels, counter->profile->session->recording);
	counter->event = event;
	counter->is_unwound = event_chain_source(event) == CHAINS_UNWOUND &&
			      (counter->profile->options.detail & DETAIL_CHAIN ||
			       !(event->attr.sample_type & PERF_SAMPLE_STACK_USER));
	counter->reads_chain =
		!event->in_sample.ip || (counter->profile->options.detail & DETAIL_CHAIN &&
					 event->attr.sample_type & CHAIN_FIELDS);
	counter->identity = thread->identity;
	counter->context =
		(struct context){ channels->of_event.items[event->index],
				  find_stand_in(counter, thread), cpu, .block = counter->block };
	counter->root = find_root(counter, counter->context);
	if (counter->outermost != NO_ID)
		counter->root = find_topped_root(counter, counter->root);
	counter->total = &channels->all.items[counter->context.channel].total;
}

static void flush_timed(struct sample_counter *counter)
{
	stack_builder_weigh(&counter->builder, counter->timed, counter->timed_count);
	counter->timed_count = 0;
}

u32 counter_keep(struct sample_counter *counter, struct tip tip)
{
	counter->timed[counter->timed_count++] = tip;
	if (counter->timed_count == ARRAY_SIZE(counter->timed))
		flush_timed(counter);
	return counter->kept_count++;
}

static NOINLINE struct tip make_tip(struct sample_counter *counter, u32 callers,
				    struct location_scope scope, u64 ip,
				    const struct record *record)
{
	if (ip == CHAIN_UNCAUGHT && counter->uncaught == NO_ID)
		counter->uncaught = counter_marker(counter, UNCAUGHT_NAME);
	return (struct tip){ callers,
			     ip == CHAIN_UNCAUGHT
				     ? counter->uncaught
				     : locations_find(&counter->locations, &scope, ip, false),
			     { record->sample.period, 1 },
			     record->id.time_ns };
}

static NOINLINE void add_focused(struct sample_counter *counter, u32 callers,
				 struct location_scope scope, u64 ip, u64 period)
{
	const struct map *map = address_space_find(scope.space, ip);

	if (map && focus_is_near(&counter->focus, map->object, ip - map->bias))
		leaves_add(&counter->leaves,
			   location_resolve(&counter->locations, &scope, ip, false), callers,
			   period);
}

static ALWAYS_INLINE void add_leaf(struct sample_counter *counter, u32 callers,
				   struct thread *thread, u32 cpumode, u64 ip,
				   const struct record *record)
{
	struct location_scope scope =
		location_scope(&counter->profile->session->tasks, thread, cpumode);
	u64 period = record->sample.period;

	if (UNLIKELY(counter->profile->options.detail & DETAIL_TIME || ip == CHAIN_UNCAUGHT))
		counter_keep(counter, make_tip(counter, callers, scope, ip, record));
	else if (UNLIKELY(counter->focus.function))
		add_focused(counter, callers, scope, ip, period);
	else
		leaves_add(&counter->leaves,
			   location_resolve(&counter->locations, &scope, ip, false), callers,
			   period);
	weight_add(counter->total, (struct weight){ period, 1 });
}

static void count_unwound(struct sample_counter *counter, struct chain chain, u64 ip)
{
	if (!counter->is_unwound || ip == CHAIN_UNCAUGHT)
		return;
	counter->profile->unwound_samples++;
	counter->profile->truncated_samples += chain_is_cut(counter->event, chain);
}

/* Returns the ticket of the callers, and gives the sampled address. */
static ALWAYS_INLINE u32 split_chain(struct sample_counter *counter, struct thread *thread,
				     const struct record *record, u64 *ip, u32 *cpumode)
{
	struct chain chain =
		chains_read(&counter->chains, &counter->profile->session->tasks, thread, record);

	*ip = record->sample.ip;
	*cpumode = record_cpumode(record);

	struct caller_chain rest = callers_split(record, chain, ip, cpumode);

	count_unwound(counter, chain, *ip);
	return counter->profile->options.detail & DETAIL_CHAIN
		       ? callers_find(&counter->callers, counter->root, thread, rest)
		       : counter->root;
}

static NOINLINE void add_from_chain(struct sample_counter *counter, struct thread *thread,
				    const struct record *record)
{
	u64 ip;
	u32 cpumode;
	u32 callers = split_chain(counter, thread, record, &ip, &cpumode);

	add_leaf(counter, callers, thread, cpumode, ip, record);
}

/* A branch does not say whose addresses it holds, so they are the kernel's only if it maps them. */
static u32 locate_branch_end(struct sample_counter *counter, struct thread *thread, u64 addr)
{
	struct tasks *tasks = &counter->profile->session->tasks;
	bool in_kernel =
		!address_space_find(tasks_space(tasks, thread, PERF_RECORD_MISC_USER), addr) &&
		(address_space_find(&tasks->kernel, addr) || (s64)addr < 0);
	struct location_scope scope = location_scope(
		tasks, thread, in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);

	return locations_find(&counter->locations, &scope, addr, false);
}

static NOINLINE void add_branches(struct sample_counter *counter, struct thread *thread,
				  const struct sample *sample)
{
	struct profile *profile = counter->profile;
	struct context context = counter->context;

	for (size_t i = 0; i < sample->branch_count; i++) {
		const struct branch *branch = &sample->branches[i];

		/* Some CPUs report the slots that no branch has filled yet. */
		if (!branch->from && !branch->to)
			continue;

		u32 ends[] = { locate_branch_end(counter, thread, branch->from),
			       locate_branch_end(counter, thread, branch->to) };

		if (profile->options.detail & DETAIL_BRANCH_FLAGS)
			context.branch_flags = branch->flags & BRANCH_FLAGS_MASK;

		u32 source = stack_builder_extend(&counter->builder, find_root(counter, context),
						  thread->index, ends, 1);

		stack_builder_weigh(&counter->builder,
				    &(struct tip){ source, ends[1], .weight = { 1, 1 } }, 1);
		weight_add(counter->total, (struct weight){ 1, 1 });
	}
}

/* The length of a recording is not known beforehand, so blocks grow as it goes on. */
static void follow_blocks(struct sample_counter *counter)
{
	if (counter->block_progress++ < counter->block_end)
		return;
	counter->block++;
	counter->block_end = counter->block_progress + counter->block_progress / BLOCK_GROWTH;
	counter->identity = NO_ID;
}

static ALWAYS_INLINE void enter_context(struct sample_counter *counter, const struct thread *thread,
					u32 detail, const struct record *record)
{
	u32 cpu = detail & DETAIL_CPU ? record->id.cpu : NO_CPU;

	if (UNLIKELY(detail & DETAIL_BLOCK))
		follow_blocks(counter);
	if (record->event != counter->event || thread->identity != counter->identity ||
	    cpu != counter->context.cpu)
		change_context(counter, thread, record->event, cpu);
}

static ALWAYS_INLINE void add_sample(struct sample_counter *counter, struct thread *thread,
				     u32 detail, const struct record *record)
{
	enter_context(counter, thread, detail, record);
	if (detail & DETAIL_BRANCH) {
		add_branches(counter, thread, &record->sample);
	} else if (counter->reads_chain) {
		add_from_chain(counter, thread, record);
	} else {
		count_unwound(counter, record->sample.chain, record->sample.ip);
		add_leaf(counter, counter->root, thread, record_cpumode(record), record->sample.ip,
			 record);
	}
}

static ALWAYS_INLINE bool is_wanted(const struct filter *filter, const struct record *record)
{
	return record->type == PERF_RECORD_SAMPLE && filter_keeps_moment(filter, &record->id);
}

struct error *counter_read(struct sample_counter *counter)
{
	struct session *session = counter->profile->session;
	const struct filter *filter = counter->profile->options.filter;
	const u32 detail = counter->profile->options.detail;

	for (;;) {
		const struct record *record;

		TRY(session_next(session, &record));
		if (UNLIKELY(!record))
			return NULL;
		if (is_wanted(filter, record))
			add_sample(counter, session->thread, detail, record);
	}
}

void counter_add_under(struct sample_counter *counter, const struct record *sample, u32 outermost)
{
	const struct profile *profile = counter->profile;

	if (outermost != counter->outermost)
		counter->identity = NO_ID;
	counter->outermost = outermost;
	add_sample(counter, profile->session->thread, profile->options.detail, sample);
}

void counter_add(struct sample_counter *counter, const struct record *record)
{
	if (is_wanted(counter->profile->options.filter, record))
		counter_add_under(counter, record, NO_ID);
}

struct tip counter_locate(struct sample_counter *counter, const struct record *sample)
{
	struct session *session = counter->profile->session;
	u64 ip;
	u32 cpumode;

	enter_context(counter, session->thread, counter->profile->options.detail, sample);

	u32 callers = split_chain(counter, session->thread, sample, &ip, &cpumode);

	return make_tip(counter, callers, location_scope(&session->tasks, session->thread, cpumode),
			ip, sample);
}

void counter_add_stack(struct sample_counter *counter, struct context context, const u32 *locations,
		       size_t count, struct weight weight)
{
	const struct tasks *tasks = &counter->profile->session->tasks;

	context.identity = find_stand_in(
		counter, tasks->threads.items[tasks->identities.items[context.identity].thread]);

	u32 callers = find_root(counter, context);

	if (count > 1)
		callers = stack_builder_extend(&counter->builder, callers, context.identity,
					       locations, count - 1);
	stack_builder_weigh(
		&counter->builder,
		&(struct tip){ .ticket = callers, .frame = locations[count - 1], .weight = weight },
		1);
	weight_add(&counter->profile->channels.all.items[context.channel].total, weight);
}

void counter_flush(struct sample_counter *counter)
{
	flush_timed(counter);
	leaves_flush(&counter->leaves);
	channels_update(&counter->profile->channels, counter->profile->session->recording);
}
