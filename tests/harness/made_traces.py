"""Writes made-up events in each format that sonde reads, from the formats' own descriptions."""

import json
import struct
import zlib
from collections import namedtuple

Event = namedtuple("Event", "time cpu tid name fields chain", defaults=[()])
LOST = "lost"  # the name of a mark for lost events; its one field is their count

# Each kind of event: its facility, and its fields as struct codes.
KINDS = {
    "sys_enter": ("raw_syscalls", {"id": "q", "args": "6Q"}),
    "sys_exit": ("raw_syscalls", {"id": "q", "ret": "q"}),
    "sched_switch": ("sched", {"prev_comm": "16s", "prev_pid": "i", "prev_prio": "i",
                               "prev_state": "q", "next_comm": "16s", "next_pid": "i"}),
    "sched_waking": ("sched", {"comm": "16s", "pid": "i"}),
    "irq_handler_entry": ("irq", {"irq": "i", "name": "16s"}),
    "irq_handler_exit": ("irq", {"irq": "i"}),
    "softirq_entry": ("irq", {"vec": "i"}),
    "softirq_exit": ("irq", {"vec": "i"}),
    "trap_entry": ("exceptions", {"vector": "i"}),
    "trap_exit": ("exceptions", {"vector": "i"}),
    "contention_begin": ("lock", {"lock_addr": "q", "flags": "i"}),
    "contention_end": ("lock", {"lock_addr": "q", "ret": "i"}),
    "lock_acquire": ("lock", {"lockdep_addr": "q", "flags": "i", "name": "16s"}),
    "lock_contended": ("lock", {"lockdep_addr": "q"}),
    "lock_acquired": ("lock", {"lockdep_addr": "q"}),
    "lock_release": ("lock", {"lockdep_addr": "q"}),
}
# What a trace declares tells a reader what it can count on, so these are only for those who ask.
WITH_TASKS = KINDS | {
    "sched_process_fork": ("sched", {"parent_pid": "i", "child_pid": "i"}),
    "task_newtask": ("task", {"pid": "i", "clone_flags": "q"}),
    "task_rename": ("task", {"oldcomm": "16s", "newcomm": "16s"}),
}
IDS = {name: number for number, name in enumerate(WITH_TASKS, 1)}
CHAINED = "contention_begin"  # in perf's formats, this kind has a call chain
PAGE = 4096


def payload(event):
    values = [item for value in event.fields
              for item in (value if isinstance(value, list) else [value])]
    values = [value.encode() if isinstance(value, str) else value for value in values]
    return struct.pack("<" + "".join(WITH_TASKS[event.name][1].values()), *values)


def raw(event):
    """As the kernel's trace events are laid out: four common fields, then its own."""
    return struct.pack("<HBBi", IDS[event.name], 0, 0, event.tid) + payload(event)


def sized(code, data):
    return struct.pack("<" + code, len(data)) + data


def field_line(declaration, offset, size, signed):
    return f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:{signed};\n"


def format_text(name):
    text = f"name: {name}\nID: {IDS[name]}\nformat:\n"
    text += field_line("unsigned short common_type", 0, 2, 0)
    text += field_line("unsigned char common_flags", 2, 1, 0)
    text += field_line("unsigned char common_preempt_count", 3, 1, 0)
    text += field_line("int common_pid", 4, 4, 1) + "\n"
    offset = 8
    for field, code in WITH_TASKS[name][1].items():
        form = {"q": "long {}", "i": "int {}", "6Q": "unsigned long {}[6]", "16s": "char {}[16]"}
        size = struct.calcsize(code)
        text += field_line(form[code].format(field), offset, size, int(code in "qi"))
        offset += size
    shown = [field for field, code in WITH_TASKS[name][1].items() if code in "qi"]
    labels = " ".join(f"{field}=%ld" for field in shown)
    return f'{text}\nprint fmt: "{labels}", {", ".join("REC->" + f for f in shown)}\n'.encode()


def tracing_start(version):
    return b"\x17\x08Dtracing" + version + struct.pack("<BBBI", 0, 0, 8, PAGE)


def page_headers():
    page = field_line(" u64 timestamp", 0, 8, 0) + field_line(" local_t commit", 8, 8, 1)
    page += field_line(" int overwrite", 8, 1, 1) + field_line(" char data", 16, PAGE - 16, 1)
    return b"header_page\0" + sized("Q", page.encode()) + b"header_event\0" + sized("Q", b"")


def event_formats(kinds=KINDS):
    return struct.pack("<I", len(kinds)) + b"".join(
        facility.encode() + b"\0" + struct.pack("<I", 1) + sized("Q", format_text(name))
        for name, (facility, _) in kinds.items())


def tracing_data(version, kinds=KINDS):
    return tracing_start(version) + page_headers() + bytes(4) + event_formats(kinds) + bytes(16)


def by_cpu(events):
    return [[event for event in events if event.cpu == cpu]
            for cpu in range(1 + max(event.cpu for event in events))]


