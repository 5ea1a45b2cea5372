#ifndef __CAGEN_STRING_H
#define __CAGEN_STRING_H
/* Unlike glibc, newlib and avr-libc include these. */
#ifndef __linux__
#include <stddef.h>
#endif
#undef NULL
#define NULL ((void *)0)
typedef __SIZE_TYPE__ size_t;
void *memset(void *, int, size_t), *memchr(const void *, int, size_t);
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t);
int memcmp(const void *, const void *, size_t);
int strcmp(const char *, const char *), strncmp(const char *, const char *, size_t);
size_t strlen(const char *), strspn(const char *, const char *), strcspn(const char *, const char *);
char *strcpy(char *, const char *), *strncpy(char *, const char *, size_t);
char *strcat(char *, const char *), *strncat(char *, const char *, size_t);
char *strchr(const char *, int), *strrchr(const char *, int), *strstr(const char *, const char *);
#ifndef __STRICT_ANSI__
size_t strnlen(const char *, size_t);
int strcasecmp(const char *, const char *), strncasecmp(const char *, const char *, size_t);
#endif
char *strpbrk(const char *, const char *), *strtok(char *, const char *), *strerror(int);
#endif
