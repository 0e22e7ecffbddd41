#include "util/event/control.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>

#include "util/base/clock.h"
#include "util/base/log.h"
#include "util/base/text.h"

/* Linux perf sends the NUL too, and programs read these five bytes. */
static const char ack[] = "ack\n";

static const char *const verbs[] = {
	[CONTROL_ENABLE] = "enable",	 [CONTROL_DISABLE] = "disable", [CONTROL_STOP] = "stop",
	[CONTROL_SNAPSHOT] = "snapshot", [CONTROL_EVLIST] = "evlist",	[CONTROL_PING] = "ping",
};

static struct error *add_turn(struct control_options *options, const char *text)
{
	u64 time_ns;

	TRY(parse_duration(text, NSEC_PER_MSEC, &time_ns));
	if (options->turns_ns.count && time_ns <= *vec_last(&options->turns_ns))
		return error_usage("each time must be later than the one before");
	vec_push(&options->turns_ns, MIN(time_ns, INT64_MAX));
	return NULL;
}

static struct error *set_delay(void *field, const char *arg)
{
	CLEANUP(string_list_deinit) string_list ranges = {};
	struct control_options *options = field;

	TRY(option_set_strings(&ranges, arg));
	options->turns_ns.count = 0;
	options->starts_disabled = true;
	if (ranges.count == 1 && !strcmp(ranges.items[0], "-1"))
		return NULL;
	vec_for_each(range, &ranges) {
		char *end = *range;
		const char *start = strsep(&end, "-");

		if (!*start || (!end && ranges.count > 1))
			return error_usage("'%s' is not a time, -1, or ranges as in 10-20,30-40",
					   arg);
		TRY(add_turn(options, start));
		if (end)
			TRY(add_turn(options, end));
	}
	options->starts_disabled = options->turns_ns.count && options->turns_ns.items[0];
	return NULL;
}

#define OPTIONS struct control_options
const struct option_spec control_option_table[] = {
	OPT_ACTION('D', "delay", ARG_REQUIRED, "ms|-1|ranges", set_delay,
		   "start after this long, when enabled, or as in 10-20,30-40"),
	OPT_VALUE(0, "control", "fifo:ctl[,ack]|fd:ctl[,ack]", channel,
		  "take commands such as enable, disable and stop from here"),
	{},
};

/* Holding both ends lets the other side come and go. */
static struct error *open_fifo(const char *path, int access, int *fd)
{
	struct stat status;

	if (!stat(path, &status) && !S_ISFIFO(status.st_mode))
		return error_new("%s is not a FIFO; make one with mkfifo", path);
	*fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	return *fd < 0 ? error_errno(errno, "cannot open the FIFO %s", path) : NULL;
}

/* The descriptor is shared with its owner, so its flags stay as they are. */
static struct error *adopt_fd(const char *text, int access, int *fd)
{
	u64 number;

	TRY(parse_u64(text, INT32_MAX, &number));

	int flags = fcntl((int)number, F_GETFL);

	if (flags < 0 || ((flags & O_ACCMODE) != O_RDWR && (flags & O_ACCMODE) != access))
		return error_new("descriptor %" PRIu64 " is not open for %s", number,
				 access == O_RDONLY ? "reading" : "writing");
	*fd = (int)number;
	return NULL;
}

static bool has_fifos(const struct control_options *options)
{
	return options->channel && !strncasecmp(options->channel, "fifo:", strlen("fifo:"));
}

static struct error *open_channel(struct control *control, const char *channel)
{
	CLEANUP(string_list_deinit) string_list ends = {};
	typeof(open_fifo) *open_end = has_fifos(control->options) ? open_fifo : adopt_fd;

	if (open_end == open_fifo || !strncasecmp(channel, "fd:", strlen("fd:")))
		string_list_split(&ends, strchr(channel, ':') + 1);
	if (!ends.count || ends.count > 2)
		return error_usage("'%s' is not fifo:CTL[,ACK] or fd:CTL[,ACK]", channel);
	if (ends.count == 2 && open_end == open_fifo && !strcmp(ends.items[0], ends.items[1]))
		return error_usage("commands and acks need a FIFO each");
	TRY(open_end(ends.items[0], O_RDONLY, &control->fd));
	return ends.count == 2 ? open_end(ends.items[1], O_WRONLY, &control->ack_fd) : NULL;
}

struct error *control_open(struct control *control, const struct control_options *options)
{
	*control = (struct control){ .options = options, .fd = -1, .ack_fd = -1 };
	if (options->channel)
		return error_context(open_channel(control, options->channel), "--control");
	if (options->starts_disabled && !options->turns_ns.count)
		log_warning(
			"-D -1 leaves the events off, and without --control nothing enables them");
	return NULL;
}

