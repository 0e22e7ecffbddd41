#include "util/event/event_name.h"

#include "util/base/memory.h"
#include "util/base/output.h"

#define MAX_SPELLINGS 4

/* The first is the one that we print. */
typedef const char *const spellings[MAX_SPELLINGS];

static spellings hardware_names[] = {
	[PERF_COUNT_HW_CPU_CYCLES] = { "cycles", "cpu-cycles" },
	[PERF_COUNT_HW_INSTRUCTIONS] = { "instructions" },
	[PERF_COUNT_HW_CACHE_REFERENCES] = { "cache-references" },
	[PERF_COUNT_HW_CACHE_MISSES] = { "cache-misses" },
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = { "branches", "branch-instructions" },
	[PERF_COUNT_HW_BRANCH_MISSES] = { "branch-misses" },
	[PERF_COUNT_HW_BUS_CYCLES] = { "bus-cycles" },
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = { "stalled-cycles-frontend",
						    "idle-cycles-frontend" },
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = { "stalled-cycles-backend",
						   "idle-cycles-backend" },
	[PERF_COUNT_HW_REF_CPU_CYCLES] = { "ref-cycles" },
};

static spellings software_names[] = {
	[PERF_COUNT_SW_CPU_CLOCK] = { "cpu-clock" },
	[PERF_COUNT_SW_TASK_CLOCK] = { "task-clock" },
	[PERF_COUNT_SW_PAGE_FAULTS] = { "page-faults", "faults" },
	[PERF_COUNT_SW_CONTEXT_SWITCHES] = { "context-switches", "cs" },
	[PERF_COUNT_SW_CPU_MIGRATIONS] = { "cpu-migrations", "migrations" },
	[PERF_COUNT_SW_PAGE_FAULTS_MIN] = { "minor-faults" },
	[PERF_COUNT_SW_PAGE_FAULTS_MAJ] = { "major-faults" },
	[PERF_COUNT_SW_ALIGNMENT_FAULTS] = { "alignment-faults" },
	[PERF_COUNT_SW_EMULATION_FAULTS] = { "emulation-faults" },
	[PERF_COUNT_SW_DUMMY] = { "dummy" },
	[PERF_COUNT_SW_BPF_OUTPUT] = { "bpf-output" },
	[PERF_COUNT_SW_CGROUP_SWITCHES] = { "cgroup-switches" },
};

static const char *const hardware_descriptions[ARRAY_SIZE(hardware_names)] = {
	[PERF_COUNT_HW_CPU_CYCLES] = "Core clock cycles while not halted, at the current frequency",
	[PERF_COUNT_HW_INSTRUCTIONS] = "Instructions retired",
	[PERF_COUNT_HW_CACHE_REFERENCES] = "Accesses to a cache, usually the last level",
	[PERF_COUNT_HW_CACHE_MISSES] = "Misses in that cache",
	[PERF_COUNT_HW_BRANCH_INSTRUCTIONS] = "Branch instructions retired",
	[PERF_COUNT_HW_BRANCH_MISSES] = "Branch instructions that were mispredicted",
	[PERF_COUNT_HW_BUS_CYCLES] = "Cycles of the bus clock",
	[PERF_COUNT_HW_STALLED_CYCLES_FRONTEND] = "Cycles in which nothing was issued",
	[PERF_COUNT_HW_STALLED_CYCLES_BACKEND] = "Cycles in which execution was stalled",
	[PERF_COUNT_HW_REF_CPU_CYCLES] = "Cycles while not halted, at a constant frequency",
};

static const char *const software_descriptions[ARRAY_SIZE(software_names)] = {
	[PERF_COUNT_SW_CPU_CLOCK] = "Nanoseconds by each CPU's timer",
	[PERF_COUNT_SW_TASK_CLOCK] = "Nanoseconds for which a task ran",
	[PERF_COUNT_SW_PAGE_FAULTS] = "Page faults of all kinds",
	[PERF_COUNT_SW_CONTEXT_SWITCHES] = "Switches from one task to another",
	[PERF_COUNT_SW_CPU_MIGRATIONS] = "Moves of a task to another CPU",
	[PERF_COUNT_SW_PAGE_FAULTS_MIN] = "Page faults that needed no I/O",
	[PERF_COUNT_SW_PAGE_FAULTS_MAJ] = "Page faults that needed I/O",
	[PERF_COUNT_SW_ALIGNMENT_FAULTS] = "Unaligned accesses that the kernel had to complete",
	[PERF_COUNT_SW_EMULATION_FAULTS] = "Instructions that the kernel had to emulate",
	[PERF_COUNT_SW_DUMMY] = "Counts nothing, but can record maps and names",
	[PERF_COUNT_SW_BPF_OUTPUT] = "Samples that BPF programs write",
	[PERF_COUNT_SW_CGROUP_SWITCHES] = "Switches to a task of another cgroup",
};

