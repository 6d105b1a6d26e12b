! Computes the work of one engine cycle for many spark timings and fuel charges by stepping the cylinder pressure.
module engine
  implicit none
  integer, parameter :: dp = kind(1d0)
contains
  subroutine kernel(steps, spark, fuel, work)
    integer, intent(in) :: steps
    real(dp), intent(in) :: spark(:), fuel(:)
    real(dp), intent(out) :: work(:)
    real(dp), allocatable :: crank(:), volume(:), pressure(:), burnt(:)
    real(dp) :: kelvin, ratio, heat
    integer :: c, k
    allocate (crank(0:steps), volume(0:steps), pressure(0:steps), burnt(0:steps))
    crank(:) = [(-180 + 360.0_dp * k / steps, k = 0, steps)]
    volume(:) = 5d-5 + 2.5d-4 * (1 - cos(crank * 0.0174533_dp))
    do c = 1, size(spark)
      where (crank > spark(c))
        burnt = 1 - exp(-5 * min(2.0_dp, (crank - spark(c)) / 55)**3)
      elsewhere
        burnt = 0
      end where
      pressure(0) = 1d5
      do k = 1, steps
        kelvin = pressure(k - 1) * volume(k - 1) / 0.18_dp
        ratio = 1.4_dp - 6d-5 * kelvin
        heat = fuel(c) * (burnt(k) - burnt(k - 1)) - 0.2_dp * (kelvin - 400) / steps
        pressure(k) = pressure(k - 1) + ((ratio - 1) * heat - ratio * pressure(k - 1) * (volume(k) - volume(k - 1))) / volume(k)
      end do
      work(c) = 0.5_dp * sum((pressure(1:) + pressure(:steps - 1)) * (volume(1:) - volume(:steps - 1)))
    end do
  end subroutine
end module

program main
  use iso_fortran_env, only: int64, error_unit
  use engine
  implicit none
  real(dp), allocatable :: spark(:), fuel(:), work(:)
  integer(int64) :: start, finish, rate, h
  integer :: n, i
  n = 4000 + command_argument_count()
  spark = [(-35 + mod(37 * i, 1009) / 30.0_dp, i = 1, n)]
  fuel = [(400 + mod(53 * i, 997) * 1.0_dp, i = 1, n)]
  allocate (work(n))
  call system_clock(start, rate)
  !dir$ noinline
  call kernel(360, spark, fuel, work)
  call system_clock(finish)
  h = 0
  do i = 1, n
    h = ieor(ishftc(h, 7), transfer(work(i), h))
  end do
  print '(z16.16)', h
  write (error_unit, '(a,f10.6)') 'seconds ', real(finish - start, kind(1d0)) / rate
end program
