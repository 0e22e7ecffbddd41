#include "util/event/event_parse.h"

#include <ctype.h>
#include <fnmatch.h>
#include <linux/hw_breakpoint.h>

#include "util/event/parser.h"
#include "util/event/pfm.h"
#include "util/event/raw.h"
#include "util/event/tracefs.h"

static bool add_tool(struct parser *parser, const char *name)
{
	for (enum tool_event tool = TOOL_DURATION_TIME; tool <= TOOL_SYSTEM_TIME; tool++) {
		if (strcasecmp(name, tool_events[tool].name) != 0)
			continue;

		struct event *event = parser_add_event(parser, tool_events[tool].name);

		event->tool = tool;
		event->attr.type = PERF_TYPE_SOFTWARE;
		event->attr.config = PERF_COUNT_SW_DUMMY;
		return true;
	}
	return false;
}

/* Adds a generic or raw event under the spelling that was typed, in its usual letter case. */
static bool add_named(struct parser *parser, char *name)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_RAW, .exclude_guest = true };
	u64 raw_config;

	if (raw_parse(name, &raw_config))
		attr.config = raw_config;
	else if (!event_name_lookup(name, &attr))
		return false;

	AUTO_FREE char *usual = event_attr_name(&attr);

	for (char *c = name; *c; c++)
		*c = (char)tolower((u8)*c);

	struct event *event = parser_add_event(
		parser,
		strcasecmp(name, usual) ? name : arena_strdup(&parser->events->arena, usual));

	event->attr.type = attr.type;
	event->attr.config = attr.config;
	return true;
}

/* Takes ":rw" and the like, but leaves modifiers. */
static struct error *parse_access(struct parser *parser, u32 *access)
{
	const char *before = parser->at;

	*access = HW_BREAKPOINT_RW;
	if (!parser_take_char(parser, ':'))
		return NULL;

	struct word word = parser_take_word(parser);

	if (are_modifiers(word.text)) {
		parser->at = before;
		return NULL;
	}
	*access = (strpbrk(word.text, "rR") ? HW_BREAKPOINT_R : 0) |
		  (strpbrk(word.text, "wW") ? HW_BREAKPOINT_W : 0) |
		  (strpbrk(word.text, "xX") ? HW_BREAKPOINT_X : 0);
	if (!*access || word.text[strspn(word.text, "rwxRWX")] || *access > HW_BREAKPOINT_X)
		return parser_blame(parser, word, error_usage("the access is r, w, rw or x"));
	return NULL;
}

/* Having read "mem:". */
static struct error *parse_breakpoint(struct parser *parser, const char *start)
{
	struct word word = parser_take_word(parser);
	u64 address;
	u64 length = 0;
	u32 access;

	if (!*word.text)
		return parser_expected(parser, "an address");
	TRY(parser_blame(parser, word, parse_u64(word.text, UINT64_MAX, &address)));
	if (*parser->at == '/' && isdigit((u8)parser->at[1])) {
		parser->at++;
		word = parser_take_word(parser);
		TRY(parser_blame(parser, word, parse_u64(word.text, UINT64_MAX, &length)));
		if (__builtin_popcountll(length) != 1)
			return parser_blame(parser, word,
					    error_usage("the length is a power of two, such as 8"));
	}
	TRY(parse_access(parser, &access));

	char *name = arena_copy(&parser->events->arena, start, (size_t)(parser->at - start));
	struct perf_event_attr *attr = &parser_add_event(parser, text_trim(name))->attr;

	attr->type = PERF_TYPE_BREAKPOINT;
	attr->bp_type = access;
	attr->bp_addr = address;
	attr->bp_len = length ?: access == HW_BREAKPOINT_X ? sizeof(long) : HW_BREAKPOINT_LEN_4;
	return NULL;
}

static struct error *add_tracepoint(struct parser *parser, const char *name)
{
	struct arena *arena = &parser->events->arena;
	struct event *event = parser_add_event(parser, arena_strdup(arena, name));
	AUTO_FREE char *id = NULL;
	u64 config;

