"""Reading an MCAP file from its start, in bounded memory, as far as it was written.

The library's stream reader cannot tell a file that was cut short from a damaged one, and
trusts any length that it reads. So this module parses the framing, and the library the records.
"""

import struct
import zlib
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import zstandard
from mcap.data_stream import ReadDataStream
from mcap.opcode import Opcode
from mcap.records import Channel, Chunk, Message, Metadata
from mcap.stream_reader import breakup_chunk
from mcap.writer import MCAP0_MAGIC

from tickguard.app_processor.record.layout import MAX_CHUNK_BYTES
from tickguard.protocol.errors import InputError

FRAMING = struct.Struct("<BQ")
DATA_OPCODES = (Opcode.HEADER, Opcode.METADATA, Opcode.CHUNK, Opcode.MESSAGE_INDEX, Opcode.DATA_END)


def metadata(path: Path) -> Iterator[Metadata]:
    """Each metadata record. Reading to the end checks a finished file's checksum."""
    for opcode, body in _records(path):
        if opcode == Opcode.METADATA:
            yield Metadata.read(ReadDataStream(BytesIO(body)))


def messages(path: Path, topic: str) -> Iterator[bytes]:
    """The payloads of one topic, in the order written."""
    wanted = None
    for opcode, body in _records(path):
        if opcode != Opcode.CHUNK:
            continue
        chunk = Chunk.read(ReadDataStream(BytesIO(body)))
        if chunk.compression != "zstd":
            raise ValueError("a chunk is not packed with zstd")
        if max(chunk.uncompressed_size, zstandard.frame_content_size(chunk.data)) > MAX_CHUNK_BYTES:
            raise ValueError(f"a chunk unpacks to more than {MAX_CHUNK_BYTES >> 20} MiB")
        for record in breakup_chunk(chunk, validate_crc=True):
            if isinstance(record, Message) and record.channel_id == wanted:
                yield record.data
            elif isinstance(record, Channel) and record.topic == topic:
                wanted = record.id


def _records(path: Path) -> Iterator[tuple[int, bytes]]:
    with path.open("rb") as file:
        if file.read(len(MCAP0_MAGIC)) != MCAP0_MAGIC:
            raise InputError(f"{path}: not an MCAP file")
        size = file.seek(-len(MCAP0_MAGIC), 2) + len(MCAP0_MAGIC)
        closed = size > len(MCAP0_MAGIC) and file.read() == MCAP0_MAGIC
        file.seek(len(MCAP0_MAGIC))
        checksum = zlib.crc32(MCAP0_MAGIC)
        # A power cut can leave zeros where the last writes should be.
        while len(framing := file.read(FRAMING.size)) == FRAMING.size and any(framing):
            opcode, length = FRAMING.unpack(framing)
            if opcode not in DATA_OPCODES:
                raise ValueError(f"it holds a record of kind {opcode}")
            if length > MAX_CHUNK_BYTES:
                raise ValueError(f"a record is longer than {MAX_CHUNK_BYTES >> 20} MiB")
            if len(body := file.read(length)) < length:
                break
            if opcode == Opcode.DATA_END:
                if struct.unpack("<I", body) not in ((checksum,), (0,)):
                    raise ValueError("its checksum does not match")
                return
            checksum = zlib.crc32(body, zlib.crc32(framing, checksum))
            yield opcode, body
        if closed:
            raise ValueError("its records do not reach its end")
