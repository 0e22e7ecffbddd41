#include "util/data/writer.h"

#include <errno.h>
#include <zstd.h>

#include "util/base/file.h"

#define COMPRESSION_ZSTD 1
/* Even if it grows, this much input fits in one COMPRESSED record. */
#define COMPRESSED_CHUNK ((size_t)63 * 1024)
/* Linux perf sizes its buffer for one record's output by this field of the feature. */
#define DECOMPRESSION_BUFFER (2 * COMPRESSED_CHUNK)
/* In a pipe, a feature record with this number and no contents follows the last feature. */
#define END_OF_FEATURES 32
#define EVENT_UPDATE_NAME 2
#define MAX_PIPE_IDS \
	((UINT16_MAX - sizeof(struct perf_event_header) - WRITTEN_ATTR_SIZE) / sizeof(u64))

void writer_init(struct writer *writer, const struct destination *destination, u32 zstd_level)
{
	*writer = (struct writer){ .destination = destination,
				   .zstd_level = zstd_level,
				   .pending = output_for_memory(),
				   .relabeled = output_for_memory() };
	if (zstd_level) {
		writer->zstd = xcheck(ZSTD_createCCtx());
		ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, (int)zstd_level);
	}
}

void writer_deinit(struct writer *writer)
{
	ZSTD_freeCCtx(writer->zstd);
	output_deinit(&writer->pending);
	feature_set_deinit(&writer->features);
	intern_deinit(&writer->unlisted_ids);
	vec_deinit(&writer->listed_ids);
	output_deinit(&writer->relabeled);
}

static struct error *write_error(const struct writer *writer, int errnum)
{
	return error_errno(errnum, "cannot write to %s", writer->destination->name);
}

static struct error *write_bytes(struct writer *writer, const void *bytes, size_t size)
{
	int errnum = write_all(writer->destination->fd, bytes, size);

	if (errnum)
		return write_error(writer, errnum);
	writer->size += size;
	return NULL;
}

static struct error *write_pending(struct writer *writer)
{
	size_t size = output_size(&writer->pending);

	output_clear(&writer->pending);
	return write_bytes(writer, writer->pending.start, size);
}

static void put_section(struct output *out, const struct output *section)
{
	output_bytes(out, section->start, output_size(section));
}

static void pad_to_word(struct output *out)
{
	output_repeat(out, '\0', (long)(-output_size(out) % sizeof(u64)));
}

static void describe_compression(struct writer *writer, u64 ratio)
{
	struct output *out = feature_set_add(&writer->features, FEATURE_COMPRESSED);
	const u32 fields[] = { 0, COMPRESSION_ZSTD, writer->zstd_level, (u32)ratio,
			       DECOMPRESSION_BUFFER };

	output_clear(out);
	output_bytes(out, fields, sizeof(fields));
}

static void put_file_attrs(struct writer *writer, const struct recording *recording)
{
	size_t count = recording->events.count;
	AUTO_FREE struct file_section *ids = xcalloc(count, sizeof(*ids));
	struct output *out = &writer->pending;
	struct file_header *header = &writer->header;

	for (size_t i = 0; i < count; i++) {
		ids[i].offset = output_size(out);
		put_event_ids(out, recording->events.items[i]);
		ids[i].size = output_size(out) - ids[i].offset;
	}
	header->attr_size = WRITTEN_ATTR_SIZE + sizeof(*ids);
	header->attrs = (struct file_section){ output_size(out), count * header->attr_size };
	for (size_t i = 0; i < count; i++) {
		put_attr(out, recording->events.items[i]);
		output_bytes(out, &ids[i], sizeof(*ids));
	}
}

static u32 count_features(const struct feature_set *features)
{
	u32 count = 0;

	for (u32 i = 0; i < FEATURE_BITS; i++)
		count += features->present[i];
	return count;
}

static void put_early_features(struct writer *writer)
{
	const struct feature_set *features = &writer->features;
	struct early_features_header header = { EARLY_FEATURES_MAGIC, EARLY_FEATURES_VERSION,
						count_features(features) };
	struct output *out = &writer->pending;

	output_bytes(out, &header, sizeof(header));

	size_t entry_at = output_size(out);

	output_repeat(out, '\0', (long)(header.count * sizeof(struct early_feature)));
	for (u32 i = 0; i < FEATURE_BITS; i++) {
		struct early_feature entry = {
			i, { output_size(out), output_size(&features->sections[i]) }
		};

		if (!features->present[i])
			continue;
		writer->early[i] = entry.section;
		memcpy(out->start + entry_at, &entry, sizeof(entry));
		entry_at += sizeof(entry);
		put_section(out, &features->sections[i]);
		pad_to_word(out);
	}
}

