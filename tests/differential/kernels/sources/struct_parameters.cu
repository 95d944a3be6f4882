// An aligned struct between narrow parameters, indexed at run time, and vectors of every width.
#include "common.cuh"

struct Transform {
  float4 scale;
  double offset;
  short weights[3];
  signed char bias;
  unsigned char shift;
};

__global__ void struct_parameters(signed char gain, Transform transform, unsigned short base,
                                  const float4* inputs, const char4* pixels, float4* points,
                                  double2* wide, short4* narrow) {
  const unsigned i = thread_index();
  const float4 point = __ldg(&inputs[i]);
  const float4 scale = transform.scale;
  points[i] = {point.w * scale.x, point.z * scale.y, point.y * scale.z, point.x * scale.w};
  wide[i] = {point.x + transform.offset, point.y * transform.offset + base};

  const char4 pixel = pixels[i];
  narrow[i] = make_short4(pixel.x * gain, pixel.y + transform.weights[i % 3],
                          pixel.z * transform.bias, (base + pixel.w) >> transform.shift);
}
