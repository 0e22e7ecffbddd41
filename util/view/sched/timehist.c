#include "util/view/sched/timehist.h"

#include "util/base/text.h"
#include "util/unwind/chains.h"
#include "util/view/sched/summary.h"
#include "util/view/sched/text.h"

#define TASK_WIDTH 30
#define TIME_WIDTH 11
#define STATE_WIDTH 6

/* A task's name as the lines show it, for as long as the task keeps its name and process. */
struct label {
	const char *comm;
	s32 pid;
	const char *text;
	u32 length;
	u32 width;
	bool wanted;
};

struct timehist {
	struct output *out;
	struct sched *sched;
	const struct timehist_options *options;
	/* The columns of -V. */
	u32 cpu_count;
	/* By task. */
	VEC(struct label) labels;
	struct arena arena;
	struct sched_summary summary;
	struct chains chains;
};

static void make_label(struct timehist *view, const struct task_atoms *task, struct label *label)
{
	CLEANUP(output_deinit) struct output text = output_for_memory();

	output_task_in_process(&text, task);
	*label = (struct label){ task->comm,
				 task->pid,
				 arena_strdup(&view->arena, output_string(&text)),
				 (u32)output_size(&text),
				 (u32)text_width(text.start),
				 task_is_wanted(task, view->sched->filter) };
}

static ALWAYS_INLINE struct label find_label(struct timehist *view, const struct task_atoms *task)
{
	struct label *label = vec_at_grown(&view->labels, task->index);

	if (UNLIKELY(label->comm != task->comm || label->pid != task->pid))
		make_label(view, task, label);
	return *label;
}

static void print_label(struct output *out, const struct label *label, long width)
{
	output_bytes(out, label->text, label->length);
	output_repeat(out, ' ', width - label->width);
}

static void print_headings(const struct timehist *view)
{
	const struct timehist_options *options = view->options;
	struct output *out = view->out;
	int visual_width = options->cpu_visual ? (int)view->cpu_count + 2 : 0;

	output_str(out, "           time    cpu  ");
	for (u32 cpu = 0; options->cpu_visual && cpu < view->cpu_count; cpu++)
		output_hex(out, cpu % 16, 0);
	output_printf(out, "%stask name                       wait time  sch delay   run time%s\n",
		      options->cpu_visual ? "  " : "", options->state ? "  state" : "");
	output_printf(out, "%*s[tid/pid]                          (msec)     (msec)     (msec)\n",
		      24 + visual_width, "");
	output_str(out, "--------------- ------  ");
	output_repeat(out, '-', visual_width - 2);
	output_printf(out, "%s------------------------------  ---------  ---------  ---------%s\n",
		      options->cpu_visual ? "  " : "", options->state ? "  -----" : "");
}

static void start_line(const struct timehist *view, const struct sched_step *step,
		       const struct label *current, char mark)
{
	struct output *out = view->out;

	output_seconds(out, step->time_ns, 15);
	output_str(out, " [");
	output_zero_padded(out, step->cpu, 4);
	output_str(out, "]  ");
	if (view->options->cpu_visual) {
		output_repeat(out, ' ', step->cpu);
		output_char(out, mark);
		output_repeat(out, ' ', MAX((long)view->cpu_count - step->cpu, 1) + 1);
	}
	print_label(out, current, TASK_WIDTH);
}

/* Every stack of a switch starts in the scheduler, which says nothing about the task. */
static bool is_scheduler(const char *name)
{
	return starts_with(name, "perf_trace_") || starts_with(name, "__traceiter_") ||
	       starts_with(name, "preempt_schedule") || !strcmp(name, "__schedule") ||
	       !strcmp(name, "schedule");
}

static void print_chain(struct timehist *view, const struct record *record)
{
	struct session *session = view->sched->session;
	struct thread *thread = tasks_sampled_thread(&session->tasks, record);
	struct chain chain = chains_read(&view->chains, &session->tasks, thread, record);
	u32 limit = view->options->max_stack;
	struct address_space *space = NULL;
	bool is_return = false;
	u32 shown = 0;

	for (const unaligned_u64 *ip = chain.ips; ip < chain.ips + chain.count && shown < limit;
	     ip++) {
		if (chain_is_marker(*ip)) {
			space = tasks_space(&session->tasks, thread, chain_marker_cpumode(*ip));
			is_return = false;
			continue;
		}

		const struct map *map = address_space_find(space, *ip);
		const struct symbol *symbol =
			!map	    ? NULL
			: is_return ? object_find_caller(map->object, *ip - map->bias)
				    : object_find_symbol(map->object, *ip - map->bias);
		const char *name = symbol ? object_symbol_name(map->object, symbol)
				   : *ip == CHAIN_TRUNCATED ? TRUNCATED_NAME
							    : "[unknown]";

		is_return = true;
		if (!shown && is_scheduler(name))
			continue;
		output_str(view->out, shown++ ? " <- " : "   ");
		output_str(view->out, name);
	}
}

