#include "probe/syscall_table.h"

#include "base/alloc.h"

// clang-format off
const struct syscall_row syscall_rows[] = {
    {"read", 0, 3, 63, 3, "unsigned int fd, char *buf, size_t count"},
    {"write", 1, 4, 64, 4, "unsigned int fd, const char *buf, size_t count"},
    {"open", 2, 5, -1, 5, "const char *filename, int flags, umode_t mode"},
    {"close", 3, 6, 57, 6, "unsigned int fd"},
    {"stat", 4, 106, -1, 106, "const char *filename, struct stat *statbuf"},
    {"fstat", 5, 108, 80, 108, "unsigned int fd, struct stat *statbuf"},
    {"lstat", 6, 107, -1, 107, "const char *filename, struct stat *statbuf"},
    {"poll", 7, 168, -1, 168, "struct pollfd *ufds, unsigned int nfds, int timeout_msecs"},
    {"lseek", 8, 19, 62, 19, "unsigned int fd, off_t offset, unsigned int whence"},
    {"mmap", 9, -1, 222, -1, "unsigned long addr, unsigned long len, unsigned long prot, "
     "unsigned long flags, unsigned long fd, unsigned long off"},
    {"mprotect", 10, 125, 226, 125, "unsigned long start, size_t len, unsigned long prot"},
    {"munmap", 11, 91, 215, 91, "unsigned long addr, size_t len"},
    {"brk", 12, 45, 214, 45, "unsigned long brk"},
    {"rt_sigaction", 13, 174, 134, 174, "int sig, const struct sigaction *act, "
     "struct sigaction *oact, size_t sigsetsize"},
    {"rt_sigprocmask", 14, 175, 135, 175,
     "int how, sigset_t *nset, sigset_t *oset, size_t sigsetsize"},
    {"rt_sigreturn", 15, 173, 139, 173, ""},
    {"ioctl", 16, 54, 29, 54, "unsigned int fd, unsigned int cmd, unsigned long arg"},
    {"pread64", 17, 180, 67, 180, "unsigned int fd, char *buf, size_t count, loff_t pos"},
    {"pwrite64", 18, 181, 68, 181, "unsigned int fd, const char *buf, size_t count, loff_t pos"},
    {"readv", 19, 145, 65, 145, "unsigned long fd, const struct iovec *vec, unsigned long vlen"},
    {"writev", 20, 146, 66, 146, "unsigned long fd, const struct iovec *vec, unsigned long vlen"},
    {"access", 21, 33, -1, 33, "const char *filename, int mode"},
    {"pipe", 22, 42, -1, 42, "int *fildes"},
    {"select", 23, -1, -1, -1, "int n, fd_set *inp, fd_set *outp, fd_set *exp, "
     "struct __kernel_old_timeval *tvp"},
    {"sched_yield", 24, 158, 124, 158, ""},
    {"mremap", 25, 163, 216, 163,
     "unsigned long addr, unsigned long old_len, unsigned long new_len, "
     "unsigned long flags, unsigned long new_addr"},
    {"msync", 26, 144, 227, 144, "unsigned long start, size_t len, int flags"},
    {"mincore", 27, 218, 232, 219, "unsigned long start, size_t len, unsigned char *vec"},
    {"madvise", 28, 219, 233, 220, "unsigned long start, size_t len_in, int behavior"},
    {"shmget", 29, 395, 194, 307, "key_t key, size_t size, int shmflg"},
    {"shmat", 30, 397, 196, 305, "int shmid, char *shmaddr, int shmflg"},
    {"shmctl", 31, 396, 195, 308, "int shmid, int cmd, struct shmid_ds *buf"},
    {"dup", 32, 41, 23, 41, "unsigned int fildes"},
    {"dup2", 33, 63, -1, 63, "unsigned int oldfd, unsigned int newfd"},
    {"pause", 34, 29, -1, 29, ""},
    {"nanosleep", 35, 162, 101, 162,
     "struct __kernel_timespec *rqtp, struct __kernel_timespec *rmtp"},
    {"getitimer", 36, 105, 102, 105, "int which, struct __kernel_old_itimerval *value"},
    {"alarm", 37, 27, -1, -1, "unsigned int seconds"},
    {"setitimer", 38, 104, 103, 104, "int which, struct __kernel_old_itimerval *value, "
     "struct __kernel_old_itimerval *ovalue"},
    {"getpid", 39, 20, 172, 20, ""},
    {"sendfile", 40, 187, 71, 187, "int out_fd, int in_fd, loff_t *offset, size_t count"},
    {"socket", 41, 359, 198, 281, "int family, int type, int protocol"},
    {"connect", 42, 362, 203, 283, "int fd, struct sockaddr *uservaddr, int addrlen"},
    {"accept", 43, -1, 202, 285, "int fd, struct sockaddr *upeer_sockaddr, int *upeer_addrlen"},
    {"sendto", 44, 369, 206, 290, "int fd, void *buff, size_t len, unsigned int flags, "
     "struct sockaddr *addr, int addr_len"},
    {"recvfrom", 45, 371, 207, 292, "int fd, void *ubuf, size_t size, unsigned int flags, "
     "struct sockaddr *addr, int *addr_len"},
    {"sendmsg", 46, 370, 211, 296, "int fd, struct user_msghdr *msg, unsigned int flags"},
    {"recvmsg", 47, 372, 212, 297, "int fd, struct user_msghdr *msg, unsigned int flags"},
    {"shutdown", 48, 373, 210, 293, "int fd, int how"},
    {"bind", 49, 361, 200, 282, "int fd, struct sockaddr *umyaddr, int addrlen"},
    {"listen", 50, 363, 201, 284, "int fd, int backlog"},
    {"getsockname", 51, 367, 204, 286, "int fd, struct sockaddr *usockaddr, int *usockaddr_len"},
    {"getpeername", 52, 368, 205, 287, "int fd, struct sockaddr *usockaddr, int *usockaddr_len"},
    {"socketpair", 53, 360, 199, 288, "int family, int type, int protocol, int *usockvec"},
    {"setsockopt", 54, 366, 208, 294, "int fd, int level, int optname, char *optval, int optlen"},
    {"getsockopt", 55, 365, 209, 295, "int fd, int level, int optname, char *optval, int *optlen"},
    {"clone", 56, 120, 220, 120,
     "unsigned long clone_flags, unsigned long newsp, int *parent_tidptr, "
     "int *child_tidptr, unsigned long tls"},
    {"fork", 57, 2, -1, 2, ""},
    {"vfork", 58, 190, -1, 190, ""},
    {"execve", 59, 11, 221, 11, "const char *filename, const char **argv, const char **envp"},
    {"exit", 60, 1, 93, 1, "int error_code"},
    {"wait4", 61, 114, 260, 114, "pid_t upid, int *stat_addr, int options, struct rusage *ru"},
    {"kill", 62, 37, 129, 37, "pid_t pid, int sig"},
    {"uname", 63, 122, 160, 122, "struct new_utsname *name"},
    {"semget", 64, 393, 190, 299, "key_t key, int nsems, int semflg"},
    {"semop", 65, -1, 193, 298, "int semid, struct sembuf *tsops, unsigned int nsops"},
    {"semctl", 66, 394, 191, 300, "int semid, int semnum, int cmd, unsigned long arg"},
    {"shmdt", 67, 398, 197, 306, "char *shmaddr"},
    {"msgget", 68, 399, 186, 303, "key_t key, int msgflg"},
    {"msgsnd", 69, 400, 189, 301, "int msqid, struct msgbuf *msgp, size_t msgsz, int msgflg"},
    {"msgrcv", 70, 401, 188, 302, "int msqid, struct msgbuf *msgp, size_t msgsz, long msgtyp, "
     "int msgflg"},
    {"msgctl", 71, 402, 187, 304, "int msqid, int cmd, struct msqid_ds *buf"},
    {"fcntl", 72, 55, 25, 55, "unsigned int fd, unsigned int cmd, unsigned long arg"},
    {"flock", 73, 143, 32, 143, "unsigned int fd, unsigned int cmd"},
    {"fsync", 74, 118, 82, 118, "unsigned int fd"},
    {"fdatasync", 75, 148, 83, 148, "unsigned int fd"},
    {"truncate", 76, 92, 45, 92, "const char *path, long length"},
    {"ftruncate", 77, 93, 46, 93, "unsigned int fd, off_t length"},
    {"getdents", 78, 141, -1, 141,
     "unsigned int fd, struct linux_dirent *dirent, unsigned int count"},
    {"getcwd", 79, 183, 17, 183, "char *buf, unsigned long size"},
    {"chdir", 80, 12, 49, 12, "const char *filename"},
    {"fchdir", 81, 133, 50, 133, "unsigned int fd"},
    {"rename", 82, 38, -1, 38, "const char *oldname, const char *newname"},
    {"mkdir", 83, 39, -1, 39, "const char *pathname, umode_t mode"},
    {"rmdir", 84, 40, -1, 40, "const char *pathname"},
    {"creat", 85, 8, -1, 8, "const char *pathname, umode_t mode"},
    {"link", 86, 9, -1, 9, "const char *oldname, const char *newname"},
    {"unlink", 87, 10, -1, 10, "const char *pathname"},
    {"symlink", 88, 83, -1, 83, "const char *oldname, const char *newname"},
    {"readlink", 89, 85, -1, 85, "const char *path, char *buf, int bufsiz"},
    {"chmod", 90, 15, -1, 15, "const char *filename, umode_t mode"},
    {"fchmod", 91, 94, 52, 94, "unsigned int fd, umode_t mode"},
    {"chown", 92, 182, -1, 182, "const char *filename, uid_t user, gid_t group"},
    {"fchown", 93, 95, 55, 95, "unsigned int fd, uid_t user, gid_t group"},
    {"lchown", 94, 16, -1, 16, "const char *filename, uid_t user, gid_t group"},
    {"umask", 95, 60, 166, 60, "int mask"},
    {"gettimeofday", 96, 78, 169, 78, "struct __kernel_old_timeval *tv, struct timezone *tz"},
    {"getrlimit", 97, 76, 163, -1, "unsigned int resource, struct rlimit *rlim"},
    {"getrusage", 98, 77, 165, 77, "int who, struct rusage *ru"},
    {"sysinfo", 99, 116, 179, 116, "struct sysinfo *info"},
    {"times", 100, 43, 153, 43, "struct tms *tbuf"},
    {"ptrace", 101, 26, 117, 26, "long request, long pid, unsigned long addr, unsigned long data"},
    {"getuid", 102, 24, 174, 24, ""},
    {"syslog", 103, 103, 116, 103, "int type, char *buf, int len"},
    {"getgid", 104, 47, 176, 47, ""},
    {"setuid", 105, 23, 146, 23, "uid_t uid"},
    {"setgid", 106, 46, 144, 46, "gid_t gid"},
    {"geteuid", 107, 49, 175, 49, ""},
    {"getegid", 108, 50, 177, 50, ""},
    {"setpgid", 109, 57, 154, 57, "pid_t pid, pid_t pgid"},
    {"getppid", 110, 64, 173, 64, ""},
    {"getpgrp", 111, 65, -1, 65, ""},
    {"setsid", 112, 66, 157, 66, ""},
    {"setreuid", 113, 70, 145, 70, "uid_t ruid, uid_t euid"},
    {"setregid", 114, 71, 143, 71, "gid_t rgid, gid_t egid"},
    {"getgroups", 115, 80, 158, 80, "int gidsetsize, gid_t *grouplist"},
    {"setgroups", 116, 81, 159, 81, "int gidsetsize, gid_t *grouplist"},
    {"setresuid", 117, 164, 147, 164, "uid_t ruid, uid_t euid, uid_t suid"},
    {"getresuid", 118, 165, 148, 165, "uid_t *ruidp, uid_t *euidp, uid_t *suidp"},
    {"setresgid", 119, 170, 149, 170, "gid_t rgid, gid_t egid, gid_t sgid"},
    {"getresgid", 120, 171, 150, 171, "gid_t *rgidp, gid_t *egidp, gid_t *sgidp"},
    {"getpgid", 121, 132, 155, 132, "pid_t pid"},
    {"setfsuid", 122, 138, 151, 138, "uid_t uid"},
    {"setfsgid", 123, 139, 152, 139, "gid_t gid"},
    {"getsid", 124, 147, 156, 147, "pid_t pid"},
    {"capget", 125, 184, 90, 184, "cap_user_header_t header, cap_user_data_t dataptr"},
    {"capset", 126, 185, 91, 185, "cap_user_header_t header, const cap_user_data_t data"},
    {"rt_sigpending", 127, 176, 136, 176, "sigset_t *uset, size_t sigsetsize"},
    {"rt_sigtimedwait", 128, 177, 137, 177, "const sigset_t *uthese, siginfo_t *uinfo, "
     "const struct __kernel_timespec *uts, size_t sigsetsize"},
    {"rt_sigqueueinfo", 129, 178, 138, 178, "pid_t pid, int sig, siginfo_t *uinfo"},
    {"rt_sigsuspend", 130, 179, 133, 179, "sigset_t *unewset, size_t sigsetsize"},
    {"sigaltstack", 131, 186, 132, 186, "const stack_t *uss, stack_t *uoss"},
    {"utime", 132, 30, -1, -1, "char *filename, struct utimbuf *times"},
    {"mknod", 133, 14, -1, 14, "const char *filename, umode_t mode, unsigned int dev"},
    {"uselib", 134, 86, -1, 86, "const char *library"},
    {"personality", 135, 136, 92, 136, "unsigned int personality"},
    {"ustat", 136, 62, -1, 62, "unsigned int dev, struct ustat *ubuf"},
    {"statfs", 137, 99, 43, 99, "const char *pathname, struct statfs *buf"},
    {"fstatfs", 138, 100, 44, 100, "unsigned int fd, struct statfs *buf"},
    {"sysfs", 139, 135, -1, 135, "int option, unsigned long arg1, unsigned long arg2"},
    {"getpriority", 140, 96, 141, 96, "int which, int who"},
    {"setpriority", 141, 97, 140, 97, "int which, int who, int niceval"},
    {"sched_setparam", 142, 154, 118, 154, "pid_t pid, struct sched_param *param"},
    {"sched_getparam", 143, 155, 121, 155, "pid_t pid, struct sched_param *param"},
    {"sched_setscheduler", 144, 156, 119, 156, "pid_t pid, int policy, struct sched_param *param"},
    {"sched_getscheduler", 145, 157, 120, 157, "pid_t pid"},
    {"sched_get_priority_max", 146, 159, 125, 159, "int policy"},
    {"sched_get_priority_min", 147, 160, 126, 160, "int policy"},
    {"sched_rr_get_interval", 148, 161, 127, 161, "pid_t pid, struct __kernel_timespec *interval"},
    {"mlock", 149, 150, 228, 150, "unsigned long start, size_t len"},
    {"munlock", 150, 151, 229, 151, "unsigned long start, size_t len"},
    {"mlockall", 151, 152, 230, 152, "int flags"},
    {"munlockall", 152, 153, 231, 153, ""},
    {"vhangup", 153, 111, 58, 111, ""},
    {"modify_ldt", 154, 123, -1, -1, "int func, void *ptr, unsigned long bytecount"},
    {"pivot_root", 155, 217, 41, 218, "const char *new_root, const char *put_old"},
    {"_sysctl", 156, 149, -1, 149, "struct __sysctl_args *args"},
    {"prctl", 157, 172, 167, 172, "int option, unsigned long arg2, unsigned long arg3, "
     "unsigned long arg4, unsigned long arg5"},
    {"arch_prctl", 158, 384, -1, -1, "int option, unsigned long arg2"},
    {"adjtimex", 159, 124, 171, 124, "struct __kernel_timex *txc_p"},
    {"setrlimit", 160, 75, 164, 75, "unsigned int resource, struct rlimit *rlim"},
    {"chroot", 161, 61, 51, 61, "const char *filename"},
    {"sync", 162, 36, 81, 36, ""},
    {"acct", 163, 51, 89, 51, "const char *name"},
    {"settimeofday", 164, 79, 170, 79, "struct __kernel_old_timeval *tv, struct timezone *tz"},
    {"mount", 165, 21, 40, 21, "char *dev_name, char *dir_name, char *type, unsigned long flags, "
     "void *data"},
    {"umount2", 166, 52, 39, 52, "char *name, int flags"},
    {"swapon", 167, 87, 224, 87, "const char *specialfile, int swap_flags"},
    {"swapoff", 168, 115, 225, 115, "const char *specialfile"},
    {"reboot", 169, 88, 142, 88, "int magic1, int magic2, unsigned int cmd, void *arg"},
    {"sethostname", 170, 74, 161, 74, "char *name, int len"},
    {"setdomainname", 171, 121, 162, 121, "char *name, int len"},
    {"iopl", 172, 110, -1, -1, "unsigned int level"},
    {"ioperm", 173, 101, -1, -1, "unsigned long from, unsigned long num, int turn_on"},
    {"create_module", 174, 127, -1, -1, ""},
    {"init_module", 175, 128, 105, 128, "void *umod, unsigned long len, const char *uargs"},
    {"delete_module", 176, 129, 106, 129, "const char *name_user, unsigned int flags"},
    {"get_kernel_syms", 177, 130, -1, -1, ""},
    {"query_module", 178, 167, -1, -1, ""},
    {"quotactl", 179, 131, 60, 131, "unsigned int cmd, const char *special, qid_t id, void *addr"},
    {"nfsservctl", 180, 169, 42, 169, ""},
    {"getpmsg", 181, 188, -1, -1, ""},
    {"putpmsg", 182, 189, -1, -1, ""},
    {"afs_syscall", 183, 137, -1, -1, ""},
    {"tuxcall", 184, -1, -1, -1, ""},
    {"security", 185, -1, -1, -1, ""},
    {"gettid", 186, 224, 178, 224, ""},
    {"readahead", 187, 225, 213, 225, "int fd, loff_t offset, size_t count"},
    {"setxattr", 188, 226, 5, 226, "const char *pathname, const char *name, const void *value, "
     "size_t size, int flags"},
    {"lsetxattr", 189, 227, 6, 227, "const char *pathname, const char *name, const void *value, "
     "size_t size, int flags"},
    {"fsetxattr", 190, 228, 7, 228, "int fd, const char *name, const void *value, size_t size, "
     "int flags"},
    {"getxattr", 191, 229, 8, 229,
     "const char *pathname, const char *name, void *value, size_t size"},
    {"lgetxattr", 192, 230, 9, 230,
     "const char *pathname, const char *name, void *value, size_t size"},
    {"fgetxattr", 193, 231, 10, 231, "int fd, const char *name, void *value, size_t size"},
    {"listxattr", 194, 232, 11, 232, "const char *pathname, char *list, size_t size"},
    {"llistxattr", 195, 233, 12, 233, "const char *pathname, char *list, size_t size"},
    {"flistxattr", 196, 234, 13, 234, "int fd, char *list, size_t size"},
    {"removexattr", 197, 235, 14, 235, "const char *pathname, const char *name"},
    {"lremovexattr", 198, 236, 15, 236, "const char *pathname, const char *name"},
    {"fremovexattr", 199, 237, 16, 237, "int fd, const char *name"},
    {"tkill", 200, 238, 130, 238, "pid_t pid, int sig"},
    {"time", 201, 13, -1, -1, "__kernel_old_time_t *tloc"},
    {"futex", 202, 240, 98, 240,
     "u32 *uaddr, int op, u32 val, const struct __kernel_timespec *utime, "
     "u32 *uaddr2, u32 val3"},
    {"sched_setaffinity", 203, 241, 122, 241, "pid_t pid, unsigned int len, "
     "unsigned long *user_mask_ptr"},
    {"sched_getaffinity", 204, 242, 123, 242, "pid_t pid, unsigned int len, "
     "unsigned long *user_mask_ptr"},
    {"set_thread_area", 205, 243, -1, -1, "struct user_desc *u_info"},
    {"io_setup", 206, 245, 0, 243, "unsigned int nr_events, aio_context_t *ctxp"},
    {"io_destroy", 207, 246, 1, 244, "aio_context_t ctx"},
    {"io_getevents", 208, 247, 4, 245, "aio_context_t ctx_id, long min_nr, long nr, "
     "struct io_event *events, struct __kernel_timespec *timeout"},
    {"io_submit", 209, 248, 2, 246, "aio_context_t ctx_id, long nr, struct iocb **iocbpp"},
    {"io_cancel", 210, 249, 3, 247,
     "aio_context_t ctx_id, struct iocb *iocb, struct io_event *result"},
    {"get_thread_area", 211, 244, -1, -1, "struct user_desc *u_info"},
    {"lookup_dcookie", 212, 253, 18, 249, "u64 cookie64, char *buf, size_t len"},
    {"epoll_create", 213, 254, -1, 250, "int size"},
    {"epoll_ctl_old", 214, -1, -1, -1, ""},
    {"epoll_wait_old", 215, -1, -1, -1, ""},
    {"remap_file_pages", 216, 257, 234, 253, "unsigned long start, unsigned long size, "
     "unsigned long prot, unsigned long pgoff, unsigned long flags"},
    {"getdents64", 217, 220, 61, 217, "unsigned int fd, struct linux_dirent64 *dirent, "
     "unsigned int count"},
    {"set_tid_address", 218, 258, 96, 256, "int *tidptr"},
    {"restart_syscall", 219, 0, 128, 0, ""},
    {"semtimedop", 220, -1, 192, 312, "int semid, struct sembuf *tsops, unsigned int nsops, "
     "const struct __kernel_timespec *timeout"},
    {"fadvise64", 221, 250, 223, -1, "int fd, loff_t offset, size_t len, int advice"},
    {"timer_create", 222, 259, 107, 257, "const clockid_t which_clock, "
     "struct sigevent *timer_event_spec, timer_t *created_timer_id"},
    {"timer_settime", 223, 260, 110, 258, "timer_t timer_id, int flags, "
     "const struct __kernel_itimerspec *new_setting, struct __kernel_itimerspec *old_setting"},
    {"timer_gettime", 224, 261, 108, 259, "timer_t timer_id, struct __kernel_itimerspec *setting"},
    {"timer_getoverrun", 225, 262, 109, 260, "timer_t timer_id"},
    {"timer_delete", 226, 263, 111, 261, "timer_t timer_id"},
    {"clock_settime", 227, 264, 112, 262, "const clockid_t which_clock, "
     "const struct __kernel_timespec *tp"},
    {"clock_gettime", 228, 265, 113, 263,
     "const clockid_t which_clock, struct __kernel_timespec *tp"},
    {"clock_getres", 229, 266, 114, 264,
     "const clockid_t which_clock, struct __kernel_timespec *tp"},
    {"clock_nanosleep", 230, 267, 115, 265, "const clockid_t which_clock, int flags, "
     "const struct __kernel_timespec *rqtp, struct __kernel_timespec *rmtp"},
    {"exit_group", 231, 252, 94, 248, "int error_code"},
    {"epoll_wait", 232, 256, -1, 252, "int epfd, struct epoll_event *events, int maxevents, "
     "int timeout"},
    {"epoll_ctl", 233, 255, 21, 251, "int epfd, int op, int fd, struct epoll_event *event"},
    {"tgkill", 234, 270, 131, 268, "pid_t tgid, pid_t pid, int sig"},
    {"utimes", 235, 271, -1, 269, "char *filename, struct __kernel_old_timeval *utimes"},
    {"vserver", 236, 273, -1, 313, ""},
    {"mbind", 237, 274, 235, 319, "unsigned long start, unsigned long len, unsigned long mode, "
     "const unsigned long *nmask, unsigned long maxnode, unsigned int flags"},
    {"set_mempolicy", 238, 276, 237, 321,
     "int mode, const unsigned long *nmask, unsigned long maxnode"},
    {"get_mempolicy", 239, 275, 236, 320,
     "int *policy, unsigned long *nmask, unsigned long maxnode, "
     "unsigned long addr, unsigned long flags"},
    {"mq_open", 240, 277, 180, 274, "const char *u_name, int oflag, umode_t mode, "
     "struct mq_attr *u_attr"},
    {"mq_unlink", 241, 278, 181, 275, "const char *u_name"},
    {"mq_timedsend", 242, 279, 182, 276, "mqd_t mqdes, const char *u_msg_ptr, size_t msg_len, "
     "unsigned int msg_prio, const struct __kernel_timespec *u_abs_timeout"},
    {"mq_timedreceive", 243, 280, 183, 277, "mqd_t mqdes, char *u_msg_ptr, size_t msg_len, "
     "unsigned int *u_msg_prio, const struct __kernel_timespec *u_abs_timeout"},
    {"mq_notify", 244, 281, 184, 278, "mqd_t mqdes, const struct sigevent *u_notification"},
    {"mq_getsetattr", 245, 282, 185, 279, "mqd_t mqdes, const struct mq_attr *u_mqstat, "
     "struct mq_attr *u_omqstat"},
    {"kexec_load", 246, 283, 104, 347, "unsigned long entry, unsigned long nr_segments, "
     "struct kexec_segment *segments, unsigned long flags"},
    {"waitid", 247, 284, 95, 280, "int which, pid_t upid, struct siginfo *infop, int options, "
     "struct rusage *ru"},
    {"add_key", 248, 286, 217, 309, "const char *_type, const char *_description, "
     "const void *_payload, size_t plen, key_serial_t ringid"},
    {"request_key", 249, 287, 218, 310, "const char *_type, const char *_description, "
     "const char *_callout_info, key_serial_t destringid"},
    {"keyctl", 250, 288, 219, 311, "int option, unsigned long arg2, unsigned long arg3, "
     "unsigned long arg4, unsigned long arg5"},
    {"ioprio_set", 251, 289, 30, 314, "int which, int who, int ioprio"},
    {"ioprio_get", 252, 290, 31, 315, "int which, int who"},
    {"inotify_init", 253, 291, -1, 316, ""},
    {"inotify_add_watch", 254, 292, 27, 317, "int fd, const char *pathname, u32 mask"},
    {"inotify_rm_watch", 255, 293, 28, 318, "int fd, __s32 wd"},
    {"migrate_pages", 256, 294, 238, 400, "pid_t pid, unsigned long maxnode, "
     "const unsigned long *old_nodes, const unsigned long *new_nodes"},
    {"openat", 257, 295, 56, 322, "int dfd, const char *filename, int flags, umode_t mode"},
    {"mkdirat", 258, 296, 34, 323, "int dfd, const char *pathname, umode_t mode"},
    {"mknodat", 259, 297, 33, 324, "int dfd, const char *filename, umode_t mode, unsigned int dev"},
    {"fchownat", 260, 298, 54, 325,
     "int dfd, const char *filename, uid_t user, gid_t group, int flag"},
    {"futimesat", 261, 299, -1, 326, "int dfd, const char *filename, "
     "struct __kernel_old_timeval *utimes"},
    {"newfstatat", 262, -1, 79, -1,
     "int dfd, const char *filename, struct stat *statbuf, int flag"},
    {"unlinkat", 263, 301, 35, 328, "int dfd, const char *pathname, int flag"},
    {"renameat", 264, 302, 38, 329,
     "int olddfd, const char *oldname, int newdfd, const char *newname"},
    {"linkat", 265, 303, 37, 330,
     "int olddfd, const char *oldname, int newdfd, const char *newname, "
     "int flags"},
    {"symlinkat", 266, 304, 36, 331, "const char *oldname, int newdfd, const char *newname"},
    {"readlinkat", 267, 305, 78, 332, "int dfd, const char *pathname, char *buf, int bufsiz"},
    {"fchmodat", 268, 306, 53, 333, "int dfd, const char *filename, umode_t mode"},
    {"faccessat", 269, 307, 48, 334, "int dfd, const char *filename, int mode"},
    {"pselect6", 270, 308, 72, 335, "int n, fd_set *inp, fd_set *outp, fd_set *exp, "
     "struct __kernel_timespec *tsp, void *sig"},
    {"ppoll", 271, 309, 73, 336, "struct pollfd *ufds, unsigned int nfds, "
     "struct __kernel_timespec *tsp, const sigset_t *sigmask, size_t sigsetsize"},
    {"unshare", 272, 310, 97, 337, "unsigned long unshare_flags"},
    {"set_robust_list", 273, 311, 99, 338, "struct robust_list_head *head, size_t len"},
    {"get_robust_list", 274, 312, 100, 339, "int pid, struct robust_list_head **head_ptr, "
     "size_t *len_ptr"},
    {"splice", 275, 313, 76, 340, "int fd_in, loff_t *off_in, int fd_out, loff_t *off_out, "
     "size_t len, unsigned int flags"},
    {"tee", 276, 315, 77, 342, "int fdin, int fdout, size_t len, unsigned int flags"},
    {"sync_file_range", 277, 314, 84, -1,
     "int fd, loff_t offset, loff_t nbytes, unsigned int flags"},
    {"vmsplice", 278, 316, 75, 343, "int fd, const struct iovec *uiov, unsigned long nr_segs, "
     "unsigned int flags"},
    {"move_pages", 279, 317, 239, 344, "pid_t pid, unsigned long nr_pages, const void **pages, "
     "const int *nodes, int *status, int flags"},
    {"utimensat", 280, 320, 88, 348, "int dfd, const char *filename, "
     "struct __kernel_timespec *utimes, int flags"},
    {"epoll_pwait", 281, 319, 22, 346, "int epfd, struct epoll_event *events, int maxevents, "
     "int timeout, const sigset_t *sigmask, size_t sigsetsize"},
    {"signalfd", 282, 321, -1, 349, "int ufd, sigset_t *user_mask, size_t sizemask"},
    {"timerfd_create", 283, 322, 85, 350, "int clockid, int flags"},
    {"eventfd", 284, 323, -1, 351, "unsigned int count"},
    {"fallocate", 285, 324, 47, 352, "int fd, int mode, loff_t offset, loff_t len"},
    {"timerfd_settime", 286, 325, 86, 353, "int ufd, int flags, "
     "const struct __kernel_itimerspec *utmr, struct __kernel_itimerspec *otmr"},
    {"timerfd_gettime", 287, 326, 87, 354, "int ufd, struct __kernel_itimerspec *otmr"},
    {"accept4", 288, 364, 242, 366, "int fd, struct sockaddr *upeer_sockaddr, int *upeer_addrlen, "
     "int flags"},
    {"signalfd4", 289, 327, 74, 355, "int ufd, sigset_t *user_mask, size_t sizemask, int flags"},
    {"eventfd2", 290, 328, 19, 356, "unsigned int count, int flags"},
    {"epoll_create1", 291, 329, 20, 357, "int flags"},
    {"dup3", 292, 330, 24, 358, "unsigned int oldfd, unsigned int newfd, int flags"},
    {"pipe2", 293, 331, 59, 359, "int *fildes, int flags"},
    {"inotify_init1", 294, 332, 26, 360, "int flags"},
    {"preadv", 295, 333, 69, 361, "unsigned long fd, const struct iovec *vec, unsigned long vlen, "
     "unsigned long pos_l, unsigned long pos_h"},
    {"pwritev", 296, 334, 70, 362, "unsigned long fd, const struct iovec *vec, unsigned long vlen, "
     "unsigned long pos_l, unsigned long pos_h"},
    {"rt_tgsigqueueinfo", 297, 335, 240, 363, "pid_t tgid, pid_t pid, int sig, siginfo_t *uinfo"},
    {"perf_event_open", 298, 336, 241, 364,
     "struct perf_event_attr *attr_uptr, pid_t pid, int cpu, "
     "int group_fd, unsigned long flags"},
    {"recvmmsg", 299, 337, 243, 365, "int fd, struct mmsghdr *mmsg, unsigned int vlen, "
     "unsigned int flags, struct __kernel_timespec *timeout"},
    {"fanotify_init", 300, 338, 262, 367, "unsigned int flags, unsigned int event_f_flags"},
    {"fanotify_mark", 301, 339, 263, 368,
     "int fanotify_fd, unsigned int flags, __u64 mask, int dfd, "
     "const char *pathname"},
    {"prlimit64", 302, 340, 261, 369, "pid_t pid, unsigned int resource, "
     "const struct rlimit64 *new_rlim, struct rlimit64 *old_rlim"},
    {"name_to_handle_at", 303, 341, 264, 370,
     "int dfd, const char *name, struct file_handle *handle, "
     "void *mnt_id, int flag"},
    {"open_by_handle_at", 304, 342, 265, 371,
     "int mountdirfd, struct file_handle *handle, int flags"},
    {"clock_adjtime", 305, 343, 266, 372,
     "const clockid_t which_clock, struct __kernel_timex *utx"},
    {"syncfs", 306, 344, 267, 373, "int fd"},
    {"sendmmsg", 307, 345, 269, 374, "int fd, struct mmsghdr *mmsg, unsigned int vlen, "
     "unsigned int flags"},
    {"setns", 308, 346, 268, 375, "int fd, int flags"},
    {"getcpu", 309, 318, 168, 345, "unsigned int *cpup, unsigned int *nodep, void *unused"},
    {"process_vm_readv", 310, 347, 270, 376, "pid_t pid, const struct iovec *lvec, "
     "unsigned long liovcnt, const struct iovec *rvec, unsigned long riovcnt, unsigned long flags"},
    {"process_vm_writev", 311, 348, 271, 377, "pid_t pid, const struct iovec *lvec, "
     "unsigned long liovcnt, const struct iovec *rvec, unsigned long riovcnt, unsigned long flags"},
    {"kcmp", 312, 349, 272, 378, "pid_t pid1, pid_t pid2, int type, unsigned long idx1, "
     "unsigned long idx2"},
    {"finit_module", 313, 350, 273, 379, "int fd, const char *uargs, int flags"},
    {"sched_setattr", 314, 351, 274, 380,
     "pid_t pid, struct sched_attr *uattr, unsigned int flags"},
    {"sched_getattr", 315, 352, 275, 381,
     "pid_t pid, struct sched_attr *uattr, unsigned int usize, "
     "unsigned int flags"},
    {"renameat2", 316, 353, 276, 382, "int olddfd, const char *oldname, int newdfd, "
     "const char *newname, unsigned int flags"},
    {"seccomp", 317, 354, 277, 383, "unsigned int op, unsigned int flags, void *uargs"},
    {"getrandom", 318, 355, 278, 384, "char *ubuf, size_t len, unsigned int flags"},
    {"memfd_create", 319, 356, 279, 385, "const char *uname, unsigned int flags"},
    {"kexec_file_load", 320, -1, 294, 401,
     "int kernel_fd, int initrd_fd, unsigned long cmdline_len, "
     "const char *cmdline_ptr, unsigned long flags"},
    {"bpf", 321, 357, 280, 386, "int cmd, union bpf_attr *uattr, unsigned int size, "
     "struct bpf_common_attr *uattr_common, unsigned int size_common"},
    {"execveat", 322, 358, 281, 387, "int fd, const char *filename, const char **argv, "
     "const char **envp, int flags"},
    {"userfaultfd", 323, 374, 282, 388, "int flags"},
    {"membarrier", 324, 375, 283, 389, "int cmd, unsigned int flags, int cpu_id"},
    {"mlock2", 325, 376, 284, 390, "unsigned long start, size_t len, int flags"},
    {"copy_file_range", 326, 377, 285, 391,
     "int fd_in, loff_t *off_in, int fd_out, loff_t *off_out, "
     "size_t len, unsigned int flags"},
    {"preadv2", 327, 378, 286, 392,
     "unsigned long fd, const struct iovec *vec, unsigned long vlen, "
     "unsigned long pos_l, unsigned long pos_h, rwf_t flags"},
    {"pwritev2", 328, 379, 287, 393,
     "unsigned long fd, const struct iovec *vec, unsigned long vlen, "
     "unsigned long pos_l, unsigned long pos_h, rwf_t flags"},
    {"pkey_mprotect", 329, 380, 288, 394, "unsigned long start, size_t len, unsigned long prot, "
     "int pkey"},
    {"pkey_alloc", 330, 381, 289, 395, "unsigned long flags, unsigned long init_val"},
    {"pkey_free", 331, 382, 290, 396, "int pkey"},
    {"statx", 332, 383, 291, 397, "int dfd, const char *filename, unsigned int flags, "
     "unsigned int mask, struct statx *buffer"},
    {"io_pgetevents", 333, 385, 292, 399, "aio_context_t ctx_id, long min_nr, long nr, "
     "struct io_event *events, struct __kernel_timespec *timeout, const struct __aio_sigset *usig"},
    {"rseq", 334, 386, 293, 398, "struct rseq *rseq, u32 rseq_len, int flags, u32 sig"},
    {"uretprobe", 335, -1, -1, -1, ""},
    {"uprobe", 336, -1, -1, -1, ""},
    {"pidfd_send_signal", 424, 424, 424, 424,
     "int pidfd, int sig, siginfo_t *info, unsigned int flags"},
    {"io_uring_setup", 425, 425, 425, 425, "u32 entries, struct io_uring_params *params"},
    {"io_uring_enter", 426, 426, 426, 426, "unsigned int fd, u32 to_submit, u32 min_complete, "
     "u32 flags, const void *argp, size_t argsz"},
    {"io_uring_register", 427, 427, 427, 427, "unsigned int fd, unsigned int opcode, void *arg, "
     "unsigned int nr_args"},
    {"open_tree", 428, 428, 428, 428, "int dfd, const char *filename, unsigned int flags"},
    {"move_mount", 429, 429, 429, 429, "int from_dfd, const char *from_pathname, int to_dfd, "
     "const char *to_pathname, unsigned int flags"},
    {"fsopen", 430, 430, 430, 430, "const char *_fs_name, unsigned int flags"},
    {"fsconfig", 431, 431, 431, 431,
     "int fd, unsigned int cmd, const char *_key, const void *_value, "
     "int aux"},
    {"fsmount", 432, 432, 432, 432, "int fs_fd, unsigned int flags, unsigned int attr_flags"},
    {"fspick", 433, 433, 433, 433, "int dfd, const char *path, unsigned int flags"},
    {"pidfd_open", 434, 434, 434, 434, "pid_t pid, unsigned int flags"},
    {"clone3", 435, 435, 435, 435, "struct clone_args *uargs, size_t size"},
    {"close_range", 436, 436, 436, 436, "unsigned int fd, unsigned int max_fd, unsigned int flags"},
    {"openat2", 437, 437, 437, 437,
     "int dfd, const char *filename, struct open_how *how, size_t usize"},
    {"pidfd_getfd", 438, 438, 438, 438, "int pidfd, int fd, unsigned int flags"},
    {"faccessat2", 439, 439, 439, 439, "int dfd, const char *filename, int mode, int flags"},
    {"process_madvise", 440, 440, 440, 440, "int pidfd, const struct iovec *vec, size_t vlen, "
     "int behavior, unsigned int flags"},
    {"epoll_pwait2", 441, 441, 441, 441, "int epfd, struct epoll_event *events, int maxevents, "
     "const struct __kernel_timespec *timeout, const sigset_t *sigmask, size_t sigsetsize"},
    {"mount_setattr", 442, 442, 442, 442, "int dfd, const char *path, unsigned int flags, "
     "struct mount_attr *uattr, size_t usize"},
    {"quotactl_fd", 443, 443, 443, 443, "unsigned int fd, unsigned int cmd, qid_t id, void *addr"},
    {"landlock_create_ruleset", 444, 444, 444, 444, "const struct landlock_ruleset_attr *attr, "
     "const size_t size, const __u32 flags"},
    {"landlock_add_rule", 445, 445, 445, 445, "const int ruleset_fd, "
     "const enum landlock_rule_type rule_type, const void *rule_attr, const __u32 flags"},
    {"landlock_restrict_self", 446, 446, 446, 446, "const int ruleset_fd, const __u32 flags"},
    {"memfd_secret", 447, 447, 447, -1, "unsigned int flags"},
    {"process_mrelease", 448, 448, 448, 448, "int pidfd, unsigned int flags"},
    {"futex_waitv", 449, 449, 449, 449, "struct futex_waitv *waiters, unsigned int nr_futexes, "
     "unsigned int flags, struct __kernel_timespec *timeout, clockid_t clockid"},
    {"set_mempolicy_home_node", 450, 450, 450, 450, "unsigned long start, unsigned long len, "
     "unsigned long home_node, unsigned long flags"},
    {"cachestat", 451, 451, 451, 451, "unsigned int fd, struct cachestat_range *cstat_range, "
     "struct cachestat *cstat, unsigned int flags"},
    {"fchmodat2", 452, 452, 452, 452,
     "int dfd, const char *filename, umode_t mode, unsigned int flags"},
    {"map_shadow_stack", 453, 453, 453, 453, "unsigned long addr, unsigned long size, "
     "unsigned int flags"},
    {"futex_wake", 454, 454, 454, 454,
     "void *uaddr, unsigned long mask, int nr, unsigned int flags"},
    {"futex_wait", 455, 455, 455, 455, "void *uaddr, unsigned long val, unsigned long mask, "
     "unsigned int flags, struct __kernel_timespec *timeout, clockid_t clockid"},
    {"futex_requeue", 456, 456, 456, 456, "struct futex_waitv *waiters, unsigned int flags, "
     "int nr_wake, int nr_requeue"},
    {"statmount", 457, 457, 457, 457, "const struct mnt_id_req *req, struct statmount *buf, "
     "size_t bufsize, unsigned int flags"},
    {"listmount", 458, 458, 458, 458,
     "const struct mnt_id_req *req, u64 *mnt_ids, size_t nr_mnt_ids, "
     "unsigned int flags"},
    {"lsm_get_self_attr", 459, 459, 459, 459, "unsigned int attr, struct lsm_ctx *ctx, u32 *size, "
     "u32 flags"},
    {"lsm_set_self_attr", 460, 460, 460, 460, "unsigned int attr, struct lsm_ctx *ctx, u32 size, "
     "u32 flags"},
    {"lsm_list_modules", 461, 461, 461, 461, "u64 *ids, u32 *size, u32 flags"},
    {"mseal", 462, 462, 462, 462, "unsigned long start, size_t len, unsigned long flags"},
    {"setxattrat", 463, 463, 463, 463, "int dfd, const char *pathname, unsigned int at_flags, "
     "const char *name, const struct xattr_args *uargs, size_t usize"},
    {"getxattrat", 464, 464, 464, 464, "int dfd, const char *pathname, unsigned int at_flags, "
     "const char *name, struct xattr_args *uargs, size_t usize"},
    {"listxattrat", 465, 465, 465, 465, "int dfd, const char *pathname, unsigned int at_flags, "
     "char *list, size_t size"},
    {"removexattrat", 466, 466, 466, 466, "int dfd, const char *pathname, unsigned int at_flags, "
     "const char *name"},
    {"open_tree_attr", 467, 467, 467, 467, "int dfd, const char *filename, unsigned int flags, "
     "struct mount_attr *uattr, size_t usize"},
    {"file_getattr", 468, 468, 468, 468, "int dfd, const char *filename, struct file_attr *ufattr, "
     "size_t usize, unsigned int at_flags"},
    {"file_setattr", 469, 469, 469, 469, "int dfd, const char *filename, struct file_attr *ufattr, "
     "size_t usize, unsigned int at_flags"},
    {"listns", 470, 470, 470, 470, "const struct ns_id_req *req, u64 *ns_ids, size_t nr_ns_ids, "
     "unsigned int flags"},
    {"rseq_slice_yield", 471, 471, 471, 471, ""},

    /* Only in the 32-bit ABI. Its first mmap and select take their arguments in a struct. */
    {"waitpid", -1, 7, -1, -1, "pid_t pid, int *stat_addr, int options"},
    {"break", -1, 17, -1, -1, ""},
    {"oldstat", -1, 18, -1, -1, "const char *filename, struct __old_kernel_stat *statbuf"},
    {"umount", -1, 22, -1, -1, "char *name, int flags"},
    {"stime", -1, 25, -1, -1, "old_time32_t *tptr"},
    {"oldfstat", -1, 28, -1, -1, "unsigned int fd, struct __old_kernel_stat *statbuf"},
    {"stty", -1, 31, -1, -1, ""},
    {"gtty", -1, 32, -1, -1, ""},
    {"nice", -1, 34, -1, 34, "int increment"},
    {"ftime", -1, 35, -1, -1, ""},
    {"prof", -1, 44, -1, -1, ""},
    {"signal", -1, 48, -1, -1, "int sig, __sighandler_t handler"},
    {"lock", -1, 53, -1, -1, ""},
    {"mpx", -1, 56, -1, -1, ""},
    {"ulimit", -1, 58, -1, -1, ""},
    {"oldolduname", -1, 59, -1, -1, "struct oldold_utsname *name"},
    {"sigaction", -1, 67, -1, 67, "int sig, const struct compat_old_sigaction *act, "
     "struct compat_old_sigaction *oact"},
    {"sgetmask", -1, 68, -1, -1, ""},
    {"ssetmask", -1, 69, -1, -1, "int newmask"},
    {"sigsuspend", -1, 72, -1, 72, "int unused1, int unused2, u32 mask"},
    {"sigpending", -1, 73, -1, 73, "u32 *set32"},
    {"old_select", -1, 82, -1, -1, "struct compat_sel_arg_struct *arg"},
    {"oldlstat", -1, 84, -1, -1, "const char *filename, struct __old_kernel_stat *statbuf"},
    {"readdir", -1, 89, -1, -1, "unsigned int fd, struct compat_old_linux_dirent *dirent, "
     "unsigned int count"},
    {"old_mmap", -1, 90, -1, -1, "struct mmap_arg_struct32 *arg"},
    {"profil", -1, 98, -1, -1, ""},
    {"socketcall", -1, 102, -1, -1, "int call, u32 *args"},
    {"olduname", -1, 109, -1, -1, "struct old_utsname *name"},
    {"idle", -1, 112, -1, -1, ""},
    {"vm86old", -1, 113, -1, -1, ""},
    {"ipc", -1, 117, -1, -1, "u32 call, int first, int second, u32 third, u32 ptr, u32 fifth"},
    {"sigreturn", -1, 119, -1, 119, ""},
    {"sigprocmask", -1, 126, -1, 126, "int how, u32 *nset, u32 *oset"},
    {"bdflush", -1, 134, -1, 134, "int func, long data"},
    {"_llseek", -1, 140, -1, 140, "unsigned int fd, unsigned long offset_high, "
     "unsigned long offset_low, loff_t *result, unsigned int whence"},
    {"_newselect", -1, 142, -1, 142,
     "int n, u32 *inp, u32 *outp, u32 *exp, struct old_timeval32 *tvp"},
    {"vm86", -1, 166, -1, -1, ""},
    {"ugetrlimit", -1, 191, -1, 191, "unsigned int resource, struct compat_rlimit *rlim"},
    {"mmap2", -1, 192, -1, 192, "unsigned long addr, unsigned long len, unsigned long prot, "
     "unsigned long flags, unsigned long fd, unsigned long pgoff"},
    {"truncate64", -1, 193, -1, 193, "const char *filename, unsigned long offset_low, "
     "unsigned long offset_high"},
    {"ftruncate64", -1, 194, -1, 194, "unsigned int fd, unsigned long offset_low, "
     "unsigned long offset_high"},
    {"stat64", -1, 195, -1, 195, "const char *filename, struct stat64 *statbuf"},
    {"lstat64", -1, 196, -1, 196, "const char *filename, struct stat64 *statbuf"},
    {"fstat64", -1, 197, -1, 197, "unsigned int fd, struct stat64 *statbuf"},
    {"lchown32", -1, 198, -1, 198, "const char *filename, uid_t user, gid_t group"},
    {"getuid32", -1, 199, -1, 199, ""},
    {"getgid32", -1, 200, -1, 200, ""},
    {"geteuid32", -1, 201, -1, 201, ""},
    {"getegid32", -1, 202, -1, 202, ""},
    {"setreuid32", -1, 203, -1, 203, "uid_t ruid, uid_t euid"},
    {"setregid32", -1, 204, -1, 204, "gid_t rgid, gid_t egid"},
    {"getgroups32", -1, 205, -1, 205, "int gidsetsize, gid_t *grouplist"},
    {"setgroups32", -1, 206, -1, 206, "int gidsetsize, gid_t *grouplist"},
    {"fchown32", -1, 207, -1, 207, "unsigned int fd, uid_t user, gid_t group"},
    {"setresuid32", -1, 208, -1, 208, "uid_t ruid, uid_t euid, uid_t suid"},
    {"getresuid32", -1, 209, -1, 209, "uid_t *ruidp, uid_t *euidp, uid_t *suidp"},
    {"setresgid32", -1, 210, -1, 210, "gid_t rgid, gid_t egid, gid_t sgid"},
    {"getresgid32", -1, 211, -1, 211, "gid_t *rgidp, gid_t *egidp, gid_t *sgidp"},
    {"chown32", -1, 212, -1, 212, "const char *filename, uid_t user, gid_t group"},
    {"setuid32", -1, 213, -1, 213, "uid_t uid"},
    {"setgid32", -1, 214, -1, 214, "gid_t gid"},
    {"setfsuid32", -1, 215, -1, 215, "uid_t uid"},
    {"setfsgid32", -1, 216, -1, 216, "gid_t gid"},
    {"fcntl64", -1, 221, -1, 221, "unsigned int fd, unsigned int cmd, unsigned long arg"},
    {"sendfile64", -1, 239, -1, 239, "int out_fd, int in_fd, loff_t *offset, size_t count"},
    {"statfs64", -1, 268, -1, 266, "const char *pathname, u32 sz, struct compat_statfs64 *buf"},
    {"fstatfs64", -1, 269, -1, 267, "unsigned int fd, u32 sz, struct compat_statfs64 *buf"},
    {"fadvise64_64", -1, 272, -1, -1, "int fd, u32 offset_low, u32 offset_high, u32 len_low, "
     "u32 len_high, int advice"},
    {"fstatat64", -1, 300, -1, 327,
     "unsigned int dfd, const char *filename, struct stat64 *statbuf, "
     "int flag"},
    {"clock_gettime64", -1, 403, -1, 403,
     "const clockid_t which_clock, struct __kernel_timespec *tp"},
    {"clock_settime64", -1, 404, -1, 404, "const clockid_t which_clock, "
     "const struct __kernel_timespec *tp"},
    {"clock_adjtime64", -1, 405, -1, 405,
     "const clockid_t which_clock, struct __kernel_timex *utx"},
    {"clock_getres_time64", -1, 406, -1, 406, "const clockid_t which_clock, "
     "struct __kernel_timespec *tp"},
    {"clock_nanosleep_time64", -1, 407, -1, 407, "const clockid_t which_clock, int flags, "
     "const struct __kernel_timespec *rqtp, struct __kernel_timespec *rmtp"},
    {"timer_gettime64", -1, 408, -1, 408, "timer_t timer_id, struct __kernel_itimerspec *setting"},
    {"timer_settime64", -1, 409, -1, 409, "timer_t timer_id, int flags, "
     "const struct __kernel_itimerspec *new_setting, struct __kernel_itimerspec *old_setting"},
    {"timerfd_gettime64", -1, 410, -1, 410, "int ufd, struct __kernel_itimerspec *otmr"},
    {"timerfd_settime64", -1, 411, -1, 411, "int ufd, int flags, "
     "const struct __kernel_itimerspec *utmr, struct __kernel_itimerspec *otmr"},
    {"utimensat_time64", -1, 412, -1, 412, "int dfd, const char *filename, "
     "struct __kernel_timespec *utimes, int flags"},
    {"pselect6_time64", -1, 413, -1, 413, "int n, fd_set *inp, fd_set *outp, fd_set *exp, "
     "struct __kernel_timespec *tsp, void *sig"},
    {"ppoll_time64", -1, 414, -1, 414, "struct pollfd *ufds, unsigned int nfds, "
     "struct __kernel_timespec *tsp, const sigset_t *sigmask, size_t sigsetsize"},
    {"io_pgetevents_time64", -1, 416, -1, 416, "aio_context_t ctx_id, long min_nr, long nr, "
     "struct io_event *events, struct __kernel_timespec *timeout, const struct __aio_sigset *usig"},
    {"recvmmsg_time64", -1, 417, -1, 417, "int fd, struct mmsghdr *mmsg, unsigned int vlen, "
     "unsigned int flags, struct __kernel_timespec *timeout"},
    {"mq_timedsend_time64", -1, 418, -1, 418, "mqd_t mqdes, const char *u_msg_ptr, size_t msg_len, "
     "unsigned int msg_prio, const struct __kernel_timespec *u_abs_timeout"},
    {"mq_timedreceive_time64", -1, 419, -1, 419, "mqd_t mqdes, char *u_msg_ptr, size_t msg_len, "
     "unsigned int *u_msg_prio, const struct __kernel_timespec *u_abs_timeout"},
    {"semtimedop_time64", -1, 420, -1, 420, "int semid, struct sembuf *tsops, unsigned int nsops, "
     "const struct __kernel_timespec *timeout"},
    {"rt_sigtimedwait_time64", -1, 421, -1, 421, "const sigset_t *uthese, siginfo_t *uinfo, "
     "const struct __kernel_timespec *uts, size_t sigsetsize"},
    {"futex_time64", -1, 422, -1, 422, "u32 *uaddr, int op, u32 val, "
     "const struct __kernel_timespec *utime, u32 *uaddr2, u32 val3"},
    {"sched_rr_get_interval_time64", -1, 423, -1, 423,
     "pid_t pid, struct __kernel_timespec *interval"},
};
// clang-format on

const size_t syscall_row_count = COUNT_OF(syscall_rows);
