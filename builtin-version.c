#include "builtin.h"
#include "util/base/options.h"
#include "util/base/version.h"

struct version_options {
	bool build_options;
};

#define OPTIONS struct version_options
static const struct option_spec option_table[] = {
	OPT_FLAG(0, "build-options", build_options, "list the libraries built in"),
	{},
};

static const struct command_syntax syntax = { "version [--build-options]", option_table, false };

/* Every build has them all. The layout is Linux perf's, which other programs parse. */
static const struct {
	const char *name;
	const char *use;
} libraries[] = {
	{ "json-c", "JSON output" },
	{ "libbfd", "disassembly, with libopcodes" },
	{ "libelf", "symbols and build-ids" },
	{ "libiberty", "demangling" },
	{ "libpfm4", "model-specific event names, loaded on demand" },
	{ "libtraceevent", "tracepoint formats" },
	{ "protobuf-c", "pprof profiles" },
	{ "zlib", "checksums of debug files" },
	{ "zstd", "compressed recordings" },
};

struct error *cmd_version(char **argv)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);
	struct version_options options = {};

	TRY(options_parse(&syntax, &options, argv, NULL));
	output_str(&out, "perf version " PERF_VERSION "\n");
	for (size_t i = 0; options.build_options && i < ARRAY_SIZE(libraries); i++)
		output_printf(&out, "%22s: [ on  ]  # %s\n", libraries[i].name, libraries[i].use);
	return output_flush(&out);
}