	event->system = arena_copy(arena, name, strcspn(name, ":"));
	event->tracepoint = event->name + strlen(event->system) + 1;
	TRY(tracefs_read(parser->tracefs, event->system, event->tracepoint, "id", &id));
	TRY(parse_u64(id, UINT32_MAX, &config));
	event->attr.type = PERF_TYPE_TRACEPOINT;
	event->attr.config = config;
	return NULL;
}

static struct error *add_tracepoints(struct parser *parser, const char *system, const char *glob)
{
	CLEANUP(string_list_deinit) string_list names = {};

	if (!parser->tracefs)
		TRY(error_context(tracefs_find(&parser->tracefs), "%s", glob));
	tracefs_list(parser->tracefs, system, &names);
	vec_for_each(candidate, &names)
		if (!fnmatch(glob, *candidate, FNM_CASEFOLD))
			TRY(add_tracepoint(parser, *candidate));
	return NULL;
}

/* Such a name has colons of its own, as in "skl::UOPS_ISSUED:ANY:c=1", before any modifiers. */
static struct error *add_model_specific(struct parser *parser, const char *start, bool *known)
{
	parser->at = start;

	struct word name = parser_take_until(parser, ",/{}" SPACE);

	/* libpfm4's "e" is for edges. */
	for (char *colon; (colon = strrchr(name.text, ':')) && are_modifiers(colon + 1) &&
			  strcmp(colon, ":e") != 0;)
		*colon = '\0';
	parser->at = start + strlen(name.text);

	struct event *event = parser_add_event(parser, name.text);

	TRY(parser_blame(parser, name, pfm_encode(parser->pfm, name.text, &event->attr, known)));
	event->levels_chosen = event->attr.exclude_user || event->attr.exclude_kernel;
	pmus_load(&parser->pmus);
	vec_for_each(pmu, &parser->pmus.all)
		if (pmu->type == event->attr.type)
			event_set_pmu(event, pmu);
	return NULL;
}

static struct error *refuse_name(const struct parser *parser, const char *start, const char *name)
{
	CLEANUP(string_list_deinit) string_list others = {};
	CLEANUP(arena_deinit) struct arena arena = {};
	AUTO_VEC pfm_event_list model_specific = {};
	struct nearest nearest = { .word = name };

	event_name_offer_all(&nearest, &arena);
	if (parser->tracefs)
		tracefs_list(parser->tracefs, "*", &others);
	vec_for_each(pmu, &parser->pmus.all)
		pmu_list_aliases(pmu, &others);
	vec_for_each(other, &others)
		nearest_offer(&nearest, *other);
	pfm_list(parser->pfm, &arena, &model_specific);
	vec_for_each(event, &model_specific)
		nearest_offer(&nearest, event->name);

	AUTO_FREE char *suggestion = nearest_suggestion(&nearest, "");

	return parser_point_at(parser, start, strlen(name),
			       error_usage("unknown event '%s'%s", name, suggestion));
}

/* Tries a tracepoint, a PMU's alias and libpfm4, which is the order of what they cost. */
static struct error *parse_other_name(struct parser *parser, struct word name)
{
	size_t before = parser->events->count;
	bool has_colon = parser_take_char(parser, ':');
	const char *second = has_colon ? parser_take_word(parser).text : "";
	/* No tracepoint is named by modifier letters alone. */
	bool is_pair = *second && !are_modifiers(second);
	AUTO_FREE char *whole =
		is_pair ? xasprintf("%s:%s", name.text, second) : xstrdup(name.text);
	bool known = false;

	if (has_colon && !*second && *parser->at != ':')
		return parser_expected(parser, "a tracepoint's name or a modifier");
	if (!is_pair)
		parser->at = name.start + strlen(name.text);

	struct error *error =
		is_pair ? add_tracepoints(parser, name.text, whole) : add_pmu_aliases(parser, name);

	if (parser->events->count > before)
		return error;

	struct error *from_pfm = parser->pfm ? NULL : pfm_open(&parser->pfm);

