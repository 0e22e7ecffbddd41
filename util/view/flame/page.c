/* The page is its sources in web/ around one JSON document, which data.js describes. */
#include <math.h>

#include "util/base/workers.h"
#include "util/profile/flame_slices.h"
#include "util/view/flame/style.h"
#include "util/view/json.h"

#define MAX_DATA_BYTES 8000000
/* Up to this many frames, a profile is first tried whole. */
#define SMALL_PROFILE_FRAMES 200000
#define FIRST_MIN_SHARE (1.0 / 40000)
#define MAX_LEVEL 12
#define MAX_COARSENESS 8

/* A number is digits, lowest first. The last comes from another range than the others. */
#define DIGIT_BASE 31
#define MORE_DIGITS '='
#define LAST_DIGIT ']'

#define WEB_FILE(name) ".incbin \"util/view/flame/web/" name "\"\n"
#define EMBED(symbol, files)                                                            \
	__asm__(".pushsection .rodata\n" #symbol ":\n" files ".byte 0\n.popsection\n"); \
	extern const char(symbol)[] __attribute__((visibility("hidden")))

EMBED(flame_markup, WEB_FILE("page.html"));
EMBED(flame_styles, WEB_FILE("page.css"));
EMBED(flame_scripts,
      WEB_FILE("data.js") WEB_FILE("view.js") WEB_FILE("paint.js") WEB_FILE("graph.js")
	      WEB_FILE("strip.js") WEB_FILE("table.js") WEB_FILE("page.js"));

/* These are packed side by side, the costliest first. */
enum part_kind {
	PART_FUNCTIONS,
	PART_INVERTED,
	PART_UPRIGHT,
	PART_KINDS,
};

struct part {
	/* Not for the functions. Once the names are listed, its nodes have places in that list. */
	struct flame_tree tree;
	struct flame_cells cells;
	struct output numbers;
};

/* One event's data at one level of detail. Level 0 has everything, and each next about half. */
struct packer {
	const struct flame_names *names;
	u32 level;
	struct flame_slices slices;
	/* The names that the page gets, in its order. */
	INTERN(u32) listed;
	u64 functions_left_out;
	struct part parts[PART_KINDS];
};

static double level_min_share(u32 level)
{
	return level ? ldexp(FIRST_MIN_SHARE, (int)level - 1) : 0;
}

static void put_number(struct output *out, u64 value)
{
	for (; value >= DIGIT_BASE; value /= DIGIT_BASE)
		output_char(out, (char)(MORE_DIGITS + value % DIGIT_BASE));
	output_char(out, (char)(LAST_DIGIT + value));
}

static void put_cells(struct part *part, u64 unit)
{
	u64 previous = 0;

	put_number(&part->numbers, part->cells.all.count);
	vec_for_each(cell, &part->cells.all) {
		put_number(&part->numbers, cell->key - previous);
		put_number(&part->numbers, cell->value / unit);
		previous = cell->key;
	}
}

static void prepare_part(void *context, size_t kind, size_t worker)
{
	struct packer *packer = context;
	u32 level = packer->level;

	if (kind == PART_FUNCTIONS)
		flame_slices_init(&packer->slices, packer->names,
				  MIN(level ? level - 1 : 0, MAX_COARSENESS));
	else
		flame_tree_init(&packer->parts[kind].tree, packer->names,
				&(struct flame_tree_options){
					.inverted = kind == PART_INVERTED,
					.thread_names = packer->names->side_count == 1,
					.min_share = level_min_share(level) });
}

static void pack_tree(const struct flame_slices *slices, struct part *part)
{
	const struct flame_tree *tree = &part->tree;
	CLEANUP(flame_groups_deinit) struct flame_groups ends = flame_group_nodes(slices, tree);

	put_number(&part->numbers, tree->nodes.count);
	for (u32 id = 0; id < tree->nodes.count; id++) {
		put_number(&part->numbers, tree->nodes.items[id].name);
		put_number(&part->numbers, tree->nodes.items[id].depth);
		flame_slices_sum(slices, &ends, id, &part->cells);
		put_cells(part, slices->unit);
	}
}

/* Lists the functions that no tree has too, down to a far smaller share than the trees do. */
static void pack_functions(struct packer *packer, struct part *part)
{
	const struct flame_slices *slices = &packer->slices;
	CLEANUP(flame_groups_deinit) struct flame_groups self = flame_group_self(slices);
	CLEANUP(flame_groups_deinit) struct flame_groups total = flame_group_total(slices);
	double all = 0;

	vec_for_each(piece, &slices->pieces)
		all += (double)piece->period;

	double least = packer->level > 1 ? all * level_min_share(packer->level) / 16 : 0;

	for (u32 name = 0; name < packer->names->all.count; name++) {
		u64 period = flame_slices_sum(slices, &total, name, &part->cells);

		if (!period)
			continue;
		if ((double)period < least && intern_find(&packer->listed, name) == NO_ID) {
			packer->functions_left_out++;
			continue;
		}
		put_number(&part->numbers, intern(&packer->listed, name));
		put_cells(part, slices->unit);
		flame_slices_sum(slices, &self, name, &part->cells);
		put_cells(part, slices->unit);
	}
}

static void pack_part(void *context, size_t kind, size_t worker)
{
	struct packer *packer = context;
	/* On this thread's stack, so that no cache line is shared. */
	struct part part = packer->parts[kind];

	part.numbers = output_for_memory();
	if (kind == PART_FUNCTIONS)
		pack_functions(packer, &part);
	else
		pack_tree(&packer->slices, &part);
	flame_tree_deinit(&part.tree);
	flame_cells_deinit(&part.cells);
	packer->parts[kind].numbers = part.numbers;
}

static void pack_parts(json_object *event, struct packer *packer)
{
	static const char *const keys[] = { [PART_FUNCTIONS] = "functions",
					    [PART_INVERTED] = "inverted",
					    [PART_UPRIGHT] = "upright" };

	for (size_t kind = PART_KINDS; kind--;)
		vec_for_each(node, &packer->parts[kind].tree.nodes)
			node->name = intern(&packer->listed, node->name);
	workers_run(PART_KINDS, pack_part, packer);
	for (size_t kind = PART_KINDS; kind--;) {
		json_set_string(event, keys[kind], output_string(&packer->parts[kind].numbers));
		output_deinit(&packer->parts[kind].numbers);
	}
	json_set_u64(event, "leftOut", packer->functions_left_out);
}

static void pack_names(json_object *event, struct packer *packer)
{
	json_object *texts = json_set(event, "texts", json_object_new_array());
	json_object *objects = json_set(event, "objects", json_object_new_array());
	CLEANUP(output_deinit) struct output origins = output_for_memory();
	INTERN(const char *) seen = {};

	vec_for_each(id, &packer->listed) {
		const struct flame_name *name = &packer->names->all.items[*id];
		u32 object = intern(&seen, name->object);

		if (object == json_object_array_length(objects))
			json_append(objects, json_object_new_string(name->object));
		json_append(texts, json_object_new_string(name->text));
		put_number(&origins, (u64)object * FLAME_KIND_COUNT + name->kind);
	}
	json_set_string(event, "origins", output_string(&origins));
	intern_deinit(&seen);
}

static void pack_slices(json_object *event, const struct flame_slices *slices)
{
	json_object *lanes = json_set(event, "lanes", json_object_new_array());

	vec_for_each(lane, &slices->lanes) {
		json_object *entry = json_append(lanes, json_object_new_object());

		json_set_string(entry, "comm", lane->comm ?: "");
		json_set(entry, "tid", json_object_new_int(lane->tid));
	}
	json_set_u64(event, "buckets", slices->bucket_count);
	json_set_u64(event, "bucketNs", slices->bucket_ns);
	json_set_u64(event, "unit", slices->unit);
}

static json_object *pack_event(const struct flame_names *names, u32 level)
{
	struct packer packer = { .names = names, .level = level };
	struct flame_side side = names->sides[names->side_count - 1];
	json_object *event = xcheck(json_object_new_object());
	AUTO_FREE char *idle =
		describe_idle(flame_channel(side)->idle_threads, flame_channel(side)->idle_ns);

	json_set_string(event, "name", flame_channel(side)->name);
	json_set_string(event, "idle", idle);
	json_set_u64(event, "samples", flame_channel(side)->total.samples);
	json_set(event, "isTime",
		 json_object_new_boolean(channel_counts_time(flame_channel(side))));
	workers_run(PART_KINDS, prepare_part, &packer);
	pack_slices(event, &packer.slices);
	pack_parts(event, &packer);
	pack_names(event, &packer);
	flame_slices_deinit(&packer.slices);
	intern_deinit(&packer.listed);
	return event;
}

static u32 first_level(const struct flame_names *names)
{
	u64 frames = 0;

	for (u32 side = 0; side < names->side_count; side++) {
		const struct stack_tree *tree = &names->sides[side].profile->tree;

		for (u32 id = 0; id < tree->count; id++)
			frames += tree->nodes[id].length;
	}
	return frames > SMALL_PROFILE_FRAMES;
}

static json_object *pack_event_within(const struct flame_side *sides, u32 side_count, size_t bytes)
{
	CLEANUP(flame_names_deinit) struct flame_names names;

	flame_names_init(&names, sides, side_count);
	for (u32 level = first_level(&names);; level++) {
		json_object *event = pack_event(&names, level);
		size_t size = 0;

		json_object_to_json_string_length(event, JSON_C_TO_STRING_PLAIN, &size);
		if (size <= bytes || level >= MAX_LEVEL)
			return event;
		json_object_put(event);
		level += (u32)log2((double)size / (double)bytes);
	}
}

/* The chosen event, and then the others that have samples. */
static void pack_events(json_object *events, const struct flame_job *job)
{
	AUTO_VEC VEC(struct flame_side) others = {};
	const struct profile *profile = job->sides[0].profile;

	for (u32 id = 0; job->side_count == 1 && id < profile->channels.all.count; id++)
		if (id != job->sides[0].channel && profile->channels.all.items[id].total.samples)
			vec_push(&others, { profile, id });

	size_t bytes = MAX_DATA_BYTES / (others.count + 1);

	json_append(events, pack_event_within(job->sides, job->side_count, bytes));
	vec_for_each(side, &others)
		json_append(events, pack_event_within(side, 1, bytes));
}

static void pack_colors(json_object *list, const struct flame_color *colors, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		json_object *entry = json_append(list, json_object_new_object());

		json_set_string(entry, "label", colors[i].label);
		json_set_u64(entry, "from", colors[i].from);
		json_set_u64(entry, "to", colors[i].to);
	}
}

