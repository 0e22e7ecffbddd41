#include "util/view/sched/why.h"

#include <inttypes.h>

#include "util/sched/why.h"
#include "util/view/call_graph.h"
#include "util/view/sched/latency.h"
#include "util/view/sched/text.h"

#define DEFAULT_TOP 5
#define SHARES_SHOWN 8
#define BLOCKERS_SHOWN_PER_WAIT 3
#define INTERRUPT_NAME "[interrupt]"

static const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

static void print_waker(struct output *out, const struct task_atoms *task)
{
	if (task)
		output_task(out, task);
	else
		output_str(out, INTERRUPT_NAME);
}

static void print_part(struct output *out, u64 part_ns, u64 total_ns)
{
	output_ms(out, part_ns, 14);
	output_str(out, " ms");
	output_percent(out, part_ns, total_ns, 9);
	output_str(out, "  ");
}

static void print_shares(struct output *out, const share_list *shares, u64 total_ns,
			 const char *unit)
{
	u64 rest_ns = 0;

	vec_for_each(share, shares) {
		if (share - shares->items >= SHARES_SHOWN) {
			rest_ns += share->ns;
			continue;
		}
		print_part(out, share->ns, total_ns);
		print_waker(out, share->task);
		if (unit)
			output_printf(out, ", %" PRIu64 " %s%s", share->count, unit,
				      plural(share->count));
		output_char(out, '\n');
	}
	if (shares->count > SHARES_SHOWN) {
		print_part(out, rest_ns, total_ns);
		output_printf(out, "%zu more\n", shares->count - SHARES_SHOWN);
	}
}

static void print_wait(struct output *out, const struct wait *wait)
{
	const share_list *blockers = &wait->causes.blockers;

	output_ms(out, wait->end_ns - wait->start_ns, 14);
	output_str(out, " ms from ");
	output_seconds(out, wait->start_ns, 0);
	output_printf(out, " for CPU %u, %s", wait->cpu,
		      wait->preempted ? "preempted" : "woken by ");
	if (!wait->preempted)
		print_waker(out, wait->waker);
	for (size_t i = 0; i < MIN(blockers->count, BLOCKERS_SHOWN_PER_WAIT); i++) {
		output_str(out, i ? ", " : "; behind ");
		output_task(out, blockers->items[i].task);
		output_str(out, " (");
		output_ms(out, blockers->items[i].ns, 0);
		output_str(out, " ms)");
	}
	if (blockers->count > BLOCKERS_SHOWN_PER_WAIT)
		output_printf(out, " and %zu more", blockers->count - BLOCKERS_SHOWN_PER_WAIT);
	if (!blockers->count && wait->causes.own_cpu_idle_ns)
		output_str(out, "; the CPU was waking from idle");
	output_char(out, '\n');
}

static void print_explanation(struct output *out, const struct explanation *explanation)
{
	const struct latency_row *row = explanation->row;
	const struct wait_causes *causes = &explanation->causes;
	u64 total_ns = row->delays.total_ns;

	output_task(out, row->task);
	output_str(out, " waited ");
	output_ms(out, total_ns, 0);
	output_printf(out, " ms in %" PRIu64 " wait%s, and ran for ", row->delays.count,
		      plural(row->delays.count));
	output_ms(out, row->runtime_ns, 0);
	output_str(out, " ms\n");
	print_part(out, total_ns - row->preempted_delay_ns, total_ns);
	output_str(out, "after wakeups\n");
	print_part(out, row->preempted_delay_ns, total_ns);
	output_str(out, "after preemptions\n");
	print_part(out, causes->other_cpu_idle_ns, total_ns);
	output_str(out, "while another CPU was idle\n  Its CPU was held by\n");
	print_shares(out, &causes->blockers, total_ns, NULL);
	if (causes->own_cpu_idle_ns) {
		print_part(out, causes->own_cpu_idle_ns, total_ns);
		output_str(out, "no task: it was waking from idle\n");
	}
	output_str(out, explanation->wakers.count ? "  It waited after being woken by\n" : "");
	print_shares(out, &explanation->wakers, total_ns, "time");
	output_str(out, "  Its longest waits\n");
	vec_for_each(wait, &explanation->longest)
		print_wait(out, wait);
	output_char(out, '\n');
}

static json_object *task_json(const struct task_atoms *task)
{
	json_object *entry = xcheck(json_object_new_object());

	json_set_string(entry, "comm", task ? task->comm : INTERRUPT_NAME);
	json_set(entry, "tid", json_object_new_int(task ? task->tid : 0));
	return entry;
}

static void set_shares(json_object *object, const char *key, const share_list *shares)
{
	json_object *list = json_set(object, key, json_object_new_array());

	vec_for_each(share, shares) {
		json_object *entry = json_append(list, task_json(share->task));

		json_set_u64(entry, "ns", share->ns);
		if (share->count)
			json_set_u64(entry, "count", share->count);
	}
}

static void set_causes(json_object *object, const struct wait_causes *causes)
{
	set_shares(object, "blockers", &causes->blockers);
	json_set_u64(object, "own_cpu_idle_ns", causes->own_cpu_idle_ns);
	json_set_u64(object, "other_cpu_idle_ns", causes->other_cpu_idle_ns);
}

static json_object *explanation_json(const struct explanation *explanation)
{
	json_object *object = latency_row_json(explanation->row, true);

	set_causes(object, &explanation->causes);
	set_shares(object, "wakers", &explanation->wakers);

	json_object *longest = json_set(object, "longest_waits", json_object_new_array());

	vec_for_each(wait, &explanation->longest) {
		json_object *entry = json_append(longest, json_object_new_object());

		json_set_u64(entry, "start_ns", wait->start_ns);
		json_set_u64(entry, "delay_ns", wait->end_ns - wait->start_ns);
		json_set_u64(entry, "cpu", wait->cpu);
		json_set_string(entry, "after", wait->preempted ? "preemption" : "wakeup");
		if (!wait->preempted)
			json_set(entry, "waker", task_json(wait->waker));
		set_causes(entry, &wait->causes);
	}
	return object;
}

static void print_json(struct output *out, const struct why *why, u64 gaps)
{
	json_object *document = xcheck(json_object_new_object());
	json_object *tasks = json_set(document, "tasks", json_object_new_array());

	vec_for_each(explanation, &why->explanations)
		json_append(tasks, explanation_json(explanation));
	json_set_u64(document, "gaps", gaps);
	json_print(out, document);
}

struct error *why_print(struct output *out, struct sched *sched, const struct why_options *options)
{
	const struct filter *filter = sched->filter;
	bool named = filter->tids.count || filter->pids.count || filter->comms.count;
	CLEANUP(why_deinit) struct why why = {};

	TRY(why_read(&why, sched, options->top ?: named ? SIZE_MAX : DEFAULT_TOP));
	if (options->json) {
		print_json(out, &why, sched->gaps);
		return NULL;
	}
	vec_for_each(explanation, &why.explanations)
		print_explanation(out, explanation);
	if (!why.explanations.count)
		output_printf(out, "No %stask waited for a CPU.\n", named ? "such " : "");
	return NULL;
}
