/* What the libFuzzer targets share. jobs/fuzz.sh builds and runs them. */
#ifndef ROOST_TESTS_FUZZ_H
#define ROOST_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

/* libFuzzer finds the first by its name. It ends the run after ROOST_FUZZ_SECONDS of CPU time. */
[[gnu::visibility("default")]] int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts unless the condition holds, which has libFuzzer keep the input. */
#define REQUIRE(condition) ((condition) ? (void)0 : broken_promise(__FILE__, __LINE__, #condition))
[[noreturn]] void broken_promise(const char *file, int line, const char *condition);

/* The path of a file in memory that holds these bytes until the next call. */
const char *file_holding(const void *bytes, size_t size);

#endif
