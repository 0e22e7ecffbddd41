#include "util/view/catalog.h"

#include "util/base/text.h"
#include "util/view/json.h"

#define NAME_WIDTH 50

static const char *const kind_names[] = {
	[KIND_HARDWARE] = "Hardware event",
	[KIND_SOFTWARE] = "Software event",
	[KIND_TOOL] = "Tool event",
	[KIND_CACHE] = "Hardware cache event",
	[KIND_PMU] = "Kernel PMU event",
	[KIND_MODEL_SPECIFIC] = "Model-specific event",
	[KIND_RAW_PATTERN] = "Raw hardware event descriptor",
	[KIND_BREAKPOINT_PATTERN] = "Hardware breakpoint",
	[KIND_TRACEPOINT] = "Tracepoint event",
};

static bool is_pattern(const struct catalog_entry *entry)
{
	return entry->kind == KIND_RAW_PATTERN || entry->kind == KIND_BREAKPOINT_PATTERN;
}

/* Nothing when `text` is NULL. */
static void print_between(struct output *out, const char *before, const char *text,
			  const char *after)
{
	if (!text)
		return;
	output_str(out, before);
	output_text(out, text);
	output_str(out, after);
}

void catalog_print(struct output *out, const struct catalog *catalog, struct catalog_style style)
{
	vec_for_each(entry, &catalog->entries) {
		size_t width = strlen(entry->name) +
			       (entry->alias ? strlen(" OR ") + strlen(entry->alias) : 0);

		print_between(out, "  ", entry->name, "");
		print_between(out, " OR ", entry->alias, "");
		output_repeat(out, ' ', NAME_WIDTH - (long)width);
		print_between(out, " [", kind_names[entry->kind], "]");
		print_between(out, " ", style.encodings ? entry->encoding : NULL, "");
		output_char(out, '\n');
		print_between(out, "       [", style.descriptions ? entry->description : NULL,
			      "]\n");
		print_between(out, "       [Each count is ",
			      style.descriptions ? entry->scale_and_unit : NULL, "]\n");
		print_between(out, "       [", style.notes ? entry->notes : NULL, "]\n");
	}
}

static void set_text(json_object *object, const char *key, const char *text, struct arena *arena)
{
	if (text)
		json_set_string(object, key, text_escape(arena, text));
}

void catalog_print_json(struct output *out, const struct catalog *catalog)
{
	CLEANUP(arena_deinit) struct arena arena = {};
	json_object *events = xcheck(json_object_new_array());

	vec_for_each(entry, &catalog->entries) {
		if (is_pattern(entry))
			continue;

		json_object *event = json_append(events, json_object_new_object());

		set_text(event, "Unit", entry->pmu, &arena);
		set_text(event, "EventName", entry->name, &arena);
		set_text(event, "EventAlias", entry->alias, &arena);
		set_text(event, "ScaleUnit", entry->scale_and_unit, &arena);
		set_text(event, "EventType", kind_names[entry->kind], &arena);
		set_text(event, "BriefDescription", entry->description, &arena);
		set_text(event, "PublicDescription", entry->notes, &arena);
		set_text(event, "Encoding", entry->encoding, &arena);
	}
	json_print(out, events);
}

void catalog_print_names(struct output *out, const struct catalog *catalog)
{
	vec_for_each(entry, &catalog->entries)
		print_between(out, entry == catalog->entries.items ? "" : " ",
			      is_pattern(entry) ? NULL : entry->name, "");
	output_char(out, '\n');
}
