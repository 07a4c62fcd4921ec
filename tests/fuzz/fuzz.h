/* What the fuzz targets share. Each has libFuzzer's entry point, and tools/fuzz runs them. */
#pragma once

#include "ir/ir.h"
#include "probe/catalogue.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Reading the kernel's types takes longer than compiling a script, so inputs share a catalogue. */
struct catalogue *fuzz_catalogue(void);
/* Takes a program, or NULL, as far as eBPF, and renders any error. Nothing is loaded or run. */
void fuzz_generate(struct ir_program *program, struct catalogue *catalogue, struct error *error);

/* Traces are written to the current folder: to "input", or to these two. */
#define FUZZ_METADATA "trace/metadata"
#define FUZZ_STREAM "trace/stream"

void fuzz_write(const char *path, const void *data, size_t size);
void fuzz_remove_files(void);
/* Does to a trace what dump, stats and lock report do. */
void fuzz_read_trace(char *path);
