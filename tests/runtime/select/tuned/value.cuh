constexpr int value = BASE;
