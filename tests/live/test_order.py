"""Output comes in the order of its events, and clauses run in the order of the source."""

import os

from harness import LATE_TICKS, Case, dtrace, workload


class Order(Case):
    def test_lines_from_two_cpus_come_in_event_order(self):
        result = dtrace("""
            syscall::getppid:entry /pid == $target/ { printf("%d %d\\n", arg0, cpu); }
            """, command=workload("token", 10000))
        self.assertClean(result)
        numbers, cpus = zip(*result.rows)
        self.assertTrue([int(number) for number in numbers] == list(range(10000)), result)
        self.assertEqual(len(set(cpus)), min(2, len(os.sched_getaffinity(0))))

    def test_clauses_on_one_tick_run_in_source_order(self):
        result = dtrace("""
            tick-10ms { printf("1\\n"); }
            tick-10ms { printf("2\\n"); }
            tick-10ms { printf("3\\n"); }
            tick-10ms /++ticks == 5/ { exit(0); }""")
        self.assertClean(result, but=LATE_TICKS)
        self.assertEqual(result.out, "1\n2\n3\n" * 5 + "\n")

    def test_clauses_run_in_source_order_however_the_probe_is_spelt(self):
        result = dtrace("""
            syscall::getppi*:entry /pid == $target/ { this->n = 1; printf("%d\\n", this->n); }
            syscall:::entry /pid == $target && probefunc == "getppid"/ {
                printf("%d\\n", ++this->n);
            }
            syscall::getppid:entry /pid == $target/ { printf("%d\\n", ++this->n); }
            """, command=workload("calls", 1, 5))
        self.assertPrints(result, "1\n2\n3\n" * 5 + "\n")
