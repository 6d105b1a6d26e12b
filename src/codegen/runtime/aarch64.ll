; Generated from runtime.h by scripts/runtime.

%struct.scop_race = type { i32, i32, [2 x i32] }
%struct.scop_queue = type { i64, [15 x i64] }
%struct.scop_team = type { ptr, ptr, ptr, ptr, ptr, ptr, i64, i64, i64, i64, i64, [8 x i64], i64, i64, [14 x i64], i64, i64, i64, i64, i64 }

@scop_racing = internal global i32 0, align 4
@scop_rest = internal global i64 2000000, align 8
@scop_owner = internal global i32 0, align 4
@scop_cores = internal global i64 0, align 8
@scop_constructor = weak hidden global ptr @scop_note_owner, section ".init_array", align 8

define internal i64 @scop_now() nounwind "branch-target-enforcement" {
  %1 = alloca [2 x i64], align 8
  call void @llvm.memset.p0.i64(ptr noundef nonnull align 8 dereferenceable(16) %1, i8 0, i64 16, i1 false)
  %2 = call i32 @timespec_get(ptr noundef nonnull %1, i32 noundef 1)
  %3 = load i64, ptr %1, align 8
  %4 = mul nsw i64 %3, 1000000000
  %5 = getelementptr inbounds i8, ptr %1, i64 8
  %6 = load i64, ptr %5, align 8
  %7 = add nsw i64 %4, %6
  ret i64 %7
}

declare void @llvm.memset.p0.i64(ptr nocapture writeonly, i8, i64, i1 immarg)

declare i32 @timespec_get(ptr noundef, i32 noundef)

