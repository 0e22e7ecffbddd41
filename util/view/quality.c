#include "util/view/quality.h"

#include <math.h>

#include "util/profile/quality.h"

#define POOR_WHOLE_PERCENT 95
#define POOR_NAMED_PERCENT 90
#define POOR_LOST_PERCENT 1
#define POOR_UNCAUGHT_PERCENT 5
/* An object with less of the samples than this is not worth naming. */
#define CULPRIT_PERCENT 1

static double percent_of(u64 part, u64 total)
{
	return total ? 100.0 * (double)part / (double)total : 0;
}

/* Rounded down, so that 100% is all. */
static void print_share(struct output *out, const struct measure_of_quality *measure,
			const char *what)
{
	if (measure->total)
		output_printf(out, "%.1f%% %s, ",
			      floor(10 * percent_of(measure->good, measure->total)) / 10, what);
}

static bool is_poor(const struct measure_of_quality *measure, double limit)
{
	return measure->total && percent_of(measure->good, measure->total) < limit;
}

static void print_culprits(struct output *out, const char *lead,
			   const struct measure_of_quality *measure)
{
	output_str(out, lead);
	for (size_t i = 0; i < MAX_CULPRITS && measure->culprits[i].samples; i++) {
		const struct culprit *culprit = &measure->culprits[i];
		double percent = percent_of(culprit->samples, measure->total);

		if (!i || percent >= CULPRIT_PERCENT)
			output_printf(out, "%s%s (%.1f%%)", i ? ", " : " in ",
				      culprit->object ? culprit->object->short_name
						      : "unmapped code",
				      percent);
	}
	output_str(out, ": ");
}

static const char *fix_for_stacks(const struct quality *quality)
{
	if (quality->runtime && quality->runtime->how_to_keep_stacks)
		return quality->runtime->how_to_keep_stacks;
	if (quality->by_frame_pointers)
		return "record with -g, which needs no frame pointers and keeps 1,024 frames";
	if (quality->culprit_is_gone)
		return "its file could not be read; restore it, or restart the program and record "
		       "again";
	return "for deep stacks record with --call-graph dwarf,65528, or build with "
	       "-fno-omit-frame-pointer";
}

static const char *fix_for_names(const struct object *object)
{
	if (!object)
		return "their mappings were not recorded; for the kernel's, record as root";
	if (object->spec.kind == OBJECT_JIT)
		return "have the runtime write /tmp/perf-PID.map or a jitdump";
	if (object->spec.kind == OBJECT_KERNEL || object->spec.kind == OBJECT_MODULE)
		return "record as root, or give that kernel's symbols with --kallsyms";
	return "install its debug package (-dbg or -dbgsym), leave it unstripped, or give --symfs";
}

void quality_print(struct output *out, const struct profile *profile)
{
	struct quality quality = profile_quality(profile);
	const struct session *session = profile->session;
	double lost =
		percent_of(session_lost(session), session_lost(session) + session->sample_count);
	double uncaught =
		quality.waits ? percent_of(quality.uncaught_ns, quality.waits->total.period) : 0;

	output_str(out, "# Quality: ");
	print_share(out, &quality.whole, "whole stacks");
	print_share(out, &quality.named, "named samples");
	output_printf(out, "%.1f%% lost samples\n", ceil(10 * lost) / 10);
	if (is_poor(&quality.whole, POOR_WHOLE_PERCENT)) {
		print_culprits(out,
			       quality.by_frame_pointers ? "#   Stacks break off"
							 : "#   Stacks are truncated",
			       &quality.whole);
		output_printf(out, "%s\n", fix_for_stacks(&quality));
	}
	if (is_poor(&quality.named, POOR_NAMED_PERCENT)) {
		print_culprits(out, "#   Names are missing", &quality.named);
		output_printf(out, "%s\n", fix_for_names(quality.named.culprits[0].object));
	}
	if (quality.waits && uncaught > POOR_UNCAUGHT_PERCENT)
		output_printf(out,
			      "#   Waits that make up %.1f%% of %s have no stack: record as root "
			      "with --all-waits\n",
			      uncaught, quality.waits->name);
	if (lost > POOR_LOST_PERCENT && session->lost_records)
		output_str(out,
			   "#   The rings overflowed: record with a larger -m or a lower -F\n");
	if (quality.runtime && !quality.runtime_is_named)
		output_printf(out, "#   %s functions cannot be seen: run it as %s\n",
			      quality.runtime->name, quality.runtime->how_to_run);
}
