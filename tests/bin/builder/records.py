"""The kernel's records, as perf_event_open(2) lays them out."""
from collections.abc import Callable

from .events import Event
from .line import Line, Packer, c_string, number, padded

CONTEXTS = {"hv": -32, "kernel": -128, "user": -512, "deferred": -640, "guest": -2048,
            "guest_kernel": -2176, "guest_user": -2560}
SAMPLE_ORDER = """identifier ip tid time addr id stream_id cpu period read callchain raw
    branch_stack regs_user stack_user weight weight_struct data_src transaction regs_intr phys_addr
    cgroup data_page_size code_page_size aux""".split()
TRAILER_ORDER = "tid time id stream_id cpu identifier".split()
BRANCH_FLAG_WIDTHS = [1, 1, 1, 1, 16, 4, 2, 4, 3, 31]
BRANCH_HW_INDEX = 1 << 17
BRANCH_COUNTERS = 1 << 19
MISC_KERNEL, MISC_USER = 1, 2
MISC_FLAGS = {"exec": 1 << 13, "data": 1 << 13, "out": 1 << 13, "preempt": 1 << 14,
              "build_id": 1 << 14}
SAMPLE = 9


class KernelRecord:
    def __init__(self, pack: Packer, line: Line, event: Event, last_time_ns: int) -> None:
        self.pack, self.line, self.event = pack, line, event
        self.pid = line.number("pid")
        self.tid = line.number("tid", self.pid)
        self.time_ns = line.number("time", last_time_ns + 1000)
        self.id = line.number("id", event.ids[0] if event.ids else 0)
        self.cpu = line.number("cpu")

    def build(self) -> bytes:
        kind, body = self.sample() if ":" in self.line.verb else BODIES[self.line.verb](self)
        if kind != SAMPLE and "sample_id_all" in self.event.flags:
            body += self.fields(TRAILER_ORDER)
        misc = MISC_KERNEL if self.line.has("kernel") or ":" in self.line.verb else MISC_USER
        misc |= sum(bit for flag, bit in MISC_FLAGS.items()
                    if flag in self.line.values and self.line.has(flag))
        return self.pack.record(kind, body + bytes(self.line.number("pad")),
                                self.line.number("misc", misc))

    def u64s(self, *keys: str) -> bytes:
        return self.pack.u64(*map(self.line.number, keys))

    def fields(self, order: list[str]) -> bytes:
        return b"".join(FIELDS[name](self) if name in FIELDS else self.u64s(name)
                        for name in order if name in self.event.sample)

    def task_ids(self) -> bytes:
        return self.pack.u32(self.pid, self.tid)

    def chain(self) -> bytes:
        ips = [CONTEXTS.get(item) or number(item) for item in self.line.items("chain")]
        return self.pack.u64(len(ips), *ips)

    def counts(self) -> bytes:
        read, counts = self.event.read, self.line.numbers("counts", "0")
        times = [self.time_ns for name in read if name.startswith("total_time")]
        lost = [0] * ("lost" in read)
        if "group" not in read:
            return self.pack.u64(counts[0], *times, *[self.id] * ("id" in read), *lost)
        # The members' ids are those opened beside the sampling one, as on the same CPU.
        position = self.event.ids.index(self.id)
        return self.pack.u64(len(counts), *times) + b"".join(
            self.pack.u64(count, *[member.ids[position]] * ("id" in read), *lost)
            for count, member in zip(counts, self.event.group, strict=True))

    def raw(self) -> bytes:
        data = self.line.blob("raw")
        if self.event.fields and not self.line.has("raw"):
            values = {"common_type": str(self.event.config), "common_pid": str(self.tid)}
            for field in self.event.fields:
                for key in (field.name, "." + field.name):
                    if self.line.has(key):
                        values[field.name] = self.line.text(key)
            data = self.event.payload(self.pack, values)
        data = padded(bytes(4) + data)[4:]
        return self.pack.u32(len(data)) + data

    def branches(self) -> bytes:
        entries = [[*map(number, item.split("/")), 0] for item in self.line.items("branches")]
        data = self.pack.u64(len(entries))
        if self.event.branch_type & BRANCH_HW_INDEX:
            data += self.u64s("hw_index")
        for source, target, flags, *_ in entries:
            data += self.pack.u64(source, target) + self.pack.bit_fields(flags, BRANCH_FLAG_WIDTHS)
        return data + bytes(8 * len(entries) if self.event.branch_type & BRANCH_COUNTERS else 0)

    def registers(self, key: str) -> bytes:
        values = self.line.numbers(key)
        return self.pack.u64(2 if values else 0, *values)

    def sized_blob(self, key: str) -> bytes:
        data = padded(self.line.blob(key))
        return self.pack.u64(len(data)) + data

    def stack(self) -> bytes:
        size = len(self.line.blob("stack"))
        used = self.pack.u64(self.line.number("stack_used", size)) if size else b""
        return self.sized_blob("stack") + used

    def sample(self) -> tuple[int, bytes]:
        return SAMPLE, self.fields(SAMPLE_ORDER)

    def mmap(self) -> tuple[int, bytes]:
        line, pack = self.line, self.pack
        body = self.task_ids() + self.u64s("start", "size", "offset")
        if line.verb == "mmap":
            return 1, body + c_string(line.text("path"))
        if "build_id" in line.values:
            build_id = line.blob("build_id")
            body += bytes([len(build_id), 0, 0, 0]) + build_id.ljust(20, b"\0")
        else:
            body += pack.u32(line.number("major"), line.number("minor"))
            body += self.u64s("inode", "generation")
        body += pack.u32(line.number("prot", 3 if line.has("data") else 5), line.number("flags", 2))
        return 10, body + c_string(line.text("path"))

    def task(self) -> bytes:
        ppid = self.line.number("ppid", self.pid)
        return (self.pack.u32(self.pid, ppid, self.tid, self.line.number("ptid", ppid)) +
                self.pack.u64(self.time_ns))

    def switch(self) -> tuple[int, bytes]:
        if not self.line.has("other_pid"):
            return 14, b""
        pid = self.line.number("other_pid")
        return 15, self.pack.u32(pid, self.line.number("other_tid", pid))

    def ksymbol(self) -> bytes:
        return (self.u64s("start") + self.pack.u32(self.line.number("size")) +
                self.pack.u16(1, self.line.has("unregister")) + c_string(self.line.text("name")))


