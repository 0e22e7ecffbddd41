#include "util/capture/redact.h"

#include "util/data/writer_features.h"

/* Whether a folder's name goes on. Paths also stand in text, as in "JS:f /home/al/f.js:3". */
static bool is_name_char(char c)
{
	return (u8)c > ' ' && !strchr("/:=,;'\"()[]<>", c);
}

static bool has_prefix(const char *at, const char *end, const char *prefix, size_t length)
{
	return (size_t)(end - at) >= length && !memcmp(at, prefix, length);
}

/* The length of `folder` if the text starts with it, and otherwise 0. */
static size_t match_folder(const char *at, const char *end, const char *folder)
{
	size_t length = strlen(folder);

	while (length && folder[length - 1] == '/')
		length--;
	return length > 1 && has_prefix(at, end, folder, length) &&
			       (at + length == end || !is_name_char(at[length]))
		       ? length
		       : 0;
}

/* The length of the home folder at `at`, or 0. The text runs from `start` to `end`. */
static size_t match_home(const char *start, const char *at, const char *end)
{
	static const char *const parents[] = { "/home/", "/Users/" };

	if (*at != '/')
		return 0;

	size_t length = 0;

	/* Within a path, a folder named root is seldom the superuser's. */
	if (at == start || !is_name_char(at[-1]) || at[-1] == '.')
		length = match_folder(at, end, getenv("HOME") ?: "")
				 ?: match_folder(at, end, "/root");
	for (size_t i = 0; !length && i < ARRAY_SIZE(parents); i++)
		if (has_prefix(at, end, parents[i], strlen(parents[i])))
			for (length = strlen(parents[i]);
			     at + length < end && is_name_char(at[length]);)
				length++;
	return length;
}

char *redact_text(const char *text)
{
	struct output out = output_for_memory();
	const char *end = text + strlen(text);

	for (const char *at = text; at < end;) {
		size_t length = match_home(text, at, end);

		if (length)
			output_str(&out, REDACTED_HOME);
		else
			output_char(&out, *at);
		at += length ?: 1;
	}
	output_char(&out, '\0');
	return out.start;
}

void redact_in_place(char *bytes, size_t size)
{
	for (char *at = bytes; at < bytes + size; at++) {
		size_t length = match_home(bytes, at, bytes + size);

		if (length)
			memcpy(memset(at, '/', length), REDACTED_HOME, sizeof(REDACTED_HOME) - 1);
	}
}

void put_redacted_map(struct output *out, const struct record *map)
{
	size_t path_at = (size_t)((const u8 *)map->mmap.path - map->bytes);
	size_t path_end = path_at + strlen(map->mmap.path) + 1;
	size_t trailer_size = map->event->in_trailer.end - sizeof(u64);
	AUTO_FREE char *path = redact_text(map->mmap.path);
	size_t start = output_size(out);

	/* Whatever else follows the path goes, since it may be the rest of a longer one. */
	output_bytes(out, map->bytes, path_at);
	put_padded(out, path);
	if (map->size - path_end >= trailer_size)
		output_bytes(out, map->bytes + map->size - trailer_size, trailer_size);
	put_record_end(out, start);
}
