#pragma once

constexpr int base = 10000;
