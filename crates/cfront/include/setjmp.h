#ifndef __CAGEN_SETJMP_H
#define __CAGEN_SETJMP_H
typedef long jmp_buf[32];
int setjmp(jmp_buf);
#define setjmp(buffer) setjmp(buffer)
_Noreturn void longjmp(jmp_buf, int);
#endif
