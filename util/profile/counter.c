#include "util/profile/counter.h"

#define BRANCH_FLAGS_MASK 0xfffff

struct counter *counter_create(struct profile *profile)
{
	struct counter *counter = xcalloc(1, sizeof(*counter));

	counter->profile = profile;
	counter->locations.objects_only = !(profile->options.detail & DETAIL_SYMBOL);
	counter->last_context.channel = NO_ID;
	intern_index_grow(&counter->locations.all.index);
	return counter;
}

void counter_destroy(struct counter *counter)
{
	intern_deinit(&counter->locations.all);
	stacks_deinit(&counter->stacks);
	vec_deinit(&counter->stand_ins);
	intern_deinit(&counter->comms);
	vec_deinit(&counter->identity_of_comm);
	for (size_t i = 0; i < ARRAY_SIZE(counter->memos); i++)
		vec_deinit(&counter->memos[i].frames);
	vec_deinit(&counter->chain);
	vec_deinit(&counter->path);
	free(counter);
}

/* The first identity with the thread's name, so that a build's many compilers share one tree. */
static ALWAYS_INLINE u32 find_stand_in(struct counter *counter, const struct thread *thread)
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

static ALWAYS_INLINE u32 find_root(struct counter *counter, struct context context)
{
	const struct context *last = &counter->last_context;

	if (context.channel != last->channel || context.identity != last->identity ||
	    context.cpu != last->cpu || context.branch_flags != last->branch_flags) {
		counter->last_context = context;
		counter->last_root =
			stacks_root(&counter->stacks, intern(&counter->profile->contexts, context));
	}
	return counter->last_root;
}

static void add_weight(struct counter *counter, u32 stack, u64 period)
{
	weight_add(&counter->stacks.nodes.items[stack].self, (struct weight){ period, 1 });
}

/*
 * Sampled addresses are too many for the cache. Each step therefore runs over the whole batch and
 * fetches what the next step needs, so that the misses overlap.
 */
void counter_flush(struct counter *counter)
{
	const struct flat_sample *samples = counter->waiting;
	u32 locations[ARRAY_SIZE(counter->waiting)];
	size_t count = counter->waiting_count;

	for (size_t i = 0; i < count; i++)
		locations_prefetch(&counter->locations, &samples[i].location, PREFETCH_ITEM);
	for (size_t i = 0; i < count; i++) {
		locations[i] = locations_intern(&counter->locations, samples[i].location);
		stacks_prefetch(&counter->stacks, samples[i].root, locations[i], PREFETCH_SLOT);
	}
	for (size_t i = 0; i < count; i++)
		stacks_prefetch(&counter->stacks, samples[i].root, locations[i], PREFETCH_ITEM);
	for (size_t i = 0; i < count; i++)
		add_weight(counter,
			   stacks_extend(&counter->stacks, samples[i].root, &locations[i], 1),
			   samples[i].period);
	counter->waiting_count = 0;
}

static ALWAYS_INLINE void add_flat(struct counter *counter, u32 root, struct thread *thread,
				   const struct record *record)
{
	struct location_scope scope =
		location_scope(&counter->profile->session->tasks, thread, record_cpumode(record));
	struct flat_sample *sample = &counter->waiting[counter->waiting_count++];

	*sample = (struct flat_sample){ location_resolve(&counter->locations, &scope,
							 record->sample.ip, false),
					root, record->sample.period };
	locations_prefetch(&counter->locations, &sample->location, PREFETCH_SLOT);
	if (counter->waiting_count == ARRAY_SIZE(counter->waiting))
		counter_flush(counter);
}