# A field that is not here is one number, under its own name.
FIELDS: dict[str, Callable[[KernelRecord], bytes]] = {
    "identifier": lambda r: r.pack.u64(r.id),
    "id": lambda r: r.pack.u64(r.id),
    "tid": KernelRecord.task_ids,
    "time": lambda r: r.pack.u64(r.time_ns),
    "cpu": lambda r: r.pack.u32(r.cpu, 0),
    "period": lambda r: r.pack.u64(r.line.number("period", 1)),
    "read": KernelRecord.counts,
    "callchain": KernelRecord.chain,
    "raw": KernelRecord.raw,
    "branch_stack": KernelRecord.branches,
    "regs_user": lambda r: r.registers("regs_user"),
    "regs_intr": lambda r: r.registers("regs_intr"),
    "stack_user": KernelRecord.stack,
    "weight_struct": lambda r: r.u64s("weight"),
    "aux": lambda r: r.sized_blob("aux"),
}

BODIES: dict[str, Callable[[KernelRecord], tuple[int, bytes]]] = {
    "sample": KernelRecord.sample,
    "mmap": KernelRecord.mmap,
    "mmap2": KernelRecord.mmap,
    "switch": KernelRecord.switch,
    "lost": lambda r: (2, r.pack.u64(r.id) + r.u64s("count")),
    "comm": lambda r: (3, r.task_ids() + c_string(r.line.text("name"))),
    "exit": lambda r: (4, r.task()),
    "throttle": lambda r: (5, r.pack.u64(r.time_ns, r.id, r.id)),
    "unthrottle": lambda r: (6, r.pack.u64(r.time_ns, r.id, r.id)),
    "fork": lambda r: (7, r.task()),
    "lost_samples": lambda r: (13, r.u64s("count")),
    "ksymbol": lambda r: (17, r.ksymbol()),
    "deferred": lambda r: (22, r.u64s("cookie") + r.chain()),
}
