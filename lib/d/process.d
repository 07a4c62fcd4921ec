/* Processes and threads as D describes them, and the CPU that they run on. */

typedef struct timestruc {
    time_t tv_sec;
    long tv_nsec;
} timestruc_t;

translator timestruc_t < hrtime_t ns > {
    tv_sec = ns / 1000000000;
    tv_nsec = ns % 1000000000;
};

inline timestruc_t __start_of(struct task_struct *task) =
    xlate <timestruc_t> ((hrtime_t)(walltimestamp - timestamp + task->start_time));

inline char PR_MODEL_ILP32 = 1;
inline char PR_MODEL_LP64 = 2;
inline int PR_STOPPED = 1;
inline int PR_ISSYS = 0x1000;
inline int PR_IDLE = 0x20000;
inline char SSLEEP = 1;
inline char SRUN = 2;
inline char SZOMB = 3;
inline char SSTOP = 4;
inline char SIDL = 5;
inline char SONPROC = 6;
inline char SWAIT = 7;

/* Only the current process's memory can be read, so any other goes by its name. */
inline string __arguments(struct task_struct *task) =
    task->mm && task->mm == curthread->mm && task->mm->arg_end > task->mm->arg_start
        ? __copyin_words(task->mm->arg_start, task->mm->arg_end - task->mm->arg_start)
        : stringof(task->comm);
inline string execargs = __arguments(curthread);

/* The stack of a new program starts with argc, and then the pointers of argv and envp. */
inline int __argc(struct task_struct *task) =
    task->mm && task->mm == curthread->mm ? *(int *)copyin(task->mm->start_stack, 4) : 0;
inline uintptr_t __argv(struct task_struct *task) = task->mm ? task->mm->start_stack + 8 : 0;

/* Ids are those of sonde's own pid namespace, which is this deep. */
int __pid_level;

dtrace:::BEGIN
{
    __pid_level = curthread->thread_pid->level;
};

inline pid_t __id_of(struct pid *id) =
    id && id->level >= __pid_level ? id->numbers[__pid_level].nr : 0;
inline int progenyof(pid_t ancestor) = __descends(ancestor, __pid_level);

typedef struct psinfo {
    int pr_nlwp;
    int pr_nzomb;
    pid_t pr_pid, pr_ppid, pr_pgid, pr_sid;
    uid_t pr_uid, pr_euid;
    gid_t pr_gid, pr_egid;
    uintptr_t pr_addr;
    struct tty_struct *pr_ttydev;
    string pr_fname;
    string pr_psargs;
    int pr_wstat;
    int pr_argc;
    uintptr_t pr_argv, pr_envp;
    char pr_dmodel;
    id_t pr_taskid, pr_projid, pr_poolid, pr_zoneid, pr_contract;
    timestruc_t pr_start;

    /* Linux has nothing quite like these. */
    int pr_flag;
    size_t pr_size, pr_rssize;
    ushort_t pr_pctcpu, pr_pctmem;
    timestruc_t pr_time, pr_ctime;
} psinfo_t;

translator psinfo_t < struct task_struct *task > {
    pr_nlwp = task->signal->nr_threads;
    pr_nzomb = 0;
    pr_pid = __id_of(task->group_leader->thread_pid);
    pr_ppid = __id_of(task->real_parent->group_leader->thread_pid);
    pr_pgid = __id_of(task->signal->pids[2]);
    pr_sid = __id_of(task->signal->pids[3]);
    pr_uid = task->cred->uid.val;
    pr_euid = task->cred->euid.val;
    pr_gid = task->cred->gid.val;
    pr_egid = task->cred->egid.val;
    pr_addr = (uintptr_t)task;
    pr_ttydev = task->signal->tty ? task->signal->tty : (struct tty_struct *)-1;
    pr_fname = task->comm;
    pr_psargs = __arguments(task);
    pr_wstat = task->exit_code;
    pr_argc = __argc(task);
    pr_argv = __argv(task);
    pr_envp = task->mm ? __argv(task) + 8 * (__argc(task) + 1) : 0;
    pr_dmodel = task->mm && task->mm->start_stack >> 32 == 0 ? PR_MODEL_ILP32 : PR_MODEL_LP64;
    pr_taskid = 0;
    pr_projid = 0;
    pr_poolid = 0;
    pr_zoneid = 0;
    pr_contract = 0;
    pr_start = __start_of(task->group_leader);
};

typedef struct lwpsinfo {
    int pr_flag;
    id_t pr_lwpid;
    uintptr_t pr_addr, pr_wchan;
    char pr_stype, pr_state, pr_sname;
    int pr_pri;
    char pr_name[16];
    processorid_t pr_onpro;
    char pr_clname[8];
    timestruc_t pr_start, pr_time;

    /* Linux has nothing quite like these. */
    char pr_nice, pr_oldpri, pr_cpu;
    short pr_syscall;
    ushort_t pr_pctcpu;
    processorid_t pr_bindpro;
    id_t pr_bindpset, pr_lgrp;
} lwpsinfo_t;

