// The C++ bindings and their exceptions, on the file that interleaved.py describes.
#include <mpi.h>

#include <cassert>
#include <iostream>
#include <vector>

int main(int argc, char **argv)
{
    constexpr int count = 1000;
    std::vector<int> written, read_back(2 * count);
    MPI::Status status;

    MPI::Init(argc, argv);
    const int rank = MPI::COMM_WORLD.Get_rank();
    for (int round = 0; round < 2 * count; round++)
        written.push_back(3 * round + rank + 1);

    auto file = MPI::File::Open(MPI::COMM_WORLD, argv[1], MPI::MODE_CREATE | MPI::MODE_RDWR,
                                MPI::INFO_NULL);
    file.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    auto spaced = MPI::INT.Create_resized(0, 3 * sizeof(int));
    spaced.Commit();
    file.Set_view(rank * sizeof(int), MPI::INT, spaced, "native", MPI::INFO_NULL);
    spaced.Free();

    file.Iwrite_at(count, &written[count], count, MPI::INT).Wait(status);
    assert(status.Get_count(MPI::INT) == count);
    file.Write_all(written.data(), count, MPI::INT);
    assert(file.Get_position() == count);

    try {
        file.Read_at(-1, read_back.data(), count, MPI::INT);
#if defined(OPEN_MPI) && !OMPI_HAVE_CXX_EXCEPTION_SUPPORT
        throw MPI::Exception(MPI::mpi_errno); // where such a build's handler leaves the code
#endif
    } catch (MPI::Exception &error) {
        assert(error.Get_error_class() == MPI::ERR_ARG);
        std::cout << "caught " + std::string(error.Get_error_string()) + "\n";
    }

    // The exception must have left the handle usable.
    file.Read_at(0, read_back.data(), 2 * count, MPI::INT, status);
    assert(status.Get_count(MPI::INT) == 2 * count && read_back == written);
    file.Close();
    MPI::Finalize();
}
