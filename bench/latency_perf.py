"""For `perf script -s`: the latency of system calls, by process. latency.d does the same.

The handlers take their arguments by position, so that perf builds no dictionary for an event.
"""

from collections import defaultdict

starts: dict[int, int] = {}
histograms: dict[str, list[int]] = defaultdict(lambda: [0] * 64)


def raw_syscalls__sys_enter(name: str, context: object, cpu: int, seconds: int, ns: int, tid: int,
                            comm: str, chain: object, number: int, args: object) -> None:
    starts[tid] = seconds * 1_000_000_000 + ns


def raw_syscalls__sys_exit(name: str, context: object, cpu: int, seconds: int, ns: int, tid: int,
                           comm: str, chain: object, number: int, result: int) -> None:
    start = starts.pop(tid, None)
    if start is not None:
        histograms[comm][(seconds * 1_000_000_000 + ns - start).bit_length()] += 1


def trace_end() -> None:
    for comm, counts in histograms.items():
        print(f"  {comm}")
        for bits, count in enumerate(counts):
            print(f"{(1 << bits) >> 1} | {count}")
