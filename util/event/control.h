/*
 * What turns events on and off during a run: the times of -D, and the commands that another program
 * sends over the channel of --control. Both come out as commands, and neither ever blocks.
 */
#pragma once

#include "util/event/event.h"

struct control_options {
	/* As typed: fifo:COMMANDS[,ACKS] or fd:COMMANDS[,ACKS]. NULL for none. */
	const char *channel;
	bool starts_disabled;
	/* From the start: when to enable and disable, in turns. A last disable ends the run. */
	VEC(u64) turns_ns;
};

/* -D and --control. */
extern const struct option_spec control_option_table[];

static inline void control_options_deinit(struct control_options *options)
{
	vec_deinit(&options->turns_ns);
}

enum control_verb {
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_STOP,
	CONTROL_SNAPSHOT,
	CONTROL_EVLIST,
	CONTROL_PING,
};

struct control_command {
	enum control_verb verb;
	/* The rest of the line, such as an event's name, or "". It lasts until the next command. */
	const char *argument;
	/* Otherwise its time has come. */
	bool from_channel;
};

/* A zeroed control may be passed to control_deinit. */
struct control {
	const struct control_options *options;
	/* To poll for commands. -1 without a channel, and once its other end has closed. */
	int fd;
	int ack_fd;
	u64 start_ns;
	size_t next_turn;
	char line[512];
};

/* Call it before opening anything else, which could take a number that fd: names by mistake. */
MUST_CHECK struct error *control_open(struct control *control,
				      const struct control_options *options);
void control_deinit(struct control *control);

/* The times of -D count from this call. */
void control_start(struct control *control);
/* When the next of them comes, by CLOCK_MONOTONIC. UINT64_MAX if none is left. */
u64 control_due_ns(const struct control *control);

/* False if no command waits. An unknown one gets a warning and its ack, and is passed over. */
bool control_next(struct control *control, struct control_command *command);
/* Whether an enable or a disable is meant for this event. */
bool control_names(const struct control_command *command, const struct event *event);
/* Once a command has taken effect: says so, lists the events for evlist, and sends the ack. */
void control_finish(struct control *control, const struct control_command *command,
		    const struct event_list *events);
