ACLOCAL_AMFLAGS = -I m4
AM_DISTCHECK_CONFIGURE_FLAGS = --without-tune-packages
common_cppflags = -I$(top_srcdir) $(CJSON_CFLAGS) $(INIH_CFLAGS) $(LIBURING_CFLAGS) \
    $(ZSTD_CFLAGS) $(LZ4_CFLAGS) $(BLOSC_CFLAGS)
AM_CPPFLAGS = $(common_cppflags)
AM_CFLAGS = -std=c11 -pthread -fvisibility=hidden $(WARNINGS)
AM_LDFLAGS = -pthread

## The engine, the stores and the hints, with all their names, for the programs of this project.
noinst_LTLIBRARIES = libengine.la libstore.la libhints.la
libengine_la_SOURCES = \
    base/arith.h base/backoff.h base/base.h base/buffer.h base/checksum.h base/error.c \
    base/error.h base/os.c base/os.h base/stats.c base/stats.h base/text.c base/text.h \
    base/units.c base/units.h base/utf8.c base/utf8.h \
    base/io/descriptor.c base/io/descriptor.h base/io/filesystem.c base/io/filesystem.h \
    base/io/gluster.c base/io/gluster.h base/io/lock.c base/io/lock.h base/io/path.c \
    base/io/path.h base/io/queue.c base/io/queue.h base/io/ring.c base/io/ring.h \
    base/thread/guard.c base/thread/guard.h base/thread/pool.c base/thread/pool.h \
    base/thread/thread.c base/thread/thread.h base/thread/worker.c base/thread/worker.h \
    nct/copy/avx2.c nct/copy/avx512.c nct/copy/blocks.h nct/copy/copy.c nct/copy/copy.h \
    nct/copy/stream.c \
    nct/distributions.c nct/distributions.h \
    nct/move/call.c nct/move/call.h nct/move/file.c nct/move/file.h nct/move/helpers.c \
    nct/move/in_place.c nct/move/kept.c nct/move/series.h \
    nct/move/mapped.c nct/move/pack.c nct/move/pack.h nct/move/prefetch.c \
    nct/move/queued.c nct/move/sieve.c nct/move/transfer.c nct/move/transfer.h \
    nct/plan/adaptive.c nct/plan/batch.c nct/plan/batch.h nct/plan/estimator.c \
    nct/plan/estimator.h nct/plan/method.c nct/plan/method.h nct/plan/model.c nct/plan/model.h \
    nct/plan/plan.c nct/plan/plan.h nct/plan/registry.c nct/plan/spread.c nct/plan/spread.h \
    nct/plan/striping.c nct/plan/striping.h \
    nct/shape/cursor.c nct/shape/cursor.h nct/shape/shape.c nct/shape/shape.h \
    nct/shape/signature.c nct/shape/signature.h
libengine_la_LIBADD = $(LIBURING_LIBS)
libstore_la_SOURCES = \
    store/group.c store/group.h store/piece.c store/piece.h store/store.c store/store.h \
    store/array/array.c store/array/array.h store/array/assembly.c store/array/boxes.c \
    store/array/choice.c store/array/cut.c store/array/design.c store/array/draft.c \
    store/array/draft.h store/array/find.c store/array/geometry.c store/array/geometry.h \
    store/array/inspect.c store/array/length.c store/array/map.c store/array/map.h \
    store/array/netcdf.c store/array/netcdf.h store/array/order.c store/array/record.c \
    store/array/sharing.c store/array/summary.c store/array/summary.h store/array/table.c \
    store/array/tally.c store/array/values.c \
    store/codec/codec.c store/codec/codec.h \
    store/container/container.c store/container/container.h store/container/copies.c \
    store/container/data_file.c store/container/gate.c store/container/header.c \
    store/container/header.h store/container/inspect.c store/container/member.c \
    store/container/member.h store/container/resize.c store/container/sizes.c \
    store/container/small_file.c store/container/split.c store/container/split.h \
    store/container/strips.c store/container/subfile.c store/container/gather.c \
    store/container/generation.c store/container/writers.c \
    store/hold/ahead.c store/hold/ahead.h store/hold/extents.c store/hold/extents.h \
    store/hold/hold.h store/hold/range_hold.c store/hold/tile_hold.c \
    store/log/blocks.c store/log/blocks.h store/log/cache.c store/log/catalog.c \
    store/log/catalog.h store/log/churn.c store/log/churn.h store/log/clean.c store/log/clock.c \
    store/log/clock.h store/log/index.c store/log/index.h store/log/inventory.c \
    store/log/inventory.h store/log/journal.c store/log/journal.h store/log/listing.c \
    store/log/listing.h store/log/log.c store/log/log.h store/log/maintenance.c \
    store/log/manifest.c store/log/manifest.h store/log/merge.c store/log/open_logs.c \
    store/log/pipeline.c store/log/pipeline.h store/log/reader.c store/log/reclaim.c \
    store/log/record.c store/log/record.h store/log/seat.c store/log/state.h store/log/survey.c \
    store/log/survey.h store/log/tombstones.c store/log/tombstones.h store/log/writer.c \
    store/placement/array_params.c store/placement/array_params.h store/placement/basic_dist.c \
    store/placement/distribution.c store/placement/distribution.h store/placement/lustre_api.c \
    store/placement/lustre_api.h store/placement/lustre_create.c store/placement/lustre_read.c \
    store/placement/native.c store/placement/native.h store/placement/orangefs.c \
    store/placement/parameter.c store/placement/placement.c store/placement/placement.h \
    store/placement/registered.c store/placement/strip_list.c store/placement/strip_list.h \
    store/placement/simple_stripe.c store/placement/varstrip_dist.c \
    store/plain/plain.c store/plain/plain.h \
    store/stack/create.c store/stack/layers.h store/stack/open.c store/stack/remove.c \
    store/stack/stack.h store/stack/top.c store/stack/entries.c store/stack/orphans.c \
    store/stack/rename.c store/stack/reserve.c store/stack/as_file.c
