/* Text from outside: what is safe to print, how wide it is, and what a typo was meant to be. */
#pragma once

#include <string.h>

#include "util/base/arena.h"

static inline bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

static inline bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text);

	return length >= strlen(suffix) && !strcmp(text + length - strlen(suffix), suffix);
}

/* The length of the longest prefix that is valid UTF-8 without control characters. */
size_t text_plain_length(const char *text, size_t length);
/* A copy that is safe to print, escaped as by output_text. */
const char *text_escape(struct arena *arena, const char *text);

/* The text itself if it is safe to print, and otherwise such a copy. */
static inline const char *text_printable(struct arena *arena, const char *text)
{
	size_t length = strlen(text);

	return text_plain_length(text, length) == length ? text : text_escape(arena, text);
}

/* The terminal columns that plain text takes. */
size_t text_width(const char *text);
/* The bytes of the longest prefix of plain text that fits in `columns`. */
size_t text_fit(const char *text, size_t columns);
/* Cuts white space from both ends, in place. */
char *text_trim(char *text);
/* The same, having turned the spaces of pasted text, such as U+00A0, into plain ones. */
char *text_tidy(char *text);

/* Finds the candidate nearest to a mistyped word. Set `word` and offer each candidate. */
struct nearest {
	const char *word;
	/* NULL until a candidate is near enough to suggest. Borrowed from the caller. */
	const char *best;
	size_t distance;
};

void nearest_offer(struct nearest *nearest, const char *candidate);
/* "; did you mean 'PREFIXBEST'?" or "", to end a message with. The caller frees it. */
char *nearest_suggestion(const struct nearest *nearest, const char *prefix);
