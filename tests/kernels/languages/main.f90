! Runs the kernels on several shapes, among them sections with gaps, for which the guards must fail.
! Standard error names each kernel as it starts.
program main
  use iso_fortran_env, only: error_unit
  use support
  use kernels
  implicit none
  call run(67, 19)
  call run(3, 1)
  call run(1, 40)
contains
  subroutine start(kernel)
    character(*), intent(in) :: kernel
    write (error_unit, '(a)') kernel
    flush (error_unit)
  end subroutine

  subroutine run(n, m)
    integer, intent(in) :: n, m
    real(dp), target :: a(n, m)
    real(dp) :: b(n, m), v(n), c(m), t(n, 3, m)
    real(dp), pointer :: p(:, :)
    real(dp), allocatable :: w(:)
    complex(dp) :: z(n)
    type(state) :: s
    call fill(n * m, a); call fill(m, c); call fill(3 * n * m, t)
    call start('explicit_shape')
    call explicit_shape(n, m, a); call report(n * m, a)
    call start('assumed_shape')
    call assumed_shape(a, b); call report(n * m, b)
    call start('assumed_shape')
    call assumed_shape(a(:, m:1:-2), b(:, 1:m:2), c(1:(m + 1) / 2)); call report(n * m, b)
    call start('assumed_shape')
    call assumed_shape(a(1:n:2, :), b(n:1:-2, :), c(m:1:-1)); call report(n * m, b)
    s = state(n, m, a, c, a(:, 1))
    call start('components')
    call components(s); call report(n * m, s%q); call report(n, s%total); call report(m, s%speed)
    call start('temporaries')
    call temporaries(n, m, a, v); call report(n, v)
    z = cmplx(v, a(:, 1), dp) / 4
    call start('response')
    call response(n, m, c, z, v); call report(n, v); call report(n, aimag(z))
    p => a
    call start('pointers')
    call pointers(p); call report(n * m, a)
    p => a(n:1:-2, :)
    call start('pointers')
    call pointers(p); call report(n * m, a)
    call start('newton')
    call newton(n, a(:, 1), v); call report(n, v)
    call start('rows_of_a_matrix')
    call rows_of_a_matrix(n, m, a, v); call report(n, v)
    call start('concurrent')
    call concurrent(n, m, a); call report(n * m, a)
    call start('three_dimensions')
    call three_dimensions(t); call report(size(t), t)
    call start('three_dimensions')
    call three_dimensions(t(:(n + 1) / 2, ::2, :)); call report(size(t), t)
    call start('reallocation')
    call reallocation(n, m, a, w); call report(n * m, a); call report(m, w)
    call start('reallocation')
    call reallocation(n, m, a, w); call report(n * m, a); call report(m, w)
    call start('reallocation')
    call reallocation(m, n, a, w); call report(n * m, a); call report(n, w)
  end subroutine
end program
