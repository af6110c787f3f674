CC = clang-22
CFLAGS = -O3 -march=native -g

convolution: convolution.c
	$(CC) $(CFLAGS) -o $@ $<
