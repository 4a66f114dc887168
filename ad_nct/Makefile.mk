## NCT's part of ROMIO's build. The folders from include to ad_nct lie in
## ROMIO's nct/, beside sources.mk, which list-sources writes.

AM_CPPFLAGS += -I$(top_srcdir)/nct
external_libs += -lcjson -linih -luring -lzstd -llz4 -lblosc -ldl

## MPICH 4.0 does not pass its default -O2 on to ROMIO. A user's CFLAGS still come last.
AM_CFLAGS += -O2

include $(top_srcdir)/nct/sources.mk