static void print_switch(struct timehist *view, const struct sched_step *step,
			 const struct label *current)
{
	const struct timehist_options *options = view->options;
	const struct work_atom *atom = &step->finished;
	struct output *out = view->out;
	bool ran = atom->state == ATOM_RUNNING;
	bool idle = task_is_idle(step->current);

	start_line(view, step, current, idle ? 'i' : 's');
	output_ms(out, ran && atom->sched_out_ns ? atom->sched_in_ns - atom->sched_out_ns : 0,
		  TIME_WIDTH);
	output_ms(out, atom_delay_ns(atom), TIME_WIDTH);
	output_ms(out, ran ? step->time_ns - atom->sched_in_ns : 0, TIME_WIDTH);
	output_char(out, ' ');
	if (options->state) {
		output_padded(out, idle ? "I" : step->state, STATE_WIDTH);
		output_char(out, ' ');
	}
	if (options->next) {
		struct label next = find_label(view, step->task);

		output_str(out, " next: ");
		print_label(out, &next, TASK_WIDTH - (long)strlen("next: "));
	}
	if (step->record && !idle && choice_or(options->call_graph, true))
		print_chain(view, step->record);
	output_char(out, '\n');
}

static void print_other(struct timehist *view, const struct sched_step *step,
			const struct label *current)
{
	struct label task = find_label(view, step->task);
	bool moved = step->kind == STEP_MIGRATE;

	if (!current->wanted && !task.wanted)
		return;
	start_line(view, step, current, moved ? 'm' : ' ');
	output_repeat(view->out, ' ',
		      3 * TIME_WIDTH + 2 + (view->options->state ? STATE_WIDTH + 1 : 0));
	output_str(view->out, moved ? "migrated: " : "awakened: ");
	print_label(view->out, &task, 0);
	if (moved)
		output_printf(view->out, " cpu %u => %u", step->from_cpu, step->to_cpu);
	output_char(view->out, '\n');
}

static void print_step(struct timehist *view, const struct sched_step *step)
{
	struct label current = find_label(view, step->current);

	if (step->kind == STEP_SWITCH) {
		if (current.wanted && (!view->options->only_idle || task_is_idle(step->current) ||
				       task_is_idle(step->task)))
			print_switch(view, step, &current);
	} else if (step->kind == STEP_MIGRATE ? view->options->migrations
					      : view->options->wakeups && !step->is_repeat) {
		print_other(view, step, &current);
	}
}

static void timehist_deinit(struct timehist *view)
{
	vec_deinit(&view->labels);
	arena_deinit(&view->arena);
	sched_summary_deinit(&view->summary);
	chains_deinit(&view->chains);
}

struct error *timehist_print(struct output *out, struct sched *sched,
			     const struct timehist_options *options)
{
	struct cursor cpus = sched->session->recording->features[FEATURE_NRCPUS];
	u32 cpu_count = cursor_u32(&cpus);
	CLEANUP(timehist_deinit)
	struct timehist view = { out, sched, options, .cpu_count = MIN(cpu_count ?: 1, MAX_CPUS),
				 .summary.of_idle = options->only_idle };
	bool summary = options->summary_only || options->with_summary;

	if (!options->summary_only)
		print_headings(&view);
	while (!out->errnum) {
		const struct sched_step *step;

		TRY(sched_next(sched, &step));
		if (!step)
			break;
		if (summary && step->kind == STEP_SWITCH &&
		    filter_keeps_cpu(sched->filter, step->cpu))
			sched_summary_add(&view.summary, step);
		if (step->selected && !options->summary_only)
			print_step(&view, step);
	}
	if (summary)
		sched_summary_print(out, &view.summary, sched);
	return NULL;
}
