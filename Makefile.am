ACLOCAL_AMFLAGS = -I m4
AM_CPPFLAGS = -I$(top_srcdir)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(WARNINGS)
AM_LDFLAGS = -pthread

## The engine and the hints, with all their names, for the programs of this project.
noinst_LTLIBRARIES = libengine.la libhints.la
libengine_la_SOURCES = \
    nct/adaptive.c nct/arith.h nct/copy.c nct/copy.h nct/copy_avx2.c nct/copy_avx512.c \
    nct/copy_blocks.h nct/cursor.c nct/cursor.h nct/descriptor.c nct/descriptor.h nct/error.c \
    nct/error.h nct/file.c nct/file.h nct/filesystem.c nct/filesystem.h nct/in_place.c \
    nct/lock.c nct/lock.h nct/mapped.c nct/method.c nct/method.h nct/model.c nct/model.h nct/os.c nct/os.h \
    nct/plan.c nct/plan.h nct/registry.c nct/shape.c nct/shape.h nct/sieve.c nct/stats.c \
    nct/stats.h nct/text.c nct/text.h nct/transfer.c nct/transfer.h
libhints_la_SOURCES = \
    hints/hints.h hints/list.c hints/list.h hints/parse.c hints/settings.c hints/table.c \
    hints/table.h hints/units.c hints/units.h

lib_LTLIBRARIES = libnct.la
libnct_la_SOURCES = nct/view.c
libnct_la_LIBADD = libengine.la
libnct_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 -no-undefined
include_HEADERS = nct/nct.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = nct/nct.pc

bin_PROGRAMS = nct-hints
nct_hints_SOURCES = tools/nct-hints.c
nct_hints_LDADD = libhints.la libengine.la

check_PROGRAMS =

if HAVE_MPI
AM_CPPFLAGS += $(MPI_CFLAGS) $(CJSON_CFLAGS)

## ROMIO compiles this folder; it is built here too, to hold it to this project's warnings.
noinst_LTLIBRARIES += libadio.la
libadio_la_SOURCES = \
    adio/access.c adio/access.h adio/agree.c adio/agree.h adio/collective.c adio/combiners.c \
    adio/combiners.h adio/contents.c adio/contents.h adio/datatype.c adio/datatype.h \
    adio/error.c adio/error.h adio/file.c adio/file.h adio/locking.c adio/report.c adio/view.c \
    adio/view.h

noinst_LTLIBRARIES += libbench.la
libbench_la_SOURCES = \
    benchmarks/common/content.c benchmarks/common/content.h benchmarks/common/datafile.c \
    benchmarks/common/datafile.h benchmarks/common/job.c benchmarks/common/job.h \
    benchmarks/common/layout.c benchmarks/common/layout.h benchmarks/common/options.c \
    benchmarks/common/options.h benchmarks/common/pattern.c benchmarks/common/pattern.h \
    benchmarks/common/report.c benchmarks/common/report.h benchmarks/common/setting.c \
    benchmarks/common/setting.h
bench_libraries = libbench.la libhints.la $(CJSON_LIBS) $(MPI_LIBS) -lm

bin_PROGRAMS += mpi-pattern-bench mpi-view-bench
mpi_pattern_bench_SOURCES = \
    benchmarks/pattern/cell.c benchmarks/pattern/cell.h benchmarks/pattern/json.c \
    benchmarks/pattern/main.c benchmarks/pattern/options.c benchmarks/pattern/options.h \
    benchmarks/pattern/output.h benchmarks/pattern/plan.c benchmarks/pattern/plan.h \
    benchmarks/pattern/sample.c benchmarks/pattern/sample.h benchmarks/pattern/summary.c \
    benchmarks/pattern/summary.h benchmarks/pattern/table.c
mpi_pattern_bench_LDADD = $(bench_libraries)
mpi_view_bench_SOURCES = \
    benchmarks/view/main.c benchmarks/view/memory.c benchmarks/view/peak.c \
    benchmarks/view/peak.h benchmarks/view/seek.c benchmarks/view/twins.c \
    benchmarks/view/twins.h benchmarks/view/view.h
mpi_view_bench_LDADD = $(bench_libraries)

check_PROGRAMS += mpi-driver
mpi_driver_SOURCES = \
    tests/mpi/driver.c tests/mpi/driver.h tests/mpi/driver_channel.c tests/mpi/driver_file.c \
    tests/mpi/driver_syscalls.c tests/mpi/driver_transfer.c tests/mpi/driver_types.c
mpi_driver_LDADD = $(CJSON_LIBS) $(MPI_LIBS) -ldl
mpi_driver_LDFLAGS = $(AM_LDFLAGS) -no-install -export-dynamic
endif

if HAVE_CMOCKA
AM_CPPFLAGS += $(CMOCKA_CFLAGS)
check_LTLIBRARIES = libsupport.la
libsupport_la_SOURCES = tests/unit/support.c tests/unit/support.h nct/view.c
libsupport_la_LIBADD = libhints.la libengine.la $(CMOCKA_LIBS)
LDADD = libsupport.la
tests_unit_test_copy_SOURCES = tests/unit/test_copy.c tests/unit/avx512_double.c
TESTS = \
    tests/unit/test_copy tests/unit/test_faults tests/unit/test_hints \
    tests/unit/test_locking tests/unit/test_mapped tests/unit/test_plan tests/unit/test_shape \
    tests/unit/test_view
check_PROGRAMS += $(TESTS)
endif

EXTRA_DIST = LICENSE README.md ad_nct docs examples patches scripts
