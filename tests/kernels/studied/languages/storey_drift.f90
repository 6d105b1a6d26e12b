! Shakes many shear buildings with one earthquake record and finds the largest drift between storeys in each.
module buildings
  implicit none
  integer, parameter :: dp = kind(1d0)
contains
  subroutine kernel(stiffness, ground, dt, peak)
    real(dp), intent(in) :: stiffness(:, :), ground(:), dt
    real(dp), intent(out) :: peak(:)
    real(dp) :: u(0:size(stiffness, 1)), v(size(stiffness, 1)), drift(size(stiffness, 1)), shear(size(stiffness, 1) + 1)
    integer :: b, t, m
    m = size(stiffness, 1)
    do b = 1, size(peak)
      u = 0
      v = 0
      shear(m + 1) = 0
      peak(b) = 0
      do t = 1, size(ground)
        drift = u(1:m) - u(0:m - 1)
        shear(1:m) = stiffness(:, b) * drift / (1 + 20 * abs(drift))
        v = v + dt * (shear(2:m + 1) - shear(1:m) - 0.3_dp * v - ground(t))
        u(1:m) = u(1:m) + dt * v
        peak(b) = max(peak(b), maxval(abs(drift)))
      end do
    end do
  end subroutine
end module

program main
  use iso_fortran_env, only: int64, error_unit
  use buildings
  implicit none
  real(dp), allocatable :: stiffness(:, :), ground(:), peak(:)
  integer(int64) :: start, finish, rate, h
  integer :: n, i
  n = 1500 + command_argument_count()
  stiffness = reshape([(900 + real(mod(53 * i, 907), dp), i = 1, 12 * n)], [12, n])
  ground = [(2 * sin(0.05_dp * i) * sin(0.0031_dp * i) + cos(0.17_dp * i), i = 1, 1000)]
  allocate (peak(n))
  call system_clock(start, rate)
  !dir$ noinline
  call kernel(stiffness, ground, 0.01_dp, peak)
  call system_clock(finish)
  h = 0
  do i = 1, n
    h = ieor(ishftc(h, 7), transfer(peak(i), h))
  end do
  print '(z16.16)', h
  write (error_unit, '(a,f10.6)') 'seconds ', real(finish - start, dp) / rate
end program
