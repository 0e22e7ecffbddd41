/*
 * The Firefox Profiler's processed format, which unlike its Gecko format gives samples weights. It
 * upgrades every earlier version as it loads. Each thread has its own tables, stored by column.
 */
#include "util/base/sort.h"
#include "util/profile/flame_names.h"
#include "util/view/export/export.h"
#include "util/view/json.h"

#define PROCESSED_VERSION "47"
#define GECKO_VERSION "27"

/* The profiler needs a grey one. */
static const struct {
	const char *name;
	const char *colour;
} categories[FLAME_KIND_COUNT] = {
	[FLAME_USER] = { "User", "yellow" },	 [FLAME_KERNEL] = { "Kernel", "orange" },
	[FLAME_JIT] = { "JIT", "green" },	 [FLAME_INLINED] = { "Inlined", "lightblue" },
	[FLAME_BLOCKED] = { "Blocked", "blue" }, [FLAME_TRUNCATED] = { "Truncated", "red" },
	[FLAME_THREAD] = { "Other", "grey" },
};

struct stack_row {
	u32 prefix;
	u32 frame;
};

struct sample_row {
	u32 stack;
	u64 time_ns;
	u64 weight;
};

/* The names of one channel, and as JSON those that a thread has had so far. */
struct known_names {
	struct flame_names names;
	VEC(struct string) quoted;
	struct arena arena;
};

/* Each function is one frame, of the same index. Its name is the string of that index too. */
struct thread_tables {
	struct known_names *known;
	INTERN(u32) functions;
	/* The names of objects, which are interned. Their strings follow those of the functions. */
	INTERN(const char *) resources;
	INTERN(struct stack_row) stacks;
	VEC(struct sample_row) samples;
	u64 end_ns;
	/* In the timeline: the first that is not before the current stack. */
	size_t moment;
};

/* Prints `"name":[...],` by running `print` with `row` at each index. */
#define PRINT_COLUMN(out, name, count, print)                \
	do {                                                 \
		output_str(out, "\"" name "\":[");           \
		for (size_t row = 0; row < (count); row++) { \
			if (row)                             \
				output_char(out, ',');       \
			print;                               \
		}                                            \
		output_str(out, "],\n");                     \
	} while (0)

/* For a value and its comma, of at most 7 bytes together. */
static ALWAYS_INLINE void repeat_value(struct output *out, const char *value, size_t count)
{
	char word[sizeof(u64)] = {};
	size_t length = strlen(value);
	char *at = output_reserve(out, count * length + sizeof(word));

	memcpy(word, value, length + 1);
	for (size_t row = 0; row < count; row++, at += length)
		memcpy(at, word, sizeof(word));
	out->at = at - (count > 0);
}

#define PRINT_CONSTANT(out, name, count, value)                                  \
	(output_str(out, "\"" name "\":["), repeat_value(out, value ",", count), \
	 output_str(out, "],\n"))

static void print_index(struct output *out, u32 index)
{
	if (index == NO_ID)
		output_str(out, "null");
	else
		output_u64(out, index, 0);
}

static void end_table(struct output *out, size_t count)
{
	output_printf(out, "\"length\":%zu},\n", count);
}

static const struct flame_name *function_at(const struct thread_tables *tables, size_t index)
{
	return &tables->known->names.all.items[tables->functions.items[index]];
}

/* Without a timeline, stacks follow each other at a millisecond for each sample. */
static void add_samples(struct thread_tables *tables, const struct timeline *timeline,
			const struct export_stack *stack, u32 row)
{
	const struct moment *moments = timeline->moments.items;
	u32 node = *vec_last(&stack->path);

	if (!timeline->moments.count) {
		vec_push(&tables->samples, { row, tables->end_ns, stack->weight.period });
		tables->end_ns += stack->weight.samples * NSEC_PER_MSEC;
	}
	for (; tables->moment < timeline->moments.count && moments[tables->moment].stack <= node;
	     tables->moment++) {
		const struct moment *moment = &moments[tables->moment];

		if (moment->stack == node)
			vec_push(&tables->samples,
				 { row, moment->bucket * timeline_bucket_ns(timeline),
				   moment->period });
	}
}

