#include "util/view/wall/processes.h"

#include "util/base/text.h"
#include "util/view/json.h"
#include "util/view/time_text.h"
#include "util/wall/process_rows.h"

#define BAR_COLUMNS 24
#define NAME_COLUMNS 48
#define MAX_INDENT 12
/* Unless everything is asked for. */
#define TEXT_STEPS 10
#define TEXT_BLOCKERS 3

static double percent_of_wall(const struct processes *processes, u64 length_ns)
{
	return processes->wall_ns ? 100.0 * (double)length_ns / (double)processes->wall_ns : 0;
}

static void print_length(struct output *out, u64 length_ns, int width)
{
	output_fixed(out, (length_ns + NSEC_PER_MSEC / 2) / NSEC_PER_MSEC, 3, width);
}

/* Each operand once, without its folders. */
static void print_operands(struct output *out, const char *arguments, bool only_files)
{
	CLEANUP(strings_deinit) struct strings seen = {};
	AUTO_FREE char *words = xstrdup(arguments);

	output_str(out, " …");
	for (char *rest = words, *word; (word = strsep(&rest, " "));) {
		const char *name = basename(word);
		size_t count = seen.all.count;

		if (*word != '-' && *name && *name != '.' && (!only_files || strchr(name, '.')) &&
		    strings_intern(&seen, name) == count)
			output_printf(out, " %s", name);
	}
}

/* What does not fit loses its options, then the words that do not look like files, then its end. */
static void print_name(struct output *out, const struct identity *identity)
{
	if (!identity->cmdline) {
		output_str(out, identity->comm);
		return;
	}

	CLEANUP(output_deinit) struct output line = output_for_memory();
	const char *arguments = strchrnul(identity->cmdline, ' ');
	AUTO_FREE char *program =
		xasprintf("%.*s", (int)(arguments - identity->cmdline), identity->cmdline);

	output_printf(&line, "%s%s", basename(program), arguments);
	for (int only_files = 0; only_files <= (strchr(arguments, '.') != NULL); only_files++) {
		if (!*arguments || text_width(output_string(&line)) <= NAME_COLUMNS)
			break;
		output_clear(&line);
		output_str(&line, basename(program));
		print_operands(&line, arguments, only_files);
	}

	size_t fitting = text_fit(output_string(&line), NAME_COLUMNS);

	output_bytes(out, line.start, fitting);
	output_str(out, fitting < output_size(&line) ? "…" : "");
}

static void print_summary(struct output *out, const struct processes *processes)
{
	static const char *const labels[CONCURRENCIES] = { "no task", "one task", "several" };

	output_str(out, "# ");
	print_length(out, processes->wall_ns, 0);
	output_str(out, " s of wall time and ");
	print_length(out, processes->cpu_ns, 0);
	output_str(out, " s of CPU time. Times are in seconds since ");
	output_seconds(out, processes->origin_ns, 0);
	output_str(out, ".\n# Running or waiting for a CPU:");
	for (int i = 0; i < CONCURRENCIES; i++)
		output_printf(out, "%s %s %.1f%%", i ? "," : "", labels[i],
			      percent_of_wall(processes, processes->concurrency_ns[i]));
	output_char(out, '\n');
}

static void print_task(struct output *out, const struct identity *identity)
{
	print_name(out, identity);
	output_printf(out, " (%d", identity->pid);
	if (identity->tid != identity->pid)
		output_printf(out, ", thread %d%s%s", identity->tid, identity->cmdline ? " " : "",
			      identity->cmdline ? identity->comm : "");
}

/* Whether a blocked process is more than a bystander. If none ran, the first always is. */
static bool is_involved(const struct processes *processes, const struct serial_step *step, u32 rank)
{
	const struct blocker *blocker = &step->blockers[rank];

	if (rank >= MIN(step->blocker_count, MAX_BLOCKERS))
		return false;
	if (!rank && !step->identity)
		return true;
	return !process_is_resident(&processes->all.items[blocker->process]) &&
	       (!step->identity || blocker->blocked_ns >= interval_length(step->time) / 10);
}

static void print_blockers(struct output *out, const struct processes *processes,
			   const struct serial_step *step)
{
	u32 named = 0;

	for (; named < TEXT_BLOCKERS && is_involved(processes, step, named); named++) {
		const struct blocker *blocker = &step->blockers[named];

		output_str(out, named ? ", " : step->identity ? "; blocked: " : "");
		print_task(out, blocker->identity);
		if (blocker->wait != WAIT_UNKNOWN)
			output_printf(out, ", %s", state_name(blocker->wait));
		output_char(out, ')');
	}
	if (named < step->blocker_count && !step->identity)
		output_printf(out, " and %u more", step->blocker_count - named);
	if (!named && !step->identity)
		output_char(out, '-');
}

