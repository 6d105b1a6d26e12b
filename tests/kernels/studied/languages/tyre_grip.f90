! Computes the side force of a tyre at many loads and slips by following each bristle through the contact patch.
module tyres
  implicit none
  integer, parameter :: dp = kind(1d0)
  type tyre_t
    real(dp) :: stiffness, sticking, sliding
    real(dp), allocatable :: profile(:), pressure(:), stress(:)
  end type
contains
  subroutine kernel(tyre, load, slip, force)
    type(tyre_t), intent(inout) :: tyre
    real(dp), intent(in) :: load(:), slip(:)
    real(dp), intent(out) :: force(:)
    real(dp) :: length, dx, bend
    integer :: c, k
    do c = 1, size(load)
      length = 0.0025_dp * sqrt(load(c))
      dx = length / size(tyre%profile)
      tyre%pressure(:) = load(c) / length * tyre%profile
      bend = 0
      do k = 1, size(tyre%profile)
        bend = bend + slip(c) * dx
        if (tyre%stiffness * abs(bend) > tyre%sticking * tyre%pressure(k)) then
          bend = sign(tyre%sliding * tyre%pressure(k) / (tyre%stiffness * (1 + abs(slip(c)))), bend)
        end if
        tyre%stress(k) = tyre%stiffness * bend
      end do
      force(c) = dx * sum(tyre%stress)
    end do
  end subroutine
end module

program main
  use iso_fortran_env, only: int64, error_unit
  use tyres
  implicit none
  type(tyre_t) :: tyre
  real(dp), allocatable :: load(:), slip(:), force(:)
  integer(int64) :: start, finish, rate, h
  integer :: n, i
  n = 100000 + command_argument_count()
  tyre%stiffness = 4d6; tyre%sticking = 1.1_dp; tyre%sliding = 0.9_dp
  tyre%profile = [(1.25_dp * (1 - ((i - 60.5_dp) / 60)**4), i = 1, 120)]
  load = [(2000 + 4 * real(mod(29 * i, 1013), dp), i = 1, n)]
  slip = [(0.4_dp * real(mod(71 * i, 991), dp) / 991 - 0.2_dp, i = 1, n)]
  allocate (tyre%pressure(120), tyre%stress(120), force(n))
  call system_clock(start, rate)
  !dir$ noinline
  call kernel(tyre, load, slip, force)
  call system_clock(finish)
  h = 0
  do i = 1, n
    h = ieor(ishftc(h, 7), transfer(force(i), h))
  end do
  print '(z16.16)', h
  write (error_unit, '(a,f10.6)') 'seconds ', real(finish - start, dp) / rate
end program
