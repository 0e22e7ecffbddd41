#include "util/profile/costs.h"

#include <math.h>

#include "util/base/sort.h"
#include "util/profile/merge.h"

/* Stands for all of an object's code without symbols, whose addresses change with each build. */
#define UNNAMED "[unknown]"

void cost_add(struct cost *sum, const struct cost *more, double factor)
{
	sum->period += factor * more->period;
	sum->samples += factor * more->samples;
	sum->scatter += factor * more->scatter;
	for (size_t i = 0; i < COST_WAVES; i++)
		sum->waves[i] += factor * more->waves[i];
}

static struct costed_event describe_event(struct costs *costs, const struct channel *channel)
{
	const struct perf_event_attr *attr = &channel->event->attr;
	bool software = attr->type == PERF_TYPE_SOFTWARE;
	/* On a hybrid CPU the upper half names the PMU. */
	u32 code = (u32)attr->config;

	return (struct costed_event){
		.name = strings_text(&costs->texts, strings_intern(&costs->texts, channel->name)),
		.is_time = channel_counts_time(channel),
		.is_wait = event_role(channel->event) != ROLE_RUN && channel_counts_time(channel),
		.counts_work = software ? code == PERF_COUNT_SW_PAGE_FAULTS
					: attr->type == PERF_TYPE_HARDWARE &&
						  (code == PERF_COUNT_HW_INSTRUCTIONS ||
						   code == PERF_COUNT_HW_BRANCH_INSTRUCTIONS),
	};
}

static u32 find_event(struct costs *costs, const struct channel *channel, u32 run)
{
	u32 id = 0;

	while (id < costs->events.count &&
	       (!channel_names_match(costs->events.items[id].name, channel->name) ||
		costs->events.items[id].last_run == run + 1))
		id++;
	if (id == costs->events.count)
		vec_push(&costs->events, describe_event(costs, channel));
	costs->events.items[id].run_count++;
	costs->events.items[id].last_run = run + 1;
	return id;
}

/* Without what a compiler adds to its copies of a function, which differs from build to build. */
static size_t stable_length(const char *name)
{
	static const char *const marks[] = { ".constprop.", ".isra.", ".llvm.", ".lto_priv.",
					     ".part." };
	size_t length = strlen(name);

	for (size_t i = 0; i < ARRAY_SIZE(marks); i++) {
		const char *mark = strstr(name, marks[i]);
		const char *number = mark ? mark + strlen(marks[i]) : "";

		if (*number >= '0' && *number <= '9')
			length = MIN(length, (size_t)(mark - name));
	}
	return length;
}

static u32 find_key(struct costs *costs, struct cost_key key, const struct profile *run,
		    const struct frame *frame)
{
	const char *name = frame->is_unnamed ? UNNAMED : frame->name;

	key.object = strings_intern(&costs->texts, object_merge_name(frame->object));
	key.name = strings_intern_bytes(&costs->texts, name, stable_length(name));

	u32 id = intern(&costs->keys, key);

	vec_at_grown(&costs->of_key, id);
	*vec_at_grown(&costs->is_wanted, id) |=
		filter_keeps_code(run->options.filter, frame->object, frame->name);
	return id;
}

/* A period of 1, spread evenly over a part of the run, which goes from 0 to 1. */
static struct cost unit_cost(double from, double to)
{
	struct cost unit = { .period = 1 };

	for (size_t i = 0; i < COST_WAVES && to > from; i++) {
		double turns = M_PI * (double)(i + 1);

		unit.waves[i] =
			M_SQRT2 * (sin(turns * to) - sin(turns * from)) / (turns * (to - from));
	}
	return unit;
}

struct block {
	struct weight weight;
	struct cost unit;
};

typedef VEC(struct block) block_list;

/* A block's place in the run goes by period, so that time spent off the CPU takes no room. */
static double measure_blocks(block_list *blocks, const struct profile *run, u32 channel)
{
	const struct stack_tree *tree = &run->tree;
	double total = 0;
	double done = 0;

	for (u32 root = 0; root < tree->count; root = tree->nodes[root].end) {
		const struct context *context = &run->contexts.items[tree->nodes[root].start];
		struct weight weight = stack_tree_total(tree, root);

		if (context->channel == channel) {
			weight_add(&vec_at_grown(blocks, context->block)->weight, weight);
			total += (double)weight.period;
		}
	}
	vec_for_each(block, blocks) {
		double from = done;

		done += (double)block->weight.period;
		block->unit = unit_cost(from / total, done / total);
	}
	return total;
}

/* A function's samples so far in the last block that had it. Blocks come in order. */
struct latest {
	const struct block *block;
	double samples;
};

/* x of a block's n samples add x (n - x) / (n - 1) to the scatter. Here x grows step by step. */
static void add_weight(struct cost *cost, struct latest *latest, const struct block *block,
		       struct weight weight)
{
	double before = latest->block == block ? latest->samples : 0;
	double more = (double)weight.samples;
	double all = (double)block->weight.samples;

	cost_add(cost, &block->unit, (double)weight.period);
	cost->samples += more;
	cost->scatter += all > 1 ? more * (all - 2 * before - more) / (all - 1) : more;
	*latest = (struct latest){ block, before + more };
}

