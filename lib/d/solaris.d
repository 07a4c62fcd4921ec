/*
 * What scripts from Solaris and macOS read of their kernels, as far as Linux has the like.
 *
 *   __kernel_NAME      stands for `NAME
 *   __TAG__MEMBER      stands for a member that struct TAG lacks, after either . or ->
 */

typedef uint64_t user_addr_t;
typedef uint64_t user_size_t;
typedef int64_t user_ssize_t;
typedef unsigned long pgcnt_t;

inline uint64_t machtimestamp = timestamp;

/* The machine. */

inline int __kernel__pagesize = __page_size;
inline int __kernel_ncpus = __cpus;
inline int __kernel_max_ncpus = __cpus;
inline int __kernel_ncpus_online = __cpus_online;
inline int __kernel_hz = 100;
inline long __kernel_lbolt = timestamp / (1000000000 / __kernel_hz);
inline long __kernel_lbolt64 = __kernel_lbolt;

inline string __setting(string name) = __search_file(strjoin("/proc/sys/kernel/", name), ".*");

typedef struct __utsname {
    string sysname, nodename, release, version, machine;
} __utsname_t;

translator __utsname_t < int nothing > {
    sysname = __setting("ostype");
    nodename = __setting("hostname");
    release = __setting("osrelease");
    version = __setting("version");
    machine = __setting("arch");
};

inline __utsname_t __kernel_utsname = xlate <__utsname_t> (0);
inline string __kernel_architecture = __setting("arch");
inline string __kernel_platform = __setting("arch");

/* The load, in 65536ths, and the last process id. */

inline long __in_loadavg(int n) =
    __number_in_file("/proc/loadavg", strjoin(strjoin("^([0-9]+.){", lltostr(n)), "}([0-9]+)"));
inline int __kernel_hp_avenrun[int which] =
    __in_loadavg(2 * which) * 65536 + (__in_loadavg(2 * which + 1) * 65536 + 99) / 100;
inline pid_t __kernel_mpid = __in_loadavg(8);

/* Memory, in pages. Linux reserves no memory as swap, and swaps out no whole threads. */

inline long __pages(string name) =
    __number_in_file("/proc/meminfo", strjoin(name, ": *([0-9]+)")) / (__page_size / 1024);
inline long __kernel_physmem = __pages("MemTotal");
inline long __kernel_freemem = __pages("MemFree");
inline long __kernel_availrmem = __pages("MemAvailable");
inline long __kernel_swapfs_minfree = 0;
inline int __kernel_nswapped = 0;

typedef struct __anoninfo {
    long ani_max, ani_free, ani_phys_resv, ani_mem_resv;
} __anoninfo_t;

translator __anoninfo_t < int nothing > {
    ani_max = __pages("SwapTotal");
    ani_free = __pages("SwapFree");
    ani_phys_resv = __pages("SwapTotal") - __pages("SwapFree");
    ani_mem_resv = 0;
};

inline __anoninfo_t __kernel_k_anoninfo = xlate <__anoninfo_t> (0);

/* A thread, its process and the process's user area are all a task. */

typedef struct task_struct kthread_t;
typedef struct task_struct proc_t;

inline proc_t *__task_struct__t_procp(kthread_t *thread) = thread->group_leader;
inline id_t __task_struct__t_tid(kthread_t *thread) = __id_of(thread->thread_pid);
inline int __task_struct__t_pri(kthread_t *thread) = thread->prio;
inline int __task_struct__last_processor(kthread_t *thread) = thread->thread_info.cpu;

