#ifndef __CAGEN_WCHAR_H
#define __CAGEN_WCHAR_H
#undef NULL
#define NULL ((void *)0)
typedef __SIZE_TYPE__ size_t;
typedef __WCHAR_TYPE__ wchar_t;
typedef __WINT_TYPE__ wint_t;
#define WEOF ((wint_t)-1)
#ifndef __CAGEN_MBSTATE
#define __CAGEN_MBSTATE
typedef struct { int __state[2]; } mbstate_t;
#endif
#define WCHAR_MIN __WCHAR_MIN__
#define WCHAR_MAX __WCHAR_MAX__
struct tm;
size_t wcslen(const wchar_t *);
int wcscmp(const wchar_t *, const wchar_t *);
wchar_t *wcscpy(wchar_t *, const wchar_t *);
#endif
