"""What the lines of a description add up to: events, features and the bytes of the data."""
import subprocess

from .events import Event, tracing_data
from .line import Line, Mistake, Packer, encode, number, padded
from .records import BODIES, MISC_KERNEL, MISC_USER, KernelRecord

FEATURES = """reserved tracing_data build_id hostname osrelease version arch nrcpus cpudesc cpuid
    total_mem cmdline event_desc cpu_topology numa_topology branch_stack pmu_mappings group_desc
    auxtrace stat cache sample_time mem_topology clockid dir_format bpf_prog_info bpf_btf compressed
    cpu_pmu_caps clock_data hybrid_topology pmu_caps""".split()
LAYOUTS = ["pipe", "big-endian", "old-magic", "attrs-last", "early", "unfinished"]
FINISHED_ROUND, AUXTRACE, COMPRESSED, COMPRESSED2 = 68, 71, 81, 83
HEADER_BUILD_ID = 67
MISC_BUILD_ID_SIZE = 1 << 15


def feature_bit(name: str) -> int:
    return FEATURES.index(name) if name in FEATURES else number(name)


def pieces(data: bytes, size: int) -> list[bytes]:
    return [data[at:at + size] for at in range(0, len(data), size)]


def stored_zstd_blocks(data: bytes, size: int) -> list[bytes]:
    """An unterminated frame of raw blocks with a 128 KiB window (RFC 8878)."""
    blocks = [(len(block) << 3).to_bytes(3, "little") + block for block in pieces(data, size)]
    return [b"\x28\xb5\x2f\xfd\x00\x38" + blocks[0], *blocks[1:]]


class Description:
    def __init__(self) -> None:
        self.pack = Packer()
        self.layout: set[str] = set()
        self.events: list[Event] = []
        self.data = bytearray()
        self.build_ids: list[bytes] = []
        self.groups: list[bytes] = []
        self.given_features: dict[int, bytes] = {}
        self.left_out: set[int] = set()
        self.defaults: dict[str, str] = {}
        self.time_ns = 0
        self.compress_from = 0
        self.compress_line = Line("")

    def add(self, line: Line) -> None:
        if line.verb in BODIES or ":" in line.verb:
            self.kernel_record(line)
        elif line.verb:
            action = getattr(self, "do_" + line.verb, None)
            if not action:
                raise Mistake(f"unknown verb {line.verb}")
            action(line)
        if line.unused:
            raise Mistake(f"{line.verb} has no use for {sorted(line.unused)}")

    def event_named(self, name: str) -> Event:
        return {event.name: event for event in self.events}[name]

    def kernel_record(self, line: Line) -> None:
        if not self.events:
            raise Mistake("a record needs an event")
        line.defaults = self.defaults
        name = line.verb if ":" in line.verb else line.text("event", self.events[0].name)
        for _ in range(line.number("repeat", 1)):
            record = KernelRecord(self.pack, line, self.event_named(name), self.time_ns)
            data = record.build()
            self.data += data[:6] + self.pack.u16(line.number("stated_size", len(data))) + data[8:]
            self.time_ns = record.time_ns

    def features(self) -> dict[int, bytes]:
        pack = self.pack
        implied = {"event_desc": pack.u32(len(self.events), self.events[0].size) + b"".join(
            event.attr(pack) + pack.u32(len(event.ids)) + pack.string(event.name) +
            pack.u64(*event.ids) for event in self.events)} if self.events else {}
        if tracepoints := [event for event in self.events if event.fields]:
            implied["tracing_data"] = tracing_data(pack, tracepoints)
        if self.build_ids:
            implied["build_id"] = b"".join(self.build_ids)
        if self.groups:
            implied["group_desc"] = pack.u32(len(self.groups)) + b"".join(self.groups)
        if any("branch_stack" in event.sample for event in self.events):
            implied["branch_stack"] = b""
        if self.compress_line.verb:
            implied["compressed"] = pack.u32(0, 1, 1, 1, 1 << 20)
        every = {feature_bit(name): data for name, data in implied.items()} | self.given_features
        return {bit: every[bit] for bit in sorted(every) if bit not in self.left_out}

    def do_file(self, line: Line) -> None:
        self.layout |= {word for word in LAYOUTS if line.has(word)}
        self.pack.order = "big" if "big-endian" in self.layout else "little"

    def do_feature(self, line: Line) -> None:
        name, *items = line.operands()
        data = b""
        for item in items:
            kind, _, value = item.partition(":")
            if kind in ("u32", "u64"):
                data += self.pack.sized(int(kind[1:]) // 8, number(value))
            else:
                data += bytes.fromhex(value) if kind == "hex" else self.pack.string(item)
        self.given_features[feature_bit(name)] = data

    def do_without(self, line: Line) -> None:
        self.left_out |= set(map(feature_bit, line.operands()))

    def do_build_id(self, line: Line) -> None:
        build_id = line.blob("id")
        body = (self.pack.u32(-1) + build_id.ljust(20, b"\0") + bytes([len(build_id), 0, 0, 0]) +
                padded(encode(line.text("path")) + b"\0", 64))
        misc = MISC_BUILD_ID_SIZE | (MISC_KERNEL if line.has("kernel") else MISC_USER)
        self.build_ids.append(self.pack.record(HEADER_BUILD_ID, body, misc))

    def do_event(self, line: Line) -> None:
        self.events.append(Event(line, len(self.events)))

    do_tracepoint = do_event

    def do_field(self, line: Line) -> None:
        for declaration in line.operands():
            self.events[-1].add_field(declaration)

    def do_print(self, line: Line) -> None:
        self.events[-1].print_format = " ".join(line.operands())

    def do_group(self, line: Line) -> None:
        name, count, group_name, *_ = *line.operands(), "{anon_group}"
        leader = self.event_named(name)
        leader.group = self.events[leader.index:leader.index + number(count)]
        self.groups.append(self.pack.string(group_name) +
                           self.pack.u32(leader.index, number(count)))

    def do_default(self, line: Line) -> None:
        line.operands()
        self.defaults |= line.values

    def do_round(self, line: Line) -> None:
        self.data += self.pack.record(FINISHED_ROUND, b"")

    def do_record(self, line: Line) -> None:
        self.data += self.pack.record(line.number("type"), line.blob("body"), line.number("misc"))

    def do_auxtrace(self, line: Line) -> None:
        size = line.number("size")
        self.data += self.pack.record(AUXTRACE, self.pack.u64(size) + bytes(32)) + b"\xff" * size

    def do_bytes(self, line: Line) -> None:
        self.data += bytes.fromhex("".join(line.operands()))

    def do_text(self, line: Line) -> None:
        self.data += encode(" ".join(line.operands()) + "\n")

    def do_compress(self, line: Line) -> None:
        line.unused -= {"piece", "block", "v2"}
        self.compress_from, self.compress_line = len(self.data), line

    def do_end(self, line: Line) -> None:
        plain, how = bytes(self.data[self.compress_from:]), self.compress_line
        del self.data[self.compress_from:]
        if how.has("block"):
            parts = stored_zstd_blocks(plain, how.number("block"))
        else:
            zstd = subprocess.run(["zstd", "-c"], input=plain, stdout=subprocess.PIPE, check=True)
            parts = pieces(zstd.stdout, how.number("piece", 60000))
        for part in parts:
            self.data += (self.pack.record(COMPRESSED2, self.pack.u64(len(part)) + padded(part))
                          if how.has("v2") else self.pack.record(COMPRESSED, part))