static void print_step(struct output *out, const struct processes *processes,
		       const struct serial_step *step)
{
	print_length(out, step->time.start_ns - processes->origin_ns, 9);
	print_length(out, interval_length(step->time), 9);
	output_printf(out, " %6.1f%%  %-4s  ",
		      percent_of_wall(processes, interval_length(step->time)),
		      step->identity ? "one" : "none");
	if (step->identity) {
		print_task(out, step->identity);
		output_char(out, ')');
	}
	print_blockers(out, processes, step);
	output_char(out, '\n');
}

/* Marks each column that an interval touches, or if it is only a part, those that it half fills. */
static void paint(char *bar, const struct processes *processes, struct interval time, char mark)
{
	double scale = BAR_COLUMNS / (double)interval_length(processes->time);
	double from = (double)(time.start_ns - processes->time.start_ns) * scale;
	double to = (double)(time.end_ns - processes->time.start_ns) * scale;

	for (int i = 0; i < BAR_COLUMNS; i++)
		if (MIN(to, i + 1) - MAX(from, i) > (mark == '-' ? 0 : 0.5))
			bar[i] = mark;
}

static void print_bar(struct output *out, const struct processes *processes,
		      const struct process_row *row)
{
	char bar[BAR_COLUMNS];

	memset(bar, ' ', sizeof(bar));
	paint(bar, processes, row->sum.time, '-');
	vec_for_each(step, &processes->steps) {
		if (row->count > 1)
			break;
		if (step->process == row->first)
			paint(bar, processes, step->time, '#');
		for (u32 i = 0; !step->identity && is_involved(processes, step, i); i++)
			if (step->blockers[i].process == row->first)
				paint(bar, processes, interval_overlap(step->time, row->sum.time),
				      '.');
	}
	output_str(out, "  |");
	output_bytes(out, bar, sizeof(bar));
	output_str(out, "|  ");
}

static void print_row_name(struct output *out, const struct process_row *row)
{
	const struct process *process = &row->sum;

	output_repeat(out, ' ', 2L * MIN(process->depth, MAX_INDENT));
	if (process->depth > MAX_INDENT)
		output_printf(out, "[%u] ", process->depth);
	if (row->count > 1) {
		output_printf(out, "%u x %s", row->count,
			      row->is_mixed ? "others" : process->identity->comm);
	} else {
		for (u32 i = 0; i < process->earlier_count; i++)
			output_printf(out, "%s -> ", process->earlier[i]->comm);
		print_name(out, process->identity);
	}
	if (row->hidden)
		output_printf(out, " (+%u below)", row->hidden);
}

static void print_row(struct output *out, const struct processes *processes,
		      const struct process_row *row)
{
	const struct process *process = &row->sum;

	if (row->count > 1)
		output_padded(out, "-", 9);
	else
		output_s64(out, process->identity->pid, 9);
	print_length(out, process->time.start_ns - processes->origin_ns, 9);
	output_char(out, process->started_before ? '<' : ' ');
	print_length(out, process->time.end_ns - processes->origin_ns, 8);
	output_char(out, process->ended_after ? '>' : ' ');

	const u64 lengths[] = { process->wall_ns, process->cpu_ns, process->total_cpu_ns,
				process->alone_ns };

	for (size_t i = 0; i < ARRAY_SIZE(lengths); i++) {
		output_char(out, ' ');
		print_length(out, lengths[i], 7);
	}
	print_bar(out, processes, row);
	print_row_name(out, row);
	output_char(out, '\n');
}

static void print_text(struct output *out, const struct processes *processes,
		       const struct processes_options *options)
{
	AUTO_VEC process_row_list rows = process_rows_make(processes, options->min_percent);
	size_t listed = 0;

	if (!options->quiet)
		print_summary(out, processes);
	vec_for_each(step, &processes->steps) {
		if (percent_of_wall(processes, interval_length(step->time)) <
			    options->min_percent ||
		    (listed == TEXT_STEPS && options->min_percent >= PROCESSES_MIN_PERCENT))
			break;
		if (!listed++ && !options->quiet)
			output_str(out,
				   "#\n# The longest serial stretches\n"
				   "#   Start   Length   Share  Ran   Who ran, or was blocked\n");
		print_step(out, processes, step);
	}
	output_str(out, listed ? "\n" : "");
	if (!options->quiet)
		output_printf(
			out,
			"# Processes: - alive, # the only one running, . blocked while none ran\n"
			"#     Pid    Start      End     Wall     CPU   Total   Alone  %-*s  "
			"Command\n",
			BAR_COLUMNS + 2, "Timeline");
	vec_for_each(row, &rows)
		print_row(out, processes, row);
}

