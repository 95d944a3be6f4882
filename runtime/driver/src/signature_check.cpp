#define PTXRT_ENTRY_POINTS "driver/entry_points.inc"
#include "driver/signature_check.inc"
