/* What comes with a signal: the kernel's layout, under POSIX's names as well as the kernel's. */

inline int SI_USER = 0;
inline int SI_KERNEL = 0x80;
inline int SI_QUEUE = -1;
inline int SI_TIMER = -2;
inline int SI_MESGQ = -3;
inline int SI_ASYNCIO = -4;
inline int SI_SIGIO = -5;
inline int SI_TKILL = -6;

typedef struct {
    int si_signo, si_errno, si_code;
    union {
        struct {
            pid_t si_pid;
            uid_t si_uid;
            union {
                int si_status;
                union sigval si_value;
            };
        };
        void *si_addr;
        struct {
            long si_band;
            int si_fd;
        };
        union __sifields _sifields;
        char __room[112];
    };
} siginfo_t;
