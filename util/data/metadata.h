/* Fills in a recording from a file's header, or from the records in which a pipe sends the same. */
#pragma once

#include "util/base/output.h"
#include "util/data/recording.h"

/* Tells byte order and layout from the first PIPE_HEADER_SIZE bytes, or fewer in a short file. */
MUST_CHECK struct error *header_read_magic(struct recording *recording, const u8 *bytes,
					   size_t size);
/*
 * Reads the attrs and features of a whole file, which must outlive the recording. Afterwards
 * recording->data lies within the file.
 */
MUST_CHECK struct error *header_read(struct recording *recording, const u8 *file, size_t size);

/* Keeps a feature's bytes, which must outlive the recording, and takes in what they describe. */
void metadata_set_feature(struct recording *recording, u64 feature, struct cursor bytes);
/* The same for bytes that will not last. */
void metadata_copy_feature(struct recording *recording, u64 feature, struct cursor bytes);
/* Names tracepoints from the table that stood in for EVENT_DESC before Linux 3.2. */
void metadata_read_event_types(struct recording *recording, struct cursor types);
/* Takes in one of the tools' own records. `pieces` gathers a record that simpleperf has split. */
MUST_CHECK struct error *metadata_read_record(struct recording *recording, struct cursor record,
					      struct output *pieces);
/* Gives a name to each event that the recording left without one. */
void metadata_name_events(struct recording *recording);