inline proc_t *__task_struct__p_parent(proc_t *p) = p->pid ? p->real_parent->group_leader : NULL;
inline struct pid *__task_struct__p_pidp(proc_t *p) = p->thread_pid;
inline pid_t __pid__pid_id(struct pid *number) = __id_of(number);
inline pid_t __task_struct__p_pid(proc_t *p) = __id_of(p->thread_pid);
inline pid_t __task_struct__p_ppid(proc_t *p) = __id_of(p->real_parent->group_leader->thread_pid);
inline int __task_struct__p_lwpcnt(proc_t *p) = p->signal->nr_threads;
inline hrtime_t __task_struct__p_mstart(proc_t *p) = p->start_time;
inline long __task_struct__p_utime(proc_t *p) = p->utime / (1000000000 / __kernel_hz);
inline long __task_struct__p_stime(proc_t *p) = p->stime / (1000000000 / __kernel_hz);
inline size_t __task_struct__p_brksize(proc_t *p) = p->mm ? p->mm->brk - p->mm->start_brk : 0;
inline size_t __task_struct__p_stksize(proc_t *p) = p->mm ? p->mm->stack_vm * __page_size : 0;

inline proc_t *__task_struct__p_user(proc_t *p) = p;
inline string __task_struct__p_comm(proc_t *p) = stringof(p->comm);
inline string __task_struct__u_comm(proc_t *p) = stringof(p->comm);
inline string __task_struct__u_psargs(proc_t *p) = __arguments(p);

/* A thread's CPU, and that CPU's dispatcher, are its run queue. The running thread is not waiting. */

inline struct rq *__task_struct__t_cpu(kthread_t *thread) = thread->se.cfs_rq->rq;
inline processorid_t __rq__cpu_id(struct rq *queue) = queue->cpu;
inline struct rq *__rq__cpu_disp(struct rq *queue) = queue;
inline kthread_t *__rq__cpu_idle_thread(struct rq *queue) = queue->idle;
inline int __waiting(int runnable, int running) = runnable > running ? runnable - running : 0;
inline int __rq__disp_nrunnable(struct rq *queue) =
    __waiting(queue->nr_running, queue->curr != queue->idle);

/* Files. A vnode is a path, but the one that a file system covers is that mount. */

typedef struct file file_t;

typedef struct uf_entry {
    file_t *uf_file;
} uf_entry_t;

inline struct path *__task_struct__u_cdir(proc_t *p) = &p->fs->pwd;
inline struct path *__task_struct__u_rdir(proc_t *p) = &p->fs->root;
inline struct fdtable *__task_struct__u_finfo(proc_t *p) = p->files->fdt;
inline uf_entry_t *__fdtable__fi_list(struct fdtable *table) = (uf_entry_t *)table->fd;
inline int __fdtable__fi_nfiles(struct fdtable *table) = table->max_fds;
inline struct path *__file__f_vnode(file_t *file) = &file->f_path;
inline offset_t __file__f_offset(file_t *file) = file->f_pos;

inline char *__path__v_path(struct path *vnode) = (char *)d_path(vnode);
inline struct vfsmount *__path__v_vfsp(struct path *vnode) = vnode->mnt;
inline struct vfsmount *__kernel_rootvfs = curthread->fs->root.mnt;
inline struct mount *__vfsmount__vfs_vnodecovered(struct vfsmount *mounted) =
    __is_mounted(mounted) ? __mount_of(mounted) : NULL;
inline char *__mount__v_path(struct mount *mount) = (char *)__mount_point(&mount->mnt);

/* Solaris's number for each of Linux's sixteen types of file is a digit of this, from the right. */
inline int __path__v_type(struct path *vnode) =
    0x9050103020460 >> (vnode->dentry->d_inode->i_mode >> 12) * 4 & 15;

/* fop_read and fop_write. A uio is just the size asked for, of which the return leaves a rest. */

typedef struct __uio uio_t;

inline struct path *__fop_argument0 = &((file_t *)arg0)->f_path;
inline uio_t *__fop_argument1 = (uio_t *)arg2;
inline ssize_t ____uio__uio_resid(uio_t *uio) =
    (ssize_t)uio - (probename == "return" && arg1 > 0 ? arg1 : 0);

/* The device of an interrupt is its irqaction, which also stands for the driver's major number. */

inline uintptr_t __dev_info__devi_major(void *device) = (uintptr_t)device;
inline int __dev_info__devi_instance(void *device) = ((struct irqaction *)device)->irq;
inline struct irqaction *__kernel_devnamesp[uintptr_t major] = (struct irqaction *)major;
inline char *__irqaction__dn_name(struct irqaction *action) = action->name;
