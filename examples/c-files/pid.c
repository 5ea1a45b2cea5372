#include "pid.h"

static int32_t saturate(int32_t value, int32_t limit)
{
    return value > limit ? limit : value < -limit ? -limit : value;
}

int16_t pid_step(const pid_gains *gains, int32_t *integral, int32_t error)
{
#ifdef PID_NO_ANTI_WINDUP
    *integral += error;
#else
    *integral = saturate(*integral + error, 16 * PID_LIMIT);
#endif
    return (int16_t)saturate((gains->kp * error + gains->ki * *integral) / 16, PID_LIMIT);
}
