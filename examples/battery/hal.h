#ifndef HAL_H
#define HAL_H
#include <stdint.h>

uint16_t hal_adc_read(uint8_t channel);

#endif
