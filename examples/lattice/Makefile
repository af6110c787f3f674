FC = gfortran
FFLAGS = -O3 -march=native -ffp-contract=off

lattice: lattice.f90
	$(FC) $(FFLAGS) $< -o $@
