! The thrust of a wind turbine at many operating points: blade element momentum, iterated at each station.
module rotor
  implicit none
  integer, parameter :: dp = kind(1d0)
  type station
    real(dp) :: radius, solidity, twist
  end type
contains
  subroutine kernel(blade, tip_ratio, thrust)
    type(station), intent(in) :: blade(:)
    real(dp), intent(in) :: tip_ratio(:)
    real(dp), intent(out) :: thrust(:)
    real(dp) :: load(size(blade)), a, next, slope, lift
    integer :: p, s, pass
    do p = 1, size(tip_ratio)
      do s = 1, size(blade)
        a = 0.2_dp
        do pass = 1, 50
          slope = (1 - a) / (tip_ratio(p) * blade(s)%radius)
          lift = min(1.3_dp, 6 * (atan(slope) - blade(s)%twist))
          next = blade(s)%solidity * lift * sqrt(1 + slope**2) / (4 * slope**2)
          next = min(0.45_dp, next / (1 + abs(next)))
          if (abs(next - a) < 1d-6) exit
          a = 0.5_dp * (a + next)
        end do
        load(s) = 8 * a * (1 - a) * blade(s)%radius
      end do
      thrust(p) = sum(load) / size(blade)
    end do
  end subroutine
end module

program main
  use iso_fortran_env, only: int64, error_unit
  use rotor
  implicit none
  type(station), allocatable :: blade(:)
  real(dp), allocatable :: tip_ratio(:), thrust(:)
  integer(int64) :: start, finish, rate, h
  integer :: n, i
  n = 1100 + command_argument_count()
  blade = [(station(0.2_dp + 0.027_dp * i, 0.3_dp / (i + 3), 0.5_dp / (i + 2)), i = 1, 30)]
  tip_ratio = [(4 + 6 * real(mod(37 * i, 1009), dp) / 1009, i = 1, n)]
  allocate (thrust(n))
  call system_clock(start, rate)
  !dir$ noinline
  call kernel(blade, tip_ratio, thrust)
  call system_clock(finish)
  h = 0
  do i = 1, n
    h = ieor(ishftc(h, 7), transfer(thrust(i), h))
  end do
  print '(z16.16)', h
  write (error_unit, '(a,f10.6)') 'seconds ', real(finish - start, kind(1d0)) / rate
end program
