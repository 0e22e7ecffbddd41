#include "util/view/header.h"

#include "util/base/text.h"
#include "util/view/attr_text.h"
#include "util/view/time_text.h"

/* One feature on its way to text. Counts come from the file, so every loop ends at an overrun. */
struct printer {
	struct output *out;
	struct cursor *in;
	const struct recording *recording;
	const char *label;
};

/* Copies the next string, between two of ours. */
static void copy_string(const struct printer *p, const char *before, const char *after)
{
	output_str(p->out, before);
	output_text(p->out, feature_string(p->in));
	output_str(p->out, after);
}

static void copy_strings(const struct printer *p, const char *before, const char *after)
{
	for (u32 left = cursor_u32(p->in); left && !p->in->overrun; left--)
		copy_string(p, before, after);
}

static void skip_strings(struct cursor *in, u64 count)
{
	for (; count && !in->overrun; count--)
		feature_string(in);
}

static void print_label(const struct printer *p)
{
	output_printf(p->out, "# %s\n", p->label);
}

static void print_string(const struct printer *p)
{
	output_printf(p->out, "# %s : ", p->label);
	copy_string(p, "", "\n");
}

static void print_number(const struct printer *p)
{
	output_printf(p->out, "# %s : %lu\n", p->label, cursor_u64(p->in));
}

static void print_cpu_counts(const struct printer *p)
{
	u32 available = cursor_u32(p->in);

	output_printf(p->out, "# nrcpus online : %u\n# nrcpus avail : %u\n", cursor_u32(p->in),
		      available);
}

static void print_total_memory(const struct printer *p)
{
	output_printf(p->out, "# total memory : %lu kB\n", cursor_u64(p->in));
}

static void print_command_line(const struct printer *p)
{
	output_str(p->out, "# cmdline : ");
	copy_strings(p, "", " ");
	output_char(p->out, '\n');
}

static void print_events(const struct printer *p)
{
	vec_for_each(event, &p->recording->events) {
		output_printf(p->out, "# event : name = %s, , ", (*event)->name);
		vec_for_each(id, &(*event)->ids)
			output_printf(p->out, "%s%lu%s", id == (*event)->ids.items ? "id = { " : "",
				      *id, id == vec_last(&(*event)->ids) ? " }, " : ", ");
		attr_print(p->out, &(*event)->attr, " = ");
		output_char(p->out, '\n');
	}
}

static void print_groups(const struct printer *p)
{
	vec_for_each(event, &p->recording->events) {
		if ((*event)->group_size > 1) {
			output_str(p->out, "# group: ");
			group_print(p->out, p->recording, *event);
			output_char(p->out, '\n');
		}
	}
}

/* The feature grew twice: first by each CPU's core and socket, then by the dies. */
static void print_cpu_topology(const struct printer *p)
{
	struct cursor counts = p->recording->features[FEATURE_NRCPUS];
	u32 cpu_count = cursor_u32(&counts);

	copy_strings(p, "# sibling sockets : ", "\n");

	struct cursor threads = *p->in;

	skip_strings(p->in, cursor_u32(p->in));

	struct cursor places =
		cursor_slice(p->in, cursor_left(p->in) ? cpu_count * UINT64_C(8) : 0);
	bool has_dies = cursor_left(p->in) > sizeof(u64);

	if (has_dies)
		copy_strings(p, "# sibling dies    : ", "\n");
	copy_strings(&(struct printer){ .out = p->out, .in = &threads },
		     "# sibling threads : ", "\n");
	if (!cursor_left(&places))
		output_str(p->out, "# Core ID and Socket ID information is not available\n");
	for (u32 cpu = 0; cursor_left(&places); cpu++) {
		output_printf(p->out, "# CPU %u: Core ID %d, ", cpu, (s32)cursor_u32(&places));
		if (has_dies)
			output_printf(p->out, "Die ID %d, ", (s32)cursor_u32(p->in));
		output_printf(p->out, "Socket ID %d\n", (s32)cursor_u32(&places));
	}
}

static void print_numa_topology(const struct printer *p)
{
	for (u32 left = cursor_u32(p->in); left && !p->in->overrun; left--) {
		u32 node = cursor_u32(p->in);
		u64 total_kb = cursor_u64(p->in);

		output_printf(p->out, "# node%u meminfo  : total = %lu kB, free = %lu kB\n# node%u",
			      node, total_kb, cursor_u64(p->in), node);
		copy_string(p, " cpu list : ", "\n");
	}
}

static void print_pmu_mappings(const struct printer *p)
{
	output_str(p->out, "# pmu mappings: ");
	for (u32 left = cursor_u32(p->in); left && !p->in->overrun; left--) {
		u32 type = cursor_u32(p->in);

		copy_string(p, "", " = ");
		output_printf(p->out, "%u%s", type, left > 1 ? ", " : "");
	}
	output_char(p->out, '\n');
}

