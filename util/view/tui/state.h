/*
 * What the files of the UI share. A key only changes what is wanted, and the screen is drawn from
 * what is there. Whatever is missing is made by one job at a time, on a thread of its own. Parts
 * are exchanged and freed only between jobs, so nothing needs a lock.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "util/view/tui/sheet.h"
#include "util/view/tui/terminal.h"
#include "util/view/tui/tui.h"

/* The title and the quality come before a page's lines, and the status after them. */
#define PAGE_TOP 2

struct tui;

struct binding {
	int keys[3];
	const char *label;
	const char *help;
	void (*act)(struct tui *tui, int key);
};

struct page {
	const char *name;
	/* For the status line. */
	const char *hint;
	/* Ends with {}. */
	const struct binding *bindings;
	/* Moves the cursor, for the keys that nothing binds. */
	void (*move)(struct tui *tui, int key);
	void (*draw)(struct tui *tui);
};

extern const struct page table_page, flame_page, annotation_page, text_page;

/* A cursor in a list that is larger than the screen. */
struct viewport {
	size_t at;
	size_t top;
	int shift;
};

/* A function, in terms that hold in any profile of the same recording. */
struct function_name {
	const struct object *object;
	u64 addr;
	char *text;
};

/* What to make, and then what was made. */
struct parts {
	struct snapshot *snapshot;
	struct sheet *sheet;
	struct arrangement arrangement;
	row_list rows;
	VEC(struct branches) branches;
	struct flame *flame;
	struct annotation *annotation;
};

struct request {
	bool snapshot;
	bool frozen;
	bool zero;
	bool sheet;
	bool rows;
	bool flame;
	bool inverted;
	struct scope scope;
	struct arrangement arrangement;
	/* The ids of the rows whose branches are wanted. */
	VEC(u64) open_rows;
	/* Its text is NULL unless an annotation is wanted. */
	struct function_name function;
	struct annotation_options annotation;
};

struct job {
	bool running;
	atomic_bool done;
	pthread_t thread;
	struct request request;
	struct parts made;
	/* Why there is no annotation. */
	struct error *error;
	/* The recordings once more, with addresses, once an annotation has needed them. */
	struct input addresses;
};

struct outline_line {
	u64 id;
	u32 row;
	/* A row's own line has no tree. */
	const call_tree *tree;
	u32 node;
	u32 parent;
	u32 depth;
	/* For the first line of a tree. */
	u8 direction;
	bool is_heading;
	/* '+', '-' or ' '. */
	char mark;
};

/* The rows with the branches that are open, as lines. */
struct outline {
	VEC(struct outline_line) lines;
	struct viewport view;
	/* The lines that have been opened or closed, and which; the others follow `all_open`. */
	INTERN(u64) folded;
	VEC(bool) is_open;
	bool all_open;
	bool hide_headings;
	bool show_objects;
};

struct box {
	u32 node;
	int x;
	int width;
};

struct flame_view {
	bool inverted;
	u32 zoomed;
	u32 selected;
	/* Of depths. */
	struct viewport view;
	/* Those that are at least a column wide, in the order of their nodes. */
	VEC(struct box) boxes;
};

struct annotation_view {
	struct function_name function;
	struct annotation_options options;
	/* The annotation on hand is not of this function with these options. */
	bool is_stale;
	struct viewport view;
	bool hide_arrows;
	bool show_samples;
	char search[TUI_TEXT_SIZE];
	const struct page *opened_from;
};

struct text_view {
	char *text;
	struct viewport view;
	size_t line_count;
	const struct page *opened_from;
};

struct tui {
	const struct tui_options *options;
	struct terminal terminal;
	const struct page *page;
	bool leaving;

	/* What is wanted, what is there, and what is under way. */
	struct scope scope;
	struct arrangement arrangement;
	struct parts shown;
	struct job job;

	/* Percentages are of the scope, and not of all samples. */
	bool relative;
	bool frozen;
	bool zero;
	u64 refresh_due_ns;
	/* The text of TUI_TEXT_SIZE bytes that is being typed, or NULL. */
	char *typing;
	/* For the status line, until the next key. */
	char *notice;

	struct outline outline;
	struct flame_view flame;
	struct annotation_view annotation;
	struct text_view text;
};

/* In tui.c. */
PRINTF_LIKE(2, 3) void tui_notice(struct tui *tui, const char *format, ...);
void tui_start_typing(struct tui *tui, char *text);
void tui_leave(struct tui *tui, int key);
/* A pen at the start of one of the page's lines. */
struct pen tui_pen(const struct tui *tui, size_t line);
/* How many lines the page has, below `used` others. At least 1. */
size_t tui_room(const struct tui *tui, int used);
/* What 100% is. */
struct weight tui_total(const struct tui *tui);
/* In a colour that shows how large it is. */
void pen_percent(struct pen *pen, u64 part, u64 total, int width);
void viewport_move(struct viewport *view, int key, size_t count, size_t room);
/* Keeps the cursor in the list and on the screen. */
void viewport_fit(struct viewport *view, size_t count, size_t room);

/* In job.c. Takes in what a job has made, and starts one for whatever is missing. */
void job_advance(struct tui *tui);
/* Waits for the job, and frees all parts. */
void job_finish(struct tui *tui);

/* In outline.c. Makes the lines anew, and keeps the cursor on the same one if it can. */
void outline_rebuild(struct tui *tui);
void outline_set_open(struct outline *outline, u64 id, bool open);
void outline_reset(struct outline *outline, bool all_open);
const struct branches *find_branches(const struct parts *parts, u32 row);

/* In flame.c. Finds the boxes that were zoomed and selected in `old`, which may be NULL. */
void flame_view_follow(struct flame_view *view, const struct flame *old, const struct flame *now);

/* In annotate.c. */
void annotation_open(struct tui *tui, const struct frame *frame);

/* In text.c. */
void text_open_help(struct tui *tui, const struct binding *common);
void text_open_messages(struct tui *tui, int key);
void text_open_header(struct tui *tui, int key);
