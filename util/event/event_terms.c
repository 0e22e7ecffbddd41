/* The terms between slashes, as in "cpu/event=0x3c,period=1000/" and "cycles/name=work/". */
#include "util/event/parser.h"
#include "util/event/raw.h"

struct term {
	struct word key;
	/* Its text is NULL for a bare key, which stands for 1. */
	struct word value;
};

typedef VEC(struct term) term_list;

typedef struct error *term_setter(struct event *event, const char *value);

static struct error *parse_positive(const char *text, u64 max, u64 *value)
{
	TRY(parse_u64(text, max, value));
	return *value ? NULL : error_usage("this term must be above 0");
}

static struct error *set_name(struct event *event, const char *value)
{
	event->name = value;
	event->is_renamed = true;
	return NULL;
}

static struct error *set_period(struct event *event, const char *value)
{
	event->terms.frequency_hz = 0;
	return parse_positive(value, INT64_MAX, &event->terms.period);
}

static struct error *set_frequency(struct event *event, const char *value)
{
	event->terms.period = 0;
	return parse_positive(value, UINT32_MAX, &event->terms.frequency_hz);
}

static struct error *set_call_graph(struct event *event, const char *value)
{
	bool wanted = !strcasecmp(value, "fp");

	event->terms.call_chains = wanted ? CHOICE_YES : CHOICE_NO;
	return wanted || !strcasecmp(value, "no") ? NULL : error_usage("call-graph is fp or no");
}

static struct error *set_max_stack(struct event *event, const char *value)
{
	u64 frames;

	TRY(parse_positive(value, UINT16_MAX, &frames));
	event->terms.max_stack = (u16)frames;
	return NULL;
}

/* What any event takes. A row without a setter is a whole word of the attr's config. */
static const struct common_term {
	const char *key;
	term_setter *set;
	u32 word;
} common_terms[] = {
	{ "name", set_name, 0 },
	{ "period", set_period, 0 },
	{ "freq", set_frequency, 0 },
	{ "call-graph", set_call_graph, 0 },
	{ "max-stack", set_max_stack, 0 },
	{ "config", NULL, 0 },
	{ "config1", NULL, 1 },
	{ "config2", NULL, 2 },
};

static const struct common_term *find_common_term(const char *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(common_terms); i++)
		if (!strcasecmp(key, common_terms[i].key))
			return &common_terms[i];
	return NULL;
}

static struct error *parse_term(struct parser *parser, struct term *term)
{
	*term = (struct term){ .key = parser_take_until(parser, "=,/{}" SPACE) };
	if (!*term->key.text)
		return parser_expected(parser, "a term");
	if (!parser_take_char(parser, '='))
		return NULL;

	bool quoted = parser_take_char(parser, '\'');

	term->value = parser_take_until(parser, quoted ? "'" : ",/{}" SPACE);
	if (!*term->value.text)
		return parser_expected(parser, "a value");
	return !quoted || parser_take_char(parser, '\'')
		       ? NULL
		       : parser_expected(parser, "a closing quote");
}

static struct error *parse_terms(struct parser *parser, term_list *terms)
{
	do
		TRY(parse_term(parser, vec_push(terms, {})));
	while (parser_take_char(parser, ','));
	return NULL;
}

static struct error *parse_to_slash(struct parser *parser, term_list *terms)
{
	if (parser_take_char(parser, '/'))
		return NULL;
	TRY(parse_terms(parser, terms));
	return parser_take_char(parser, '/') ? NULL : parser_expected(parser, "',' or '/'");
}

static struct error *refuse_term(const struct pmu *pmu, const char *key)
{
	CLEANUP(string_list_deinit) string_list names = {};
	CLEANUP(output_deinit) struct output known = output_for_memory();
	struct nearest nearest = { .word = key };

	if (pmu)
		pmu_list_terms(pmu, &names);
	for (size_t i = 0; i < ARRAY_SIZE(common_terms); i++)
		vec_push(&names, xstrdup(common_terms[i].key));
	vec_for_each(name, &names)
		output_printf(&known, "%s%s", name == names.items ? "" : ", ", *name);
	if (pmu)
		pmu_list_aliases(pmu, &names);
	vec_for_each(name, &names)
		nearest_offer(&nearest, *name);

	AUTO_FREE char *suggestion = nearest_suggestion(&nearest, "");

	return error_usage("unknown term '%s'%s\nThe terms are %s", key, suggestion,
			   output_string(&known));
}

/* `pmu` is NULL for an event that takes only the common terms. */
static struct error *apply_term(const struct parser *parser, const struct pmu *pmu,
				const struct term *term, struct event *event)
{
	const struct common_term *common = find_common_term(term->key.text);
	struct pmu_format format = { common ? common->word : 0, UINT64_MAX };
	u64 value = 1;

	if (!common && !(pmu && pmu_find_format(pmu, term->key.text, &format)))
		return parser_blame(parser, term->key, refuse_term(pmu, term->key.text));
	if (common && !term->value.text)
		return parser_blame(parser, term->key,
				    error_usage("%s needs a value", common->key));
	if (common && common->set)
		return parser_blame(parser, term->value, common->set(event, term->value.text));
	if (term->value.text)
		TRY(parser_blame(parser, term->value,
				 parse_u64(term->value.text, UINT64_MAX, &value)));
	return parser_blame(parser, term->value.text ? term->value : term->key,
			    pmu_format_store(format, value, &event->attr));
}

