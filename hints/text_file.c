/* The path comes from a user, so anything but a small regular file of text is refused. */
#include "hints/text_file.h"

#include "base/text.h"
#include "hints/list.h"

static int read_open_file(int fd, const char *file, char *text)
{
    struct stat status;
    size_t used = 0;

    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return nct_fail(-EINVAL, "%s: not a regular file", file);
    for (ssize_t got; (got = read(fd, text + used, NCT_TEXT_FILE_SIZE + 1 - used)) != 0;) {
        if (got < 0 && errno != EINTR)
            return nct_fail_errno(file, errno);
        used += got > 0 ? (size_t)got : 0;
        if (used > NCT_TEXT_FILE_SIZE)
            return nct_fail(-E2BIG, "%s: larger than %d bytes", file, NCT_TEXT_FILE_SIZE);
    }
    text[used] = '\0';
    if (strlen(text) < used)
        return nct_fail(-EINVAL, "%s: holds a NUL byte, as UTF-16 does; save it as UTF-8", file);
    size_t mark = nct_byte_order_mark_size(text);
    memmove(text, text + mark, used + 1 - mark);
    return 0;
}

int nct_text_file_read(const char *file, char **text)
{
    int fd = open(file, O_RDONLY | O_CLOEXEC | O_NONBLOCK); /* a FIFO must not hang the job */

    *text = NULL;
    if (fd < 0)
        return nct_fail_errno(nct_path_tail(file), errno);
    *text = nct_os.realloc(NULL, NCT_TEXT_FILE_SIZE + 1);
    int err = *text ? read_open_file(fd, nct_path_tail(file), *text)
                    : nct_fail(-ENOMEM, "%s: no memory", nct_path_tail(file));
    close(fd);
    return err;
}
