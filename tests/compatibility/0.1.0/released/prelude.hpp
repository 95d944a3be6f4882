// What every C++ block of the manual may take for granted.
#pragma once

#include <array>
#include <iostream>
#include <string>
#include <vector>

#include "ptxrt/ptxrt.hpp"

extern const ptxrt::Context gpu;
