#ifndef BATTERY_H
#define BATTERY_H
#include <stdbool.h>
#include <stdint.h>

#define CUT_OFF_MV 3000
#define RESUME_MV 3300

void battery_init(void);
void battery_tick(void);
uint16_t battery_millivolts(void);
bool battery_load_allowed(void);

#endif