static void print_caches(const struct printer *p)
{
	CLEANUP(arena_deinit) struct arena arena = {};

	output_str(p->out, "# CPU cache info:\n");
	cursor_u32(p->in); /* version */
	for (u32 left = cursor_u32(p->in); left && !p->in->overrun; left--) {
		output_printf(p->out, "#  L%u ", cursor_u32(p->in));
		cursor_take(p->in, 3 * sizeof(u32)); /* line size, sets, ways */
		output_printf(p->out, "%-15s ", text_escape(&arena, feature_string(p->in)));
		output_printf(p->out, "%8s", text_escape(&arena, feature_string(p->in)));
		copy_string(p, " [", "]\n");
	}
}

static void print_sample_times(const struct printer *p)
{
	u64 first_ns = cursor_u64(p->in);
	u64 last_ns = cursor_u64(p->in);

	output_str(p->out, "# time of first sample : ");
	output_seconds(p->out, first_ns, 0);
	output_str(p->out, "\n# time of last sample : ");
	output_seconds(p->out, last_ns, 0);
	output_printf(p->out, "\n# sample duration : %10.3f ms\n",
		      (double)(s64)(last_ns - first_ns) / NSEC_PER_MSEC);
}

/* Writes a stored bitmap as a list of ranges, and returns how many bits are set. */
static u64 copy_bitmap(struct output *out, struct cursor *in)
{
	u64 size = cursor_u64(in);
	u64 word = 0;
	u64 set = 0;
	u64 run = 0;

	for (u64 bit = 0; bit <= size && !in->overrun; bit++, word >>= 1) {
		if (bit % 64 == 0 && bit < size)
			word = cursor_u64(in);
		if (bit < size && (word & 1)) {
			if (!run++)
				output_printf(out, "%s%lu", set ? "," : "", bit);
			set++;
			continue;
		}
		if (run > 1)
			output_printf(out, "-%lu", bit - 1);
		run = 0;
	}
	return set;
}

static void print_memory_topology(const struct printer *p)
{
	CLEANUP(output_deinit) struct output blocks = output_for_memory();

	cursor_u64(p->in); /* version */

	u64 block_size = cursor_u64(p->in);
	u64 left = cursor_u64(p->in);

	output_printf(p->out, "# memory nodes (nr %lu, block size %#lx):\n", left, block_size);
	for (; left && !p->in->overrun; left--) {
		u64 node = cursor_u64(p->in);
		const char *unit = "BKMG";

		cursor_u64(p->in); /* the bitmap's size, which it repeats */
		output_clear(&blocks);

		u64 size = copy_bitmap(&blocks, p->in) * block_size;

		for (; size >= 1024 && unit[1]; unit++)
			size /= 1024;
		output_printf(p->out, "#  %3lu [%lu%c]: %s\n", node, size, *unit,
			      output_string(&blocks));
	}
}

static void print_clock_frequency(const struct printer *p)
{
	u64 resolution_ns = cursor_u64(p->in);

	output_printf(p->out, "# clockid frequency: %g MHz\n",
		      resolution_ns ? 1000 / (double)resolution_ns : 0);
}

static void print_compression(const struct printer *p)
{
	cursor_u32(p->in); /* version */

	u32 type = cursor_u32(p->in);
	u32 level = cursor_u32(p->in);

	output_printf(p->out, "# compressed : %s, level = %u, ratio = %u\n",
		      type == 1 ? "Zstd" : "Unknown", level, cursor_u32(p->in));
}

static void print_capabilities(const struct printer *p, const char *pmu)
{
	output_str(p->out, "# ");
	output_text(p->out, pmu);
	output_str(p->out, " pmu capabilities: ");
	for (u32 left = cursor_u32(p->in); left && !p->in->overrun; left--) {
		copy_string(p, "", "=");
		copy_string(p, "", left > 1 ? ", " : "");
	}
	output_char(p->out, '\n');
}

static void print_cpu_capabilities(const struct printer *p)
{
	print_capabilities(p, "cpu");
}

static void print_pmu_capabilities(const struct printer *p)
{
	for (u32 left = cursor_u32(p->in); left && !p->in->overrun; left--) {
		/* The PMU's name follows its pairs. */
		struct cursor name = *p->in;

		skip_strings(&name, UINT64_C(2) * cursor_u32(&name));
		print_capabilities(p, feature_string(&name));
		*p->in = name;
	}
}

static void print_reference_time(const struct printer *p)
{
	static const char *const clocks[] = {
		[CLOCK_REALTIME] = "realtime",
		[CLOCK_MONOTONIC] = "monotonic",
		[CLOCK_MONOTONIC_RAW] = "monotonic_raw",
		[CLOCK_BOOTTIME] = "boottime",
		[CLOCK_TAI] = "tai",
	};

	cursor_u32(p->in); /* version */

	u32 clock = cursor_u32(p->in);
	u64 wall_us = cursor_u64(p->in) / NSEC_PER_USEC;
	const char *name = clock < ARRAY_SIZE(clocks) && clocks[clock] ? clocks[clock] : "unknown";
	time_t seconds = (time_t)(wall_us / 1000000);
	char date[64];

	strftime(date, sizeof(date), "%F %T", localtime_r(&seconds, &(struct tm){}));
	output_printf(p->out, "# clockid: %s (%u)\n# reference time: %s.%06lu = ", name, clock,
		      date, wall_us % 1000000);
	output_fixed(p->out, wall_us, 6, 0);
	output_str(p->out, " (TOD) = ");
	output_fixed(p->out, cursor_u64(p->in), 9, 0);
	output_printf(p->out, " (%s)\n", name);
}

