#ifndef __CAGEN_COMPLEX_H
#define __CAGEN_COMPLEX_H
#define complex _Complex
#define _Complex_I (1.0iF)
#define I _Complex_I
#define CMPLX(x, y) __builtin_complex((double)(x), (double)(y))
#define CMPLXF(x, y) __builtin_complex((float)(x), (float)(y))
#define CMPLXL(x, y) __builtin_complex((long double)(x), (long double)(y))
#define __CAGEN_COMPLEX(T, C, s) \
    C cacos##s(C), casin##s(C), catan##s(C), ccos##s(C), csin##s(C), ctan##s(C); \
    C cacosh##s(C), casinh##s(C), catanh##s(C), ccosh##s(C), csinh##s(C), ctanh##s(C); \
    C cexp##s(C), clog##s(C), csqrt##s(C), conj##s(C), cproj##s(C); \
    C cpow##s(C, C); \
    T cabs##s(C), carg##s(C), cimag##s(C), creal##s(C);
__CAGEN_COMPLEX(float, float _Complex, f)
__CAGEN_COMPLEX(double, double _Complex, )
__CAGEN_COMPLEX(long double, long double _Complex, l)
#endif
