/* A symbol table as bytes that this same program can map and use at once. */
#include "util/symbol/symbol_table.h"

/* The symbols, ranges, buckets and names follow, each padded. */
struct image_header {
	u64 base;
	u64 symbol_count;
	u64 range_count;
	u64 bucket_count;
	u64 names_size;
	u64 shift;
};

static void put_padded(struct output *out, const void *bytes, size_t size)
{
	if (size)
		output_bytes(out, bytes, size);
	output_repeat(out, '\0', (long)(-size % sizeof(u64)));
}

static void *take_padded(struct cursor *image, u64 count, size_t item_size)
{
	const void *bytes = cursor_take_array(image, count, item_size);

	cursor_take(image, -(count * item_size) % sizeof(u64));
	return (void *)bytes;
}

void symbol_table_put_image(const struct symbol_table *table, struct output *out)
{
	CLEANUP(output_deinit) struct output names = output_for_memory();
	size_t symbols_size = table->symbols.count * sizeof(struct symbol);
	AUTO_FREE struct symbol *symbols = xmemdup(table->symbols.items, symbols_size);

	for (size_t i = 0; i < table->symbols.count; i++) {
		const char *name = symbol_table_raw_name(table, &symbols[i]);

		symbols[i].name_offset = output_size(&names);
		output_bytes(&names, name, strlen(name) + 1);
	}

	struct image_header header = {
		table->base,	     table->symbols.count,
		table->ranges.count, table->buckets ? table->last_bucket + 2 : 0,
		output_size(&names), table->shift
	};

	put_padded(out, &header, sizeof(header));
	put_padded(out, symbols, symbols_size);
	put_padded(out, table->ranges.items, header.range_count * sizeof(struct symbol_range));
	put_padded(out, table->buckets, header.bucket_count * sizeof(u32));
	put_padded(out, names.start, header.names_size);
}

void symbol_table_take_image(struct symbol_table *table, struct cursor *image)
{
	const struct image_header *header = take_padded(image, 1, sizeof(*header));

	if (!header)
		return;

	struct symbol_table taken = { .symbols.count = header->symbol_count,
				      .ranges.count = header->range_count,
				      .base = header->base,
				      .last_bucket = (u32)header->bucket_count - 2,
				      .shift = (u32)header->shift };

	taken.symbols.items = take_padded(image, header->symbol_count, sizeof(struct symbol));
	taken.ranges.items = take_padded(image, header->range_count, sizeof(struct symbol_range));
	taken.buckets = take_padded(image, header->bucket_count, sizeof(u32));
	taken.image_names = take_padded(image, header->names_size, 1);
	if (!header->bucket_count)
		taken.buckets = NULL;
	if (!image->overrun)
		*table = taken;
}
