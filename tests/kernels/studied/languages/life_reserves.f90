! Reserves of life policies: a projection of survivors, then Thiele's recursion back from the end of each term.
subroutine kernel(n, ages, qx, age, term, benefit, interest, reserve)
  implicit none
  integer, intent(in) :: n, ages, age(n), term(n)
  real(8), intent(in) :: qx(ages), benefit(n), interest
  real(8), intent(out) :: reserve(n)
  real(8) :: alive(0:480), q(480), v, discount, annuity, cover, premium, held
  integer :: p, m, months
  v = 1 / (1 + interest / 12)
  do p = 1, n
    months = 12 * term(p)
    alive(0) = 1
    discount = 1; annuity = 0; cover = 0
    do m = 1, months
      q(m) = qx(age(p) + (m - 1) / 12) / 12
      alive(m) = alive(m - 1) * (1 - q(m))
      annuity = annuity + discount * alive(m - 1)
      discount = discount * v
      cover = cover + discount * alive(m - 1) * q(m)
    end do
    premium = benefit(p) * cover / annuity
    held = 0
    reserve(p) = 0
    do m = months, 1, -1
      held = v * (q(m) * benefit(p) + (1 - q(m)) * held) - premium
      reserve(p) = max(reserve(p), held * alive(m - 1))
    end do
  end do
end subroutine

program main
  use iso_fortran_env, only: int64, error_unit
  implicit none
  integer, allocatable :: age(:), term(:)
  real(8), allocatable :: qx(:), benefit(:), reserve(:)
  integer(int64) :: start, finish, rate, h
  integer :: n, i
  n = 9000 + command_argument_count()
  qx = [(3d-4 + 3d-5 * 1.09d0**i, i = 1, 100)]
  age = [(20 + mod(17 * i, 41), i = 1, n)]
  term = [(10 + mod(23 * i, 31), i = 1, n)]
  benefit = [(1d3 * (50 + mod(7 * i, 450)), i = 1, n)]
  allocate (reserve(n))
  call system_clock(start, rate)
  !dir$ noinline
  call kernel(n, 100, qx, age, term, benefit, 0.03d0, reserve)
  call system_clock(finish)
  h = 0
  do i = 1, n
    h = ieor(ishftc(h, 7), transfer(reserve(i), h))
  end do
  print '(z16.16)', h
  write (error_unit, '(a,f10.6)') 'seconds ', real(finish - start, kind(1d0)) / rate
end program
