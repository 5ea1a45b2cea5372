#ifndef __CAGEN_ERRNO_H
#define __CAGEN_ERRNO_H
extern int errno;
#define errno errno
#define EDOM 33
#define ERANGE 34
#ifdef __AVR__
#define EILSEQ ((int)(66072050 & 0xffff))
#else
#define EPERM 1
#define ENOENT 2
#define ESRCH 3
#define EINTR 4
#define EIO 5
#define ENXIO 6
#define E2BIG 7
#define ENOEXEC 8
#define EBADF 9
#define ECHILD 10
#define EAGAIN 11
#define ENOMEM 12
#define EACCES 13
#define EFAULT 14
#define EBUSY 16
#define EEXIST 17
#define EXDEV 18
#define ENODEV 19
#define ENOTDIR 20
#define EISDIR 21
#define EINVAL 22
#define ENFILE 23
#define EMFILE 24
#define ENOTTY 25
#define ETXTBSY 26
#define EFBIG 27
#define ENOSPC 28
#define ESPIPE 29
#define EROFS 30
#define EMLINK 31
#define EPIPE 32
#define EWOULDBLOCK EAGAIN
#define ENODATA 61
#define ETIME 62
#define EPROTO 71
#define ENOBUFS 105
#ifdef __linux__
#define ENOSYS 38
#define ENOMSG 42
#define EBADMSG 74
#define EOVERFLOW 75
#define EILSEQ 84
#define EMSGSIZE 90
#define ENOTSUP 95
#define ENOTCONN 107
#define ETIMEDOUT 110
#define EALREADY 114
#define EINPROGRESS 115
#define ECANCELED 125
#else
#define ENOSYS 88
#define ENOMSG 35
#define EBADMSG 77
#define EOVERFLOW 139
#define EILSEQ 138
#define EMSGSIZE 122
#define ENOTSUP 134
#define ENOTCONN 128
#define ETIMEDOUT 116
#define EALREADY 120
#define EINPROGRESS 119
#define ECANCELED 140
#endif
#endif
#endif
