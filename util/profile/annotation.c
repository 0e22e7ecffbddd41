#include "util/profile/annotation.h"

#include "util/profile/jump_arrows.h"
#include "util/symbol/disassemble.h"
#include "util/symbol/source_lines.h"
#include "util/symbol/source_text.h"

/* The last instruction that starts at or before an offset into the function. */
static u32 find_instruction(const struct disassembly *code, u64 offset)
{
	const struct instruction *all = code->instructions.items;
	u32 low = 0;

	for (u32 high = (u32)code->instructions.count; high - low > 1;) {
		u32 middle = low + (high - low) / 2;

		*(all[middle].elf_addr - all[0].elf_addr <= offset ? &low : &high) = middle;
	}
	return low;
}

static bool same_text(const char *a, const char *b)
{
	return a == b || (a && b && !strcmp(a, b));
}

static bool same_source(const struct annotation_line *a, const struct annotation_line *b)
{
	return a->line == b->line && same_text(a->file, b->file) &&
	       same_text(a->inlined, b->inlined);
}

/* Gives the index of each instruction's line in `line_of`. */
static void list_lines(struct annotation *annotation, const struct disassembly *code,
		       const struct annotation_options *options, time_t recorded_at, u32 *line_of)
{
	CLEANUP(source_texts_deinit) struct source_texts texts = {};
	struct arena *arena = &annotation->arena;

	vec_for_each(instruction, &code->instructions) {
		struct annotation_line line = { .jump_to = NO_ID };
		struct source_frames source = {};

		if (!options->no_source)
			source = object_find_source(code->object, instruction->object_addr,
						    SOURCE_LINES);
		if (source.count && source.items->file) {
			line.file = source.items->file;
			line.line = source.items->line;
			line.inlined = source.items->function;
		}
		if (line.file && (!annotation->lines.count ||
				  !same_source(&line, vec_last(&annotation->lines)))) {
			AUTO_FREE char *path =
				xasprintf("%s%s%s", options->source_prefix ?: "",
					  options->source_prefix ? "/" : "", line.file);
			struct annotation_line *heading = vec_push(&annotation->lines, line);

			heading->is_source = true;
			heading->text = source_texts_line(&texts, path, line.line, arena);
		}
		line.text = arena_strdup(arena, instruction->text);
		line.elf_addr = instruction->elf_addr;
		*line_of++ = (u32)annotation->lines.count;
		vec_push(&annotation->lines, line);
	}
	if (recorded_at && texts.newest_time > recorded_at)
		annotation->newer_source = arena_strdup(arena, texts.newest_path);
}

static void link_jumps(struct annotation *annotation, const struct disassembly *code,
		       const u32 *line_of)
{
	const struct instruction *all = code->instructions.items;

	for (size_t i = 0; i < code->instructions.count; i++) {
		u32 target = find_instruction(code, all[i].jump_addr - all[0].elf_addr);

		if (!all[i].jump_addr || all[target].elf_addr != all[i].jump_addr)
			continue;
		annotation->lines.items[line_of[i]].jump_to = line_of[target];
		annotation->lines.items[line_of[target]].is_jump_target = true;
	}
}

static void add_samples(struct annotation *annotation, const struct disassembly *code,
			const struct profile *profile, u32 channel, const u32 *line_of)
{
	for (struct sampled_frame at = {}; profile_next_sampled(profile, channel, &at);) {
		if (&profile->frames.items[at.frame->function] != annotation->function)
			continue;

		u32 instruction = find_instruction(
			code, at.frame->sampled_addr - code->instructions.items->object_addr);

		weight_add(&annotation->lines.items[line_of[instruction]].weight, at.weight);
		weight_add(&annotation->total, at.weight);
	}
}

static void sum_lines(struct annotation *annotation)
{
	struct annotation_line *lines = annotation->lines.items;
	struct annotation_line *heading = NULL;

	vec_for_each(line, &annotation->lines) {
		if (line->is_source) {
			heading = line;
			continue;
		}
		if (heading && line->file)
			weight_add(&heading->weight, line->weight);
		if (lines[annotation->hottest].is_source ||
		    line->weight.period > lines[annotation->hottest].weight.period)
			annotation->hottest = (u32)(line - lines);
	}
}

struct error *annotation_init(struct annotation *annotation, const struct profile *profile,
			      u32 frame, u32 channel, const struct annotation_options *options)
{
	CLEANUP(disassembly_deinit) struct disassembly code = {};
	const struct frame *function =
		&profile->frames.items[profile->frames.items[frame].function];
	const struct recording *recording = profile->session->recording;
	time_t recorded_at = recording->is_pipe ? 0 : recording->modified;

	annotation->function = function;
	if (!function->name)
		return error_new("cannot annotate an address that no known function holds");
	if (function->is_inlined)
		return error_new("cannot annotate %s: it was inlined into its caller",
				 function->name);
	TRY(error_context(disassemble(&code, function->object, function->addr, recorded_at,
				      options->intel_syntax),
			  "cannot annotate %s", function->name));

	AUTO_FREE u32 *line_of = xcalloc(code.instructions.count, sizeof(*line_of));

	list_lines(annotation, &code, options, recorded_at, line_of);
	link_jumps(annotation, &code, line_of);
	add_samples(annotation, &code, profile, channel, line_of);
	sum_lines(annotation);
	jump_arrows_draw(annotation);
	return NULL;
}

void annotation_deinit(struct annotation *annotation)
{
	vec_deinit(&annotation->lines);
	arena_deinit(&annotation->arena);
}

struct error *option_set_syntax(void *field, const char *arg)
{
	*(bool *)field = !strcasecmp(arg, "intel");
	return *(bool *)field || !strcasecmp(arg, "att") ? NULL : error_usage("use att or intel");
}
