#include "util/task/trace_printers.h"

#include "util/base/log.h"

static const char *name_kernel_code(void *context, u64 *addr)
{
	struct tasks *tasks = context;
	const struct map *map = address_space_find(&tasks->kernel, *addr);
	const struct symbol *symbol =
		map ? object_find_symbol(map->object, *addr - map->bias) : NULL;

	if (!symbol)
		return NULL;
	*addr = symbol->start + map->bias;
	return object_symbol_name(map->object, symbol);
}

struct tracepoint_printer *trace_printers_find(struct trace_printers *printers,
					       const struct recorded_event *event)
{
	const struct recording *recording = printers->session->recording;
	struct known_printer *known = vec_at_grown(&printers->of_event, event->index);

	if (known->is_known)
		return known->printer;
	known->is_known = true;
	printers->tracepoints = printers->tracepoints ?: tracepoints_create(recording);
	printers->kernel_namer = (struct code_namer){ name_kernel_code, &printers->session->tasks };

	struct tep_event *format = tracepoints_format(printers->tracepoints, event->attr.config);

	if (format)
		known->printer = tracepoint_printer_create(format, &printers->kernel_namer);
	else
		log_warning("%s has no usable format for %s, so its fields are left out",
			    recording->name, event->name);
	return known->printer;
}

void trace_printers_deinit(struct trace_printers *printers)
{
	vec_for_each(known, &printers->of_event)
		tracepoint_printer_destroy(known->printer);
	vec_deinit(&printers->of_event);
	tracepoints_destroy(printers->tracepoints);
}