static void print_hybrid_topology(const struct printer *p)
{
	output_str(p->out, "# hybrid cpu system:\n");
	for (u32 left = cursor_u32(p->in); left && !p->in->overrun; left--) {
		copy_string(p, "# ", " cpu list : ");
		copy_string(p, "", "\n");
	}
}

#define FEATURE(id, ...) [FEATURE_##id] = { .name = #id, __VA_ARGS__ }

static const struct feature_view {
	const char *name;
	/* NULL for a feature that has nothing to show here. */
	void (*print)(const struct printer *p);
	const char *label;
	bool is_long;
} views[] = {
	FEATURE(TRACING_DATA),
	FEATURE(BUILD_ID),
	FEATURE(HOSTNAME, .print = print_string, .label = "hostname"),
	FEATURE(OSRELEASE, .print = print_string, .label = "os release"),
	FEATURE(VERSION, .print = print_string, .label = "perf version"),
	FEATURE(ARCH, .print = print_string, .label = "arch"),
	FEATURE(NRCPUS, .print = print_cpu_counts),
	FEATURE(CPUDESC, .print = print_string, .label = "cpudesc"),
	FEATURE(CPUID, .print = print_string, .label = "cpuid"),
	FEATURE(TOTAL_MEM, .print = print_total_memory),
	FEATURE(CMDLINE, .print = print_command_line),
	FEATURE(EVENT_DESC, .print = print_events),
	FEATURE(CPU_TOPOLOGY, .print = print_cpu_topology, .is_long = true),
	FEATURE(NUMA_TOPOLOGY, .print = print_numa_topology, .is_long = true),
	FEATURE(BRANCH_STACK, .print = print_label, .label = "contains samples with branch stack"),
	FEATURE(PMU_MAPPINGS, .print = print_pmu_mappings),
	FEATURE(GROUP_DESC, .print = print_groups),
	FEATURE(AUXTRACE, .print = print_label,
		.label = "contains AUX area data (e.g. instruction trace)"),
	FEATURE(STAT, .print = print_label, .label = "contains stat data"),
	FEATURE(CACHE, .print = print_caches, .is_long = true),
	FEATURE(SAMPLE_TIME, .print = print_sample_times),
	FEATURE(MEM_TOPOLOGY, .print = print_memory_topology, .is_long = true),
	FEATURE(CLOCKID, .print = print_clock_frequency),
	FEATURE(DIR_FORMAT, .print = print_number, .label = "directory data version"),
	FEATURE(BPF_PROG_INFO),
	FEATURE(BPF_BTF),
	FEATURE(COMPRESSED, .print = print_compression),
	FEATURE(CPU_PMU_CAPS, .print = print_cpu_capabilities),
	FEATURE(CLOCK_DATA, .print = print_reference_time),
	FEATURE(HYBRID_TOPOLOGY, .print = print_hybrid_topology, .is_long = true),
	FEATURE(PMU_CAPS, .print = print_pmu_capabilities),
};

static void print_feature(struct output *out, const struct recording *recording, u32 feature)
{
	CLEANUP(output_deinit) struct output text = output_for_memory();
	const struct feature_view *view = &views[feature];
	struct cursor in = recording->features[feature];
	bool is_empty = !cursor_left(&in);

	view->print(&(struct printer){ &text, &in, recording, view->label });
	if (in.overrun)
		output_printf(out, "# %s info is %s\n", view->name, is_empty ? "empty" : "damaged");
	else
		output_bytes(out, text.start, output_size(&text));
}

void header_print(struct output *out, const struct recording *recording, bool all_features)
{
	const struct file_section *data = &recording->data;
	char date[64] = "";
	struct tm local;

	if (localtime_r(&recording->modified, &local))
		strftime(date, sizeof(date), "%a %b %e %T %Y", &local);
	output_printf(out,
		      "# ========\n# captured on    : %s\n# header version : 1\n"
		      "# data offset    : %lu\n# data size      : %lu\n# feat offset    : %lu\n",
		      date, data->offset, data->size, data->offset + data->size);
	for (u32 feature = 0; feature < ARRAY_SIZE(views); feature++) {
		/* The events are known from the attrs, even without their feature. */
		if (!views[feature].print ||
		    (!recording_has_feature(recording, feature) && feature != FEATURE_EVENT_DESC))
			continue;
		if (views[feature].is_long && !all_features)
			output_printf(out, "# %s info available, use -I to display\n",
				      views[feature].name);
		else
			print_feature(out, recording, feature);
	}
	output_str(out, "# missing features: ");
	for (u32 feature = 0; feature < ARRAY_SIZE(views); feature++)
		if (views[feature].name && !recording_has_feature(recording, feature))
			output_printf(out, "%s ", views[feature].name);
	output_str(out, "\n# ========\n#\n");
}
