/* Included ahead of every file of the second build. A failed assert() or a crash would write no counters. */
#if defined(__unix__) && !defined(__ASSEMBLER__)
#ifdef __cplusplus
extern "C" {
#endif
/* No header is included: that would fix the feature macros before the project sets them. */
extern void __gcov_dump(void);
extern void (*patchgate_signal(int, void (*)(int)))(int) __asm__("signal");
extern int patchgate_raise(int) __asm__("raise");

static void patchgate_dump(int number) {
    __gcov_dump();
    patchgate_signal(number, 0);
    patchgate_raise(number);
}

__attribute__((constructor)) static void patchgate_watch(void) {
    patchgate_signal(6 /* SIGABRT */, patchgate_dump);
    patchgate_signal(8 /* SIGFPE */, patchgate_dump);
    patchgate_signal(11 /* SIGSEGV */, patchgate_dump);
}
#ifdef __cplusplus
}
#endif
#endif
