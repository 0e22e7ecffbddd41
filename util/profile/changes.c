#include "util/profile/changes.h"

#include <math.h>

#include "util/base/log.h"

/* A yardstick needs this many samples in every run. */
#define MIN_YARDSTICK_SAMPLES 30
/* Smaller functions cannot bend the yardstick much, and stay in it. */
#define VOTER_SHARE 0.01
/* A function's vote on the machine's speed is its share up to this, so that no one decides it. */
#define MAX_VOTE 0.1
/* The vote for an unchanged machine, which settles ties. */
#define STEADY_VOTE 0.05
/* Beside a function with this share, the rest is a poor yardstick. */
#define DOMINANT_SHARE 0.8

struct function_key {
	u32 object;
	u32 name;
};

struct function {
	struct change change;
	bool is_wanted;
	bool left_yardstick;
	/* The chance of a false alarm that it is allowed. */
	double alpha;
};

struct judge {
	struct changes *changes;
	u32 run_count;
	VEC(struct function) functions;
	/* Function by function, and in each run by run. */
	VEC(struct cost) costs;
	/* By run. */
	struct cost *totals;
	struct cost *yardsticks;
	struct cost *scratch;
};

static const struct cost *costs_of(const struct judge *judge, const struct function *function)
{
	return &judge->costs.items[(size_t)(function - judge->functions.items) * judge->run_count];
}

static void add_to_means(struct change *change, const struct costs *costs, enum side side,
			 const struct cost *cost)
{
	change->periods[side] += cost->period / costs->run_counts[side];
	change->samples[side] += cost->samples / costs->run_counts[side];
}

static void gather(struct judge *judge, const struct costs *costs, const u32 *matches)
{
	INTERN(struct function_key) ids = {};

	for (size_t i = 0; i < costs->keys.count; i++) {
		const struct cost_key *key = &costs->keys.items[i];
		const struct cost *cost = &costs->of_key.items[i];
		enum side side = costs_side(costs, key->run);

		if (&costs->events.items[key->event] != judge->changes->event)
			continue;

		size_t id = intern(&ids, { matches[key->object], key->name });
		struct function *function = vec_at_grown(&judge->functions, id);
		struct change *change = &function->change;

		change->object = strings_text(&costs->texts, matches[key->object]);
		change->old_object = change->old_object ?: strings_text(&costs->texts, key->object);
		change->name = strings_text(&costs->texts, key->name);
		function->is_wanted |= costs->is_wanted.items[i];
		add_to_means(change, costs, side, cost);
		add_to_means(&judge->changes->total, costs, side, cost);
		vec_at_grown(&judge->costs, (id + 1) * judge->run_count - 1);
		cost_add(&judge->costs.items[id * judge->run_count + key->run], cost, 1);
		cost_add(&judge->totals[key->run], cost, 1);
	}
	intern_deinit(&ids);
}

double change_share(const struct changes *changes, const struct change *change)
{
	return fmax(change->periods[SIDE_OLD] / changes->total.periods[SIDE_OLD],
		    change->periods[SIDE_NEW] / changes->total.periods[SIDE_NEW]);
}

/* Bonferroni's correction, weighted so that a long tail of small functions hides no large one. */
static void share_alpha(struct judge *judge, double alpha, double min_percent)
{
	double sum = 0;

	vec_for_each(function, &judge->functions) {
		function->alpha = change_share(judge->changes, &function->change);
		function->is_wanted &= 100 * function->alpha >= min_percent;
		sum += function->is_wanted ? function->alpha : 0;
	}
	vec_for_each(function, &judge->functions)
		function->alpha *= alpha / (function->is_wanted ? sum : 1);
}

static void decide(struct change *change, const struct trial *trial, double alpha)
{
	struct measured measured = trial_measure(trial);
	double old = change->periods[SIDE_OLD];
	double new = change->periods[SIDE_NEW];
	double gap = measured.means[SIDE_NEW] - measured.means[SIDE_OLD];

	change->range = measured_ratio(&measured, alpha);
	change->difference = old > 0 ? old * gap / measured.means[SIDE_OLD] : new;
	change->verdict = change->range.low > 1	   ? (old > 0 ? CHANGE_MORE : CHANGE_CAME)
			  : change->range.high < 1 ? (new > 0 ? CHANGE_LESS : CHANGE_WENT)
						   : CHANGE_NOISE;
}

static void leave_unjudged(struct change *change)
{
	change->range = (struct ratio_range){ change->periods[SIDE_NEW] / change->periods[SIDE_OLD],
					      0, INFINITY };
	change->difference = change->periods[SIDE_NEW] - change->periods[SIDE_OLD];
	change->verdict = CHANGE_UNJUDGED;
}

