/* What can be learned from a live process, beyond its mappings. */
#pragma once

#include "sym/elf.h"

/* An entry (AT_*) of what the kernel told the process when it started; 0 if there is none. */
uint64_t process_auxiliary(pid_t pid, uint64_t type);
bool process_read(pid_t pid, uint64_t address, void *bytes, size_t size);

/* Whether this thread holds the process with ptrace. */
bool process_is_held(pid_t pid);
/*
 * Lets a process that is held after exec run until its dynamic linker, which is mapped with `bias`,
 * has loaded and relocated its libraries. No constructor has run by then. It is held again.
 */
int process_load_libraries(pid_t pid, struct elf_file *linker, uint64_t bias, struct error *error);
/*
 * Lets a process that is held after exec, or with its libraries loaded, run until its constructors
 * are done. One that does not start as C programs do is held just after its entry point instead,
 * and one that executes another program meanwhile at the start of that. It may also have ended.
 */
void process_run_to_main(pid_t pid);

/* What the dynamic linker calls before and after it changes the list of libraries; or NULL. */
const struct elf_symbol *linker_notifier(struct elf_file *linker);
