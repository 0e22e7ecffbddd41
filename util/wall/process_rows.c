#include "util/wall/process_rows.h"

/* At a limit of 1%. Any number of processes can be alive for that long side by side. */
#define MAX_OWN_ROWS 40
/* Under one parent. The lighter names share a row. */
#define MAX_FOLDED_NAMES 4

struct fold_key {
	/* The parent's index plus 1. */
	u64 parent;
	/* NULL for the row of mixed names. */
	const char *comm;
};

struct fold {
	u64 weight;
	bool is_mixed;
	u32 row_plus_1;
};

struct folder {
	const struct processes *processes;
	/* By process. No child weighs more than its parent. */
	u64 *weights;
	bool *has_own_row;
	INTERN(struct fold_key) keys;
	VEC(struct fold) folds;
};

/* Merely being there throughout counts for nothing. */
static void weigh(struct folder *folder)
{
	const struct processes *processes = folder->processes;
	u64 *weights = folder->weights;

	vec_for_each(step, &processes->steps) {
		const struct blocker *first = step->blockers;

		if (!step->identity && step->blocker_count)
			weights[first->process] += first->blocked_ns;
	}
	for (size_t i = processes->all.count; i--;) {
		const struct process *process = &processes->all.items[i];
		u64 wall_ns = process_is_resident(process) ? 0 : process->wall_ns;

		weights[i] = MAX(weights[i], MAX(wall_ns, process->total_cpu_ns));
		if (process->parent != NO_ID)
			weights[process->parent] = MAX(weights[process->parent], weights[i]);
	}
}

/* The sort is stable, so a process is chosen only after its parent. */
static void choose_own_rows(struct folder *folder, double min_percent)
{
	double min_ns = (double)folder->processes->wall_ns * min_percent / 100;
	AUTO_VEC VEC(struct sort_item) heavy = {};

	for (size_t i = 0; i < folder->processes->all.count; i++)
		if ((double)folder->weights[i] >= min_ns)
			vec_push(&heavy, { ~folder->weights[i], i });
	sort_by_key(heavy.items, heavy.count);
	for (size_t i = 0; i < heavy.count; i++)
		folder->has_own_row[heavy.items[i].value] =
			(double)i * MIN(min_percent, 1) < MAX_OWN_ROWS;
}

static struct fold *find_fold(struct folder *folder, const struct process *process,
			      const char *comm)
{
	u32 id = intern(&folder->keys, { (u32)(process->parent + 1), comm });

	return vec_at_grown(&folder->folds, id);
}

/* The next process that is not hidden below this one. */
static size_t next_visible(const struct folder *folder, size_t i)
{
	return i + 1 + (folder->has_own_row[i] ? 0 : folder->processes->all.items[i].descendants);
}

static void choose_folds(struct folder *folder)
{
	const struct processes *processes = folder->processes;
	AUTO_FREE u32 *names_under = xcalloc(processes->all.count + 1, sizeof(*names_under));
	AUTO_VEC VEC(struct sort_item) order = {};

	for (size_t i = 0; i < processes->all.count; i = next_visible(folder, i)) {
		const struct process *process = &processes->all.items[i];

		if (!folder->has_own_row[i])
			find_fold(folder, process, process->identity->comm)->weight +=
				folder->weights[i];
	}
	for (size_t id = 0; id < folder->folds.count; id++)
		vec_push(&order, { ~folder->folds.items[id].weight, id });
	sort_by_key(order.items, order.count);
	vec_for_each(item, &order)
		folder->folds.items[item->value].is_mixed =
			++names_under[folder->keys.items[item->value].parent] > MAX_FOLDED_NAMES;
}

static void add_to_row(struct process_row *row, const struct process *process)
{
	struct process *sum = &row->sum;

	row->count++;
	row->is_mixed |= process->identity->comm != sum->identity->comm;
	sum->time.start_ns = MIN(sum->time.start_ns, process->time.start_ns);
	sum->time.end_ns = MAX(sum->time.end_ns, process->time.end_ns);
	sum->started_before |= process->started_before;
	sum->ended_after |= process->ended_after;
	sum->wall_ns += process->wall_ns;
	sum->cpu_ns += process->cpu_ns;
	sum->total_cpu_ns += process->total_cpu_ns;
	sum->alone_ns += process->alone_ns;
}

static void fold_process(struct folder *folder, process_row_list *rows, u32 index)
{
	const struct process *process = &folder->processes->all.items[index];
	struct fold *fold = find_fold(folder, process, process->identity->comm);

	if (fold->is_mixed)
		fold = find_fold(folder, process, NULL);

	bool is_new = !fold->row_plus_1;

	if (is_new)
		fold->row_plus_1 = (u32)rows->count + 1;

	struct process_row *row = vec_at_grown(rows, fold->row_plus_1 - 1);

	if (is_new)
		*row = (struct process_row){ *process, index, .count = 1 };
	else
		add_to_row(row, process);
	row->hidden += process->descendants;
	for (u32 i = 1; i <= process->descendants; i++)
		row->sum.alone_ns += process[i].alone_ns;
}

process_row_list process_rows_make(const struct processes *processes, double min_percent)
{
	AUTO_FREE u64 *weights = xcalloc(processes->all.count + 1, sizeof(*weights));
	AUTO_FREE bool *has_own_row = xcalloc(processes->all.count + 1, sizeof(*has_own_row));
	struct folder folder = { processes, weights, .has_own_row = has_own_row };
	process_row_list rows = {};

	weigh(&folder);
	choose_own_rows(&folder, min_percent);
	choose_folds(&folder);
	for (size_t i = 0; i < processes->all.count; i = next_visible(&folder, i)) {
		if (has_own_row[i])
			vec_push(&rows, { processes->all.items[i], (u32)i, .count = 1 });
		else
			fold_process(&folder, &rows, (u32)i);
	}
	intern_deinit(&folder.keys);
	vec_deinit(&folder.folds);
	return rows;
}
