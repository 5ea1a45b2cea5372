#ifndef __CAGEN_FENV_H
#define __CAGEN_FENV_H
typedef struct { unsigned __state[8]; } fenv_t;
typedef unsigned fexcept_t;
int __cagen_library_value(void);
/* Each C library has values of its own for these. */
#define FE_DIVBYZERO __cagen_library_value()
#define FE_INEXACT __cagen_library_value()
#define FE_INVALID __cagen_library_value()
#define FE_OVERFLOW __cagen_library_value()
#define FE_UNDERFLOW __cagen_library_value()
#define FE_ALL_EXCEPT __cagen_library_value()
#define FE_DOWNWARD __cagen_library_value()
#define FE_TONEAREST __cagen_library_value()
#define FE_TOWARDZERO __cagen_library_value()
#define FE_UPWARD __cagen_library_value()
#define FE_DFL_ENV ((const fenv_t *)-1)
int feclearexcept(int), feraiseexcept(int), fetestexcept(int), fegetround(void), fesetround(int);
int fegetexceptflag(fexcept_t *, int), fesetexceptflag(const fexcept_t *, int);
int fegetenv(fenv_t *), feholdexcept(fenv_t *), fesetenv(const fenv_t *), feupdateenv(const fenv_t *);
#endif
