/* Tracing data begins as trace-cmd's files do: see trace-cmd.dat.v6(5). */
#include "util/data/tracepoints.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "util/base/output.h"
#include "util/base/text.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"
#define PRINT_KEY "print fmt:"
/* Of CPU time. The longest real formats take a few milliseconds. */
#define MAX_PARSE_USEC 500000
#define MAX_TRIED_TOGETHER 32
#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

struct stored_format {
	const char *system;
	const char *name;
	struct cursor text;
	bool tried;
	struct tep_event *parsed;
};

struct tracepoints {
	INTERN(u64) ids;
	VEC(struct stored_format) formats;
	bool big_endian;
	u8 long_size;
	/* The kernel's constant strings by address, which "%s" of a pointer prints. */
	struct cursor strings;
	/* NULL until a format is parsed. */
	struct tep_handle *tep;
	/* Whether all the formats have been tried in one go, and whether they passed. */
	bool all_tried;
	bool all_sound;
	struct arena arena;
};

/* Steps over a line "KEY VALUE" and returns a copy of the value, or NULL for another key. */
static char *take_line(struct cursor *text, const char *key)
{
	const u8 *end = cursor_left(text) ? memchr(text->at, '\n', cursor_left(text)) : NULL;
	size_t length = end ? (size_t)(end - text->at) : 0;
	const char *line = cursor_take(text, length + 1);

	if (length < strlen(key) || memcmp(line, key, strlen(key)) != 0)
		return NULL;
	return xstrndup(line + strlen(key), length - strlen(key));
}

static void add_format(struct tracepoints *tracepoints, const char *system, struct cursor text)
{
	struct cursor lines = text;
	AUTO_FREE char *name = take_line(&lines, "name: ");
	AUTO_FREE char *id = take_line(&lines, "ID: ");

	if (!name || !id ||
	    intern(&tracepoints->ids, strtoull(id, NULL, 10)) < tracepoints->formats.count)
		return;

	AUTO_FREE char *full_name = xasprintf("%.255s:%s", system, name);

	vec_push(&tracepoints->formats, { .system = system,
					  .name = text_escape(&tracepoints->arena, full_name),
					  .text = text });
}

static void add_system(struct tracepoints *tracepoints, const char *system, struct cursor *data)
{
	for (u32 left = cursor_u32(data); left && !data->overrun; left--)
		add_format(tracepoints, system, cursor_slice(data, cursor_u64(data)));
}

static void skip_named_section(struct cursor *data)
{
	cursor_string(data);
	cursor_take(data, cursor_u64(data));
}

struct tracepoints *tracepoints_create(const struct recording *recording)
{
	struct tracepoints *tracepoints = xcalloc(1, sizeof(*tracepoints));
	struct cursor data = recording->features[FEATURE_TRACING_DATA];
	const char *magic = cursor_take(&data, strlen(TRACING_MAGIC));

	if (!magic || memcmp(magic, TRACING_MAGIC, strlen(TRACING_MAGIC)) != 0)
		return tracepoints;
	cursor_string(&data); /* version */
	tracepoints->big_endian = cursor_u8(&data);
	tracepoints->long_size = cursor_u8(&data) == sizeof(u32) ? sizeof(u32) : sizeof(u64);
	data.swap = tracepoints->big_endian != HOST_IS_BIG_ENDIAN;
	cursor_u32(&data);	   /* page size */
	skip_named_section(&data); /* header_page */
	skip_named_section(&data); /* header_event */
	add_system(tracepoints, "ftrace", &data);
	for (u32 left = cursor_u32(&data); left && !data.overrun; left--)
		add_system(tracepoints, cursor_string(&data), &data);
	cursor_take(&data, cursor_u32(&data)); /* kallsyms */
	tracepoints->strings = cursor_slice(&data, cursor_u32(&data));
	return tracepoints;
}

void tracepoints_destroy(struct tracepoints *tracepoints)
{
	if (!tracepoints)
		return;
	if (tracepoints->tep)
		tep_free(tracepoints->tep);
	intern_deinit(&tracepoints->ids);
	vec_deinit(&tracepoints->formats);
	arena_deinit(&tracepoints->arena);
	free(tracepoints);
}

const char *tracepoints_name(const struct tracepoints *tracepoints, u64 id)
{
	u32 index = intern_find(&tracepoints->ids, id);

	return index == NO_ID ? NULL : tracepoints->formats.items[index].name;
}

static struct tep_handle *create_parser(const struct tracepoints *tracepoints)
{
	struct tep_handle *tep = xcheck(tep_alloc());
	const struct cursor *strings = &tracepoints->strings;

