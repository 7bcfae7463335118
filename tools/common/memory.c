#include "common/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MIB = 1 << 20, HUGE_PAGE = 2 * MIB, RESERVED = 256 * MIB, USUAL_TOP_PAD = 128 << 10 };

/* Every step is a hint: where one fails, the tool is only slower. */
void memory_tune(bool sparing)
{
	size_t small_bytes = sparing ? 12 * MIB : MIB / 2;
	mallopt(M_MMAP_THRESHOLD, 4 * MIB);
	mallopt(M_TRIM_THRESHOLD, 2 * RESERVED);

	/* Advice is for addresses, so the heap first has to cover them. */
	mallopt(M_TOP_PAD, RESERVED);
	void *volatile start = malloc(MIB);
	mallopt(M_TOP_PAD, USUAL_TOP_PAD);
	uintptr_t from = ((uintptr_t)start + small_bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE,
	          end = (uintptr_t)sbrk(0);
	if (start && from < end)
		madvise((void *)from, end - from, MADV_HUGEPAGE);
	free(start);
	if (sparing)
		mallopt(M_MMAP_THRESHOLD, MIB / 8);
}