/* Sorts the samples by time, and spreads those of each bucket over it by weight. */
static void order_samples(struct thread_tables *tables, u64 bucket_ns)
{
	size_t count = tables->samples.count;
	AUTO_FREE struct sample_row *unsorted =
		xmemdup(tables->samples.items, count * sizeof(*unsorted));
	AUTO_FREE struct sort_item *order = xcalloc(count, sizeof(*order));

	for (size_t i = 0; i < count; i++)
		order[i] = (struct sort_item){ unsorted[i].time_ns, i };
	sort_by_key(order, count);
	for (size_t first = 0, end; first < count; first = end) {
		double total = 1;
		double before = 0;

		for (end = first; end < count && order[end].key == order[first].key; end++)
			total += (double)unsorted[order[end].value].weight;
		for (size_t i = first; i < end; i++) {
			struct sample_row *sample = &tables->samples.items[i];

			*sample = unsorted[order[i].value];
			sample->time_ns += (u64)((double)bucket_ns * before / total);
			before += (double)sample->weight;
		}
	}
}

static void fill_tables(struct thread_tables *tables, const struct export *export,
			const struct export_tree *tree)
{
	const struct timeline *timeline = &export->profile->timeline;
	AUTO_VEC VEC(u32) rows = {};

	tables->moment = FIRST_NOT(i, timeline->moments.count,
				   timeline->moments.items[i].stack < tree->root);
	for (struct export_stack stack = {}; export_next_stack(export, tree->root, &stack);) {
		u32 row = stack.shared ? *vec_at_grown(&rows, stack.shared - 1) : NO_ID;

		for (size_t i = stack.shared; i < stack.frames.count; i++) {
			u32 frame = intern(&tables->functions,
					   tables->known->names.of_frame[0][stack.frames.items[i]]);

			row = intern(&tables->stacks, { row, frame });
			*vec_at_grown(&rows, i) = row;
		}
		add_samples(tables, timeline, &stack, row);
	}
	order_samples(tables, timeline_bucket_ns(timeline));
}

static void print_samples(struct output *out, const struct thread_tables *tables, bool is_time)
{
	const struct sample_row *samples = tables->samples.items;
	size_t count = tables->samples.count;

	output_printf(out, "\"samples\":{\"weightType\":\"%s\",",
		      is_time ? "tracing-ms" : "samples");
	PRINT_COLUMN(out, "stack", count, output_u64(out, samples[row].stack, 0));
	PRINT_COLUMN(out, "time", count, output_fixed(out, samples[row].time_ns, 6, 0));
	PRINT_COLUMN(out, "weight", count,
		     output_fixed(out, samples[row].weight, is_time ? 6 : 0, 0));
	end_table(out, count);
}

static void print_stacks(struct output *out, const struct thread_tables *tables)
{
	const struct stack_row *stacks = tables->stacks.items;
	size_t count = tables->stacks.count;

	output_str(out, "\"stackTable\":{");
	PRINT_COLUMN(out, "frame", count, output_u64(out, stacks[row].frame, 0));
	PRINT_COLUMN(out, "prefix", count, print_index(out, stacks[row].prefix));
	PRINT_COLUMN(out, "category", count,
		     output_u64(out, function_at(tables, stacks[row].frame)->kind, 0));
	PRINT_CONSTANT(out, "subcategory", count, "0");
	end_table(out, count);
}

static void print_frames(struct output *out, const struct thread_tables *tables)
{
	size_t count = tables->functions.count;

	output_str(out, "\"frameTable\":{");
	PRINT_COLUMN(out, "func", count, output_u64(out, row, 0));
	PRINT_COLUMN(out, "category", count, output_u64(out, function_at(tables, row)->kind, 0));
	PRINT_CONSTANT(out, "subcategory", count, "0");
	PRINT_CONSTANT(out, "address", count, "-1");
	PRINT_CONSTANT(out, "inlineDepth", count, "0");
	PRINT_CONSTANT(out, "innerWindowID", count, "0");
	PRINT_CONSTANT(out, "nativeSymbol", count, "null");
	PRINT_CONSTANT(out, "implementation", count, "null");
	PRINT_CONSTANT(out, "line", count, "null");
	PRINT_CONSTANT(out, "column", count, "null");
	end_table(out, count);
}

static s64 find_resource(struct thread_tables *tables, size_t function)
{
	const char *object = function_at(tables, function)->object;

	return *object ? (s64)intern(&tables->resources, object) : -1;
}

static void print_functions(struct output *out, struct thread_tables *tables)
{
	size_t count = tables->functions.count;

	output_str(out, "\"funcTable\":{");
	PRINT_COLUMN(out, "name", count, output_u64(out, row, 0));
	PRINT_COLUMN(out, "resource", count, output_s64(out, find_resource(tables, row), 0));
	PRINT_CONSTANT(out, "isJS", count, "false");
	PRINT_CONSTANT(out, "relevantForJS", count, "false");
	PRINT_CONSTANT(out, "fileName", count, "null");
	PRINT_CONSTANT(out, "lineNumber", count, "null");
	PRINT_CONSTANT(out, "columnNumber", count, "null");
	end_table(out, count);
}

