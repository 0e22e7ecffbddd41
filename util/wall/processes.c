#include "util/wall/processes.h"

#include "util/base/log.h"
#include "util/base/progress.h"

/* What is worked out for each life on its way to becoming a process. */
struct draft {
	struct process process;
	bool is_shown;
	/* The nearest life above it that is shown, or NO_ID. */
	u32 shown_parent;
	/* Its place in the tree, and that of its next child. */
	u32 place;
	u32 next_place;
};

struct builder {
	struct processes *processes;
	const struct lives *lives;
	const struct tasks *tasks;
	/* By life. */
	struct draft *drafts;
};

static const struct identity *identity_at(const struct builder *builder, u32 identity)
{
	return &builder->tasks->identities.items[identity];
}

/* The life of a thread, or NO_ID. */
static u32 life_of_thread(const struct lives *lives, u32 thread)
{
	return thread < lives->threads.count ? lives->threads.items[thread].life_plus_1 - 1 : NO_ID;
}

static bool is_chosen_tid(const struct filter *filter, s32 tid)
{
	return !filter->tids.count || number_set_has(&filter->tids, (u32)tid);
}

/* A child does not answer to the name that it had from its parent until its exec. */
static void choose_threads(struct builder *builder)
{
	const struct lives *lives = builder->lives;
	AUTO_FREE bool *is_chosen = xcalloc(lives->threads.count + 1, sizeof(*is_chosen));

	for (u32 id = 0; id < builder->tasks->identities.count; id++) {
		const struct identity *identity = identity_at(builder, id);
		u32 life = life_of_thread(lives, identity->thread);

		if (life == NO_ID)
			continue;
		if (id != lives->all.items[life].inherited &&
		    filter_keeps_task(lives->filter, identity))
			is_chosen[identity->thread] = builder->drafts[life].is_shown = true;
		if (id < lives->serial.alone_ns.count &&
		    is_chosen_tid(lives->filter, identity->tid))
			builder->drafts[life].process.alone_ns += lives->serial.alone_ns.items[id];
	}
	for (u32 index = 0; index < lives->threads.count; index++) {
		u32 life = life_of_thread(lives, index);
		u64 cpu_ns = lives->threads.items[index].cpu_ns;

		if (life == NO_ID)
			continue;
		builder->processes->cpu_ns += cpu_ns;
		builder->drafts[life].process.total_cpu_ns += cpu_ns;
		builder->drafts[life].process.cpu_ns += is_chosen[index] ? cpu_ns : 0;
	}
}

static void describe(struct builder *builder, const struct life *life, struct draft *draft)
{
	const struct filter *filter = builder->lives->filter;
	struct processes *processes = builder->processes;
	struct process *process = &draft->process;
	struct interval whole = { life->start_ns, life->exit_ns ?: UINT64_MAX };

	process->identity = identity_at(builder, life->leader->identity);
	process->parent_pid =
		life->parent == NO_ID ? -1 : builder->lives->all.items[life->parent].leader->tid;
	process->time = interval_overlap(whole, processes->time);
	process->started_before = whole.start_ns < processes->time.start_ns;
	process->ended_after = whole.end_ns > processes->time.end_ns;
	process->wall_ns = lives_clip(builder->lives, whole);
	process->earlier_count = (u32)life->earlier.count;
	if (life->earlier.count)
		process->earlier = arena_alloc(
			&processes->arena, life->earlier.count * sizeof(const struct identity *));
	for (size_t i = 0; i < life->earlier.count; i++)
		process->earlier[i] = identity_at(builder, life->earlier.items[i]);
	if (!process->wall_ns || (filter->cpus.count && !process->cpu_ns) ||
	    ((filter->dsos.count || filter->symbols.count) && !life->has_chosen_code))
		draft->is_shown = false;
}

/* Parents come before their children, so one pass up gives the sizes and one down the places. */
static void build_tree(struct builder *builder)
{
	const struct lives *lives = builder->lives;
	struct draft *drafts = builder->drafts;
	struct draft top = { .place = NO_ID };

	for (size_t i = lives->all.count; i--;) {
		u32 parent = lives->all.items[i].parent;

		describe(builder, &lives->all.items[i], &drafts[i]);
		if (parent == NO_ID)
			continue;
		drafts[parent].process.total_cpu_ns += drafts[i].process.total_cpu_ns;
		drafts[parent].process.descendants +=
			drafts[i].process.descendants + drafts[i].is_shown;
	}
	for (size_t i = 0; i < lives->all.count; i++) {
		struct draft *draft = &drafts[i];
		u32 parent = lives->all.items[i].parent;

		if (parent != NO_ID && !drafts[parent].is_shown)
			parent = drafts[parent].shown_parent;
		draft->shown_parent = parent;
		draft->place = NO_ID;
		if (!draft->is_shown)
			continue;

		struct draft *above = parent == NO_ID ? &top : &drafts[parent];

		draft->place = above->next_place;
		draft->next_place = draft->place + 1;
		above->next_place += 1 + draft->process.descendants;
		draft->process.parent = above->place;
		draft->process.depth = parent == NO_ID ? 0 : above->process.depth + 1;
		*vec_at_grown(&builder->processes->all, draft->place) = draft->process;
	}
}

/* Of two that are equally long, the earlier comes first. */
static int compare_lengths(const void *a, const void *b)
{
	struct interval x = ((const struct serial_step *)a)->time;
	struct interval y = ((const struct serial_step *)b)->time;

	return COMPARE(interval_length(y), interval_length(x)) ?: COMPARE(x.start_ns, y.start_ns);
}