void control_deinit(struct control *control)
{
	if (!control->options || !has_fifos(control->options))
		return;
	cleanup_close(&control->fd);
	cleanup_close(&control->ack_fd);
}

void control_start(struct control *control)
{
	const struct control_options *options = control->options;

	control->start_ns = clock_ns(CLOCK_MONOTONIC);
	control->next_turn = options->turns_ns.count && !options->starts_disabled;
}

u64 control_due_ns(const struct control *control)
{
	return control->next_turn < control->options->turns_ns.count
		       ? control->start_ns + control->options->turns_ns.items[control->next_turn]
		       : UINT64_MAX;
}

static bool is_ready(int fd, short events)
{
	return fd >= 0 && poll(&(struct pollfd){ fd, events, 0 }, 1, 0) > 0;
}

/* Programs end a command with a newline, a NUL, both or neither. False if nothing was there. */
static bool read_line(struct control *control)
{
	size_t length = 0;
	bool has_read = false;

	while (length < sizeof(control->line) - 1 && is_ready(control->fd, POLLIN)) {
		char byte;
		ssize_t got = read(control->fd, &byte, 1);

		if (!got || (got < 0 && errno != EAGAIN && errno != EINTR))
			control->fd = -1;
		if (got <= 0)
			break;
		has_read = true;
		if (!byte || byte == '\n')
			break;
		control->line[length++] = byte;
	}
	control->line[length] = '\0';
	return has_read;
}

/* A controller that never reads its acks, or has gone, must not stop the run. */
static void send_ack(const struct control *control)
{
	struct pollfd ready = { control->ack_fd, POLLOUT, 0 };

	if (poll(&ready, 1, 0) > 0 && ready.revents == POLLOUT)
		(void)!write(control->ack_fd, ack, sizeof(ack));
}

static bool parse_line(struct control *control, struct control_command *command)
{
	char *rest = text_trim(control->line);
	const char *word = strsep(&rest, " \t");

	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++)
		if (!strcasecmp(word, verbs[i])) {
			*command = (struct control_command){ (enum control_verb)i,
							     rest ? text_trim(rest) : "", true };
			return true;
		}
	if (*word) {
		log_warning("unknown control command '%s'", word);
		send_ack(control);
	}
	return false;
}

bool control_next(struct control *control, struct control_command *command)
{
	if (control_due_ns(control) <= clock_ns(CLOCK_MONOTONIC)) {
		bool enables = control->next_turn++ % 2 == 0;
		bool is_last = control->next_turn == control->options->turns_ns.count;

		*command = (struct control_command){ .verb = enables   ? CONTROL_ENABLE
							     : is_last ? CONTROL_STOP
								       : CONTROL_DISABLE,
						     .argument = "" };
		return true;
	}
	/* A channel that only ever brings nonsense must leave the caller its turn. */
	for (size_t lines = 0; lines < sizeof(control->line) && read_line(control); lines++)
		if (parse_line(control, command))
			return true;
	return false;
}

bool control_names(const struct control_command *command, const struct event *event)
{
	size_t length = strlen(command->argument);

	/* An ordinary user's events get their :u unasked. */
	return !event->is_helper && (!length || !strcmp(event->name, command->argument) ||
				     (starts_with(event->name, command->argument) &&
				      event->name + length + 1 == event->modifiers));
}

static void tell_turn(const struct control_command *command, const struct event_list *events)
{
	if (!*command->argument) {
		log_info("Events %sd", verbs[command->verb]);
		return;
	}
	vec_for_each(event, events)
		if (control_names(command, event)) {
			log_info("Event %s %sd", command->argument, verbs[command->verb]);
			return;
		}
	log_warning("there is no event '%s' to %s", command->argument, verbs[command->verb]);
}

static void list_events(const struct control_command *command, const struct event_list *events)
{
	bool with_rates = !strcmp(command->argument, "-F") || !strcmp(command->argument, "-v");

	vec_for_each(event, events) {
		if (event->is_helper)
			continue;
		if (with_rates)
			log_info("%s: sample_%s=%" PRIu64, event->name,
				 event->attr.freq ? "freq" : "period",
				 (u64)event->attr.sample_period);
		else
			log_info("%s", event->name);
	}
}

void control_finish(struct control *control, const struct control_command *command,
		    const struct event_list *events)
{
	if (!command->from_channel)
		return;
	if (command->verb == CONTROL_ENABLE || command->verb == CONTROL_DISABLE)
		tell_turn(command, events);
	else if (command->verb == CONTROL_EVLIST)
		list_events(command, events);
	send_ack(control);
}
