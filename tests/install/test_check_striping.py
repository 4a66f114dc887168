"""scripts/check-striping, against doubles of liblustreapi, lfs and stat."""

import os

import pytest
from installed import ROOT, run
from mpi.lustre import Lustre

# The double's record is "start end size count pattern target...".
LFS = """#!/bin/sh
read -r _ _ size count _ targets <"$NCT_TEST_LAYOUTS/$(ls -i "$3" | cut -d ' ' -f 1)"
case $2 in
--stripe-size) echo "${WRONG_SIZE:-$size}" ;;
--stripe-count) echo "$count" ;;
*) printf 'obdidx objid objid group\\n'; printf '  %s  7  0x7  0\\n' $targets ;;
esac
"""


@pytest.mark.parametrize(("wrong_size", "status"), [("", 0), ("4096", 1)])
def test_it_holds_the_hints_against_lfs(tmp_path, wrong_size, status):
    lustre = Lustre(tmp_path)
    for name, text in [("lfs", LFS), ("stat", "#!/bin/sh\necho bd00bd0\n")]:
        (tmp_path / name).write_text(text)
        (tmp_path / name).chmod(0o755)
    done = run(
        ROOT / "scripts/check-striping",
        tmp_path,
        check=False,
        PATH=f"{tmp_path}:{os.environ['PATH']}",
        LD_PRELOAD=lustre.library,
        WRONG_SIZE=wrong_size,
        OMPI_ALLOW_RUN_AS_ROOT=1,
        OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1,
        **lustre.environment,
    )
    assert done.returncode == status, done.stderr
    assert ('expected "2097152", found "4096"' in done.stderr) == bool(wrong_size)
    assert not list(tmp_path.glob("nct-check.*"))


def test_another_file_system_is_refused(tmp_path):
    assert "neither Lustre" in run(ROOT / "scripts/check-striping", tmp_path, check=False).stderr
