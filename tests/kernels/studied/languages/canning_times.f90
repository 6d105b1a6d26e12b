! Computes how long each can of food must stay in steam before its centre has received a sterilizing dose of heat.
module retort
  implicit none
  integer, parameter :: dp = kind(1d0)
contains
  subroutine kernel(rings, radius, steam, minutes)
    integer, intent(in) :: rings
    real(dp), intent(in) :: radius(:), steam(:)
    real(dp), intent(out) :: minutes(:)
    real(dp), parameter :: dt = 2
    real(dp) :: celsius(0:rings), flow(rings), dose, fourier
    integer :: can, step
    do can = 1, size(radius)
      celsius = 60
      celsius(rings) = steam(can)
      fourier = 1.6d-7 * dt * (rings / radius(can))**2
      dose = 0
      step = 0
      do while (dose < 6 .and. step < 10000)
        call conduct()
        if (celsius(0) > 90) dose = dose + dt / 60 * 10**((celsius(0) - 121.1_dp) / 10)
        step = step + 1
      end do
      minutes(can) = step * dt / 60
    end do
  contains
    subroutine conduct()
      integer :: r
      do r = 1, rings
        flow(r) = fourier * (r - 0.5_dp) * (celsius(r) - celsius(r - 1))
      end do
      celsius(0) = celsius(0) + 8 * flow(1)
      do r = 1, rings - 1
        celsius(r) = celsius(r) + (flow(r + 1) - flow(r)) / r
      end do
    end subroutine
  end subroutine
end module

program main
  use iso_fortran_env, only: int64, error_unit
  use retort
  implicit none
  real(dp), allocatable :: radius(:), steam(:), minutes(:)
  integer(int64) :: start, finish, rate, h
  integer :: n, i
  n = 900 + command_argument_count()
  radius = [(0.025_dp + mod(37 * i, 1009) * 2d-5, i = 1, n)]
  steam = [(116 + mod(53 * i, 997) * 0.01_dp, i = 1, n)]
  allocate (minutes(n))
  call system_clock(start, rate)
  !dir$ noinline
  call kernel(20, radius, steam, minutes)
  call system_clock(finish)
  h = 0
  do i = 1, n
    h = ieor(ishftc(h, 7), transfer(minutes(i), h))
  end do
  print '(z16.16)', h
  write (error_unit, '(a,f10.6)') 'seconds ', real(finish - start, kind(1d0)) / rate
end program