	if (from_pfm)
		return error_first(error, error_context(from_pfm, "looking for '%s'", whole));
	from_pfm = add_model_specific(parser, name.start, &known);
	if (!known)
		return error ?: refuse_name(parser, name.start, whole);
	error_free(error);
	return from_pfm;
}

static bool names_pmu(struct parser *parser, const char *name)
{
	pmus_load(&parser->pmus);
	vec_for_each(pmu, &parser->pmus.all)
		if (pmu_is_called(pmu, name))
			return true;
	return false;
}

static struct error *refuse_pmu(const struct parser *parser, struct word name)
{
	struct nearest nearest = { .word = name.text };

	vec_for_each(pmu, &parser->pmus.all)
		nearest_offer(&nearest, pmu->name);

	AUTO_FREE char *suggestion = nearest_suggestion(&nearest, "");

	return parser_blame(
		parser, name,
		error_usage("this machine has no PMU or event '%s'%s", name.text, suggestion));
}

/* "L1D" alone is a generic cache event, but "L1D:REPL" is a vendor's event with its unit mask. */
static bool has_unit_mask(const struct parser *parser, const char *name)
{
	struct parser ahead = *parser;
	struct perf_event_attr attr;

	return !strchr(name, '-') && event_name_lookup(name, &attr) &&
	       attr.type == PERF_TYPE_HW_CACHE && parser_take_char(&ahead, ':') &&
	       !are_modifiers(parser_take_word(&ahead).text);
}

static struct error *parse_name(struct parser *parser, struct word name)
{
	bool has_terms = *parser->at == '/';

	if (has_unit_mask(parser, name.text))
		return parse_other_name(parser, name);
	if (add_named(parser, name.text) || add_tool(parser, name.text))
		return NULL;
	if (!strcasecmp(name.text, "mem") && parser_take_char(parser, ':'))
		return parse_breakpoint(parser, name.start);

	struct error *error = parse_other_name(parser, name);

	if (!error || !has_terms)
		return error;
	error_free(error);
	return refuse_pmu(parser, name);
}

static struct error *parse_event(struct parser *parser, struct word name)
{
	size_t first = parser->events->count;

	if (!*name.text)
		return parser_expected(parser, "an event");
	if (*parser->at == '/' && names_pmu(parser, name.text)) {
		parser->at++;
		TRY(parse_pmu_event(parser, name));
	} else {
		TRY(parse_name(parser, name));
		if (parser_take_char(parser, '/'))
			TRY(parse_event_terms(parser, first));
	}
	return parse_modifiers(parser, first);
}

/* Having read the opening brace. */
static struct error *parse_group(struct parser *parser, const char *name)
{
	struct event_list *events = parser->events;
	size_t first = events->count;

	do
		TRY(parse_event(parser, parser_take_word(parser)));
	while (parser_take_char(parser, ','));
	if (!parser_take_char(parser, '}'))
		return parser_expected(parser, "',' or '}'");
	for (size_t i = first; i < events->count; i++) {
		events->items[i].group_position = (u32)(i - first);
		events->items[i].group_size = i == first ? (u32)(events->count - first) : 0;
	}
	events->items[first].group_name = *name ? name : NULL;
	return parse_modifiers(parser, first);
}

static struct error *parse_list(struct parser *parser)
{
	do {
		size_t first = parser->events->count;
		struct word word = parser_take_word(parser);

		TRY(parser_take_char(parser, '{') ? parse_group(parser, word.text)
						  : parse_event(parser, word));
		TRY(parser_point_at(parser, word.start, (size_t)(parser->at - word.start),
				    place_on_cores(parser, first)));
	} while (parser_take_char(parser, ','));
	return *parser->at ? parser_expected(parser, "',' or the end") : NULL;
}

struct error *event_list_parse(struct event_list *events, const char *text)
{
	struct parser parser = {
		.events = events, .text = text, .at = text, .pmus.arena = &events->arena
	};
	struct error *error = parse_list(&parser);

	free(parser.tracefs);
	pfm_close(&parser.pfm);
	pmus_deinit(&parser.pmus);
	return error;
}