/* Writes a chain's locations backwards from `end`, and returns where the outermost went. */
static u32 *locate_chain(struct counter *counter, struct thread *thread,
			 const struct record *record, struct chain chain, u32 *end)
{
	struct tasks *tasks = &counter->profile->session->tasks;
	struct location_scope scope = location_scope(tasks, thread, record_cpumode(record));
	bool has_ip = record->event->in_sample.ip;
	bool is_return = false;
	u32 *at = end;

	if (has_ip)
		*--at = locations_find(&counter->locations, &scope, record->sample.ip, false);
	scope = location_scope(tasks, thread, PERF_RECORD_MISC_USER);

	const unaligned_u64 *ip = chain.ips;
	const unaligned_u64 *ips_end = ip + chain.count;

	for (; ip < ips_end && chain_is_marker(*ip); ip++)
		scope = location_scope(tasks, thread, chain_marker_cpumode(*ip));
	/* A chain starts with the sample's own address, or with one a few instructions on. */
	if (has_ip && ip < ips_end &&
	    (scope.cpumode == record_cpumode(record) || *ip == record->sample.ip)) {
		ip++;
		is_return = true;
	}
	for (; ip < ips_end; ip++) {
		if (UNLIKELY(chain_is_marker(*ip))) {
			scope = location_scope(tasks, thread, chain_marker_cpumode(*ip));
			is_return = false;
			continue;
		}
		*--at = locations_find(&counter->locations, &scope, *ip, is_return);
		is_return = true;
	}
	return at;
}

static void add_chain(struct counter *counter, u32 root, struct thread *thread,
		      const struct record *record)
{
	struct chain chain = sample_chain(record, &counter->chain);
	u32 max_stack = counter->profile->options.max_stack;

	if (!chain.count) {
		add_flat(counter, root, thread, record);
		return;
	}
	vec_reserve(&counter->path, chain.count + 1);

	u32 *end = counter->path.items + chain.count + 1;
	size_t count = (size_t)(end - locate_chain(counter, thread, record, chain, end));
	struct stack_memo *memo = &counter->memos[thread->index % ARRAY_SIZE(counter->memos)];

	if (max_stack)
		count = MIN(count, max_stack);
	if (count)
		add_weight(counter,
			   stacks_extend_like(&counter->stacks, memo, root, end - count, count),
			   record->sample.period);
	else
		add_flat(counter, root, thread, record);
}

/* A branch does not say whose addresses it holds, so they are the kernel's only if it maps them. */
static u32 locate_branch_end(struct counter *counter, struct thread *thread, u64 addr)
{
	struct tasks *tasks = &counter->profile->session->tasks;
	bool in_kernel =
		!address_space_find(tasks_space(tasks, thread, PERF_RECORD_MISC_USER), addr) &&
		(address_space_find(&tasks->kernel, addr) || (s64)addr < 0);
	struct location_scope scope = location_scope(
		tasks, thread, in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);

	return locations_find(&counter->locations, &scope, addr, false);
}

static void add_branches(struct counter *counter, struct context context, struct thread *thread,
			 const struct sample *sample)
{
	struct profile *profile = counter->profile;

	for (size_t i = 0; i < sample->branch_count; i++) {
		const struct branch *branch = &sample->branches[i];

		/* Some CPUs report the slots that no branch has filled yet. */
		if (!branch->from && !branch->to)
			continue;

		u32 ends[] = { locate_branch_end(counter, thread, branch->from),
			       locate_branch_end(counter, thread, branch->to) };

		if (profile->options.detail & DETAIL_BRANCH_FLAGS)
			context.branch_flags = branch->flags & BRANCH_FLAGS_MASK;
		add_weight(counter,
			   stacks_extend(&counter->stacks, find_root(counter, context), ends,
					 ARRAY_SIZE(ends)),
			   1);
		weight_add(&profile->channels.all.items[context.channel].total,
			   (struct weight){ 1, 1 });
	}
}

void counter_add(struct counter *counter, struct thread *thread, const struct record *sample)
{
	struct profile *profile = counter->profile;
	struct channels *channels = &profile->channels;
	u32 detail = profile->options.detail;

	if (UNLIKELY(sample->event->index >= channels->of_event.count))
		channels_update(channels, profile->session->recording);

	struct context context = {
		.channel = channels->of_event.items[sample->event->index],
		.identity = find_stand_in(counter, thread),
		.cpu = detail & DETAIL_CPU ? sample->id.cpu : NO_CPU,
	};

	if (detail & DETAIL_BRANCH) {
		add_branches(counter, context, thread, &sample->sample);
		return;
	}
	weight_add(&channels->all.items[context.channel].total,
		   (struct weight){ sample->sample.period, 1 });
	if (detail & DETAIL_CHAIN)
		add_chain(counter, find_root(counter, context), thread, sample);
	else
		add_flat(counter, find_root(counter, context), thread, sample);
}
