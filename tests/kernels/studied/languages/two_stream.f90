! Adds the layers of each atmospheric column, with work arrays that belong to the module.
module util
  use iso_fortran_env, only: int64, real64, error_unit
  implicit none
  integer, parameter :: dp = real64
  integer(int64) :: seed = 12345
contains
  subroutine fill(n, x, lo, hi)
    integer, intent(in) :: n
    real(dp), intent(out) :: x(n)
    real(dp), intent(in) :: lo, hi
    integer :: i
    do i = 1, n
      seed = mod(seed * 48271_int64, 2147483647_int64)
      x(i) = lo + (hi - lo) * (real(seed, dp) / 2147483647.0_dp)
    end do
  end subroutine
  function now() result(t)
    real(dp) :: t
    integer(int64) :: c, r
    call system_clock(c, r)
    t = real(c, dp) / real(r, dp)
  end function
  subroutine report(n, x, seconds)
    integer, intent(in) :: n
    real(dp), intent(in) :: x(n), seconds
    integer(int64) :: h
    integer :: i
    h = 0
    do i = 1, n
      h = ieor(ishftc(h, 7), transfer(x(i), h))
    end do
    print '(z16.16)', h
    write (error_unit, '(a,f10.6)') 'seconds ', seconds
  end subroutine
end module

module two_stream
  use util, only: dp
  implicit none
  real(dp), allocatable :: reflect(:), transmit(:), below(:)
contains
  subroutine kernel(tau, albedo, heating)
    real(dp), intent(in) :: tau(:, :), albedo(:)
    real(dp), intent(out) :: heating(:, :)
    real(dp) :: down, next
    integer :: i, k, nz
    nz = size(tau, 1)
    if (.not. allocated(below)) allocate (reflect(nz), transmit(nz), below(nz + 1))
    do i = 1, size(tau, 2)
      reflect = 0.4_dp * tau(:, i) / (1 + tau(:, i))
      transmit = 1 / (1 + tau(:, i) * (1 + 0.5_dp * tau(:, i)))
      below(nz + 1) = albedo(i)
      do k = nz, 1, -1
        below(k) = reflect(k) + transmit(k)**2 * below(k + 1) / (1 - reflect(k) * below(k + 1))
      end do
      down = 1361
      do k = 1, nz
        next = down * transmit(k) / (1 - reflect(k) * below(k + 1))
        heating(k, i) = down * (1 - below(k)) - next * (1 - below(k + 1))
        down = next
      end do
    end do
  end subroutine
end module

program main
  use util
  use two_stream
  implicit none
  integer :: n
  real(dp) :: t0
  real(dp), allocatable :: tau(:, :), albedo(:), heating(:, :)
  n = 40000 + command_argument_count()
  allocate (tau(72, n), albedo(n), heating(72, n))
  call fill(size(tau), tau, 0.0_dp, 0.1_dp)
  call fill(n, albedo, 0.1_dp, 0.8_dp)
  heating = 0
  t0 = now()
  !dir$ noinline
  call kernel(tau, albedo, heating)
  t0 = now() - t0
  call report(size(heating), heating, t0)
end program
