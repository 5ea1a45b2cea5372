#ifndef PID_H
#define PID_H

#include <stdint.h>

/* Override with -D PID_LIMIT=... */
#ifndef PID_LIMIT
#define PID_LIMIT 1000
#endif

typedef struct {
    int16_t kp, ki; /* in sixteenths */
} pid_gains;

int16_t pid_step(const pid_gains *gains, int32_t *integral, int32_t error);

#endif
