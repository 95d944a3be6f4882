// The geometry of a cube map, whose faces are in the order +x, -x, +y, -y, +z, -z.
#pragma once

#include <array>
#include <cmath>

namespace ptxrt::emulator {

constexpr unsigned cube_faces = 6;

using Direction = std::array<double, 3>;

/// The face that a direction points at. In a tie, z wins over y, and y over x.
inline unsigned face_of(const Direction& direction) {
  unsigned axis = 0;
  for (unsigned next = 1; next < direction.size(); ++next) {
    if (!(std::abs(direction.at(next)) < std::abs(direction.at(axis)))) axis = next;
  }
  return 2 * axis + (direction.at(axis) < 0 ? 1 : 0);
}

/// Where a direction meets the plane of a face, in coordinates that run from 0 to 1 across the
/// face.
inline std::array<double, 2> project(const Direction& direction, std::size_t face) {
  const auto [x, y, z] = direction;
  const std::array<Direction, cube_faces> turned{
      {{-z, -y, x}, {z, -y, -x}, {x, z, y}, {x, -z, -y}, {x, -y, z}, {-x, -y, -z}}};
  const auto [s, t, depth] = turned.at(face);
  if (depth == 0) return {0.5, 0.5};
  return {(s / depth + 1) / 2, (t / depth + 1) / 2};
}

/// The reverse of project().
inline Direction direction_to(const std::array<double, 2>& point, std::size_t face) {
  const double s = 2 * point[0] - 1;
  const double t = 2 * point[1] - 1;
  const std::array<Direction, cube_faces> directions{
      {{1, -t, -s}, {-1, -t, s}, {s, 1, t}, {s, -1, -t}, {s, -t, 1}, {-s, -t, -1}}};
  return directions.at(face);
}

}  // namespace ptxrt::emulator
