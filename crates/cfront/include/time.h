#ifndef __CAGEN_TIME_H
#define __CAGEN_TIME_H
#undef NULL
#define NULL ((void *)0)
typedef __SIZE_TYPE__ size_t;
#if defined __linux__
typedef long time_t, clock_t;
#elif defined __AVR__
typedef unsigned long time_t, clock_t;
#else
typedef __INT_LEAST64_TYPE__ time_t;
typedef unsigned long clock_t;
#endif
#define TIME_UTC 1
int __cagen_library_value(void);
/* Each C library has a value of its own. */
#define CLOCKS_PER_SEC __cagen_library_value()
struct timespec { time_t tv_sec; long tv_nsec; };
#ifdef __AVR__
struct tm { signed char tm_sec, tm_min, tm_hour, tm_mday, tm_wday, tm_mon; int tm_year, tm_yday, tm_isdst; };
#else
struct tm { int tm_sec, tm_min, tm_hour, tm_mday, tm_mon, tm_year, tm_wday, tm_yday, tm_isdst; };
#endif
clock_t clock(void);
time_t time(time_t *), mktime(struct tm *);
double difftime(time_t, time_t);
struct tm *gmtime(const time_t *), *localtime(const time_t *);
char *asctime(const struct tm *), *ctime(const time_t *);
size_t strftime(char *, size_t, const char *, const struct tm *);
int timespec_get(struct timespec *, int);
#endif
