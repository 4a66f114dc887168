ACLOCAL_AMFLAGS = -I m4
common_cppflags = -I$(top_srcdir) $(CJSON_CFLAGS) $(INIH_CFLAGS) $(LIBURING_CFLAGS) \
    $(ZSTD_CFLAGS) $(LZ4_CFLAGS) $(BLOSC_CFLAGS)
AM_CPPFLAGS = $(common_cppflags)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(WARNINGS)
AM_LDFLAGS = -pthread

## The engine, the layouts and the hints, with all their names, for the programs of this project.
noinst_LTLIBRARIES = libengine.la liblayout.la libhints.la
libengine_la_SOURCES = \
    nct/adaptive.c nct/arith.h nct/backoff.h nct/call.c nct/call.h nct/copy.c nct/copy.h \
    nct/copy_avx2.c nct/copy_avx512.c nct/copy_blocks.h nct/crew.c nct/cursor.c nct/cursor.h \
    nct/descriptor.c nct/descriptor.h nct/error.c nct/error.h nct/experience.c nct/experience.h \
    nct/file.c nct/file.h nct/filesystem.c nct/filesystem.h nct/gluster.c nct/gluster.h \
    nct/guard.c nct/guard.h \
    nct/in_place.c nct/leg.c nct/leg.h nct/lock.c nct/lock.h nct/mapped.c nct/method.c \
    nct/method.h nct/model.c nct/model.h nct/os.c nct/os.h nct/plan.c nct/plan.h nct/pool.c \
    nct/pool.h nct/prefetch.c nct/queue.c nct/queue.h nct/queued.c nct/registry.c nct/ring.c \
    nct/ring.h nct/shape.c nct/shape.h nct/sieve.c nct/signature.c nct/signature.h \
    nct/spread.c nct/spread.h nct/stats.c \
    nct/stats.h nct/striping.c nct/striping.h nct/text.c nct/text.h nct/thread.c nct/thread.h \
    nct/transfer.c nct/transfer.h nct/units.c nct/units.h
libengine_la_LIBADD = $(LIBURING_LIBS)
liblayout_la_SOURCES = \
    layout/array.c layout/array.h layout/array_design.c layout/array_order.c layout/array_record.c \
    layout/assembly.c layout/boxes.c layout/chunked.c layout/chunked.h layout/chunked_dist.c \
    layout/cut.c layout/hold.c layout/length.c layout/piece.c layout/piece.h layout/small_file.c \
    layout/small_file.h \
    layout/basic_dist.c layout/checksum.h layout/container.c layout/container.h \
    layout/container_io.c layout/data_file.c layout/distribution.c layout/distribution.h \
    layout/extent.c layout/gate.c layout/gate.h layout/part.c layout/part.h \
    layout/header.c layout/header.h layout/home.c layout/life.c \
    layout/lustre_api.c layout/lustre_api.h layout/lustre_create.c layout/lustre_read.c \
    layout/native.c layout/native.h layout/orangefs.c layout/parameter.c layout/path.c \
    layout/path.h layout/placement.c layout/placement.h layout/simple_stripe.c layout/sizes.c \
    layout/sizes.h layout/split.c layout/split.h layout/team.c layout/team.h \
    layout/resize.c layout/varstrip_dist.c \
    codec/blocks.c codec/blocks.h codec/buffer.h codec/cache.c codec/catalog.c codec/catalog.h \
    codec/clock.c codec/clock.h codec/codec.c codec/codec.h codec/index.c codec/index.h \
    codec/journal.c codec/journal.h codec/listing.c codec/listing.h codec/log.c codec/log.h codec/merge.c \
    codec/reader.c codec/record.c codec/record.h codec/service.c codec/service.h codec/state.h \
    codec/subfile.c codec/subfile.h codec/twins.c codec/upkeep.c codec/writer.c
liblayout_la_LIBADD = $(ZSTD_LIBS) $(LZ4_LIBS) $(BLOSC_LIBS)
libhints_la_SOURCES = \
    hints/config_file.c hints/config_file.h hints/hints.h hints/list.c hints/list.h \
    hints/parameters.c hints/parse.c hints/plugins.c hints/profile.c hints/profile.h \
    hints/mpi_defaults.c hints/settings.c hints/site.c hints/table.c hints/table.h \
    hints/text_file.c hints/text_file.h
libhints_la_LIBADD = liblayout.la $(INIH_LIBS)

