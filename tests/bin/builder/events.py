"""Events: their attrs and their tracepoint formats."""
import re
from dataclasses import dataclass

from .line import Line, Mistake, Packer, encode, number

SAMPLE_BITS = """ip tid time addr read callchain id cpu period stream_id raw branch_stack regs_user
    stack_user weight data_src identifier transaction regs_intr phys_addr aux cgroup data_page_size
    code_page_size weight_struct""".split()
READ_BITS = "total_time_enabled total_time_running id group lost".split()
FLAG_BITS = """disabled inherit pinned exclusive exclude_user exclude_kernel exclude_hv exclude_idle
    mmap comm freq inherit_stat enable_on_exec task watermark precise_1 precise_2 mmap_data
    sample_id_all exclude_host exclude_guest exclude_callchain_kernel exclude_callchain_user mmap2
    comm_exec use_clockid context_switch write_backward namespaces ksymbol bpf_event aux_output
    cgroup text_poke build_id inherit_thread remove_on_exec sigtrap defer_callchain
    defer_output""".split()
FLAG_WIDTHS = [1] * 15 + [2] + [1] * 47
TYPE_TRACEPOINT = 2
WELL_KNOWN = {
    "cycles": (0, 0), "instructions": (0, 1), "cache-misses": (0, 3), "branches": (0, 4),
    "branch-misses": (0, 5), "cpu-clock": (1, 0), "task-clock": (1, 1), "page-faults": (1, 2),
    "context-switches": (1, 3), "dummy": (1, 9),
}
C_SIZES = {
    "char": 1, "bool": 1, "u8": 1, "short": 2, "u16": 2, "int": 4, "pid_t": 4, "u32": 4, "s32": 4,
    "long": 8, "u64": 8, "s64": 8, "size_t": 8, "*": 8,
}
COMMON_FIELDS = ["unsigned short common_type", "unsigned char common_flags",
                 "unsigned char common_preempt_count", "int common_pid"]


def mask(names: list[str], bits: list[str]) -> int:
    return sum(1 << bits.index(name) for name in set(names))


@dataclass
class Field:
    declaration: str
    name: str
    offset: int
    item_size: int
    count: int

    @property
    def end(self) -> int:
        return self.offset + self.item_size * self.count

    def format(self) -> str:
        signed = not re.match(r"unsigned|u\d|bool|size_t|.*\*", self.declaration)
        return (f"\tfield:{self.declaration};\toffset:{self.offset};"
                f"\tsize:{self.end - self.offset};\tsigned:{signed:d};\n")


class Event:
    def __init__(self, line: Line, index: int) -> None:
        self.name = line.operands(1)[0]
        self.index = index
        kind, config = WELL_KNOWN.get(self.name.partition(":")[0], (0, 0))
        sample = "ip,tid,time,period"
        if line.verb == "tracepoint":
            kind, config, sample = TYPE_TRACEPOINT, 300 + index, sample + ",identifier,cpu,raw"
        self.type = line.number("type", kind)
        self.config = line.number("config", config)
        self.sample = line.items("sample", sample)
        self.read = line.items("read")
        self.flags = line.items("flags", "sample_id_all") + ["freq"] * line.has("freq")
        self.period = line.number("freq", line.number("period", 1))
        self.ids = line.numbers("ids", str(index + 1))
        self.size = line.number("size", 128)
        self.branch_type = line.number("branch_type", 8 * ("branch_stack" in self.sample))
        self.regs_user = line.number("regs_user")
        self.regs_intr = line.number("regs_intr")
        self.clockid = line.number("clockid")
        self.max_stack = line.number("max_stack")
        self.group = [self]
        self.fields: list[Field] = []
        self.print_format = '""'
        for declaration in COMMON_FIELDS * (line.verb == "tracepoint"):
            self.add_field(declaration)

    def attr(self, pack: Packer) -> bytes:
        whole = (pack.u32(self.type, self.size) +
                 pack.u64(self.config, self.period, mask(self.sample, SAMPLE_BITS),
                          mask(self.read, READ_BITS)) +
                 pack.bit_fields(mask(self.flags, FLAG_BITS), FLAG_WIDTHS) + bytes(24) +
                 pack.u64(self.branch_type, self.regs_user) +
                 pack.u32(8192 * ("stack_user" in self.sample), self.clockid) +
                 pack.u64(self.regs_intr) + pack.u32(0) + pack.u16(self.max_stack))
        return whole.ljust(self.size, b"\0")[:self.size]

    def add_field(self, declaration: str) -> None:
        parts = re.fullmatch(r".*?(\w+|\*)(?:\[\])? ?\b(\w+)(?:\[(\d+)\])?", declaration)
        if not parts:
            raise Mistake(f"cannot read '{declaration}'")
        size = 4 if declaration.startswith("__data_loc") else C_SIZES[parts[1]]
        end = self.fields[-1].end if self.fields else 0
        self.fields.append(Field(declaration, parts[2], end + -end % size, size,
                                 int(parts[3] or 1)))

    def format(self) -> bytes:
        """The text of the format file in tracefs."""
        lines = [field.format() for field in self.fields]
        lines.insert(len(COMMON_FIELDS), "\n")
        return encode(f"name: {self.name.partition(':')[2]}\nID: {self.config}\nformat:\n"
                      f"{''.join(lines)}\nprint fmt: {self.print_format}\n")

    def payload(self, pack: Packer, values: dict[str, str]) -> bytes:
        raw = bytearray(self.fields[-1].end)
        for field in self.fields:
            if field.name not in values:
                continue
            value = values[field.name]
            if field.declaration.startswith("__data_loc"):
                text = encode(value) + b"\0"
                data = pack.u32(len(text) << 16 | len(raw))
                raw += text
            elif field.declaration.startswith("char") and field.count > 1:
                data = encode(value)
            else:
                data = pack.sized(field.item_size, *map(number, value.split(",")))
            data = data[:field.end - field.offset]
            raw[field.offset:field.offset + len(data)] = data
        return bytes(raw)


def tracing_data(pack: Packer, events: list[Event]) -> bytes:
    """The formats in trace-cmd's container, version 0.6."""
    def sized(data: bytes) -> bytes:
        return pack.u64(len(data)) + data

    page = [Field("u64 timestamp", "", 0, 8, 1), Field("local_t commit", "", 8, 8, 1),
            Field("int overwrite", "", 8, 1, 1), Field("char data", "", 16, 1, 4080)]
    systems: dict[str, list[bytes]] = {}
    for event in events:
        systems.setdefault(event.name.partition(":")[0], []).append(sized(event.format()))
    data = b"\x17\x08Dtracing0.6\0" + bytes([pack.order == "big", 8]) + pack.u32(4096)
    data += b"header_page\0" + sized(encode("".join(field.format() for field in page)))
    data += b"header_event\0" + sized(b"") + pack.u32(0, len(systems))
    for name, formats in systems.items():
        data += encode(name) + b"\0" + pack.u32(len(formats)) + b"".join(formats)
    # No kernel symbols, printk formats or saved command lines.
    return data + pack.u32(0, 0) + pack.u64(0)