static bool is_on_both_sides(const struct change *change)
{
	return change->periods[SIDE_OLD] > 0 && change->periods[SIDE_NEW] > 0;
}

static void judge_function(struct judge *judge, struct function *function)
{
	struct change *change = &function->change;
	struct trial trial = { judge->changes->run_counts, costs_of(judge, function), judge->totals,
			       true };

	/* No change of speed makes a function come or go. */
	if (!judge->changes->absolute && is_on_both_sides(change)) {
		trial.absolute = false;
		trial.yardsticks = judge->scratch;
		for (u32 run = 0; run < judge->run_count; run++) {
			judge->scratch[run] = judge->yardsticks[run];
			if (!function->left_yardstick)
				cost_add(&judge->scratch[run], &trial.costs[run], -1);
			if (judge->scratch[run].samples < MIN_YARDSTICK_SAMPLES) {
				leave_unjudged(change);
				return;
			}
		}
	}
	decide(change, &trial, function->alpha);
}

/* Runs that took turns show the machine's drift in their spread, and so need no yardstick. */
static void judge_by_spread(struct judge *judge, struct function *function)
{
	struct change plain = function->change;

	if (change_is_significant(&plain) || change_share(judge->changes, &plain) < DOMINANT_SHARE)
		return;
	decide(&plain,
	       &(struct trial){ judge->changes->run_counts, costs_of(judge, function),
				judge->totals, true },
	       function->alpha / 2);
	if (change_is_significant(&plain) || function->change.verdict == CHANGE_UNJUDGED)
		function->change = plain;
}

struct vote {
	double log_ratio;
	double weight;
	/* NULL for the steady machine. */
	struct function *function;
};

typedef VEC(struct vote) vote_list;

static int compare_votes(const void *a, const void *b)
{
	return COMPARE(((const struct vote *)a)->log_ratio, ((const struct vote *)b)->log_ratio);
}

/* Lists the large functions that are on both sides, and returns their weighted median. */
static double take_votes(struct judge *judge, vote_list *votes)
{
	double left = STEADY_VOTE / 2;

	vec_push(votes, { 0, STEADY_VOTE, NULL });
	vec_for_each(function, &judge->functions) {
		const double *periods = function->change.periods;
		double share = change_share(judge->changes, &function->change);

		if (share < VOTER_SHARE || !is_on_both_sides(&function->change))
			continue;
		vec_push(votes, { log(periods[SIDE_NEW] / periods[SIDE_OLD]), fmin(share, MAX_VOTE),
				  function });
		left += vec_last(votes)->weight / 2;
	}
	vec_sort(votes, compare_votes);
	vec_for_each(vote, votes)
		if ((left -= vote->weight) <= 0)
			return vote->log_ratio;
	return 0;
}

static void leave_yardstick(struct judge *judge, struct function *function)
{
	function->left_yardstick = true;
	for (u32 run = 0; run < judge->run_count; run++)
		cost_add(&judge->yardsticks[run], &costs_of(judge, function)[run], -1);
}

/*
 * One large change makes the other functions seem to move the other way. So while any differs from
 * the rest, the one farthest from the majority leaves. None does if nothing is significant, so this
 * adds no false alarms.
 */
static void choose_yardstick(struct judge *judge)
{
	AUTO_VEC vote_list votes = {};
	double majority = take_votes(judge, &votes);

	for (u32 run = 0; run < judge->run_count; run++)
		judge->yardsticks[run] = judge->totals[run];
	vec_for_each(function, &judge->functions) {
		if (is_on_both_sides(&function->change))
			continue;
		judge_function(judge, function);
		if (change_is_significant(&function->change) ||
		    change_share(judge->changes, &function->change) >= VOTER_SHARE)
			leave_yardstick(judge, function);
	}
	for (;;) {
		const struct vote *farthest = NULL;
		bool any_differs = false;

		vec_for_each(vote, &votes) {
			if (!vote->function || vote->function->left_yardstick)
				continue;
			judge_function(judge, vote->function);
			any_differs |= change_is_significant(&vote->function->change);
			if (vote->function->change.verdict != CHANGE_UNJUDGED &&
			    (!farthest || fabs(vote->log_ratio - majority) >
						  fabs(farthest->log_ratio - majority)))
				farthest = vote;
		}
		if (!any_differs || !farthest)
			return;
		leave_yardstick(judge, farthest->function);
	}
}

