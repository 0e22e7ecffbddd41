#include "util/symbol/listing.h"

#include <errno.h>
#include <fcntl.h>

#include "util/base/text.h"

#define READ_SIZE 65536
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

int listing_read(struct listing *listing, int fd, const atomic_bool *stop)
{
	typeof(listing->text) *text = &listing->text;

	for (ssize_t got = 1; got; text->count += (size_t)got) {
		if (*stop)
			return ECANCELED;
		vec_reserve(text, text->count + READ_SIZE);
		got = TEMP_FAILURE_RETRY(
			read(fd, text->items + text->count, text->capacity - text->count));
		if (got < 0)
			return errno;
	}
	text->items[text->count] = '\0';
	if (starts_with(text->items, BYTE_ORDER_MARK))
		listing->at = strlen(BYTE_ORDER_MARK);
	return 0;
}

int listing_read_path(struct listing *listing, const char *path, const atomic_bool *stop)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? errno : listing_read(listing, fd, stop);
}

void listing_deinit(struct listing *listing)
{
	free(listing->text.items);
	*listing = (struct listing){};
}

static bool is_blank(char c)
{
	return c == ' ' || c == '\t';
}

char *listing_next(struct listing *listing)
{
	while (listing->at < listing->text.count) {
		char *line = listing->text.items + listing->at;
		char *end = line + strcspn(line, "\r\n");

		listing->cut = !*end;
		listing->at += (size_t)(end - line) + 1 + (end[0] == '\r' && end[1] == '\n');
		listing->line_number++;
		while (end > line && is_blank(end[-1]))
			end--;
		*end = '\0';
		while (is_blank(*line))
			line++;
		if (line < end)
			return line;
	}
	return NULL;
}

/* strtoull would take as long as all the rest of parsing /proc/kallsyms. */
bool listing_take_hex(char **line, u64 *value)
{
	static const u8 digit_plus_1[256] = {
		['0'] = 1, 2,  3,  4,  5,  6,	       7,  8,  9,  10, ['a'] = 11,
		12,	   13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16,
	};
	char *start = *line + ((*line)[0] == '0' && ((*line)[1] | ' ') == 'x' ? 2 : 0);
	char *at = start;
	u64 number = 0;

	for (; digit_plus_1[(u8)*at] && !(number >> 60); at++)
		number = number << 4 | (digit_plus_1[(u8)*at] - 1U);
	if (at == start || !is_blank(*at))
		return false;
	while (is_blank(*at))
		at++;
	*line = at;
	*value = number;
	return true;
}
