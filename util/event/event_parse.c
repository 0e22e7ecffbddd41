#include "util/event/event_parse.h"

#include <ctype.h>
#include <errno.h>
#include <fnmatch.h>

#include "util/base/output.h"
#include "util/event/event_name.h"
#include "util/event/tracefs.h"

#define SPACE " \t\r\n"
#define MODIFIER_LETTERS "ukhIGHpPSDe"
#define MAX_PRECISE_IP 3

struct parser {
	struct event_list *events;
	const char *text;
	const char *at;
	/* NULL until a tracepoint is named. */
	char *tracefs;
};

/* A piece of the text, and a copy of it. */
struct word {
	const char *start;
	char *text;
};

/* Adds the text to an error, with a mark under `length` bytes from `start`. */
static struct error *point_at(const struct parser *parser, const char *start, size_t length,
			      struct error *error)
{
	CLEANUP(output_deinit) struct output out = output_for_memory();
	AUTO_FREE char *before = xstrndup(parser->text, (size_t)(start - parser->text));

	output_printf(&out, "%s\n  %s\n  %*s^", error->message, parser->text,
		      (int)text_width(before), "");
	output_repeat(&out, '~', (long)length - 1);
	free(error->message);
	error->message = xstrdup(output_string(&out));
	return error;
}

static struct error *expected(const struct parser *parser, const char *what)
{
	return point_at(parser, parser->at, 1, error_usage("expected %s", what));
}

static bool take_char(struct parser *parser, char wanted)
{
	parser->at += strspn(parser->at, SPACE);
	if (*parser->at != wanted)
		return false;
	parser->at++;
	return true;
}

static struct word take_word(struct parser *parser)
{
	const char *start = parser->at + strspn(parser->at, SPACE);
	size_t length = strcspn(start, ",:{}" SPACE);

	parser->at = start + length;
	return (struct word){ start, arena_copy(&parser->events->arena, start, length) };
}

void event_name_add_modifiers(struct event *event, struct arena *arena, const char *letters)
{
	const char *first = strchr(event->name, ':');
	bool has_modifiers = event->tracepoint ? first != strrchr(event->name, ':') : first != NULL;

	if (*letters)
		event->name = arena_printf(arena, "%s%s%s", event->name, has_modifiers ? "" : ":",
					   letters);
}

/* A group's modifiers come second, and add to those of its events. */
static void apply_modifiers(struct event *event, const char *letters)
{
	struct perf_event_attr *attr = &event->attr;
	u32 precise_ip = attr->precise_ip;

	if (strpbrk(letters, "ukh") && !event->levels_chosen) {
		attr->exclude_user = attr->exclude_kernel = attr->exclude_hv = true;
		event->levels_chosen = true;
	}
	attr->exclude_user &= !strchr(letters, 'u');
	attr->exclude_kernel &= !strchr(letters, 'k');
	attr->exclude_hv &= !strchr(letters, 'h');
	if (strpbrk(letters, "GH")) {
		attr->exclude_guest = !strchr(letters, 'G');
		attr->exclude_host = !strchr(letters, 'H');
	}
	attr->exclude_idle |= !!strchr(letters, 'I');
	/* The kernel takes these two from a group's leader, and refuses them on the others. */
	attr->pinned |= strchr(letters, 'D') && !event->group_position;
	attr->exclusive |= strchr(letters, 'e') && !event->group_position;
	event->sample_read |= !!strchr(letters, 'S');
	event->most_precise |= !!strchr(letters, 'P');
	for (; *letters; letters++)
		precise_ip += *letters == 'p';
	attr->precise_ip = event->most_precise ? MAX_PRECISE_IP : MIN(precise_ip, MAX_PRECISE_IP);
}

static struct error *check_modifiers(const struct parser *parser, struct word word)
{
	size_t precise_ip = 0;

	if (!*word.text)
		return expected(parser, "a modifier such as u or k");
	for (size_t i = 0; word.text[i]; i++) {
		if (!strchr(MODIFIER_LETTERS, word.text[i]))
			return point_at(parser, word.start + i, 1,
					error_usage("unknown modifier; the modifiers are "
						    "u, k, h, I, G, H, p, P, S, D and e"));
		if (word.text[i] == 'p' && ++precise_ip > MAX_PRECISE_IP)
			return point_at(parser, word.start + i, 1,
					error_usage("the highest precision is ppp"));
	}
	return NULL;
}

/* Applies any modifiers that come next to the events from `first` on. */
static struct error *parse_modifiers(struct parser *parser, size_t first)
{
	struct event_list *events = parser->events;

	if (!take_char(parser, ':'))
		return NULL;

	struct word word = take_word(parser);

	/* Case tells most modifiers apart, but these two have no other meaning. */
	for (char *letter = word.text; (letter = strpbrk(letter, "UK"));)
		*letter = (char)tolower(*letter);
	TRY(check_modifiers(parser, word));
	for (size_t i = first; i < events->count; i++) {
		apply_modifiers(&events->items[i], word.text);
		/* As in Linux perf, :S is no part of a name. */
		if (strcmp(word.text, "S") != 0)
			event_name_add_modifiers(&events->items[i], &events->arena, word.text);
	}
	return NULL;
}

static struct event new_event(void)
{
	return (struct event){ .attr = { .size = PERF_ATTR_SIZE_VER7, .exclude_guest = true },
			       .scale = 1,
			       .group_size = 1 };
}

