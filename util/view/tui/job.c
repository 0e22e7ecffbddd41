/* Makes, beside the keyboard, the parts that the UI wants and does not have. */
#include <sys/stat.h>

#include "util/base/clock.h"
#include "util/view/tui/state.h"

static void annotation_destroy(struct annotation *annotation)
{
	if (annotation)
		annotation_deinit(annotation);
	free(annotation);
}

static void drop_branches(struct parts *parts)
{
	vec_for_each(branches, &parts->branches)
		branches_deinit(branches);
	vec_deinit(&parts->branches);
}

static void parts_deinit(struct parts *parts)
{
	annotation_destroy(parts->annotation);
	flame_destroy(parts->flame);
	drop_branches(parts);
	vec_deinit(&parts->rows);
	sheet_destroy(parts->sheet);
	snapshot_destroy(parts->snapshot);
}

static struct error *read_addresses(struct input *addresses, const struct input *first)
{
	struct stat status;

	for (size_t i = 0; i < first->sessions.count; i++) {
		/* Merging closes sessions, but then each has a path. */
		const struct recording *recording = first->sessions.items[i].recording;
		const char *name = recording ? recording->name : first->options->paths.items[i];

		if (stat(name, &status) || !S_ISREG(status.st_mode))
			return error_new("%s cannot be read a second time", name);
	}

	struct error *error = input_read(
		addresses, first->options,
		(struct profile_options){ .detail = ANNOTATION_DETAIL,
					  .split_hybrid = first->profile.options.split_hybrid });

	if (error) {
		input_close(addresses);
		*addresses = (struct input){};
	}
	return error;
}

static struct error *find_addresses(struct tui *tui, const struct profile **profile)
{
	const struct snapshot *snapshot = tui->job.made.snapshot ?: tui->shown.snapshot;
	struct input *again = &tui->job.addresses;

	*profile = snapshot ? &snapshot->addresses : &tui->options->input->profile;
	if ((*profile)->options.detail & DETAIL_ADDRESS)
		return NULL;
	*profile = &again->profile;
	return again->options ? NULL : read_addresses(again, tui->options->input);
}

static bool is_function(const struct frame *frame, const struct function_name *function)
{
	return frame->name && !frame->is_inlined && frame->addr == function->addr &&
	       !strcmp(frame->name, function->text) &&
	       !strcmp(frame->object->long_name, function->object->long_name);
}

static struct error *make_annotation(struct tui *tui)
{
	const struct request *request = &tui->job.request;
	const struct profile *profile;

	TRY(find_addresses(tui, &profile));
	for (u32 id = 0; id < profile->frames.count; id++) {
		if (!is_function(&profile->frames.items[id], &request->function))
			continue;
		tui->job.made.annotation = xcalloc(1, sizeof(struct annotation));
		return annotation_init(tui->job.made.annotation, profile, id,
				       request->scope.channel, &request->annotation);
	}
	return error_new("no sample fell in %s itself", request->function.text);
}

static void make_parts(struct tui *tui)
{
	const struct request *request = &tui->job.request;
	struct parts *made = &tui->job.made;
	const struct snapshot *snapshot = made->snapshot ?: tui->shown.snapshot;

	if (request->sheet)
		made->sheet =
			sheet_create(snapshot ? &snapshot->profile : &tui->options->input->profile,
				     tui->options->report, &request->scope);

	const struct sheet *sheet = made->sheet ?: tui->shown.sheet;

	if (request->rows)
		made->rows = sheet_arrange(sheet, &request->arrangement);
	vec_for_each(id, &request->open_rows)
		for (u32 row = 0; row < sheet->table.rows.count; row++)
			if (sheet->ids[row] == *id)
				vec_push(&made->branches, branches_create(sheet, row));
	if (request->flame)
		made->flame = flame_create(sheet, request->inverted);
	if (request->function.text)
		tui->job.error = make_annotation(tui);
}

static void *run_job(void *context)
{
	struct tui *tui = context;
	struct job *job = &tui->job;
	struct live *live = tui->options->live;

	if (live)
		live_lock(live);
	if (job->request.snapshot)
		job->made.snapshot = live_take(live, job->request.zero);
	/* Only a snapshot makes the live profile forget, so a frozen display still takes them. */
	if (job->request.frozen)
		snapshot_destroy(TAKE(job->made.snapshot));
	make_parts(tui);
	if (live)
		live_unlock(live);
	job->done = true;
	terminal_wake(&tui->terminal);
	return NULL;
}

#define EXCHANGE(a, b)                  \
	do {                            \
		typeof(a) first_ = (a); \
		(a) = (b);              \
		(b) = first_;           \
	} while (0)

