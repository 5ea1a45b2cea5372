#define TRUE 1
#define FALSE 0
#define bool _Bool
#define true 1
#define false 0
#define assert(condition) __cagen_assert(condition)
#define static_assert _Static_assert
