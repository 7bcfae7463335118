/* The slow program of docs/tutorial.md: it counts the words of a text. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { TEXT_SIZE = 400000, BUCKETS = 4096, ROUNDS = 500 };

static char text[TEXT_SIZE + 1];
static unsigned counts[BUCKETS];

static void lower_case(char *letters)
{
	for (size_t i = 0; i < strlen(letters); i++)
		letters[i] = (char)tolower(letters[i]);
}

static void count_words(const char *letters)
{
	for (unsigned hash = 0; *letters; letters++) {
		if (*letters == ' ')
			counts[hash % BUCKETS]++;
		hash = *letters == ' ' ? 0 : hash * 31 + *letters;
	}
}

int main(void)
{
	const char phrase[] = "The quick Fox ";
	for (size_t i = 0; i < TEXT_SIZE; i++)
		text[i] = phrase[i % strlen(phrase)];
	lower_case(text);
	for (int round = 0; round < ROUNDS; round++)
		count_words(text);
	printf("%u foxes\n", counts[(('f' * 31 + 'o') * 31 + 'x') % BUCKETS] / ROUNDS);
	return 0;
}
