/* Stands in for libFuzzer: hands a fuzz target each file that is named. */
#include "base/file.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++) {
		AUTO_BUFFER struct buffer content = {0};
		int failure = file_read(argv[i], &content);
		fprintf(stderr, "%s: %s\n", argv[i], failure ? strerror(failure) : "running");
		/* In a block of just its size, a sanitizer sees any read past the end. */
		AUTO_FREE uint8_t *data = malloc(MAX(content.len, 1));
		if (failure || !data)
			return 1;
		memcpy(data, buffer_span(&content).data, content.len);
		LLVMFuzzerTestOneInput(data, content.len);
	}
	return 0;
}
