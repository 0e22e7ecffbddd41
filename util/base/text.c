#include "util/base/text.h"

#include <ctype.h>
#include <locale.h>
#include <pthread.h>
#include <wchar.h>

#include "util/base/memory.h"
#include "util/base/output.h"

#define NEAREST_MAX_LENGTH 96

static locale_t utf8_locale;

static void load_utf8_locale(void)
{
	utf8_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* The bytes of the printable character at `text`, or 0. Output is UTF-8 in every locale. */
static size_t decode_printable(const char *text, size_t length, size_t *columns)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	mbstate_t state = {};
	wchar_t character;

	pthread_once(&once, load_utf8_locale);

	locale_t previous = uselocale(utf8_locale);
	size_t size = mbrtowc(&character, text, length, &state);
	int width = size <= length && size ? wcwidth(character) : -1;

	uselocale(previous);
	*columns = width < 0 ? 1 : (size_t)width;
	return width < 0 ? 0 : size;
}

/* The length of the longest prefix of printable ASCII, found eight bytes at a time. */
static size_t ascii_length(const char *text, size_t length)
{
	const u64 ones = 0x0101010101010101;
	size_t done = 0;

	for (; done + sizeof(u64) <= length; done += sizeof(u64)) {
		u64 word = *(const unaligned_u64 *)(text + done);

		if ((word | (word - ' ' * ones) | (word + ones)) & 0x80 * ones)
			break;
	}
	while (done < length && (u8)text[done] >= ' ' && (u8)text[done] <= '~')
		done++;
	return done;
}

size_t text_plain_length(const char *text, size_t length)
{
	size_t done = 0;

	while ((done += ascii_length(text + done, length - done)) < length) {
		size_t columns;
		size_t size = decode_printable(text + done, length - done, &columns);

		if (!size)
			break;
		done += size;
	}
	return done;
}

const char *text_escape(struct arena *arena, const char *text)
{
	size_t length = strlen(text);

	if (text_plain_length(text, length) == length)
		return arena_copy(arena, text, length);

	CLEANUP(output_deinit) struct output escaped = output_for_memory();

	output_text(&escaped, text);
	return arena_copy(arena, escaped.start, output_size(&escaped));
}

/* Takes characters while they fit in `limit` columns. Returns the bytes taken. */
static size_t measure(const char *text, size_t limit, size_t *total)
{
	size_t length = strlen(text);
	size_t done = ascii_length(text, MIN(length, limit));

	for (*total = done; done < length;) {
		size_t columns;
		size_t size = decode_printable(text + done, length - done, &columns) ?: 1;

		if (columns > limit - *total)
			break;
		*total += columns;
		done += size;
	}
	return done;
}

size_t text_width(const char *text)
{
	size_t columns;

	measure(text, SIZE_MAX, &columns);
	return columns;
}

size_t text_fit(const char *text, size_t columns)
{
	return measure(text, columns, &(size_t){ 0 });
}

char *text_trim(char *text)
{
	while (isspace((u8)*text))
		text++;
	for (size_t length = strlen(text); length && isspace((u8)text[length - 1]);)
		text[--length] = '\0';
	return text;
}

char *text_tidy(char *text)
{
	/* No-break, figure, thin, zero-width, narrow, ideographic, and the byte order mark. */
	static const char *const spaces[] = { "\u00a0", "\u2007", "\u2009", "\u200b",
					      "\u202f", "\u3000", "\ufeff" };

	for (size_t i = 0; i < ARRAY_SIZE(spaces); i++) {
		size_t length = strlen(spaces[i]);

		for (char *at = text; (at = strstr(at, spaces[i]));) {
			*at++ = ' ';
			memmove(at, at + length - 1, strlen(at + length - 1) + 1);
		}
	}
	return text_trim(text);
}

static bool same_letter(char a, char b)
{
	return tolower((u8)a) == tolower((u8)b);
}

/* Insertions, deletions, changes and swaps of neighbours each cost 1. Case is ignored. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][NEAREST_MAX_LENGTH + 1] = {};

	for (size_t i = 0; i <= a_length; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3];

		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				row[j] = i + j;
				continue;
			}
			row[j] = MIN(above[j], row[j - 1]) + 1;
			row[j] = MIN(row[j], above[j - 1] + !same_letter(a[i - 1], b[j - 1]));
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				row[j] = MIN(row[j], rows[(i + 1) % 3][j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void nearest_offer(struct nearest *nearest, const char *candidate)
{
	size_t length = strlen(nearest->word);
	size_t candidate_length = strlen(candidate);

	if (!length || MAX(length, candidate_length) > NEAREST_MAX_LENGTH)
		return;

	size_t distance = edit_distance(nearest->word, length, candidate, candidate_length);
	bool near = distance <= (length + 2) / 3 || !strncasecmp(nearest->word, candidate, length);

	/* A longer word may be a mistyped abbreviation. */
	for (size_t prefix = length - 1; length >= 4 && prefix <= length + 1; prefix++)
		near |= prefix < candidate_length &&
			edit_distance(nearest->word, length, candidate, prefix) <= 1;
	if (near && (!nearest->best || distance < nearest->distance)) {
		nearest->best = candidate;
		nearest->distance = distance;
	}
}

char *nearest_suggestion(const struct nearest *nearest, const char *prefix)
{
	return nearest->best ? xasprintf("; did you mean '%s%s'?", prefix, nearest->best)
			     : xstrdup("");
}
