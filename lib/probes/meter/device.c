/* Receipts from a device's clock, and the device timer and copy meter on their own. */
#include <math.h>

#include "probes/meter/meter.h"

static struct meter_kind timer_kind = {
    {.probe = DEVICE_TIMER_PROBE_NAME}, "a device timer", sizeof(tare_device_execution)};
static struct meter_kind copy_kind = {
    {.probe = COPY_METER_PROBE_NAME}, "a copy meter", sizeof(tare_copies)};

tare_receipt tare_receipt_from_seconds(bool timing, bool succeeded, double start, double end)
{
    tare_receipt receipt = {timing, succeeded, TARE_ANSWER_BACKEND_MEASUREMENT_FAILED, 0};
    if (!isfinite(start) || !isfinite(end) || end < start || (start == 0 && end == 0))
        return receipt;
    double elapsed_ns = (end - start) * 1e9 + 0.5;
    receipt.answer = elapsed_ns < 0x1p64 ? TARE_ANSWER_MEASURED : TARE_ANSWER_DURATION_OVERFLOW;
    if (receipt.answer == TARE_ANSWER_MEASURED)
        receipt.elapsed_ns = (uint64_t)elapsed_ns;
    return receipt;
}

tare_receipt tare_receipt_from_ns(bool timing, bool succeeded, uint64_t start, uint64_t end)
{
    if (end < start || end == 0)
        return (tare_receipt){timing, succeeded, TARE_ANSWER_BACKEND_MEASUREMENT_FAILED, 0};
    return (tare_receipt){timing, succeeded, TARE_ANSWER_MEASURED, end - start};
}

tare_device_timer *tare_device_timer_new(const char *name)
{
    return (tare_device_timer *)meter_find_or_make(&timer_kind, name);
}

void tare_device_timer_release(tare_device_timer *timer)
{
    meter_release((struct meter *)timer);
}

void tare_device_timer_record(tare_device_timer *timer, tare_receipt receipt)
{
    meter_add_receipt((struct meter *)timer, 0, receipt);
}

tare_device_execution tare_device_timer_read(const tare_device_timer *timer)
{
    return meter_read((const struct meter *)timer).device;
}

void tare_device_timer_reset(tare_device_timer *timer)
{
    meter_reset((struct meter *)timer);
}

tare_copy_meter *tare_copy_meter_new(const char *name)
{
    return (tare_copy_meter *)meter_find_or_make(&copy_kind, name);
}

void tare_copy_meter_release(tare_copy_meter *meter)
{
    meter_release((struct meter *)meter);
}

void tare_copy_meter_record(tare_copy_meter *meter, uint64_t bytes, uint64_t commands)
{
    meter_add_copy((struct meter *)meter, 0, bytes, commands);
}

tare_copies tare_copy_meter_read(const tare_copy_meter *meter)
{
    return meter_read((const struct meter *)meter).copies;
}

void tare_copy_meter_reset(tare_copy_meter *meter)
{
    meter_reset((struct meter *)meter);
}
