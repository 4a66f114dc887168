AC_PREREQ([2.69])
AC_INIT([NCT], [0.1.0], [], [nct])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_SRCDIR([include/nct.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar])
AM_SILENT_RULES([yes])
AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
AS_IF([test "$enable_shared" = no], [AC_MSG_ERROR([NCT needs shared libraries])])
AC_SYS_LARGEFILE
AC_CHECK_SIZEOF([void *])
AC_SEARCH_LIBS([dlopen], [dl], [], [AC_MSG_ERROR([found no dlopen])])
dnl Where GNU libiconv is on the path, as in conda, its header takes the place of that of libc.
AC_SEARCH_LIBS([libiconv_open], [iconv])
PKG_PROG_PKG_CONFIG
AC_CHECK_HEADER([xxhash.h], [],
    [AC_MSG_ERROR([found no xxhash.h: install libxxhash-dev or xxhash-devel])])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNINGS="-Wall -Wextra"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_ARG_VAR([MPICC], [the MPI compiler wrapper that the benchmarks are built with])
AC_ARG_VAR([MPICC_MPICH], [the wrapper of an MPI with MPICH's ABI, or "no"])
AC_ARG_VAR([MPICC_OPENMPI], [the wrapper of Open MPI, or "no"])
AC_ARG_VAR([MPICC_STANDARD], [the wrapper of an MPI with the standard ABI of MPI 5, or "no"])
AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [build only libnct, nct-file and nct-hints])])
AC_ARG_ENABLE([mpi-search],
              [AS_HELP_STRING([--disable-mpi-search], [use only the MPIs that the variables name])])

