/* Runs the programs without a C library, and prints "@=value" or "@!" for each call. */
static int overflowed;
#define CHECKED(name, a, b) ({ \
    __typeof__((a) + (b)) result_, operands_[2] = { (a), (b) }; \
    overflowed |= __builtin_##name##_overflow(operands_[0], operands_[1], &result_) && (__typeof__(result_))-1 < 0; \
    result_; })
#if WRAPS
#define ADD(a, b) ((a) + (b))
#define SUB(a, b) ((a) - (b))
#define MUL(a, b) ((a) * (b))
#else
#define ADD(a, b) CHECKED(add, a, b)
#define SUB(a, b) CHECKED(sub, a, b)
#define MUL(a, b) CHECKED(mul, a, b)
#endif

typedef __SIZE_TYPE__ size_t;
void *memset(void *to, int byte, size_t n) { volatile char *p = to; while (n--) *p++ = byte; return to; }
void *memcpy(void *to, const void *from, size_t n) { volatile char *p = to; const char *q = from; while (n--) *p++ = *q++; return to; }
int memcmp(const void *a, const void *b, size_t n) { const unsigned char *p = a, *q = b; for (; n--; p++, q++) if (*p != *q) return *p - *q; return 0; }
size_t strlen(const char *text) { volatile size_t n = 0; while (text[n]) n++; return n; }

static void run_all(void);

#ifdef __AVR__
#include <avr/io.h>
static void say(const char *text, int length) { UCSR0B = 1 << TXEN0; while (length--) { while (!(UCSR0A & 1 << UDRE0)) {} UDR0 = *text++; } }
int main(void) { run_all(); __asm__ volatile("cli\nsleep"); }
#else
#if defined __x86_64__
#define CALL "syscall", "rax", "rdi", "rsi", "rdx", "rcx", "r11"
enum { WRITE = 1, EXIT = 60 };
#elif defined __i386__
#define CALL "int $0x80", "eax", "ebx", "ecx", "edx", "cc"
enum { WRITE = 4, EXIT = 1 };
#elif defined __arm__
#define CALL "svc 0", "r7", "r0", "r1", "r2", "cc"
enum { WRITE = 4, EXIT = 1 };
#elif defined __riscv
#define CALL "ecall", "a7", "a0", "a1", "a2", "t0"
enum { WRITE = 64, EXIT = 93 };
__asm__(".globl _start\n_start:\n.option push\n.option norelax\nla gp, __global_pointer$\n.option pop\nj start");
#define _start start
#else
#define CALL "sc", "r0", "r3", "r4", "r5", "r6", "r7", "r8", "r9", "r10", "r11", "r12", "ctr", "cr0"
enum { WRITE = 4, EXIT = 1 };
#endif
#define SYSTEM_CALL(...) SYSTEM_CALL_WITH(__VA_ARGS__)
#define SYSTEM_CALL_WITH(instruction, rn, ra, rb, rc, ...) \
    register long n __asm__(rn) = number, a __asm__(ra) = first, b __asm__(rb) = second, c __asm__(rc) = third; \
    __asm__ volatile(instruction : "+r"(n), "+r"(a), "+r"(b), "+r"(c) : : "memory", __VA_ARGS__)
static void system_call(long number, long first, long second, long third) { SYSTEM_CALL(CALL); }
static void say(const char *text, int length) { system_call(WRITE, 1, (long)text, length); }
#ifdef __x86_64__
__attribute__((force_align_arg_pointer))
#endif
void _start(void) { run_all(); system_call(EXIT, 0, 0, 0); }
#endif

static void run(__UINT32_TYPE__ (*program)(__UINT32_TYPE__))
{
    static const __UINT32_TYPE__ inputs[] = { INPUTS };
    for (unsigned i = 0; i < sizeof inputs / sizeof *inputs; i++) {
        overflowed = 0;
        __UINT32_TYPE__ value = program(inputs[i]);
        char line[11] = { '@', overflowed ? '!' : '=', [10] = '\n' };
        for (int digit = 9; digit > 1; digit--, value >>= 4) line[digit] = "0123456789abcdef"[value & 15];
        say(line, sizeof line);
    }
}
