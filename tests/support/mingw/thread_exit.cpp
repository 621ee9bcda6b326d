// MinGW frees a thread's thread_local objects before it runs their destructors, and doctest has such objects, so a test
// that asserts on a second thread would corrupt the heap. This registers no destructors. cnocl itself needs none.
extern "C" int __cxa_thread_atexit(void (* /*destructor*/)(void*), void* /*object*/, void* /*module*/) {
    return 0;
}
