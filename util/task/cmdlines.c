#include "util/task/cmdlines.h"

#include "util/base/log.h"
#include "util/base/text.h"
#include "util/symbol/stored_format.h"
#include "util/symbol/stored_read.h"

#define GAP " ..."
#define GAP_WIDTH (sizeof(GAP) - 1)

static struct error *read_section(struct cmdlines *cmdlines, struct cursor section)
{
	TRY(stored_section_open(&section, ARGUMENTS_MAGIC, ARGUMENTS_VERSION, "command lines"));
	while (cursor_left(&section)) {
		struct cursor entry = take_sized(&section);
		struct exec_key key = { .pid = cursor_varint(&entry) };

		key.time_ns = cursor_varint(&entry);

		struct arguments arguments = { .is_cut = cursor_varint(&entry) & ARGUMENTS_CUT };

		arguments.bytes = take_sized(&entry);
		if (entry.overrun)
			return error_new("the recording's command lines are damaged");

		u32 id = intern(&cmdlines->keys, key);

		*vec_at_grown(&cmdlines->of_key, id) = arguments;
	}
	return NULL;
}

void cmdlines_read(struct cmdlines *cmdlines, struct cursor section)
{
	struct error *error = read_section(cmdlines, section);

	if (error)
		log_warning("%s", error->message);
	error_free(error);
}

void cmdlines_deinit(struct cmdlines *cmdlines)
{
	intern_deinit(&cmdlines->keys);
	vec_deinit(&cmdlines->of_key);
}

static void output_argument(struct output *out, const char *word, size_t length)
{
	const char *end = word + length;

	if (length && !memchr(word, ' ', length) && !memchr(word, '\'', length)) {
		output_text_bytes(out, word, length);
		return;
	}
	output_char(out, '\'');
	for (const char *quote; (quote = memchr(word, '\'', (size_t)(end - word)));
	     word = quote + 1) {
		output_text_bytes(out, word, (size_t)(quote - word));
		output_str(out, "'\\''");
	}
	output_text_bytes(out, word, (size_t)(end - word));
	output_char(out, '\'');
}

bool cmdlines_format(struct output *out, const struct cmdlines *cmdlines, struct exec_key key)
{
	u32 id = intern_find(&cmdlines->keys, key);

	if (id == NO_ID || !cursor_left(&cmdlines->of_key.items[id].bytes))
		return false;

	const struct arguments *arguments = &cmdlines->of_key.items[id];
	size_t left = MIN(cursor_left(&arguments->bytes), CMDLINE_MAX_BYTES);
	bool is_cut = arguments->is_cut || left < cursor_left(&arguments->bytes);
	const char *word = (const char *)arguments->bytes.at;

	for (bool first = true;; first = false) {
		size_t length = strnlen(word, left);

		/* A server that has set its title has one argument, which reads best bare. */
		if (first && length == left)
			output_text_bytes(out, word, length);
		else
			output_argument(out, word, length);
		if (length == left)
			break;
		output_char(out, ' ');
		word += length + 1;
		left -= length + 1;
	}
	output_str(out, is_cut ? GAP : "");
	return true;
}

void cmdlines_put_start(struct output *section)
{
	output_str(section, ARGUMENTS_MAGIC);
	output_varint(section, ARGUMENTS_VERSION);
}

void cmdlines_put(struct output *section, struct exec_key key, struct arguments arguments)
{
	CLEANUP(output_deinit) struct output entry = output_for_memory();

	output_varint(&entry, key.pid);
	output_varint(&entry, key.time_ns);
	output_varint(&entry, arguments.is_cut ? ARGUMENTS_CUT : 0);
	output_sized(&entry, arguments.bytes.at, cursor_left(&arguments.bytes));
	output_sized(section, entry.start, output_size(&entry));
}

/* In the order in which words get room. */
enum word_kind {
	WORD_FILE,
	/* A file that may be an option's value, as in "-o a.out". */
	WORD_FILE_AFTER_OPTION,
	WORD_OPERAND,
	WORD_OTHER,
	WORD_KINDS,
};

struct word {
	const char *text;
	enum word_kind kind;
	bool is_kept;
};

typedef VEC(struct word) word_list;

static const char *without_folders(const char *text)
{
	return *basename(text) ? basename(text) : text;
}

static enum word_kind kind_of(const char *text, bool follows_option)
{
	const char *name = without_folders(text);
	const char *dot = strrchr(name, '.');

	if (*text == '-')
		return WORD_OTHER;
	if (dot && dot != name && dot[1])
		return follows_option ? WORD_FILE_AFTER_OPTION : WORD_FILE;
	return follows_option ? WORD_OTHER : WORD_OPERAND;
}

/* Quotes are not heeded, so that the words of a script under "sh -c" can be chosen too. */
static void split_words(word_list *words, char *line)
{
	bool follows_option = false;

	for (const char *text; (text = strsep(&line, " "));) {
		if (!*text)
			continue;
		vec_push(words, { text, kind_of(text, follows_option), false });
		follows_option = *text == '-';
	}
}

/* Keeps a word after the first if there is room for it, and for the gaps that it leaves. */
static void offer_word(word_list *words, size_t index, size_t *room)
{
	struct word *word = &words->items[index];
	size_t gaps = !word[-1].is_kept + (size_t)(index + 1 < words->count && !word[1].is_kept);
	size_t overhead = 1 + gaps * GAP_WIDTH;
	size_t available = *room + GAP_WIDTH;

	if (word->kind <= WORD_FILE_AFTER_OPTION && overhead + text_width(word->text) > available)
		word->text = without_folders(word->text);

	size_t cost = overhead + text_width(word->text);

	word->is_kept = cost <= available;
	if (word->is_kept)
		*room = available - cost;
}

void cmdline_shorten(struct output *out, const char *cmdline, size_t columns)
{
	AUTO_FREE char *line = xstrdup(cmdline);
	AUTO_VEC word_list words = {};

	if (text_width(cmdline) > columns && columns > GAP_WIDTH)
		split_words(&words, line);
	if (!words.count) {
		output_bytes(out, cmdline, text_fit(cmdline, columns));
		return;
	}

	const char *program = without_folders(words.items[0].text);
	size_t room = columns - GAP_WIDTH;

	output_bytes(out, program, text_fit(program, room));
	if (text_width(program) > room) {
		output_str(out, GAP);
		return;
	}
	room -= text_width(program);
	words.items[0].is_kept = true;
	for (enum word_kind kind = 0; kind < WORD_KINDS; kind++)
		for (size_t i = 1; i < words.count; i++)
			if (words.items[i].kind == kind)
				offer_word(&words, i, &room);
	for (size_t i = 1; i < words.count; i++) {
		if (words.items[i].is_kept)
			output_printf(out, " %s", words.items[i].text);
		else if (words.items[i - 1].is_kept)
			output_str(out, GAP);
	}
}
