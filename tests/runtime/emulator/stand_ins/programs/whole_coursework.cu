// The coursework as one translation unit.
#include "coursework.cu"
#include "root.cu"
