; Generated from runtime.h by scripts/runtime.

define internal noundef i64 @scop_threads(i64 %0, i64 %1) nounwind {
  ret i64 1
}

define internal void @scop_share(ptr nocapture noundef readonly %0, ptr noundef %1, i64 noundef %2, i64 %3, ptr noundef %4, ptr noundef %5) nounwind {
  tail call void %0(ptr noundef %1, i64 noundef 0, i64 noundef %2, ptr noundef %4, ptr noundef %5)
  ret void
}

define internal range(i32 0, 2) i32 @scop_run(ptr nocapture noundef readonly %0, ptr noundef %1, i64 noundef %2, i64 noundef %3, i64 noundef %4) noinline nounwind {
  %6 = alloca [32768 x i8], align 16
  %7 = add nsw i64 %3, 64
  %8 = add nsw i64 %4, 128
  %9 = mul nsw i64 %8, %2
  %10 = add nsw i64 %7, %9
  %11 = icmp ugt i64 %10, 32768
  br i1 %11, label %12, label %15

12:
  %13 = tail call ptr @malloc(i64 noundef %10)
  %14 = icmp eq ptr %13, null
  br i1 %14, label %25, label %15

15:
  %16 = phi ptr [ %13, %12 ], [ %6, %5 ]
  %17 = ptrtoint ptr %16 to i64
  %18 = sub i64 0, %17
  %19 = and i64 %18, 63
  %20 = getelementptr inbounds i8, ptr %16, i64 %19
  store ptr %20, ptr %1, align 8
  %21 = getelementptr inbounds i8, ptr %20, i64 %3
  call void asm sideeffect "", "r,~{memory},~{dirflag},~{fpsr},~{flags}"(ptr nonnull %1)
  %22 = getelementptr inbounds i8, ptr %21, i64 128
  call void %0(ptr noundef nonnull %1, i64 noundef 0, i64 noundef 1, ptr noundef nonnull %22, ptr noundef null)
  call void asm sideeffect "", "r,~{memory},~{dirflag},~{fpsr},~{flags}"(ptr nonnull %1)
  %23 = icmp eq ptr %16, %6
  br i1 %23, label %25, label %24

24:
  call void @free(ptr noundef %16)
  br label %25

25:
  %26 = phi i32 [ 0, %12 ], [ 1, %24 ], [ 1, %15 ]
  ret i32 %26
}

declare noalias noundef ptr @malloc(i64 noundef)

declare void @free(ptr allocptr nocapture noundef)

