#include "util/sched/sched_events.h"

#include "util/base/log.h"

#define HOW_TO_RECORD "record with 'perf sched record -- COMMAND'"
#define STATE_LABEL "prev_state="
/* A kernel has about ten. Further ones take turns in the last place. */
#define MAX_STATES 64

static const struct layout {
	const char *name;
	enum sched_event_kind kind;
	const char *tid, *comm, *other_tid, *other_comm, *value, *extra;
} layouts[] = {
	{ "sched:sched_switch", SCHED_EVENT_SWITCH, "next_pid", "next_comm", "prev_pid",
	  "prev_comm", "prev_state", "" },
	{ "sched:sched_waking", SCHED_EVENT_WAKING, "pid", "comm", "", "", "target_cpu",
	  "success" },
	{ "sched:sched_wakeup", SCHED_EVENT_WAKEUP, "pid", "comm", "", "", "target_cpu",
	  "success" },
	{ "sched:sched_wakeup_new", SCHED_EVENT_WAKEUP_NEW, "pid", "comm", "", "", "target_cpu",
	  "success" },
	{ "sched:sched_stat_runtime", SCHED_EVENT_RUNTIME, "pid", "comm", "", "", "runtime", "" },
	{ "sched:sched_process_fork", SCHED_EVENT_FORK, "child_pid", "child_comm", "parent_pid",
	  "parent_comm", "", "" },
	{ "sched:sched_migrate_task", SCHED_EVENT_MIGRATE, "pid", "comm", "", "", "dest_cpu",
	  "orig_cpu" },
};

static struct sched_event plan_event(struct tep_event *format, const struct layout *layout)
{
	struct sched_event event = { .kind = layout->kind, .format = format };

	const struct {
		const char *name;
		struct tracepoint_field *field;
	} fields[] = {
		{ layout->tid, &event.task.tid },	 { layout->comm, &event.task.comm },
		{ layout->other_tid, &event.other.tid }, { layout->other_comm, &event.other.comm },
		{ layout->value, &event.value },	 { layout->extra, &event.extra },
		{ "common_pid", &event.current_tid },	 { "common_flags", &event.context_flags },
	};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		tracepoint_find_field(format, fields[i].name, fields[i].field);
		event.min_size = MAX(event.min_size,
				     (size_t)fields[i].field->offset + fields[i].field->size);
	}

	bool has_tids = event.task.tid.size == sizeof(s32) &&
			event.current_tid.size == sizeof(s32) &&
			(!*layout->other_tid || event.other.tid.size == sizeof(s32));

	return has_tids ? event : (struct sched_event){};
}

static struct sched_event find_event(struct sched_events *events,
				     const struct perf_event_attr *attr)
{
	const char *name = attr->type == PERF_TYPE_TRACEPOINT && attr->sample_type & PERF_SAMPLE_RAW
				   ? tracepoints_name(events->tracepoints, attr->config)
				   : NULL;

	for (const struct layout *layout = layouts; name && layout < layouts + ARRAY_SIZE(layouts);
	     layout++) {
		/* An event that was recorded twice must count once. */
		if (strcmp(name, layout->name) != 0 || events->of_kind[layout->kind])
			continue;

		struct tep_event *format = tracepoints_format(events->tracepoints, attr->config);

		return format ? plan_event(format, layout) : (struct sched_event){};
	}
	return (struct sched_event){};
}

struct error *sched_events_per_task_error(const struct recording *recording)
{
	return error_new("%s follows only some tasks, so it lacks the switches that bring them "
			 "onto a CPU; " HOW_TO_RECORD ", which follows every CPU",
			 recording->name);
}

static struct error *check_switches(const struct recording *recording,
				    const struct perf_event_attr *attr)
{
	if (recording->follows_tasks || attr->enable_on_exec ||
	    !(attr->sample_type & PERF_SAMPLE_CPU))
		return sched_events_per_task_error(recording);
	if (!(attr->sample_type & PERF_SAMPLE_TIME) || attr->freq || attr->sample_period > 1)
		return error_new("%s has only a sample of the switches, or lacks their "
				 "times; " HOW_TO_RECORD,
				 recording->name);
	return NULL;
}

struct error *sched_events_init(struct sched_events *events, const struct recording *recording)
{
	events->tracepoints = tracepoints_create(recording);
	vec_reserve(&events->all, recording->events.count);
	vec_for_each(recorded, &recording->events) {
		struct sched_event *event =
			vec_push(&events->all, find_event(events, &(*recorded)->attr));

		events->of_kind[event->kind] = event;
		if (event->kind == SCHED_EVENT_SWITCH)
			TRY(check_switches(recording, &(*recorded)->attr));
	}
	if (!events->of_kind[SCHED_EVENT_SWITCH])
		return error_new("%s has no scheduler events (sched:sched_switch is "
				 "missing); " HOW_TO_RECORD,
				 recording->name);
	if (!events->of_kind[SCHED_EVENT_WAKING] && !events->of_kind[SCHED_EVENT_WAKEUP])
		log_warning("%s has neither sched:sched_waking nor sched:sched_wakeup, so only "
			    "waits after preemption are known; " HOW_TO_RECORD,
			    recording->name);
	return NULL;
}

void sched_events_deinit(struct sched_events *events)
{
	tracepoints_destroy(events->tracepoints);
	vec_deinit(&events->all);
	vec_deinit(&events->states);
	arena_deinit(&events->arena);
}

static enum leave_reason reason_of(const char *state, const struct tep_event *format)
{
	/* Before Linux 3.2 a format has no mark for preemption, and any "R" may be one. */
	if (strchr(state, '+') ||
	    (*state == 'R' && !strstr(format->print_fmt.format ?: "", STATE_LABEL "%s%s")))
		return LEAVE_INTERRUPTED;
	if (*state == 'R')
		return LEAVE_RUNNABLE;
	return strpbrk(state, "XZx") ? LEAVE_DEAD : LEAVE_SLEEPING;
}

/* Only the format's own print expression knows what the bits mean, so the sample is printed. */
const struct task_state *sched_events_learn_state(struct sched_events *events,
						  struct raw_data fields, u64 value)
{
	const struct sched_event *event = events->of_kind[SCHED_EVENT_SWITCH];
	CLEANUP(output_deinit) struct output text = output_for_memory();
	AUTO_FREE u8 *raw = xmemdup(fields.bytes, fields.size);
	const struct tracepoint_field *comm = &event->other.comm;
	struct tracepoint_printer *printer =
		tracepoint_printer_create(event->format, &(struct code_namer){});

	/* The task's name comes first in the text, and could hold the label. */
	if ((u64)comm->offset + comm->size <= fields.size)
		memset(raw + comm->offset, 0, comm->size);
	tracepoint_print(printer, &text, (struct raw_data){ raw, fields.size });
	tracepoint_printer_destroy(printer);

	const char *state = strstr(output_string(&text), STATE_LABEL);

	state = state ? state + strlen(STATE_LABEL) : "";
	if (*state <= '9')
		state = value ? "?" : "R";
	state = arena_copy(&events->arena, state, strcspn(state, " "));
	events->states.count = MIN(events->states.count, MAX_STATES - 1);
	return vec_push(&events->states, { value, state, reason_of(state, event->format) });
}
