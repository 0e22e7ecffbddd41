/* speedscope's own format: a sampled profile for each thread and event, over shared frames. */
#include "util/base/version.h"
#include "util/profile/flame_names.h"
#include "util/view/export/export.h"
#include "util/view/json.h"

struct speedscope {
	const struct export *export;
	struct flame_names names;
	/* The names that stacks have used. Their ids are what the file calls frames. */
	INTERN(u32) used;
};

static void print_samples(struct output *out, struct speedscope *speedscope, u32 root)
{
	CLEANUP(output_deinit) struct output text = output_for_memory();
	/* The size of the text with each of the stack's frames. */
	AUTO_VEC VEC(size_t) sizes = {};
	AUTO_VEC VEC(u64) weights = {};

	output_str(out, ",\"samples\":[");
	for (struct export_stack stack = {}; export_next_stack(speedscope->export, root, &stack);) {
		output_clear(&text);
		if (stack.shared)
			text.at += *vec_at_grown(&sizes, stack.shared - 1);
		for (size_t i = stack.shared; i < stack.frames.count; i++) {
			u32 name = speedscope->names.of_frame[0][stack.frames.items[i]];

			output_char(&text, i ? ',' : '[');
			output_u64(&text, intern(&speedscope->used, name), 0);
			*vec_at_grown(&sizes, i) = output_size(&text);
		}
		output_str(out, weights.count ? ",\n" : "\n");
		output_str(out, output_string(&text));
		output_char(out, ']');
		vec_push(&weights, stack.weight.period);
	}
	output_str(out, "],\n\"weights\":[");
	vec_for_each(weight, &weights) {
		output_str(out, weight == weights.items ? "" : ",");
		output_u64(out, *weight, 0);
	}
	output_char(out, ']');
}

static void print_frames(struct output *out, const struct speedscope *speedscope)
{
	vec_for_each(id, &speedscope->used) {
		const struct flame_name *name = &speedscope->names.all.items[*id];
		AUTO_FREE char *text = xasprintf("%s%s", name->text,
						 name->kind == FLAME_INLINED ? INLINED_SUFFIX : "");

		output_str(out, id == speedscope->used.items ? "\n{\"name\":" : ",\n{\"name\":");
		json_quote(out, text);
		output_str(out, ",\"file\":");
		json_quote(out, name->object);
		output_char(out, '}');
	}
}

void export_speedscope(struct output *out, const struct export *export)
{
	AUTO_VEC export_tree_list trees = export_find_trees(export);
	struct speedscope speedscope = { .export = export };

	output_str(out, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
			"\"exporter\":\"perf@" PERF_VERSION
			"\",\"activeProfileIndex\":0,\"profiles\":[");
	flame_names_init(&speedscope.names,
			 &(struct flame_side){ export->profile,
					       export->channel == NO_ID ? 0 : export->channel },
			 1);
	vec_for_each(tree, &trees) {
		AUTO_FREE char *thread = export_tree_name(&trees, tree);
		AUTO_FREE char *name =
			xasprintf("%s %d/%d", thread, tree->identity->pid, tree->identity->tid);

		output_printf(
			out, "%s\n{\"type\":\"sampled\",\"name\":", tree == trees.items ? "" : ",");
		json_quote(out, name);
		output_printf(out, ",\"unit\":\"%s\",\"startValue\":0,\"endValue\":",
			      channel_counts_time(tree->channel) ? "nanoseconds" : "none");
		output_u64(out, tree->weight.period, 0);
		print_samples(out, &speedscope, tree->root);
		output_char(out, '}');
	}
	output_str(out, "],\n\"shared\":{\"frames\":[");
	print_frames(out, &speedscope);
	output_str(out, "]}}\n");
	flame_names_deinit(&speedscope.names);
	intern_deinit(&speedscope.used);
}
