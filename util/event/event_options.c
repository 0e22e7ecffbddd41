#include "util/event/event_options.h"

#include "util/base/text.h"
#include "util/event/event_parse.h"

struct error *option_set_events(void *field, const char *arg)
{
	struct event_list *events = field;

	events->last_option = events->count;
	return event_list_parse(events, arg);
}

struct error *option_set_filter(void *field, const char *arg)
{
	struct event_list *events = field;

	if (!events->count)
		return error_usage("it must follow an -e that names tracepoints");
	for (size_t i = events->last_option; i < events->count; i++) {
		struct event *event = &events->items[i];

		if (!event->tracepoint)
			return error_usage("%s is not a tracepoint, and has no fields",
					   event->name);
		event->filter = event->filter ? arena_printf(&events->arena, "(%s) && (%s)",
							     event->filter, arg)
					      : arg;
	}
	return NULL;
}

struct error *option_set_cgroups(void *field, const char *arg)
{
	AUTO_FREE char *copy = xstrdup(arg);
	char *rest = copy;

	for (char *name; (name = strsep(&rest, ","));)
		vec_push((string_list *)field, xstrdup(text_trim(name)));
	return NULL;
}

struct error *option_set_no_inherit(void *field, const char *arg)
{
	return option_set_choice(field, OPTION_NEGATED);
}

struct error *option_set_milliseconds(void *field, const char *arg)
{
	return parse_duration(arg, NSEC_PER_MSEC, field);
}

struct error *event_list_assign_cgroups(struct event_list *events, const string_list *cgroups)
{
	if (cgroups->count > events->count)
		return error_usage("-G names more cgroups than there are events");
	for (size_t i = 0; i < events->count; i++) {
		struct event *event = &events->items[i];
		size_t at = cgroups->count == 1 ? 0 : i;
		const char *name = at < cgroups->count ? cgroups->items[at] : "";

		event->cgroup = *name ? name : NULL;
		if (strcmp(name, (event - event->group_position)->cgroup ?: "") != 0)
			return error_usage(
				"-G must give %s the same cgroup as the rest of its group",
				event->name);
	}
	return NULL;
}
