#include <stddef.h>
#define EOF (-1)
typedef struct __file FILE;
