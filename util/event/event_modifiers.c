/* The letters after an event or a group, as in "cycles:upp". */
#include <ctype.h>

#include "util/base/text.h"
#include "util/event/event_parse.h"
#include "util/event/parser.h"

#define MAX_PRECISE_IP 3

void event_name_add_modifiers(struct event *event, struct arena *arena, const char *letters)
{
	bool needs_colon = !event->modifiers && !ends_with(event->name, "/");

	if (!*letters)
		return;
	event->name = arena_printf(arena, "%s%s%s", event->name, needs_colon ? ":" : "", letters);
	event->modifiers = arena_printf(arena, "%s%s", event->modifiers ?: "", letters);
}

bool are_modifiers(const char *text)
{
	return *text && !text[strspn(text, MODIFIER_LETTERS "UK")];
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
		return parser_expected(parser, "a modifier such as u or k");
	for (size_t i = 0; word.text[i]; i++) {
		if (!strchr(MODIFIER_LETTERS, word.text[i]))
			return parser_point_at(parser, word.start + i, 1,
					       error_usage("unknown modifier; the modifiers are "
							   "u, k, h, I, G, H, p, P, S, D and e"));
		if (word.text[i] == 'p' && ++precise_ip > MAX_PRECISE_IP)
			return parser_point_at(parser, word.start + i, 1,
					       error_usage("the highest precision is ppp"));
	}
	return NULL;
}

static struct error *parse_letters(struct parser *parser, size_t first)
{
	struct event_list *events = parser->events;
	struct word word = parser_take_word(parser);

	/* Case tells most modifiers apart, but these two have no other meaning. */
	for (char *letter = word.text; (letter = strpbrk(letter, "UK"));)
		*letter = (char)tolower(*letter);
	TRY(check_modifiers(parser, word));
	for (size_t i = first; i < events->count; i++) {
		apply_modifiers(&events->items[i], word.text);
		/* As in Linux perf, :S is no part of a name. */
		if (strcmp(word.text, "S") != 0 && !events->items[i].is_renamed)
			event_name_add_modifiers(&events->items[i], &events->arena, word.text);
	}
	return NULL;
}

struct error *parse_modifiers(struct parser *parser, size_t first)
{
	/* A closing slash needs no colon after it. */
	if (parser->at[-1] == '/' && isalpha((u8)*parser->at))
		TRY(parse_letters(parser, first));
	while (parser_take_char(parser, ':'))
		TRY(parse_letters(parser, first));
	return NULL;
}
