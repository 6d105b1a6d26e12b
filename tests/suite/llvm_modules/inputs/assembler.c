/* assembler IN.ll OUT.o: verifies a module and compiles it for this machine, with the LLVM that it is linked to. */
#include <stdio.h>

#ifdef __x86_64__
#define FOR_HOST(part) LLVMInitializeX86##part
#else
#define FOR_HOST(part) LLVMInitializeAArch64##part
#endif
void FOR_HOST(TargetInfo)(void), FOR_HOST(Target)(void), FOR_HOST(TargetMC)(void);
void FOR_HOST(AsmPrinter)(void), FOR_HOST(AsmParser)(void);
void *LLVMContextCreate(void);
int LLVMCreateMemoryBufferWithContentsOfFile(const char *, void **, char **);
int LLVMParseIRInContext(void *, void *, void **, char **);
int LLVMVerifyModule(void *, int, char **);
const char *LLVMGetTarget(void *);
int LLVMGetTargetFromTriple(const char *, void **, char **);
void *LLVMCreateTargetMachine(void *, const char *, const char *, const char *, int, int, int);
int LLVMTargetMachineEmitToFile(void *, void *, const char *, int, char **);
enum { RETURN_STATUS = 2, UNOPTIMIZED = 0, POSITION_INDEPENDENT = 2, DEFAULT_MODEL = 0, OBJECT_FILE = 1 };

int main(int count, char **paths) {
  void *text, *module, *target;
  char *error = "two paths are needed";
  FOR_HOST(TargetInfo)(), FOR_HOST(Target)(), FOR_HOST(TargetMC)(), FOR_HOST(AsmPrinter)(), FOR_HOST(AsmParser)();
  if (count == 3 && !LLVMCreateMemoryBufferWithContentsOfFile(paths[1], &text, &error) &&
      !LLVMParseIRInContext(LLVMContextCreate(), text, &module, &error) &&
      !LLVMVerifyModule(module, RETURN_STATUS, &error) &&
      !LLVMGetTargetFromTriple(LLVMGetTarget(module), &target, &error)) {
    void *machine =
        LLVMCreateTargetMachine(target, LLVMGetTarget(module), "", "", UNOPTIMIZED, POSITION_INDEPENDENT, DEFAULT_MODEL);
    if (!LLVMTargetMachineEmitToFile(machine, module, paths[2], OBJECT_FILE, &error)) return 0;
  }
  fprintf(stderr, "%s\n", error);
  return 1;
}
