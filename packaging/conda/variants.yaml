mpi: [mpich, openmpi]
python: ["3.12"]
