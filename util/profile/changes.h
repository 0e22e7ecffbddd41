/*
 * Which functions changed between the two sides of a diff. A machine that speeds up or slows down
 * changes all of them at once, so each is measured against a yardstick: the other functions of the
 * same run, less those that are found to have changed.
 */
#pragma once

#include "util/profile/noise.h"

/* That all of a diff's intervals hold at once. Each function gets its share of the rest. */
#define CHANGES_CONFIDENCE_PERCENT 98

enum change_verdict {
	CHANGE_NOISE,
	/* Too little else ran to tell its change from the machine's. It has no interval. */
	CHANGE_UNJUDGED,
	CHANGE_MORE,
	CHANGE_LESS,
	CHANGE_CAME,
	CHANGE_WENT,
};

struct change {
	/* Borrowed from the costs. */
	const char *object;
	/* The object's name on the old side. */
	const char *old_object;
	const char *name;
	/* Means for one run, as recorded. */
	double periods[SIDE_COUNT];
	double samples[SIDE_COUNT];
	/* Without the change of the yardstick. So is `difference`, which is a period. */
	struct ratio_range range;
	double difference;
	enum change_verdict verdict;
};

struct change_options {
	/* By default only for events that count work. */
	enum choice absolute;
	/* Functions with less than this share on both sides are not compared. */
	double min_percent;
};

/* The comparison of one event. */
struct changes {
	const struct costed_event *event;
	const u32 *run_counts;
	bool absolute;
	/* Of all code. It is judged only if `absolute`. */
	struct change total;
	/* New over old for the functions that moved together; 1 if `absolute`. */
	double common_ratio;
	/* The significant first, and then by the size of the difference. */
	VEC(struct change) functions;
};

typedef VEC(struct changes) changes_list;

/* Compares each event of which every run has samples, and fails if there is none. */
MUST_CHECK struct error *changes_find(changes_list *list, const struct costs *costs,
				      const struct change_options *options);
void changes_list_deinit(changes_list *list);

static inline bool change_is_significant(const struct change *change)
{
	return change->verdict >= CHANGE_MORE;
}

/* The larger of its two shares of all code. */
double change_share(const struct changes *changes, const struct change *change);
/* Whether it significantly grew by more than this. A new function is measured against all code. */
bool change_exceeds(const struct changes *changes, const struct change *change, double percent);
