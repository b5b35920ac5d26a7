"""uniqueidentifier values, stored with their bytes in the order in which SQL Server compares them."""

from uuid import UUID


def from_bytes(data: bytes) -> bytes:
    """From the 16 bytes of the wire and of a cast to binary."""
    return data[10:] + data[8:10] + data[6:8] + data[4:6] + data[:4]


def to_bytes(value: bytes) -> bytes:
    return value[12:] + value[10:12] + value[8:10] + value[6:8] + value[:6]


def from_uuid(uuid: UUID) -> bytes:
    return from_bytes(uuid.bytes_le)


def to_uuid(value: bytes) -> UUID:
    return UUID(bytes_le=to_bytes(value))
