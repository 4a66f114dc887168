AC_PREREQ([2.69])
AC_INIT([NCT], [0.1.0], [], [nct])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_SRCDIR([nct/nct.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar])
AM_SILENT_RULES([yes])
AC_PROG_CC
AM_PROG_AR
LT_INIT([disable-static])
AC_SYS_LARGEFILE
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
WARNINGS="-Wall -Wextra"
AS_IF([test "$enable_werror" = yes], [WARNINGS="$WARNINGS -Werror"])
AC_SUBST([WARNINGS])

AC_ARG_VAR([MPICC], [the MPI compiler wrapper that the benchmarks are built with])
AC_ARG_WITH([mpi], [AS_HELP_STRING([--without-mpi], [build only libnct and nct-hints])])
AS_IF([test "$with_mpi" != no], [
    AC_PATH_PROG([MPICC], [mpicc])
    AS_IF([test -z "$MPICC"],
          [AC_MSG_ERROR([found no mpicc: set MPICC, or configure --without-mpi])])
    mpi_command=$($MPICC -show) || AC_MSG_ERROR([$MPICC -show failed])
    for flag in $mpi_command; do
        AS_CASE([$flag],
                [-I*|-D*], [MPI_CFLAGS="$MPI_CFLAGS $flag"],
                [-L*|-l*|-Wl,*|-pthread], [MPI_LIBS="$MPI_LIBS $flag"])
    done
    PKG_CHECK_MODULES([CJSON], [libcjson])
])
AC_SUBST([MPI_CFLAGS])
AC_SUBST([MPI_LIBS])
AM_CONDITIONAL([HAVE_MPI], [test "$with_mpi" != no])

PKG_CHECK_MODULES([CMOCKA], [cmocka], [have_cmocka=yes], [have_cmocka=no])
AM_CONDITIONAL([HAVE_CMOCKA], [test "$have_cmocka" = yes])

AC_CONFIG_FILES([Makefile nct/nct.pc])
AC_OUTPUT
AC_MSG_NOTICE([benchmarks: ${MPICC:-no}])
AC_MSG_NOTICE([unit tests (cmocka): $have_cmocka])
