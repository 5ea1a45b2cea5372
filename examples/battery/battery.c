/* Switches the load off before the cell is deeply discharged. The scaling has a bug, which docs/existing-code.md finds. */
#include "battery.h"
#include "hal.h"

#define CHANNEL 3
#define SAMPLES 4
#define FULL_SCALE_UV 4800000L

static uint16_t window[SAMPLES];
static uint8_t oldest;
static uint16_t millivolts;
static bool load_allowed;

void battery_init(void)
{
    for (int i = 0; i < SAMPLES; i++) window[i] = 0;
    load_allowed = false;
}

void battery_tick(void)
{
    long sum = 0;
    window[oldest] = hal_adc_read(CHANNEL) & 0xFFF;
    oldest = (oldest + 1) % SAMPLES;
    for (int i = 0; i < SAMPLES; i++) sum += window[i];
    millivolts = sum * FULL_SCALE_UV / (SAMPLES * 4096) / 1000;

    if (millivolts < CUT_OFF_MV) load_allowed = false;
    else if (millivolts >= RESUME_MV) load_allowed = true;
}

uint16_t battery_millivolts(void) { return millivolts; }
bool battery_load_allowed(void) { return load_allowed; }