define internal range(i32 0, 2) i32 @scop_choose(ptr noundef %0, i64 noundef %1, i64 noundef %2) nounwind "branch-target-enforcement" {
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

define internal void @scop_note_time(ptr nocapture noundef %0) noinline nounwind "branch-target-enforcement" {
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

define internal void @scop_finish(ptr nocapture noundef %0) nounwind "branch-target-enforcement" {
  %2 = load atomic i32, ptr @scop_racing monotonic, align 4
  %3 = icmp eq i32 %2, 0
  br i1 %3, label %5, label %4

4:
  tail call void @scop_note_time(ptr noundef %0)
  br label %5

5:
  ret void
}

define internal i64 @scop_environment() nounwind "branch-target-enforcement" {
  %1 = tail call { i64, i64 } asm sideeffect "mrs $0, fpcr; mrs $1, fpsr", "=r,=r,~{memory}"()
  %2 = extractvalue { i64, i64 } %1, 0
  %3 = extractvalue { i64, i64 } %1, 1
  %4 = shl i64 %3, 32
  %5 = or i64 %4, %2
  ret i64 %5
}

define internal void @scop_set_environment(i64 noundef %0) nounwind "branch-target-enforcement" {
  %2 = and i64 %0, 4294967295
  %3 = lshr i64 %0, 32
  tail call void asm sideeffect "msr fpcr, $0; msr fpsr, $1", "r,r,~{memory}"(i64 %2, i64 %3)
  ret void
}

define internal void @scop_note_owner() nounwind "branch-target-enforcement" {
  %1 = tail call i32 @getpid()
  store i32 %1, ptr @scop_owner, align 4
  ret void
}

declare i32 @getpid()

define internal void @scop_wait(i64 noundef %0) nounwind "branch-target-enforcement" {
  %2 = icmp slt i64 %0, 2000
  br i1 %2, label %3, label %4

3:
  tail call void asm sideeffect "yield", ""()
  br label %6

4:
  %5 = tail call i32 @sched_yield()
  br label %6

6:
  ret void
}

declare i32 @sched_yield()

define internal range(i64 1, -9223372036854775808) i64 @scop_threads(i64 noundef %0, i64 noundef %1) nounwind "branch-target-enforcement" {
  %3 = shl i64 %1, 1
  %4 = icmp ugt i64 %3, %0
  br i1 %4, label %41, label %5

5:
  %6 = tail call i32 @omp_get_max_threads()
  %7 = sext i32 %6 to i64
  %8 = icmp slt i32 %6, 2
  br i1 %8, label %41, label %9

9:
  %10 = tail call i32 @omp_in_parallel()
  %11 = icmp eq i32 %10, 0
  br i1 %11, label %12, label %41

12:
  %13 = icmp eq i64 %1, 0
  br i1 %13, label %20, label %14

14:
  %15 = load atomic i64, ptr @scop_rest monotonic, align 8
  %16 = icmp sgt i64 %15, 0
  br i1 %16, label %17, label %20

17:
  %18 = tail call i64 @llvm.usub.sat.i64(i64 %15, i64 %0)
  store atomic i64 %18, ptr @scop_rest monotonic, align 8
  %19 = icmp ugt i64 %15, %0
  br i1 %19, label %41, label %20

20:
  %21 = load i32, ptr @scop_owner, align 4
  %22 = icmp eq i32 %21, 0
  br i1 %22, label %23, label %24

23:
  tail call void @scop_note_owner()
  br label %24

24:
  %25 = load i32, ptr @scop_owner, align 4
  %26 = tail call i32 @getpid()
  %27 = icmp ne i32 %25, %26
  %28 = or i1 %13, %27
  %29 = select i1 %27, i64 1, i64 %7
  br i1 %28, label %41, label %30

30:
  %31 = load atomic i64, ptr @scop_cores monotonic, align 8
  %32 = icmp eq i64 %31, 0
  br i1 %32, label %33, label %36

33:
  %34 = tail call i32 @omp_get_num_procs()
  %35 = sext i32 %34 to i64
  store atomic i64 %35, ptr @scop_cores monotonic, align 8
  br label %36

36:
  %37 = phi i64 [ %31, %30 ], [ %35, %33 ]
  %38 = icmp slt i64 %37, 1
  %39 = tail call i64 @llvm.smin.i64(i64 %37, i64 %7)
  %40 = select i1 %38, i64 1, i64 %39
  br label %41

41:
  %42 = phi i64 [ %40, %36 ], [ 1, %9 ], [ 1, %5 ], [ 1, %2 ], [ 1, %17 ], [ %29, %24 ]
  ret i64 %42
}

declare i32 @omp_get_max_threads()

declare i32 @omp_in_parallel()

declare i32 @omp_get_num_procs()

define internal i64 @scop_work(ptr nocapture noundef %0, i64 noundef %1, i64 noundef %2) nounwind "branch-target-enforcement" {
  %4 = tail call ptr @__errno_location()
  %5 = load i32, ptr %4, align 4
  %6 = getelementptr inbounds i8, ptr %0, i64 56
  %7 = load i64, ptr %6, align 8
  %8 = icmp sgt i64 %7, 0
  br i1 %8, label %9, label %79

9:
  %10 = getelementptr inbounds i8, ptr %0, i64 80
  %11 = getelementptr inbounds i8, ptr %0, i64 16
  %12 = getelementptr inbounds i8, ptr %0, i64 24
  %13 = getelementptr inbounds i8, ptr %0, i64 72
  %14 = getelementptr inbounds i8, ptr %0, i64 32
  %15 = getelementptr inbounds i8, ptr %0, i64 64
  %16 = getelementptr inbounds i8, ptr %0, i64 296
  %17 = getelementptr inbounds i8, ptr %0, i64 280
  br label %18

18:
  %19 = phi i64 [ %7, %9 ], [ %77, %75 ]
  %20 = phi i64 [ 0, %9 ], [ %30, %75 ]
  %21 = phi i64 [ 0, %9 ], [ %76, %75 ]
  %22 = add nsw i64 %21, %1
  %23 = srem i64 %22, %19
  %24 = load ptr, ptr %0, align 8
  %25 = getelementptr inbounds %struct.scop_queue, ptr %24, i64 %23
  %26 = load atomic i64, ptr %25 monotonic, align 8
  %27 = add nsw i64 %23, 1
  br label %28

28:
  %29 = phi i64 [ %42, %72 ], [ %26, %18 ]
  %30 = phi i64 [ %74, %72 ], [ %20, %18 ]
  br label %31

31:
  %32 = phi i64 [ %38, %34 ], [ %29, %28 ]
  %33 = icmp slt i64 %32, %2
  br i1 %33, label %34, label %75

34:
  %35 = add nsw i64 %32, 1
  %36 = cmpxchg ptr %25, i64 %32, i64 %35 monotonic monotonic, align 8
  %37 = extractvalue { i64, i1 } %36, 1
  %38 = extractvalue { i64, i1 } %36, 0
  br i1 %37, label %39, label %31

39:
  %40 = load i64, ptr %10, align 8
  %41 = mul nsw i64 %40, %27
  %42 = add nsw i64 %38, 1
  %43 = sub i64 %38, %2
  %44 = add i64 %41, %43
  %45 = load i64, ptr %6, align 8
  %46 = mul nsw i64 %45, %40
  store i32 0, ptr %4, align 4
  %47 = load ptr, ptr %11, align 8
  %48 = load ptr, ptr %12, align 8
  %49 = load i64, ptr %13, align 8
  %50 = mul nsw i64 %49, %44
  %51 = sdiv i64 %50, %46
  %52 = add nsw i64 %44, 1
  %53 = mul nsw i64 %49, %52
  %54 = sdiv i64 %53, %46
  %55 = load ptr, ptr %14, align 8
  %56 = load i64, ptr %15, align 8
  %57 = mul nsw i64 %56, %1
  %58 = getelementptr inbounds i8, ptr %55, i64 %57
  tail call void %47(ptr noundef %48, i64 noundef %51, i64 noundef %54, ptr noundef %58, ptr noundef null)
  %59 = shl nsw i64 %44, 12
  br label %60

60:
  %61 = phi i64 [ 0, %39 ], [ %71, %68 ]
  %62 = load i32, ptr %4, align 4
  %63 = icmp eq i32 %62, 0
  br i1 %63, label %72, label %64

64:
  %65 = sext i32 %62 to i64
  %66 = add nsw i64 %59, %65
  %67 = icmp slt i64 %61, %66
  br i1 %67, label %68, label %72

68:
  %69 = cmpxchg ptr %16, i64 %61, i64 %66 monotonic monotonic, align 8
  %70 = extractvalue { i64, i1 } %69, 1
  %71 = extractvalue { i64, i1 } %69, 0
  br i1 %70, label %72, label %60

72:
  %73 = atomicrmw add ptr %17, i64 1 release, align 8
  %74 = add nsw i64 %30, 1
  br label %28

75:
  %76 = add nuw nsw i64 %21, 1
  %77 = load i64, ptr %6, align 8
  %78 = icmp slt i64 %76, %77
  br i1 %78, label %18, label %79

79:
  %80 = phi i64 [ 0, %3 ], [ %30, %75 ]
  store i32 %5, ptr %4, align 4
  ret i64 %80
}

declare ptr @__errno_location()

define internal void @scop_share(ptr noundef %0, ptr noundef %1, i64 noundef %2, i64 noundef %3, ptr noundef %4, ptr noundef %5) nounwind "branch-target-enforcement" {
  %7 = icmp eq ptr %5, null
  %8 = icmp slt i64 %2, 2
  %9 = or i1 %8, %7
  %10 = icmp ult i64 %3, 16000
  %11 = or i1 %10, %9
  br i1 %11, label %12, label %13

12:
  tail call void %0(ptr noundef %1, i64 noundef 0, i64 noundef %2, ptr noundef %4, ptr noundef null)
  br label %62

13:
  %14 = getelementptr inbounds i8, ptr %5, i64 16
  store ptr %0, ptr %14, align 8
  %15 = getelementptr inbounds i8, ptr %5, i64 72
  store i64 %2, ptr %15, align 8
  %16 = getelementptr inbounds i8, ptr %5, i64 296
  store i64 0, ptr %16, align 8
  %17 = getelementptr inbounds i8, ptr %5, i64 280
  store i64 0, ptr %17, align 8
  %18 = getelementptr inbounds i8, ptr %5, i64 56
  %19 = load i64, ptr %18, align 8
  %20 = mul i64 %19, 16000
  %21 = udiv i64 %3, %20
  %22 = icmp ugt i64 %20, %3
  %23 = tail call i64 @llvm.umin.i64(i64 %21, i64 32)
  %24 = select i1 %22, i64 1, i64 %23
  %25 = getelementptr inbounds i8, ptr %5, i64 80
  store i64 %24, ptr %25, align 8
  %26 = mul nsw i64 %24, %19
  %27 = tail call i64 @scop_now()
  %28 = getelementptr inbounds i8, ptr %5, i64 152
  %29 = load i64, ptr %28, align 8
  %30 = load i64, ptr %25, align 8
  %31 = add nsw i64 %30, %29
  store atomic i64 %31, ptr %28 release, align 8
  %32 = tail call i64 @scop_work(ptr noundef %5, i64 noundef 0, i64 noundef %31)
  %33 = tail call i64 @scop_now()
  %34 = sub nsw i64 %33, %27
  %35 = load atomic i64, ptr %17 acquire, align 8
  %36 = icmp slt i64 %35, %26
  br i1 %36, label %37, label %42

37:
  %38 = phi i64 [ %39, %37 ], [ 0, %13 ]
  %39 = add nuw nsw i64 %38, 1
  tail call void @scop_wait(i64 noundef %38)
  %40 = load atomic i64, ptr %17 acquire, align 8
  %41 = icmp slt i64 %40, %26
  br i1 %41, label %37, label %42

42:
  %43 = icmp eq i64 %32, 0
  br i1 %43, label %47, label %44

44:
  %45 = mul nsw i64 %34, %26
  %46 = sdiv i64 %45, %32
  br label %47

47:
  %48 = phi i64 [ %46, %44 ], [ 0, %42 ]
  %49 = tail call i64 @scop_now()
  %50 = getelementptr inbounds i8, ptr %5, i64 312
  %51 = load i64, ptr %50, align 8
  %52 = add i64 %48, %27
  %53 = sub i64 %52, %49
  %54 = add nsw i64 %53, %51
  store i64 %54, ptr %50, align 8
  %55 = load i64, ptr %16, align 8
  %56 = icmp eq i64 %55, 0
  br i1 %56, label %62, label %57

57:
  %58 = srem i64 %55, 4096
  %59 = trunc nsw i64 %58 to i32
  %60 = getelementptr inbounds i8, ptr %5, i64 40
  %61 = load ptr, ptr %60, align 8
  store i32 %59, ptr %61, align 4
  br label %62

62:
  ret void
}

define internal void @scop_member(ptr noundef %0) nounwind "branch-target-enforcement" {
  %2 = getelementptr inbounds i8, ptr %0, i64 288
  %3 = atomicrmw or ptr %2, i64 0 acquire, align 8
  %4 = tail call i64 @scop_environment()
  %5 = tail call ptr @__errno_location()
  %6 = getelementptr inbounds i8, ptr %0, i64 40
  %7 = load ptr, ptr %6, align 8
  %8 = icmp eq ptr %5, %7
  br i1 %8, label %9, label %30

9:
  %10 = tail call i64 @scop_now()
  %11 = getelementptr inbounds i8, ptr %0, i64 296
  %12 = load i64, ptr %11, align 8
  %13 = trunc i64 %12 to i32
  %14 = load ptr, ptr %6, align 8
  store i32 %13, ptr %14, align 4
  %15 = getelementptr inbounds i8, ptr %0, i64 8
  %16 = load ptr, ptr %15, align 8
  %17 = getelementptr inbounds i8, ptr %0, i64 24
  %18 = load ptr, ptr %17, align 8
  %19 = getelementptr inbounds i8, ptr %0, i64 32
  %20 = load ptr, ptr %19, align 8
  tail call void %16(ptr noundef %18, i64 noundef 0, i64 noundef 1, ptr noundef %20, ptr noundef %0)
  %21 = load ptr, ptr %6, align 8
  %22 = load i32, ptr %21, align 4
  %23 = sext i32 %22 to i64
  store i64 %23, ptr %11, align 8
  %24 = tail call i64 @scop_now()
  %25 = sub i64 %24, %10
  %26 = getelementptr inbounds i8, ptr %0, i64 312
  %27 = load i64, ptr %26, align 8
  %28 = add nsw i64 %25, %27
  store i64 %28, ptr %26, align 8
  %29 = getelementptr inbounds i8, ptr %0, i64 160
  store atomic i64 1, ptr %29 release, align 8
  br label %55

30:
  %31 = atomicrmw add ptr %2, i64 1 monotonic, align 8
  %32 = add nsw i64 %31, 1
  %33 = getelementptr inbounds i8, ptr %0, i64 48
  %34 = load i64, ptr %33, align 8
  %35 = and i64 %34, 4294967295
  tail call void @scop_set_environment(i64 noundef %35)
  %36 = getelementptr inbounds i8, ptr %0, i64 160
  %37 = load atomic i64, ptr %36 acquire, align 8
  %38 = icmp eq i64 %37, 0
  br i1 %38, label %39, label %55

39:
  %40 = getelementptr inbounds i8, ptr %0, i64 152
  br label %41

41:
  %42 = phi i64 [ 0, %39 ], [ %52, %50 ]
  %43 = phi i64 [ 0, %39 ], [ %51, %50 ]
  %44 = load atomic i64, ptr %40 acquire, align 8
  %45 = icmp eq i64 %44, %42
  br i1 %45, label %46, label %48

46:
  %47 = add nsw i64 %43, 1
  tail call void @scop_wait(i64 noundef %43)
  br label %50

48:
  %49 = tail call i64 @scop_work(ptr noundef %0, i64 noundef %32, i64 noundef %44)
  br label %50

50:
  %51 = phi i64 [ %47, %46 ], [ 0, %48 ]
  %52 = phi i64 [ %42, %46 ], [ %44, %48 ]
  %53 = load atomic i64, ptr %36 acquire, align 8
  %54 = icmp eq i64 %53, 0
  br i1 %54, label %41, label %55

55:
  %56 = getelementptr inbounds i8, ptr %0, i64 304
  %57 = tail call i64 @scop_environment()
  %58 = and i64 %57, -4294967296
  %59 = atomicrmw or ptr %56, i64 %58 release, align 8
  tail call void @scop_set_environment(i64 noundef %4)
  ret void
}

define internal void @scop_lead(ptr noundef %0, ptr noundef %1, i64 noundef %2, ptr noundef %3, i64 noundef %4) nounwind "branch-target-enforcement" {
  %6 = alloca %struct.scop_team, align 8
  %7 = tail call i64 @scop_now()
  call void @llvm.memset.p0.i64(ptr noundef nonnull align 8 dereferenceable(320) %6, i8 0, i64 320, i1 false)
  %8 = shl i64 %2, 7
  tail call void @llvm.memset.p0.i64(ptr align 1 %3, i8 0, i64 %8, i1 false)
  store ptr %3, ptr %6, align 8
  %9 = getelementptr inbounds i8, ptr %6, i64 8
  store ptr %0, ptr %9, align 8
  %10 = getelementptr inbounds i8, ptr %6, i64 24
  store ptr %1, ptr %10, align 8
  %11 = getelementptr inbounds i8, ptr %6, i64 56
  store i64 %2, ptr %11, align 8
  %12 = getelementptr inbounds i8, ptr %6, i64 64
  store i64 %4, ptr %12, align 8
  %13 = getelementptr inbounds %struct.scop_queue, ptr %3, i64 %2
  %14 = getelementptr inbounds i8, ptr %6, i64 32
  store ptr %13, ptr %14, align 8
  %15 = tail call ptr @__errno_location()
  %16 = getelementptr inbounds i8, ptr %6, i64 40
  store ptr %15, ptr %16, align 8
  %17 = load i32, ptr %15, align 4
  %18 = sext i32 %17 to i64
  %19 = getelementptr inbounds i8, ptr %6, i64 296
  store i64 %18, ptr %19, align 8
  %20 = tail call i64 @scop_environment()
  %21 = getelementptr inbounds i8, ptr %6, i64 48
  store i64 %20, ptr %21, align 8
  %22 = getelementptr inbounds i8, ptr %6, i64 288
  store atomic i64 0, ptr %22 release, align 8
  %23 = trunc i64 %2 to i32
  call void @GOMP_parallel(ptr noundef nonnull @scop_member, ptr noundef nonnull %6, i32 noundef %23, i32 noundef 0)
  %24 = load i64, ptr %21, align 8
  %25 = getelementptr inbounds i8, ptr %6, i64 304
  %26 = load atomic i64, ptr %25 acquire, align 8
  %27 = or i64 %26, %24
  call void @scop_set_environment(i64 noundef %27)
  %28 = call i64 @scop_now()
  %29 = getelementptr inbounds i8, ptr %6, i64 312
  %30 = load i64, ptr %29, align 8
  %31 = add i64 %7, %30
  %32 = sub i64 %28, %31
  %33 = icmp sgt i64 %32, 0
  br i1 %33, label %34, label %36

34:
  %35 = shl nsw i64 %32, 6
  store atomic i64 %35, ptr @scop_rest monotonic, align 8
  br label %36

36:
  %37 = load i64, ptr %19, align 8
  %38 = trunc i64 %37 to i32
  %39 = load ptr, ptr %16, align 8
  store i32 %38, ptr %39, align 4
  ret void
}

declare void @GOMP_parallel(ptr noundef, ptr noundef, i32 noundef, i32 noundef)

define internal range(i32 0, 2) i32 @scop_run(ptr noundef %0, ptr noundef %1, i64 noundef %2, i64 noundef %3, i64 noundef %4) noinline nounwind "branch-target-enforcement" {
  %6 = alloca [32768 x i8], align 1
  %7 = add nsw i64 %3, 64
  %8 = add nsw i64 %4, 128
  %9 = mul nsw i64 %8, %2
  %10 = add nsw i64 %7, %9
  %11 = icmp ugt i64 %10, 32768
  br i1 %11, label %12, label %15

12:
  %13 = tail call ptr @malloc(i64 noundef %10)
  %14 = icmp eq ptr %13, null
  br i1 %14, label %29, label %15

15:
  %16 = phi ptr [ %13, %12 ], [ %6, %5 ]
  %17 = ptrtoint ptr %16 to i64
  %18 = sub i64 0, %17
  %19 = and i64 %18, 63
  %20 = getelementptr inbounds i8, ptr %16, i64 %19
  store ptr %20, ptr %1, align 8
  %21 = getelementptr inbounds i8, ptr %20, i64 %3
  call void asm sideeffect "", "r,~{memory}"(ptr nonnull %1)
  %22 = icmp sgt i64 %2, 1
  br i1 %22, label %23, label %24

23:
  call void @scop_lead(ptr noundef %0, ptr noundef nonnull %1, i64 noundef %2, ptr noundef nonnull %21, i64 noundef %4)
  br label %26

24:
  %25 = getelementptr inbounds i8, ptr %21, i64 128
  call void %0(ptr noundef nonnull %1, i64 noundef 0, i64 noundef 1, ptr noundef nonnull %25, ptr noundef null)
  br label %26

26:
  call void asm sideeffect "", "r,~{memory}"(ptr nonnull %1)
  %27 = icmp eq ptr %16, %6
  br i1 %27, label %29, label %28

28:
  call void @free(ptr noundef %16)
  br label %29

29:
  %30 = phi i32 [ 0, %12 ], [ 1, %28 ], [ 1, %26 ]
  ret i32 %30
}

declare noalias noundef ptr @malloc(i64 noundef)

declare void @free(ptr allocptr nocapture noundef)

declare i64 @llvm.usub.sat.i64(i64, i64)

declare i64 @llvm.smin.i64(i64, i64)

declare i64 @llvm.umin.i64(i64, i64)