static double common_ratio(const struct judge *judge)
{
	double sums[SIDE_COUNT] = {};

	vec_for_each(function, &judge->functions)
		for (enum side side = 0; side < SIDE_COUNT && !function->left_yardstick; side++)
			sums[side] += function->change.periods[side];
	return sums[SIDE_OLD] > 0 && sums[SIDE_NEW] > 0 ? sums[SIDE_NEW] / sums[SIDE_OLD] : 1;
}

static int compare_changes(const void *first, const void *second)
{
	const struct change *a = first;
	const struct change *b = second;

	return COMPARE(change_is_significant(b), change_is_significant(a))
		       ?: COMPARE(fabs(b->difference), fabs(a->difference))
			  ?: strcmp(a->name, b->name) ?: strcmp(a->object, b->object);
}

static void compare_event(struct changes *changes, const struct costs *costs, const u32 *matches,
			  double alpha, double min_percent)
{
	size_t runs = costs_run_count(costs);
	AUTO_FREE struct cost *by_run = xcalloc(3 * runs, sizeof(*by_run));
	struct judge judge = { changes, (u32)runs, .totals = by_run, .yardsticks = by_run + runs,
			       .scratch = by_run + 2 * runs };
	bool trusts_spread =
		MIN(costs->run_counts[SIDE_OLD], costs->run_counts[SIDE_NEW]) >= ENOUGH_RUNS &&
		costs_took_turns(costs);

	gather(&judge, costs, matches);
	share_alpha(&judge, changes->absolute ? alpha / 2 : alpha, min_percent);
	if (changes->absolute) {
		decide(&changes->total,
		       &(struct trial){ costs->run_counts, judge.totals, judge.totals, true },
		       alpha / 2);
	} else {
		leave_unjudged(&changes->total);
		choose_yardstick(&judge);
		changes->common_ratio = common_ratio(&judge);
	}
	vec_for_each(function, &judge.functions) {
		if (function->is_wanted) {
			judge_function(&judge, function);
			if (trusts_spread)
				judge_by_spread(&judge, function);
			vec_push(&changes->functions, function->change);
		}
	}
	vec_sort(&changes->functions, compare_changes);
	vec_deinit(&judge.functions);
	vec_deinit(&judge.costs);
}

static bool has_only_levels(const char *suffix)
{
	return !*suffix || (*suffix == ':' && !suffix[1 + strspn(suffix + 1, "ukhpP")]);
}

static struct error *refuse_events(const struct costs *costs)
{
	vec_for_each(a, &costs->events)
		for (const struct costed_event *b = costs->events.items; b < a; b++) {
			size_t stem = strcspn(a->name, ":");

			if (a->run_count && b->run_count && !strncmp(a->name, b->name, stem) &&
			    has_only_levels(a->name + stem) && has_only_levels(b->name + stem))
				return error_new("cannot compare %s with %s: :u leaves out the "
						 "kernel and :k "
						 "user space, so what one side lacks would look "
						 "like a change\n"
						 "Record both sides with '-e %.*s:u', or both as "
						 "root: an ordinary "
						 "user gets :u without asking",
						 b->name, a->name, (int)stem, a->name);
		}
	return error_new("no event has samples in all of the recordings\n"
			 "Record them with the same -e; 'perf evlist -i FILE' shows what each has");
}

struct error *changes_find(changes_list *list, const struct costs *costs,
			   const struct change_options *options)
{
	AUTO_FREE u32 *matches = costs_match_objects(costs);

	vec_for_each(event, &costs->events) {
		if (event->run_count == costs_run_count(costs))
			vec_push(list, { event, costs->run_counts,
					 choice_or(options->absolute,
						   event->counts_work || event->is_wait),
					 .common_ratio = 1 });
		else
			log_warning("only %u of the %u recordings have samples of %s to compare",
				    event->run_count, costs_run_count(costs), event->name);
	}
	if (!list->count)
		return refuse_events(costs);
	vec_for_each(changes, list)
		compare_event(changes, costs, matches,
			      (1 - CHANGES_CONFIDENCE_PERCENT / 100.0) / (double)list->count,
			      options->min_percent);
	return NULL;
}

void changes_list_deinit(changes_list *list)
{
	vec_for_each(changes, list)
		vec_deinit(&changes->functions);
	vec_deinit(list);
}

bool change_exceeds(const struct changes *changes, const struct change *change, double percent)
{
	double base = change->periods[SIDE_OLD] > 0 ? change->periods[SIDE_OLD]
						    : changes->total.periods[SIDE_OLD];

	return change_is_significant(change) && 100 * change->difference > percent * base;
}
