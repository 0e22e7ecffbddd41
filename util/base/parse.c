#include "util/base/parse.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

#include "util/base/sort.h"
#include "util/base/text.h"

struct unit {
	const char *name;
	u64 scale;
};

static void add_piece(string_list *list, const char *start, const char *end)
{
	AUTO_FREE char *piece = xstrndup(start, (size_t)(end - start));
	const char *trimmed = text_trim(piece);

	if (*trimmed)
		vec_push(list, xstrdup(trimmed));
}

/* The bracket that closes the one at `open`, or `open` itself if none does, as in "operator<". */
static const char *skip_brackets(const char *open)
{
	size_t depth = 0;

	for (const char *at = open; *at; at++) {
		if (*at == *open)
			depth++;
		else if (*at == (*open == '<' ? '>' : ')') && !--depth)
			return at;
	}
	return open;
}

void string_list_split(string_list *list, const char *text)
{
	const char *at = text;

	for (; *at; at++) {
		if (*at == '<' || *at == '(') {
			at = skip_brackets(at);
		} else if (*at == ',') {
			add_piece(list, text, at);
			text = at + 1;
		}
	}
	add_piece(list, text, at);
}

void string_list_deinit(string_list *list)
{
	vec_for_each(item, list)
		free(*item);
	vec_deinit(list);
}

static size_t number_set_position(const number_set *set, u32 number)
{
	return FIRST_NOT(i, set->count, set->items[i] < number);
}

bool number_set_has(const number_set *set, u32 number)
{
	size_t at = number_set_position(set, number);

	return at < set->count && set->items[at] == number;
}

void number_set_add(number_set *set, u32 number)
{
	size_t at = number_set_position(set, number);

	if (at < set->count && set->items[at] == number)
		return;
	vec_push(set, number);
	memmove(set->items + at + 1, set->items + at, (set->count - 1 - at) * sizeof(u32));
	set->items[at] = number;
}

struct error *parse_u64(const char *text, u64 max, u64 *value)
{
	AUTO_FREE char *copy = xstrdup(text);
	const char *digits = text_trim(copy);
	char *end;

	errno = 0;
	*value = strtoull(digits, &end, strncasecmp(digits, "0x", 2) ? 10 : 16);
	if (!isdigit((u8)*digits) || *end)
		return error_usage("'%s' is not a whole number", text);
	if (errno || *value > max)
		return error_usage("%s is above the limit of %" PRIu64, digits, max);
	return NULL;
}

/* A decimal times the unit that follows it. Integer arithmetic keeps timestamps exact. */
static struct error *parse_scaled(const char *text, const struct unit *units, u64 bare_scale,
				  const char *what, u64 *value)
{
	AUTO_FREE char *copy = xstrdup(text);
	char *at = text_trim(copy);
	unsigned __int128 number = 0;
	u64 divisor = 1;
	size_t digits = 0;

	for (; isdigit((u8)*at) && number <= UINT64_MAX; at++, digits++)
		number = number * 10 + (u8)(*at - '0');
	if (*at == '.')
		for (at++; isdigit((u8)*at); at++, digits++)
			if (divisor < NSEC_PER_SEC) {
				number = number * 10 + (u8)(*at - '0');
				divisor *= 10;
			}
	at = text_trim(at);
	while (units->name && strcasecmp(at, units->name) != 0)
		units++;

	u64 scale = *at ? units->scale : bare_scale;

	if (number / divisor > UINT64_MAX || (scale && number / divisor >= UINT64_MAX / scale))
		return error_usage("'%s' is too large", text);
	if (!digits || !scale)
		return error_usage("'%s' is not %s", text, what);
	*value = (u64)(number * scale / divisor);
	return NULL;
}

struct error *parse_count(const char *text, u64 max, u64 *value)
{
	static const struct unit units[] = {
		{ "k", 1000 }, { "M", 1000000 }, { "G", 1000000000 }, {}
	};

	if (!isdigit((u8)*text) || !strpbrk(text, "kKmMgG"))
		return parse_u64(text, max, value);
	TRY(parse_scaled(text, units, 1, "a number such as 4000 or 4k", value));
	return *value > max ? error_usage("%s is above the limit of %" PRIu64, text, max) : NULL;
}

struct error *parse_frequency(const char *text, u64 max, u64 *hz)
{
	const char *unit = strcasestr(text, "Hz");
	AUTO_FREE char *count =
		xstrndup(text, unit && !unit[strlen("Hz")] ? (size_t)(unit - text) : strlen(text));

	return parse_count(count, max, hz);
}

struct error *parse_size(const char *text, u64 *bytes)
{
#define SIZE_UNITS(letter, shift)                                                   \
	{ letter, UINT64_C(1) << (shift) }, { letter "B", UINT64_C(1) << (shift) }, \
	{                                                                           \
		letter "iB", UINT64_C(1) << (shift)                                 \
	}
	static const struct unit units[] = {
		{ "B", 1 },	     SIZE_UNITS("K", 10), SIZE_UNITS("M", 20),
		SIZE_UNITS("G", 30), SIZE_UNITS("T", 40), {},
	};

	return parse_scaled(text, units, 1, "a size such as 4096, 512K or 16MB", bytes);
}

struct error *parse_duration(const char *text, u64 unit_ns, u64 *duration_ns)
{
	static const struct unit units[] = {
		{ "ns", 1 },
		{ "nsec", 1 },
		{ "us", NSEC_PER_USEC },
		{ "usec", NSEC_PER_USEC },
		/* The micro sign, and the Greek letter that looks the same. */
		{ "\u00b5s", NSEC_PER_USEC },
		{ "\u03bcs", NSEC_PER_USEC },
		{ "ms", NSEC_PER_MSEC },
		{ "msec", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC },
		{ "sec", NSEC_PER_SEC },
		{ "m", 60 * NSEC_PER_SEC },
		{ "min", 60 * NSEC_PER_SEC },
		{ "h", 3600 * NSEC_PER_SEC },
		{ "d", 86400 * NSEC_PER_SEC },
		{},
	};

	return parse_scaled(text, units, unit_ns, "a time such as 1.5s or 20ms", duration_ns);
}

struct error *parse_percent(const char *text, double *percent)
{
	static const struct unit units[] = { { "%", NSEC_PER_SEC }, {} };
	u64 billionths = 0;

	TRY(parse_scaled(text, units, NSEC_PER_SEC, "a percentage", &billionths));
	*percent = (double)billionths / NSEC_PER_SEC;
	return *percent > 100 ? error_usage("'%s' is above 100%%", text) : NULL;
}

static struct error *parse_numbers(const char *text, bool ranges, u32 max, number_set *set)
{
	CLEANUP(string_list_deinit) string_list pieces = {};

	string_list_split(&pieces, text);
	if (!pieces.count)
		return error_usage("the list is empty");
	vec_for_each(piece, &pieces) {
		char *dash = ranges ? strchr(*piece + 1, '-') : NULL;
		u64 first;
		u64 last;

		if (dash)
			*dash = '\0';
		TRY(parse_u64(*piece, max, &first));
		TRY(parse_u64(dash ? dash + 1 : *piece, max, &last));
		if (first > last)
			return error_usage("the range %" PRIu64 "-%" PRIu64 " runs backwards",
					   first, last);
		while (first <= last)
			number_set_add(set, (u32)first++);
	}
	return NULL;
}

struct error *parse_id_list(const char *text, number_set *ids)
{
	return parse_numbers(text, false, INT32_MAX, ids);
}

struct error *parse_cpu_list(const char *text, number_set *cpus)
{
	return parse_numbers(text, true, MAX_CPUS - 1, cpus);
}
