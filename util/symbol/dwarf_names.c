#include "util/symbol/dwarf_names.h"

#include <dwarf.h>

#include "util/base/text.h"
#include "util/symbol/demangle.h"

/* Bounds on what a damaged file can make circular or endless. */
#define MAX_REFERENCES 8
#define MAX_SCOPES 32

void dwarf_names_deinit(struct dwarf_names *names)
{
	intern_deinit(&names->functions);
	vec_deinit(&names->names);
	intern_deinit(&names->parents);
	vec_deinit(&names->spans);
	vec_deinit(&names->children);
	arena_deinit(&names->arena);
}

static bool follow(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Die target;

	if (!dwarf_formref_die(dwarf_attr(die, name, &attribute), &target))
		return false;
	*die = target;
	return true;
}

/* The entry that stands inside the namespace or class, which a definition need not. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
	for (int i = 0; i < MAX_REFERENCES; i++) {
		if (!follow(&die, DW_AT_abstract_origin) && !follow(&die, DW_AT_specification))
			break;
	}
	return die;
}

static struct child_span children_of(struct dwarf_names *names, Dwarf_Die *parent)
{
	u32 id = intern(&names->parents, parent->addr);

	if (id == names->spans.count) {
		size_t first = names->children.count;
		Dwarf_Die child;

		for (int end = dwarf_child(parent, &child); !end;
		     end = dwarf_siblingof(&child, &child)) {
			if (dwarf_haschildren(&child) > 0)
				vec_push(&names->children, child);
		}
		vec_push(&names->spans, { first, names->children.count - first });
	}
	return names->spans.items[id];
}

/* Whether a later entry lies among the descendants of `parent`. */
static bool encloses(Dwarf_Die *parent, const Dwarf_Die *die)
{
	Dwarf_Die next;

	return dwarf_siblingof(parent, &next) || next.addr > die->addr;
}

/* DWARF has no links upwards, so this comes down from the unit. False at the top. */
static bool find_parent(struct dwarf_names *names, Dwarf_Die die, Dwarf_Die *parent)
{
	int depth = 0;

	if (!dwarf_diecu(&die, parent, NULL, NULL))
		return false;
	for (; depth < MAX_SCOPES; depth++) {
		struct child_span span = children_of(names, parent);

		if (!span.count)
			break;

		Dwarf_Die *child = &names->children.items[span.first];

		for (size_t count = span.count; count > 1; count -= count / 2)
			child += child[count / 2].addr <= die.addr ? count / 2 : 0;
		if (child->addr >= die.addr || !encloses(child, &die))
			break;
		*parent = *child;
	}
	return depth;
}

static const char *linkage_name(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(
		dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute)
			?: dwarf_attr_integrate(die, DW_AT_MIPS_linkage_name, &attribute));
}

static bool write_demangled(struct output *out, Dwarf_Die *die)
{
	const char *mangled = linkage_name(die);

	return mangled && demangle(out, mangled, strlen(mangled));
}

static const char *scope_name(Dwarf_Die *die, const char *inner)
{
	const char *name = dwarf_diename(die);

	if (name)
		return name;
	switch (dwarf_tag(die)) {
	case DW_TAG_namespace:
		return "(anonymous namespace)";
	case DW_TAG_class_type:
	case DW_TAG_structure_type:
	case DW_TAG_union_type:
		return starts_with(inner, "operator()") ? "{lambda}" : "{unnamed type}";
	default:
		return NULL;
	}
}

/* GCC gives no linkage name to what other units cannot see, such as statics and lambdas. */
static void write_qualified(struct dwarf_names *names, struct output *out, Dwarf_Die die,
			    const char *own_name)
{
	const char *parts[MAX_SCOPES] = { own_name };
	size_t count = 1;

	for (int i = 1; i < MAX_SCOPES && find_parent(names, declaration_of(die), &die); i++) {
		if (dwarf_tag(&die) == DW_TAG_subprogram && write_demangled(out, &die)) {
			output_str(out, "::");
			break;
		}
		parts[count] = scope_name(&die, parts[count - 1]);
		count += parts[count] != NULL;
	}
	while (count--) {
		output_str(out, parts[count]);
		output_str(out, count ? "::" : "");
	}
}

static const char *make_name(struct dwarf_names *names, Dwarf_Die *function, bool has_scopes)
{
	CLEANUP(output_deinit) struct output out = output_for_memory();
	const char *stored = names->no_demangle && has_scopes ? linkage_name(function) : NULL;
	const char *own_name = dwarf_diename(function) ?: "[unknown]";

	if (stored || !has_scopes)
		return text_escape(&names->arena, stored ?: own_name);
	if (!write_demangled(&out, function))
		write_qualified(names, &out, *function, own_name);
	return text_escape(&names->arena, output_string(&out));
}

const char *dwarf_names_of_call(struct dwarf_names *names, Dwarf_Die *call, bool has_scopes)
{
	Dwarf_Die function = *call;

	follow(&function, DW_AT_abstract_origin);

	u32 id = intern(&names->functions, function.addr);

	if (id == names->names.count)
		vec_push(&names->names, make_name(names, &function, has_scopes));
	return names->names.items[id];
}
