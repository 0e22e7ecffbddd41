#include "builtin.h"
#include "util/symbol/build_id_read.h"
#include "util/symbol/elf_file.h"
#include "util/view/build_ids.h"

struct buildid_list_options {
	struct session_options session;
	bool with_hits;
	bool kernel;
};

#define OPTIONS struct buildid_list_options
static const struct option_spec option_table[] = {
	OPT_GROUP(session.reader, reader_option_table),
	OPT_FLAG('H', "with-hits", with_hits, "list only the objects that samples fell in"),
	OPT_FLAG('k', "kernel", kernel, "show the build-id of the running kernel"),
	OPT_UNSUPPORTED("-m --kernel-maps -v --verbose"),
	{},
};

static const struct command_syntax syntax = { "buildid-list [<options>]", option_table, false };

static struct error *print_one_id(struct output *out, struct build_id id, const char *owner)
{
	char text[BUILD_ID_TEXT_SIZE];

	if (!id.size)
		return error_new("%s has no build-id", owner);
	output_printf(out, "%s\n", build_id_format(&id, text));
	return output_flush(out);
}

struct error *cmd_buildid_list(char **argv)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);
	CLEANUP(session_close) struct session session = {};
	struct buildid_list_options options = {};

	TRY(options_parse(&syntax, &options, argv, NULL));
	if (options.kernel)
		return print_one_id(&out, build_id_of_kernel(), "/sys/kernel/notes");

	const char *path = options.session.reader.path;
	AUTO_ELF Elf *elf = path ? elf_file_open(path) : NULL;

	if (elf)
		return print_one_id(&out, build_id_of_elf(elf), path);
	TRY(session_open(&session, &options.session));
	TRY(build_ids_print(&out, &session, options.with_hits));
	return output_flush(&out);
}