# Sets mpi_cflags, mpi_libs and mpi_abi from a wrapper, or fails. The header tells the ABI, since
# the wrapper's name does not.
nct_probe_mpi() {
    mpi_cflags= mpi_libs= mpi_abi=
    mpi_command=$($[]1 -show 2>&AS_MESSAGE_LOG_FD) || return 1
    eval "set x $mpi_command" # some wrappers quote their paths
    while test $[#] -gt 0; do
        AS_CASE([$[]1],
                [-I*|-D*], [mpi_cflags="$mpi_cflags $[]1"],
                [-Xlinker], [shift; mpi_libs="$mpi_libs -Wl,$[]1"],
                [-L*|-l*|-Wl,*|-pthread], [mpi_libs="$mpi_libs $[]1"])
        shift
    done
    cat >conftest.c <<END
@%:@include <mpi.h>
@%:@if defined MPI_ABI_VERSION && MPI_ABI_VERSION > 0
nct_abi standard
@%:@elif defined OPEN_MPI
nct_abi openmpi
@%:@elif defined MPICH_NAME || defined MPICH_VERSION
nct_abi mpich
@%:@else
nct_abi unknown
@%:@endif
END
    mpi_abi=$($CC -E $mpi_cflags $CPPFLAGS conftest.c 2>&AS_MESSAGE_LOG_FD | sed -n 's/^nct_abi //p')
    rm -f conftest.c
    test -n "$mpi_abi"
}

dnl NCT_FIND_MPI(ABI, abi, usual-wrapper) sets MPICC_<ABI> to a wrapper or "no", <ABI>_CFLAGS and <ABI>_LIBS.
AC_DEFUN([NCT_FIND_MPI], [
    AC_MSG_CHECKING([for an MPI with the $2 ABI])
    wanted=$MPICC_$1
    MPICC_$1=no
    AS_IF([test "$with_mpi" != no && test "$wanted" != no && test "$ac_cv_sizeof_void_p" = 8], [
        for wrapper in "${wanted:-$MPICC}" "${wanted:-$3}" "${wanted:-mpicc}"; do
            AS_IF([nct_probe_mpi "$wrapper" && test "$mpi_abi" = $2],
                  [MPICC_$1=$wrapper $1_CFLAGS=$mpi_cflags $1_LIBS=$mpi_libs; break])
            AS_IF([test "$enable_mpi_search" = no], [break])
        done
        AS_IF([test -n "$wanted" && test "$MPICC_$1" = no],
              [AC_MSG_ERROR([MPICC_$1=$wanted is not the wrapper of an MPI with the $2 ABI])])
    ])
    AC_MSG_RESULT([$MPICC_$1])
    AC_SUBST([$1_CFLAGS])
    AC_SUBST([$1_LIBS])
    AM_CONDITIONAL([HAVE_$1], [test "$MPICC_$1" != no])
])

AS_IF([test "$with_mpi" = no], [MPICC=no], [
    for wrapper in "$MPICC_MPICH" "$MPICC_OPENMPI" "$MPICC_STANDARD"; do
        AS_IF([test -n "$wrapper" && test "$wrapper" != no], [fallback=$wrapper; break])
    done
    AC_CHECK_PROG([MPICC], [mpicc], [mpicc], [$fallback])
    AC_CHECK_PROGS([MPICC], [mpicc.mpich mpicc.openmpi])
    AS_IF([test -z "$MPICC"],
          [AC_MSG_ERROR([found no mpicc: set MPICC, or configure --without-mpi])])
    AS_IF([nct_probe_mpi "$MPICC"], [MPI_CFLAGS=$mpi_cflags MPI_LIBS=$mpi_libs],
          [AC_MSG_ERROR(["$MPICC -show" failed, or leads to no mpi.h])])
    PKG_CHECK_MODULES([CJSON], [libcjson], [],
        [AC_MSG_ERROR([found no cJSON: install libcjson-dev or cjson-devel, or see docs/install.md])])
])
AC_SUBST([MPI_CFLAGS])
AC_SUBST([MPI_LIBS])
AM_CONDITIONAL([HAVE_MPI], [test "$with_mpi" != no])

NCT_FIND_MPI([MPICH], [mpich], [mpicc.mpich])
NCT_FIND_MPI([OPENMPI], [openmpi], [mpicc.openmpi])
NCT_FIND_MPI([STANDARD], [standard], [mpicc_abi])
AS_IF([test "$MPICC_MPICH $MPICC_OPENMPI $MPICC_STANDARD" = "no no no"],
      [have_front=no], [have_front=yes])
AM_CONDITIONAL([HAVE_FRONT], [test "$have_front" = yes])

AC_ARG_WITH([inih], [AS_HELP_STRING([--without-inih], [do not support NCT_HINTS_FILE])])
have_inih=no
AS_IF([test "$with_inih" != no], [PKG_CHECK_MODULES([INIH], [inih], [have_inih=yes], [:])])
AS_IF([test "$with_inih $have_inih" = "yes no"], [AC_MSG_ERROR([found no inih])])
AS_IF([test "$have_inih" = no],
      [AC_DEFINE([NCT_WITHOUT_INIH], [1], [Define if site files cannot be read.])])

AC_ARG_WITH([liburing], [AS_HELP_STRING([--without-liburing], [queue requests on threads only])])
have_liburing=no
AS_IF([test "$with_liburing" != no],
      [PKG_CHECK_MODULES([LIBURING], [liburing >= 2.0], [have_liburing=yes], [:])])
AS_IF([test "$with_liburing $have_liburing" = "yes no"], [AC_MSG_ERROR([found no liburing])])
AS_IF([test "$have_liburing" = no],
      [AC_DEFINE([NCT_WITHOUT_LIBURING], [1], [Define if io_uring cannot be used.])])

AC_ARG_WITH([fuse], [AS_HELP_STRING([--without-fuse], [leave out nct-file mount])])
have_fuse=no
AS_IF([test "$with_fuse" != no], [PKG_CHECK_MODULES([FUSE], [fuse3 >= 3.2], [have_fuse=yes], [:])])
AS_IF([test "$with_fuse $have_fuse" = "yes no"],
      [AC_MSG_ERROR([found no libfuse 3: install libfuse3-dev or fuse3-devel])])
AS_IF([test "$have_fuse" = no],
      [AC_DEFINE([NCT_WITHOUT_FUSE], [1], [Define to leave out nct-file mount.])],
      [PKG_CHECK_EXISTS([fuse3 >= 3.12], [fuse_api=312], [fuse_api=31])
       AC_DEFINE_UNQUOTED([FUSE_USE_VERSION], [$fuse_api], [The version of libfuse's API.])])
AM_CONDITIONAL([HAVE_FUSE], [test "$have_fuse" = yes])

dnl NCT_FIND_CODEC(NAME, name, module)
AC_DEFUN([NCT_FIND_CODEC], [
    AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [leave out nct_codec=$2])])
    have_codec=no
    AS_IF([test "$with_$2" != no], [PKG_CHECK_MODULES([$1], [$3], [have_codec=yes], [:])])
    AS_IF([test "$with_$2 $have_codec" = "yes no"], [AC_MSG_ERROR([found no $3])])
    AS_IF([test "$have_codec" = yes], [codecs="$codecs $2"],
          [AC_DEFINE([NCT_WITHOUT_$1], [1], [Define to leave out the codec $2.])])
])
codecs=
NCT_FIND_CODEC([ZSTD], [zstd], [libzstd])
NCT_FIND_CODEC([LZ4], [lz4], [liblz4])
NCT_FIND_CODEC([BLOSC], [blosc], [blosc >= 1.19])

AC_ARG_VAR([PYTHON], [the Python of nct-tune, 3.9 or later])
AC_ARG_WITH([tune], [AS_HELP_STRING([--without-tune], [do not install nct-tune])])
AC_ARG_WITH([tune-packages],
            [AS_HELP_STRING([--without-tune-packages], [do not fetch the packages that nct-tune lacks])],
            [], [with_tune_packages=yes])
AC_MSG_CHECKING([for Python 3.9 or later])
# A name on the PATH may lead to another Python in a job.
AS_IF([test "$with_tune" = no], [PYTHON=], [PYTHON=$("${PYTHON:-python3}" -c \
    'import sys; sys.version_info >= (3, 9) and print(sys.executable)' 2>&AS_MESSAGE_LOG_FD)])
AC_MSG_RESULT([${PYTHON:-no}])
AS_IF([test "$with_tune" = yes && test -z "$PYTHON"], [AC_MSG_ERROR([nct-tune needs one: set PYTHON])])
AC_SUBST([with_tune_packages])
AM_CONDITIONAL([HAVE_TUNE], [test -n "$PYTHON"])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_INIH], [test "$have_inih" = yes])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_CONFIG_FILES([Makefile packaging/nct.pc packaging/nct-mpi.pc])
AC_OUTPUT
AC_MSG_RESULT([
NCT $PACKAGE_VERSION will install into $prefix, with:
  nct-run and libnct-mpi:    $have_front
    for MPICH's ABI:         $MPICC_MPICH
    for Open MPI:            $MPICC_OPENMPI
    for the standard ABI:    $MPICC_STANDARD
  benchmarks:                $MPICC
  nct-tune:                  ${PYTHON:-no}
  NCT_HINTS_FILE (inih):     $have_inih
  io_uring (liburing):       $have_liburing
  nct-file mount (libfuse):  $have_fuse
  codecs:                   ${codecs:- none}
  unit tests (cmocka):       $have_cmocka])