libstore_la_LIBADD = $(ZSTD_LIBS) $(LZ4_LIBS) $(BLOSC_LIBS)
libhints_la_SOURCES = \
    hints/config_file.c hints/config_file.h hints/hints.h hints/list.c hints/list.h \
    hints/mpi_defaults.c hints/parameters.c hints/parse.c hints/plugins.c hints/profile.c \
    hints/profile.h hints/settings.c hints/site.c hints/spelling.c hints/spelling.h \
    hints/table.c hints/table.h hints/text_file.c \
    hints/text_file.h
libhints_la_LIBADD = libstore.la $(INIH_LIBS)

lib_LTLIBRARIES = libnct.la
libnct_la_SOURCES = nct/view.c
libnct_la_LIBADD = libengine.la
libnct_la_LDFLAGS = $(AM_LDFLAGS) -version-info 1:0:1 -no-undefined \
    -Wl,--version-script=$(srcdir)/packaging/libnct.map
EXTRA_libnct_la_DEPENDENCIES = packaging/libnct.map
include_HEADERS = include/nct.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = packaging/nct.pc

bin_PROGRAMS = nct-file nct-hints
nct_file_SOURCES = \
    tools/arguments.c \
    tools/file/copy.c tools/file/file.h tools/file/info.c tools/file/main.c tools/file/progress.c \
    tools/file/find.c tools/file/mount.c tools/file/space.c
nct_file_LDADD = libhints.la libengine.la $(FUSE_LIBS)
if HAVE_FUSE
nct_file_SOURCES += tools/file/tree.c tools/file/tree.h
AM_CPPFLAGS += $(FUSE_CFLAGS)
endif
nct_hints_SOURCES = \
    tools/arguments.c tools/arguments.h tools/explain.c tools/explain.h tools/nct-hints.c
nct_hints_LDADD = libhints.la libengine.la

dist_man_MANS = \
    man/nct-file.1 \
    man/nct-hints.1 man/nct-tune.1 man/nct_create_view.3 man/nct_destroy_view.3 \
    man/nct_find_registered_method.3 man/nct_last_error.3 man/nct_plugin_init.3 man/nct_read.3 \
    man/nct_register_method.3 man/nct_write.3 man/nct_register_distribution.3 \
    man/nct_find_registered_distribution.3 man/nct_plugin_distributions.3

check_PROGRAMS =

