! Computes the lengthwise stiffness of many carbon fibre layups by rotating and summing the stiffness of their plies.
module laminates
  implicit none
  integer, parameter :: dp = kind(1d0)
  real(dp), parameter :: ply(3, 3) = reshape([140d0, 3d0, 0d0, 3d0, 10d0, 0d0, 0d0, 0d0, 5d0], [3, 3])
contains
  subroutine strain_rotation(angle, t)
    real(dp), intent(in) :: angle
    real(dp), intent(out) :: t(3, 3)
    real(dp) :: c, s
    c = cos(angle)
    s = sin(angle)
    t(1, :) = [c * c, s * s, c * s]
    t(2, :) = [s * s, c * c, -c * s]
    t(3, :) = [-2 * c * s, 2 * c * s, c * c - s * s]
  end subroutine

  subroutine kernel(plies, layups, angle, modulus)
    integer, intent(in) :: plies, layups
    real(dp), intent(in) :: angle(plies, layups)
    real(dp), intent(out) :: modulus(layups)
    real(dp) :: a(3, 3), t(3, 3), stress(3, 3)
    integer :: l, p, k
    do l = 1, layups
      a = 0
      do p = 1, plies
        call strain_rotation(angle(p, l), t)
        stress = matmul(ply, t)
        a = a + matmul(transpose(t), stress)
      end do
      do k = 3, 2, -1
        do p = 1, k - 1
          a(1:k - 1, p) = a(1:k - 1, p) - a(1:k - 1, k) * a(k, p) / a(k, k)
        end do
      end do
      modulus(l) = a(1, 1) / plies
    end do
  end subroutine
end module

program main
  use iso_fortran_env, only: int64, error_unit
  use laminates
  implicit none
  real(dp), allocatable :: angle(:, :), modulus(:)
  integer(int64) :: start, finish, rate, h
  integer :: n, i
  n = 70000 + command_argument_count()
  angle = reshape([(mod(37 * i, 1009) * 3.14159_dp / 1009, i = 1, 16 * n)], [16, n])
  allocate (modulus(n))
  call system_clock(start, rate)
  !dir$ noinline
  call kernel(16, n, angle, modulus)
  call system_clock(finish)
  h = 0
  do i = 1, n
    h = ieor(ishftc(h, 7), transfer(modulus(i), h))
  end do
  print '(z16.16)', h
  write (error_unit, '(a,f10.6)') 'seconds ', real(finish - start, kind(1d0)) / rate
end program
