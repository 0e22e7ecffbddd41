#include "util/event/parser.h"

#include "util/base/output.h"
#include "util/base/text.h"

struct error *parser_point_at(const struct parser *parser, const char *start, size_t length,
			      struct error *error)
{
	if (!error)
		return NULL;

	CLEANUP(output_deinit) struct output out = output_for_memory();
	AUTO_FREE char *before = xstrndup(parser->text, (size_t)(start - parser->text));

	output_printf(&out, "%s\n  %s\n  %*s^", error->message, parser->text,
		      (int)text_width(before), "");
	output_repeat(&out, '~', (long)length - 1);
	free(error->message);
	error->message = xstrdup(output_string(&out));
	return error;
}

struct error *parser_blame(const struct parser *parser, struct word word, struct error *error)
{
	return parser_point_at(parser, word.start, strlen(word.text), error);
}

struct error *parser_expected(const struct parser *parser, const char *what)
{
	return parser_point_at(parser, parser->at, 1, error_usage("expected %s", what));
}

bool parser_take_char(struct parser *parser, char wanted)
{
	parser->at += strspn(parser->at, SPACE);
	if (*parser->at != wanted)
		return false;
	parser->at++;
	return true;
}

struct word parser_take_until(struct parser *parser, const char *stops)
{
	const char *start = parser->at + strspn(parser->at, SPACE);
	size_t length = strcspn(start, stops);

	parser->at = start + length;
	return (struct word){ start, arena_copy(&parser->events->arena, start, length) };
}

struct word parser_take_word(struct parser *parser)
{
	return parser_take_until(parser, ",:/{}" SPACE);
}

struct event *parser_add_event(struct parser *parser, const char *name)
{
	return vec_push(parser->events,
			{ .name = name,
			  .attr = { .size = PERF_ATTR_SIZE_VER7, .exclude_guest = true },
			  .scale = 1,
			  .group_size = 1 });
}
