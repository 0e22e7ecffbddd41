#include "util/wall/thread_times.h"

#include "util/base/text.h"
#include "util/view/wall/wait_text.h"

#define MAX_LISTED 20
#define SHARE_WIDTH 11

/* The first five always have a column, and the others if any thread was in them. */
#define USUAL_COLUMNS 5
static const struct {
	u32 state;
	const char *heading;
	const char *key;
} columns[STATE_COUNT] = {
	{ STATE_RUNNING, "Running", "running_ns" }, { WAIT_CPU, "CPU wait", "cpu_wait_ns" },
	{ WAIT_LOCK, "Lock", "lock_ns" },	    { WAIT_IO, "I/O", "io_ns" },
	{ WAIT_SLEEP, "Sleep", "sleep_ns" },	    { WAIT_CONDITION, "Condition", "condition_ns" },
	{ WAIT_POLL, "Poll", "poll_ns" },	    { WAIT_JOIN, "Join", "join_ns" },
	{ WAIT_OTHER, "Blocked", "blocked_ns" },
};

static bool has_column(const struct thread_time *sum, size_t column)
{
	return column < USUAL_COLUMNS || sum->state_ns[columns[column].state];
}

static void add_time(struct thread_time *sum, const struct thread_time *time)
{
	sum->total_ns += time->total_ns;
	for (u32 state = 0; state < STATE_COUNT; state++)
		sum->state_ns[state] += time->state_ns[state];
}

static void print_shares(struct output *out, const struct thread_time *time,
			 const struct thread_time *sum)
{
	output_char(out, '#');
	output_ms(out, time->total_ns, 13);
	for (size_t i = 0; i < STATE_COUNT; i++)
		if (has_column(sum, i))
			output_percent(out, time->state_ns[columns[i].state], time->total_ns,
				       SHARE_WIDTH);
}

void thread_times_print(struct output *out, const struct profile *profile)
{
	AUTO_VEC thread_time_list times = thread_times(profile);
	const struct channel *channel = profile->channels.all.items;
	struct thread_time sum = {};
	struct thread_time rest = {};

	vec_for_each(time, &times)
		add_time(&sum, time);
	output_str(out, "#\n#    Wall (ms)");
	for (size_t i = 0; i < STATE_COUNT; i++)
		if (has_column(&sum, i))
			output_padded(out, columns[i].heading, SHARE_WIDTH);
	output_str(out, "  Thread\n");
	vec_for_each(time, &times) {
		if (time - times.items >= MAX_LISTED) {
			add_time(&rest, time);
			continue;
		}
		print_shares(out, time, &sum);
		output_printf(out, "  %s:%d\n", time->identity->comm, time->identity->tid);
	}
	if (rest.total_ns) {
		print_shares(out, &rest, &sum);
		output_printf(out, "  %zu more; --json lists all\n", times.count - MAX_LISTED);
	}
	if (times.count > 1) {
		print_shares(out, &sum, &sum);
		output_str(out, "  all\n");
	}
	output_idle(out, channel->idle_threads, channel->idle_ns);
}

void thread_times_print_json(struct output *out, const struct profile *profile)
{
	AUTO_VEC thread_time_list times = thread_times(profile);

	json_member_u64(out, "idle_threads", profile->channels.all.items->idle_threads);
	json_member_u64(out, "idle_ns", profile->channels.all.items->idle_ns);
	output_str(out, ",\"threads\":[");
	vec_for_each(time, &times) {
		output_printf(out, "%s\n{\"pid\":%d,\"tid\":%d", time == times.items ? "" : ",",
			      time->identity->pid, time->identity->tid);
		json_member_string(out, "comm", time->identity->comm);
		json_member_u64(out, "wall_ns", time->total_ns);
		for (size_t i = 0; i < STATE_COUNT; i++)
			json_member_u64(out, columns[i].key, time->state_ns[columns[i].state]);
		output_char(out, '}');
	}
	output_char(out, ']');
}
