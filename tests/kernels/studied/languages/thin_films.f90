! The reflectance of a stack of optical coatings at each wavelength, by complex characteristic matrices.
module coatings
  implicit none
  integer, parameter :: dp = kind(1d0)
  complex(dp), parameter :: j = (0, 1)
contains
  pure function layer(refraction, phase) result(m)
    real(dp), intent(in) :: refraction, phase
    complex(dp) :: m(2, 2)
    m(1, 1) = cos(phase)
    m(2, 1) = j * refraction * sin(phase)
    m(1, 2) = j * sin(phase) / refraction
    m(2, 2) = m(1, 1)
  end function

  subroutine kernel(refraction, thickness, wavelength, reflectance)
    real(dp), intent(in) :: refraction(:), thickness(:), wavelength(:)
    real(dp), intent(out) :: reflectance(:)
    real(dp) :: dispersed(size(refraction))
    complex(dp) :: field(2), m(2, 2)
    integer :: w, k
    do w = 1, size(wavelength)
      dispersed = refraction * (1 + 4000 / wavelength(w)**2)
      field = [(1.0_dp, 0.0_dp), (1.52_dp, -0.01_dp)]
      do k = size(refraction), 1, -1
        m = layer(dispersed(k), 6.283185307179586_dp * dispersed(k) * thickness(k) / wavelength(w))
        field = m(:, 1) * field(1) + m(:, 2) * field(2)
      end do
      reflectance(w) = abs((field(1) - field(2)) / (field(1) + field(2)))**2
    end do
  end subroutine
end module

program main
  use iso_fortran_env, only: int64, error_unit
  use coatings
  implicit none
  real(dp), allocatable :: refraction(:), thickness(:), wavelength(:), reflectance(:)
  integer(int64) :: start, finish, rate, h
  integer :: n, i
  n = 14000 + command_argument_count()
  refraction = [(merge(2.3_dp, 1.38_dp, mod(i, 2) == 1), i = 1, 41)]
  thickness = [((120 + mod(13 * i, 40)) / refraction(i), i = 1, 41)]
  wavelength = [(380 + 400 * real(i, dp) / n, i = 1, n)]
  allocate (reflectance(n))
  call system_clock(start, rate)
  !dir$ noinline
  call kernel(refraction, thickness, wavelength, reflectance)
  call system_clock(finish)
  h = 0
  do i = 1, n
    h = ieor(ishftc(h, 7), transfer(reflectance(i), h))
  end do
  print '(z16.16)', h
  write (error_unit, '(a,f10.6)') 'seconds ', real(finish - start, kind(1d0)) / rate
end program
