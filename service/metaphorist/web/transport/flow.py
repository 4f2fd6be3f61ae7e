"""When a connection reads and writes, where that differs from uvicorn's way."""

import asyncio
from collections.abc import Sized

from uvicorn.protocols.http.flow_control import FlowControl


class PipelineFlow(FlowControl):
    """Reads no further while requests that were sent ahead are waiting."""

    def __init__(self, transport: asyncio.Transport, pipeline: Sized) -> None:
        super().__init__(transport)
        self._pipeline = pipeline

    def resume_reading(self) -> None:
        if not self._pipeline:
            super().resume_reading()


class JoiningTransport(asyncio.Transport):
    """Sends a reply's head with its body: that saves a packet, and waking the client twice."""

    def __init__(self, transport: asyncio.Transport) -> None:
        self.joins_next_write = False
        self._transport = transport
        self._held = b""

    def write(self, data: bytes | bytearray | memoryview) -> None:
        data = self._held + data
        self._held = b""
        if self.joins_next_write:
            self.joins_next_write, self._held = False, data
        else:
            self._transport.write(data)

    def is_closing(self) -> bool:
        return self._transport.is_closing()

    def close(self) -> None:
        self._transport.close()
