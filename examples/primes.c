/* The program that `make demo` profiles: it sorts, hashes and counts primes, on two threads. */
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { NUMBERS = 1000000, PRIME_LIMIT = 3000000 };

static int is_prime(unsigned n)
{
	for (unsigned divisor = 2; divisor * divisor <= n; divisor++)
		if (n % divisor == 0)
			return 0;
	return n > 1;
}

static void *count_primes(void *result)
{
	unsigned count = 0;
	for (unsigned n = 0; n < PRIME_LIMIT; n++)
		count += is_prime(n);
	*(unsigned *)result = count;
	return NULL;
}

static uint32_t scramble(uint32_t x)
{
	for (int round = 0; round < 40; round++)
		x = (x ^ x >> 15) * 0x2c1b3c6d + 1;
	return x;
}

static int compare_numbers(const void *a, const void *b)
{
	uint32_t x = *(const uint32_t *)a, y = *(const uint32_t *)b;
	return (x > y) - (x < y);
}

static uint32_t find_median(void)
{
	static uint32_t numbers[NUMBERS];
	for (uint32_t i = 0; i < NUMBERS; i++)
		numbers[i] = scramble(i);
	qsort(numbers, NUMBERS, sizeof(*numbers), compare_numbers);
	return numbers[NUMBERS / 2];
}

int main(void)
{
	pthread_t counter;
	unsigned primes;
	if (pthread_create(&counter, NULL, count_primes, &primes))
		return 1;
	uint32_t median = find_median();
	pthread_join(counter, NULL);
	printf("%u primes; the median is %u\n", primes, median);
	return 0;
}