static bool lookup_raw(const char *name, struct perf_event_attr *attr)
{
	char *end;

	if (tolower((u8)name[0]) != 'r' || !isxdigit((u8)name[1]))
		return false;
	errno = 0;
	attr->type = PERF_TYPE_RAW;
	attr->config = strtoull(name + 1, &end, 16);
	return !errno && !*end;
}

static bool add_tool(struct parser *parser, const char *name)
{
	static const char *const names[] = { [TOOL_DURATION_TIME] = "duration_time",
					     [TOOL_USER_TIME] = "user_time",
					     [TOOL_SYSTEM_TIME] = "system_time" };
	struct event event = new_event();

	event.attr.type = PERF_TYPE_SOFTWARE;
	event.attr.config = PERF_COUNT_SW_DUMMY;
	for (event.tool = TOOL_DURATION_TIME; event.tool < ARRAY_SIZE(names); event.tool++) {
		event.name = names[event.tool];
		if (!strcasecmp(name, event.name))
			return vec_push(parser->events, event);
	}
	return false;
}

/* Adds a generic or raw event under the spelling that was typed, in its usual letter case. */
static bool add_named(struct parser *parser, char *name)
{
	struct event event = new_event();

	if (!event_name_lookup(name, &event.attr) && !lookup_raw(name, &event.attr))
		return false;

	AUTO_FREE char *usual = event_attr_name(&event.attr);

	for (char *c = name; *c; c++)
		*c = (char)tolower((u8)*c);
	event.name = strcasecmp(name, usual) ? name : arena_strdup(&parser->events->arena, usual);
	vec_push(parser->events, event);
	return true;
}

static struct error *add_tracepoint(struct parser *parser, const char *name)
{
	struct arena *arena = &parser->events->arena;
	struct event event = new_event();
	AUTO_FREE char *id = NULL;
	u64 config;

	event.name = arena_strdup(arena, name);
	event.system = arena_copy(arena, name, strcspn(name, ":"));
	event.tracepoint = event.name + strlen(event.system) + 1;
	TRY(tracefs_read(parser->tracefs, event.system, event.tracepoint, "id", &id));
	TRY(parse_u64(id, UINT32_MAX, &config));
	event.attr.type = PERF_TYPE_TRACEPOINT;
	event.attr.config = config;
	vec_push(parser->events, event);
	return NULL;
}

static struct error *refuse_name(const struct parser *parser, const char *start, const char *name)
{
	CLEANUP(string_list_deinit) string_list tracepoints = {};
	CLEANUP(arena_deinit) struct arena arena = {};
	struct nearest nearest = { .word = name };

	event_name_offer_all(&nearest, &arena);
	if (parser->tracefs)
		tracefs_list(parser->tracefs, "*", &tracepoints);
	vec_for_each(tracepoint, &tracepoints)
		nearest_offer(&nearest, *tracepoint);

	AUTO_FREE char *suggestion = nearest_suggestion(&nearest, "");

	return point_at(parser, start, strlen(name),
			error_usage("unknown event '%s'%s", name, suggestion));
}

/* Having read the system and the colon. */
static struct error *parse_tracepoints(struct parser *parser, struct word system)
{
	CLEANUP(string_list_deinit) string_list names = {};
	const char *name = take_word(parser).text;
	AUTO_FREE char *glob = xasprintf("%s:%s", system.text, name);
	size_t before = parser->events->count;

	if (!*name)
		return expected(parser, "a tracepoint's name");
	/* No tracepoint is named by modifier letters alone: this is a mistyped "cycles:u". */
	if (!name[strspn(name, MODIFIER_LETTERS)])
		return refuse_name(parser, system.start, system.text);
	if (!parser->tracefs)
		TRY(error_context(tracefs_find(&parser->tracefs), "%s", glob));
	tracefs_list(parser->tracefs, system.text, &names);
	vec_for_each(candidate, &names)
		if (!fnmatch(glob, *candidate, FNM_CASEFOLD))
			TRY(add_tracepoint(parser, *candidate));
	return parser->events->count == before ? refuse_name(parser, system.start, glob) : NULL;
}

static struct error *parse_event(struct parser *parser, struct word name)
{
	size_t first = parser->events->count;
	const char *slash = strchr(name.text, '/');

	if (!*name.text)
		return expected(parser, "an event");
	if (slash)
		return point_at(parser, name.start + (slash - name.text), 1,
				error_usage("terms between slashes are not supported"));
	if (!add_named(parser, name.text) && !add_tool(parser, name.text))
		TRY(take_char(parser, ':') ? parse_tracepoints(parser, name)
					   : refuse_name(parser, name.start, name.text));
	return parse_modifiers(parser, first);
}

/* Having read the opening brace. */
static struct error *parse_group(struct parser *parser, const char *name)
{
	struct event_list *events = parser->events;
	size_t first = events->count;

	do
		TRY(parse_event(parser, take_word(parser)));
	while (take_char(parser, ','));
	if (!take_char(parser, '}'))
		return expected(parser, "',' or '}'");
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
		struct word word = take_word(parser);

		TRY(take_char(parser, '{') ? parse_group(parser, word.text)
					   : parse_event(parser, word));
	} while (take_char(parser, ','));
	return *parser->at ? expected(parser, "',' or the end") : NULL;
}

struct error *event_list_parse(struct event_list *events, const char *text)
{
	struct parser parser = { .events = events, .text = text, .at = text };
	struct error *error = parse_list(&parser);

	free(parser.tracefs);
	return error;
}
