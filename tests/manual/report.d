syscall::read:entry /progenyof($target)/ { @[execname] = count(); } END { trunc(@, $1); }
