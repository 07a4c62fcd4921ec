/* Open files, and the folders of the current process. */

inline string cwd = d_path(&curthread->fs->pwd);
inline string root = d_path(&curthread->fs->root);

typedef struct fileinfo {
    string fi_name, fi_dirname, fi_pathname;
    offset_t fi_offset;
    string fi_fs;
    int fi_oflags;
} fileinfo_t;

translator fileinfo_t < struct file *file > {
    fi_name = file ? stringof(file->f_path.dentry->d_name.name) : "<none>";
    fi_dirname = file ? dirname(d_path(&file->f_path)) : "<none>";
    fi_pathname = file ? d_path(&file->f_path) : "<none>";
    fi_offset = file ? file->f_pos : 0;
    fi_fs = file ? stringof(file->f_path.mnt->mnt_sb->s_type->name) : "<none>";
    fi_oflags = file ? file->f_flags : 0;
};

inline struct file *__file_in(struct fdtable *table, int fd) =
    (unsigned)fd < table->max_fds ? table->fd[fd] : NULL;
inline fileinfo_t fds[int fd] =
    xlate <fileinfo_t> (curthread->files ? __file_in(curthread->files->fdt, fd) : NULL);
