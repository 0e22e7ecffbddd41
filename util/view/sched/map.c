#include "util/view/sched/map.h"

#include "util/view/sched/text.h"

/* A mark for the CPU that switched, and a name of up to three characters. */
#define CELL_WIDTH 4
#define LETTERS 26
#define TASK_COLOR "\033[34m"
#define CPU_COLOR "\033[41m"
#define NO_COLOR "\033[m"

struct short_name {
	char text[CELL_WIDTH];
	/* The full name that it was last explained by. */
	const char *comm;
};

struct cell_colors {
	bool of_task;
	bool of_cpu;
};

struct sched_map {
	struct output *out;
	const struct filter *filter;
	const struct map_options *options;
	/* By task. */
	VEC(struct short_name) names;
	u32 name_count;
	INTERN(u32) columns;
	struct output cells;
	/* By column, if any colours were asked for. */
	VEC(struct cell_colors) colors;
};

/* A0 to Z9, then A00 to Zzz, and then those again. */
static void choose_name(struct sched_map *map, struct short_name *name)
{
	static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyz";
	const u32 base = sizeof(digits) - 1;
	u32 round = map->name_count / LETTERS;

	name->text[0] = (char)('A' + map->name_count++ % LETTERS);
	name->text[1] = digits[round < 10 ? round : (round - 10) / base % base];
	if (round >= 10)
		name->text[2] = digits[(round - 10) % base];
}

/* An idle CPU is a dot, and a task that the filter drops a dash. */
static const char *find_name(struct sched_map *map, const struct task_atoms *task, bool *is_new)
{
	*is_new = false;
	if (task_is_idle(task) || !task_is_wanted(task, map->filter))
		return task_is_idle(task) ? "." : "-";

	struct short_name *name = vec_at_grown(&map->names, task->index);

	if (!name->comm)
		choose_name(map, name);
	*is_new = name->comm != task->comm;
	name->comm = task->comm;
	return name->text;
}

static void choose_colors(struct sched_map *map, const struct sched_step *step, size_t column)
{
	const number_set *pids = &map->options->color_pids;

	*vec_at_grown(&map->colors, column) =
		(struct cell_colors){ number_set_has(pids, (u32)step->task->tid) ||
					      number_set_has(pids, (u32)task_pid(step->task)),
				      number_set_has(&map->options->color_cpus, step->cpu) };
}

static void print_colored_cells(const struct sched_map *map)
{
	for (size_t i = 0; i < map->colors.count; i++) {
		struct cell_colors colors = map->colors.items[i];

		output_printf(map->out, "%s%s%.*s%s", colors.of_task ? TASK_COLOR : "",
			      colors.of_cpu ? CPU_COLOR : "", CELL_WIDTH,
			      map->cells.start + i * CELL_WIDTH,
			      colors.of_task || colors.of_cpu ? NO_COLOR : "");
	}
}

static void print_switch(struct sched_map *map, const struct sched_step *step)
{
	size_t known_columns = map->columns.count;
	size_t column = map->options->compact || map->filter->cpus.count
				? intern(&map->columns, step->cpu)
				: step->cpu;
	bool is_new;
	const char *name = find_name(map, step->task, &is_new);

	output_repeat(&map->cells, ' ',
		      (long)((column + 1) * CELL_WIDTH) - (long)output_size(&map->cells));

	char *cell = memset(map->cells.start + column * CELL_WIDTH, ' ', CELL_WIDTH);

	for (size_t i = 0; name[i]; i++)
		cell[1 + i] = name[i];
	if (map->options->color_pids.count || map->options->color_cpus.count)
		choose_colors(map, step, column);
	if (!task_is_wanted(step->task, map->filter) && !task_is_wanted(step->current, map->filter))
		return;
	*cell = '*';
	output_str(map->out, "  ");
	if (map->colors.count)
		print_colored_cells(map);
	else
		output_bytes(map->out, map->cells.start, output_size(&map->cells));
	*cell = ' ';
	output_seconds(map->out, step->time_ns, 14);
	output_str(map->out, " secs ");
	if (is_new) {
		output_printf(map->out, "%s => ", name);
		output_task(map->out, step->task);
	}
	if (map->columns.count > known_columns)
		output_printf(map->out, " (CPU %u)", step->cpu);
	output_char(map->out, '\n');
}

static void map_deinit(struct sched_map *map)
{
	vec_deinit(&map->names);
	vec_deinit(&map->colors);
	intern_deinit(&map->columns);
	output_deinit(&map->cells);
}

struct error *map_print(struct output *out, struct sched *sched, const struct map_options *options)
{
	CLEANUP(map_deinit)
	struct sched_map map = { out, sched->filter, options, .cells = output_for_memory() };

	while (!out->errnum) {
		const struct sched_step *step;

		TRY(sched_next(sched, &step));
		if (!step)
			break;
		if (step->kind == STEP_SWITCH && step->selected)
			print_switch(&map, step);
	}
	return NULL;
}
