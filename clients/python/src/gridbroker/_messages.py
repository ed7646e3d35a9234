"""Writes the messages that have `gridbroker attached executor` run a pack of calls."""

import base64
import hashlib
import pickle
from collections.abc import Sequence
from dataclasses import asdict

from . import _bundle
from ._documents import Document
from ._packing import Call
from ._site import FILE_PREFIX, VERSION

#: The most that travels with a task. More goes in a file, which is sent once however many tasks read it.
_MAX_STDIN = 64 << 10
_MAX_INLINE_PICKLE = _MAX_STDIN // 2

# Its arguments are the task's program, the file of its pack or nothing, and the Pythons to try.
_START = b"""program=$1 pack=$2; shift 2
for python; do command -v "$python" >/dev/null && exec "$python" "$program" $pack; done
echo "there is no $python at the site $GRIDBROKER_SITE" >&2; exit 127"""
EXIT_NO_PYTHON = 127


class TaskWriter:
    def __init__(self, pythons: Sequence[str]) -> None:
        self._pythons = pythons
        self._program = _bundle.program()
        self._modules = _bundle.OwnModules()
        self._sent_files: set[str] = set()

    def message(self, number: int, calls: Sequence[Call]) -> Document:
        names: dict[bytes, str] = {}
        new_files: Document = {}
        pickles: dict[bytes, bytes] = {}

        def file(content: bytes) -> str:
            if content not in names:
                name = names[content] = FILE_PREFIX + hashlib.sha256(content).hexdigest()[:32]
                if name not in self._sent_files:
                    self._sent_files.add(name)
                    new_files[name] = base64.b64encode(content).decode()
            return names[content]

        def piece(content: bytes) -> bytes | str:
            # The pack has one copy of an object that is in it many times.
            return file(content) if len(content) > _MAX_INLINE_PICKLE else pickles.setdefault(content, content)

        modules = self._modules.zipped()
        pack = {
            "version": VERSION,
            "modules": [file(modules)] if modules else [],
            "calls": [(call.number, piece(call.function), piece(call.arguments)) for call in calls],
        }
        # Every Python 3 can read this protocol, if only to say that it is the wrong version.
        stdin, pack_file = pickle.dumps(pack, protocol=3), ""
        if len(stdin) > _MAX_STDIN:
            stdin, pack_file = b"", file(stdin)
        task = {
            "number": number,
            "command": ["sh", file(_START), file(self._program), pack_file, *self._pythons],
            "stdin": base64.b64encode(stdin).decode(),
            "files": list(names.values()),
            "new_files": new_files,
        }
        return {"add": {**task, **asdict(calls[0].resources)}}