static void print_data(struct output *out, const struct flame_job *job)
{
	json_object *page = xcheck(json_object_new_object());
	json_object *runs = json_set(page, "runs", json_object_new_array());

	for (u32 side = 0; side < job->side_count; side++)
		json_append(runs, json_object_new_uint64(job->runs[side]));
	json_set_string(page, "title", job->options->title);
	json_set(page, "inverted", json_object_new_boolean(job->options->inverted));
	json_set_double(page, "fullChange", FLAME_FULL_CHANGE);
	pack_colors(json_set(page, "kinds", json_object_new_array()), flame_kind_colors,
		    FLAME_KIND_COUNT);
	pack_colors(json_set(page, "changes", json_object_new_array()), flame_change_colors,
		    ARRAY_SIZE(flame_change_colors));
	pack_events(json_set(page, "events", json_object_new_array()), job);

	const char *text =
		xcheck((void *)json_object_to_json_string_ext(page, JSON_C_TO_STRING_PLAIN));

	/* Slashes are escaped, so no tag can end the script. A comment could hide its real end. */
	for (const char *comment; (comment = strstr(text, "<!")); text = comment + 1) {
		output_bytes(out, text, (size_t)(comment - text));
		output_str(out, "\\u003c");
	}
	output_str(out, text);
	json_object_put(page);
}

void flame_page_print(struct output *out, const struct flame_job *job)
{
	output_str(out,
		   "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		   "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
		   "script-src 'unsafe-inline'; style-src 'unsafe-inline'\">\n<style>\n");
	output_str(out, flame_styles);
	output_str(out, "</style>\n");
	output_str(out, flame_markup);
	output_str(out, "<script id=\"data\" type=\"application/json\">");
	print_data(out, job);
	output_str(out, "</script>\n<script>\n");
	output_str(out, flame_scripts);
	output_str(out, "</script>\n</html>\n");
}
