"""The double of Lustre's library, and the layouts that it keeps."""

import subprocess
from dataclasses import dataclass
from pathlib import Path

MAGIC = 0x0BD00BD0
EOF = 2**64 - 1
DEFAULT, WIDE = 0x1000000000000002, 0x1000000000000003
K, M = 1 << 10, 1 << 20


@dataclass
class Component:
    size: int
    targets: list
    start: int = 0
    end: int = EOF
    count: int = 0  # for one whose targets are not chosen yet


class Lustre:
    def __init__(self, directory):
        self.library = directory / "liblustreapi.so.1"
        self.environment = {"LD_LIBRARY_PATH": str(directory), "NCT_TEST_LAYOUTS": str(directory)}
        source = Path(__file__).with_name("lustre_double.c")
        options = ["-shared", "-fPIC", f"-Wl,-soname,{self.library.name}"]
        subprocess.run(["cc", *options, "-o", self.library, source], check=True)

    def _record(self, path):
        return self.library.with_name(str(path.stat().st_ino))

    def forget(self):
        """Inodes are used again."""
        for record in self.library.parent.glob("[0-9]*"):
            record.unlink()

    def layout(self, path):
        lines = self._record(path).read_text().splitlines() if self._record(path).exists() else []
        rows = ([int(word) for word in line.split()] for line in lines)
        return [Component(size, targets, start, end) for start, end, size, _, _, *targets in rows]

    def set_layout(self, path, components):
        rows = (
            [c.start, c.end, c.size, c.count or len(c.targets), 0, *c.targets] for c in components
        )
        self._record(path).write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))

    def target_at(self, path, offset):
        (component,) = (c for c in self.layout(path) if c.start <= offset < c.end)
        return component.targets[offset // component.size % len(component.targets)]
