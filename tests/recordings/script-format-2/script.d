/* Recorded in a guest, with `sonde record --for script.d -- ./chains children 2`. */
#pragma D option quiet

syscall::openat:entry /pid == $target/ { self->path = arg1; }
syscall::openat:return /self->path/
{
    printf("%s %d %d\n", basename(copyinstr(self->path)), arg0, *(char *)copyin(self->path, 1));
    self->path = 0;
}

pid$target:a.out:main:entry { printf("%s has %d arguments\n", probefunc, arg0); }
syscall::getppid:entry /ppid == $target/ { @stacks[execname, uid, ustack(4)] = count(); }
