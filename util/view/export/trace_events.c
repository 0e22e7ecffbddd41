#include "util/view/export/trace_events.h"

#include "util/view/json.h"

/* The CPUs pose as the threads of a process. No real id is as high as this. */
#define CPU_PROCESS (1 << 22)

struct trace trace_begin(struct output *out, const struct filter *filter)
{
	output_printf(out,
		      "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n{\"ph\":\"M\","
		      "\"name\":\"process_name\",\"pid\":%d,\"args\":{\"name\":\"CPUs\"}}",
		      CPU_PROCESS);
	return (struct trace){ .out = out, .filter = filter };
}

void trace_deinit(struct trace *trace)
{
	intern_deinit(&trace->cpus);
	strings_deinit(&trace->quoted);
}

const char *trace_quote(struct trace *trace, const char *text)
{
	CLEANUP(output_deinit) struct output json = output_for_memory();

	json_quote(&json, text);
	return strings_text(&trace->quoted, strings_intern(&trace->quoted, output_string(&json)));
}

static struct track cpu_track(u32 cpu)
{
	return (struct track){ CPU_PROCESS, (s32)(CPU_PROCESS + 1 + cpu) };
}

/* The caller adds any other fields, and the closing brace. */
static void open_event(struct output *out, char phase, const char *name, struct track track,
		       u64 time_ns)
{
	output_str(out, ",\n{\"ph\":\"");
	output_char(out, phase);
	output_str(out, "\",\"name\":");
	output_str(out, name);
	output_str(out, ",\"pid\":");
	output_s64(out, track.pid, 0);
	output_str(out, ",\"tid\":");
	output_s64(out, track.tid, 0);
	output_str(out, ",\"ts\":");
	output_fixed(out, time_ns, 3, 0);
}

/* `key`, with its quotes and colon, names a first argument unless it is NULL. */
static bool print_slice(struct trace *trace, struct track track, const struct trace_slice *slice,
			const char *key, s64 value)
{
	const struct filter *filter = trace->filter;
	struct output *out = trace->out;
	struct kept_part part = { .to_ns = slice->start.time_ns };

	if (!filter_keeps_cpu(filter, slice->start.cpu))
		return false;
	while (filter_next_part(filter, slice->end_ns, &part)) {
		open_event(out, 'X', slice->name, track, part.from_ns);
		output_str(out, ",\"dur\":");
		output_fixed(out, part.to_ns - part.from_ns, 3, 0);
		output_str(out, ",\"args\":{");
		if (key) {
			output_str(out, key);
			output_s64(out, value, 0);
		}
		if (slice->arguments) {
			output_str(out, key ? "," : "");
			output_str(out, slice->arguments);
		}
		output_str(out, "}}");
	}
	return part.to_ns != slice->start.time_ns;
}

bool trace_state(struct trace *trace, struct track track, const struct trace_slice *slice)
{
	u32 cpu = slice->start.cpu;

	return print_slice(trace, track, slice, cpu == NO_CPU ? NULL : "\"cpu\":", cpu);
}

void trace_cpu_run(struct trace *trace, s32 tid, const struct trace_slice *slice)
{
	u32 cpu = slice->start.cpu;

	if (cpu != NO_CPU && print_slice(trace, cpu_track(cpu), slice, "\"tid\":", tid))
		(void)intern(&trace->cpus, cpu);
}

static bool is_selected(const struct trace *trace, struct point moment)
{
	return filter_keeps_moment(
		trace->filter, &(struct sample_id){ .time_ns = moment.time_ns, .cpu = moment.cpu });
}

/* Each end binds to the slice around it. The head is just inside, clear of the wait before. */
void trace_arrow(struct trace *trace, struct track waker, struct point woken, struct track thread,
		 struct point ran)
{
	struct output *out = trace->out;

	if (!is_selected(trace, woken) || !is_selected(trace, ran))
		return;
	trace->arrows++;
	for (int head = 0; head <= 1; head++) {
		open_event(out, head ? 'f' : 's', "\"wakeup\"", head ? thread : waker,
			   head ? ran.time_ns + 1 : woken.time_ns);
		output_str(out, ",\"cat\":\"sched\",\"id\":");
		output_u64(out, trace->arrows, 0);
		output_str(out, head ? ",\"bp\":\"e\"}" : "}");
	}
}

static void print_name(struct output *out, const char *what, struct track track, const char *name)
{
	open_event(out, 'M', what, track, 0);
	output_printf(out, ",\"args\":{\"name\":%s}}", name);
}

void trace_name_thread(struct trace *trace, struct track track, const char *name)
{
	print_name(trace->out, "\"thread_name\"", track, name);
}

void trace_name_process(struct trace *trace, s32 pid, const char *name)
{
	print_name(trace->out, "\"process_name\"", (struct track){ pid, pid }, name);
}

void trace_end(struct trace *trace)
{
	vec_for_each(cpu, &trace->cpus) {
		AUTO_FREE char *name = xasprintf("\"CPU %u\"", *cpu);

		trace_name_thread(trace, cpu_track(*cpu), name);
	}
	output_str(trace->out, "\n]}\n");
}
