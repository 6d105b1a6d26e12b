! Grows yeast in fed batches, and records the ethanol and the peak heat release of each batch.
module cultures
  use iso_fortran_env, only: dp => real64
  implicit none
  type :: batch
    real(dp) :: top_rate, inoculum, sugar
    real(dp) :: ethanol = 0, peak_heat = 0
  contains
    procedure :: growth
  end type
contains
  pure real(dp) function growth(self, sugar, ethanol)
    class(batch), intent(in) :: self
    real(dp), intent(in) :: sugar, ethanol
    growth = self%top_rate * sugar / (1.7_dp + sugar + sugar**2 / 200) * sqrt(max(0.0_dp, 1 - ethanol / 95))
  end function

  subroutine kernel(batches, feed, dt)
    type(batch), intent(inout) :: batches(:)
    real(dp), intent(in) :: feed(:), dt
    real(dp) :: cells, sugar, ethanol, grown, heat(size(feed))
    integer :: i, t
    do i = 1, size(batches)
      associate (b => batches(i))
        cells = b%inoculum
        sugar = b%sugar
        ethanol = 0
        do t = 1, size(feed)
          grown = min(dt * b%growth(sugar, ethanol) * cells, 0.1_dp * sugar)
          cells = cells + grown - dt * feed(t) * cells
          sugar = max(1e-6_dp, sugar - 10 * grown + dt * feed(t) * (300 - sugar))
          ethanol = ethanol + 4.6_dp * grown - dt * feed(t) * ethanol
          heat(t) = 5.5_dp * grown / dt
        end do
        b%ethanol = ethanol
        b%peak_heat = maxval(heat)
      end associate
    end do
  end subroutine
end module

program main
  use iso_fortran_env, only: int64, error_unit
  use cultures
  implicit none
  type(batch), allocatable :: batches(:)
  real(dp), allocatable :: feed(:)
  integer :: n, i
  integer(int64) :: start, finish, rate
  n = 1800 + command_argument_count()
  batches = [(batch(0.3_dp + mod(i * 7, 53) * 0.003_dp, 0.5_dp + mod(i, 17) * 0.05_dp, 80.0_dp + mod(i * 13, 61)), i = 1, n)]
  feed = [(merge(0.01_dp, 0.0_dp, i > 150 .and. i < 350), i = 1, 480 + command_argument_count())]
  call system_clock(start, rate)
  !dir$ noinline
  call kernel(batches, feed, 0.05_dp)
  call system_clock(finish)
  print '(z16.16)', batches%ethanol, batches%peak_heat
  write (error_unit, '(f10.6)') real(finish - start, dp) / rate
end program
