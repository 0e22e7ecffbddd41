/* The header of a file: its magic, its attrs and its table of features. */
#include "util/data/metadata.h"

#define HEADER_SIZE_WITHOUT_FEATURES offsetof(struct file_header, features)

struct file {
	struct recording *recording;
	const u8 *bytes;
	size_t size;
};

struct error *header_read_magic(struct recording *recording, const u8 *bytes, size_t size)
{
	if (!size)
		return error_new("%s is empty, not a perf recording", recording->name);

	u64 magic = size < sizeof(magic) ? 0 : load_u64(bytes, false);

	if (magic != FILE_MAGIC && magic != __builtin_bswap64(FILE_MAGIC) &&
	    magic != load_u64(FILE_MAGIC_V1, false))
		return error_new("%s is not a perf recording", recording->name);
	if (size < PIPE_HEADER_SIZE)
		return error_new("%s is cut off inside its header", recording->name);

	/* The old magic does not show the byte order, but a header's size is always small. */
	recording->swapped = load_u64(bytes + sizeof(magic), false) > UINT32_MAX;
	recording->is_pipe =
		load_u64(bytes + sizeof(magic), recording->swapped) == PIPE_HEADER_SIZE;
	return NULL;
}

static struct file_section read_section(struct cursor *cursor)
{
	u64 offset = cursor_u64(cursor);

	return (struct file_section){ offset, cursor_u64(cursor) };
}

/* From an offset to the end of the file. */
static struct cursor file_from(const struct file *file, u64 offset)
{
	struct cursor cursor = cursor_over(file->bytes, file->size, file->recording->swapped);

	cursor_take(&cursor, offset);
	return cursor;
}

static struct cursor file_section(const struct file *file, struct file_section section)
{
	struct cursor cursor = file_from(file, section.offset);

	return cursor_slice(&cursor, section.size);
}

static struct error *read_attrs(const struct file *file, const struct file_header *header)
{
	struct cursor attrs = file_section(file, header->attrs);
	u64 id_bytes = 0;

	if (attrs.overrun)
		return error_new("%s is cut off before its list of events", file->recording->name);
	if (header->attr_size <= sizeof(struct file_section) ||
	    cursor_left(&attrs) < header->attr_size)
		return error_new("%s is damaged: it lists no events", file->recording->name);
	while (cursor_left(&attrs) >= header->attr_size) {
		struct cursor attr =
			cursor_slice(&attrs, header->attr_size - sizeof(struct file_section));
		struct cursor ids = file_section(file, read_section(&attrs));

		id_bytes += cursor_left(&ids);
		if (ids.overrun || id_bytes > file->size)
			return error_new("%s is damaged: its event ids lie outside the file",
					 file->recording->name);
		TRY(recording_add_event(file->recording, attr, ids));
	}
	return NULL;
}

static void read_feature(const struct file *file, u64 feature, struct cursor *table)
{
	struct cursor bytes = file_section(file, read_section(table));

	if (table->overrun || bytes.overrun)
		file->recording->unfinished = true;
	else if (feature < FEATURE_BITS && !recording_has_feature(file->recording, (u32)feature))
		metadata_set_feature(file->recording, feature, bytes);
}

static void read_features(const struct file *file, const struct file_header *header)
{
	struct cursor table = file_from(file, header->data.offset + header->data.size);
	/*
	 * The bitmap is an array of longs. On a 32-bit big-endian machine its words come out with
	 * their halves exchanged, which shows in the host name, a feature that every file has.
	 */
	u32 exchange = file->recording->swapped && !(header->features[0] >> FEATURE_HOSTNAME & 1) &&
				       header->features[0] >> (FEATURE_HOSTNAME + 32) & 1
			       ? 32
			       : 0;

	for (u32 feature = 0; feature < FEATURE_BITS; feature++)
		if (header->features[feature / 64] >> (feature % 64 ^ exchange) & 1)
			read_feature(file, feature, &table);
}

static void read_early_features(const struct file *file, const struct file_header *header)
{
	struct cursor table = file_from(file, header->attrs.offset + header->attrs.size);
	const char *magic = cursor_take(&table, strlen(EARLY_FEATURES_MAGIC));

	if (!magic || memcmp(magic, EARLY_FEATURES_MAGIC, strlen(EARLY_FEATURES_MAGIC)) != 0 ||
	    cursor_u32(&table) != EARLY_FEATURES_VERSION)
		return;
	for (u32 left = cursor_u32(&table); left && !table.overrun; left--)
		read_feature(file, cursor_u64(&table), &table);
}

static struct error *read_fixed_header(const struct file *file, struct file_header *header)
{
	struct cursor cursor = file_from(file, sizeof(header->magic));

	header->size = cursor_u64(&cursor);
	header->attr_size = cursor_u64(&cursor);
	header->attrs = read_section(&cursor);
	header->data = read_section(&cursor);
	header->event_types = read_section(&cursor);
	for (size_t i = 0; header->size >= sizeof(*header) && i < ARRAY_SIZE(header->features); i++)
		header->features[i] = cursor_u64(&cursor);
	if (cursor.overrun)
		return error_new("%s is cut off inside its header", file->recording->name);
	if (header->size < HEADER_SIZE_WITHOUT_FEATURES || header->data.offset < header->size)
		return error_new("%s is damaged: its header makes no sense", file->recording->name);
	return NULL;
}

struct error *header_read(struct recording *recording, const u8 *file_bytes, size_t size)
{
	struct file file = { recording, file_bytes, size };
	struct file_header header = {};

	TRY(read_fixed_header(&file, &header));
	TRY(read_attrs(&file, &header));
	recording->data = header.data;
	recording->unfinished = !header.data.size || file_section(&file, header.data).overrun;
	if (recording->unfinished) {
		recording->data.offset = MIN(header.data.offset, size);
		recording->data.size = size - recording->data.offset;
	} else {
		read_features(&file, &header);
	}
	if (recording->unfinished)
		read_early_features(&file, &header);
	metadata_read_event_types(recording, file_section(&file, header.event_types));
	return NULL;
}