def pages(events):
    """One CPU's ring buffer. Yields each page, so that a long trace need not be in memory."""
    data, start, last, lost = b"", 0, 0, 0

    def page():
        commit = len(data) | (3 << 30 if lost else 0)
        content = struct.pack("<QQ", start, commit) + data + struct.pack("<Q", lost)
        return content.ljust(PAGE, b"\0")

    for event in events:
        if data and (event.name == LOST or len(data) > PAGE - 200):
            yield page()
            data, lost = b"", 0
        if event.name == LOST:
            lost = event.fields[0]
            continue
        start, last = (start, last) if data else (event.time, event.time)
        delta, last = event.time - last, event.time
        if delta >> 27:
            data += struct.pack("<II", 30 | delta % 2**27 << 5, delta >> 27)
            delta = 0
        record = raw(event)
        data += struct.pack("<I", len(record) // 4 | delta << 5) + record
    if data:
        yield page()


def trace_dat_6_header(sizes, kinds=KINDS):
    head = tracing_data(b"6", kinds) + struct.pack("<I", len(sizes)) + b"flyrecord\0"
    offset = -(-(len(head) + 16 * len(sizes)) // PAGE) * PAGE
    table = b"".join(struct.pack("<QQ", offset + sum(sizes[:cpu]), size)
                     for cpu, size in enumerate(sizes))
    return (head + table).ljust(offset, b"\0")


def trace_dat_6(path, events, kinds=KINDS):
    cpus = [b"".join(pages(own)) for own in by_cpu(events)]
    path.write_bytes(trace_dat_6_header([len(cpu) for cpu in cpus], kinds) + b"".join(cpus))


def trace_dat_7(path, events):
    def packed(data):
        small = zlib.compress(data)
        return struct.pack("<II", len(small), len(data)) + small

    def option(number, data):
        return struct.pack("<H", number) + sized("I", data)

    start = tracing_start(b"7") + b"zlib\0" + b"1\0"
    body = bytearray(start + bytes(8))

    def section(number, data, flags=1):
        body.extend(struct.pack("<HHI", number, flags, 0) + sized("Q", data))
        return struct.pack("<Q", len(body) - len(data) - 16)

    options = option(16, section(16, packed(page_headers())))
    options += option(18, section(18, packed(event_formats())))
    cpus = by_cpu(events)
    buffer = section(3, b"") + b"\0local\0" + struct.pack("<II", PAGE, len(cpus))
    for cpu, own in enumerate(cpus):
        chunks = [packed(page) for page in pages(own)]
        buffer += struct.pack("<IQQ", cpu, len(body), sum(map(len, chunks)))
        body.extend(struct.pack("<I", len(chunks)) + b"".join(chunks))
    first = section(0, options + option(3, buffer) + option(0, bytes(8)), flags=0)
    body[len(start):len(start) + 8] = first
    path.write_bytes(body)


def perf_record(kind, body):
    body = body.ljust(-(-len(body) // 8) * 8, b"\0")
    return struct.pack("<IHH", kind, 0, 8 + len(body)) + body


def perf_attr(name):
    """A tracepoint's, whose samples have an identifier, thread, time, CPU and raw data."""
    parts = 0x10486 | (0x20 if name == CHAINED else 0)
    return struct.pack("<IIQQQQQ", 2, 64, IDS[name], 1, parts, 0, 1 << 18).ljust(64, b"\0")


def perf_event(event):
    where = struct.pack("<iiQQ", event.tid, event.tid, event.time, event.cpu)
    if event.name == LOST:
        return perf_record(2, struct.pack("<QQ", 1, event.fields[0]) + where + struct.pack("<Q", 1))
    if event.name == CHAINED:
        where += struct.pack(f"<{1 + len(event.chain)}Q", len(event.chain), *event.chain)
    return perf_record(9, struct.pack("<Q", IDS[event.name]) + where + sized("I", raw(event)))


def zstd_records(data, is_first):
    """One frame of stored blocks goes on through all the records, which split events anywhere."""
    blocks = [data[at:at + 1001] for at in range(0, len(data), 1001)]
    parts = [struct.pack("<I", len(block) << 3)[:3] + block for block in blocks]
    parts[0] = (b"\x28\xb5\x2f\xfd\x00\x38" if is_first else b"") + parts[0]
    return b"".join(perf_record(83, sized("Q", part)) for part in parts)


def perf_rounds(events, compressed):
    """In each round, one CPU's records come after another's."""
    data = b""
    for at in range(0, len(events), 100):
        records = b"".join(map(perf_event, sorted(events[at:at + 100], key=lambda e: e.cpu)))
        data += (zstd_records(records, at == 0) if compressed else records) + perf_record(68, b"")
    return data


def perf_data(path, events, compressed=False):
    ids = b"".join(struct.pack("<Q", number) for number in map(IDS.get, KINDS))
    attrs = b"".join(perf_attr(name) + struct.pack("<QQ", 96 + 8 * IDS[name], 8) for name in KINDS)
    data, formats = perf_rounds(events, compressed), tracing_data(b"0.6")
    start = 104 + len(ids) + len(attrs)
    header = struct.pack("<8s12Q", b"PERFILE2", 104, 80, 104 + len(ids), len(attrs), start,
                         len(data), 0, 0, 1 << 1, 0, 0, 0)
    table = struct.pack("<QQ", start + len(data) + 16, len(formats))
    path.write_bytes(header + ids + attrs + data + table + formats)


def perf_compressed(path, events):
    perf_data(path, events, compressed=True)


def perf_pipe(path, events):
    attrs = b"".join(perf_record(64, perf_attr(name) + struct.pack("<Q", IDS[name]))
                     for name in KINDS)
    formats = tracing_data(b"0.6")
    path.write_bytes(struct.pack("<8sQ", b"PERFILE2", 16) + attrs
                     + perf_record(66, struct.pack("<I", len(formats))) + formats
                     + perf_rounds(events, False))


def ctf_streams(path, events):
    """A packet holds up to 50 events, whose headers have only the low 32 bits of the time."""
    path.mkdir()
    for cpu, own in enumerate(by_cpu(events)):
        packets, lost = [], 0
        for event in own:
            last = packets[-1] if packets else [None]
            if event.name == LOST:
                lost += event.fields[0]
            elif last[0] == lost and len(last) <= 50 and event.time - last[-1].time < 2**32:
                last.append(event)
            else:
                packets.append([lost, event])
        with (path / f"stream_{cpu}").open("wb") as file:
            for lost, *members in packets:
                body = b"".join(struct.pack("<HIi", IDS[e.name], e.time % 2**32, e.tid) + payload(e)
                                for e in members)
                bits = 8 * (40 + len(body))
                file.write(struct.pack("<IQQQQI", 0xc1fc1fc1, members[0].time, members[-1].time,
                                       bits, lost, cpu) + body)


def ctf_1(path, events):
    """Its metadata lacks the usual first line."""
    types = {"q": "s64 _{}", "i": "s32 _{}", "6Q": "u64 _{}[6]", "16s": "letter _{}[16]"}
    text = "".join(f"typealias integer {{ size = {name[1:]}; signed = {int(name[0] == 's')}; }}"
                   f" := {name};\n" for name in ("u16", "u32", "u64", "s32", "s64"))
    text += """typealias integer { size = 8; encoding = UTF8; } := letter;
        trace { major = 1; minor = 8; byte_order = le; packet.header := struct { u32 magic; }; };
        clock { name = ticks; freq = 1000000000; };
        stream {
            packet.context := struct {
                u64 timestamp_begin, timestamp_end, packet_size, events_discarded; u32 cpu_id; };
            event.header := struct {
                u16 id; integer { size = 32; map = clock.ticks.value; } timestamp; };
            event.context := struct { s32 _tid; };
        };\n"""
    for name, (facility, fields) in KINDS.items():
        members = " ".join(types[code].format(field) + ";" for field, code in fields.items())
        text += f'event {{ name = "{facility}:{name}"; id = {IDS[name]};'
        text += f" fields := struct {{ {members} }}; }};\n"
    ctf_streams(path, events)
    (path / "metadata").write_text(text)


def integer(bits, role=None, sign="unsigned", **more):
    return {"type": f"fixed-length-{sign}-integer", "length": bits, "byte-order": "little-endian",
            "alignment": 8, **({"roles": [role]} if role else {}), **more}


def structure(**members):
    return {"type": "structure", "member-classes": [
        {"name": name, "field-class": kind} for name, kind in members.items()]}


def json_metadata(*fragments):
    return "".join(f"\x1e{json.dumps(fragment)}\n"
                   for fragment in ({"type": "preamble", "version": 2}, *fragments))


def ctf_2(path, events):
    types = {"q": integer(64, sign="signed"), "i": integer(32, sign="signed"),
             "6Q": {"type": "static-length-array", "length": 6, "element-field-class": integer(64)},
             "16s": {"type": "static-length-string", "length": 16}}
    stream = {
        "type": "data-stream-class", "default-clock-class-id": "ticks",
        "packet-context-field-class": structure(
            begin=integer(64, "default-clock-timestamp"),
            end=integer(64, "packet-end-default-clock-timestamp"),
            size=integer(64, "packet-total-length"),
            lost=integer(64, "discarded-event-record-counter-snapshot"), cpu_id=integer(32)),
        "event-record-header-field-class": structure(
            kind=integer(16, "event-record-class-id"), time=integer(32, "default-clock-timestamp")),
        "event-record-common-context-field-class": structure(tid=types["i"])}
    ctf_streams(path, events)
    (path / "metadata").write_text(json_metadata(
        {"type": "trace-class",
         "packet-header-field-class": structure(magic=integer(32, "packet-magic-number"))},
        {"type": "clock-class", "id": "ticks", "frequency": 10**9}, stream,
        *({"type": "event-record-class", "id": IDS[name], "name": f"{facility}:{name}",
           "payload-field-class": structure(**{f: types[code] for f, code in fields.items()})}
          for name, (facility, fields) in KINDS.items())))


WRITERS = perf_data, perf_compressed, perf_pipe, trace_dat_6, trace_dat_7, ctf_1, ctf_2
