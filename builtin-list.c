#include "builtin.h"
#include "util/base/log.h"
#include "util/base/options.h"
#include "util/view/catalog.h"

struct list_options {
	struct catalog_query query;
	struct catalog_style style;
	bool json;
	bool names_only;
};

#define OPTIONS struct list_options
static const struct option_spec option_table[] = {
	OPT_FLAG('d', "desc", style.descriptions, "describe each event; this is the default"),
	OPT_FLAG('v', "long-desc", style.notes, "add the vendor's name for each hardware event"),
	OPT_FLAG(0, "details", style.encodings,
		 "show codes, even of events that this machine lacks"),
	OPT_VALUE(0, "unit", "pmu", query.pmu, "list only the events of this PMU"),
	OPT_FLAG('j', "json", json, "print JSON"),
	OPT_FLAG(0, "raw-dump", names_only, "print only the names, on one line"),
	OPT_UNSUPPORTED("--cputype --debug --deprecated"),
	{},
};

static const struct command_syntax syntax = {
	"list [<options>] [hw|sw|cache|pmu|pfm|tracepoint|<glob>]...", option_table, true
};

struct error *cmd_list(char **argv)
{
	CLEANUP(output_deinit) struct output out = output_for_fd(STDOUT_FILENO);
	CLEANUP(catalog_deinit) struct catalog catalog = {};
	AUTO_VEC VEC(char *) words = {};
	struct list_options options = { .style.descriptions = true };

	/* Options may follow a word, which then stands where the command's name did. */
	for (char **rest = argv;;) {
		TRY(options_parse(&syntax, &options, rest, &rest));
		if (!*vec_push(&words, *rest))
			break;
	}
	if (options.json && options.names_only)
		return error_usage("give either --json or --raw-dump, not both");
	options.query.words = words.items;
	options.query.with_unavailable = options.style.encodings;
	options.style.notes |= options.style.encodings && options.style.descriptions;
	TRY(catalog_fill(&catalog, &options.query));
	if (!catalog.entries.count)
		log_hint("This machine has no such event. --details adds hardware events that it "
			 "lacks.");
	if (options.json)
		catalog_print_json(&out, &catalog);
	else if (options.names_only)
		catalog_print_names(&out, &catalog);
	else
		catalog_print(&out, &catalog, options.style);
	return output_flush(&out);
}
