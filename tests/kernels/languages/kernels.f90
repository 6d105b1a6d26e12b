! Each procedure has an outer loop that only the reuse of temporaries keeps serial. Its line is marked `changes`.
module kernels
  use support, only: dp
  implicit none
  type :: state
    integer :: columns, levels
    real(dp), allocatable :: q(:, :), speed(:), total(:)
  end type
contains
  subroutine explicit_shape(n, m, a)
    integer, intent(in) :: n, m
    real(dp), intent(inout) :: a(n, m)
    real(dp) :: e(m)
    integer :: i, k
    do i = 1, n ! changes
      e(1) = a(i, 1)
      do k = 2, m
        e(k) = a(i, k) / (1 + e(k - 1)**2)
      end do
      do k = m - 1, 1, -1
        a(i, k) = e(k) + 0.5_dp * a(i, k + 1)
      end do
    end do
  end subroutine

  subroutine assumed_shape(a, b, weights)
    real(dp), intent(in) :: a(:, :)
    real(dp), intent(out) :: b(0:, :)
    real(dp), intent(in), optional :: weights(:)
    real(dp) :: work(size(a, 2)), s
    integer :: i, j
    do i = 1, size(a, 1) ! changes
      s = a(i, 1)
      do j = 1, size(a, 2)
        s = s + 0.9_dp * (a(i, j) - s)
        work(j) = s
      end do
      do j = size(a, 2), 1, -1
        s = s + 0.8_dp * (work(j) - s)
        b(i - 1, j) = s
      end do
    end do
    if (present(weights)) then
      do j = 1, size(weights)
        b(0, j) = b(0, j) * weights(j)
      end do
    end if
  end subroutine

  subroutine components(s)
    type(state), intent(inout) :: s
    real(dp) :: inflow
    integer :: i, k
    do i = 1, s%columns ! changes
      do k = 1, s%levels
        s%speed(k) = sqrt(s%q(i, k))
      end do
      inflow = 0
      do k = s%levels, 1, -1
        s%q(i, k) = (s%q(i, k) + inflow) / (1 + s%speed(k))
        inflow = s%q(i, k) * s%speed(k)
      end do
      s%total(i) = inflow
    end do
  end subroutine

  elemental function saturation(t) result(q)
    real(dp), intent(in) :: t
    real(dp) :: q
    q = 0.6_dp + t * (0.4_dp + t * 0.03_dp)
  end function

  subroutine temporaries(n, m, t, energy)
    integer, intent(in) :: n, m
    real(dp), intent(in) :: t(m, n)
    real(dp), intent(out) :: energy(n)
    real(dp) :: q(m)
    integer :: i
    do i = 1, n ! changes
      q = saturation(t(:, i))
      where (q > 0.8_dp) q = t(:, i) / (1 + t(:, i))
      energy(i) = lifted()
    end do
  contains
    real(dp) function lifted()
      integer :: k
      lifted = 0
      do k = 1, m
        lifted = q(k) / (1 + lifted)
      end do
    end function
  end subroutine

  subroutine concurrent(n, m, a)
    integer, intent(in) :: n, m
    real(dp), intent(inout) :: a(n, m)
    real(dp) :: s
    integer :: i, k
    do concurrent (i = 1:n) ! changes
      s = 0
      do k = 1, m
        s = max(0.1_dp, abs(a(i, k) - s)) / (1 + s)
        a(i, k) = sign(s, a(i, k) - 0.5_dp)
      end do
    end do
  end subroutine

  subroutine response(n, m, c, z, gain)
    integer, intent(in) :: n, m
    real(dp), intent(in) :: c(m)
    complex(dp), intent(inout) :: z(n)
    real(dp), intent(out) :: gain(n)
    complex(dp) :: acc
    integer :: i, k
    do i = 1, n ! changes
      acc = 0
      do k = 1, m
        acc = acc * conjg(z(i)) + c(k)
      end do
      z(i) = acc
      gain(i) = real(acc)**2 + aimag(acc)**2
    end do
  end subroutine

  subroutine pointers(a)
    real(dp), pointer, intent(in) :: a(:, :)
    real(dp) :: s
    integer :: i, k
    do i = lbound(a, 1), ubound(a, 1) ! changes
      s = 0
      do k = lbound(a, 2), ubound(a, 2)
        s = a(i, k) / (1 + s)
        a(i, k) = s
      end do
    end do
  end subroutine

  subroutine newton(n, a, root)
    integer, intent(in) :: n
    real(dp), intent(in) :: a(n)
    real(dp), intent(out) :: root(n)
    real(dp) :: x
    integer :: i
    do i = 1, n ! changes
      x = 1
      do while (abs(x**3 - a(i)) > 1e-12_dp)
        x = x - (x**3 - a(i)) / (3 * x**2)
      end do
      root(i) = x
    end do
  end subroutine

  subroutine three_dimensions(t)
    real(dp), intent(inout) :: t(:, :, :)
    real(dp) :: w(size(t, 3))
    integer :: i, j, k
    do j = 1, size(t, 2) ! changes
      do i = 1, size(t, 1)
        w = t(i, j, :)**5 + t(i, j, :)**(-11) * 1e-9_dp + nint(4 * t(i, j, :) - 2)
        do k = 2, size(w)
          w(k) = w(k) / (3 + abs(w(k - 1)))
        end do
        t(i, j, :) = w / maxval(abs(w)) + sum(w)
      end do
    end do
  end subroutine

  subroutine rows_of_a_matrix(n, m, a, v)
    integer, intent(in) :: n, m
    real(dp), intent(in) :: a(m, n)
    real(dp), intent(out) :: v(n)
    real(dp) :: t(2, 2), w(m)
    integer :: i, k
    do i = 1, n ! changes
      v(i) = 0
      do while (abs(v(i)) < 3)
        do k = 1, m
          w(k) = 1 + abs(a(k, i) + v(i)) / k
        end do
        t(1, :) = [w(1), w(m)]
        t(2, :) = [1 / w(m), 1 / w(1)]
        v(i) = v(i) + sum(matmul(t, t)) / 16
      end do
    end do
  end subroutine

  subroutine reallocation(n, m, a, w)
    integer, intent(in) :: n, m
    real(dp), intent(inout) :: a(m, n)
    real(dp), allocatable, intent(inout) :: w(:)
    integer :: i, k
    do i = 1, n ! changes
      w = a(:, i) * 2
      do k = 2, m
        w(k) = w(k) / (1 + w(k - 1))
      end do
      a(:, i) = w
    end do
  end subroutine
end module
