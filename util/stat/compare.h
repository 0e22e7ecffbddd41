/*
 * Two commands, run in pairs so that a drifting machine affects both. Which goes first is drawn at
 * random, and each does so equally often. How many pairs are run never depends on who is ahead.
 */
#pragma once

#include "util/stat/paired.h"
#include "util/stat/runner.h"

/* That all of a comparison's intervals hold at once. Each counter gets a share of the rest. */
#define COMPARE_CONFIDENCE_PERCENT 99

enum verdict {
	VERDICT_INCONCLUSIVE,
	/* In every pair. */
	VERDICT_EQUAL,
	VERDICT_LOWER,
	VERDICT_HIGHER,
};

struct contrast {
	enum cell_state state;
	/* Those in which both sides were counted. */
	VEC(struct pair) pairs;
	struct pair medians;
	struct ratio_estimate estimate;
	enum verdict verdict;
};

struct comparison {
	const char *commands[2];
	const struct event_list *events;
	/* One for each event. */
	VEC(struct contrast) contrasts;
	u32 pair_count;
};

/*
 * Fills a zeroed comparison from `pair_count` pairs, or from a number that suits the commands if
 * that is 0. A signal ends it early, and a command that fails is an error.
 */
MUST_CHECK struct error *comparison_run(struct comparison *comparison, struct runner *runner,
					char **commands, u32 pair_count);
void comparison_deinit(struct comparison *comparison);
