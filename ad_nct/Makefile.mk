## NCT's part of ROMIO's build. The folders nct, hints, adio and ad_nct lie in ROMIO's nct/.

AM_CPPFLAGS += -I$(top_srcdir)/nct
external_libs += -lcjson

## MPICH 4.0 does not pass its default -O2 on to ROMIO. A user's CFLAGS still come last.
AM_CFLAGS += -O2

romio_other_sources += \
    nct/ad_nct/hooks.c \
    nct/ad_nct/positions.c \
    nct/ad_nct/table.c \
    nct/ad_nct/two_phase.c \
    nct/adio/access.c \
    nct/adio/agree.c \
    nct/adio/collective.c \
    nct/adio/combiners.c \
    nct/adio/contents.c \
    nct/adio/datatype.c \
    nct/adio/error.c \
    nct/adio/file.c \
    nct/adio/locking.c \
    nct/adio/report.c \
    nct/adio/view.c \
    nct/hints/list.c \
    nct/hints/parse.c \
    nct/hints/settings.c \
    nct/hints/table.c \
    nct/hints/units.c \
    nct/nct/adaptive.c \
    nct/nct/copy.c \
    nct/nct/copy_avx2.c \
    nct/nct/copy_avx512.c \
    nct/nct/cursor.c \
    nct/nct/descriptor.c \
    nct/nct/error.c \
    nct/nct/file.c \
    nct/nct/filesystem.c \
    nct/nct/in_place.c \
    nct/nct/lock.c \
    nct/nct/mapped.c \
    nct/nct/method.c \
    nct/nct/model.c \
    nct/nct/os.c \
    nct/nct/plan.c \
    nct/nct/registry.c \
    nct/nct/shape.c \
    nct/nct/sieve.c \
    nct/nct/stats.c \
    nct/nct/text.c \
    nct/nct/transfer.c