static void put_file_start(struct writer *writer, const struct recording *recording)
{
	struct file_header *header = &writer->header;

	*header = (struct file_header){ .magic = FILE_MAGIC, .size = sizeof(*header) };
	output_bytes(&writer->pending, header, sizeof(*header));
	put_file_attrs(writer, recording);
	put_early_features(writer);
	header->data.offset = output_size(&writer->pending);
	memcpy(writer->pending.start, header, sizeof(*header));
}

/* Counts that samples carry only make sense counter by counter. */
static bool can_share_ids(const struct perf_event_attr *attr)
{
	return attr->sample_id_all && attr->sample_type & PERF_SAMPLE_IDENTIFIER &&
	       !(attr->sample_type & PERF_SAMPLE_READ);
}

static struct error *put_pipe_attr(struct writer *writer, const struct recorded_event *event)
{
	struct output *out = &writer->pending;
	size_t listed = MIN(event->ids.count, MAX_PIPE_IDS);

	if (listed < event->ids.count && !can_share_ids(&event->attr))
		return error_new("%s is open %zu times, too many for the pipe format; "
				 "record to a file instead",
				 event->name, event->ids.count);
	for (size_t i = listed; i < event->ids.count; i++) {
		u32 index = intern(&writer->unlisted_ids, event->ids.items[i]);

		*vec_at_grown(&writer->listed_ids, index) = event->ids.items[0];
	}

	size_t start = put_record_start(out, RECORD_HEADER_ATTR, 0);

	put_attr(out, event);
	output_bytes(out, event->ids.items, listed * sizeof(u64));
	put_record_end(out, start);

	/* The feature that has the names can be too long for a record. */
	start = put_record_start(out, RECORD_EVENT_UPDATE, 0);
	put_u64(out, EVENT_UPDATE_NAME);
	put_u64(out, event->ids.count ? event->ids.items[0] : 0);
	put_padded(out, event->name);
	put_record_end(out, start);
	return NULL;
}

static void put_pipe_feature(struct output *out, u32 feature, const struct output *section)
{
	size_t start = put_record_start(out, RECORD_HEADER_FEATURE, 0);

	put_u64(out, feature);
	put_section(out, section);
	pad_to_word(out);
	put_record_end(out, start);
}

static struct error *put_pipe_start(struct writer *writer, const struct recording *recording)
{
	struct feature_set *features = &writer->features;
	struct output *tracing = &features->sections[FEATURE_TRACING_DATA];
	struct output *out = &writer->pending;

	put_u64(out, FILE_MAGIC);
	put_u64(out, PIPE_HEADER_SIZE);
	vec_for_each(event, &recording->events)
		TRY(put_pipe_attr(writer, *event));
	/* The two features before this one have records of their own. */
	for (u32 i = FEATURE_HOSTNAME; i < END_OF_FEATURES; i++)
		if (features->present[i])
			put_pipe_feature(out, i, &features->sections[i]);
	put_pipe_feature(out, END_OF_FEATURES, &(struct output){});
	put_section(out, &features->sections[FEATURE_BUILD_ID]);
	if (features->present[FEATURE_TRACING_DATA]) {
		size_t start = put_record_start(out, RECORD_HEADER_TRACING_DATA, 0);

		pad_to_word(tracing);
		put_u32(out, (u32)output_size(tracing));
		put_record_end(out, start);
		put_section(out, tracing);
	}
	return NULL;
}

struct error *writer_start(struct writer *writer, const struct recording *recording)
{
	features_name_events(&writer->features, recording);
	if (writer->zstd)
		describe_compression(writer, 0);
	if (writer->destination->is_stream)
		TRY(put_pipe_start(writer, recording));
	else
		put_file_start(writer, recording);
	return write_pending(writer);
}

static struct error *put_compressed(struct writer *writer, const void *bytes, size_t size)
{
	struct output *out = &writer->pending;
	size_t start = put_record_start(out, RECORD_COMPRESSED, 0);
	size_t room = UINT16_MAX - sizeof(struct perf_event_header);
	ZSTD_outBuffer packed = { output_reserve(out, room), room, 0 };
	size_t left = ZSTD_compressStream2(writer->zstd, &packed,
					   &(ZSTD_inBuffer){ bytes, size, 0 }, ZSTD_e_flush);

