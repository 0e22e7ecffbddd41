#include "arch/arch.h"

#include "util/base/text.h"

const struct arch *arch_find(const char *name)
{
	static const struct {
		const char *prefix;
		const struct arch *arch;
	} names[] = {
		{ "x86", &arch_x86_64 },
		{ "i686", &arch_i386 },
		{ "aarch64", &arch_arm64 },
		{ "arm64", &arch_arm64 },
	};

	for (size_t i = 0; name && i < ARRAY_SIZE(names); i++)
		if (starts_with(name, names[i].prefix))
			return names[i].arch;
	return NULL;
}
