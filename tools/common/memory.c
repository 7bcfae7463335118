#include "common/memory.h"

#include <malloc.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MIB = 1 << 20, HUGE_PAGE = 2 * MIB, LARGE_HEAP = 10 * MIB, RESERVED = 256 * MIB };
enum { USUAL_TOP_PAD = 128 << 10, USUAL_MMAP_THRESHOLD = 128 << 10 };

/* The part of the heap that has yet to get huge pages, or 0. A tiny job never reaches it. */
static uintptr_t huge_from;

static void spend(void)
{
	uintptr_t end = (uintptr_t)sbrk(0);
	mallopt(M_MMAP_THRESHOLD, 4 * MIB);
	if (huge_from < end)
		madvise((void *)huge_from, end - huge_from, MADV_HUGEPAGE);
	huge_from = 0;
}

void memory_tune(bool sparing)
{
	/* Advice is for addresses, so the heap first has to cover them. */
	mallopt(M_TRIM_THRESHOLD, 2 * RESERVED);
	mallopt(M_MMAP_THRESHOLD, 4 * MIB);
	mallopt(M_TOP_PAD, RESERVED);
	void *volatile start = malloc(MIB);
	huge_from = start ? ((uintptr_t)start + MIB / 2 + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE : 0;
	free(start);
	mallopt(M_TOP_PAD, USUAL_TOP_PAD);
	mallopt(M_MMAP_THRESHOLD, USUAL_MMAP_THRESHOLD);
	if (huge_from && !sparing)
		spend();
}

void memory_review(void)
{
	if (!huge_from)
		return;
	struct mallinfo2 heap = mallinfo2();
	if (heap.uordblks + heap.hblkhd > LARGE_HEAP)
		spend();
}
