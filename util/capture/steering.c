#include "util/capture/steering.h"

#include "util/base/clock.h"
#include "util/base/log.h"

/* A flood of commands must leave time for the rings. */
#define MAX_COMMANDS 64

struct turn {
	const struct event *events;
	const struct control_command *command;
};

void steering_note(const struct capture *capture, enum note_type type, struct output *notes)
{
	const struct wait_plan *plan = capture_waits(capture);

	if (plan)
		put_note(notes, plan, (struct sample_id){ .time_ns = clock_ns(plan->clock) },
			 &(struct note){ .type = type }, NULL);
}

/* The other members of a group stay enabled, and so follow their leader, unless they are named. */
static bool turn_counter(void *context, const struct counter *counter)
{
	const struct turn *turn = context;
	const struct event *event = &turn->events[counter->event];
	bool enables = turn->command->verb == CONTROL_ENABLE;

	if (control_names(turn->command, event) &&
	    (enables || event->attr.disabled || *turn->command->argument))
		(enables ? counter_enable : counter_disable)(counter);
	return false;
}

static void turn_events(const struct capture *capture, const struct control_command *command)
{
	struct turn turn = { capture->options->events.items, command };

	counters_visit(&capture->counters, 0, turn_counter, &turn);
	if (counters_await_forks(&capture->counters))
		counters_visit(&capture->counters, 0, turn_counter, &turn);
}

/* Returns false if the command was refused. */
static bool turn_stretch(struct capture *capture, const struct control_command *command,
			 struct output *notes)
{
	bool enables = command->verb == CONTROL_ENABLE;

	if (*command->argument || (enables && capture->stretch == STRETCH_OVER)) {
		log_warning("%s records all its events over one stretch of time, so this %s has "
			    "no effect",
			    capture->options->unbroken_for, enables ? "enable" : "disable");
		return false;
	}
	if (enables && capture->stretch == STRETCH_AHEAD) {
		capture->stretch = STRETCH_ON;
		steering_note(capture, NOTE_START, notes);
		turn_events(capture, command);
	} else if (!enables && capture->stretch == STRETCH_ON) {
		capture->stretch = STRETCH_OVER;
		steering_note(capture, NOTE_END, notes);
		capture_disable(capture);
		if (counters_await_forks(&capture->counters))
			capture_disable(capture);
	}
	return true;
}

static void obey(struct capture *capture, struct control_command *command, struct output *notes)
{
	if (command->verb == CONTROL_STOP)
		capture->should_stop = true;
	else if (command->verb == CONTROL_SNAPSHOT)
		capture->wants_cut = capture->options->has_parts;
	if (command->verb != CONTROL_ENABLE && command->verb != CONTROL_DISABLE)
		return;
	if (!capture->options->unbroken_for)
		turn_events(capture, command);
	else if (!turn_stretch(capture, command, notes))
		command->verb = CONTROL_PING;
}

void steering_follow(struct capture *capture, struct output *notes)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);
	struct control_command command;

	for (size_t i = 0; i < MAX_COMMANDS && control_next(&capture->control, &command); i++) {
		obey(capture, &command, notes);
		control_finish(&capture->control, &command, &capture->options->events);
	}
	if (now_ns < capture->cut_due_ns)
		return;
	capture->wants_cut = true;
	while (capture->cut_due_ns <= now_ns)
		capture->cut_due_ns += capture->options->part_ns;
}

u64 steering_due_ns(const struct capture *capture)
{
	return MIN(control_due_ns(&capture->control), capture->cut_due_ns);
}