if HAVE_FRONT
## It has no version script: its names must match those of any MPI.
lib_LTLIBRARIES += libnct-mpi.la
libnct_mpi_la_SOURCES = front/calls.h preload/barriers.c preload/loader.c preload/loader.h \
    preload/module.h preload/signals.c preload/waits.c preload/posix/detect.c \
    preload/posix/names.c preload/posix/opening.c preload/posix/posix.h preload/posix/reading.c \
    preload/posix/status.c preload/posix/writing.c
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
    adio/control.c adio/dispatch.c adio/front.h adio/open.c adio/pointers.c \
    adio/collective/collective.c adio/collective/collective.h adio/collective/exchange.c \
    adio/collective/exchange.h adio/collective/messages.c adio/collective/nodes.c \
    adio/collective/nodes.h adio/collective/outbox.c adio/collective/outbox.h \
    adio/collective/pieces.c adio/collective/plan.c adio/collective/plan.h adio/collective/tile.c \
    adio/collective/tile.h adio/collective/vote.c adio/collective/vote.h \
    adio/comm/collectives.c adio/comm/comm.c adio/comm/comm.h adio/comm/error.c adio/comm/error.h \
    adio/comm/finalize.c adio/comm/finalize.h adio/comm/hints.c adio/comm/hints.h \
    adio/comm/warning.c adio/comm/warning.h \
    adio/datatype/cache.c adio/datatype/cache.h adio/datatype/external.c adio/datatype/external.h \
    adio/datatype/scalar.c adio/datatype/scalar.h \
    adio/datatype/combiners.c adio/datatype/combiners.h adio/datatype/contents.c \
    adio/datatype/contents.h adio/datatype/datatype.c adio/datatype/datatype.h \
    adio/datatype/sighting.c adio/datatype/sighting.h adio/datatype/view.c adio/datatype/view.h \
    adio/file/access.c adio/file/access.h adio/file/array.c adio/file/file.c adio/file/file.h \
    adio/file/hdf5.c adio/file/hdf5.h adio/file/holders.c adio/file/holders.h \
    adio/file/locking.c adio/file/shared_pointer.c adio/file/shared_pointer.h \
    adio/memory/cuda.c adio/memory/gpu.c adio/memory/gpu.h adio/memory/hip.c \
    adio/memory/level_zero.c adio/memory/staging.c adio/memory/staging.h \
    adio/nonblocking/completion.c adio/nonblocking/completion.h \
    adio/nonblocking/nonblocking.c adio/nonblocking/nonblocking.h \
    adio/report/describe.c adio/report/report.c adio/report/report.h \
    adio/report/summary.h adio/report/tally.c adio/report/verdict.c \
    front/calls.h front/data.c front/handle.h front/handles.c front/open.c front/pointers.c \
    front/settings.c \
    preload/descriptors.c preload/errors.c preload/host.h preload/module.c preload/module.h \
    preload/requests.c
module_libraries = libhints.la libengine.la $(CJSON_LIBS)
module_ldflags = $(AM_LDFLAGS) -module -avoid-version -shared

if HAVE_FRONT
moduleexec_LTLIBRARIES += posix.la
posix_la_SOURCES = preload/posix/containers.c preload/posix/containers.h
posix_la_LIBADD = libhints.la libengine.la
posix_la_LDFLAGS = $(module_ldflags)
endif

torture_sources = \
    tools/torture/changes.c tools/torture/container.c \
    tools/torture/calls.c tools/torture/hints.c tools/torture/main.c tools/torture/model.c \
    tools/torture/outsider.c \
    tools/torture/phases.c tools/torture/random.h tools/torture/round.c tools/torture/torture.h \
    tools/torture/series.c tools/torture/view.c
torture_support = \
    benchmarks/common/argument.c benchmarks/common/info.c benchmarks/common/job.c base/units.c

driver_sources = \
    tests/mpi/driver.c tests/mpi/driver.h tests/mpi/driver_allocations.c \
    tests/mpi/driver_channel.c tests/mpi/driver_file.c tests/mpi/driver_gpu.c \
    tests/mpi/driver_requests.c tests/mpi/naps.h \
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

if HAVE_STANDARD
moduleexec_LTLIBRARIES += standard.la
standard_la_SOURCES = $(module_sources)
standard_la_CPPFLAGS = $(STANDARD_CFLAGS) $(common_cppflags)
standard_la_LIBADD = $(module_libraries)
standard_la_LDFLAGS = $(module_ldflags)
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

bin_PROGRAMS += mpi-app-bench mpi-layout-bench mpi-pattern-bench mpi-view-bench nct-torture
dist_man_MANS += \
    man/mpi-app-bench.1 man/mpi-layout-bench.1 man/mpi-pattern-bench.1 man/mpi-view-bench.1 \
    man/nct-torture.1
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
mpi_app_bench_SOURCES = \
    benchmarks/app/box.c benchmarks/app/box.h benchmarks/app/main.c benchmarks/app/options.c \
    benchmarks/app/options.h benchmarks/app/oracle.c benchmarks/app/oracle.h \
    benchmarks/app/output.c benchmarks/app/output.h benchmarks/app/patterns.c \
    benchmarks/app/patterns.h benchmarks/app/script.c benchmarks/app/script.h \
    benchmarks/app/trial.c benchmarks/app/trial.h
mpi_app_bench_LDADD = $(bench_libraries)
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
    tests/unit/conformance.c tests/unit/conformance.h \
    tests/unit/disk_double.c tests/unit/disk_double.h tests/unit/log_support.c \
    tests/unit/log_support.h tests/unit/support.c tests/unit/support.h nct/view.c
