; %cursor is a pointer phi that is the base of an array and is live after the inner loop, whose exit is the header
; of an outer loop that no region can hold.
define double @kernel(ptr %data, i64 %n) {
entry:
  br label %outer

outer:
  %cursor = phi ptr [ %data, %entry ], [ %next, %inner ]
  %more = call i1 @goes_on(ptr %cursor)
  br i1 %more, label %start, label %done

start:
  br label %inner

inner:
  %i = phi i64 [ 0, %start ], [ %i.next, %inner ]
  %cell = phi ptr [ %cursor, %start ], [ %next, %inner ]
  %sum = phi double [ 0.0, %start ], [ %sum.next, %inner ]
  %value = load double, ptr %cell, align 8
  %sum.next = fadd double %sum, %value
  store double %sum.next, ptr %cell, align 8
  %next = getelementptr inbounds i8, ptr %cell, i64 8
  %i.next = add nuw nsw i64 %i, 1
  %again = icmp slt i64 %i.next, %n
  br i1 %again, label %inner, label %outer

done:
  %last = load double, ptr %cursor, align 8
  ret double %last
}

@cells = global [16 x double] [double 1.0, double 2.0, double 3.0, double 4.0, double 5.0, double 6.0, double 7.0,
  double 8.0, double 9.0, double 10.0, double 11.0, double 12.0, double 13.0, double 14.0, double 15.0, double 16.0]
@format = constant [7 x i8] c"%g %g\0A\00"

define i1 @goes_on(ptr %cursor) noinline {
  %more = icmp ult ptr %cursor, getelementptr inbounds (double, ptr @cells, i64 12)
  ret i1 %more
}

define i32 @main() {
  %last = call double @kernel(ptr @cells, i64 4)
  %sum = load double, ptr getelementptr inbounds (double, ptr @cells, i64 11), align 8
  %printed = call i32 (ptr, ...) @printf(ptr @format, double %last, double %sum)
  ret i32 0
}

declare i32 @printf(ptr, ...)
