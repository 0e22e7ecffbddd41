/* One of our own sections, put in the place of that of a sound recording. */
#include <zstd.h>

#include "tests/fuzz/fuzz.h"
#include "util/base/file.h"
#include "util/data/format.h"
#include "util/symbol/stored_format.h"

/* Changes a copy of a recording, which is in host byte order. */
typedef void section_placer(struct output *file, u32 feature, struct cursor bytes);

static void place_section(struct output *file, u32 feature, struct cursor bytes)
{
	const struct file_header *header = (const struct file_header *)file->start;
	struct file_section section = { output_size(file), cursor_left(&bytes) };
	char *entry = file->start + header->data.offset + header->data.size;

	for (u32 bit = 0; bit < feature; bit++)
		entry += (header->features[bit / 64] >> bit % 64 & 1) * sizeof(section);
	memcpy(entry, &section, sizeof(section));
	output_bytes(file, bytes.at, section.size);
}

/* No mutation would get through zstd, so the input is the block of every object in names.data. */
static void place_block(struct output *file, u32 feature, struct cursor block)
{
	static const struct {
		enum stored_kind kind;
		u32 pid;
		const char *path;
	} objects[] = {
		{ STORED_FILE, 0, "/demo" },
		{ STORED_KERNEL, 0, "[kernel.kallsyms]" },
		{ STORED_JITDUMP, 11, "/tmp/jit-11.dump" },
	};
	CLEANUP(output_deinit) struct output section = output_for_memory();
	size_t size = cursor_left(&block);
	AUTO_FREE char *frame = xcalloc(1, ZSTD_compressBound(size));
	size_t frame_size = ZSTD_compress(frame, ZSTD_compressBound(size), block.at, size, 1);

	output_str(&section, STORED_MAGIC);
	output_varint(&section, STORED_VERSION);
	output_varint(&section, ARRAY_SIZE(objects));
	for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
		CLEANUP(output_deinit) struct output entry = output_for_memory();

		output_varint(&entry, objects[i].kind);
		output_varint(&entry, objects[i].pid);
		output_sized(&entry, NULL, 0);
		output_bytes(&entry, objects[i].path, strlen(objects[i].path) + 1);
		output_varint(&entry, size);
		output_sized(&entry, frame, MAX(frame_size, size / STORED_MAX_RATIO + 1));
		output_sized(&section, entry.start, output_size(&entry));
	}
	place_section(file, feature, cursor_over(section.start, output_size(&section), false));
}

/* Also makes the recording an unfinished one, which has only this table. */
static void place_early_table(struct output *file, u32 feature, struct cursor bytes)
{
	struct file_header *header = (struct file_header *)file->start;
	u64 start = header->attrs.offset + header->attrs.size;

	memcpy(file->start + start, bytes.at,
	       MIN(cursor_left(&bytes), header->data.offset - start));
	file->at = file->start + header->data.offset + header->data.size;
	header->data.size = 0;
	memset(header->features, 0, sizeof(header->features));
}

static const struct {
	const char *recording;
	section_placer *place;
	u32 feature;
	builtin *run;
	const char *line;
} cases[] = {
	{ "labels-v1.data", place_section, FEATURE_ARGUMENTS, cmd_report, "report --processes" },
	{ "labels-v1.data", place_section, FEATURE_ARGUMENTS, cmd_report, "report -s cmdline" },
	{ "labels-v1.data", place_section, FEATURE_DATA_NAMES, cmd_report, "report --locks" },
	{ "names-v1.data", place_section, FEATURE_NAMES, cmd_script, "script -F +srcline" },
	{ "names.data", place_block, FEATURE_NAMES, cmd_script, "script -F +srcline" },
	{ "names.data", place_block, FEATURE_NAMES, cmd_report, "report" },
	{ "names.data", place_block, FEATURE_NAMES, cmd_export, "export --format pprof" },
	{ "labels-v1.data", place_early_table, 0, cmd_script, "script --header -I" },
};

void fuzz_one(u8 choice, struct cursor input)
{
	CLEANUP(output_deinit) struct output file = output_for_memory();
	AUTO_FREE char *sound = NULL;
	size_t size;

	choice %= ARRAY_SIZE(cases);
	fuzz_require(file_read(cases[choice].recording, &sound, &size));
	output_bytes(&file, sound, size);
	cases[choice].place(&file, cases[choice].feature, input);
	fuzz_write("perf.data", file.start, output_size(&file));

	AUTO_FREE char *line = xasprintf("%s -i perf.data --symfs empty", cases[choice].line);

	fuzz_command(cases[choice].run, line);
}
