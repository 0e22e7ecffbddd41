/* The command table, dispatch, and the one place where errors are printed and the program ends. */
#include <signal.h>
#include <sys/resource.h>

#include "builtin.h"
#include "util/base/completion.h"
#include "util/base/log.h"
#include "util/base/text.h"
#include "util/view/pager.h"

static builtin cmd_help;

static const struct command {
	const char *name;
	builtin *run;
	const char *summary;
	/* All that it prints goes through the pager. Other commands start that themselves. */
	bool paged;
} commands[] = {
	{ "annotate", cmd_annotate, "Show the samples on each line and instruction of a function",
	  false },
	{ "bench", cmd_bench, "Measure memory routines, the scheduler and system calls", false },
	{ "buildid-list", cmd_buildid_list, "List the build-ids in a recording", true },
	{ "diff", cmd_diff, "Show which functions changed between recordings, beyond the noise",
	  false },
	{ "doctor", cmd_doctor, "Show what you can measure here, and how to allow the rest",
	  false },
	{ "evlist", cmd_evlist, "List the events in a recording", true },
	{ "export", cmd_export, "Write a profile in the format of another tool", false },
	{ "flamegraph", cmd_flamegraph, "Draw a recording or a command as a flame graph", false },
	{ "help", cmd_help, "Show the options of a command", false },
	{ "inject", cmd_inject, "Make a recording stand on its own, or fit to share", false },
	{ "list", cmd_list, "List the events that can be measured", true },
	{ "record", cmd_record,
	  "Sample a command, running tasks or the whole system into perf.data", false },
	{ "report", cmd_report, "Show where the samples of a recording fell", false },
	{ "sched", cmd_sched, "Record the scheduler, and show how long tasks waited and why",
	  false },
	{ "script", cmd_script, "Print every sample of a recording", true },
	{ "stat", cmd_stat, "Count events for a command, running tasks or the whole system",
	  false },
	{ "top", cmd_top, "Show what is using the CPUs now", false },
	{ "version", cmd_version, "Show the version and the libraries built in", false },
};

static const char *command_name(size_t index)
{
	return index < ARRAY_SIZE(commands) ? commands[index].name : NULL;
}

/* Only for completion. Each is acted on where a command's name is expected. */
static const struct option_spec own_options[] = {
	OPT_ACTION(0, "version", ARG_NONE, NULL, option_set_nothing, ""),
	OPT_ACTION(0, "no-pager", ARG_NONE, NULL, option_set_nothing, ""),
	{},
};

static struct error *list_commands(void)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);

	output_str(&out, "\n usage: perf [--version] [--help] [--no-pager] COMMAND [ARGS]\n\n The "
			 "commands are:\n");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		output_printf(&out, "   %-14s  %s\n", commands[i].name, commands[i].summary);
	output_str(&out, "\n See 'perf help COMMAND' for the options of a command.\n\n");
	return output_flush(&out);
}

static struct error *run_paged(builtin *run, char **argv)
{
	struct pager pager = pager_start();

	return pager_finish(&pager, run(argv));
}

static const char *const only_in_linux_perf[] = {
	"archive", "buildid-cache", "c2c",	"config", "daemon",    "data",
	"ftrace",  "iostat",	    "kallsyms", "kmem",	  "kvm",       "kwork",
	"lock",	   "mem",	    "probe",	"test",	  "timechart", "trace",
};

static struct error *run_command(char **argv)
{
	const char *name = argv[0];
	struct nearest nearest = { .word = name + strspn(name, "-") };

	TRY(completion_answer_commands(command_name, name));
	TRY(completion_answer(&(struct command_syntax){ "", own_options, true }, name));
	if (!strcmp(name, "-h") || !strcmp(name, "--help"))
		name = "help";
	else if (!strcmp(name, "-v") || !strcmp(name, "--version"))
		name = "version";
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		if (!strcmp(name, commands[i].name))
			return commands[i].paged ? run_paged(commands[i].run, argv)
						 : commands[i].run(argv);
		nearest_offer(&nearest, commands[i].name);
	}
	for (size_t i = 0; i < ARRAY_SIZE(only_in_linux_perf); i++)
		if (!strcmp(name, only_in_linux_perf[i]))
			return error_new("Linux perf's command '%s' is not supported", name);

	AUTO_FREE char *suggestion = nearest_suggestion(&nearest, "");

	return error_new("'%s' is not a perf command%s", name,
			 *suggestion ? suggestion : "; see 'perf help'");
}

static struct error *cmd_help(char **argv)
{
	TRY(completion_answer_commands(command_name, argv[1]));
	if (!argv[1] || *argv[1] == '-')
		return list_commands();
	return run_command((char *[]){ argv[1], (char[]){ "--help" }, NULL });
}

/* Dies as the workload did, so that a shell sees the same status, but leaves no core of our own. */
static int die_by_signal(int number)
{
	sigset_t all;

	setrlimit(RLIMIT_CORE, &(struct rlimit){});
	signal(number, SIG_DFL);
	sigfillset(&all);
	sigprocmask(SIG_UNBLOCK, &all, NULL);
	raise(number);
	return 128 + number;
}

static void do_nothing(int number)
{
}

/* A write past ulimit -f then fails, and can be explained. Unlike SIG_IGN, this ends at an exec. */
static void survive_file_size_limit(void)
{
	if (signal(SIGXFSZ, do_nothing) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
}

int main(int argc, char **argv)
{
	survive_file_size_limit();
	memory_init();
	for (; argc > 1 && !strcmp(argv[1], "--no-pager"); argc--, argv++)
		pager_disable();

	struct error *error = argc > 1 ? run_command(argv + 1) : list_commands();
	int status = error ? error->status : 0;

	if (error && error->message)
		log_error("%s", error->message);
	error_free(error);
	return status < 0 ? die_by_signal(-status) : status;
}
