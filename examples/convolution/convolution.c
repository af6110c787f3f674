/* One convolution layer of a neural network, computed directly. All sizes are
   read at run time, as in a library that serves every layer of a network.

   Usage: convolution FILTER [IMAGES [SIZE [CHANNELS [STRIDE]]]] */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

struct layer {
  int images, in_channels, out_channels;
  int in_height, in_width, out_height, out_width;
  int filter_height, filter_width, stride, pad;
};

void convolve(const struct layer *shape, const float *input,
              const float *filter, float *output) {
  const int images = shape->images;
  const int nin = shape->in_channels, nout = shape->out_channels;
  const int ih = shape->in_height, iw = shape->in_width;
  const int oh = shape->out_height, ow = shape->out_width;
  const int fh = shape->filter_height, fw = shape->filter_width;
  const int stride = shape->stride, pad = shape->pad;

  for (int n = 0; n < images; n++) {
    for (int o = 0; o < nout; o++) {
      for (int c = 0; c < nin; c++) {
        for (int y = 0; y < oh; y++) {
          for (int x = 0; x < ow; x++) {
            for (int r = 0; r < fh; r++) {
              const int row = y * stride - pad + r;
              if (row < 0 || row >= ih)
                continue; /* the padding is zero */
              for (int s = 0; s < fw; s++) {
                const int col = x * stride - pad + s;
                if (col < 0 || col >= iw)
                  continue;
                output[((n * nout + o) * oh + y) * ow + x] +=
                    input[((n * nin + c) * ih + row) * iw + col] *
                    filter[((o * nin + c) * fh + r) * fw + s];
              }
            }
          }
        }
      }
    }
  }
}

static float *allocate(size_t count) {
  float *values = calloc(count, sizeof *values);
  if (!values) {
    perror("convolution");
    exit(1);
  }
  return values;
}

static void fill(float *values, size_t count, uint32_t seed) {
  for (size_t i = 0; i < count; i++)
    values[i] = (float)(((uint32_t)i + seed) * 2654435761U >> 20) / 4093 - 0.5F;
}

/* Changes if any bit of any value does. */
static uint32_t checksum(const float *values, size_t count) {
  uint32_t sum = 0;
  for (size_t i = 0; i < count; i++) {
    uint32_t bits;
    memcpy(&bits, &values[i], sizeof bits);
    sum += bits * (2 * (uint32_t)i + 1);
  }
  return sum;
}

static int argument(int argc, char **argv, int index, int fallback) {
  return index < argc ? (int)strtol(argv[index], NULL, 10) : fallback;
}

int main(int argc, char **argv) {
  const int size = argument(argc, argv, 3, 28);
  struct layer shape;
  shape.filter_height = shape.filter_width = argument(argc, argv, 1, 0);
  shape.images = argument(argc, argv, 2, 8);
  shape.in_height = shape.in_width = size;
  shape.in_channels = shape.out_channels = argument(argc, argv, 4, 128);
  shape.stride = argument(argc, argv, 5, 1);
  shape.pad = (shape.filter_width - 1) / 2;
  if (shape.filter_width < 1 || shape.images < 1 || shape.in_channels < 1 ||
      shape.stride < 1 || size < shape.filter_width) {
    fprintf(stderr, "usage: %s FILTER [IMAGES [SIZE [CHANNELS [STRIDE]]]]\n",
            argv[0]);
    return 2;
  }
  shape.out_height = shape.out_width =
      (size + 2 * shape.pad - shape.filter_width) / shape.stride + 1;

  const size_t planes = (size_t)shape.images * shape.in_channels;
  const size_t inputs = planes * size * size;
  const size_t outputs = planes * shape.out_height * shape.out_width;
  const size_t weights = (size_t)shape.in_channels * shape.out_channels *
                         shape.filter_height * shape.filter_width;
  float *input = allocate(inputs), *filter = allocate(weights);
  float *output = allocate(outputs);
  fill(input, inputs, 1);
  fill(filter, weights, 2);

  const clock_t start = clock();
  convolve(&shape, input, filter, output);
  const double seconds = (double)(clock() - start) / CLOCKS_PER_SEC;

  printf("checksum %08x\n", (unsigned)checksum(output, outputs));
  printf("time %.3f s\n", seconds);
  free(input);
  free(filter);
  free(output);
  return 0;
}
