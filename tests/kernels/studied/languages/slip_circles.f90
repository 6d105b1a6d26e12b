! Computes the safety factor of an embankment on many trial slip circles through its toe by Bishop's method of slices.
module embankment
  implicit none
  integer, parameter :: dp = kind(1d0), slices = 40
  type circle
    real(dp) :: x, y
  end type
contains
  pure real(dp) function ground(x)
    real(dp), intent(in) :: x
    ground = max(0.0_dp, min(10.0_dp, 0.6_dp * x))
  end function

  subroutine kernel(trial, cohesion, friction, safety)
    type(circle), intent(in) :: trial(:)
    real(dp), intent(in) :: cohesion, friction
    real(dp), intent(out) :: safety(:)
    real(dp), dimension(slices) :: weight, sine, cosine
    real(dp) :: radius, width, x, driving, factor, last
    integer :: c, s, pass
    do c = 1, size(trial)
      radius = hypot(trial(c)%x, trial(c)%y)
      width = (trial(c)%x + sqrt(radius**2 - (trial(c)%y - 10)**2)) / slices
      do s = 1, slices
        x = (s - 0.5_dp) * width
        sine(s) = (x - trial(c)%x) / radius
        cosine(s) = sqrt(1 - sine(s)**2)
        weight(s) = 19 * width * max(0.0_dp, ground(x) - trial(c)%y + radius * cosine(s))
      end do
      driving = dot_product(weight, sine)
      factor = 1
      do pass = 1, 30
        last = factor
        factor = sum((cohesion * width + weight * friction) / (cosine + sine * friction / last)) / driving
        if (abs(factor - last) < 1d-6) exit
      end do
      safety(c) = factor
    end do
  end subroutine
end module

program main
  use iso_fortran_env, only: int64, error_unit
  use embankment
  implicit none
  type(circle), allocatable :: trial(:)
  real(dp), allocatable :: safety(:)
  integer(int64) :: start, finish, rate, h
  integer :: n, i
  n = 60000 + command_argument_count()
  trial = [(circle(2 + mod(37 * i, 101) / 12.0_dp, 16 + mod(53 * i, 211) / 20.0_dp), i = 1, n)]
  allocate (safety(n))
  call system_clock(start, rate)
  !dir$ noinline
  call kernel(trial, 12.0_dp, 0.5_dp, safety)
  call system_clock(finish)
  h = 0
  do i = 1, n
    h = ieor(ishftc(h, 7), transfer(safety(i), h))
  end do
  print '(z16.16)', h
  write (error_unit, '(a,f10.6)') 'seconds ', real(finish - start, kind(1d0)) / rate
end program