lib_LTLIBRARIES = libnct.la
libnct_la_SOURCES = nct/view.c
libnct_la_LIBADD = libengine.la
libnct_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 -no-undefined \
    -Wl,--version-script=$(srcdir)/packaging/libnct.map
EXTRA_libnct_la_DEPENDENCIES = packaging/libnct.map
include_HEADERS = nct/nct.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = nct/nct.pc

bin_PROGRAMS = nct-file nct-hints
nct_file_SOURCES = \
    tools/arguments.c tools/file/copy.c tools/file/file.h tools/file/info.c tools/file/main.c \
    tools/file/array.c tools/file/log.c tools/file/progress.c tools/file/remove.c tools/file/verify.c
nct_file_LDADD = libhints.la libengine.la
nct_hints_SOURCES = \
    tools/arguments.c tools/arguments.h tools/explain.c tools/explain.h tools/nct-hints.c
nct_hints_LDADD = libhints.la libengine.la

dist_man_MANS = \
    man/nct-file.1 \
    man/nct-hints.1 man/nct-tune.1 man/nct_create_view.3 man/nct_destroy_view.3 \
    man/nct_find_registered_method.3 man/nct_last_error.3 man/nct_plugin_init.3 man/nct_read.3 \
    man/nct_register_method.3 man/nct_write.3

check_PROGRAMS =

if HAVE_FRONT
## It has no version script: its names must match those of any MPI.
lib_LTLIBRARIES += libnct-mpi.la
libnct_mpi_la_SOURCES = preload/calls.h preload/dispatch.c preload/dispatch.h preload/pnetcdf.c
libnct_mpi_la_LDFLAGS = $(AM_LDFLAGS) -version-info 0:0:0 -no-undefined
pkgconfig_DATA += packaging/nct-mpi.pc

bin_PROGRAMS += nct-run
dist_man_MANS += man/nct-run.1
nct_run_SOURCES = tools/nct-run.c tools/program.c tools/program.h
nct_run_CPPFLAGS = $(common_cppflags) -DLIBDIR='"$(libdir)"' \
    -DLIBDIR_FROM_BINDIR="\"$$(realpath -ms --relative-to='$(bindir)' '$(libdir)')\""
nct_run_LDADD = libhints.la libengine.la
$(nct_run_OBJECTS): Makefile
endif

## A module for each ABI. It names no MPI library, and so binds to the one that the program has.
moduleexecdir = $(libdir)/nct
moduleexec_LTLIBRARIES =
module_sources = \
    adio/aggregate.c adio/array.c adio/array.h adio/exchange.c adio/exchange.h adio/log.c \
    adio/log.h \
    adio/access.c adio/access.h adio/agree.c adio/agree.h adio/collective.c adio/combiners.c \
    adio/combiners.h adio/completion.c adio/completion.h adio/contents.c adio/contents.h \
    adio/datatype.c adio/datatype.h adio/describe.c adio/error.c adio/error.h adio/file.c \
    adio/file.h adio/locking.c adio/nonblocking.c adio/nonblocking.h adio/queue.c adio/queue.h \
    adio/relay.c adio/relay.h adio/report.c adio/shared_pointer.c adio/shared_pointer.h \
    adio/storage.c adio/storage.h adio/team.c adio/team.h adio/view.c adio/view.h preload/calls.h \
    preload/data.c preload/errors.c preload/front.h preload/module.c preload/open.c \
    preload/outside.c preload/pointers.c preload/settings.c preload/two_phase.c
module_libraries = libhints.la libengine.la $(CJSON_LIBS)
module_ldflags = $(AM_LDFLAGS) -module -avoid-version -shared

torture_sources = \
    tools/torture/container.c \
    tools/torture/calls.c tools/torture/hints.c tools/torture/main.c tools/torture/model.c \
    tools/torture/outsider.c \
    tools/torture/phases.c tools/torture/random.h tools/torture/round.c tools/torture/torture.h \
    tools/torture/view.c
torture_support = \
    benchmarks/common/argument.c benchmarks/common/info.c benchmarks/common/job.c nct/units.c

driver_sources = \
    tests/mpi/driver.c tests/mpi/driver.h tests/mpi/driver_allocations.c \
    tests/mpi/driver_channel.c tests/mpi/driver_file.c tests/mpi/driver_requests.c \
    tests/mpi/driver_syscalls.c tests/mpi/driver_transfer.c tests/mpi/driver_types.c
driver_ldflags = $(AM_LDFLAGS) -no-install -export-dynamic
## The driver stands in for system calls, so the libraries must see its functions.
driver_cflags = $(AM_CFLAGS) -fvisibility=default

