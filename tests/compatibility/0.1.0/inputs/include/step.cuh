#pragma once

constexpr int extra_step = 0;
