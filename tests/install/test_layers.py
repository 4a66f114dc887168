"""The check of the layers finds each kind of fault."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / "scripts/check_layers.py"


def check(root, source, text):
    (root / source).parent.mkdir(parents=True)
    (root / source).write_text(text)
    return subprocess.run(
        [sys.executable, CHECK, root], capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize(
    ("source", "header", "fault"),
    [
        ("nct/plan/plan.c", "nct/shape/shape.h", None),
        ("adio/open.c", "store/stack/stack.h", None),
        ("preload/open.c", "adio/front.h", None),
        ("base/text.c", "nct/shape/shape.h", "not below it"),
        ("store/container/header.c", "store/log/record.h", "not below it"),
        ("store/log/log.c", "store/array/array.h", "not below it"),
        ("adio/file/file.c", "adio/front.h", "not below it"),
        ("adio/open.c", "store/log/log.h", "one kind of store"),
        ("tools/file/info.c", "store/container/container.h", "one kind of store"),
        ("ad_nct/table.c", "adio/file/file.h", "only adio/front.h"),
        ("base/text.c", "../adio/front.h", "path from the root"),
        ("store/new/new.c", "store/store.h", "no place among the layers"),
    ],
)
def test_includes_go_down(tmp_path, source, header, fault):
    result = check(tmp_path, source, f'/* A file. */\n#include "{header}"\n')
    assert result.returncode == (1 if fault else 0)
    assert fault in result.stderr if fault else not result.stderr


def test_a_file_says_what_it_is_for(tmp_path):
    result = check(tmp_path, "base/text.c", "int x;\n")
    assert result.returncode == 1
    assert "what it is for" in result.stderr