/* The low bits of a task's state are for its two sleeps, and then for its two stops. */
inline char __state_of(struct task_struct *task) =
    task->exit_state ? SZOMB : task->__state & 12 ? SSTOP : task->__state & 3 ? SSLEEP : SRUN;

inline char SOBJ_NONE = 0;
inline char SOBJ_MUTEX = 1;
inline char SOBJ_RWLOCK = 2;
inline char SOBJ_CV = 3;
inline char SOBJ_SEMA = 4;
inline char SOBJ_USER = 5;
inline char SOBJ_USER_PI = 6;
inline char SOBJ_SHUTTLE = 7;

/* What a thread would sleep for. The flags of contention are spin, read, write, and 32 for mutex. */
self char __awaited;

rawtp:lock::contention_begin
/!(arg1 & 1)/
{
    self->__awaited = arg1 & 6 ? SOBJ_RWLOCK : arg1 ? SOBJ_MUTEX : SOBJ_SEMA;
};

syscall::futex:entry
{
    self->__awaited = SOBJ_USER;
};

rawtp:lock::contention_end
/self->__awaited != SOBJ_USER/
{
    self->__awaited = SOBJ_NONE;
};

syscall::futex:return
{
    self->__awaited = SOBJ_NONE;
};

/* The classes as ps(1) names them. */
inline string __class_of(int policy) =
    policy == 0 ? "TS" : policy == 1 ? "FF" : policy == 2 ? "RR" : policy == 3 ? "B" :
    policy == 5 ? "IDL" : policy == 6 ? "DLN" : "?";

translator lwpsinfo_t < struct task_struct *task > {
    pr_flag = (__state_of(task) == SSTOP ? PR_STOPPED : 0) | (task->mm ? 0 : PR_ISSYS) |
              (task->pid ? 0 : PR_IDLE);
    pr_lwpid = __id_of(task->thread_pid);
    pr_addr = (uintptr_t)task;
    pr_wchan = 0;
    pr_stype = __state_of(task) != SSLEEP ? SOBJ_NONE :
               task == curthread && self->__awaited ? self->__awaited : SOBJ_CV;
    pr_state = __state_of(task);
    pr_sname = "?SRZT"[__state_of(task)];
    pr_pri = task->prio;
    pr_name = task->comm;
    pr_onpro = task->thread_info.cpu;
    pr_clname = __class_of(task->policy);
    pr_start = __start_of(task);
    pr_time = xlate <timestruc_t> ((hrtime_t)task->se.sum_exec_runtime);
};

inline psinfo_t *curpsinfo = xlate <psinfo_t *> (curthread);
inline lwpsinfo_t *curlwpsinfo = xlate <lwpsinfo_t *> (curthread);
inline string zonename = "global";

/* The pattern for what /proc/cpuinfo has under a heading for one CPU. */
inline string __about_cpu(processorid_t number, string heading) =
    strjoin(strjoin("^processor\t: ", lltostr(number)),
            strjoin("\n(.+\n)*", strjoin(heading, "\t*: (.*)")));
inline string __cpu_file(processorid_t number, string name) =
    strjoin(strjoin("/sys/devices/system/cpu/cpu", lltostr(number)), name);

typedef struct processor_info {
    int pi_clock;
    string pi_processor_type, pi_fputypes;
} processor_info_t;

translator processor_info_t < processorid_t number > {
    pi_clock = __number_in_file("/proc/cpuinfo", __about_cpu(number, "cpu MHz"));
    pi_processor_type = __setting("arch");
    pi_fputypes = __search_file("/proc/cpuinfo", __about_cpu(number, "fpu"));
};

typedef struct cpuinfo {
    processorid_t cpu_id;
    id_t cpu_pset, cpu_chip, cpu_lgrp;
    processor_info_t cpu_info;
} cpuinfo_t;

translator cpuinfo_t < processorid_t number > {
    cpu_id = number;
    cpu_pset = 0;
    cpu_chip = __number_in_file(__cpu_file(number, "/topology/physical_package_id"), ".*");
    cpu_lgrp = __number_after_path(__cpu_file(number, "/node"));
    cpu_info = xlate <processor_info_t> (number);
};

/* A pointer to a CPU is its number plus one, so that a variable can hold it, and NULL is none. */
inline cpuinfo_t __cpuinfo__at(cpuinfo_t *which) =
    xlate <cpuinfo_t> ((processorid_t)(which ? (long)which - 1 : strlen(__illegal(0))));
inline cpuinfo_t *curcpu = (cpuinfo_t *)(cpu + 1L);
inline id_t chip = curcpu->cpu_chip;
inline id_t lgrp = curcpu->cpu_lgrp;
inline id_t pset = curcpu->cpu_pset;

/* The kernel has the upper half of the address space. */
inline string __text_at(long address) =
    address < 0 ? stringof((char *)address) : copyinstr(address);
