CC = mpicc
CFLAGS = -O2 -g

halo: halo.c
	$(CC) $(CFLAGS) $< -lm -o $@
