! Projects an age-structured fish stock under many harvest rules and reports the mean catch of each.
module fishery
  implicit none
  integer, parameter :: dp = kind(1d0)
contains
  elemental function survival(mortality) result(s)
    real(dp), intent(in) :: mortality
    real(dp) :: s
    s = 1 / (1 + mortality * (1 + mortality * (0.5_dp + mortality / 6)))
  end function

  subroutine kernel(rules, ages, years, effort, weight, caught, luck, yield)
    integer, intent(in) :: rules, ages, years
    real(dp), intent(in) :: effort(rules), weight(ages), caught(ages), luck(years)
    real(dp), intent(out) :: yield(rules)
    real(dp) :: fish(ages), fishing(ages), left(ages), spawners, total
    integer :: r, y, a
    do r = 1, rules
      fish = 100
      total = 0
      do y = 1, years
        spawners = dot_product(fish(4:), weight(4:))
        fishing = effort(r) * min(1.0_dp, spawners / 2000) * caught
        left = fish * survival(fishing + 0.2_dp)
        total = total + sum(weight * (fish - left) * fishing / (fishing + 0.2_dp))
        fish(ages) = left(ages) + left(ages - 1)
        do a = 2, ages - 1
          fish(a) = left(a - 1)
        end do
        fish(1) = luck(y) * 900 * spawners / (500 + spawners)
      end do
      yield(r) = total / years
    end do
  end subroutine
end module

program main
  use iso_fortran_env, only: int64, error_unit
  use fishery
  implicit none
  real(dp), allocatable :: effort(:), weight(:), caught(:), luck(:), yield(:)
  integer(int64) :: start, finish, rate, h
  integer :: n, i
  n = 9000 + command_argument_count()
  effort = [(0.05_dp + 0.8_dp * i / n, i = 1, n)]
  weight = [(6 * (1 - exp(-0.2_dp * i))**3, i = 1, 20)]
  caught = [(1 / (1 + exp(4.0_dp - i)), i = 1, 20)]
  luck = [(0.5_dp + real(mod(37 * i, 101), dp) / 101, i = 1, 80)]
  allocate (yield(n))
  call system_clock(start, rate)
  !dir$ noinline
  call kernel(n, size(weight), size(luck), effort, weight, caught, luck, yield)
  call system_clock(finish)
  h = 0
  do i = 1, n
    h = ieor(ishftc(h, 7), transfer(yield(i), h))
  end do
  print '(z16.16)', h
  write (error_unit, '(a,f10.6)') 'seconds ', real(finish - start, dp) / rate
end program
