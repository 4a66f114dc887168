libstore_la_SOURCES += \
    store/log/blocks.c store/log/blocks.h store/log/cache.c store/log/catalog.c \
    store/log/catalog.h store/log/churn.c store/log/churn.h store/log/clean.c store/log/clock.c \
    store/log/clock.h store/log/index.c store/log/index.h store/log/inventory.c \
    store/log/inventory.h store/log/journal.c store/log/journal.h store/log/listing.c \
    store/log/listing.h store/log/log.c store/log/log.h store/log/maintenance.c \
    store/log/manifest.c store/log/manifest.h store/log/merge.c store/log/open_logs.c \
    store/log/pipeline.c store/log/pipeline.h store/log/reader.c store/log/reclaim.c \
    store/log/record.c store/log/record.h store/log/seat.c store/log/state.h store/log/survey.c \
    store/log/survey.h store/log/tombstones.c store/log/tombstones.h store/log/writer.c
