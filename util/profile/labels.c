#include "util/profile/labels.h"

#include "util/profile/counter.h"
#include "util/task/trace_printers.h"

static const char *trace_text(struct trace_printers *printers, const struct record *record,
			      struct output *text)
{
	const struct perf_event_attr *attr = &record->event->attr;
	struct tracepoint_printer *printer =
		attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW
			? trace_printers_find(printers, record->event)
			: NULL;

	if (!printer)
		return "N/A";
	output_clear(text);
	tracepoint_print(printer, text,
			 (struct raw_data){ record->sample.raw, record->sample.raw_size });
	return output_string(text);
}

static struct error *read_labelled(void *context, struct sample_counter *counter)
{
	struct labels *labels = context;
	struct session *session = counter->profile->session;
	const u32 detail = counter->profile->options.detail;
	CLEANUP(trace_printers_deinit) struct trace_printers printers = { .session = session };
	CLEANUP(output_deinit) struct output text = output_for_memory();

	for (;;) {
		const struct record *record;
		struct label label = {};

		TRY(session_next(session, &record));
		if (!record)
			return NULL;
		if (record->type != PERF_RECORD_SAMPLE)
			continue;
		if (detail & DETAIL_QUANTUM)
			label.time_ns =
				record->id.time_ns - record->id.time_ns % labels->quantum_ns;
		if (detail & DETAIL_TRACE)
			label.trace = strings_intern(&labels->traces,
						     trace_text(&printers, record, &text));
		counter_enter_block(counter, intern(&labels->all, label));
		counter_add(counter, record);
	}
}

void labels_apply(struct labels *labels, struct profile_options *options)
{
	if (!(options->detail & DETAIL_LABEL))
		return;
	options->labels = labels;
	options->read = read_labelled;
	options->read_context = labels;
}

void labels_deinit(struct labels *labels)
{
	intern_deinit(&labels->all);
	strings_deinit(&labels->traces);
}