const struct generic_event tool_events[] = {
	[TOOL_DURATION_TIME] = { "duration_time", .description = "Nanoseconds that elapsed" },
	[TOOL_USER_TIME] = { "user_time", .description = "Nanoseconds spent in user space" },
	[TOOL_SYSTEM_TIME] = { "system_time", .description = "Nanoseconds spent in the kernel" },
};

static spellings cache_names[] = {
	[PERF_COUNT_HW_CACHE_L1D] = { "L1-dcache", "l1-d", "l1d", "L1-data" },
	[PERF_COUNT_HW_CACHE_L1I] = { "L1-icache", "l1-i", "l1i", "L1-instruction" },
	[PERF_COUNT_HW_CACHE_LL] = { "LLC", "L2" },
	[PERF_COUNT_HW_CACHE_DTLB] = { "dTLB", "d-tlb", "Data-TLB" },
	[PERF_COUNT_HW_CACHE_ITLB] = { "iTLB", "i-tlb", "Instruction-TLB" },
	[PERF_COUNT_HW_CACHE_BPU] = { "branch", "bpu", "btb", "bpc" },
	[PERF_COUNT_HW_CACHE_NODE] = { "node" },
};

/* The singular, then the plural. */
static spellings cache_op_names[] = {
	[PERF_COUNT_HW_CACHE_OP_READ] = { "load", "loads", "read" },
	[PERF_COUNT_HW_CACHE_OP_WRITE] = { "store", "stores", "write" },
	[PERF_COUNT_HW_CACHE_OP_PREFETCH] = { "prefetch", "prefetches", "speculative-read",
					      "speculative-load" },
};

static spellings cache_result_names[] = {
	[PERF_COUNT_HW_CACHE_RESULT_ACCESS] = { "refs", "Reference", "ops", "access" },
	[PERF_COUNT_HW_CACHE_RESULT_MISS] = { "misses", "miss" },
};

/* Nothing is stored to instruction caches, and branch predictors and iTLBs are only read. */
static bool cache_has_op(u64 cache, u64 op)
{
	if (cache == PERF_COUNT_HW_CACHE_ITLB || cache == PERF_COUNT_HW_CACHE_BPU)
		return op == PERF_COUNT_HW_CACHE_OP_READ;
	return cache != PERF_COUNT_HW_CACHE_L1I || op != PERF_COUNT_HW_CACHE_OP_WRITE;
}

static u64 cache_config(u64 cache, u64 op, u64 result)
{
	return cache | op << 8 | result << 16;
}

/* NULL for a config that names no cache event. */
static const char *cache_event_name(struct arena *arena, u64 config)
{
	u64 cache = config & 0xff;
	u64 op = config >> 8 & 0xff;
	u64 result = config >> 16 & 0xff;

	if (cache >= ARRAY_SIZE(cache_names) || op >= ARRAY_SIZE(cache_op_names) ||
	    result >= ARRAY_SIZE(cache_result_names) || !cache_has_op(cache, op))
		return NULL;
	return arena_printf(arena, "%s-%s%s", cache_names[cache][0], cache_op_names[op][!result],
			    result ? "-misses" : "");
}

static const char *base_name(struct arena *arena, const struct perf_event_attr *attr)
{
	u64 hw_event = attr->config & PERF_HW_EVENT_MASK;

	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
		return hw_event < ARRAY_SIZE(hardware_names) ? hardware_names[hw_event][0]
							     : "unknown-hardware";
	case PERF_TYPE_SOFTWARE:
		return attr->config < ARRAY_SIZE(software_names) ? software_names[attr->config][0]
								 : "unknown-software";
	case PERF_TYPE_HW_CACHE:
		return cache_event_name(arena, hw_event) ?: "invalid-cache";
	case PERF_TYPE_RAW:
		return arena_printf(arena, "raw 0x%llx", attr->config);
	case PERF_TYPE_BREAKPOINT:
		return arena_printf(arena, "mem:0x%llx:%s%s%s", attr->bp_addr,
				    attr->bp_type & 1 ? "r" : "", attr->bp_type & 2 ? "w" : "",
				    attr->bp_type & 4 ? "x" : "");
	default:
		return NULL;
	}
}

static void output_modifiers(struct output *out, const struct perf_event_attr *attr)
{
	bool some_levels = attr->exclude_kernel || attr->exclude_user || attr->exclude_hv;

	if (some_levels) {
		output_str(out, attr->exclude_kernel ? "" : "k");
		output_str(out, attr->exclude_user ? "" : "u");
		output_str(out, attr->exclude_hv ? "" : "h");
	}
	output_repeat(out, 'p', (long)attr->precise_ip);
	/* Linux perf leaves guests out by default only when it is given one of the above. */
	if (attr->exclude_host || attr->exclude_guest == (some_levels || attr->precise_ip)) {
		output_str(out, attr->exclude_host ? "" : "H");
		output_str(out, attr->exclude_guest ? "" : "G");
	}
}