static json_object *describe_task(const struct identity *identity)
{
	json_object *task = xcheck(json_object_new_object());

	json_set(task, "pid", json_object_new_int(identity->pid));
	json_set_string(task, "comm", identity->comm);
	if (identity->cmdline)
		json_set_string(task, "cmdline", identity->cmdline);
	return task;
}

static void describe_time(json_object *object, const struct processes *processes,
			  struct interval time)
{
	json_set_u64(object, "start_ns", time.start_ns - processes->origin_ns);
	json_set_u64(object, "end_ns", time.end_ns - processes->origin_ns);
}

static json_object *describe_step(const struct processes *processes, const struct serial_step *step)
{
	json_object *object = xcheck(json_object_new_object());

	describe_time(object, processes, step->time);
	json_set_u64(object, "length_ns", interval_length(step->time));
	json_set_u64(object, "interrupted_ns", interval_length(step->time) - step->net_ns);
	json_set_u64(object, "running", step->identity != NULL);
	if (step->identity) {
		json_object *task = json_set(object, "task", describe_task(step->identity));

		json_set(task, "tid", json_object_new_int(step->identity->tid));
		json_set_u64(task, "process", step->process);
	}
	json_set_u64(object, "blocked_count", step->blocker_count);

	json_object *blockers = json_set(object, "blocked", json_object_new_array());

	for (u32 i = 0; i < MIN(step->blocker_count, MAX_BLOCKERS); i++) {
		const struct blocker *blocker = &step->blockers[i];
		json_object *task = json_append(blockers, describe_task(blocker->identity));

		json_set_u64(task, "process", blocker->process);
		json_set_u64(task, "blocked_ns", blocker->blocked_ns);
		if (blocker->wait != WAIT_UNKNOWN)
			json_set_string(task, "wait", state_name(blocker->wait));
	}
	return object;
}

static json_object *describe_process(const struct processes *processes,
				     const struct process *process)
{
	json_object *object = describe_task(process->identity);

	if (process->parent_pid != -1)
		json_set(object, "ppid", json_object_new_int(process->parent_pid));
	if (process->parent != NO_ID)
		json_set_u64(object, "parent", process->parent);
	json_set_u64(object, "depth", process->depth);
	describe_time(object, processes, process->time);
	if (process->started_before)
		json_set(object, "started_before", json_object_new_boolean(true));
	if (process->ended_after)
		json_set(object, "ended_after", json_object_new_boolean(true));
	json_set_u64(object, "wall_ns", process->wall_ns);
	json_set_u64(object, "cpu_ns", process->cpu_ns);
	json_set_u64(object, "total_cpu_ns", process->total_cpu_ns);
	json_set_u64(object, "alone_ns", process->alone_ns);
	if (!process->earlier_count)
		return object;

	json_object *earlier = json_set(object, "earlier", json_object_new_array());

	for (u32 i = 0; i < process->earlier_count; i++)
		json_append(earlier, describe_task(process->earlier[i]));
	return object;
}

static void print_json(struct output *out, const struct processes *processes)
{
	static const char *const keys[CONCURRENCIES] = { "none_ns", "one_ns", "several_ns" };
	json_object *document = xcheck(json_object_new_object());

	json_set_u64(document, "origin_ns", processes->origin_ns);
	json_set_u64(document, "wall_ns", processes->wall_ns);
	json_set_u64(document, "cpu_ns", processes->cpu_ns);
	for (int i = 0; i < CONCURRENCIES; i++)
		json_set_u64(document, keys[i], processes->concurrency_ns[i]);

	json_object *steps = json_set(document, "stretches", json_object_new_array());
	json_object *all = json_set(document, "processes", json_object_new_array());

	vec_for_each(step, &processes->steps)
		json_append(steps, describe_step(processes, step));
	vec_for_each(process, &processes->all)
		json_append(all, describe_process(processes, process));
	json_print(out, document);
}

void processes_print(struct output *out, const struct processes *processes,
		     const struct processes_options *options)
{
	if (options->json)
		print_json(out, processes);
	else
		print_text(out, processes, options);
}