static void print_function_name(struct output *out, const struct thread_tables *tables,
				size_t index)
{
	struct known_names *known = tables->known;
	struct string *quoted = vec_at_grown(&known->quoted, tables->functions.items[index]);

	if (!quoted->text) {
		CLEANUP(output_deinit) struct output text = output_for_memory();

		json_quote(&text, function_at(tables, index)->text);
		quoted->length = output_size(&text);
		quoted->text = arena_copy(&known->arena, text.start, quoted->length);
	}
	output_bytes(out, quoted->text, quoted->length);
}

static void known_names_deinit(struct known_names *known)
{
	flame_names_deinit(&known->names);
	vec_deinit(&known->quoted);
	arena_deinit(&known->arena);
	*known = (struct known_names){};
}

static void print_resources_and_strings(struct output *out, const struct thread_tables *tables)
{
	size_t functions = tables->functions.count;
	size_t count = tables->resources.count;

	output_str(out, "\"resourceTable\":{");
	PRINT_COLUMN(out, "name", count, output_u64(out, functions + row, 0));
	PRINT_CONSTANT(out, "type", count, "0");
	PRINT_CONSTANT(out, "lib", count, "null");
	PRINT_CONSTANT(out, "host", count, "null");
	end_table(out, count);
	PRINT_COLUMN(out, "stringArray", functions + count,
		     row < functions ? print_function_name(out, tables, row)
				     : json_quote(out, tables->resources.items[row - functions]));
}

static void print_thread(struct output *out, const struct export *export, struct known_names *known,
			 const export_tree_list *trees, const struct export_tree *tree)
{
	struct thread_tables tables = { .known = known };
	AUTO_FREE char *name = export_tree_name(trees, tree);
	const struct identity *identity = tree->identity;

	fill_tables(&tables, export, tree);
	output_str(out, "{\"name\":");
	json_quote(out, name);
	if (identity->pid == identity->tid) {
		output_str(out, ",\"processName\":");
		json_quote(out, identity->comm);
	}
	output_printf(out, ",\"pid\":\"%d\",\"tid\":%d,\"isMainThread\":%s,\n", identity->pid,
		      identity->tid, identity->pid == identity->tid ? "true" : "false");
	print_samples(out, &tables, channel_counts_time(tree->channel));
	print_stacks(out, &tables);
	print_frames(out, &tables);
	print_functions(out, &tables);
	print_resources_and_strings(out, &tables);
	output_str(out, "\"markers\":{\"data\":[],\"name\":[],\"startTime\":[],\"endTime\":[],"
			"\"phase\":[],\"category\":[],\"length\":0},\n"
			"\"nativeSymbols\":{\"libIndex\":[],\"address\":[],\"name\":[],"
			"\"functionSize\":[],\"length\":0},\n"
			"\"processType\":\"default\",\"processStartupTime\":0,"
			"\"processShutdownTime\":null,\"registerTime\":0,\"unregisterTime\":null,"
			"\"pausedRanges\":[]}");
	intern_deinit(&tables.functions);
	intern_deinit(&tables.resources);
	intern_deinit(&tables.stacks);
	vec_deinit(&tables.samples);
}

static void print_meta(struct output *out)
{
	output_str(out, "{\"meta\":{");
	PRINT_COLUMN(
		out, "categories", FLAME_THREAD + 1,
		output_printf(out,
			      "{\"name\":\"%s\",\"color\":\"%s\",\"subcategories\":[\"Other\"]}",
			      categories[row].name, categories[row].colour));
	output_str(out,
		   "\"version\":" GECKO_VERSION ",\"preprocessedProfileVersion\":" PROCESSED_VERSION
		   ",\"product\":\"perf\",\"interval\":1,\"startTime\":0,\"processType\":0,"
		   "\"stackwalk\":1,\"symbolicated\":true,\"markerSchema\":[],"
		   "\"usesOnlyOneStackType\":true,\"sourceCodeIsNotOnSearchfox\":true},\n"
		   "\"libs\":[],\"pages\":[],\"threads\":[\n");
}

void export_firefox(struct output *out, const struct export *export)
{
	AUTO_VEC export_tree_list trees = export_find_trees(export);
	CLEANUP(known_names_deinit) struct known_names known = {};

	print_meta(out);
	vec_for_each(tree, &trees) {
		if (tree == trees.items || tree->channel != tree[-1].channel) {
			known_names_deinit(&known);
			flame_names_init(
				&known.names,
				&(struct flame_side){ export->profile, tree->context->channel }, 1);
		}
		output_str(out, tree == trees.items ? "" : ",\n");
		print_thread(out, export, &known, &trees, tree);
	}
	output_str(out, "]}\n");
}