	if (left)
		return error_new("cannot compress the recording: %s", ZSTD_getErrorName(left));
	out->at += packed.pos;
	put_record_end(out, start);
	return NULL;
}

/* Returns a copy of the records in which every id is one that the pipe has listed. */
static const void *relabel(struct writer *writer, const void *records, size_t size)
{
	struct output *copy = &writer->relabeled;

	output_clear(copy);
	output_bytes(copy, records, size);
	for (char *at = copy->start; at < copy->at;) {
		struct perf_event_header *record = (struct perf_event_header *)at;

		at += record->size;
		if (record->type >= RECORD_HEADER_ATTR)
			continue;

		unaligned_u64 *id = record->type == PERF_RECORD_SAMPLE
					    ? (unaligned_u64 *)(record + 1)
					    : (unaligned_u64 *)at - 1;
		u32 index = intern_find(&writer->unlisted_ids, *id);

		if (index != NO_ID)
			*id = writer->listed_ids.items[index];
	}
	return copy->start;
}

struct error *writer_add_records(struct writer *writer, const void *records, size_t size)
{
	if (writer->unlisted_ids.count && size)
		records = relabel(writer, records, size);
	writer->uncompressed_size += size;
	if (!writer->zstd)
		return write_bytes(writer, records, size);
	for (size_t done = 0; done < size; done += COMPRESSED_CHUNK)
		TRY(put_compressed(writer, (const u8 *)records + done,
				   MIN(size - done, COMPRESSED_CHUNK)));
	return write_pending(writer);
}

struct error *writer_end_round(struct writer *writer)
{
	struct perf_event_header record = { RECORD_FINISHED_ROUND, 0, sizeof(record) };

	return write_bytes(writer, &record, sizeof(record));
}

/*
 * The feature table and a spare entry, then the sections that are not already in the file as they
 * are now.
 */
static void put_late_features(struct writer *writer)
{
	const struct feature_set *features = &writer->features;
	CLEANUP(output_deinit) struct output late = output_for_memory();
	u64 late_offset =
		writer->size + (count_features(features) + 1) * sizeof(struct file_section);

	for (u32 i = 0; i < FEATURE_BITS; i++) {
		const struct output *contents = &features->sections[i];
		struct file_section section = writer->early[i];

		if (!features->present[i])
			continue;
		if (!section.offset || section.size != output_size(contents)) {
			section.offset = late_offset + output_size(&late);
			section.size = output_size(contents);
			put_section(&late, contents);
		}
		output_bytes(&writer->pending, &section, sizeof(section));
		writer->header.features[i / 64] |= UINT64_C(1) << i % 64;
	}
	output_repeat(&writer->pending, '\0', sizeof(struct file_section));
	put_section(&writer->pending, &late);
}

static struct error *write_at(struct writer *writer, const void *bytes, size_t size, u64 offset)
{
	return pwrite(writer->destination->fd, bytes, size, (off_t)offset) == (ssize_t)size
		       ? NULL
		       : write_error(writer, errno);
}

struct error *writer_finish(struct writer *writer)
{
	struct file_header *header = &writer->header;
	int fd = writer->destination->fd;

	/* This also keeps the data's size from being 0, which would mean unfinished. */
	TRY(writer_end_round(writer));
	if (writer->destination->is_stream)
		return NULL;
	header->data.size = writer->size - header->data.offset;
	if (writer->zstd) {
		describe_compression(writer, writer->uncompressed_size / header->data.size);
		writer->early[FEATURE_COMPRESSED] = (struct file_section){};
	}
	put_late_features(writer);

	struct error *error = write_pending(writer) ?: write_at(writer, header, sizeof(*header), 0);

	/* In an unfinished file, whatever follows the data would be taken for records. */
	if (error)
		(void)!ftruncate(fd, (off_t)(header->data.offset + header->data.size));
	return error;
}

struct error *writer_add_names(struct writer *writer, const struct output *names)
{
	struct file_header *header = &writer->header;
	struct file_section section = { writer->size, output_size(names) };
	u64 entry_at = header->data.offset + header->data.size +
		       count_features(&writer->features) * sizeof(section);

	header->features[FEATURE_NAMES / 64] |= UINT64_C(1) << FEATURE_NAMES % 64;

	struct error *error = write_bytes(writer, names->start, section.size) ?: write_at(writer, &section, sizeof(section), entry_at) ?: write_at(writer, header, sizeof(*header), 0);

	if (error)
		(void)!ftruncate(writer->destination->fd, (off_t)section.offset);
	return error;
}
