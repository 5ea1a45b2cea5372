#ifndef __CAGEN_STDDEF_H
#define __CAGEN_STDDEF_H
#undef NULL
#define NULL ((void *)0)
#define offsetof(type, member) __builtin_offsetof(type, member)
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __WCHAR_TYPE__ wchar_t;
typedef struct {
    long long __integer;
    long double __floating;
#ifdef __i386__
    char __quad[16] __attribute__((aligned(16)));
#endif
} max_align_t;
#endif
