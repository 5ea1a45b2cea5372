#undef assert
#define assert(condition) __cagen_assert(condition)
#define static_assert _Static_assert
