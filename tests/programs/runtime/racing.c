/* Uses every part of the runtime from several threads at once. */
#include <cprof/runtime.h>

#include <pthread.h>

static void step(void)
{
	CPROF_SCOPE("block");
	cprof_scope_begin("begun");
	cprof_scope_end();
}

static void add(const struct cprof_count *count, void *sum)
{
	*(uint64_t *)sum += count->count;
}

static void *work(void *unused)
{
	uint64_t sum = 0;
	for (int round = 0; round < 10; round++) {
		for (int i = 0; i < 200; i++)
			step();
		cprof_counts_visit(add, &sum);
		cprof_counts_clear();
		cprof_collect_stop();
		cprof_collect_start();
	}
	return unused;
}

int main(void)
{
	for (int round = 0; round < 3; round++) {
		pthread_t threads[4];
		for (int i = 0; i < 4; i++)
			pthread_create(&threads[i], NULL, work, NULL);
		for (int i = 0; i < 4; i++)
			pthread_join(threads[i], NULL);
	}
	step();
	return 0;
}