static void choose_steps(struct builder *builder)
{
	typeof(builder->processes->steps) *steps = &builder->processes->steps;

	vec_for_each(stretch, &builder->lives->serial.stretches) {
		struct serial_step step = { stretch->time, stretch->net_ns, .process = NO_ID };

		if (stretch->identity != NO_ID) {
			step.identity = identity_at(builder, stretch->identity);
			step.process = builder->drafts[life_of_thread(builder->lives,
								      step.identity->thread)]
					       .place;
			if (step.process == NO_ID ||
			    !filter_keeps_task(builder->lives->filter, step.identity))
				continue;
		}
		if (steps->count < MAX_SERIAL_STEPS)
			vec_push(steps, step);
		else if (compare_lengths(&step, vec_last(steps)) < 0)
			*vec_last(steps) = step;
		else
			continue;
		vec_sort(steps, compare_lengths);
	}
}

/* Times that are within a tenth of the step of each other count as equal. */
static bool blocks_more(const struct processes *processes, const struct serial_step *step,
			const struct blocker *a, const struct blocker *b)
{
	u64 unit_ns = interval_length(step->time) / 10;
	u64 a_units = (a->blocked_ns + unit_ns / 2) / unit_ns;
	u64 b_units = (b->blocked_ns + unit_ns / 2) / unit_ns;

	if (a_units != b_units || !a_units)
		return a->blocked_ns > b->blocked_ns;
	return processes->all.items[a->process].wall_ns < processes->all.items[b->process].wall_ns;
}

static void rank_blocker(const struct processes *processes, struct serial_step *step,
			 const struct blocker *blocker)
{
	u32 at = MIN(step->blocker_count, MAX_BLOCKERS);

	for (; at && blocks_more(processes, step, blocker, &step->blockers[at - 1]); at--)
		if (at < MAX_BLOCKERS)
			step->blockers[at] = step->blockers[at - 1];
	if (at < MAX_BLOCKERS)
		step->blockers[at] = *blocker;
	step->blocker_count++;
}

/* A process's dormancies in one step. The longest gives the name and the kind of wait. */
struct tally {
	struct blocker blocker;
	u64 longest_ns;
};

/* `tallies` is by process, and zeroed before and after. */
static void find_blockers(const struct builder *builder, struct serial_step *step,
			  struct tally *tallies)
{
	const struct lives *lives = builder->lives;
	AUTO_VEC VEC(u32) found = {};

	vec_for_each(dormancy, &lives->dormancies) {
		struct interval time = interval_overlap(dormancy->time, step->time);

		if (!interval_length(time))
			continue;

		u32 process = builder->drafts[dormancy->life].place;

		if (process == NO_ID || process == step->process ||
		    time.end_ns <= lives->all.items[dormancy->life].childless_from_ns)
			continue;

		struct tally *tally = &tallies[process];

		if (!tally->longest_ns)
			vec_push(&found, process);
		tally->blocker.blocked_ns += interval_length(time);
		if (interval_length(time) > tally->longest_ns)
			*tally = (struct tally){ { process, dormancy->wait,
						   identity_at(builder, dormancy->identity),
						   tally->blocker.blocked_ns },
						 interval_length(time) };
	}
	vec_for_each(process, &found) {
		if (tallies[*process].blocker.blocked_ns >= MIN_STRETCH_NS / 2)
			rank_blocker(builder->processes, step, &tallies[*process].blocker);
		tallies[*process] = (struct tally){};
	}
}

/* Where the filter hides processes, a step without any that is shown is hidden too. */
static void explain_steps(struct builder *builder)
{
	struct processes *processes = builder->processes;
	const struct filter *filter = builder->lives->filter;
	AUTO_FREE struct tally *tallies = xcalloc(processes->all.count + 1, sizeof(*tallies));
	bool hides = filter->comms.count || filter->pids.count || filter->tids.count ||
		     filter->dsos.count || filter->symbols.count;
	size_t kept = 0;

	vec_for_each(step, &processes->steps) {
		find_blockers(builder, step, tallies);
		if (step->identity || step->blocker_count || !hides)
			processes->steps.items[kept++] = *step;
	}
	processes->steps.count = kept;
}

struct error *processes_read(struct processes *processes, struct session *session,
			     const struct filter *filter)
{
	CLEANUP(lives_deinit) struct lives lives = {};
	struct progress *progress = reader_progress(session->reader);

	TRY(activity_require(session->recording, "--processes", false));
	progress_start(progress, "Reading");

	struct error *error = lives_read(&lives, session, filter);

	progress_finish(progress);
	TRY(error);

	AUTO_FREE struct draft *drafts = xcalloc(lives.all.count + 1, sizeof(*drafts));
	struct builder builder = { processes, &lives, &session->tasks, drafts };

	processes->origin_ns = lives.activity.first_ns;
	processes->time = (struct interval){ processes->origin_ns, processes->origin_ns };
	if (lives.windows.count)
		processes->time = (struct interval){ lives.windows.items[0].start_ns,
						     vec_last(&lives.windows)->end_ns };
	processes->wall_ns = lives_clip(&lives, processes->time);
	memcpy(processes->concurrency_ns, lives.serial.total_ns, sizeof(lives.serial.total_ns));
	choose_threads(&builder);
	build_tree(&builder);
	choose_steps(&builder);
	explain_steps(&builder);
	if (!processes->all.count && lives.all.count &&
	    lives.activity.last_ns > processes->origin_ns)
		log_warning("the filters leave no process");
	return NULL;
}

void processes_deinit(struct processes *processes)
{
	vec_deinit(&processes->all);
	vec_deinit(&processes->steps);
	arena_deinit(&processes->arena);
}
