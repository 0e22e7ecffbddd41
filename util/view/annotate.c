#include "util/view/annotate.h"

#include <inttypes.h>

#include "util/base/text.h"

#define SHARE_WIDTH 8
#define PERIOD_WIDTH 12
#define MIN_PLACE_WIDTH 6

struct layout {
	struct annotate_style style;
	int weight_width;
	/* Of addresses and line numbers. */
	int place_width;
	u64 total_period;
};

static void print_heading(struct output *out, const struct annotation *annotation,
			  const struct channel *channel, const struct layout *layout)
{
	const struct frame *function = annotation->function;
	AUTO_FREE char *title =
		xasprintf("Source code & Disassembly of %s for %s (%" PRIu64
			  " samples, percent: local period)",
			  function->object->short_name, channel->name, annotation->total.samples);
	const struct annotation_line *first = annotation->lines.items;

	output_printf(out, "%*s |\t%s\n", layout->weight_width,
		      layout->style.show_period	   ? "Period"
		      : layout->style.show_samples ? "Samples"
						   : "Percent",
		      title);
	output_repeat(out, '-', (long)text_width(title) + 16);
	output_printf(out, "\n%*s :  %016" PRIx64 " <%s>:  %.2f%% of the event\n",
		      layout->weight_width, "", first[first->is_source].elf_addr, function->name,
		      100.0 * (double)annotation->total.period /
			      (double)(channel->total.period ?: 1));
}

static void print_weight(struct output *out, struct weight weight, const struct layout *layout)
{
	if (layout->style.show_period)
		output_u64(out, weight.period, layout->weight_width);
	else if (layout->style.show_samples)
		output_u64(out, weight.samples, layout->weight_width);
	else
		output_printf(out, "%*.2f", layout->weight_width,
			      100.0 * (double)weight.period / (double)(layout->total_period ?: 1));
}

/* Says where the line is from, unless the line before has. */
static void print_source(struct output *out, const struct annotation_line *line,
			 const struct annotation_line *previous)
{
	output_str(out, line->text);
	if (*line->text && previous && !strcmp(previous->file, line->file) &&
	    !strcmp(previous->inlined ?: "", line->inlined ?: ""))
		return;
	output_printf(out, "%s// %s:%u", *line->text ? "  " : "",
		      *line->text ? basename(line->file) : line->file, line->line);
	if (line->inlined)
		output_printf(out, " %s" INLINED_SUFFIX, line->inlined);
}

void annotate_print(struct output *out, const struct annotation *annotation,
		    const struct channel *channel, struct annotate_style style)
{
	int digits = (67 - __builtin_clzll(vec_last(&annotation->lines)->elf_addr | 1)) / 4;
	struct layout layout = { style, style.show_period ? PERIOD_WIDTH : SHARE_WIDTH,
				 MAX(digits, MIN_PLACE_WIDTH) + 1, annotation->total.period };
	const struct annotation_line *previous = NULL;

	print_heading(out, annotation, channel, &layout);
	vec_for_each(line, &annotation->lines) {
		if (line->is_source && !line->weight.samples)
			output_repeat(out, ' ', layout.weight_width);
		else
			print_weight(out, line->weight, &layout);
		if (line->is_source) {
			output_printf(out, " |%*u  %s ", layout.place_width, line->line,
				      line->arrows);
			print_source(out, line, previous);
			previous = line;
		} else {
			output_printf(out, " :%*" PRIx64 ": %s   %s", layout.place_width,
				      line->elf_addr, line->arrows, line->text);
		}
		output_char(out, '\n');
	}
	output_char(out, '\n');
}
