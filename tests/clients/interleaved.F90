! Each kind of call, on the file that interleaved.py describes. A macro picks the binding.
#ifdef USE_MPI_F08
#define HANDLE(kind) type(kind)
#define STATUS_TYPE type(MPI_Status)
#else
#define HANDLE(kind) integer
#define STATUS_TYPE integer, dimension(MPI_STATUS_SIZE)
#endif

program interleaved
#if defined(USE_MPI_F08)
    use mpi_f08
#elif defined(USE_MPI)
    use mpi
#endif
    implicit none
#ifdef MPIF_H
    include 'mpif.h'
#endif
    integer, parameter :: n = 1000
    integer(MPI_OFFSET_KIND), parameter :: part = n, start = 0
    HANDLE(MPI_File) :: file
    HANDLE(MPI_Request) :: request
    STATUS_TYPE :: status
    character(len=4096) :: path
    integer, asynchronous :: written(n), read_back(n)
    integer :: rank, err

    call MPI_Init(err)
    call MPI_Comm_rank(MPI_COMM_WORLD, rank, err)
    call get_command_argument(1, path)
    call MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, &
                       file, err)
    call expect(err == MPI_SUCCESS, 'open')
    call use_own_view
    call provoke_error
    call use_shared_view
    call MPI_File_close(file, err)
    call expect(err == MPI_SUCCESS, 'close')
    call MPI_Finalize(err)

contains

    subroutine expect(condition, what)
        logical, intent(in) :: condition
        character(len=*), intent(in) :: what

        if (.not. condition) error stop 'wrong result from '//what
    end subroutine

    subroutine expect_moved(what)
        character(len=*), intent(in) :: what
        integer :: moved

        call expect(err == MPI_SUCCESS, what)
        call MPI_Get_count(status, MPI_INTEGER, moved, err)
        call expect(moved == n, 'the status of '//what)
    end subroutine

    subroutine expect_read(values, what)
        integer, intent(in) :: values(n)
        character(len=*), intent(in) :: what

        call expect_moved(what)
        call expect(all(read_back == values), 'the data of '//what)
    end subroutine

    ! Shows `width` integers of each round, starting with integer number `first` of the file.
    subroutine set_view(first, width)
        integer, intent(in) :: first, width
        HANDLE(MPI_Datatype) :: visible, round

        call MPI_Type_contiguous(width, MPI_INTEGER, visible, err)
        call MPI_Type_create_resized(visible, 0_MPI_ADDRESS_KIND, 12_MPI_ADDRESS_KIND, round, err)
        call MPI_Type_commit(round, err)
        call MPI_File_set_view(file, 4_MPI_OFFSET_KIND*first, MPI_INTEGER, round, 'native', &
                               MPI_INFO_NULL, err)
        call expect(err == MPI_SUCCESS, 'set_view')
        call MPI_Type_free(round, err)
        call MPI_Type_free(visible, err)
    end subroutine

    function own_part(number) result(values)
        integer, intent(in) :: number
        integer :: values(n), i

        values = [(3*i + rank + 1, i=number*n, number*n + n - 1)]
    end function

    function shared_part(number) result(values)
        integer, intent(in) :: number
        integer :: values(n), i

        values = [(12*n + 3*(i/2) + mod(i, 2) + 1, i=number*n, number*n + n - 1)]
    end function

    subroutine use_own_view
        integer(MPI_OFFSET_KIND) :: position

        call set_view(rank, 1)
        written = own_part(3)
        call MPI_File_write_at(file, 3*part, written, n, MPI_INTEGER, status, err)
        call expect_moved('write_at')
        written = own_part(0)
        call MPI_File_write(file, written, n, MPI_INTEGER, MPI_STATUS_IGNORE, err)
        call expect(err == MPI_SUCCESS, 'write')
        written = own_part(1)
        call MPI_File_write_all(file, written, n, MPI_INTEGER, status, err)
        call expect_moved('write_all')
        written = own_part(2)
        call MPI_File_iwrite(file, written, n, MPI_INTEGER, request, err)
        call MPI_Wait(request, status, err)
        call expect_moved('iwrite')
        call MPI_File_get_position(file, position, err)
        call expect(position == 3*part, 'get_position')

        call MPI_File_read(file, read_back, n, MPI_INTEGER, status, err)
        call expect_read(own_part(3), 'read')
        call MPI_File_read_at(file, part, read_back, n, MPI_INTEGER, status, err)
        call expect_read(own_part(1), 'read_at')
        call MPI_File_iread_at(file, 2*part, read_back, n, MPI_INTEGER, request, err)
        call MPI_Wait(request, status, err)
        call expect_read(own_part(2), 'iread_at')
        call MPI_File_seek(file, start, MPI_SEEK_SET, err)
        call MPI_File_read_all(file, read_back, n, MPI_INTEGER, status, err)
        call expect_read(own_part(0), 'read_all')
    end subroutine

    subroutine provoke_error
        character(len=MPI_MAX_ERROR_STRING) :: message
        integer :: code, error_class, length

        call MPI_File_write_at(file, -part, written, n, MPI_INTEGER, status, code)
        call MPI_Error_class(code, error_class, err)
        call expect(error_class == MPI_ERR_ARG, 'a negative offset')
        call MPI_Error_string(code, message, length, err)
        print '(2a)', 'caught ', message(1:length)
    end subroutine

    subroutine use_shared_view
        integer(MPI_OFFSET_KIND) :: position
        integer :: turn

        call set_view(12*n, 2)
        written = shared_part(rank)
        call MPI_File_write_ordered(file, written, n, MPI_INTEGER, status, err)
        call expect_moved('write_ordered')
        written = shared_part(2 + rank)
        do turn = 0, 1
            call MPI_Barrier(MPI_COMM_WORLD, err)
            if (turn /= rank) cycle
            call MPI_File_write_shared(file, written, n, MPI_INTEGER, status, err)
            call expect_moved('write_shared')
        end do
        call MPI_Barrier(MPI_COMM_WORLD, err)
        call MPI_File_get_position_shared(file, position, err)
        call expect(position == 4*part, 'get_position_shared')

        call MPI_Barrier(MPI_COMM_WORLD, err)
        call MPI_File_seek_shared(file, start, MPI_SEEK_SET, err)
        call MPI_File_read_ordered(file, read_back, n, MPI_INTEGER, status, err)
        call expect_read(shared_part(rank), 'read_ordered')
        call MPI_File_read_ordered_begin(file, read_back, n, MPI_INTEGER, err)
        call MPI_File_read_ordered_end(file, read_back, status, err)
        call expect_read(shared_part(2 + rank), 'read_ordered_end')
    end subroutine
end program
