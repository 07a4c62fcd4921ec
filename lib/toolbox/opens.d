#!/usr/bin/env -S sonde run
/*
 * Files as they are opened, and the attempts that fail.
 *
 * The path is read at the return. At the entry, its page may not be in memory yet.
 */
#pragma D option quiet
#pragma D option defaultargs
#pragma D option strsize=4k

inline int watched = !$target || progenyof($target);

BEGIN
{
    printf("%8s  %-16s %8s  %s\n", "PID", "COMMAND", "RESULT", "PATH");
}

syscall::open:entry, syscall::creat:entry
/watched/
{
    self->path = arg0;
}

syscall::openat:entry, syscall::openat2:entry
/watched/
{
    self->path = arg1;
}

syscall::open:return, syscall::creat:return, syscall::openat:return, syscall::openat2:return
/self->path/
{
    this->path = self->path;
    self->path = 0;
    printf("%8d  %-16s %8s  %s\n", pid, execname, errno ? errno_name(errno) : lltostr(arg0),
           errno == EFAULT ? "?" : copyinstr(this->path));
}
