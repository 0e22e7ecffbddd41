#include <inttypes.h>

#include "util/view/wall/wait_text.h"

/* Text lists only the longest of a group's repeats. */
#define LISTED_REPEATS 5

static const struct identity *stall_identity(const struct stalls *stalls, const struct stall *stall)
{
	return &stalls->profile->session->tasks.identities.items[stall->identity];
}

static void print_comments(struct output *out, const struct stalls *stalls)
{
	output_printf(out, "# %zu stall%s longer than ", stalls->all.count,
		      stalls->all.count == 1 ? "" : "s");
	output_ms(out, stalls->limit_ns, 0);
	output_str(out, " ms\n");
	output_idle(out, stalls->idle.count, stalls->idle.total_ns);
	if (stalls->all.count)
		output_str(
			out,
			"#\n# Length (ms)     Start (s)      Timestamp  Kind             Thread\n");
}

static void print_group(struct output *out, const struct stalls *stalls,
			const struct stall_group *group, const struct report_options *options)
{
	for (size_t i = 0; i < MIN(group->count, LISTED_REPEATS); i++) {
		const struct stall *stall = &group->stalls[i];
		const struct identity *identity = stall_identity(stalls, stall);

		output_ms(out, stall->end_ns - stall->start_ns, 13);
		output_seconds(out, stall->start_ns - MIN(stalls->first_ns, stall->start_ns), 14);
		output_char(out, ' ');
		output_seconds(out, stall->start_ns, 14);
		output_printf(out, "  %-15s  %s:%d\n", state_name(stall->state), identity->comm,
			      identity->tid);
	}
	if (group->count > 1) {
		output_ms(out, group->total_ns, 13);
		output_printf(out, " in all, %zu times%s\n", group->count,
			      group->count > LISTED_REPEATS ? "; --json lists each" : "");
	}
	if (options->graph.style != GRAPH_NONE)
		output_stack(out, stalls->profile, group->stalls->node, options);
	output_char(out, '\n');
}

static void print_json_group(struct output *out, const struct stalls *stalls,
			     const struct stall_group *group, const struct report_options *options)
{
	output_printf(out, "\n{\"kind\":\"%s\"", state_name(group->stalls->state));
	json_member_string(out, "comm", stall_identity(stalls, group->stalls)->comm);
	json_member_u64(out, "count", group->count);
	json_member_u64(out, "total_ns", group->total_ns);
	if (options->graph.style != GRAPH_NONE)
		json_member_stack(out, stalls->profile, group->stalls->node);
	output_str(out, ",\"stalls\":[");
	for (const struct stall *stall = group->stalls; stall < group->stalls + group->count;
	     stall++) {
		output_str(out, stall == group->stalls ? "{\"pid\":" : ",{\"pid\":");
		output_s64(out, stall_identity(stalls, stall)->pid, 0);
		json_member_u64(out, "tid", (u32)stall_identity(stalls, stall)->tid);
		json_member_u64(out, "start_ns", stall->start_ns);
		json_member_u64(out, "length_ns", stall->end_ns - stall->start_ns);
		output_char(out, '}');
	}
	output_str(out, "]}");
}

void stalls_print(struct output *out, const struct stalls *stalls,
		  const struct report_options *options)
{
	const char *separator = "";
	u64 total_ns = 0;

	if (options->json)
		output_printf(out,
			      "{\"limit_ns\":%" PRIu64 ",\"first_ns\":%" PRIu64
			      ",\"idle_threads\":%" PRIu64 ",\"groups\":[",
			      stalls->limit_ns, stalls->first_ns, stalls->idle.count);
	else if (!options->quiet)
		print_comments(out, stalls);
	vec_for_each(group, &stalls->groups)
		total_ns += group->total_ns;
	vec_for_each(group, &stalls->groups) {
		if (100.0 * (double)group->total_ns < options->table.min_percent * (double)total_ns)
			continue;
		output_str(out, separator);
		(options->json ? print_json_group : print_group)(out, stalls, group, options);
		separator = options->json ? "," : "";
	}
	output_str(out, options->json ? "]}\n" : "");
}
