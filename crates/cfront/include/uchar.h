#ifndef __CAGEN_UCHAR_H
#define __CAGEN_UCHAR_H
typedef __SIZE_TYPE__ size_t;
#ifndef __CAGEN_MBSTATE
#define __CAGEN_MBSTATE
typedef struct { int __state[2]; } mbstate_t;
#endif
typedef __CHAR16_TYPE__ char16_t;
typedef __CHAR32_TYPE__ char32_t;
#endif
