#define _GNU_SOURCE
#include "benchmarks/view/peak.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "benchmarks/common/job.h"

int64_t peak_bytes(void)
{
    static const char path[] = "/proc/self/status", label[] = "VmHWM:";
    char status[8192] = ""; /* stdio would allocate, and so move the peak */
    int fd = open(path, O_RDONLY);

    if (fd < 0 || read(fd, status, sizeof status - 1) < 0)
        job_fail("cannot read %s: %s", path, strerror(errno));
    close(fd);
    const char *line = strstr(status, label);
    if (!line)
        job_fail("%s has no line '%s'", path, label);
    return strtoll(line + strlen(label), NULL, 10) * 1024;
}

int64_t peak_reset(void)
{
    static const char path[] = "/proc/self/clear_refs", reset_peak[] = "5";

    /* Freed memory that stayed resident could be used again without moving the peak. */
    malloc_trim(0);
    int fd = open(path, O_WRONLY);
    if (fd < 0 || write(fd, reset_peak, strlen(reset_peak)) < 0)
        job_fail("cannot write %s: %s", path, strerror(errno));
    close(fd);
    return peak_bytes();
}
