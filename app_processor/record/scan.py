"""Reading an MCAP file from its start, in bounded memory, as far as it was written.

The library's stream reader cannot tell a file that was cut short from a damaged one, trusts any
length that it reads, and makes an object of every message. So this module parses the framing.
"""

import os
import struct
from collections import OrderedDict
from collections.abc import Callable, Iterator
from functools import partial
from io import BytesIO
from itertools import chain
from pathlib import Path

import zstandard
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, Metadata
from mcap.writer import MCAP0_MAGIC
from zlib_ng.zlib_ng import crc32

from tickguard.app_processor.record.layout import MAX_CHUNK_BYTES, TICKS_TOPIC
from tickguard.protocol.errors import InputError

FRAMING = struct.Struct("<BQ")
IN_CHUNK = struct.Struct("<BQH")  # the framing, and a message's channel
MESSAGE_HEAD = struct.calcsize("<BQHIQQ")
DATA_OPCODES = (Opcode.HEADER, Opcode.METADATA, Opcode.CHUNK, Opcode.MESSAGE_INDEX, Opcode.DATA_END)
MESSAGE, CHANNEL = int(Opcode.MESSAGE), int(Opcode.CHANNEL)
KEPT_BYTES = 4 << 20  # of the newest messages of one topic
ENTRY_BYTES = 128  # what keeping a message or a list of them takes, beside the payload


def metadata(path: Path) -> Iterator[Metadata]:
    """Each metadata record. Reading to the end checks a finished file's checksum."""
    checksum = crc32(MCAP0_MAGIC)
    for opcode, read in _records(path):
        body = read()
        if opcode == Opcode.METADATA:
            yield Metadata.read(ReadDataStream(BytesIO(body)))
        elif opcode == Opcode.DATA_END and struct.unpack("<I", body) not in ((checksum,), (0,)):
            raise ValueError("its checksum does not match")
        checksum = crc32(body, crc32(FRAMING.pack(opcode, len(body)), checksum))


class Messages:
    """A file's messages by topic.

    Unpacking is most of the work, and every chunk mixes the topics. So reading the ticks keeps the
    newest messages of the topics in `keep`, for whoever reads those next. Of each such topic, only
    the messages that hold its bytes in `keep` are ever returned.
    """

    def __init__(self, path: Path, keep: dict[str, bytes] | None = None) -> None:
        self._path, self._keep = path, keep or {}
        self._zstd = zstandard.ZstdDecompressor()
        self._topics: dict[int, str] = {}  # by channel
        self._read_through = False
        self._kept = {topic: _Newest() for topic in self._keep}

    def ticks(self) -> Iterator[memoryview]:
        for number, read in enumerate(self._chunks()):
            found = self._unpack(read(), TICKS_TOPIC, *self._kept)
            for topic, kept in self._kept.items():
                kept.add(number, self._wanted(topic, found))
            yield from found[TICKS_TOPIC]
        self._read_through = True

    def read(self, topic: str) -> Iterator[bytes]:
        """The payloads of one topic, in the order written."""
        kept = self._kept.get(topic, _Newest())
        if self._read_through and kept.end and not kept.first:
            yield from chain.from_iterable(kept.chunks.values())
            return
        for number, read in enumerate(self._chunks()):
            if kept.first <= number < kept.end:
                yield from kept.chunks.get(number, ())
            else:
                yield from self._wanted(topic, self._unpack(read(), topic))

    def _wanted(self, topic: str, found: dict[str, list[memoryview]]) -> list[bytes]:
        part = self._keep.get(topic, b"")
        return [data for data in map(bytes, found[topic]) if part in data]

    def _chunks(self) -> Iterator[Callable[[], bytes]]:
        return (read for opcode, read in _records(self._path) if opcode == Opcode.CHUNK)

    def _unpack(self, body: bytes, *wanted: str) -> dict[str, list[memoryview]]:
        chunk = Chunk.read(ReadDataStream(BytesIO(body)))
        if chunk.compression != "zstd":
            raise ValueError("a chunk is not packed with zstd")
        if max(chunk.uncompressed_size, zstandard.frame_content_size(chunk.data)) > MAX_CHUNK_BYTES:
            raise ValueError(f"a chunk unpacks to more than {MAX_CHUNK_BYTES >> 20} MiB")
        data = memoryview(self._zstd.decompress(chunk.data, chunk.uncompressed_size))
        if chunk.uncompressed_crc not in (0, crc32(data)):
            raise ValueError("a chunk's checksum does not match")
        found: dict[str, list[memoryview]] = {topic: [] for topic in wanted}
        topics, end, size = self._topics, 0, len(data)
        while (start := end) < size:
            opcode, length, channel = IN_CHUNK.unpack_from(data, start)
            end += FRAMING.size + length
            if opcode == MESSAGE and topics.get(channel) in found:
                found[topics[channel]].append(data[start + MESSAGE_HEAD : end])
            elif opcode == CHANNEL:
                stream = ReadDataStream(BytesIO(data[start + FRAMING.size : end]))
                topics[channel] = Channel.read(stream).topic
        if end > size:
            raise ValueError("a record ends early")
        return found


class _Newest:
    """The messages of the chunks from number `first` up to `end`, within `KEPT_BYTES`."""

    def __init__(self) -> None:
        self.chunks = OrderedDict[int, list[bytes]]()
        self.first = self.end = self._bytes = 0

    def add(self, number: int, messages: list[bytes]) -> None:
        if number == self.end:
            self.end += 1
            if messages:
                self.chunks[number] = messages
                self._bytes += _size(messages)
        while self._bytes > KEPT_BYTES:
            oldest, dropped = self.chunks.popitem(last=False)
            self.first, self._bytes = oldest + 1, self._bytes - _size(dropped)


def _size(messages: list[bytes]) -> int:
    return sum(map(len, messages)) + ENTRY_BYTES * (len(messages) + 1)


def _records(path: Path) -> Iterator[tuple[int, Callable[[], bytes]]]:
    """The kind of each whole record, and a call that reads its body."""
    with path.open("rb", buffering=0) as file:
        read = partial(os.pread, file.fileno())
        if read(len(MCAP0_MAGIC), 0) != MCAP0_MAGIC:
            raise InputError(f"{path}: not an MCAP file")
        start, size = len(MCAP0_MAGIC), file.seek(0, os.SEEK_END)
        closed = size > start and read(start, size - start) == MCAP0_MAGIC
        # A power cut can leave zeros where the last writes should be.
        while len(framing := read(FRAMING.size, start)) == FRAMING.size and any(framing):
            opcode, length = FRAMING.unpack(framing)
            if opcode not in DATA_OPCODES:
                raise ValueError(f"it holds a record of kind {opcode}")
            if length > MAX_CHUNK_BYTES:
                raise ValueError(f"a record is longer than {MAX_CHUNK_BYTES >> 20} MiB")
            start += FRAMING.size + length
            if start > size and start > file.seek(0, os.SEEK_END):  # it may still be growing
                break
            yield opcode, partial(read, length, start - length)
            if opcode == Opcode.DATA_END:
                return
        if closed:
            raise ValueError("its records do not reach its end")
