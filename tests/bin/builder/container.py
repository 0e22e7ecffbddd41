"""The two containers around the records: a file with sections, and a pipe."""
from .description import Description, feature_bit
from .line import padded

MAGIC = int.from_bytes(b"PERFILE2", "little")
FILE_HEADER_SIZE = 104
HEADER_ATTR, HEADER_TRACING_DATA, HEADER_FEATURE = 64, 66, 80
KNOWN_ONLY_AT_THE_END = {feature_bit("build_id"), feature_bit("sample_time")}


def write_recording(description: Description) -> bytes:
    magic = b"PERFFILE" if "old-magic" in description.layout else description.pack.u64(MAGIC)
    if "pipe" in description.layout:
        return magic + write_pipe(description)
    return magic + FileWriter(description).write()


def write_pipe(description: Description) -> bytes:
    pack = description.pack
    out = pack.u64(16)
    for event in description.events:
        out += pack.record(HEADER_ATTR, event.attr(pack) + pack.u64(*event.ids))
    for bit, data in description.features().items():
        if bit == feature_bit("tracing_data"):
            out += pack.record(HEADER_TRACING_DATA, pack.u32(len(padded(data)), 0)) + padded(data)
        elif bit == feature_bit("build_id"):
            out += data
        else:
            out += pack.record(HEADER_FEATURE, pack.u64(bit) + data)
    return out + description.data


class FileWriter:
    def __init__(self, description: Description) -> None:
        self.description = description
        self.pack = description.pack
        self.body = bytearray()

    def append(self, data: bytes) -> bytes:
        """Returns the section that points at the data."""
        section = self.pack.u64(FILE_HEADER_SIZE + len(self.body), len(data))
        self.body += data
        return section

    def attrs(self) -> bytes:
        return self.append(b"".join(
            event.attr(self.pack) + self.append(self.pack.u64(*event.ids))
            for event in self.description.events))

    def table(self, features: dict[int, bytes], placed: dict[int, bytes], with_bits: bool) -> None:
        """Appends a table of features, and then the contents that are not yet placed."""
        start = len(self.body)
        size = len(features) * (24 if with_bits else 16)
        self.body += bytes(size)
        for bit, data in features.items():
            if bit not in placed:
                placed[bit] = self.append(data)
        self.body[start:start + size] = b"".join(
            self.pack.u64(bit) * with_bits + placed[bit] for bit in features)

    def write(self) -> bytes:
        """Everything after the magic."""
        layout, pack = self.description.layout, self.pack
        features = self.description.features()
        placed: dict[int, bytes] = {}
        attrs = b"" if "attrs-last" in layout else self.attrs()
        if "early" in layout:
            early = {bit: features[bit] for bit in features if bit not in KNOWN_ONLY_AT_THE_END}
            self.append(b"PERFEARL" + pack.u32(1, len(early)))
            self.table(early, placed, with_bits=True)
            self.append(bytes(-len(self.body) % 8))
        data = self.append(bytes(self.description.data))
        if "unfinished" in layout:
            data, features = data[:8] + bytes(8), {}
        self.table(features, placed, with_bits=False)
        attrs = attrs or self.attrs()
        attr_size = self.description.events[0].size if self.description.events else 128
        bitmap = sum(1 << bit for bit in features)
        return (pack.u64(FILE_HEADER_SIZE, attr_size + 16) + attrs + data + bytes(16) +
                pack.u64(*(bitmap >> shift for shift in range(0, 256, 64))) + self.body)
