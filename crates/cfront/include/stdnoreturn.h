#ifndef __CAGEN_STDNORETURN_H
#define __CAGEN_STDNORETURN_H
#define noreturn _Noreturn
#endif
