#pragma once

constexpr int offset = 10;
