"""The behaviour of MPI-IO on files that NCT serves. See README.md."""

import pytest

pytest.register_assert_rewrite(f"{__name__}.checked_file", f"{__name__}.job")
