"""Block I/O and paging, in both languages."""

import subprocess
import tempfile
from pathlib import Path

from harness import BUILD, guest_only, may_have_events_hidden, not_emulated, workload
from harness.tallies import TallyCase

FILE_EVENTS = """
    syscall::getppid:entry /pid == $target/ { self->faults = arg0; }
    io:::start /pid == $target/ { ours[args[0]->b_addr] = 1; }
    io:::start, io:::done /ours[args[0]->b_addr] && args[2]->fi_name == "paged"/ {
        @file[probename, args[0]->b_flags & (B_READ | B_WRITE | B_PAGEIO), args[2]->fi_pathname,
              args[2]->fi_offset] = sum(args[0]->b_bcount);
    }
    io:::done { ours[args[0]->b_addr] = 0; }
    vminfo:::maj_fault, vminfo:::*pgin /self->faults/ { @paging[probename] = sum(arg0); }
    sysinfo:::writech /pid == $target && arg0 == 4096/ { @paging[probename] = sum(arg0); }
    """


def file_events(path):
    transfers = {f"{probe} {flags} {path} 20480": 4096
                 for probe in ("start", "done") for flags in (0x50, 0x110)}
    return {**transfers, "maj_fault": 1, "pgin": 1, "pgpgin": 1, "fspgin": 1, "writech": 4096}


def shell(script):
    subprocess.run(["sh", "-ec", script], check=True, stdout=subprocess.DEVNULL)


@not_emulated("a guest's own folders are on no block device")
class OwnDisk(TallyCase):
    @may_have_events_hidden
    def test_io_names_the_file(self):
        path = Path(self.enterContext(tempfile.TemporaryDirectory(dir=BUILD))).resolve() / "paged"
        self.assertEqual(self.d_tallies(FILE_EVENTS, workload("transfers", "file", path)),
                         file_events(path))