if HAVE_MPICH
moduleexec_LTLIBRARIES += mpich.la
mpich_la_SOURCES = $(module_sources)
mpich_la_CPPFLAGS = $(MPICH_CFLAGS) $(common_cppflags)
mpich_la_LIBADD = $(module_libraries)
mpich_la_LDFLAGS = $(module_ldflags)

check_PROGRAMS += drivers/mpich/mpi-driver
drivers_mpich_mpi_driver_SOURCES = $(driver_sources)
drivers_mpich_mpi_driver_CPPFLAGS = $(MPICH_CFLAGS) $(common_cppflags)
drivers_mpich_mpi_driver_LDADD = $(MPICH_LIBS) $(CJSON_LIBS)
drivers_mpich_mpi_driver_LDFLAGS = $(driver_ldflags)
drivers_mpich_mpi_driver_CFLAGS = $(driver_cflags)

check_PROGRAMS += drivers/mpich/nct-torture
drivers_mpich_nct_torture_SOURCES = $(torture_sources) $(torture_support)
drivers_mpich_nct_torture_CPPFLAGS = $(MPICH_CFLAGS) $(common_cppflags)
drivers_mpich_nct_torture_LDADD = $(MPICH_LIBS) -lm
drivers_mpich_nct_torture_LDFLAGS = $(AM_LDFLAGS) -no-install
endif

if HAVE_OPENMPI
moduleexec_LTLIBRARIES += openmpi.la
openmpi_la_SOURCES = $(module_sources)
openmpi_la_CPPFLAGS = $(OPENMPI_CFLAGS) $(common_cppflags)
openmpi_la_LIBADD = $(module_libraries)
openmpi_la_LDFLAGS = $(module_ldflags)

check_PROGRAMS += drivers/openmpi/mpi-driver
drivers_openmpi_mpi_driver_SOURCES = $(driver_sources)
drivers_openmpi_mpi_driver_CPPFLAGS = $(OPENMPI_CFLAGS) $(common_cppflags)
drivers_openmpi_mpi_driver_LDADD = $(OPENMPI_LIBS) $(CJSON_LIBS)
drivers_openmpi_mpi_driver_LDFLAGS = $(driver_ldflags)
drivers_openmpi_mpi_driver_CFLAGS = $(driver_cflags)

check_PROGRAMS += drivers/openmpi/nct-torture
drivers_openmpi_nct_torture_SOURCES = $(torture_sources) $(torture_support)
drivers_openmpi_nct_torture_CPPFLAGS = $(OPENMPI_CFLAGS) $(common_cppflags)
drivers_openmpi_nct_torture_LDADD = $(OPENMPI_LIBS) -lm
drivers_openmpi_nct_torture_LDFLAGS = $(AM_LDFLAGS) -no-install
endif

if HAVE_MPI
AM_CPPFLAGS += $(MPI_CFLAGS)

noinst_LTLIBRARIES += libbench.la
libbench_la_SOURCES = \
    benchmarks/common/argument.c benchmarks/common/argument.h benchmarks/common/info.c \
    benchmarks/common/info.h \
    benchmarks/common/content.c benchmarks/common/content.h benchmarks/common/datafile.c \
    benchmarks/common/datafile.h benchmarks/common/job.c benchmarks/common/job.h \
    benchmarks/common/layout.c benchmarks/common/layout.h benchmarks/common/options.c \
    benchmarks/common/options.h benchmarks/common/pattern.c benchmarks/common/pattern.h \
    benchmarks/common/report.c benchmarks/common/report.h benchmarks/common/setting.c \
    benchmarks/common/setting.h
bench_libraries = libbench.la libhints.la libengine.la $(CJSON_LIBS) $(MPI_LIBS) -lm

bin_PROGRAMS += mpi-layout-bench mpi-pattern-bench mpi-view-bench nct-torture
dist_man_MANS += \
    man/mpi-layout-bench.1 man/mpi-pattern-bench.1 man/mpi-view-bench.1 man/nct-torture.1
nct_torture_SOURCES = $(torture_sources)
nct_torture_LDADD = $(bench_libraries)
mpi_pattern_bench_SOURCES = \
    benchmarks/pattern/array.c benchmarks/pattern/array.h benchmarks/pattern/array_file.c \
    benchmarks/pattern/slice.c benchmarks/pattern/slice.h \
    benchmarks/pattern/cell.c benchmarks/pattern/cell.h benchmarks/pattern/json.c \
    benchmarks/pattern/main.c benchmarks/pattern/options.c benchmarks/pattern/options.h \
    benchmarks/pattern/output.h benchmarks/pattern/plan.c benchmarks/pattern/plan.h \
    benchmarks/pattern/sample.c benchmarks/pattern/sample.h benchmarks/pattern/summary.c \
    benchmarks/pattern/summary.h benchmarks/pattern/table.c
