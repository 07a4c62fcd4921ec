/* The state of the kernel's locks. The low three bits of a mutex's owner are flags. */

inline struct task_struct *mutex_owner(struct mutex *mutex) =
    (struct task_struct *)(mutex->owner.counter & ~7);
inline int mutex_owned(struct mutex *mutex) = mutex_owner(mutex) == curthread;
inline int mutex_type_adaptive(struct mutex *mutex) = 1;
inline int mutex_type_spin(struct mutex *mutex) = 0;

/* The low byte of a reader-writer lock is the writer's, and the readers are counted from bit 9. */
inline int rw_read_held(rwlock_t *lock) = *(uint32_t *)lock >> 9 != 0;
inline int rw_write_held(rwlock_t *lock) = *(uint8_t *)lock != 0;
inline int rw_iswriter(rwlock_t *lock) = *(uint32_t *)lock & 0x1ff ? 1 : 0;

/* As the lockstat provider gives them. */
inline int RW_WRITER = 0;
inline int RW_READER = 1;