static void add_channel(struct costs *costs, const struct profile *run, u32 channel)
{
	const struct stack_tree *tree = &run->tree;
	AUTO_VEC block_list blocks = {};

	if (measure_blocks(&blocks, run, channel) <= 0 || !blocks.items)
		return;

	AUTO_FREE u32 *key_of_frame_plus_1 = xcalloc(run->frames.count, sizeof(u32));
	AUTO_VEC VEC(struct latest) latest = {};
	struct cost_key key = { .run = costs_run_count(costs) };
	size_t first_key = costs->keys.count;
	const struct context *context = NULL;

	key.event = find_event(costs, &run->channels.all.items[channel], key.run);
	for (u32 id = 0; id < tree->count; id++) {
		struct weight self = stack_tree_self(tree, id);

		if (tree->nodes[id].parent == NO_ID)
			context = &run->contexts.items[tree->nodes[id].start];
		if (!self.period || !context || context->channel != channel)
			continue;

		u32 frame = profile_own_frame(run, id);
		u32 *known = &key_of_frame_plus_1[frame];

		*known = *known ?: find_key(costs, key, run, &run->frames.items[frame]) + 1;
		add_weight(&costs->of_key.items[*known - 1],
			   vec_at_grown(&latest, *known - 1 - first_key),
			   &blocks.items[context->block], self);
	}
}

void costs_add(struct costs *costs, enum side side, const struct profile *run)
{
	struct cursor times = run->session->recording->features[FEATURE_SAMPLE_TIME];

	vec_push(&costs->starts_ns, cursor_u64(&times));
	for (u32 channel = 0; channel < run->channels.all.count; channel++)
		if (run->channels.all.items[channel].total.period)
			add_channel(costs, run, channel);
	costs->run_counts[side]++;
}

void costs_deinit(struct costs *costs)
{
	vec_deinit(&costs->starts_ns);
	vec_deinit(&costs->events);
	strings_deinit(&costs->texts);
	intern_deinit(&costs->keys);
	vec_deinit(&costs->of_key);
	vec_deinit(&costs->is_wanted);
}

bool costs_took_turns(const struct costs *costs)
{
	AUTO_VEC VEC(struct sort_item) runs = {};
	size_t turns = 0;

	for (u32 run = 0; run < costs_run_count(costs); run++) {
		if (!costs->starts_ns.items[run])
			return false;
		vec_push(&runs, { costs->starts_ns.items[run], costs_side(costs, run) });
	}
	sort_by_key(runs.items, runs.count);
	for (size_t i = 1; i < runs.count; i++)
		turns += runs.items[i].value != runs.items[i - 1].value;
	return 2 * turns >= runs.count;
}

struct object_match {
	double samples[SIDE_COUNT];
	/* Of the object being matched, in functions that this one has too. */
	double shared;
	bool is_taken;
};

struct object_function {
	u32 object;
	u32 name;
};

struct matcher {
	const struct costs *costs;
	/* By the id of a text. */
	struct object_match *objects;
	/* The objects that only the new side has, and their functions. */
	INTERN(u32) newcomers;
	INTERN(struct object_function) functions;
};

/* The newcomer that has the functions in which at least half of an object's samples fell. */
static u32 find_successor(struct matcher *matcher, u32 object)
{
	const struct costs *costs = matcher->costs;
	struct object_match *objects = matcher->objects;
	double most = objects[object].samples[SIDE_OLD] / 2;
	u32 best = object;

	for (size_t id = 0; id < costs->keys.count; id++) {
		const struct cost_key *key = &costs->keys.items[id];

		if (key->object != object)
			continue;
		vec_for_each(other, &matcher->newcomers)
			if (intern_find(&matcher->functions, { *other, key->name }) != NO_ID)
				objects[*other].shared += costs->of_key.items[id].samples;
	}
	vec_for_each(other, &matcher->newcomers) {
		if (!objects[*other].is_taken && objects[*other].shared >= most) {
			most = objects[*other].shared;
			best = *other;
		}
		objects[*other].shared = 0;
	}
	objects[best].is_taken = true;
	return best;
}

u32 *costs_match_objects(const struct costs *costs)
{
	size_t count = costs->texts.all.count;
	AUTO_FREE struct object_match *objects = xcalloc(count, sizeof(*objects));
	struct matcher matcher = { .costs = costs, .objects = objects };
	AUTO_VEC VEC(struct sort_item) leavers = {};
	u32 *matches = xcalloc(count, sizeof(*matches));

	for (size_t id = 0; id < costs->keys.count; id++) {
		const struct cost_key *key = &costs->keys.items[id];

		objects[key->object].samples[costs_side(costs, key->run)] +=
			costs->of_key.items[id].samples;
	}
	/* That two libraries both lack symbols does not make them one. */
	vec_for_each(key, &costs->keys) {
		if (!objects[key->object].samples[SIDE_OLD] &&
		    strcmp(strings_text(&costs->texts, key->name), UNNAMED) != 0) {
			intern(&matcher.newcomers, key->object);
			intern(&matcher.functions, { key->object, key->name });
		}
	}
	for (u32 id = 0; id < count; id++) {
		matches[id] = id;
		if (objects[id].samples[SIDE_OLD] && !objects[id].samples[SIDE_NEW])
			vec_push(&leavers, { ~(u64)objects[id].samples[SIDE_OLD], id });
	}
	sort_by_key(leavers.items, leavers.count);
	vec_for_each(leaver, &leavers)
		matches[leaver->value] = find_successor(&matcher, (u32)leaver->value);
	intern_deinit(&matcher.newcomers);
	intern_deinit(&matcher.functions);
	return matches;
}
