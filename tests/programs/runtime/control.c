/* Controls its own counting, and prints what it sees. For -finstrument-functions. */
#include <cprof/runtime.h>

#include <stdio.h>

static void step(void)
{
}

static void steps(int count)
{
	while (count--)
		step();
}

static void show(const struct cprof_count *count, void *when)
{
	if (count->function == (const void *)step)
		printf("%s: %s %llu\n", (const char *)when,
		       count->kind == CPROF_CALLS ? "calls" : "entries", (unsigned long long)count->count);
}

int main(void)
{
	printf("collecting: %d\n", cprof_collecting());
	steps(1);
	cprof_collect_start();
	printf("collecting: %d\n", cprof_collecting());
	steps(20);
	step();
	cprof_counts_visit(show, "default");
	puts(cprof_status_message(cprof_counts_choose(CPROF_CALLS)));
	cprof_counts_clear();
	cprof_counts_visit(show, "cleared");
	cprof_collect_stop();
	steps(300);
	puts(cprof_status_message(cprof_counts_choose(0)));
	cprof_counts_choose(CPROF_FUNCTIONS | CPROF_CALLS);
	cprof_collect_start();
	steps(4000);
	step();
	cprof_counts_visit(show, "chosen");
	cprof_collect_close();
	steps(50000);
	puts(cprof_status_message(cprof_collect_start()));
	return !(cprof_collect_stop() == CPROF_CLOSED && cprof_collect_close() == CPROF_CLOSED &&
	         cprof_counts_clear() == CPROF_CLOSED && cprof_counts_visit(show, "") == CPROF_CLOSED &&
	         cprof_counts_choose(CPROF_LINES) == CPROF_CLOSED && !cprof_collecting());
}