static bool has_key(const term_list *terms, const char *key)
{
	vec_for_each(term, terms)
		if (!strcasecmp(term->key.text, key))
			return true;
	return false;
}

/* An alias leaves a term for the user to fill in by giving it the value "?". */
static struct error *apply_alias(struct event_list *events, const struct pmu *pmu,
				 const struct pmu_alias *alias, const term_list *given)
{
	struct parser parser = { .events = events, .text = alias->terms, .at = alias->terms };
	struct event *event = vec_last(events);
	AUTO_VEC term_list terms = {};

	TRY(error_context(parse_terms(&parser, &terms), "%s in sysfs", alias->name));
	vec_for_each(term, &terms)
		if (!term->value.text || strcmp(term->value.text, "?") != 0)
			TRY(error_context(apply_term(&parser, pmu, term, event), "%s in sysfs",
					  alias->name));
		else if (!has_key(given, term->key.text))
			return error_usage("%s needs a value for %s, as in %s/%s,%s=1/",
					   alias->name, term->key.text, pmu->name, alias->name,
					   term->key.text);
	event->scale = alias->scale;
	event->unit = alias->unit;
	return NULL;
}

/* Applies a bare key if it names a whole event: an alias, a raw code or a generic event. */
static struct error *apply_event_name(struct parser *parser, const struct pmu *pmu, const char *key,
				      const term_list *terms, bool *applied)
{
	struct event *event = vec_last(parser->events);
	struct perf_event_attr generic = {};
	struct pmu_format format;
	struct pmu_alias alias;
	u64 config;

	*applied = true;
	if (pmu_find_alias(pmu, key, &parser->events->arena, &alias))
		return apply_alias(parser->events, pmu, &alias, terms);
	if (raw_parse(key, &config) && !pmu_find_format(pmu, key, &format)) {
		event->attr.config = config;
	} else if (pmu->is_core && event_name_lookup(key, &generic) &&
		   attr_is_generic_hardware(&generic)) {
		event->attr.type = generic.type;
		event->attr.config = generic.config;
	} else {
		*applied = false;
	}
	return NULL;
}

/* The event's name goes first, so that the other terms refine it wherever they stand. */
static struct error *add_pmu_event(struct parser *parser, const struct pmu *pmu, const char *name,
				   const term_list *terms)
{
	struct event *event = parser_add_event(parser, name);
	const struct term *named = NULL;

	event->attr.type = pmu->type;
	event_set_pmu(event, pmu);
	vec_for_each(term, terms) {
		bool applied = false;

		if (!term->value.text)
			TRY(parser_blame(
				parser, term->key,
				apply_event_name(parser, pmu, term->key.text, terms, &applied)));
		if (applied && named)
			return parser_blame(
				parser, term->key,
				error_usage("'%s' has already named the event", named->key.text));
		named = applied ? term : named;
	}
	vec_for_each(term, terms) {
		bool is_generic = attr_is_generic_hardware(&event->attr);

		if (term != named)
			TRY(apply_term(parser, is_generic ? NULL : pmu, term, event));
	}
	return NULL;
}

static void share_name(struct event_list *events, size_t first, const char *name)
{
	for (size_t i = first; events->count > first + 1 && i < events->count; i++)
		events->items[i].shared_name = name;
}

struct error *parse_pmu_event(struct parser *parser, struct word pmu_name)
{
	struct event_list *events = parser->events;
	AUTO_VEC term_list terms = {};
	const char *start = parser->at;
	size_t first = events->count;

	TRY(parse_to_slash(parser, &terms));

	int length = (int)(parser->at - start);

	vec_for_each(pmu, &parser->pmus.all)
		if (pmu_is_called(pmu, pmu_name.text))
			TRY(add_pmu_event(
				parser, pmu,
				arena_printf(&events->arena, "%s/%.*s", pmu->name, length, start),
				&terms));
	share_name(events, first,
		   arena_printf(&events->arena, "%s/%.*s", pmu_name.text, length, start));
	return NULL;
}

struct error *parse_event_terms(struct parser *parser, size_t first)
{
	struct event_list *events = parser->events;
	AUTO_VEC term_list terms = {};
	const char *start = parser->at;

	TRY(parse_to_slash(parser, &terms));
	for (struct event *event = events->items + first; event <= vec_last(events); event++) {
		/* An alias that several PMUs have is already in the form "pmu/alias/". */
		int stem = (int)strlen(event->name) - ends_with(event->name, "/");

		event->name = arena_printf(&events->arena, "%.*s%c%.*s", stem, event->name,
					   event->name[stem] ? ',' : '/', (int)(parser->at - start),
					   start);
		vec_for_each(term, &terms)
			TRY(apply_term(parser, NULL, term, event));
	}
	return NULL;
}

struct error *add_pmu_aliases(struct parser *parser, struct word name)
{
	struct event_list *events = parser->events;
	const term_list terms = { &(struct term){ .key = name }, 1, 1 };
	size_t first = events->count;
	struct pmu_alias alias = {};

	pmus_load(&parser->pmus);
	vec_for_each(pmu, &parser->pmus.all)
		if (pmu_find_alias(pmu, name.text, &events->arena, &alias))
			TRY(add_pmu_event(
				parser, pmu,
				arena_printf(&events->arena, "%s/%s/", pmu->name, alias.name),
				&terms));
	if (events->count == first + 1)
		vec_last(events)->name = alias.name;
	share_name(events, first, name.text);
	return NULL;
}
