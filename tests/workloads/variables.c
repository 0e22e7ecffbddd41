/* Prints, for mkdata, its own mappings of files and a wait on each of several kinds of address. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int in_data = 1;
static int in_bss;
/* Its end lies in the anonymous part of .bss. */
char table[1 << 20];
int mangled __asm__("_ZN5queue4lockE");

/* With `all`, as under record -d. */
static void print_maps(int all)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	char line[4096];

	while (maps && fgets(line, sizeof(line), maps)) {
		char *at = line;
		unsigned long start = strtoul(at, &at, 16);
		unsigned long end = strtoul(at + 1, &at, 16);
		int is_code = at[3] == 'x';
		unsigned long offset = strtoul(at + strlen(" rwxp"), &at, 16);
		const char *path = strchr(at, '/');

		if (path && (is_code || all))
			printf("mmap2 start=%lu size=%lu offset=%lu %s path=%s", start, end - start,
			       offset, is_code ? "" : "data", path);
	}
	if (maps)
		fclose(maps);
}

int main(int argc, char **argv)
{
	void *heap = malloc(1);
	const void *addresses[] = { &in_data, &in_bss, table + 0x80040, &mangled, stdout,
				    heap,     &argc };

	print_maps(argc > 1);
	/* The first is the longest. */
	for (int i = 0; i < (int)(sizeof(addresses) / sizeof(*addresses)); i++)
		printf("sample addr=%p time=%ds period=%dms\n", addresses[i], i + 1, 100 - i);
	free(heap);
	return 0;
}
