! Passes each tariff schedule through an input-output table until the prices of all sectors settle.
module economy
  use iso_fortran_env, only: dp => real64
  implicit none
contains
  subroutine kernel(inputs, tariff, basket, inflation)
    real(dp), intent(in) :: inputs(:, :), tariff(:, :), basket(:)
    real(dp), intent(out) :: inflation(:)
    real(dp), allocatable :: added(:), price(:), paid(:), next(:)
    real(dp) :: change
    integer :: m, scenario, round, j
    m = size(basket)
    allocate (price(m), paid(m), next(m))
    added = 1 - sum(inputs, dim=1)
    do scenario = 1, size(inflation)
      price = 1
      do round = 1, 200
        paid = price * (1 + tariff(:, scenario))
        do j = 1, m
          next(j) = added(j) + dot_product(inputs(:, j), paid)
        end do
        change = maxval(abs(next - price))
        price = next
        if (change < 1e-8_dp) exit
      end do
      inflation(scenario) = dot_product(basket, price) - 1
    end do
  end subroutine
end module

program main
  use iso_fortran_env, only: int64, error_unit
  use economy
  implicit none
  real(dp), allocatable :: inputs(:, :), tariff(:, :), basket(:), inflation(:)
  integer :: n, m, i
  integer(int64) :: start, finish, rate
  n = 1200 + command_argument_count(); m = 24 + command_argument_count()
  inputs = reshape([(mod(i * 61, 97) / (97.0_dp * m), i = 1, m * m)], [m, m])
  tariff = reshape([(mod(i * 43, 1009) * 1e-4_dp, i = 1, m * n)], [m, n])
  basket = [(2.0_dp * i / (m * (m + 1)), i = 1, m)]
  allocate (inflation(n))
  call system_clock(start, rate)
  !dir$ noinline
  call kernel(inputs, tariff, basket, inflation)
  call system_clock(finish)
  print '(z16.16)', inflation
  write (error_unit, '(f10.6)') real(finish - start, dp) / rate
end program