static void adopt_annotation(struct tui *tui)
{
	struct annotation_view *view = &tui->annotation;
	struct job *job = &tui->job;
	const struct function_name *function = &job->request.function;

	if (tui->page != &annotation_page || function->object != view->function.object ||
	    function->addr != view->function.addr ||
	    job->request.annotation.no_source != view->options.no_source)
		return;
	if (job->error && view->is_stale) {
		tui_notice(tui, "%s", job->error->message);
		tui->page = view->opened_from;
	} else if (!job->error) {
		EXCHANGE(tui->shown.annotation, job->made.annotation);
		if (view->is_stale && tui->shown.annotation->newer_source)
			tui_notice(tui, "%s is newer than the recording",
				   tui->shown.annotation->newer_source);
		if (view->is_stale) {
			view->view.at = tui->shown.annotation->hottest;
			view->view.top = view->view.at - MIN(view->view.at, tui_room(tui, 1) / 2);
		}
		view->is_stale = false;
	}
}

/* Leaves in job->made whatever has been replaced. */
static void adopt_parts(struct tui *tui)
{
	const struct request *request = &tui->job.request;
	struct parts *shown = &tui->shown;
	struct parts *made = &tui->job.made;

	if (made->snapshot)
		EXCHANGE(shown->snapshot, made->snapshot);
	if (request->sheet) {
		EXCHANGE(shown->sheet, made->sheet);
		drop_branches(shown);
	}
	if (request->rows) {
		EXCHANGE(shown->rows, made->rows);
		if (memcmp(&shown->arrangement, &request->arrangement,
			   sizeof(shown->arrangement)) != 0)
			tui->outline.view = (struct viewport){};
		shown->arrangement = request->arrangement;
	}
	vec_for_each(branches, &made->branches)
		vec_push(&shown->branches, *branches);
	vec_deinit(&made->branches);
	if (request->sheet || request->flame) {
		flame_view_follow(&tui->flame, shown->flame, made->flame);
		EXCHANGE(shown->flame, made->flame);
	}
	if (request->function.text)
		adopt_annotation(tui);
	outline_rebuild(tui);
}

static void clear_job(struct job *job)
{
	parts_deinit(&job->made);
	job->made = (struct parts){};
	vec_deinit(&job->request.open_rows);
	free(job->request.function.text);
	job->request = (struct request){};
	error_free(TAKE(job->error));
	job->running = false;
	job->done = false;
}

/* The rows that are open on the screen: all for a new sheet, or else the first that is waiting. */
static void list_open_rows(struct tui *tui, struct request *request)
{
	const struct outline *outline = &tui->outline;
	size_t end = MIN(outline->lines.count, outline->view.top + tui_room(tui, 0));
	u32 last = NO_ID;

	if (!tui->shown.sheet)
		return;
	for (size_t at = outline->view.top;
	     at < end && (request->sheet || !request->open_rows.count); at++) {
		const struct outline_line *line = &outline->lines.items[at];

		if (line->row != last && (line->tree || line->mark == '-') &&
		    (request->sheet || !find_branches(&tui->shown, line->row)))
			vec_push(&request->open_rows, tui->shown.sheet->ids[line->row]);
		last = line->row;
	}
}

/* Returns whether anything is missing. */
static bool make_request(struct tui *tui, struct request *request)
{
	const struct parts *shown = &tui->shown;
	bool is_due = tui->options->live && clock_ns(CLOCK_MONOTONIC) >= tui->refresh_due_ns;

	if (tui->options->live && !shown->snapshot && !is_due)
		return false;
	*request = (struct request){ .snapshot = is_due,
				     .frozen = tui->frozen,
				     .zero = tui->zero,
				     .inverted = tui->flame.inverted,
				     .scope = tui->scope,
				     .arrangement = tui->arrangement,
				     .annotation = tui->annotation.options };
	request->sheet = !shown->sheet || (is_due && !tui->frozen) ||
			 memcmp(&shown->sheet->scope, &tui->scope, sizeof(tui->scope)) != 0;
	request->rows = request->sheet || memcmp(&shown->arrangement, &tui->arrangement,
						 sizeof(tui->arrangement)) != 0;
	request->flame = tui->page == &flame_page && (request->sheet || !shown->flame ||
						      shown->flame->inverted != request->inverted);
	if (tui->page == &table_page)
		list_open_rows(tui, request);
	if (tui->page == &annotation_page && (request->sheet || tui->annotation.is_stale)) {
		request->function = tui->annotation.function;
		request->function.text = xstrdup(request->function.text);
	}
	if (is_due)
		tui->refresh_due_ns =
			clock_ns(CLOCK_MONOTONIC) + live_options(tui->options->live)->interval_ns;
	return is_due || request->rows || request->flame || request->open_rows.count ||
	       request->function.text;
}

void job_advance(struct tui *tui)
{
	struct job *job = &tui->job;

	if (job->done) {
		if (job->running)
			pthread_join(job->thread, NULL);
		adopt_parts(tui);
		clear_job(job);
	}
	if (job->running || !make_request(tui, &job->request))
		return;
	job->running = !pthread_create(&job->thread, NULL, run_job, tui);
	if (!job->running)
		run_job(tui);
}

void job_finish(struct tui *tui)
{
	if (tui->job.running)
		pthread_join(tui->job.thread, NULL);
	clear_job(&tui->job);
	parts_deinit(&tui->shown);
	input_close(&tui->job.addresses);
}
