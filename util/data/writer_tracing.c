/* Tracepoint formats, in the layout of trace-cmd.dat(5), version 0.6, up to its CPU data. */
#include "util/base/file.h"
#include "util/base/intern.h"
#include "util/data/writer_features.h"
#include "util/event/tracefs.h"

#define TRACING_MAGIC "\027\010\104tracing"
#define TRACING_VERSION "0.6"

static void put_name(struct output *out, const char *name)
{
	output_bytes(out, name, strlen(name) + 1);
}

static void put_sized(struct output *out, const char *text)
{
	put_u64(out, strlen(text));
	output_str(out, text);
}

static struct error *put_ring_header(struct output *out, const char *root, const char *name)
{
	AUTO_FREE char *path = xasprintf("%s/events/%s", root, name);
	AUTO_FREE char *text = NULL;

	TRY(file_read(path, &text, NULL));
	put_name(out, name);
	put_sized(out, text);
	return NULL;
}

/* The number of a system's tracepoints that are in use, then the format of each. */
static struct error *put_formats(struct output *out, const char *root, const char *system,
				 const struct event_list *events)
{
	CLEANUP(strings_deinit) struct strings names = {};

	vec_for_each(event, events)
		if (event->system && !strcmp(event->system, system))
			strings_intern(&names, event->tracepoint);
	put_u32(out, (u32)names.all.count);
	vec_for_each(name, &names.all) {
		AUTO_FREE char *format = NULL;

		TRY(tracefs_read(root, system, name->text, "format", &format));
		put_sized(out, format);
	}
	return NULL;
}

static struct error *put_systems(struct output *out, const char *root,
				 const struct event_list *events)
{
	CLEANUP(strings_deinit) struct strings systems = {};

	TRY(put_formats(out, root, "ftrace", events));
	vec_for_each(event, events)
		if (event->system && strcmp(event->system, "ftrace") != 0)
			strings_intern(&systems, event->system);
	put_u32(out, (u32)systems.all.count);
	vec_for_each(system, &systems.all) {
		put_name(out, system->text);
		TRY(put_formats(out, root, system->text, events));
	}
	return NULL;
}

struct error *put_tracing_data(struct output *out, const struct event_list *events)
{
	AUTO_FREE char *root = NULL;

	TRY(tracefs_find(&root));
	output_str(out, TRACING_MAGIC);
	put_name(out, TRACING_VERSION);
	output_char(out, __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	output_char(out, sizeof(long));
	put_u32(out, (u32)getpagesize());
	TRY(put_ring_header(out, root, "header_page"));
	TRY(put_ring_header(out, root, "header_event"));
	TRY(put_systems(out, root, events));

	/* The kernel's constant strings, which some fields point at. */
	AUTO_FREE char *strings = file_read_value("%s/printk_formats", root) ?: xstrdup("");

	/* Kernel symbols and task names stay empty: readers have them from elsewhere. */
	put_u32(out, 0);
	put_u32(out, (u32)strlen(strings));
	output_str(out, strings);
	put_u64(out, 0);
	return NULL;
}
