#include "util/profile/quality.h"

#include "util/base/text.h"
#include "util/data/chain.h"
#include "util/symbol/source.h"

static const struct runtime runtimes[] = {
	{ "Java",
	  { "libjvm.so", "libjvm.so" },
	  "java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit",
	  "run java with -XX:+PreserveFramePointer" },
	{ "JavaScript",
	  { "node", "libnode.so" },
	  "node --perf-basic-prof --interpreted-frames-native-stack",
	  NULL },
	{ "Python",
	  { "python", "libpython" },
	  "python3 -X perf (Python 3.12 or later), and record with -g",
	  NULL },
};

/* Samples by object. One more entry follows the last, for no object. */
struct tally {
	const struct profile *profile;
	struct measure_of_quality *measure;
	u64 *samples;
	size_t object_count;
};

static struct tally tally_create(const struct profile *profile, struct measure_of_quality *measure)
{
	size_t count = objects_count(profile->session->objects);

	return (struct tally){ profile, measure, xcalloc(count + 1, sizeof(u64)), count };
}

static void blame(const struct tally *tally, const struct object *object, u64 samples)
{
	tally->samples[object ? object->id : tally->object_count] += samples;
}

static void tally_finish(struct tally *tally)
{
	for (size_t rank = 0; rank < MAX_CULPRITS; rank++) {
		size_t worst = 0;

		for (size_t id = 1; id <= tally->object_count; id++)
			worst = tally->samples[id] > tally->samples[worst] ? id : worst;
		tally->measure->culprits[rank] =
			(struct culprit){ worst < tally->object_count
						  ? objects_at(tally->profile->session->objects,
							       (u32)worst)
						  : NULL,
					  tally->samples[worst] };
		tally->samples[worst] = 0;
	}
	free(tally->samples);
}

/* Where a walk along frame pointers ends if it gets through. */
static bool is_start_of_thread(const struct frame *frame, bool is_outermost_caller)
{
	static const char *const starts[] = {
		"main",
		"_start",
		"__libc_start_call_main",
		"__libc_start_main",
		"start_thread",
		"runtime.goexit.abi0",
		"ret_from_fork",
		"cpu_startup_entry",
	};

	/* The C library's own are not among its exported symbols. */
	if (frame->is_unnamed)
		return is_outermost_caller && frame->object &&
		       starts_with(frame->object->short_name, "libc.so");
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (*frame->name == *starts[i] && !strcmp(frame->name, starts[i]))
			return true;
	return false;
}

/* The object to blame is that of the outermost frame that has one: the walk could not leave it. */
static void judge_stacks(const struct tally *tally, u32 id, const struct object *culprit,
			 bool is_cut)
{
	const struct profile *profile = tally->profile;
	const struct stack_tree *tree = &profile->tree;
	const struct stack_node *node = &tree->nodes[id];
	u64 total = stack_tree_total(tree, id).samples;

	for (u32 i = 0; i < node->length; i++) {
		const struct frame *frame = &profile->frames.items[tree->frames[node->start + i]];

		if (frame->object == profile->truncated) {
			is_cut = true;
			continue;
		}
		if (!is_cut && is_start_of_thread(frame, !culprit && (i + 1 < node->length ||
								      node->end > id + 1))) {
			tally->measure->good += total;
			return;
		}
		culprit = culprit ?: frame->object;
		if (culprit && is_cut) {
			blame(tally, culprit, total);
			return;
		}
	}
	blame(tally, culprit, stack_tree_self(tree, id).samples);
	for (u32 child = id + 1; child < node->end; child = tree->nodes[child].end)
		judge_stacks(tally, child, culprit, is_cut);
}

static bool is_gone(const struct profile *profile, const struct object *object)
{
	return object && object->spec.kind == OBJECT_FILE &&
	       object_source(objects_at(profile->session->objects, object->id))->problem;
}

