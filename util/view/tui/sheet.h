/*
 * What the UI shows of a profile: a sheet of rows, and the parts that are made from it on demand.
 * Making any of them may take long. None changes afterwards, so one thread can draw a sheet while
 * another makes more parts from it.
 *
 * Rows and boxes have ids that depend only on their names, and so hold from one sheet to the next.
 */
#pragma once

#include "util/profile/flame_tree.h"
#include "util/view/report/table.h"

#define TUI_TEXT_SIZE 128

/* Which samples a sheet has. It has no padding. */
struct scope {
	/* The short name of the one object, or NULL. */
	const char *object;
	/* The one name of a task, or "". */
	char comm[TUI_TEXT_SIZE];
	/* -1 for all. */
	s32 pid;
	s32 tid;
	u32 channel;
	u16 kernel_only;
	/* Threads take the place of their names. */
	u16 by_thread;
};

/* Which of its rows are shown, and in what order. It has no padding. */
struct arrangement {
	char search[TUI_TEXT_SIZE];
	u32 column;
	u32 reversed;
};

struct sheet_column {
	const char *heading;
	/* NULL for a measure. */
	const struct sort_key *key;
	enum measure measure;
	int width;
};

enum direction {
	CALLERS,
	CALLEES,
	DIRECTION_COUNT,
};

struct branches {
	u32 row;
	call_tree trees[DIRECTION_COUNT];
};

struct flame {
	bool inverted;
	struct flame_names names;
	struct flame_tree tree;
	/* By node. */
	u64 *ids;
};

typedef VEC(u32) row_list;

struct sheet {
	const struct profile *profile;
	const struct report_options *options;
	struct scope scope;
	sort_key_list keys;
	bool *wanted_contexts;
	struct table_basis basis;
	struct table table;
	VEC(struct sheet_column) columns;
	/* By row. */
	u64 *ids;
	/* Of all the event's samples, and of those in the scope. */
	struct weight total;
	struct weight scope_total;
	/* As quality_print writes it. */
	struct output quality;
};

u64 id_of_text(u64 parent_id, const char *text);

struct sheet *sheet_create(const struct profile *profile, const struct report_options *options,
			   const struct scope *scope);
void sheet_destroy(struct sheet *sheet);

/* The text of a key's column. It lasts until `scratch` is next used. */
const char *sheet_text(const struct sheet *sheet, const struct sort_key *key, u32 row,
		       struct output *scratch);
bool sheet_has_key(const struct sheet *sheet, const char *name);
row_list sheet_arrange(const struct sheet *sheet, const struct arrangement *arrangement);

struct branches branches_create(const struct sheet *sheet, u32 row);
void branches_deinit(struct branches *branches);

struct flame *flame_create(const struct sheet *sheet, bool inverted);
void flame_destroy(struct flame *flame);
