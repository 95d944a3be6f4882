// A register machine, whose lanes run one random program from different places: a big switch.
#include "common.cuh"

constexpr unsigned program_length = 128;

__global__ void interpreter(const unsigned* program, unsigned* results) {
  unsigned a = thread_index();
  unsigned b = 1;
  unsigned checksum = 0;
  unsigned next = 2 * thread_index();
  for (int step = 0; step < 48; ++step) {
    const unsigned instruction = program[next++ % program_length];
    const unsigned operand = instruction >> 8;
    switch (instruction % 22) {
      case 0:
        a += operand;
        break;
      case 1:
        a -= b;
        break;
      case 2:
        a *= operand | 1;
        break;
      case 3:
        a /= operand % 7 + 1;
        break;
      case 4:
        b = a % (operand + 1);
        break;
      case 5:
        a ^= b;
        break;
      case 6:
        b |= operand;
        break;
      case 7:
        b &= a;
        break;
      case 8:
        a <<= operand % 8;
        break;
      case 9:
        a = static_cast<int>(a) >> operand % 8;
        break;
      case 10:
        a = ~a;
        [[fallthrough]];
      case 11:
        ++b;
        break;
      case 12:
        a = min(a, b);
        break;
      case 13:
        b = max(a, operand);
        break;
      case 14:
        b += __popc(a);
        break;
      case 15:
        a = __brev(a);
        break;
      case 16:
        next += operand;
        continue;
      case 17:
        if (a < b) next = operand;
        break;
      case 18:
        while (a > operand) a /= 5;
        break;
      case 19:
        a = static_cast<signed char>(a);
        break;
      default:
        b = checksum;
    }
    checksum = mix(mix(checksum, a), b);
  }
  results[thread_index()] = checksum;
}