	tep_set_file_bigendian(tep, tracepoints->big_endian ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_local_bigendian(tep, HOST_IS_BIG_ENDIAN ? TEP_BIG_ENDIAN : TEP_LITTLE_ENDIAN);
	tep_set_long_size(tep, tracepoints->long_size);
	if (cursor_left(strings)) {
		AUTO_FREE char *text = xstrndup((const char *)strings->at, cursor_left(strings));

		tep_parse_printk_formats(tep, text);
	}
	return tep;
}

static struct tep_event *parse_text(struct tracepoints *tracepoints, const char *system,
				    struct cursor text)
{
	struct tep_event *parsed = NULL;

	if (!tracepoints->tep)
		tracepoints->tep = create_parser(tracepoints);
	return tep_parse_format(tracepoints->tep, &parsed, (const char *)text.at,
				cursor_left(&text), system)
		       ? NULL
		       : parsed;
}

/*
 * On text that it cannot parse, libtraceevent may crash, loop or leak. So it gets here only what a
 * child process has parsed in full.
 */
static bool are_sound(struct tracepoints *tracepoints, const struct stored_format *formats,
		      size_t count)
{
	pid_t child = fork();
	int status = 0;

	if (!child) {
		prctl(PR_SET_DUMPABLE, 0);
		close(STDERR_FILENO);
		setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = MAX_PARSE_USEC },
			  NULL);
		for (size_t i = 0; i < count && !status; i++) {
			const struct tep_event *parsed =
				parse_text(tracepoints, formats[i].system, formats[i].text);

			status = !parsed || parsed->flags & TEP_EVENT_FL_FAILED;
		}
		tep_free(tracepoints->tep);
		_exit(status);
	}
	if (child > 0)
		TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
	return !status;
}

/* A child costs more than several formats do, so the first tries all if they are few. */
static bool is_sound(struct tracepoints *tracepoints, const struct stored_format *format)
{
	size_t count = tracepoints->formats.count;

	if (!tracepoints->all_tried && count <= MAX_TRIED_TOGETHER)
		tracepoints->all_sound = are_sound(tracepoints, tracepoints->formats.items, count);
	tracepoints->all_tried = true;
	return tracepoints->all_sound || are_sound(tracepoints, format, 1);
}

/* Kernels have print formats that the library cannot follow. It then lists the fields. */
static struct tep_event *parse_fields_only(struct tracepoints *tracepoints,
					   const struct stored_format *format)
{
	CLEANUP(output_deinit) struct output text = output_for_memory();
	const u8 *start = format->text.at;
	const u8 *end = memmem(start, cursor_left(&format->text), PRINT_KEY, strlen(PRINT_KEY));

	output_bytes(&text, start, (size_t)((end ?: format->text.end) - start));
	output_str(&text, PRINT_KEY " \"\"\n");

	struct stored_format cut = { .system = format->system,
				     .text = cursor_over(text.start, output_size(&text), false) };
	struct tep_event *parsed = are_sound(tracepoints, &cut, 1)
					   ? parse_text(tracepoints, cut.system, cut.text)
					   : NULL;

	if (parsed)
		parsed->flags |= (int)TEP_EVENT_FL_FAILED;
	return parsed;
}

struct tep_event *tracepoints_format(struct tracepoints *tracepoints, u64 id)
{
	u32 index = intern_find(&tracepoints->ids, id);

	if (index == NO_ID)
		return NULL;

	struct stored_format *format = &tracepoints->formats.items[index];

	if (!format->tried)
		format->parsed = is_sound(tracepoints, format)
					 ? parse_text(tracepoints, format->system, format->text)
					 : parse_fields_only(tracepoints, format);
	format->tried = true;
	return format->parsed;
}

bool tracepoint_find_field(struct tep_event *format, const char *name,
			   struct tracepoint_field *field)
{
	const struct tep_format_field *found = tep_find_any_field(format, name);

	*field = (struct tracepoint_field){};
	if (!found || found->offset < 0 || found->size < 0)
		return false;
	*field = (struct tracepoint_field){
		.offset = (u32)found->offset,
		.size = (u32)found->size,
		.is_signed = found->flags & TEP_FIELD_IS_SIGNED,
		.swap = tep_is_file_bigendian(format->tep) != HOST_IS_BIG_ENDIAN,
		.is_dynamic = found->flags & TEP_FIELD_IS_DYNAMIC,
		.is_relative = found->flags & TEP_FIELD_IS_RELATIVE,
	};
	return true;
}
