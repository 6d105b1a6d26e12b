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
  br i1 %12, label %13, label %29

13:
  %14 = shl i64 %1, 2
  %15 = or i64 %2, 1
  %16 = udiv i64 %14, %15
  %17 = icmp ult i64 %16, 16
  br i1 %17, label %18, label %21

18:
  %19 = mul nuw nsw i64 %16, %16
  %20 = lshr i64 %19, 2
  br label %25

21:
  %22 = icmp ult i64 %16, 1000000
  %23 = shl i64 %16, 2
  %24 = select i1 %22, i64 %23, i64 4000000
  br label %25

25:
  %26 = phi i64 [ %20, %18 ], [ %24, %21 ]
  %27 = trunc i64 %26 to i32
  %28 = add i32 %27, 3
  store i32 %28, ptr %10, align 4
  br label %29

29:
  %30 = load i32, ptr %9, align 4
  %31 = add i32 %30, 1
  store i32 %31, ptr %9, align 4
  %32 = load i32, ptr %10, align 4
  %33 = icmp ult i32 %31, %32
  br i1 %33, label %34, label %41

34:
  %35 = getelementptr inbounds i8, ptr %9, i64 8
  %36 = load i32, ptr %35, align 4
  %37 = getelementptr inbounds i8, ptr %9, i64 12
  %38 = load i32, ptr %37, align 4
  %39 = icmp ule i32 %36, %38
  %40 = zext i1 %39 to i32
  br label %61

41:
  %42 = icmp eq i32 %31, %32
  br i1 %42, label %43, label %46

43:
  %44 = getelementptr inbounds i8, ptr %9, i64 8
  %45 = getelementptr inbounds i8, ptr %9, i64 12
  store i32 -1, ptr %45, align 4
  store i32 -1, ptr %44, align 4
  br label %46

46:
  %47 = getelementptr inbounds i8, ptr %0, i64 128
  %48 = load ptr, ptr %47, align 8
  %49 = icmp eq ptr %48, null
  br i1 %49, label %50, label %52

50:
  %51 = atomicrmw add ptr @scop_racing, i32 1 monotonic, align 4
  br label %52

52:
  store ptr %9, ptr %47, align 8
  %53 = getelementptr inbounds i8, ptr %0, i64 144
  store i64 %1, ptr %53, align 8
  %54 = tail call i64 @scop_now()
  %55 = getelementptr inbounds i8, ptr %0, i64 136
  store i64 %54, ptr %55, align 8
  %56 = load i32, ptr %9, align 4
  %57 = load i32, ptr %10, align 4
  %58 = sub i32 %56, %57
  %59 = and i32 %58, 1
  %60 = xor i32 %59, 1
  br label %61

61:
  %62 = phi i32 [ %40, %34 ], [ %60, %52 ]
  ret i32 %62
}

declare i64 @llvm.ctlz.i64(i64, i1 immarg)

define internal void @scop_note_time(ptr nocapture noundef %0) noinline nounwind {
  %2 = getelementptr inbounds i8, ptr %0, i64 128
  %3 = load ptr, ptr %2, align 8
  %4 = icmp eq ptr %3, null
  br i1 %4, label %49, label %5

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
  %21 = icmp eq i32 %19, 0
  %22 = lshr i64 %14, 2
  %23 = select i1 %21, i64 0, i64 %22
  %24 = sub i64 %14, %23
  %25 = getelementptr inbounds i8, ptr %3, i64 8
  %26 = getelementptr inbounds [2 x i32], ptr %25, i64 0, i64 %20
  %27 = load i32, ptr %26, align 4
  %28 = zext i32 %27 to i64
  %29 = icmp ult i64 %24, %28
  br i1 %29, label %30, label %32

30:
  %31 = trunc nuw i64 %24 to i32
  store i32 %31, ptr %26, align 4
  br label %32

32:
  br i1 %21, label %47, label %33

33:
  %34 = load i32, ptr %16, align 4
  %35 = add i32 %34, 5
  %36 = icmp ult i32 %15, %35
  br i1 %36, label %37, label %43

37:
  %38 = load i32, ptr %25, align 4
  %39 = getelementptr inbounds i8, ptr %3, i64 12
  %40 = load i32, ptr %39, align 4
  %41 = lshr i32 %40, 1
  %42 = icmp ult i32 %38, %41
  br i1 %42, label %43, label %47

43:
  store i32 0, ptr %3, align 4
  %44 = icmp ult i32 %34, 100000000
  br i1 %44, label %45, label %47

45:
  %46 = shl nuw nsw i32 %34, 3
  store i32 %46, ptr %16, align 4
  br label %47

47:
  store ptr null, ptr %2, align 8
  %48 = atomicrmw sub ptr @scop_racing, i32 1 monotonic, align 4
  br label %49

49:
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