libsupport_la_LIBADD = libhints.la libengine.la $(CMOCKA_LIBS)
LDADD = libsupport.la
tests_unit_test_copy_SOURCES = tests/unit/test_copy.c tests/unit/avx512_double.c
tests_unit_test_series_SOURCES = tests/unit/test_series.c preload/signals.c
tests_unit_test_series_CFLAGS = $(AM_CFLAGS)
tests_unit_test_lustre_SOURCES = tests/unit/test_lustre.c tests/mpi/lustre_double.c
tests_unit_test_collective_plan_SOURCES = \
    tests/unit/test_collective_plan.c adio/collective/outbox.c adio/collective/plan.c \
    adio/collective/tile.c
TESTS = \
    tests/unit/test_log tests/unit/test_log_costs tests/unit/test_log_crashes \
    tests/unit/test_log_damage tests/unit/test_container_faults tests/unit/test_lustre \
    tests/unit/test_copy tests/unit/test_estimator tests/unit/test_faults tests/unit/test_gluster \
    tests/unit/test_hints tests/unit/test_process tests/unit/test_threads \
    tests/unit/test_locking tests/unit/test_mapped tests/unit/test_overlap tests/unit/test_plan \
    tests/unit/test_array tests/unit/test_chunked \
    tests/unit/test_container tests/unit/test_distribution tests/unit/test_orangefs \
    tests/unit/test_shape tests/unit/test_signature tests/unit/test_mapped_writes \
    tests/unit/test_striping tests/unit/test_view tests/unit/test_real_stores \
    tests/unit/test_toy_store tests/unit/test_collective_plan \
    tests/unit/test_range_hold tests/unit/test_series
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
    tests/clients tests/guest tests/install tests/mpi tests/network tests/packaging \
    tests/requirements.txt tests/tune tests/upstream \
    packaging/registry.list \
    packaging/conda packaging/install-tune-packages packaging/modulefile.in packaging/nct-tune.in \
    tune/nct_tune tune/pyproject.toml tune/requirements.txt

modulefiledir = $(datadir)/modulefiles/nct
tunedir = $(libdir)/nct/tune

## These two hold directories that `make install` may yet be given.
install-data-local:
	$(MKDIR_P) '$(DESTDIR)$(modulefiledir)'
	sed -e 's|@VERSION[@]|$(VERSION)|' -e 's|@bindir[@]|$(bindir)|' -e 's|@libdir[@]|$(libdir)|' \
	    $(srcdir)/packaging/modulefile.in >'$(DESTDIR)$(modulefiledir)/$(VERSION)'
	chmod 644 '$(DESTDIR)$(modulefiledir)/$(VERSION)'

if HAVE_TUNE
install-exec-local:
	$(MKDIR_P) '$(DESTDIR)$(bindir)'
	rm -rf '$(DESTDIR)$(tunedir)/nct_tune' '$(DESTDIR)$(bindir)/nct-tune'
	for file in $$(cd $(srcdir)/tune && find nct_tune -name '*.py' -o -name '*.html') requirements.txt; do \
	    $(INSTALL_DATA) -D $(srcdir)/tune/$$file '$(DESTDIR)$(tunedir)'/$$file || exit; \
	done
	sed -e 's|@PYTHON[@]|$(PYTHON)|' \
	    -e "s|@TUNEDIR_FROM_BINDIR[@]|$$(realpath -ms --relative-to='$(bindir)' '$(tunedir)')|" \
	    $(srcdir)/packaging/nct-tune.in >'$(DESTDIR)$(bindir)/nct-tune'
	chmod 755 '$(DESTDIR)$(bindir)/nct-tune'
	test $(with_tune_packages) = no || \
	    $(SHELL) $(srcdir)/packaging/install-tune-packages '$(PYTHON)' '$(DESTDIR)$(tunedir)'
endif

uninstall-local:
	rm -rf '$(DESTDIR)$(tunedir)' '$(DESTDIR)$(bindir)/nct-tune' '$(DESTDIR)$(modulefiledir)/$(VERSION)'

## Whole folders bring along what builds and tests have left in them.
dist-hook:
	find '$(distdir)' \( -name __pycache__ -o -name '.*_cache' -o -name .hypothesis -o -name .deps \
	    -o -name .libs -o -name .dirstamp -o -name '*.o' -o -name '*.lo' \) -prune -exec rm -rf {} +

## Nothing needs libtool's archives, and they hold paths that are wrong after a move.
install-exec-hook:
	cd '$(DESTDIR)$(libdir)' && rm -f $(lib_LTLIBRARIES) $(moduleexec_LTLIBRARIES:%=nct/%)

## Without those archives, libtool cannot find the libraries to remove.
uninstall-hook:
	for name in $(lib_LTLIBRARIES:.la=.so) $(moduleexec_LTLIBRARIES:%.la=nct/%.so); do \
	    rm -f '$(DESTDIR)$(libdir)'/$$name '$(DESTDIR)$(libdir)'/$$name.[0-9]*; \
	done
	-rmdir '$(DESTDIR)$(moduleexecdir)' 2>/dev/null
