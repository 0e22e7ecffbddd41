#include <sys/utsname.h>

#include "builtin.h"
#include "util/base/options.h"
#include "util/base/text.h"
#include "util/capture/checkup.h"
#include "util/view/json.h"

#define VERDICT_WIDTH 8
#define INDENT (VERDICT_WIDTH + 2)

struct doctor_options {
	bool json;
};

#define OPTIONS struct doctor_options
static const struct option_spec option_table[] = {
	OPT_FLAG(0, "json", json, "print JSON"),
	{},
};

static const struct command_syntax syntax = { "doctor [--json]", option_table, false };

static const char *const verdict_names[] = {
	[VERDICT_YES] = "yes", [VERDICT_PARTLY] = "partly", [VERDICT_NO] = "no"
};

static const struct {
	const char *key;
	const char *title;
} check_names[CHECK_COUNT] = {
	[CHECK_OWN_TASKS] = { "own_tasks", "Measure your own programs" },
	[CHECK_PMU] = { "pmu", "Use hardware events, such as cycles" },
	[CHECK_KERNEL] = { "kernel", "Measure the kernel" },
	[CHECK_KERNEL_NAMES] = { "kernel_names", "Name the kernel's functions" },
	[CHECK_CPUS] = { "cpus", "Measure whole CPUs (-a, perf top)" },
	[CHECK_TRACEFS] = { "tracefs", "List tracepoints" },
	[CHECK_TRACEPOINTS] = { "tracepoints", "Record tracepoints (perf sched)" },
	[CHECK_BLOCKED_STACKS] = { "blocked_stacks",
				   "Read the stacks of blocked threads (--off-cpu), with -p too" },
	[CHECK_LOCKED_MEMORY] = { "locked_memory", "Lock enough memory for -g at the full rate" },
	[CHECK_OPEN_FILES] = { "open_files", "Open enough files" },
};

static bool is_said_earlier(const struct finding *findings, enum check check)
{
	for (enum check earlier = 0; earlier < check; earlier++)
		if (!strcmp(findings[earlier].obstacle.cause, findings[check].obstacle.cause))
			return true;
	return false;
}

static void print_detail(struct output *out, const char *text)
{
	output_repeat(out, ' ', INDENT);
	output_text(out, text);
	output_char(out, '\n');
}

static void print_text(struct output *out, const char *release, const struct standing *self,
		       const struct finding *findings)
{
	output_printf(out,
		      "Linux %s, uid %u, paranoid level %ld, %s container, %s seccomp filter\n\n",
		      release, geteuid(), self->paranoid, self->in_container ? "in a" : "no",
		      self->has_seccomp_filter ? "under a" : "no");
	for (enum check check = 0; check < CHECK_COUNT; check++) {
		const struct finding *finding = &findings[check];

		output_padded(out, verdict_names[finding->verdict], -VERDICT_WIDTH);
		output_str(out, check_names[check].title);
		if (finding->verdict == VERDICT_YES) {
			output_char(out, '\n');
		} else if (is_said_earlier(findings, check)) {
			output_str(out, ": as above\n");
		} else {
			output_char(out, '\n');
			print_detail(out, finding->obstacle.cause);
			print_detail(out, finding->obstacle.remedy);
		}
	}
}

static void set_unless_empty(json_object *object, const char *key, const char *text)
{
	CLEANUP(arena_deinit) struct arena arena = {};

	if (*text)
		json_set_string(object, key, text_printable(&arena, text));
}

static void print_json(struct output *out, const char *release, const struct standing *self,
		       const struct finding *findings)
{
	json_object *document = xcheck(json_object_new_object());

	set_unless_empty(document, "release", release);
	json_set_u64(document, "uid", geteuid());
	json_set(document, "paranoid", json_object_new_int64(self->paranoid));
	json_set(document, "container", json_object_new_boolean(self->in_container));
	json_set(document, "seccomp", json_object_new_boolean(self->has_seccomp_filter));

	json_object *checks = json_set(document, "checks", json_object_new_object());

	for (enum check check = 0; check < CHECK_COUNT; check++) {
		const struct obstacle *obstacle = &findings[check].obstacle;
		json_object *row =
			json_set(checks, check_names[check].key, json_object_new_object());

		json_set_string(row, "verdict", verdict_names[findings[check].verdict]);
		set_unless_empty(row, "cause", obstacle->cause);
		set_unless_empty(row, "remedy", obstacle->remedy);
		set_unless_empty(row, "command", obstacle->command);
	}
	json_print(out, document);
}

struct error *cmd_doctor(char **argv)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);
	struct doctor_options options = {};
	struct finding findings[CHECK_COUNT];
	struct utsname system = {};

	TRY(options_parse(&syntax, &options, argv, NULL));

	struct standing self = standing_of_self();

	uname(&system);
	for (enum check check = 0; check < CHECK_COUNT; check++)
		findings[check] = checkup_try(check);
	(options.json ? print_json : print_text)(&out, system.release, &self, findings);
	TRY(output_flush(&out));
	/* Every recording needs these two. */
	if (findings[CHECK_OWN_TASKS].verdict == VERDICT_NO ||
	    findings[CHECK_LOCKED_MEMORY].verdict == VERDICT_NO)
		return error_status(EXIT_FAILURE);
	return NULL;
}
