/* The arguments of the io probes. __provided() gives the variables of lib/providers/io.stp. */

inline int B_BUSY = 0x1;
inline int B_DONE = 0x2;
inline int B_ERROR = 0x4;
inline int B_PAGEIO = 0x10;
inline int B_PHYS = 0x20;
inline int B_READ = 0x40;
inline int B_WRITE = 0x100;
inline int B_ASYNC = 0x400;

/* NULL in a wait by a thread that has not been seen to start any I/O. */
inline struct block_device *__io_device = (struct block_device *)arg1;

typedef struct bufinfo {
    int b_flags;
    size_t b_bcount;
    caddr_t b_addr;
    uint64_t b_lblkno, b_blkno;
    size_t b_resid, b_bufsize;
    caddr_t b_iodone;
    int b_error;
    dev_t b_edev;
} bufinfo_t;

translator bufinfo_t < struct __transfer *transfer > {
    b_flags = __provided("kind") | (__provided("error") ? B_ERROR : 0);
    b_bcount = __provided("size");
    b_addr = (caddr_t)transfer;
    b_lblkno = __provided("sector") - (__io_device ? __io_device->bd_start_sect : 0);
    b_blkno = __provided("sector");
    b_resid = __provided("error") ? __provided("size") : 0;
    b_bufsize = __provided("size");
    b_iodone = (caddr_t)__provided("callback");
    b_error = -__provided("error");
    b_edev = __io_device ? __io_device->bd_dev : 0;
};

typedef struct devinfo {
    int dev_major, dev_minor, dev_instance;
    string dev_name, dev_statname, dev_pathname;
} devinfo_t;

/* A disk with no hardware under it goes by its name, less the number. */
inline string __driver_of(struct gendisk *disk) =
    disk->part0->bd_device.parent && disk->part0->bd_device.parent->driver
        ? stringof(disk->part0->bd_device.parent->driver->name)
        : substr(disk->disk_name, 0, __provided("letters"));

translator devinfo_t < struct block_device *device > {
    dev_major = device ? getmajor(device->bd_dev) : 0;
    dev_minor = device ? getminor(device->bd_dev) : 0;
    dev_instance = device && device->bd_disk->minors
        ? device->bd_disk->first_minor / device->bd_disk->minors : 0;
    dev_name = device ? __driver_of(device->bd_disk) : "<unknown>";
    dev_statname = device ? stringof(device->bd_device.kobj.name) : "<unknown>";
    dev_pathname = device ? strjoin("/dev/", stringof(device->bd_device.kobj.name)) : "<unknown>";
};

/* Metadata and swap are of no file. Direct I/O is of one that its pages do not tell. */
inline string __no_file =
    __provided("kind") & B_PHYS || __provided("inode") ? "<unknown>" : "<none>";
inline string __io_path(struct dentry *dentry) =
    __provided("mount") ? __path_of(__provided("mount"), dentry) : "<unknown>";

translator fileinfo_t < struct dentry *dentry > {
    fi_name = dentry ? stringof(dentry->d_name.name) : __no_file;
    fi_dirname = dentry ? __io_path(dentry->d_parent) : __no_file;
    fi_pathname = dentry ? __io_path(dentry) : __no_file;
    fi_offset = __provided("offset");
    fi_fs = dentry ? stringof(dentry->d_sb->s_type->name) : __no_file;
    fi_mount = dentry ? __io_path(dentry->d_sb->s_root) : __no_file;
    fi_oflags = 0;
};

inline fileinfo_t *__io_file(long dentry) = xlate <fileinfo_t *> ((struct dentry *)dentry);
