#include "util/task/data_names.h"

const char *data_name(struct session *session, const struct thread *thread, u64 runtime_addr,
		      const struct object **object)
{
	const struct map *map = address_space_find(&thread->leader->space, runtime_addr);
	const struct symbol *symbol =
		map ? object_find_symbol(map->object, runtime_addr - map->bias) : NULL;

	if (object)
		*object = symbol ? map->object : NULL;
	return symbol ? object_symbol_name(map->object, symbol) : NULL;
}
