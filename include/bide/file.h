/* Files. Each operation is a blocking job, so a slow disk stalls no task; none needs a reactor.
 *
 * A job works on a buffer of its own. Cancelling it is therefore safe at once, but one that has
 * begun runs on: a cancelled write may still happen. Operations say where in the file they work, so
 * any tasks may use one file at once. Errors name the operation and the path. */
#ifndef BIDE_FILE_H
#define BIDE_FILE_H

#include <bide/future.h>

BIDE__BEGIN_DECLS

/* An open file. */
typedef struct bide_file bide_file;

/* Opens `path`, which it copies, with the flags and the mode of open(2), and close-on-exec. If the
 * file reaches nobody, it is closed. */
BIDE__MUST_USE BIDE_FUTURE(bide_file *) bide_file_open(const char *path, int flags, int mode);

/* Reads `size` bytes at `offset`, or fewer if the file ends first, and gives the count. Borrows
 * `buf`. A negative offset gives BIDE_ERR_INVALID. */
BIDE__MUST_USE BIDE_FUTURE(size_t) bide_file_read(bide_file *file, void *buf, size_t size,
                                                  int64_t offset);

/* Writes all of `buf`, which it copies, at `offset`; or at the end, if the file was opened with
 * O_APPEND. If it fails, it may have written any first part. */
BIDE__MUST_USE BIDE_FUTURE(bide_unit) bide_file_write(bide_file *file, const void *buf, size_t size,
                                                      int64_t offset);

/* Gives the file's length in bytes. */
BIDE__MUST_USE BIDE_FUTURE(int64_t) bide_file_size(bide_file *file);

/* Finishes once what has been written is on the disk, as fsync(2) does. */
BIDE__MUST_USE BIDE_FUTURE(bide_unit) bide_file_sync(bide_file *file);

/* Closes the file, once the operations that were made before have ended. It reports nothing: await
 * bide_file_sync to know that the data is safe. */
void bide_file_drop(bide_file *file);

BIDE__END_DECLS

#endif
