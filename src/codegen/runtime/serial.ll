; Generated from runtime.h by scripts/runtime.

%struct.scop_race = type { i32, i32, [2 x i32] }

@scop_racing = internal global i32 0, align 4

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

define internal range(i32 0, 2) i32 @scop_choose(ptr noundef %0, i64 noundef %1, i64 noundef %2) nounwind {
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
  %30 = load i32, ptr %29, align 4
  %31 = getelementptr inbounds i8, ptr %9, i64 12
  %32 = load i32, ptr %31, align 4
  %33 = icmp ule i32 %30, %32
  %34 = zext i1 %33 to i32
  br label %55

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
  %42 = load ptr, ptr %41, align 8
  %43 = icmp eq ptr %42, null
  br i1 %43, label %44, label %46

44:
  %45 = atomicrmw add ptr @scop_racing, i32 1 monotonic, align 4
  br label %46

46:
  store ptr %9, ptr %41, align 8
  %47 = getelementptr inbounds i8, ptr %0, i64 144
  store i64 %1, ptr %47, align 8
  %48 = tail call i64 @scop_now()
  %49 = getelementptr inbounds i8, ptr %0, i64 136
  store i64 %48, ptr %49, align 8
  %50 = load i32, ptr %9, align 4
  %51 = load i32, ptr %10, align 4
  %52 = sub i32 %50, %51
  %53 = and i32 %52, 1
  %54 = xor i32 %53, 1
  br label %55

55:
  %56 = phi i32 [ %34, %28 ], [ %54, %46 ]
  ret i32 %56
}

declare i64 @llvm.ctlz.i64(i64, i1 immarg)

define internal void @scop_note_time(ptr nocapture noundef %0) noinline nounwind {
  %2 = getelementptr inbounds i8, ptr %0, i64 128
  %3 = load ptr, ptr %2, align 8
  %4 = icmp eq ptr %3, null
  br i1 %4, label %46, label %5

5:
  %6 = tail call i64 @scop_now()
  %7 = getelementptr inbounds i8, ptr %0, i64 136
  %8 = load i64, ptr %7, align 8
  %9 = sub nsw i64 %6, %8
  %10 = shl i64 %9, 12
  %11 = getelementptr inbounds i8, ptr %0, i64 144
  %12 = load i64, ptr %11, align 8
  %13 = or i64 %12, 1
  %14 = udiv i64 %10, %13
  %15 = load i32, ptr %3, align 4
  %16 = getelementptr inbounds i8, ptr %3, i64 4
  %17 = load i32, ptr %16, align 4
  %18 = sub i32 %15, %17
  %19 = and i32 %18, 1
  %20 = zext nneg i32 %19 to i64
  %21 = getelementptr inbounds i8, ptr %3, i64 8
  %22 = getelementptr inbounds [2 x i32], ptr %21, i64 0, i64 %20
  %23 = load i32, ptr %22, align 4
  %24 = zext i32 %23 to i64
  %25 = icmp ult i64 %14, %24
  br i1 %25, label %26, label %28

26:
  %27 = trunc nuw i64 %14 to i32
  store i32 %27, ptr %22, align 4
  br label %28

28:
  %29 = icmp eq i32 %19, 0
  br i1 %29, label %44, label %30

30:
  %31 = load i32, ptr %16, align 4
  %32 = add i32 %31, 5
  %33 = icmp ult i32 %15, %32
  br i1 %33, label %34, label %40

34:
  %35 = load i32, ptr %21, align 4
  %36 = getelementptr inbounds i8, ptr %3, i64 12
  %37 = load i32, ptr %36, align 4
  %38 = lshr i32 %37, 1
  %39 = icmp ult i32 %35, %38
  br i1 %39, label %40, label %44

40:
  store i32 0, ptr %3, align 4
  %41 = icmp ult i32 %31, 100000000
  br i1 %41, label %42, label %44

42:
  %43 = shl nuw nsw i32 %31, 3
  store i32 %43, ptr %16, align 4
  br label %44

44:
  store ptr null, ptr %2, align 8
  %45 = atomicrmw sub ptr @scop_racing, i32 1 monotonic, align 4
  br label %46

46:
  ret void
}

define internal void @scop_finish(ptr nocapture noundef %0) nounwind {
  %2 = load atomic i32, ptr @scop_racing monotonic, align 4
  %3 = icmp eq i32 %2, 0
  br i1 %3, label %5, label %4

4:
  tail call void @scop_note_time(ptr noundef %0)
  br label %5

5:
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

