// Loops for timing the pipeline model. Each function named k_* runs one loop of
// n iterations over arrays of at least 2 n + 16 elements. Every other one, in
// the order written, is held out: no cost may be fitted to it.

#include <math.h>
#include <stdint.h>

// NOLINTBEGIN(misc-unused-parameters,bugprone-macro-parentheses)
#define KERNEL(name, T)                                                        \
  void k_##name(long n, T *restrict a, T *restrict b, T *restrict c,           \
                T *restrict d, const int *restrict index, T s)
#define LOOP for (long i = 0; i < n; i++)
#define MAP(name, T, ...)                                                      \
  KERNEL(name, T) {                                                            \
    LOOP { __VA_ARGS__; }                                                      \
  }
#define FOLD(name, T, ...)                                                     \
  KERNEL(name, T) {                                                            \
    T x = d[0], y = d[1];                                                      \
    LOOP { __VA_ARGS__; }                                                      \
    d[0] = x;                                                                  \
    d[1] = y;                                                                  \
  }

// Streaming.
MAP(scale, double, a[i] = s * b[i])
MAP(offset, float, a[i] = b[i] + s)
MAP(triad, double, a[i] = b[i] + s * c[i])
MAP(axpy, double, a[i] += s * b[i])
MAP(sum3, float, a[i] = b[i] + c[i] + d[i])
MAP(schoenauer, double, a[i] = b[i] + c[i] * d[i])
MAP(sum_and_difference, double, a[i] = c[i] + d[i]; b[i] = c[i] - d[i])
MAP(rotate, float, float t = a[i]; a[i] = s * t + 0.5F * b[i];
    b[i] = s * b[i] - 0.5F * t)
// Stencils.
MAP(stencil3, double, a[i] = s * (b[i] + b[i + 1] + b[i + 2]))
MAP(stencil5, float,
    a[i] = b[i] + b[i + 4] + s * (b[i + 1] + b[i + 3]) + b[i + 2])
MAP(gradient, float, a[i] = (b[i + 1] - b[i]) * c[i])
MAP(jacobi, double, a[i] = 0.25 * (b[i] + b[i + 2] + c[i + 1] + d[i + 1]))
// Arithmetic.
MAP(horner, double, double t = b[i];
    a[i] = ((((0.1 * t + 0.2) * t + 0.3) * t + 0.4) * t + 0.5) * t + s)
MAP(smoothstep, float, float t = b[i] * s;
    a[i] = t * t * t * (t * (t * 6 - 15) + 10))
MAP(distance, float, float p = b[i] - s; float q = c[i] - s; float r = d[i] - s;
    a[i] = p * p + q * q + r * r)
MAP(state, double,
    a[i] = b[i] + s * (c[i] + s * d[i]) + 0.3 * (b[i + 3] + s * c[i + 2]))
MAP(quotient, double, a[i] = b[i] / c[i])
MAP(harmonic, float, a[i] = b[i] * c[i] / (b[i] + c[i]))
MAP(root, float, a[i] = sqrtf(b[i]))
MAP(length, double, a[i] = sqrt(b[i] * b[i] + c[i] * c[i]))
MAP(inverse_root, double, a[i] = s / sqrt(b[i]))
MAP(rational, double, double t = b[i] * b[i]; a[i] = (t + 27) / (9 * t + 27))
MAP(clamp, float, float t = b[i] > s ? b[i] : s; a[i] = t < 4 ? t : 4)
MAP(magnitude, double, a[i] = fabs(b[i] - c[i]) * s)
MAP(narrow, double, ((float *)a)[i] = (float)(b[i] * s))
MAP(from_integer, double, a[i] = index[i] * s + b[i])
// Reductions.
FOLD(sum, double, x += a[i])
FOLD(dot, double, x += a[i] * b[i])
FOLD(moments, float, x += a[i]; y += a[i] * a[i])
FOLD(residual, float, float t = a[i] - b[i]; x += t * t)
FOLD(maximum, double, x = a[i] > x ? a[i] : x)
FOLD(product, double, x *= a[i])
// Recurrences.
FOLD(filter, double, x = s * x + b[i]; a[i] = x)
FOLD(prefix, float, x += b[i]; a[i] = x)
MAP(lagged, double, a[i + 2] = a[i] * s + b[i])
MAP(lagged_sum, float, a[i + 3] = a[i] + b[i] * c[i])
FOLD(fraction, double, x = b[i] + s / x)
FOLD(oscillator, double, y -= s * x; x += s * y; a[i] = x)
MAP(through_memory, double, *(volatile double *)d += b[i])
MAP(counter_in_memory, int64_t, *(volatile int64_t *)d += b[i])
// Strided and indirect.
MAP(every_other, double, a[i] = b[2 * i] + s)
MAP(interleave, float, a[2 * i] = b[i] * s; a[2 * i + 1] = c[i] + s)
MAP(complex_product, float,
    a[2 * i] = b[2 * i] * c[2 * i] - b[2 * i + 1] * c[2 * i + 1];
    a[2 * i + 1] = b[2 * i] * c[2 * i + 1] + b[2 * i + 1] * c[2 * i])
MAP(pair_norm, double, a[i] = b[2 * i] * b[2 * i] + b[2 * i + 1] * b[2 * i + 1])
MAP(reverse, float, a[i] = b[n - i] + c[i])
MAP(reverse_scale, double, a[n - i] = b[i] * s)
MAP(gather, double, a[i] = b[index[i]] * s)
FOLD(sparse_dot, float, x += a[i] * b[index[i]])
MAP(scatter, float, a[index[i]] = b[i] + s)
MAP(scatter_add, double, a[index[i]] += b[i])
// Integers.
MAP(integer_add, int32_t, a[i] = b[i] + c[i])
MAP(integer_axpy, int32_t, a[i] = b[i] * s + c[i])
MAP(xorshift, uint32_t, uint32_t t = b[i]; t ^= t << 13; t ^= t >> 17;
    a[i] = t ^ t << 5)
MAP(bit_mix, uint64_t, a[i] = (b[i] & c[i]) | (b[i] >> 3 ^ d[i]))
FOLD(hash, uint64_t, x = (x ^ a[i]) * 1099511628211ULL)
FOLD(checksum, uint32_t, x += a[i]; y += x)
MAP(by_seven, uint32_t, a[i] = b[i] / 7)
MAP(average, uint16_t, a[i] = (b[i] + c[i] + 1) >> 1)
FOLD(count_above, int32_t, x += a[i] > s)
FOLD(integer_minimum, int32_t, x = a[i] < x ? a[i] : x)
FOLD(chase, int64_t, x = index[x & 255]; y += x + a[i])
FOLD(congruential, uint32_t, x = x * 1664525 + 1013904223; a[i] = x >> 8)
// NOLINTEND(misc-unused-parameters,bugprone-macro-parentheses)
