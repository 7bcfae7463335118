/* Counts and times a little, and then damages the memory that it shares with the recorder. The
 * argument is a seed. */
#include <cprof/runtime.h>

#include <stdlib.h>
#include <sys/shm.h>
#include <unistd.h>

enum { HEADER_WORDS = 16, USED_WORDS = 400 };

static void nest(int depth)
{
	CPROF_SCOPE("nest");
	if (depth)
		nest(depth - 1);
}

int main(int argc, char **argv)
{
	const char *id = getenv("CPROF_RUNTIME");
	if (argc != 2 || !id)
		return 1;
	nest(5);
	cprof_collect_stop();
	srandom(strtol(argv[1], NULL, 10));
	uint32_t *words = shmat((int)strtol(id, NULL, 10), NULL, 0);
	for (int i = 0; i < 40; i++) {
		uint32_t values[] = {random() % 8, random() % 40, random(), -1U, (random() % 8) << 16};
		words[HEADER_WORDS + random() % USED_WORDS] = values[random() % 5];
	}
	words[4] = random(); /* the number of cells in use */
	_exit(0);
}
