#!/usr/bin/env -S sonde run
/*
 * Bytes read and written, by file.
 *
 * Counts what the calls move, whether or not it reaches a disk. Mapped files are not seen.
 */
#pragma D option quiet
#pragma D option defaultargs
#pragma D option strsize=1k

inline int watched = !$target || progenyof($target);

self int fd; /* 1 more than the descriptor, since 0 means unset */
inline string path = fds[self->fd - 1].fi_pathname;

syscall::read:entry, syscall::readv:entry, syscall::pread*:entry,
syscall::write:entry, syscall::writev:entry, syscall::pwrite*:entry
/watched/
{
    self->fd = arg0 + 1;
}

syscall::read:return, syscall::readv:return, syscall::pread*:return
/self->fd && arg0 > 0/
{
    @read[execname, path] = sum(arg0);
}

syscall::write:return, syscall::writev:return, syscall::pwrite*:return
/self->fd && arg0 > 0/
{
    @written[execname, path] = sum(arg0);
}

syscall::read:return, syscall::readv:return, syscall::pread*:return,
syscall::write:return, syscall::writev:return, syscall::pwrite*:return
{
    self->fd = 0;
}

END
{
    printf("%-16s %12s %12s  %s\n", "COMMAND", "READ", "WRITTEN", "PATH");
    printa("%-16s %@12d %@12d  %s\n", @read, @written);
}