@guest_only("it needs devices of its own")
class Devices(TallyCase):
    """loop0 takes requests and ram0 takes bios. ram1 has a file system."""

    maxDiff = None
    DIRECT = workload("transfers", "direct", "/dev/loop0", "direct", "/dev/ram0",
                      "much", "/dev/loop0", "much", "/dev/ram0")

    @classmethod
    def setUpClass(cls):
        shell("""
            modprobe loop; modprobe brd rd_nr=2 rd_size=8192
            truncate -s 8M /tmp/disk; losetup /dev/loop0 /tmp/disk
            echo 64 >/sys/block/loop0/queue/max_sectors_kb""")
        cls.addClassCleanup(shell, "losetup -d /dev/loop0; rm /tmp/disk")

    def test_io(self):
        seen = self.d_tallies("""
            io:::start, io:::done /args[0]->b_blkno < 8192/ {
                @small[probename, args[1]->dev_pathname, args[0]->b_flags & ~B_ASYNC,
                       args[0]->b_blkno] = sum(args[0]->b_bcount);
            }
            io:::start /args[0]->b_blkno >= 8192/ {
                size[args[0]->b_edev, args[0]->b_blkno] = args[0]->b_bcount;
                @large[probename, args[1]->dev_name, args[1]->dev_major] = sum(args[0]->b_bcount);
            }
            io:::done /args[0]->b_blkno >= 8192/ {
                @large[probename, args[1]->dev_name, args[1]->dev_major] =
                    sum(size[args[0]->b_edev, args[0]->b_blkno] == args[0]->b_bcount
                        ? args[0]->b_bcount : 1);
            }
            io:::wait-start, io:::wait-done /pid == $target/ { @other[probename] = count(); }
            sysinfo:::ph* /pid == $target && !(probename == "phwrite" && ++writes > 3)/ {
                @other[probename] = count();
            }
            """, self.DIRECT)
        self.assertEqual(seen.pop("wait-start"), seen.pop("wait-done"))
        expected = {"phread": 2, "phwrite": 3}
        for probe in "start", "done":
            expected |= {f"{probe} loop 7": 4 << 20, f"{probe} ram 1": 4 << 20}
            for device in "/dev/loop0", "/dev/ram0":
                expected |= {f"{probe} {device} {0x120} {block}": 4096 for block in (80, 160, 240)}
                expected[f"{probe} {device} {0x60} 800"] = 8192
        self.assertEqual(seen, expected)

    def test_ioblock_and_ioscheduler(self):
        seen = self.stap_tallies("""
            global begun
            probe ioblock.request { begun[$bio] = sprint(devname, sector, size) }
            probe ioblock_trace.end {
                if (begun[$bio] != sprint(devname, sector, size) || error || bytes_done != size)
                    seen["unlike"]++
                if (!size)
                    next
                ends++
                seen[devname . " " . bio_rw_str(rw)] += size * ends
            }
            probe ioscheduler_trace.elv_issue_request, ioscheduler.elv_completed_request {
                if ((rq_flags & 0xff) == 0)
                    seen[sprintf("%s %d,%d %s", name, disk_major, disk_minor, elevator_name)]++
            }
            """, self.DIRECT)
        written = (4 << 20) + 3 * 4096
        self.assertEqual(seen, {
            "loop0 W": written, "loop0 R": 8192, "ram0 W": written, "ram0 R": 8192,
            "elv_issue_request 7,0 none": 1, "elv_completed_request 7,0 none": 1,
        })

    def test_plugs_and_the_page_cache(self):
        """Without an elevator, the kernel may pull a plug and not say so."""
        shell("modprobe mq-deadline || true; echo mq-deadline >/sys/block/loop0/queue/scheduler")
        self.addCleanup(shell, "echo none >/sys/block/loop0/queue/scheduler")
        seen = self.stap_tallies("""
            global queue
            @define ours %( if (pid() != target()) next %)
            probe ioscheduler_trace.plug { @ours seen[name]++; queue = rq_queue }
            probe ioscheduler_trace.unplug_* { @ours seen[name] += rq_queue == queue }
            probe ioscheduler.elv_add_request { @ours seen[elevator_name] += q == queue }
            probe ioscheduler.elv_next_request { if (q == queue) seen[name]++ }
            probe vfs.*_page_cache {
                @ours if ($folio->mapping->host->i_rdev == MKDEV(7, 0)) seen[name] += index
            }
            """, workload("transfers", "ahead", "/dev/loop0"))
        self.assertEqual(seen, {
            "plug": 3, "unplug_io": 3, "mq-deadline": 3, "elv_next_request": 3,
            "vfs.add_to_page_cache": 60, "vfs.remove_from_page_cache": 60})

    def test_files_and_paging(self):
        folder, group = self.folder, "/sys/fs/cgroup/paging"
        shell(f"""
            mkfs.ext4 -q -b 4096 -O ^has_journal /dev/ram1; mount /dev/ram1 {folder}
            mkswap -q /dev/loop0; swapon /dev/loop0
            echo +memory >/sys/fs/cgroup/cgroup.subtree_control; mkdir {group}""")
        self.addCleanup(shell, f"umount {folder}; swapoff /dev/loop0; rmdir {group}")
        seen = self.d_tallies(FILE_EVENTS + """
            vminfo:::scan, vminfo:::*free, vminfo:::*pgout /pid == $target/ {
                @paging[probename] = sum(arg0);
            }
            """, workload("transfers", "join", group, "file", folder / "paged", "reclaim", group))
        self.assertGreaterEqual(seen["anonpgout"], 64)
        self.assertEqual(seen.pop("fspgout"), 1)
        self.assertIn(seen.pop("pgout"), range(2, seen["pgpgout"] + 1))
        self.assertEqual(seen.pop("pgpgout"), seen.pop("anonpgout") + 1)
        self.assertGreaterEqual(seen.pop("scan"), seen["dfree"])
        self.assertGreaterEqual(seen.pop("dfree"), seen.pop("anonfree", 0) + 1)
        self.assertGreaterEqual(seen.pop("fsfree"), 1)
        self.assertEqual(seen, file_events(folder / "paged"))