char *event_attr_name(const struct perf_event_attr *attr)
{
	CLEANUP(arena_deinit) struct arena arena = {};
	CLEANUP(output_deinit) struct output modifiers = output_for_memory();
	const char *base = base_name(&arena, attr);

	if (attr->type == PERF_TYPE_TRACEPOINT)
		return xasprintf("unknown tracepoint %llu", attr->config);
	if (!base)
		return xasprintf("unknown attr type: %u", attr->type);
	output_modifiers(&modifiers, attr);
	return xasprintf("%s%s%s", base, output_size(&modifiers) ? ":" : "",
			 output_string(&modifiers));
}

/* Steps over a row's spelling, if a dash or the end follows it. Returns the row, or -1. */
static int take_word(const char **text, spellings *rows, size_t count)
{
	for (size_t row = 0; row < count; row++)
		for (size_t i = 0; i < MAX_SPELLINGS && rows[row][i]; i++) {
			size_t length = strlen(rows[row][i]);

			if (strncasecmp(*text, rows[row][i], length) != 0 ||
			    ((*text)[length] && (*text)[length] != '-'))
				continue;
			*text += length;
			return (int)row;
		}
	return -1;
}

/* As take_word, for a word after a dash that stands for row 0 when it is left out. */
static u64 take_suffix(const char **text, spellings *rows, size_t count)
{
	const char *word = *text + 1;
	int row = **text ? take_word(&word, rows, count) : -1;

	if (row < 0)
		return 0;
	*text = word;
	return (u64)row;
}

static bool lookup_plain(const char *name, u32 type, spellings *rows, size_t count,
			 struct perf_event_attr *attr)
{
	int row = take_word(&name, rows, count);

	if (row < 0 || *name)
		return false;
	attr->type = type;
	attr->config = (u64)row;
	return true;
}

static bool lookup_cache(const char *name, struct perf_event_attr *attr)
{
	int cache = take_word(&name, cache_names, ARRAY_SIZE(cache_names));

	if (cache < 0)
		return false;

	u64 op = take_suffix(&name, cache_op_names, ARRAY_SIZE(cache_op_names));
	u64 result = take_suffix(&name, cache_result_names, ARRAY_SIZE(cache_result_names));

	if (*name || !cache_has_op((u64)cache, op))
		return false;
	attr->type = PERF_TYPE_HW_CACHE;
	attr->config = cache_config((u64)cache, op, result);
	return true;
}

bool event_name_lookup(const char *name, struct perf_event_attr *attr)
{
	return lookup_plain(name, PERF_TYPE_HARDWARE, hardware_names, ARRAY_SIZE(hardware_names),
			    attr) ||
	       lookup_plain(name, PERF_TYPE_SOFTWARE, software_names, ARRAY_SIZE(software_names),
			    attr) ||
	       lookup_cache(name, attr);
}

static void list_rows(u32 type, spellings *rows, const char *const *descriptions, size_t count,
		      generic_event_list *events)
{
	for (size_t row = 0; row < count; row++)
		vec_push(events, { rows[row][0], rows[row][1], descriptions[row], type, row });
}

void generic_events_list(struct arena *arena, generic_event_list *events)
{
	list_rows(PERF_TYPE_HARDWARE, hardware_names, hardware_descriptions,
		  ARRAY_SIZE(hardware_names), events);
	list_rows(PERF_TYPE_SOFTWARE, software_names, software_descriptions,
		  ARRAY_SIZE(software_names), events);
	for (u64 cache = 0; cache < ARRAY_SIZE(cache_names); cache++)
		for (u64 op = 0; op < ARRAY_SIZE(cache_op_names); op++)
			for (u64 result = 0; result < 2 && cache_has_op(cache, op); result++) {
				u64 config = cache_config(cache, op, result);

				vec_push(events, { cache_event_name(arena, config), NULL, NULL,
						   PERF_TYPE_HW_CACHE, config });
			}
}

void event_name_offer_all(struct nearest *nearest, struct arena *arena)
{
	AUTO_VEC generic_event_list events = {};

	generic_events_list(arena, &events);
	vec_for_each(event, &events) {
		nearest_offer(nearest, event->name);
		nearest_offer(nearest, event->alias ?: event->name);
	}
	for (enum tool_event tool = TOOL_DURATION_TIME; tool <= TOOL_SYSTEM_TIME; tool++)
		nearest_offer(nearest, tool_events[tool].name);
}
