; Generated from runtime.h by scripts/runtime.

%struct.scop_race = type { i32, i32, [2 x i32] }

define internal i64 @scop_now() nounwind {
  %1 = alloca [2 x i64], align 16
  call void @llvm.memset.p0.i64(ptr noundef nonnull align 16 dereferenceable(16) %1, i8 0, i64 16, i1 false)
  %2 = call i32 @timespec_get(ptr noundef nonnull %1, i32 noundef 1)
  %3 = load i64, ptr %1, align 16
  %4 = mul nsw i64 %3, 1000000000
  %5 = getelementptr inbounds i8, ptr %1, i64 8
  %6 = load i64, ptr %5, align 8
  %7 = add nsw i64 %4, %6
  ret i64 %7
}

declare void @llvm.memset.p0.i64(ptr nocapture writeonly, i8, i64, i1 immarg)

declare i32 @timespec_get(ptr noundef, i32 noundef)

define internal range(i32 0, 4) i32 @scop_choose(ptr noundef %0, i64 noundef %1, i64 noundef %2) nounwind {
  %4 = or i64 %1, 1
  %5 = tail call range(i64 0, 64) i64 @llvm.ctlz.i64(i64 %4, i1 true)
  %6 = lshr i64 %5, 1
  %7 = and i64 %6, 7
  %8 = xor i64 %7, 7
  %9 = getelementptr inbounds [8 x %struct.scop_race], ptr %0, i64 0, i64 %8
  %10 = getelementptr inbounds i8, ptr %9, i64 4
  %11 = load i32, ptr %10, align 4
  %12 = icmp eq i32 %11, 0
  br i1 %12, label %13, label %23

13:
  %14 = shl i64 %1, 2
  %15 = or i64 %2, 1
  %16 = udiv i64 %14, %15
  %17 = icmp ult i64 %16, 4000
  %18 = mul nuw nsw i64 %16, %16
  %19 = lshr i64 %18, 2
  %20 = trunc nuw nsw i64 %19 to i32
  %21 = add nuw nsw i32 %20, 3
  %22 = select i1 %17, i32 %21, i32 4000000
  store i32 %22, ptr %10, align 4
  br label %23

23:
  %24 = load i32, ptr %9, align 4
  %25 = add i32 %24, 1
  store i32 %25, ptr %9, align 4
  %26 = load i32, ptr %10, align 4
  %27 = icmp ult i32 %25, %26
  br i1 %27, label %28, label %35

28:
  %29 = getelementptr inbounds i8, ptr %9, i64 8
  %30 = getelementptr inbounds i8, ptr %9, i64 12
  %31 = load i32, ptr %30, align 4
  %32 = load i32, ptr %29, align 4
  %33 = icmp ult i32 %31, %32
  %34 = zext i1 %33 to i32
  br label %50

35:
  %36 = icmp eq i32 %25, %26
  br i1 %36, label %37, label %40

37:
  %38 = getelementptr inbounds i8, ptr %9, i64 8
  %39 = getelementptr inbounds i8, ptr %9, i64 12
  store i32 -1, ptr %39, align 4
  store i32 -1, ptr %38, align 4
  br label %40

40:
  %41 = getelementptr inbounds i8, ptr %0, i64 128
  store ptr %9, ptr %41, align 8
  %42 = getelementptr inbounds i8, ptr %0, i64 144
  store i64 %1, ptr %42, align 8
  %43 = tail call i64 @scop_now()
  %44 = getelementptr inbounds i8, ptr %0, i64 136
  store i64 %43, ptr %44, align 8
  %45 = load i32, ptr %9, align 4
  %46 = load i32, ptr %10, align 4
  %47 = sub i32 %45, %46
  %48 = and i32 %47, 1
  %49 = or disjoint i32 %48, 2
  br label %50

50:
  %51 = phi i32 [ %34, %28 ], [ %49, %40 ]
  ret i32 %51
}

declare i64 @llvm.ctlz.i64(i64, i1 immarg)

define internal void @scop_note_time(ptr nocapture noundef readonly %0, i32 noundef %1) noinline nounwind {
  %3 = getelementptr inbounds i8, ptr %0, i64 128
  %4 = load ptr, ptr %3, align 8
  %5 = tail call i64 @scop_now()
  %6 = getelementptr inbounds i8, ptr %0, i64 136
  %7 = load i64, ptr %6, align 8
  %8 = sub nsw i64 %5, %7
  %9 = shl i64 %8, 12
  %10 = getelementptr inbounds i8, ptr %0, i64 144
  %11 = load i64, ptr %10, align 8
  %12 = or i64 %11, 1
  %13 = udiv i64 %9, %12
  %14 = getelementptr inbounds i8, ptr %4, i64 8
  %15 = sext i32 %1 to i64
  %16 = getelementptr inbounds [2 x i32], ptr %14, i64 0, i64 %15
  %17 = load i32, ptr %16, align 4
  %18 = zext i32 %17 to i64
  %19 = icmp ult i64 %13, %18
  br i1 %19, label %20, label %22

20:
  %21 = trunc nuw i64 %13 to i32
  store i32 %21, ptr %16, align 4
  br label %22

22:
  %23 = icmp eq i32 %1, 0
  br i1 %23, label %40, label %24

24:
  %25 = load i32, ptr %4, align 4
  %26 = getelementptr inbounds i8, ptr %4, i64 4
  %27 = load i32, ptr %26, align 4
  %28 = add i32 %27, 5
  %29 = icmp ult i32 %25, %28
  br i1 %29, label %30, label %36

30:
  %31 = load i32, ptr %14, align 4
  %32 = getelementptr inbounds i8, ptr %4, i64 12
  %33 = load i32, ptr %32, align 4
  %34 = lshr i32 %33, 1
  %35 = icmp ult i32 %31, %34
  br i1 %35, label %36, label %40

36:
  store i32 0, ptr %4, align 4
  %37 = icmp ult i32 %27, 100000000
  br i1 %37, label %38, label %40

38:
  %39 = shl nuw nsw i32 %27, 3
  store i32 %39, ptr %26, align 4
  br label %40

40:
  ret void
}

define internal void @scop_finish(ptr nocapture noundef readonly %0, i32 noundef %1) nounwind {
  %3 = and i32 %1, 2
  %4 = icmp eq i32 %3, 0
  br i1 %4, label %7, label %5

5:
  %6 = and i32 %1, 1
  tail call void @scop_note_time(ptr noundef %0, i32 noundef %6)
  br label %7

7:
  ret void
}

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

