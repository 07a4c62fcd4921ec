/* Open files, and the folders of the current process. */

inline string d_path(struct path *path) = __path_of(path->mnt, path->dentry);

/* The kernel has mounts of its own, for pipes and sockets, which are in no folder. */
inline struct mount *__mount_of(struct vfsmount *mounted) =
    (struct mount *)((uintptr_t)mounted - offsetof(struct mount, mnt));
inline int __is_mounted(struct vfsmount *mounted) =
    __mount_of(mounted)->mnt_parent != __mount_of(mounted);
inline string __mount_point(struct vfsmount *mounted) =
    __is_mounted(mounted) ? __path_of(mounted, mounted->mnt_root) : "<none>";

inline string cwd = d_path(&curthread->fs->pwd);
inline string root = d_path(&curthread->fs->root);

typedef struct fileinfo {
    string fi_name, fi_dirname, fi_pathname;
    offset_t fi_offset;
    string fi_fs, fi_mount;
    int fi_oflags;
} fileinfo_t;

translator fileinfo_t < struct file *file > {
    fi_name = file ? stringof(file->f_path.dentry->d_name.name) : "<none>";
    fi_dirname = file ? dirname(d_path(&file->f_path)) : "<none>";
    fi_pathname = file ? d_path(&file->f_path) : "<none>";
    fi_offset = file ? file->f_pos : 0;
    fi_fs = file ? stringof(file->f_path.mnt->mnt_sb->s_type->name) : "<none>";
    fi_mount = file ? __mount_point(file->f_path.mnt) : "<none>";
    fi_oflags = file ? file->f_flags : 0;
};

inline struct file *__file_in(struct fdtable *table, int fd) =
    (unsigned)fd < table->max_fds ? table->fd[fd] : NULL;
inline fileinfo_t fds[int fd] =
    xlate <fileinfo_t> (curthread->files ? __file_in(curthread->files->fdt, fd) : NULL);
