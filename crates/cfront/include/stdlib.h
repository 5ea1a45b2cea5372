#ifndef __CAGEN_STDLIB_H
#define __CAGEN_STDLIB_H
/* Unlike glibc, newlib and avr-libc include these. */
#ifndef __linux__
#include <stddef.h>
#endif
#undef NULL
#define NULL ((void *)0)
typedef __SIZE_TYPE__ size_t;
typedef __WCHAR_TYPE__ wchar_t;
#define EXIT_SUCCESS 0
#define EXIT_FAILURE 1
#define RAND_MAX __INT_MAX__
int __cagen_library_value(void);
/* Each C library has a value of its own. */
#define MB_CUR_MAX __cagen_library_value()
typedef struct { int quot, rem; } div_t;
typedef struct { long quot, rem; } ldiv_t;
typedef struct { long long quot, rem; } lldiv_t;
int abs(int), atoi(const char *), rand(void), atexit(void (*)(void));
long labs(long), atol(const char *), strtol(const char *, char **, int);
long long llabs(long long), atoll(const char *), strtoll(const char *, char **, int);
unsigned long strtoul(const char *, char **, int);
unsigned long long strtoull(const char *, char **, int);
double atof(const char *), strtod(const char *, char **);
float strtof(const char *, char **);
div_t div(int, int);
ldiv_t ldiv(long, long);
lldiv_t lldiv(long long, long long);
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), free(void *), srand(unsigned);
void qsort(void *, size_t, size_t, int (*)(const void *, const void *));
void *bsearch(const void *, const void *, size_t, size_t, int (*)(const void *, const void *));
_Noreturn void abort(void), exit(int), _Exit(int);
#endif
