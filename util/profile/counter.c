#include "util/profile/counter.h"

#define BRANCH_FLAGS_MASK 0xfffff

struct counter *counter_create(struct profile *profile)
{
	struct counter *counter = xcalloc(1, sizeof(*counter));

	counter->profile = profile;
	counter->locations.objects = profile->session->objects;
	counter->locations.objects_only = !(profile->options.detail & DETAIL_SYMBOL);
	counter->last_context.channel = NO_ID;
	counter->callers = (struct callers){
		.tasks = &profile->session->tasks,
		.locations = &counter->locations,
		.stacks = &counter->stacks,
		.limit = (profile->options.max_stack ?: SIZE_MAX) - 1,
	};
	leaves_init(&counter->leaves, &counter->locations, &counter->stacks);
	return counter;
}

void counter_destroy(struct counter *counter)
{
	locations_deinit(&counter->locations);
	stacks_deinit(&counter->stacks);
	vec_deinit(&counter->stand_ins);
	intern_deinit(&counter->comms);
	vec_deinit(&counter->identity_of_comm);
	callers_deinit(&counter->callers);
	leaves_deinit(&counter->leaves);
	vec_deinit(&counter->chain);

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

static void add_sample(struct counter *counter, u32 root, struct thread *thread,
		       const struct record *record)
{
	struct profile *profile = counter->profile;
	u32 callers = root;
	u64 ip = record->sample.ip;
	u32 cpumode = record_cpumode(record);

	if (profile->options.detail & DETAIL_CHAIN || UNLIKELY(!record->event->in_sample.ip)) {
		struct caller_chain rest =
			callers_split(record, sample_chain(record, &counter->chain), &ip, &cpumode);

		if (profile->options.detail & DETAIL_CHAIN)
			callers = callers_find(&counter->callers, root, thread, rest);
	}

	struct location_scope scope = location_scope(&profile->session->tasks, thread, cpumode);

	leaves_add(&counter->leaves, location_resolve(&counter->locations, &scope, ip, false),
		   callers, record->sample.period);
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

		u32 stack = stacks_extend(&counter->stacks, find_root(counter, context), ends,
					  ARRAY_SIZE(ends));

		weight_add(&counter->stacks.nodes.items[stack].self, (struct weight){ 1, 1 });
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
	add_sample(counter, find_root(counter, context), thread, sample);
}