static void measure_whole(const struct profile *profile, struct quality *quality)
{
	const struct stack_tree *tree = &profile->tree;
	struct tally tally = tally_create(profile, &quality->whole);

	quality->whole.total = profile->unwound_samples;
	quality->whole.good = profile->unwound_samples - profile->truncated_samples;
	for (u32 root = 0; root < tree->count && profile->options.detail & DETAIL_CHAIN;
	     root = tree->nodes[root].end) {
		const struct context *context = &profile->contexts.items[tree->nodes[root].start];
		enum chain_source source =
			event_chain_source(profile->channels.all.items[context->channel].event);

		if (source == CHAINS_FRAME_POINTERS && profile->options.detail & DETAIL_SYMBOL &&
		    !profile->options.max_stack) {
			quality->by_frame_pointers = true;
			quality->whole.total += stack_tree_total(tree, root).samples;
			judge_stacks(&tally, root, NULL, false);
		}
		for (u32 id = root + 1; source == CHAINS_UNWOUND && id < tree->nodes[root].end;
		     id = tree->nodes[id].end)
			if (profile->frames.items[tree->frames[tree->nodes[id].start]].object ==
			    profile->truncated)
				judge_stacks(&tally, id, NULL, false);
	}
	tally_finish(&tally);
	quality->culprit_is_gone = quality->whole.culprits[0].samples &&
				   is_gone(profile, quality->whole.culprits[0].object);
}

static bool runtime_owns(const struct runtime *runtime, const struct object *object)
{
	return starts_with(object->short_name, runtime->objects[0]) ||
	       starts_with(object->short_name, runtime->objects[1]);
}

static bool names_jit_code(const struct profile *profile)
{
	const struct objects *objects = profile->session->objects;

	vec_for_each(frame, &profile->frames)
		if (!frame->is_unnamed && frame->object->spec.kind == OBJECT_JIT)
			return true;
	/* Python's functions are only ever callers, which this profile may have left out. */
	if (profile->options.detail & DETAIL_CHAIN || !profile->unwound_samples)
		return false;
	for (u32 id = 0; id < objects_count(objects); id++) {
		struct object *object = objects_at(objects, id);

		if (object->spec.kind == OBJECT_JIT && object_source(object)->table.symbols.count)
			return true;
	}
	return false;
}

/* `user` has the samples in each object's user code. JIT code goes to the busiest runtime. */
static void find_runtime(const struct tally *user, struct quality *quality)
{
	u64 own[ARRAY_SIZE(runtimes)] = {};
	u64 jit = 0;
	u64 total = user->samples[user->object_count];
	size_t busiest = 0;

	for (u32 id = 0; id < user->object_count; id++) {
		const struct object *object = objects_at(user->profile->session->objects, id);

		total += user->samples[id];
		jit += object->spec.kind == OBJECT_JIT ? user->samples[id] : 0;
		for (size_t i = 0; i < ARRAY_SIZE(runtimes); i++)
			own[i] += runtime_owns(&runtimes[i], object) ? user->samples[id] : 0;
	}
	for (size_t i = 1; i < ARRAY_SIZE(runtimes); i++)
		busiest = own[i] > own[busiest] ? i : busiest;
	if (own[busiest] && 2 * (own[busiest] + jit) > total)
		quality->runtime = &runtimes[busiest];
	quality->runtime_is_named = quality->runtime && names_jit_code(user->profile);
}

static void measure_named(const struct profile *profile, struct quality *quality)
{
	const struct stack_tree *tree = &profile->tree;
	struct tally unnamed = tally_create(profile, &quality->named);
	struct tally user = tally_create(profile, NULL);

	for (u32 id = 0; id < tree->count; id++) {
		u64 samples = stack_tree_self(tree, id).samples;

		stack_tree_prefetch(tree, id);
		if (!samples)
			continue;

		const struct frame *frame = &profile->frames.items[stack_tree_leaf(tree, id)];

		quality->named.total += samples;
		quality->named.good += frame->is_unnamed ? 0 : samples;
		blame(&unnamed, frame->object, frame->is_unnamed ? samples : 0);
		blame(&user, frame->object, frame->cpumode == PERF_RECORD_MISC_USER ? samples : 0);
	}
	tally_finish(&unnamed);
	find_runtime(&user, quality);
	free(user.samples);
}

static void measure_uncaught(const struct profile *profile, struct quality *quality)
{
	const struct channels *channels = &profile->channels;

	for (u32 id = 0; id < channels->all.count; id++) {
		if (!channels->is_wall && event_role(channels->all.items[id].event) != ROLE_WAIT)
			continue;
		quality->waits = &channels->all.items[id];
		for (struct sampled_frame at = {}; profile_next_sampled(profile, id, &at);)
			if (at.frame->object && !strcmp(at.frame->object->spec.path, UNCAUGHT_NAME))
				quality->uncaught_ns += at.weight.period;
		return;
	}
}

struct quality profile_quality(const struct profile *profile)
{
	struct quality quality = {};

	measure_whole(profile, &quality);
	measure_uncaught(profile, &quality);
	if (profile->options.detail & DETAIL_SYMBOL)
		measure_named(profile, &quality);
	return quality;
}
