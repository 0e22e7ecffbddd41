#include "util/stat/compare.h"

#include "util/base/clock.h"

/* Each command goes first in half of every so many pairs. */
#define BLOCK_PAIRS 10

/* Quick commands get more pairs than the least, for as long as that is no wait. */
#define USUAL_LEAST_PAIRS 30
#define USUAL_MOST_PAIRS 200
#define USUAL_TIME_NS (3 * NSEC_PER_SEC)

#define BLANKS " \t"
#define SHELL_SYNTAX "|&;<>()$`\\\"'*?[#~{!\n"

struct side {
	string_list argv;
	/* Its last run. */
	struct stat_table table;
};

struct sides {
	struct side of[2];
};

static void sides_deinit(struct sides *sides)
{
	for (size_t i = 0; i < ARRAY_SIZE(sides->of); i++) {
		string_list_deinit(&sides->of[i].argv);
		stat_table_deinit(&sides->of[i].table);
	}
}

static bool needs_shell(const char *command)
{
	command += strspn(command, BLANKS);
	return !*command || strpbrk(command, SHELL_SYNTAX) ||
	       memchr(command, '=', strcspn(command, BLANKS));
}

static void make_argv(string_list *argv, const char *command, bool by_shell)
{
	if (by_shell) {
		vec_push(argv, xstrdup("/bin/sh"));
		vec_push(argv, xstrdup("-c"));
		vec_push(argv, xstrdup(command));
	} else {
		while (*(command += strspn(command, BLANKS)))
			command += strlen(
				*vec_push(argv, xstrndup(command, strcspn(command, BLANKS))));
	}
	vec_push(argv, NULL);
}

static struct error *run_side(struct runner *runner, struct side *side, const char *command)
{
	TRY(runner_run(runner, side->argv.items));
	if (runner->stop_signal)
		return NULL;
	if (runner->status) {
		struct error *error =
			error_new("'%s' failed with %s %d, so there is nothing to compare", command,
				  runner->status < 0 ? "signal" : "status", abs(runner->status));

		error->status = runner->status;
		return error;
	}
	stat_table_clear(&side->table);
	stat_table_add(&side->table, &runner->table);
	return NULL;
}

static struct error *run_pair(const struct comparison *comparison, struct runner *runner,
			      struct sides *sides, bool b_first)
{
	TRY(run_side(runner, &sides->of[b_first], comparison->commands[b_first]));
	if (runner->stop_signal)
		return NULL;
	return run_side(runner, &sides->of[!b_first], comparison->commands[!b_first]);
}

static void add_pair(struct comparison *comparison, const struct sides *sides)
{
	for (size_t i = 0; i < comparison->contrasts.count; i++) {
		struct contrast *contrast = &comparison->contrasts.items[i];
		const struct cell *a = stat_table_cell(&sides->of[0].table, i, 0);
		const struct cell *b = stat_table_cell(&sides->of[1].table, i, 0);

		contrast->state = MAX(contrast->state, MIN(a->state, b->state));
		if (cell_has_value(a) && cell_has_value(b))
			vec_push(&contrast->pairs, { a->value.mean, b->value.mean });
	}
	comparison->pair_count++;
}

static struct error *run_block(struct comparison *comparison, struct runner *runner,
			       struct sides *sides, u32 pairs)
{
	/* An odd pair out goes to either. */
	u32 b_firsts = (pairs + arc4random_uniform(2)) / 2;

	for (; pairs; pairs--) {
		bool b_first = arc4random_uniform(pairs) < b_firsts;

		b_firsts -= b_first;
		TRY(run_pair(comparison, runner, sides, b_first));
		if (runner->stop_signal)
			break;
		add_pair(comparison, sides);
	}
	return NULL;
}

static enum verdict verdict_of(const struct contrast *contrast)
{
	bool equal = contrast->pairs.count > 1;

	if (contrast->estimate.high < 1)
		return VERDICT_LOWER;
	if (contrast->estimate.low > 1)
		return VERDICT_HIGHER;
	vec_for_each(pair, &contrast->pairs)
		equal &= !COMPARE(pair->a, pair->b);
	return equal ? VERDICT_EQUAL : VERDICT_INCONCLUSIVE;
}

static void judge(struct comparison *comparison)
{
	double alpha = (100 - COMPARE_CONFIDENCE_PERCENT) / 100.0;
	u32 tests = 0;

	vec_for_each(contrast, &comparison->contrasts)
		tests += contrast->pairs.count > 0;
	vec_for_each(contrast, &comparison->contrasts) {
		const struct pair *pairs = contrast->pairs.items;

		if (!contrast->pairs.count)
			continue;
		contrast->medians = paired_medians(pairs, contrast->pairs.count);
		contrast->estimate = paired_ratio(pairs, contrast->pairs.count, alpha / tests);
		contrast->verdict = verdict_of(contrast);
	}
}

static u32 next_block_size(u32 done, u32 wanted, u64 spent_ns)
{
	if (!wanted)
		wanted = spent_ns < USUAL_TIME_NS ? USUAL_MOST_PAIRS : USUAL_LEAST_PAIRS;
	return done < wanted ? MIN(wanted - done, BLOCK_PAIRS) : 0;
}

struct error *comparison_run(struct comparison *comparison, struct runner *runner, char **commands,
			     u32 pair_count)
{
	/* A shell's own work would blur the ratios, but it must weigh on both sides or neither. */
	bool by_shell = needs_shell(commands[0]) || needs_shell(commands[1]);
	CLEANUP(sides_deinit) struct sides sides = {};
	u64 start_ns = clock_ns(CLOCK_MONOTONIC);
	u32 pairs;

	comparison->events = &runner->options->events;
	(void)vec_at_grown(&comparison->contrasts, comparison->events->count - 1);
	for (size_t i = 0; i < ARRAY_SIZE(sides.of); i++) {
		comparison->commands[i] = commands[i];
		make_argv(&sides.of[i].argv, commands[i], by_shell);
		stat_table_init(&sides.of[i].table, runner->options, &runner->places);
	}
	runner->setting.silenced = true;
	/* The first pair only warms the caches. */
	TRY(run_pair(comparison, runner, &sides, false));
	while (!runner->stop_signal &&
	       (pairs = next_block_size(comparison->pair_count, pair_count,
					clock_ns(CLOCK_MONOTONIC) - start_ns)))
		TRY(run_block(comparison, runner, &sides, pairs));
	judge(comparison);
	return NULL;
}

void comparison_deinit(struct comparison *comparison)
{
	vec_for_each(contrast, &comparison->contrasts)
		vec_deinit(&contrast->pairs);
	vec_deinit(&comparison->contrasts);
}