mpi_pattern_bench_LDADD = $(bench_libraries)
mpi_layout_bench_SOURCES = \
    benchmarks/layout/contender.c benchmarks/layout/contender.h benchmarks/layout/input.c \
    benchmarks/layout/main.c
mpi_layout_bench_LDADD = $(bench_libraries)
mpi_view_bench_SOURCES = \
    benchmarks/view/main.c benchmarks/view/memory.c benchmarks/view/peak.c \
    benchmarks/view/peak.h benchmarks/view/seek.c benchmarks/view/twins.c \
    benchmarks/view/twins.h benchmarks/view/view.h
mpi_view_bench_LDADD = $(bench_libraries)
endif

if HAVE_CMOCKA
AM_CPPFLAGS += $(CMOCKA_CFLAGS)
check_LTLIBRARIES = libsupport.la
libsupport_la_SOURCES = \
    tests/unit/disk_double.c tests/unit/disk_double.h tests/unit/log_support.c \
    tests/unit/log_support.h tests/unit/support.c tests/unit/support.h nct/view.c
libsupport_la_LIBADD = libhints.la libengine.la $(CMOCKA_LIBS)
LDADD = libsupport.la
tests_unit_test_copy_SOURCES = tests/unit/test_copy.c tests/unit/avx512_double.c
tests_unit_test_lustre_SOURCES = tests/unit/test_lustre.c tests/mpi/lustre_double.c
TESTS = \
    tests/unit/test_log tests/unit/test_log_costs tests/unit/test_log_crashes \
    tests/unit/test_log_damage tests/unit/test_life tests/unit/test_lustre \
    tests/unit/test_copy tests/unit/test_experience tests/unit/test_faults tests/unit/test_gluster \
    tests/unit/test_hints tests/unit/test_process tests/unit/test_threads \
    tests/unit/test_locking tests/unit/test_mapped tests/unit/test_overlap tests/unit/test_plan \
    tests/unit/test_array tests/unit/test_chunked \
    tests/unit/test_container tests/unit/test_distribution tests/unit/test_orangefs \
    tests/unit/test_shape tests/unit/test_signature tests/unit/test_stores \
    tests/unit/test_striping tests/unit/test_view
if HAVE_INIH
TESTS += tests/unit/test_site
if HAVE_MPI
TESTS += tests/unit/test_fuzz
tests_unit_test_fuzz_SOURCES = tests/unit/test_fuzz.c tests/unit/pattern_double.c tools/explain.c
tests_unit_test_fuzz_CPPFLAGS = $(AM_CPPFLAGS)
tests_unit_test_fuzz_LDADD = $(LDADD) $(MPI_LIBS)
endif
endif
check_PROGRAMS += $(TESTS)
endif

EXTRA_DIST = \
    .ci .clang-format .clang-tidy .gitattributes .gitignore CHANGELOG.md LICENSE README.md \
    ad_nct benchmarks docs examples packaging/libnct.map packaging/spack patches pyproject.toml scripts tests/bench \
    tests/clients tests/install tests/mpi tests/network tests/requirements.txt tests/tune \
    tune/nct_tune tune/pyproject.toml

## Whole folders bring along what builds and tests have left in them.
dist-hook:
	find '$(distdir)' \( -name __pycache__ -o -name '.*_cache' -o -name .hypothesis -o -name .deps \
	    -o -name .libs -o -name .dirstamp -o -name '*.o' -o -name '*.lo' \) -prune -exec rm -rf {} +

## Nothing needs libtool's archives, and they hold paths that are wrong after a move.
install-exec-hook:
	cd '$(DESTDIR)$(libdir)' && rm -f $(lib_LTLIBRARIES) nct/mpich.la nct/openmpi.la

## Without those archives, libtool cannot find the libraries to remove.
uninstall-hook:
	for name in $(lib_LTLIBRARIES:.la=.so) nct/mpich.so nct/openmpi.so; do \
	    rm -f '$(DESTDIR)$(libdir)'/$$name '$(DESTDIR)$(libdir)'/$$name.[0-9]*; \
	done
	-rmdir '$(DESTDIR)$(moduleexecdir)' 2>/dev/null
